package tui

import (
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// A requirement is the kind of selection that an action requires.
type requirement int

const (
	requiresNothing requirement = iota
	requiresNotebook
	requiresCell
)

// An action has the same keys on every screen, and is listed in the ctrl+o menu. Every action is listed in
// listActions (registry.go).
type action struct {
	// keys lists an optional control key, which is bound on every screen, and then a letter, which is bound in the menu
	// and on screens without a text field. An example is "ctrl+d d".
	keys       string
	label      string // the footer text; empty to omit the action from the footer
	help       string
	requires   requirement
	isInFooter func(selection) bool // nil if the action is in the footer whenever it accepts the selection
	run        func(selection)      // performs the action, or sets a status message if it has no effect
}

func (act action) acceptsSelection(sel selection) bool {
	switch act.requires {
	case requiresNotebook:
		return sel.hasNotebook()
	case requiresCell:
		return sel.hasNotebook() && sel.cell > 0
	default:
		return true
	}
}

// An actionTable applies actions to the selection of the top screen.
type actionTable struct {
	actions   []action
	nav       navigator
	beforeRun func()
}

// findSelection returns the selection of the top screen, or the zero value if that screen is not a selector.
func (t *actionTable) findSelection() selection {
	if s, ok := t.nav.top().(selector); ok {
		return s.selection()
	}
	return selection{}
}

func (t *actionTable) runAction(act action, sel selection) {
	switch {
	case act.acceptsSelection(sel):
		t.beforeRun()
		act.run(sel)
	case act.requires == requiresCell:
		t.nav.setStatus("This action requires a cell: select a hit, or open a notebook.")
	default:
		t.nav.setStatus("This action requires a selected notebook.")
	}
}

// listBindings returns a binding for each action, applied to the current selection.
func (t *actionTable) listBindings() []widget.Binding {
	sel := t.findSelection()
	_, isSelector := t.nav.top().(selector)
	bindings := make([]widget.Binding, len(t.actions))
	for i, act := range t.actions {
		bindings[i] = widget.Binding{Keys: act.keys, Help: act.help, Run: func() { t.runAction(act, sel) }}
		if isSelector && act.acceptsSelection(sel) && (act.isInFooter == nil || act.isInFooter(sel)) {
			bindings[i].Label = act.label
		}
	}
	return bindings
}

// listMenuItems returns an item for each action that accepts the current selection.
func (t *actionTable) listMenuItems(style render.Style) []menuItem {
	sel := t.findSelection()
	var items []menuItem
	for _, act := range t.actions {
		if act.acceptsSelection(sel) {
			run := func() { t.runAction(act, sel) }
			items = append(items, menuItem{keys: act.keys, text: style.RenderText(act.help), run: run})
		}
	}
	return items
}
