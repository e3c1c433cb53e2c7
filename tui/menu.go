package tui

import (
	"slices"
	"strings"

	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// A menuItem is one row of a menu.
type menuItem struct {
	keys string // shortcut keys, separated by spaces; may be empty
	text render.Line
	run  func() // the callback that runs after the menu has closed
}

// A menuScreen draws a list of items over the bottom of its parent screen.
type menuScreen struct {
	nav    navigator
	theme  *render.Theme
	title  string
	items  []menuItem
	parent screen
	list   widget.List
}

func newMenuScreen(nav navigator, theme *render.Theme, title string, items []menuItem) *menuScreen {
	m := &menuScreen{nav: nav, theme: theme, title: title, items: items, parent: nav.top()}
	m.list.SetCount(len(items))
	return m
}

func (m *menuScreen) name() string { return "Menu" }

func (m *menuScreen) listBindings() []widget.Binding {
	bindings := []widget.Binding{{
		Keys: "enter", Label: "choose", Help: "Choose",
		Enabled: m.list.HasSelection, Run: func() { m.runItem(m.list.Cursor) },
	}}
	for i, item := range m.items {
		bindings = append(bindings, widget.Binding{Keys: item.keys, Run: func() { m.runItem(i) }})
	}
	return append(bindings, m.list.ListBindings()...)
}

func (m *menuScreen) runItem(i int) {
	m.nav.pop()
	m.items[i].run()
}

func (m *menuScreen) loadVisibleContent() {
	if parent, ok := m.parent.(lazyScreen); ok {
		parent.loadVisibleContent()
	}
}

func (m *menuScreen) renderView(width, height int) []render.Line {
	t := m.theme
	keyWidth := 0
	for _, item := range m.items {
		keyWidth = max(keyWidth, render.Width(item.formatKeys()))
	}
	rows := m.list.View(t, width, min(len(m.items), height-2), func(i, _ int) render.Line {
		return render.JoinLines(render.RepeatSpace(1), t.Accent.RenderText(m.items[i].formatKeys()).FitToWidth(keyWidth),
			m.items[i].text)
	})
	background := widget.FitHeight(m.parent.renderView(width, height), height-len(rows)-1)
	for i, row := range background {
		background[i] = t.Muted.RenderText(row.PlainText())
	}
	return slices.Concat(background, []render.Line{t.RenderRule(t.Strong.RenderText(m.title), width)}, rows)
}

// formatKeys lists the item's keys in reverse order, so that the letter precedes the control key.
func (item menuItem) formatKeys() string {
	var text string
	for key := range strings.FieldsSeq(item.keys) {
		text = widget.FormatKey(key) + "  " + text
	}
	return text
}
