package store

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"nbscout/store/internal/column"
	"nbscout/store/internal/segment"
)

// A CheckReport is the result of CheckIndex.
type CheckReport struct {
	Files        int
	Bytes        int64
	CorruptFiles []*CorruptionError // one error per corrupt file
}

// CheckIndex verifies every file of the index in dir against its checksums. It writes nothing.
func CheckIndex(ctx context.Context, dir string) (CheckReport, error) {
	for {
		m, err := readManifest(dir)
		if corruption, ok := errors.AsType[*CorruptionError](err); ok {
			return CheckReport{Files: 1, CorruptFiles: []*CorruptionError{corruption}}, nil
		}
		if err != nil {
			return CheckReport{}, err
		}
		report, err := checkFiles(ctx, dir, m)
		// A concurrent commit may have deleted a file, so retry if the manifest has changed.
		if err != nil || len(report.CorruptFiles) == 0 || !(&Snapshot{dir: dir, manifest: m}).IsStale() {
			return report, err
		}
	}
}

func checkFiles(ctx context.Context, dir string, m *manifest) (report CheckReport, err error) {
	entries := m.listFiles()
	if m.format >= firstFormatWithBackup {
		entries = append(entries, fileEntry{File: backupName})
	}
	for _, entry := range entries {
		err := checkFile(ctx, dir, entry)
		if errors.Is(err, fs.ErrNotExist) {
			err = &CorruptionError{File: filepath.Join(dir, entry.File), Problem: "it is missing"}
		}
		if corruption, ok := errors.AsType[*CorruptionError](err); ok {
			report.CorruptFiles = append(report.CorruptFiles, corruption)
		} else if err != nil {
			return report, err
		}
		report.Files++
		report.Bytes += entry.Size
	}
	return report, nil
}

func checkFile(ctx context.Context, dir string, entry fileEntry) error {
	if entry.File == backupName {
		_, err := readBackup(dir)
		return err
	}
	set, err := openColumns(dir, entry)
	if err != nil {
		return err
	}
	defer set.Close()
	err = set.RecoverCorruption(func() error {
		for _, c := range set.Columns {
			c.Bytes()
		}
		_, kind, _ := parseFileName(entry.File)
		if kind == segmentKind {
			segment.New(set, nil, nil) // panics, as a search would, if a column is missing
		}
		return ctx.Err()
	})
	if err != nil || entry.Pages == 0 {
		return err
	}
	return column.VerifyTrailer(set.Path, entry.Pages)
}

func (r *CheckReport) isCorrupt(entry fileEntry) bool {
	return slices.ContainsFunc(r.CorruptFiles, func(d *CorruptionError) bool {
		return filepath.Base(d.File) == entry.File
	})
}
