// Package xref is the derived index of tables, storage paths, calls and secrets.
package xref

import (
	"context"

	"nbscout/store"
	"nbscout/store/internal/column"
	"nbscout/store/query"
)

// A Reader queries the references of one snapshot. It is safe for concurrent use.
type Reader struct{ view *store.View }

// NewReader returns a reader of snap.
func NewReader(snap *store.Snapshot) Reader { return Reader{snap.View()} }

// Index is the store.DerivedIndex that a Reader reads. Pass it to store.Open, store.OpenWriter and store.RepairIndex.
type Index struct{}

// Name returns the extension of the index's file.
func (Index) Name() string { return indexName }

// Version returns the version of the layout that file.go describes.
func (Index) Version() int { return 8 }

// Update returns the columns of a full file.
func (Index) Update(ctx context.Context, view *store.View, old *column.Set) (map[string][]byte, error) {
	return updateReferences(ctx, Reader{view}, old)
}

// Patch returns the columns of a patch, or nil if the changed notebook count exceeds the patch size limit.
func (Index) Patch(ctx context.Context, view *store.View, old *column.Set) (map[string][]byte, error) {
	return patchReferences(ctx, Reader{view}, old)
}

// EvaluateFilter evaluates table:, reads:, writes:, storage:, calls: and has:secret.
func (Index) EvaluateFilter(ctx context.Context, view *store.View, term *query.Term) (*store.FilterResult, error) {
	if !term.Field.IsReference() {
		return nil, nil
	}
	cells, err := Reader{view}.findReferringCells(ctx, term)
	if err != nil {
		return nil, err
	}
	return &store.FilterResult{Cells: cells}, nil
}
