package planner

import (
	"context"
	"slices"

	"nbscout/store/internal/column"
	"nbscout/store/internal/segment"
	"nbscout/store/match"
	"nbscout/store/query"
)

// FindByName returns up to limit notebooks, in result order, whose name matches the text terms of q and which match its
// notebook filters. It returns no notebooks if q has clauses but no text term, or has a cell filter.
func FindByName(ctx context.Context, input Input, q *query.Query, limit int) ([]segment.DocRef, error) {
	isNotebookField := map[query.Field]bool{
		query.Source: true, query.NotebookLang: true, query.Folder: true, query.Path: true,
		query.Name: true, query.Modified: true, query.ReadableBy: true, query.Is: true,
	}
	isCellFilter := func(t query.Term) bool { return !t.Field.IsText() && !isNotebookField[t.Field] }
	hasOnlyFilters := len(q.Clauses) > 0 && !q.HasTerm(query.Term.IsPositiveText)
	if hasOnlyFilters || q.ExcludedZones != 0 || q.HasTerm(isCellFilter) {
		return nil, nil
	}
	nameQuery := &query.Query{}
	var prefilter *match.Pattern // a pattern that every matching name contains
	for _, clause := range q.Clauses {
		if len(clause) == 1 && !clause[0].Not && prefilter == nil {
			prefilter = getNamePrefilter(&clause[0])
		}
		clause = slices.Clone(clause)
		for i := range clause {
			if clause[i].Field.IsText() {
				clause[i].Field = query.Name
			}
		}
		nameQuery.Clauses = append(nameQuery.Clauses, clause)
	}
	plans, err := New(ctx, input, nameQuery, AllNotebooks).PlanSegments()
	if err != nil {
		return nil, err
	}
	merger := NewMerger(input.Segments, func(i, n int) int {
		for p := plans[i]; ; n++ {
			n = p.FindNextNotebook(findNextByName(p.segment, prefilter, n))
			if n == p.segment.NotebookCount || evaluatePredicates(p.notebookPredicates, CellPosition{Notebook: n}) == True {
				return n
			}
		}
	})
	var docs []segment.DocRef
	for len(docs) < limit {
		_, doc, ok := merger.Next()
		if !ok {
			break
		}
		docs = append(docs, doc)
	}
	return docs, ctx.Err()
}

// getNamePrefilter returns a pattern that a notebook's name must match for FindByName to match it with t, or nil.
func getNamePrefilter(t *query.Term) *match.Pattern {
	stem, extension := t.SplitExtension()
	switch {
	case extension == "" && (t.Field.IsText() || t.Field == query.Name):
		return t.Pattern
	case stem != "" && (t.Field == query.Text || t.Field == query.Word): // names are stored without the extension
		return match.CompileLiteral(stem, match.Options{})
	}
	return nil
}

// findNextByName returns the first notebook at index n or later whose name may match pattern. Most patterns match no
// name, and one scan of the concatenated names detects that much faster than a match per name.
func findNextByName(g *segment.Segment, pattern *match.Pattern, n int) int {
	if pattern == nil || n >= g.NotebookCount {
		return n
	}
	matchOffset := pattern.FindCandidateOffset(column.UnsafeString(g.Names.Data.Bytes()), g.Names.Offsets.Uint32(n))
	if matchOffset < 0 {
		return g.NotebookCount
	}
	endOffsets := g.Names.Offsets.Bytes()[4:]
	for n+1 < g.NotebookCount && int(le.Uint32(endOffsets[4*n:])) <= matchOffset {
		n++
	}
	return n
}
