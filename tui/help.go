package tui

import (
	"slices"
	"strings"

	"nbscout/store/query"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// A helpSection is a heading and a list of (term, description) pairs.
type helpSection struct {
	heading string
	entries [][2]string
}

func (s *helpSection) addEntry(term, description string) {
	s.entries = append(s.entries, [2]string{term, description})
}

// A helpScreen is a pager of sections. It shows the key help or a sync's report.
type helpScreen struct {
	screenBase
	title, subject string
	sections       []helpSection
	pager          widget.Pager
}

// buildHelp returns the sections that describe the keys available on the top screen.
func (k *keyDispatcher) buildHelp() []helpSection {
	top := k.stack.top()
	screenBindings := top.listBindings()
	listScreenKeys := func(b widget.Binding) []string { return k.listAvailableKeys(b, nil) }
	listGlobalKeys := func(b widget.Binding) []string { return k.listAvailableKeys(b, screenBindings) }
	listActionKeys := func(b widget.Binding) []string {
		keys := listGlobalKeys(b)
		if len(keys) > 0 {
			return keys
		}
		keys = b.ListKeys() // the action is reachable only through the menu
		return []string{widget.FormatKey("ctrl+o") + " " + keys[len(keys)-1]}
	}
	sections := []helpSection{
		buildKeySection(top.name(), screenBindings, listScreenKeys),
		buildKeySection("Actions", k.actions.listBindings(), listActionKeys),
		buildKeySection("Everywhere", k.listGlobalBindings(), listGlobalKeys),
	}
	if isOnTop[*searchScreen](k.stack) {
		sections = slices.Insert(sections, 2, buildQuerySection())
	}
	input := k.findFocusedInput()
	if input != nil {
		sections = append(sections, buildKeySection("Editing", input.ListBindings(), widget.Binding.ListKeys))
	}
	return sections
}

func buildKeySection(heading string, bindings []widget.Binding, listKeys func(widget.Binding) []string) helpSection {
	section := helpSection{heading: heading}
	for _, b := range bindings {
		keys := listKeys(b)
		if b.Help == "" || len(keys) == 0 {
			continue
		}
		for i, key := range keys {
			keys[i] = widget.FormatKey(key)
		}
		section.addEntry(strings.Join(keys, ", "), b.Help)
	}
	return section
}

func buildQuerySection() helpSection {
	section := helpSection{"Queries", [][2]string{
		{"merge orders", "cells that hold both, in any case"},
		{`"merge into"`, "the phrase; pasted text becomes one"},
		{"-tmp", "not"},
		{"csv | json", "or"},
	}}
	for _, f := range query.Filters {
		section.addEntry(f.Name+":", f.Help)
	}
	return section
}

func (h *helpScreen) name() string { return "Help" }

func (h *helpScreen) listBindings() []widget.Binding {
	bindings := h.pager.ListBindings()
	bindings[0].Label = "scroll"
	return append(bindings, widget.Binding{Keys: "? f1", Run: h.nav.pop})
}

const (
	helpKeyWidth    = 17
	helpColumnWidth = 70
)

func (h *helpScreen) renderView(width, height int) []render.Line {
	var rows []render.Line
	if width < 2*helpColumnWidth+widget.SeparatorWidth || len(h.sections) < 4 {
		rows = renderHelpColumn(h.theme, h.sections, width)
	} else {
		const leftSectionCount = 2
		columnWidth := (width - widget.SeparatorWidth) / 2
		left := renderHelpColumn(h.theme, h.sections[:leftSectionCount], columnWidth)
		right := renderHelpColumn(h.theme, h.sections[leftSectionCount:], columnWidth)
		rows = widget.JoinPanes(h.theme, left, right, columnWidth, max(len(left), len(right)))
	}
	rows = h.pager.View(rows, height-1)
	scrollHint := ""
	if h.pager.Top+len(rows) < h.pager.Count {
		scrollHint = "more below"
	}
	title := widget.RenderTitle(h.theme, h.title, h.theme.Muted.RenderText(h.subject), scrollHint, width)
	return append([]render.Line{title}, rows...)
}

// renderHelpColumn draws sections, each after a blank row.
func renderHelpColumn(t *render.Theme, sections []helpSection, width int) []render.Line {
	var rows []render.Line
	for _, section := range sections {
		rows = append(rows, nil, t.Strong.RenderText(" "+section.heading))
		for _, entry := range section.entries {
			keys := t.Accent.RenderText("   " + entry[0])
			if keys.Width() >= helpKeyWidth+3 {
				rows, keys = append(rows, keys), nil
			}
			for _, text := range t.Plain.WrapParagraph(entry[1], width-helpKeyWidth-4) {
				rows, keys = append(rows, render.JoinLines(keys.FitToWidth(helpKeyWidth+3), text)), nil
			}
		}
	}
	return rows
}
