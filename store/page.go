package store

import (
	"context"

	"nbscout/store/internal/planner"
	"nbscout/store/internal/segment"
	"nbscout/store/query"
)

// PageOptions select a range of a query's hits.
type PageOptions struct {
	Offset int
	Limit  int  // the maximum hit count, or 0 for no limit
	Fold   bool // omit hits whose text equals that of an earlier hit
}

// SearchPage returns the hits of q that opts selects, in result order: most recently modified first, then by address
// and cell. It evaluates q lazily, so the first page of a frequent term has low latency.
func (s *Snapshot) SearchPage(ctx context.Context, q *query.Query, opts PageOptions) ([]Hit, error) {
	return s.readValue(func() ([]Hit, error) {
		page := make([]Hit, 0, min(opts.Limit, 256))
		var reader hitReader
		queryPlanner := s.newPlanner(ctx, q, planner.AllCells)
		err := queryPlanner.VisitPage(planner.Page(opts), func(doc segment.DocRef, cell int) {
			page = append(page, reader.readHit(doc, cell))
		})
		if err != nil {
			return nil, err
		}
		return page, nil
	})
}
