package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"nbscout/analysis/secrets"
	"nbscout/store"
	"nbscout/store/query"
)

const (
	// MaxNameMatches is the number of notebooks that are listed as matching by name. A page has one more if there
	// are further matches.
	MaxNameMatches = 3
	// maxAnchorLimit is the limit at which FetchPage stops extending a page to reach PageRequest.Anchor.
	maxAnchorLimit = 4096
)

// A HitSummary is a matching cell with a one-line snippet in place of its text.
type HitSummary struct {
	Notebook Info
	Cell     int // the 1-based cell number, or 0 for the whole notebook
	Lang     string
	Key      uint64 // a key that is equal for cells with identical text
	Snippet  query.Line
}

// A PageRequest selects the first results of a query.
type PageRequest struct {
	Query *query.Query
	Limit int
	// Anchor, if its Cell is not 0, is a hit of an earlier page, whose result index may have increased after a sync. Limit
	// is doubled until the page contains its text or its notebook.
	Anchor HitSummary
	// ExpandedKeys are the keys of the hits whose copies are listed in SearchPage.Copies.
	ExpandedKeys []uint64
}

// A SearchPage contains the first results of a query, without totals.
type SearchPage struct {
	Query *query.Query
	Limit int
	// IsRecent means that the query is empty, and Notebooks lists the most recently modified notebooks.
	IsRecent bool
	// Notebooks lists the notebooks whose name matches, unless IsRecent.
	Notebooks []Info
	// Hits has one entry for each distinct cell text.
	Hits []HitSummary
	// Copies maps the key of each expanded hit to the other hits with that text. It is not nil.
	Copies map[uint64][]HitSummary
}

// IsFull reports whether the page has reached its limit, so that there may be more results.
func (p *SearchPage) IsFull() bool {
	return len(p.Hits) == p.Limit || p.IsRecent && len(p.Notebooks) == p.Limit
}

// IsEmpty reports whether the page has neither hits nor notebooks.
func (p *SearchPage) IsEmpty() bool { return len(p.Hits) == 0 && len(p.Notebooks) == 0 }

// QueryRevealsSecret reports whether the query text contains a secret from a snippet, or 8 consecutive bytes of one.
// A bare password is indistinguishable from any other term, so only its hits identify it.
func (p *SearchPage) QueryRevealsSecret() bool {
	const fragmentBytes = 8 // longer than a token's public prefix, such as dapi or AKIA
	queryText := strings.ToLower(p.Query.Text)
	for _, hit := range p.Hits {
		for _, secret := range secrets.FindSecrets(hit.Snippet.Text) {
			value := strings.ToLower(hit.Snippet.Text[secret.Start:secret.End])
			length := min(fragmentBytes, len(value))
			for start := 0; start+length <= len(value); start++ {
				if strings.Contains(queryText, value[start:start+length]) {
					return true
				}
			}
		}
	}
	return false
}

// FetchPage returns the first results of a query. It reads only the cells that the page needs, so it is fast enough
// to call on every keystroke.
func (s Search) FetchPage(ctx context.Context, request PageRequest) (SearchPage, error) {
	page, err := s.fetchPageWithAnchor(ctx, request)
	if err != nil {
		return SearchPage{}, err
	}
	page.Copies = map[uint64][]HitSummary{}
	for _, hit := range page.Hits {
		if !slices.Contains(request.ExpandedKeys, hit.Key) {
			continue
		}
		page.Copies[hit.Key], err = s.ListCopies(ctx, request.Query, hit)
		if err != nil {
			return SearchPage{}, err
		}
	}
	return page, nil
}

func (s Search) fetchPageWithAnchor(ctx context.Context, request PageRequest) (SearchPage, error) {
	anchor := request.Anchor
	isAnchor := func(hit HitSummary) bool {
		return hit.Key == anchor.Key || hit.Notebook.Address == anchor.Notebook.Address
	}
	for limit := request.Limit; ; limit *= 2 {
		page, err := s.fetchPageWithLimit(ctx, request.Query, limit)
		canExtend := err == nil && anchor.Cell > 0 && page.IsFull() && limit < maxAnchorLimit
		if !canExtend || slices.ContainsFunc(page.Hits, isAnchor) {
			return page, err
		}
	}
}

func (s Search) fetchPageWithLimit(ctx context.Context, q *query.Query, limit int) (page SearchPage, err error) {
	index := s.snapshot.index
	page = SearchPage{Query: q, Limit: limit, IsRecent: strings.TrimSpace(q.Text) == ""}
	if page.IsRecent {
		page.Notebooks, err = index.FindByName(ctx, q, limit)
		return page, err
	}
	var nameSearch errgroup.Group
	if len(q.Clauses) > 0 {
		nameSearch.Go(func() (err error) {
			page.Notebooks, err = index.FindByName(ctx, q, MaxNameMatches+1)
			return err
		})
	}
	hits, err := index.SearchPage(ctx, q, store.PageOptions{Limit: limit, Fold: true})
	selector := newSnippetSelector(q)
	page.Hits = make([]HitSummary, len(hits))
	for i := range hits {
		page.Hits[i] = newHitSummary(&hits[i], selector.selectSnippet(hits[i].Cell))
	}
	err = cmp.Or(nameSearch.Wait(), err)
	return page, err
}

func newHitSummary(hit *store.Hit, snippet query.Line) HitSummary {
	return HitSummary{Notebook: hit.Notebook, Cell: hit.Number, Lang: hit.Cell.Lang, Key: hit.Key, Snippet: snippet}
}

// ListCopies returns the other hits of q that have the same text as hit.
func (s Search) ListCopies(ctx context.Context, q *query.Query, hit HitSummary) ([]HitSummary, error) {
	result, err := s.FindAllHits(ctx, q)
	if err != nil {
		return nil, err
	}
	sameText, err := result.matches.ListCopies(hit.Key)
	var copies []HitSummary
	for _, other := range sameText {
		if other.Notebook.ID != hit.Notebook.ID || other.Number != hit.Cell {
			copies = append(copies, newHitSummary(&other, hit.Snippet))
		}
	}
	return copies, err
}

// PageTotals are the exact counts for a page's query.
type PageTotals struct {
	SearchCounts
	// CopyCounts maps the key of each hit on the page to the number of hits with that text, itself included.
	CopyCounts map[uint64]int

	result *SearchResult // reused by later calls with the same snapshot and query
}

// CountTotals returns the totals for page. If cached, which may be nil, has the same snapshot and query pointer,
// the query is not evaluated again.
func (s Search) CountTotals(ctx context.Context, page SearchPage, cached *PageTotals) (*PageTotals, error) {
	result, err := s.findAllHitsWithCache(ctx, page.Query, cached)
	if err != nil {
		return nil, err
	}
	totals := &PageTotals{SearchCounts: result.SearchCounts, CopyCounts: map[uint64]int{}, result: result}
	for _, hit := range page.Hits {
		count, err := result.matches.CountCopies(hit.Key)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		totals.CopyCounts[hit.Key] = count
	}
	return totals, nil
}
