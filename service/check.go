package service

import (
	"context"

	"nbscout/service/sources"
	"nbscout/store"
)

// An IndexCheck is the result of verifying the index against its checksums.
type IndexCheck struct {
	FileCount    int           `json:"files"`
	ByteCount    int64         `json:"bytes"`
	CorruptFiles []CorruptFile `json:"corrupt_files,omitempty"`
}

// A CorruptFile is an index file that failed verification.
type CorruptFile struct {
	File    string `json:"file"`
	Problem string `json:"problem"`
}

// A RepairReport lists the notebooks that RepairIndex recovered and lost.
type RepairReport = store.RepairReport

// CheckIndex verifies every byte of the index. It is read-only.
func (svc *Service) CheckIndex(ctx context.Context) (IndexCheck, error) {
	report, err := store.CheckIndex(ctx, svc.home.IndexDir())
	check := IndexCheck{FileCount: report.Files, ByteCount: report.Bytes}
	for _, corruption := range report.CorruptFiles {
		check.CorruptFiles = append(check.CorruptFiles, CorruptFile{corruption.File, corruption.Problem})
	}
	return check, err
}

// RepairIndex rewrites the corrupt index files. It calls onLockWait if another process holds the writer's lock.
func (svc *Service) RepairIndex(ctx context.Context, onLockWait func(holder string)) (RepairReport, error) {
	return store.RepairIndex(ctx, svc.home.IndexDir(), onLockWait, sources.ListDerivedIndexes()...)
}
