package tui

import (
	"context"
	"slices"
	"strings"
	"time"

	"nbscout/service"
	"nbscout/store/query"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

const (
	// initialPageLimit is the number of hits that a keystroke requests. The limit doubles when the cursor nears the
	// end of the page.
	initialPageLimit = 64
	// maxHistoryRows is the number of history entries listed while the query is empty.
	maxHistoryRows = 3
)

type resultKind int

const (
	resultNone     resultKind = iota
	resultHeading             // a section label; not selectable
	resultNotebook            // the address above the hits of one notebook; not selectable
	resultName                // a notebook that matches by name, or a recently modified one
	resultHit
	resultCopy  // a hit with the same text as the preceding resultHit
	resultQuery // a suggested query
)

type resultRow struct {
	kind  resultKind
	hit   service.HitSummary
	query string // the text of a resultQuery
	label string // the text of a resultHeading, or the description of a resultQuery
}

func (r resultRow) selection() selection { return selection{r.hit.Notebook, r.hit.Cell} }

// A resultList is the list on the search screen. A keystroke loads a page, whose arrival starts the load of its
// totals. The previous page and totals stay visible until they are replaced.
type resultList struct {
	screenBase
	screen      *searchScreen
	page        service.SearchPage
	isOutdated  bool // whether page belongs to an earlier query
	totals      *service.PageTotals
	suggestions []service.QuerySuggestion // the alternative queries, loaded if page has no hits
	coverage    coveragePane              // the coverage summary, loaded if the query has a reference filter
	rows        []resultRow
	list        widget.List
	hasMoved    bool // whether the user has moved the cursor since the query changed

	pageTask, totalsTask, copiesTask, suggestionsTask task
}

func (r *resultList) attachScreen(s *searchScreen) {
	r.screenBase, r.screen = s.screenBase, s
	r.list.Skip = func(i int) bool { return r.rows[i].kind <= resultNotebook }
	r.list.OnMove = r.handleCursorMove
}

func (r *resultList) handleCursorMove() {
	r.hasMoved = true
	if len(r.page.Hits) > 0 {
		r.screen.completion.clearCandidates()
	}
	isNearEnd := r.list.Cursor+2*r.list.Height >= len(r.rows)
	if isNearEnd && r.page.IsFull() && !r.pageTask.running {
		r.loadPage(2 * r.page.Limit)
	}
}

// getSelectedRow returns the row at the cursor, or the zero row if there is none.
func (r *resultList) getSelectedRow() resultRow {
	if !r.list.HasSelection() {
		return resultRow{}
	}
	return r.rows[r.list.Cursor]
}

// selectNextNotebook moves the cursor to the next row of a different notebook, if there is one.
func (r *resultList) selectNextNotebook() {
	currentID := r.getSelectedRow().hit.Notebook.ID
	for i := r.list.Cursor + 1; i < len(r.rows); i++ {
		row := r.rows[i]
		if !r.list.Skip(i) && row.selection().hasNotebook() && row.hit.Notebook.ID != currentID {
			r.list.MoveTo(i)
			r.handleCursorMove()
			return
		}
	}
}

// restartSearch loads the first page of the screen's query, which resets the cursor.
func (r *resultList) restartSearch() {
	r.isOutdated, r.hasMoved = true, false
	r.totalsTask.cancel()
	r.copiesTask.cancel()
	r.suggestionsTask.cancel()
	r.loadPage(max(initialPageLimit, r.list.Height))
}

// reloadPage evaluates the same query again and preserves the selection.
func (r *resultList) reloadPage() {
	if r.isOutdated || r.page.IsRecent && !r.hasMoved {
		r.restartSearch()
		return
	}
	r.loadPage(r.page.Limit)
}

func (r *resultList) loadPage(limit int) {
	request := service.PageRequest{Query: r.nav.query(), Limit: limit}
	if !r.isOutdated {
		request.Anchor = r.getSelectedRow().hit
		for key, copies := range r.page.Copies {
			if copies != nil {
				request.ExpandedKeys = append(request.ExpandedKeys, key)
			}
		}
	}
	r.loader.startLoad(&r.pageTask, func(ctx context.Context, snap *service.Snapshot) (service.SearchPage, error) {
		return snap.Search().FetchPage(ctx, request)
	}, func(page service.SearchPage) {
		r.page, r.suggestions = page, nil
		r.rebuildRows()
		r.isOutdated = false
		r.loadPageDetails()
	})
}

// loadPageDetails loads the page's coverage and totals, and suggested queries if it has no hits.
func (r *resultList) loadPageDetails() {
	page, cached := r.page, r.totals
	if r.hasCoverage() {
		r.coverage.loadCoverage(r.loader, newQueryCoverageFunc(page.Query))
	} else {
		r.coverage.task.cancel()
		r.coverage = coveragePane{}
	}
	if page.IsRecent {
		r.totals = nil
		return
	}
	r.loader.startLoad(&r.totalsTask, func(ctx context.Context, snap *service.Snapshot) (*service.PageTotals, error) {
		return snap.Search().CountTotals(ctx, page, cached)
	}, func(totals *service.PageTotals) { r.totals = totals })
	if len(page.Hits) == 0 {
		r.loadSuggestions(page.Query)
	}
}

func (r *resultList) loadSuggestions(q *query.Query) {
	suggestQueries := func(ctx context.Context, snap *service.Snapshot) ([]service.QuerySuggestion, error) {
		return snap.Search().SuggestQueries(ctx, q, time.Now())
	}
	r.loader.startLoad(&r.suggestionsTask, suggestQueries, func(suggestions []service.QuerySuggestion) {
		r.suggestions = suggestions
		r.rebuildRows()
	})
}

func (r *resultList) hasCoverage() bool { return service.HasReferenceFilter(r.page.Query) }

// getCopyCount returns the number of hits with the text of hit, or 0 until the totals are loaded.
func (r *resultList) getCopyCount(hit service.HitSummary) int {
	if r.totals == nil {
		return 0
	}
	return r.totals.CopyCounts[hit.Key]
}

func (r *resultList) canExpand() bool {
	hit := r.getSelectedRow().hit
	return hit.Cell > 0 && r.getCopyCount(hit) > 1
}

func (r *resultList) isExpanded() bool { return r.page.Copies[r.getSelectedRow().hit.Key] != nil }

func (r *resultList) toggleCopies() {
	hit, q := r.getSelectedRow().hit, r.page.Query
	if r.isExpanded() {
		delete(r.page.Copies, hit.Key)
		r.rebuildRows()
		return
	}
	r.loader.startLoad(&r.copiesTask, func(ctx context.Context, snap *service.Snapshot) ([]service.HitSummary, error) {
		return snap.Search().ListCopies(ctx, q, hit)
	}, func(copies []service.HitSummary) {
		r.page.Copies[hit.Key] = copies
		r.rebuildRows()
	})
}

// rebuildRows derives the rows from the page. It preserves the selection unless the query has changed.
func (r *resultList) rebuildRows() {
	previousRow, previousCursor := r.getSelectedRow(), r.list.Cursor
	r.rows = r.rows[:0]
	if r.page.IsRecent {
		r.addEmptyQueryRows()
	} else {
		r.addNameRows()
		r.addHitRows()
		r.addSuggestionRows()
	}
	r.list.SetCount(len(r.rows))
	if r.isOutdated || previousRow.kind == resultNone {
		r.list.Top, r.list.Cursor = 0, 0
		r.list.MoveTo(slices.IndexFunc(r.rows, func(row resultRow) bool { return row.kind == resultHit }))
		return
	}
	index := r.findClosestRow(previousRow)
	if index < 0 {
		return
	}
	r.list.Cursor = index
	if r.list.Top > 0 {
		r.list.Top += index - previousCursor
	}
}

// findClosestRow returns the index of the selectable row most similar to target, or -1 if none is similar.
// The cell of target may have been edited, renumbered or folded into a copy.
func (r *resultList) findClosestRow(target resultRow) int {
	bestIndex, bestScore := -1, 0
	for i, row := range r.rows {
		score := row.scoreSimilarity(target)
		if score > bestScore && !r.list.Skip(i) {
			bestIndex, bestScore = i, score
		}
	}
	return bestIndex
}

// scoreSimilarity scores the similarity of r and other. In descending weight, it compares their query, address, cell
// text and cell number.
func (r resultRow) scoreSimilarity(other resultRow) int {
	score := 0
	if r.query != "" && r.query == other.query {
		score += 8
	}
	if r.hit.Notebook.Path != "" && r.hit.Notebook.Address == other.hit.Notebook.Address {
		score += 4
	}
	if r.hit.Cell > 0 && r.hit.Key == other.hit.Key {
		score += 2
	}
	if score > 0 && r.hit.Cell == other.hit.Cell {
		score++
	}
	return score
}

func (r *resultList) addRow(kind resultKind, hit service.HitSummary) {
	r.rows = append(r.rows, resultRow{kind: kind, hit: hit})
}

func (r *resultList) addQueryRow(text, label string) {
	r.rows = append(r.rows, resultRow{kind: resultQuery, query: text, label: label})
}

// addHeading starts a section, preceded by a blank row unless it is the first.
func (r *resultList) addHeading(label string) {
	if len(r.rows) > 0 {
		r.rows = append(r.rows, resultRow{kind: resultHeading})
	}
	r.rows = append(r.rows, resultRow{kind: resultHeading, label: label})
}

// addEmptyQueryRows adds example queries or else the history, and then the most recently modified notebooks.
func (r *resultList) addEmptyQueryRows() {
	examples, history := r.screen.suggestions, r.screen.history
	switch {
	case len(examples) > 0:
		r.addHeading("Type to search, or try one of these")
		for _, example := range examples {
			r.addQueryRow(example.Query, example.About)
		}
	case len(history) > 0:
		r.addHeading("Earlier queries (^s for all)")
		for _, text := range slices.Backward(history[max(len(history)-maxHistoryRows, 0):]) {
			r.addQueryRow(text, "")
		}
	}
	if len(r.page.Notebooks) > 0 {
		r.addHeading("Latest notebooks")
	}
	for _, info := range r.page.Notebooks {
		r.addRow(resultName, service.HitSummary{Notebook: info})
	}
}

// addNameRows adds the notebooks that match by name. If the list is truncated, the last row is a query for all of them.
func (r *resultList) addNameRows() {
	isTruncated := len(r.page.Notebooks) > service.MaxNameMatches
	for i, info := range r.page.Notebooks {
		if isTruncated && i == service.MaxNameMatches-1 {
			r.addQueryRow(r.page.Query.RewriteText(convertTextToName), "all that are named so")
			break
		}
		r.addRow(resultName, service.HitSummary{Notebook: info})
	}
}

// convertTextToName converts a text term to a name: filter.
func convertTextToName(term query.Term) query.Term {
	if term.Field == query.Text || term.Field == query.Word {
		term.Field = query.Name
	}
	return term
}

func (r *resultList) addHitRows() {
	q, hits := r.page.Query, r.page.Hits
	if len(hits) > 0 && q.HasOnlyNegatedText() && !q.NotebookScope {
		r.addQueryRow(strings.TrimSpace(q.Text)+" scope:notebook", "notebooks that lack it altogether")
	}
	for i, hit := range hits {
		if i == 0 || hit.Notebook.ID != hits[i-1].Notebook.ID {
			r.addRow(resultNotebook, hit)
		}
		r.addRow(resultHit, hit)
		for _, duplicate := range r.page.Copies[hit.Key] {
			r.addRow(resultCopy, duplicate)
		}
	}
}

// addSuggestionRows adds, for a page without hits, the completions of a partial filter or else the suggested queries.
func (r *resultList) addSuggestionRows() {
	if len(r.page.Hits) > 0 {
		return
	}
	completionRows := r.screen.buildCompletionRows()
	if len(completionRows) > 0 {
		r.addHeading("Go on typing, or choose one")
		r.rows = append(r.rows, completionRows...)
		return
	}
	if len(r.suggestions) > 0 {
		r.addHeading("No cell matches. Did you mean")
	}
	for _, suggestion := range r.suggestions {
		r.addQueryRow(suggestion.Query, render.FormatCount(suggestion.Cells, "cell"))
	}
}
