// Package clones is the derived index of clone families.
package clones

import (
	"context"

	"nbscout/store"
	"nbscout/store/internal/column"
	"nbscout/store/query"
)

// A Reader queries the families of one snapshot. It is safe for concurrent use.
type Reader struct{ view *store.View }

// NewReader returns a reader of snap.
func NewReader(snap *store.Snapshot) Reader { return Reader{snap.View()} }

// Index is the store.DerivedIndex that a Reader reads. Pass it to store.Open, store.OpenWriter and store.RepairIndex.
type Index struct{}

// Name returns the extension of the index's file.
func (Index) Name() string { return indexName }

// Version returns the version of the layout that file.go describes.
func (Index) Version() int { return 3 }

// Update returns the columns of a full file.
func (Index) Update(ctx context.Context, view *store.View, old *column.Set) (map[string][]byte, error) {
	return updateFamilies(ctx, Reader{view}, old)
}

// Patch returns the columns of a patch, or nil if the changed notebook count exceeds the patch size limit.
func (Index) Patch(ctx context.Context, view *store.View, old *column.Set) (map[string][]byte, error) {
	return patchFamilies(ctx, Reader{view}, old)
}

// EvaluateFilter evaluates is:clone.
func (Index) EvaluateFilter(ctx context.Context, view *store.View, term *query.Term) (*store.FilterResult, error) {
	if term.Field != query.Is || term.Value != "clone" {
		return nil, nil
	}
	families, err := Reader{view}.loadFamilies(ctx)
	if err != nil {
		return nil, err
	}
	return &store.FilterResult{MatchNotebook: func(id store.ID) bool { return families.findCentre(id) != 0 }}, nil
}

// ListGaps implements store.GapReporter with Reader.ListTokenizerGaps.
func (Index) ListGaps(view *store.View) ([]store.Gap, error) { return Reader{view}.ListTokenizerGaps() }
