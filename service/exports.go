package service

import (
	"context"
	"errors"

	"nbscout/analysis/secrets"
	"nbscout/notebook/format"
)

// ErrEmptyExport means that an export was not written because it selected nothing.
// This prevents a mistyped query or a missing source from replacing an earlier export with an empty file.
var ErrEmptyExport = errors.New("export has no rows")

// Exports writes Parquet files. If an export fails, its file is left unchanged.
type Exports struct{ snapshot *Snapshot }

// Exports returns the Parquet export API of s.
func (s *Snapshot) Exports() Exports { return Exports{s} }

// An ExportFile is the destination of an export.
type ExportFile struct {
	Path      string
	Overwrite bool // replace an existing file
}

func (e Exports) loadMasker(ctx context.Context) (*secrets.Masker, error) {
	return e.snapshot.References().newReader().LoadMasker(ctx)
}

// writeParquet creates target, passes it to writeRows, and commits it unless writeRows fails.
func writeParquet[Row any](target ExportFile, writeRows func(*format.ParquetFile[Row]) error) error {
	if target.Path == "-" {
		return errors.New(`cannot export to "-" (standard output): specify a file path, such as out.parquet`)
	}
	file, err := format.CreateParquet[Row](target.Path, target.Overwrite)
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := writeRows(file); err != nil {
		return err
	}
	return file.Commit()
}
