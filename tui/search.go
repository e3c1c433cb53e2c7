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

// A searchScreen shows the query input, its results, and a preview of the selected result.
type searchScreen struct {
	screenBase
	sync            *syncController
	suggestions     []Suggestion
	query           *query.Query // the parsed input; never nil
	input           widget.Input
	parseErr        error // the syntax error in input; query still contains the valid terms
	results         resultList
	preview         preview
	isPreviewHidden bool
	completion      completionState
	sources         []service.SourceInfo
	history         []string // the saved queries, oldest first
	lastSavedQuery  string   // the last query that saveToHistory saved
}

func newSearchScreen(
	base screenBase, highlights *highlightCache, sync *syncController, suggestions []Suggestion,
) *searchScreen {
	s := &searchScreen{screenBase: base, sync: sync, suggestions: suggestions, query: &query.Query{}}
	s.sources, s.history = base.loader.snapshot().Notebooks().ListSources(), base.loader.service.ListHistory()
	s.results.attachScreen(s)
	s.preview = preview{screenBase: base, highlights: highlights}
	s.input.OnChange = func() {
		s.runQuery()
		s.updateCompletion()
	}
	s.input.QuotePaste = s.quotePaste
	return s
}

func (s *searchScreen) name() string { return "Search" }

func (s *searchScreen) inputField() *widget.Input { return &s.input }

func (s *searchScreen) isBusy() bool {
	return s.results.isOutdated && s.results.pageTask.running || s.completion.task.running
}

func (s *searchScreen) loadVisibleContent() { s.preview.loadVisibleContent() }

func (s *searchScreen) selection() selection { return s.results.getSelectedRow().selection() }

func (s *searchScreen) setQuery(text string) {
	s.input.SetText(text)
	s.completion.clearCandidates()
	s.runQuery()
}

// runQuery parses the input and starts the search.
func (s *searchScreen) runQuery() {
	s.query, s.parseErr = query.Parse(s.input.Text, time.Now())
	s.results.restartSearch()
}

func (s *searchScreen) reloadData() {
	s.sources, s.history = s.loader.snapshot().Notebooks().ListSources(), s.loader.service.ListHistory()
	s.results.reloadPage()
}

// quotePaste returns pasted text as a quoted phrase. A single word and a query with filters are not quoted.
// Text inside an open quote is only escaped, and text after a filter's name becomes its value.
func (s *searchScreen) quotePaste(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if text == "" {
		return ""
	}
	before := s.input.Text[:s.input.Cursor]
	phrase := query.QuotePhrase(text)
	if s.endsInOpenQuote(before) {
		return strings.TrimSuffix(strings.TrimPrefix(query.QuotePhrase(" "+text), `" `), `"`)
	}
	q, err := query.Parse(text, time.Now())
	isFilter := func(t query.Token) bool { return t.Kind == query.TokenFilter }
	isSingleWord := len(q.Tokens) == 1 && q.Tokens[0].Kind == query.TokenTerm
	isFilterQuery := slices.ContainsFunc(q.Tokens, isFilter) && !strings.ContainsAny(text, "(={")
	if err == nil && (isSingleWord || isFilterQuery) {
		return text
	}
	if before != "" && !strings.ContainsAny(before[len(before)-1:], " :-") {
		return " " + phrase
	}
	return phrase
}

// endsInOpenQuote reports whether a space typed after text would be part of a phrase or a quoted value.
func (s *searchScreen) endsInOpenQuote(text string) bool {
	q, _ := query.Parse(text+" x", time.Now())
	return len(q.Tokens) > 0 && q.Tokens[len(q.Tokens)-1].Start < len(text)
}

// saveToHistory adds the query to the history, unless it has no results or QueryRevealsSecret is true.
func (s *searchScreen) saveToHistory() {
	text := strings.TrimSpace(s.input.Text)
	if text == "" || text == s.lastSavedQuery || s.results.page.IsEmpty() {
		return
	}
	s.lastSavedQuery = text
	if s.results.page.QueryRevealsSecret() {
		return
	}
	svc := s.loader.service
	s.loader.startWorker(func(context.Context) {
		if err := svc.AddHistory(text); err != nil {
			return // the error is ignored because the home directory may be read-only
		}
		history := svc.ListHistory()
		s.loader.postCallback(func() { s.history = history })
	})
}

