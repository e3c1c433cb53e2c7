package tui

import (
	"errors"
	"strconv"
	"time"

	"nbscout/store/query"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// staleIndexAge is the minimum time since the last sync at which the index age is drawn in the warning style.
const staleIndexAge = 7 * 24 * time.Hour

func (s *searchScreen) renderPromptRow(width int) render.Line {
	t := s.theme
	row := s.input.View(t.Accent.Merge(t.Strong).RenderText("> "), highlightQuery(t, s.query, s.input.Text), 0, width)
	hint := s.renderSyntaxHint()
	if hint != nil && s.canFitHint(width) {
		return render.AlignLeftRight(row, hint.TrimToWidth(width-row.Width()-2), width)
	}
	return row
}

// renderSyntaxHint returns the query's syntax error, or nil. It is drawn in the prompt row if it fits, or else in
// the status row.
func (s *searchScreen) renderSyntaxHint() render.Line {
	syntaxErr, ok := errors.AsType[*query.Error](s.parseErr)
	if !ok || s.completion.hasCandidates() {
		return nil
	}
	return s.theme.Muted.RenderText(syntaxErr.Message)
}

func (s *searchScreen) canFitHint(width int) bool {
	return len("> ")+render.Width(s.input.Text)+2+min(s.renderSyntaxHint().Width(), width*2/3) <= width
}

// renderQueryText parses text and highlights its tokens.
func renderQueryText(t *render.Theme, text string) render.Line {
	q, _ := query.Parse(text, time.Now())
	return highlightQuery(t, q, text)
}

// highlightQuery styles the tokens of q, which was parsed from text. The styles remain distinct under NO_COLOR.
func highlightQuery(t *render.Theme, q *query.Query, text string) render.Line {
	styles := map[query.TokenKind]render.Style{
		query.TokenTerm:     t.Strong,
		query.TokenPhrase:   t.Success.Merge(t.Strong),
		query.TokenOperator: t.Warn,
		query.TokenFilter:   t.Accent,
		query.TokenValue:    t.Accent.Merge(t.Strong),
		query.TokenInvalid:  t.Muted,
	}
	var line render.Line
	offset := 0
	for _, token := range q.Tokens {
		line = append(line, t.Plain.RenderText(text[offset:token.Start]).Add(styles[token.Kind],
			text[token.Start:token.End])...)
		offset = token.End
	}
	return line.Add(t.Plain, text[offset:])
}

// renderStatusRow draws the totals on the left, and on the right the completions, the syntax hint or the index age.
func (s *searchScreen) renderStatusRow(width int) render.Line {
	t := s.theme
	left := render.JoinLines(render.RepeatSpace(2), s.renderTotals(), render.RepeatSpace(1))
	rightWidth := max(width-left.Width()-1, width/2)
	hint := s.renderSyntaxHint()
	var right render.Line
	switch {
	case s.completion.hasCandidates():
		right = s.completion.renderView(t, rightWidth)
	case hint != nil && !s.canFitHint(width):
		right = hint.TrimToWidth(rightWidth)
	default:
		right = s.renderIndexAge(width >= widget.SideBySideWidth)
	}
	if len(right) > 0 {
		right = render.JoinLines(render.RepeatSpace(1), right)
	}
	left = render.JoinLines(left, t.Muted.Repeat("─", width-left.Width()-right.Width()))
	return render.JoinLines(left.TrimToWidth(width-right.Width()), right)
}

func (s *searchScreen) renderTotals() render.Line {
	t, r := s.theme, &s.results
	var line render.Line
	switch {
	case s.query.Text == "" || r.page.IsRecent:
		notebooks, cells := 0, 0
		for _, source := range s.sources {
			notebooks, cells = notebooks+source.Notebooks, cells+source.Cells
		}
		line = t.Plain.RenderText(render.FormatCount(cells, "cell") + " in " + render.FormatCount(notebooks, "notebook"))
	case r.pageTask.slow && r.isOutdated:
		line = t.Muted.RenderText("searching…")
	case r.totalsTask.slow || r.totals == nil:
		line = t.Muted.RenderText("counting…")
	default:
		line = t.Plain.RenderText(render.FormatCount(r.totals.Cells, "cell") + " in " +
			render.FormatCount(r.totals.Notebooks, "notebook"))
		if r.totals.UnknownCells > 0 {
			line = line.Add(t.Warn, " · "+render.FormatNumber(r.totals.UnknownCells)+" left out as unknown")
		}
	}
	if len(s.marks.notebooks) > 0 {
		line = line.Add(t.Muted, " · ").Add(t.Success, strconv.Itoa(len(s.marks.notebooks))+" marked")
	}
	return line
}

// renderIndexAge draws the sync indicator, or else the age of the least recently synced source.
func (s *searchScreen) renderIndexAge(showSourceCount bool) render.Line {
	t := s.theme
	indicator := s.sync.renderIndicator()
	if indicator != nil || len(s.sources) == 0 {
		return indicator
	}
	var line render.Line
	if showSourceCount && len(s.sources) > 1 {
		line = t.Muted.RenderText(render.FormatCount(len(s.sources), "source") + " · ")
	}
	oldest := s.sources[0]
	for _, source := range s.sources {
		if source.Synced.Before(oldest.Synced) {
			oldest = source
		}
	}
	age := "synced " + render.FormatAge(oldest.Synced, time.Now())
	switch {
	case oldest.Synced.IsZero():
		return line.Add(t.Warn, oldest.Name+" not fully synced: ^r")
	case time.Since(oldest.Synced) > staleIndexAge:
		return line.Add(t.Warn, age+": ^r")
	}
	return line.Add(t.Muted, age)
}
