package service

import (
	"context"
	"slices"
	"time"

	"nbscout/notebook/format"
	"nbscout/run"
)

// A RunExportRow is a row of the run log in Parquet. An unknown value is null.
type RunExportRow = runRecord

// runRecord is also the name of the schema in the file, which parquet-go takes from the type.
type runRecord struct {
	RunID      string `parquet:"pipeline_run_id"`
	Name       string `parquet:"pipeline_name"`
	Index      int64  `parquet:"child_index"`
	Path       string `parquet:"notebook_path"`
	Status     string `parquet:"status"`
	Started    int64  `parquet:"started_at,optional,timestamp(millisecond)"`
	Finished   int64  `parquet:"finished_at,optional,timestamp(millisecond)"`
	DurationMS *int64 `parquet:"duration_ms,optional"`
	ExitValue  string `parquet:"exit_value,optional"`
	ErrorClass string `parquet:"error_class,optional"`
	Error      string `parquet:"error_message,optional"`
	Source     string `parquet:"source"`
	RemoteID   string `parquet:"remote_id,optional"`
	URL        string `parquet:"url,optional"`
}

// A RunExportSummary contains the counts of one WriteRuns call.
type RunExportSummary struct {
	Rows int `json:"rows"`
	Runs int `json:"runs"`
}

// WriteRuns writes the run log with secrets masked: a row for each notebook, the oldest run first.
func (e Exports) WriteRuns(ctx context.Context, target ExportFile) (RunExportSummary, error) {
	log := e.snapshot.service.sources.RunLog()
	runIDs, err := log.ListIDs()
	if err != nil {
		return RunExportSummary{}, err
	}
	masker, err := e.loadMasker(ctx)
	if err != nil {
		return RunExportSummary{}, err
	}
	summary := RunExportSummary{Runs: len(runIDs)}
	err = writeParquet(target, func(file *format.ParquetFile[RunExportRow]) error {
		for _, runID := range slices.Backward(runIDs) {
			rows, err := log.ReadRows(runID)
			if err != nil {
				return err
			}
			for _, row := range rows {
				if err := file.Write(newRunExportRow(row.MaskSecrets(masker))); err != nil {
					return err
				}
			}
			summary.Rows += len(rows)
		}
		return nil
	})
	return summary, err
}

func newRunExportRow(row run.Row) RunExportRow {
	return RunExportRow{
		RunID: row.RunID, Name: row.Name, Index: int64(row.Index), Path: row.Path, Status: string(row.Status),
		Started: convertToUnixMilli(row.Started), Finished: convertToUnixMilli(row.Finished),
		DurationMS: row.DurationMS, ExitValue: row.ExitValue, ErrorClass: row.ErrorClass, Error: row.Error,
		Source: row.Source, RemoteID: row.RemoteID, URL: row.URL,
	}
}

// convertToUnixMilli returns 0, which an optional column stores as null, for the zero time.
func convertToUnixMilli(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}
