package planner

import (
	"context"

	"nbscout/store/internal/segment"
	"nbscout/store/query"
)

// Input contains the parts of a snapshot that a Planner depends on.
type Input struct {
	Segments segment.List
	// ParallelFor calls do for each index below count, in parallel if isParallel is set.
	ParallelFor func(ctx context.Context, count int, isParallel bool, do func(index int)) error
	// EvaluateFilter evaluates a term that the segments' columns cannot evaluate.
	EvaluateFilter func(ctx context.Context, term *query.Term) (*FilterResult, error)
	// NewPermissionPredicate returns the predicate of readable-by:user.
	NewPermissionPredicate func(g *segment.Segment, user string) (Predicate, error)
}

// A FilterResult identifies the notebooks or cells that match a term, before negation.
type FilterResult struct {
	// MatchNotebook is set if the term applies to whole notebooks. It must be safe for concurrent use.
	MatchNotebook func(segment.ID) bool
	// Cells lists the matching cells if MatchNotebook is nil.
	Cells []segment.CellRef
}
