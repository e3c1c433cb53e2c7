package tui

import (
	"nbscout/service"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// A historyScreen lists the query history, newest first, filtered by the words in its input.
type historyScreen struct {
	screenBase
	input   widget.Input
	queries []string // all history entries, oldest first
	matches []string // the entries that match the input, newest first
	list    widget.List
}

func (s *searchScreen) openHistory() {
	if len(s.history) == 0 {
		s.nav.setStatus("The query history is empty. Opening or copying a hit saves its query.")
		return
	}
	h := &historyScreen{screenBase: s.screenBase, queries: s.history}
	h.input.OnChange = h.applyFilter
	h.applyFilter()
	s.nav.push(h)
}

func (h *historyScreen) name() string { return "Earlier queries" }

func (h *historyScreen) inputField() *widget.Input { return &h.input }

func (h *historyScreen) applyFilter() {
	h.matches = service.FilterHistory(h.queries, h.input.Text)
	h.list = widget.List{Count: len(h.matches)}
}

func (h *historyScreen) listBindings() []widget.Binding {
	runQuery := func() { h.nav.returnToSearch(h.matches[h.list.Cursor]) }
	return append([]widget.Binding{
		{Keys: "enter", Label: "search", Help: "Search for it again", Enabled: h.list.HasSelection, Run: runQuery},
		{Keys: "ctrl+s", Help: "Further back", Run: func() { h.list.MoveTo(h.list.Cursor + 1) }},
	}, h.list.ListBindings()...)
}

func (h *historyScreen) renderView(width, height int) []render.Line {
	t := h.theme
	top := []render.Line{h.input.View(t.Accent.Merge(t.Strong).RenderText(" Earlier queries: "), nil, 0, width)}
	if len(h.matches) == 0 {
		return append(top, widget.RenderNotice(t.Plain, "No earlier query contains these words.", width)...)
	}
	return append(top, h.list.View(t, width, height-len(top), func(i, _ int) render.Line {
		return render.JoinLines(render.RepeatSpace(1), renderQueryText(h.theme, h.matches[i]))
	})...)
}
