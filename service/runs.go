package service

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"nbscout/run"
	"nbscout/service/sources"
)

// Runs prepares runs of notebooks, and reads the log of past ones.
type Runs struct{ service *Service }

// Runs returns the run API of svc.
func (svc *Service) Runs() Runs { return Runs{svc} }

// PrepareBatch validates batch against its platform, and returns an engine for it with a preview of its effects. It
// starts no run, and closes its snapshot, since the run may take hours.
// A task's Path may be an address or a URL; PrepareBatch replaces it with a path in batch.Source.
func (r Runs) PrepareBatch(
	ctx context.Context, batch *run.Batch, compute run.Compute, opts sources.SyncOptions,
) (*run.Engine, run.Preview, error) {
	snap, err := r.service.OpenSnapshot()
	if err != nil {
		return nil, run.Preview{}, err
	}
	defer snap.Close()
	runner, preview, err := snap.PrepareRun(ctx, batch, compute, opts)
	return &run.Engine{Runner: runner, Log: r.service.sources.RunLog()}, preview, err
}

// An Attachment is a started run that Engine.AttachToRun(RunID) can monitor.
type Attachment struct {
	Engine     *run.Engine // nil if every notebook of the run has a known outcome
	RunID      string
	LoggedRows []run.Row // the run's log rows; empty if the run is not in the log
}

// AttachToRun finds the run that reference names, and connects to its platform. If the log has no such run,
// reference is taken as a run id on the platform of sourceName, which is otherwise optional.
func (r Runs) AttachToRun(
	ctx context.Context, reference, sourceName string, opts sources.SyncOptions,
) (Attachment, error) {
	manager := r.service.sources
	rows, err := r.FindRows(reference)
	isLogged := err == nil
	switch {
	case !isLogged && (sourceName == "" || !errors.Is(err, run.ErrNoSuchRun)):
		return Attachment{}, err
	case isLogged && sourceName != "" && !strings.EqualFold(sourceName, rows[0].Source):
		return Attachment{}, fmt.Errorf("run %s belongs to source %s, but --source is %s",
			reference, rows[0].Source, sourceName)
	case isLogged && !run.IsAttachable(rows):
		return Attachment{RunID: rows[0].RunID, LoggedRows: rows}, nil
	case isLogged:
		sourceName = rows[0].Source
	}
	source, err := manager.FindRunnableSource(sourceName)
	if err != nil {
		return Attachment{}, err
	}
	runner, err := manager.NewRunner(ctx, source.Name, run.Compute{Preset: true}, opts)
	if err != nil {
		return Attachment{}, err
	}
	engine := &run.Engine{Runner: runner, Log: manager.RunLog()}
	if isLogged {
		return Attachment{Engine: engine, RunID: rows[0].RunID, LoggedRows: rows}, nil
	}
	runID, err := engine.ImportRemoteRun(ctx, source.Name, reference)
	return Attachment{Engine: engine, RunID: runID}, err
}

// A RunList is the most recent runs of the log.
type RunList struct {
	Summaries  []run.Summary `json:"runs"` // the runs, newest first
	ReadErrors []error       `json:"-"`    // an error for each unreadable log file
	TotalCount int           `json:"total"`
}

// ListRuns returns up to limit runs, or all if limit is 0. It skips unreadable log files and reports them in
// ReadErrors.
func (r Runs) ListRuns(limit uint) (RunList, error) {
	ids, err := r.ListIDs()
	list := RunList{TotalCount: len(ids)}
	if limit > 0 {
		ids = ids[:min(uint(len(ids)), limit)]
	}
	for _, id := range ids {
		rows, err := r.service.sources.RunLog().ReadRows(id)
		if err != nil {
			list.ReadErrors = append(list.ReadErrors, err)
			continue
		}
		list.Summaries = append(list.Summaries, run.SummarizeRows(rows))
	}
	return list, err
}

// ListIDs returns the ids of the logged runs, newest first.
func (r Runs) ListIDs() ([]string, error) { return r.service.sources.RunLog().ListIDs() }

// FindRows returns the rows of the run that reference identifies: a run id, a suffix of one, or a platform's run id.
func (r Runs) FindRows(reference string) ([]run.Row, error) {
	return r.service.sources.RunLog().FindRun(reference)
}