func (s *searchScreen) listBindings() []widget.Binding {
	r := &s.results
	enterLabel := "open"
	if r.getSelectedRow().kind == resultQuery {
		enterLabel = "search"
	}
	foldLabel := "expand"
	if r.isExpanded() {
		foldLabel = "fold"
	}
	return slices.Concat([]widget.Binding{
		{
			Keys: "enter", Label: enterLabel, Help: "Open the notebook at the hit, or try the suggested query",
			Enabled: r.list.HasSelection, Run: s.openSelectedRow,
		},
		{
			Keys: "tab", Label: "complete", Help: "Complete a filter's name or value, while some are offered",
			Enabled: s.completion.hasCandidates, Run: s.acceptCompletion,
		},
		{
			Keys: "ctrl+g", Label: "filters", Help: "Filter by source, folder, language and date, with counts",
			Run: s.openFilters,
		},
		{
			Keys: "right", Label: foldLabel,
			Help:    "At the end of the query: list or fold the identical cells behind ×N",
			Enabled: r.canExpand, Run: r.toggleCopies,
		},
		{Keys: "ctrl+s", Help: "Earlier queries, narrowed as you type", Run: s.openHistory},
		{Keys: "ctrl+v", Help: "Hide or show the preview", Run: func() { s.isPreviewHidden = !s.isPreviewHidden }},
	}, widget.NewPaneBindings(s.preview.scrollRows), r.list.ListBindings()[:4])
}

func (s *searchScreen) openSelectedRow() {
	row := s.results.getSelectedRow()
	if row.kind == resultQuery {
		s.setQuery(row.query)
		return
	}
	s.saveToHistory()
	s.nav.openNotebook(row.hit.Notebook, row.hit.Cell)
}

func (s *searchScreen) renderView(width, height int) []render.Line {
	progress := s.sync.renderProgress(width, height/4)
	top := []render.Line{s.renderPromptRow(width), s.renderStatusRow(width)}
	height -= len(top) + len(progress)
	if s.results.hasCoverage() {
		return slices.Concat(top, s.results.coverage.renderWithSummary(s.theme, width, height, s.renderPanes), progress)
	}
	return slices.Concat(top, widget.FitHeight(s.renderPanes(width, height), height), progress)
}

func (s *searchScreen) getCoverageFunc() coverageFunc {
	return newQueryCoverageFunc(s.query)
}

// renderPanes draws the results, with the preview to their right or, on a narrow terminal, below them.
func (s *searchScreen) renderPanes(width, height int) []render.Line {
	const minPreviewHeight = 12
	r := &s.results
	if s.isPreviewHidden || height < minPreviewHeight || r.page.IsEmpty() {
		return r.renderView(width, height)
	}
	if width >= widget.SideBySideWidth {
		listWidth := min(width*9/20, 90)
		list := r.renderView(listWidth, height)
		preview := s.renderPreview(width-listWidth-widget.SeparatorWidth, height, false)
		return widget.JoinPanes(s.theme, list, preview, listWidth, height)
	}
	if !s.selection().hasNotebook() {
		return r.renderView(width, height)
	}
	listHeight := height * 9 / 20
	list := widget.FitHeight(r.renderView(width, listHeight), listHeight)
	return append(list, s.renderPreview(width, height-listHeight, true)...)
}

// renderPreview draws the selected notebook, or the query syntax help if no notebook is selected.
func (s *searchScreen) renderPreview(width, height int, isStacked bool) []render.Line {
	row := s.results.getSelectedRow()
	if !row.selection().hasNotebook() {
		return renderHelpColumn(s.theme, []helpSection{buildQuerySection()}, width)[1:]
	}
	s.preview.setTarget(row.hit, s.results.page.Query)
	return s.preview.renderView(width, height, isStacked)
}
