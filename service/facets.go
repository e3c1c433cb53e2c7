package service

import (
	"context"
	"time"

	"nbscout/store"
	"nbscout/store/query"
)

// A Facet is a value of a filter and the number of matching cells that have it.
type Facet = store.Facet

// Facets maps source:, folder:, lang: and modified: to their values. No count is 0.
type Facets map[query.Field][]Facet

// CountFacets counts the hits of q by source, folder, language and date. The folders are the children of
// FindFolderFilter(q). The other counts ignore q's filter on their own field, so that its other values remain
// selectable. cached is as for CountTotals.
func (s Search) CountFacets(ctx context.Context, q *query.Query, cached *PageTotals, now time.Time) (Facets, error) {
	counter := newFacetCounter(s, cached)
	parent := FindFolderFilter(q)
	facets := Facets{}
	for _, field := range []query.Field{query.Source, query.Folder, query.Lang, query.Modified} {
		scope := q
		if field != query.Folder && len(findFilterTerms(q, field)) > 0 {
			scope, _ = query.Parse(ReplaceFilter(q, field, ""), now) // Parse returns a usable query with its error
		}
		values, err := counter.countValues(ctx, scope, field, parent)
		if err != nil {
			return nil, err
		}
		facets[field] = values
	}
	return facets, nil
}

// A facetCounter counts hits by the values of a filter. It evaluates each distinct query once.
type facetCounter struct {
	search  Search
	cached  *PageTotals              // the totals of an earlier call, or nil
	results map[string]*SearchResult // the cached results, keyed by Query.String
	facets  map[string]store.Facets  // the cached facets, keyed by Query.String
}

func newFacetCounter(search Search, cached *PageTotals) *facetCounter {
	return &facetCounter{search, cached, map[string]*SearchResult{}, map[string]store.Facets{}}
}

// countValues counts the hits of q by field. For query.Folder, the values are the direct children of parent.
func (c *facetCounter) countValues(
	ctx context.Context, q *query.Query, field query.Field, parent string,
) (_ []Facet, err error) {
	key := q.String()
	if c.results[key] == nil {
		c.results[key], err = c.search.findAllHitsWithCache(ctx, q, c.cached)
		if err != nil {
			return nil, err
		}
	}
	matches := c.results[key].matches
	if field == query.Folder {
		return matches.CountByFolder(parent)
	}
	facets, ok := c.facets[key]
	if !ok {
		facets, err = matches.CountFacets()
		if err != nil {
			return nil, err
		}
		c.facets[key] = facets
	}
	switch field {
	case query.Source:
		return facets.Sources, nil
	case query.Lang:
		return facets.Langs, nil
	}
	return facets.Dates, nil
}
