package service

import (
	"context"
	"iter"
	"strconv"
	"time"

	"nbscout/store"
	"nbscout/store/query"
)

// Search provides full-text search over the indexed cells.
type Search struct{ snapshot *Snapshot }

// Search returns the search API of s.
func (s *Snapshot) Search() Search { return Search{s} }

// A SearchHit is a matching cell with its matching lines.
type SearchHit struct {
	Notebook Info `json:"-"`

	Source   string    `json:"source"`
	Path     string    `json:"path"`
	Cell     int       `json:"cell"` // the 1-based cell number
	Lang     string    `json:"lang,omitempty"`
	Title    string    `json:"title,omitempty"`
	Text     string    `json:"text"`
	URL      string    `json:"url,omitempty"`
	Ran      time.Time `json:"ran,omitzero"`
	Modified time.Time `json:"modified,omitzero"`
	Lines    []HitLine `json:"lines"` // the matching lines; empty if the query has only filters
	Gone     bool      `json:"gone,omitempty" csv:"-"`
	Vanished bool      `json:"vanished,omitempty" csv:"-"`
}

// A HitLine is a query.Line with JSON tags.
type HitLine struct {
	Number int      `json:"line"` // the 1-based line number, or 0 for the title
	Text   string   `json:"text"`
	Spans  [][2]int `json:"-"` // the matching byte ranges of Text
}

// String formats the line for a CSV field.
func (l HitLine) String() string { return strconv.Itoa(l.Number) + ": " + l.Text }

func newSearchHit(hit *store.Hit, q *query.Query) SearchHit {
	matches := q.FindLines(hit.Cell)
	lines := make([]HitLine, len(matches))
	for i, line := range matches {
		lines[i] = HitLine(line)
	}
	return SearchHit{
		Notebook: hit.Notebook,
		Source:   hit.Notebook.Source,
		Path:     hit.Notebook.Path,
		Cell:     hit.Number,
		Lang:     hit.Cell.Lang,
		Title:    hit.Cell.Title,
		Text:     hit.Cell.Text,
		URL:      hit.URL,
		Ran:      hit.Cell.Ran,
		Modified: hit.Notebook.Modified,
		Lines:    lines,
		Gone:     hit.Notebook.Gone,
		Vanished: hit.Notebook.Vanished,
	}
}

// A NotebookHit is a notebook that matches a query.
type NotebookHit struct {
	Source   string `json:"source"`
	Path     string `json:"path"`
	Vanished bool   `json:"vanished,omitempty" csv:"-"`
}

// NewNotebookHit returns the result row for info.
func NewNotebookHit(info Info) NotebookHit {
	return NotebookHit{Source: info.Source, Path: info.Path, Vanished: info.Vanished}
}

// SearchCounts are the exact totals of a query.
type SearchCounts struct {
	Cells     int `json:"cells"`
	Notebooks int `json:"notebooks"`
	// UnknownCells is the number of cells excluded because a date or a permission is unknown.
	UnknownCells int `json:"-"`
}

// A SearchResult is the complete set of hits of a query. It is safe for concurrent use. Its counts stay valid after
// the snapshot is closed, but IterateHits requires an open snapshot.
type SearchResult struct {
	SearchCounts

	matches  *store.Result
	snapshot *Snapshot
	query    *query.Query
}

// FindAllHits evaluates q over the whole index.
func (s Search) FindAllHits(ctx context.Context, q *query.Query) (*SearchResult, error) {
	matches, err := s.snapshot.index.Search(ctx, q)
	if err != nil {
		return nil, err
	}
	counts := SearchCounts{Cells: matches.Cells, Notebooks: matches.Notebooks, UnknownCells: matches.Unknown}
	return &SearchResult{SearchCounts: counts, matches: matches, snapshot: s.snapshot, query: q}, nil
}

// findAllHitsWithCache is FindAll, but returns the result in cached, which may be nil, if it has this snapshot and
// query.
func (s Search) findAllHitsWithCache(ctx context.Context, q *query.Query, cached *PageTotals) (*SearchResult, error) {
	if cached != nil && cached.result.snapshot == s.snapshot && cached.result.query == q {
		return cached.result, nil
	}
	return s.FindAllHits(ctx, q)
}

// IterateHits yields every hit, most recently modified first. It stops after an error.
func (r *SearchResult) IterateHits() iter.Seq2[SearchHit, error] {
	return func(yield func(SearchHit, error) bool) {
		for hit, err := range r.matches.IterateHits() {
			if err != nil {
				yield(SearchHit{}, err)
				return
			}
			if !yield(newSearchHit(&hit, r.query), nil) {
				return
			}
		}
	}
}

// FindFirstHits yields the first limit hits of q in the order of SearchResult.IterateHits. It computes no totals, so it
// is faster than FindAll, but it buffers all limit cells. It stops after an error.
func (s Search) FindFirstHits(ctx context.Context, q *query.Query, limit int) iter.Seq2[SearchHit, error] {
	return func(yield func(SearchHit, error) bool) {
		hits, err := s.snapshot.index.SearchPage(ctx, q, store.PageOptions{Limit: limit})
		if err != nil {
			yield(SearchHit{}, err)
			return
		}
		for i := range hits {
			if !yield(newSearchHit(&hits[i], q), nil) {
				return
			}
		}
	}
}
