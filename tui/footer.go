package tui

import (
	"slices"

	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// hintGap is the number of spaces after a key hint.
const hintGap = 2

// renderFooter draws hints for as many enabled keys as fit in width. The global keys are always included, because they
// open the menu and the help screen, which list the other keys.
func (k *keyDispatcher) renderFooter(t *render.Theme, width int) render.Line {
	screenBindings := k.stack.top().listBindings()
	globalHints := render.JoinLines(k.renderHints(t, k.listGlobalBindings(), screenBindings)...)
	screenHints := k.renderHints(t, screenBindings, nil)
	actionHints := k.renderHints(t, k.actions.listBindings(), screenBindings)
	var row render.Line
	for _, hint := range slices.Concat(screenHints, actionHints) {
		if 1+row.Width()+hint.Width()+globalHints.Width() > width+hintGap {
			break
		}
		row = render.JoinLines(row, hint)
	}
	row = render.JoinLines(render.RepeatSpace(1), row, globalHints)
	return row[:len(row)-1]
}

// renderHints returns "key label" for each enabled, labelled binding with a key that overrides does not bind.
func (k *keyDispatcher) renderHints(t *render.Theme, bindings, overrides []widget.Binding) []render.Line {
	var hints []render.Line
	for _, b := range bindings {
		keys := k.listAvailableKeys(b, overrides)
		if b.Label != "" && len(keys) > 0 && b.IsEnabled() {
			hint := t.Accent.RenderText(widget.FormatKey(keys[0])).Add(t.Muted, " "+b.Label)
			hints = append(hints, render.JoinLines(hint, render.RepeatSpace(hintGap)))
		}
	}
	return hints
}

// listAvailableKeys returns the keys of b that neither the focused input nor an enabled binding in overrides consumes.
func (k *keyDispatcher) listAvailableKeys(b widget.Binding, overrides []widget.Binding) []string {
	hasInput := k.findFocusedInput() != nil
	return slices.DeleteFunc(b.ListKeys(), func(key string) bool {
		return hasInput && widget.IsInputKey(key) || findBinding(overrides, key) >= 0
	})
}
