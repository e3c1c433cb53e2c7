package service

import (
	"context"
	"slices"

	"nbscout/notebook"
	"nbscout/store/query"
)

// FindUnknownSources returns the values of q's source: filters that name no indexed source, and the indexed
// sources' names. All are case-folded.
func (s Search) FindUnknownSources(q *query.Query) (unknown, known []string) {
	for _, source := range s.snapshot.index.ListSources() {
		known = append(known, notebook.FoldName(source.Name))
	}
	for _, term := range slices.Concat(q.Clauses...) {
		for _, name := range term.Values {
			if term.Field == query.Source && !slices.Contains(known, name) {
				unknown = append(unknown, name)
			}
		}
	}
	return unknown, known
}

// CountUnknownCells returns the number of cells that q excludes because a date or a permission is unknown.
// It searches only if q has a date or permission filter.
func (s Search) CountUnknownCells(ctx context.Context, q *query.Query) (int, error) {
	if !q.UsesOptionalMetadata() {
		return 0, nil
	}
	result, err := s.FindAllHits(ctx, q)
	if err != nil {
		return 0, err
	}
	return result.UnknownCells, nil
}
