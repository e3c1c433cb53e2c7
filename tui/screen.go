package tui

import (
	"nbscout/service"
	"nbscout/store/query"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// A screen fills the window above the footer while it is on top of the stack. Every screen is listed in
// listScreens (registry.go).
type screen interface {
	// name returns the heading of the screen's keys in help and in the manual.
	name() string
	// listBindings returns the bindings for key dispatch, the footer and help. It must support a zero-value receiver.
	listBindings() []widget.Binding
	// renderView draws the screen after every message, and starts no load (see lazyScreen). Width and height are at least
	// minWidth and minHeight. The caller truncates the result to that size.
	renderView(width, height int) []render.Line
}

// A screen may implement any of these optional interfaces.
type (
	// A refresher reloads its data after the snapshot is replaced. The call is deferred until the screen is on top of
	// the stack. A notebook's ID changes with its content, so refresh must restore the cursor by address.
	refresher interface{ reloadData() }
	// A selector has a notebook under its cursor, which is the argument of actions.
	selector interface{ selection() selection }
	// A textInputScreen has a text field. While inputField is not nil, it receives text and the editing keys.
	textInputScreen interface{ inputField() *widget.Input }
	// A busyScreen defers keys: while isBusy is true, they are queued instead of acting on outdated data.
	busyScreen interface{ isBusy() bool }
	// A closer cancels its loads when it is popped.
	closer interface{ close() }
	// A resizer is notified of its initial size and of each change.
	resizer interface{ resize(width, height int) }
	// A lazyScreen loads only what is visible. Update calls loadVisibleContent after each renderView, to start the loads
	// for the data that was missing from the frame.
	lazyScreen interface{ loadVisibleContent() }
)

// A navigator provides a screen with navigation, status line and query operations. The router implements it.
type navigator interface {
	top() screen
	push(screen)
	pop()
	quit(err error)
	bodySize() (width, height int)

	openNotebook(info service.Info, cellNumber int)
	openMenu(title string, items []menuItem)

	query() *query.Query
	setQuery(text string)
	returnToSearch(text string)

	setStatus(format string, args ...any)
	showError(err error)
	showPrompt(label, initialText string, onSubmit func(text string)) *prompt
}

// A screenBase contains the dependencies that every screen embeds. A screen declares other dependencies as fields.
type screenBase struct {
	loader *loader
	nav    navigator
	theme  *render.Theme
	marks  *markSet
}

// A selection is the notebook and cell under the cursor.
type selection struct {
	notebook service.Info // the selected notebook; its Path is empty if none is selected
	cell     int          // the 1-based cell number; 0 if no cell is selected
}

func (s selection) hasNotebook() bool { return s.notebook.Path != "" }
