// Package widget provides the components of screens: key bindings, a text input, a list, a pager and
// pane layouts. A widget is given its size and theme, and has no access to the application or the index.
package widget

import (
	"slices"
	"strings"
)

// A Binding is one row of a key table.
type Binding struct {
	Keys    string      // the Bubble Tea key names, separated by spaces, such as "n ctrl+n"
	Label   string      // the footer text; empty to omit the binding from the footer
	Help    string      // the description in help and in the manual
	Run     func()      // the handler, called on the event loop
	Enabled func() bool // nil if the binding is always enabled
}

// IsEnabled reports whether the binding currently handles its keys.
func (b Binding) IsEnabled() bool { return b.Enabled == nil || b.Enabled() }

// ListKeys returns the key names in b.Keys.
func (b Binding) ListKeys() []string { return strings.Fields(b.Keys) }

// HasKey reports whether key is one of b.Keys.
func (b Binding) HasKey(key string) bool { return slices.Contains(b.ListKeys(), key) }

// FormatKey converts a Bubble Tea key name to the notation of the footer, help and the manual.
func FormatKey(key string) string {
	nameStart := strings.LastIndexByte(key[:len(key)-1], '+') + 1
	modifier := strings.Replace(key[:nameStart], "ctrl+", "^", 1)
	name := strings.Replace(key[nameStart:], "pgdown", "pgdn", 1)
	arrowIndex := slices.Index([]string{"left", "up", "right", "down"}, name)
	if arrowIndex >= 0 {
		name = string(rune('←' + arrowIndex))
	}
	return modifier + name
}

// NewMotionBindings returns the bindings of every scrolling view. They call move with a row or a page offset.
func NewMotionBindings(move func(rows, pages int)) []Binding {
	const allPages = 1 << 20
	return []Binding{
		{Keys: "down j ctrl+n ctrl+j", Help: "Down", Run: func() { move(1, 0) }},
		{Keys: "up k ctrl+p ctrl+k", Help: "Up", Run: func() { move(-1, 0) }},
		{Keys: "pgdown space", Help: "Down a page", Run: func() { move(0, 1) }},
		{Keys: "pgup", Help: "Up a page", Run: func() { move(0, -1) }},
		{Keys: "home g", Help: "To the top", Run: func() { move(0, -allPages) }},
		{Keys: "end G", Help: "To the bottom", Run: func() { move(0, allPages) }},
	}
}

// NewPaneBindings returns the bindings that scroll a detail pane. Arrow keys without a modifier remain bound to the
// list.
func NewPaneBindings(scroll func(direction int)) []Binding {
	return []Binding{
		{Keys: "shift+down ctrl+down", Help: "Scroll the preview down", Run: func() { scroll(1) }},
		{Keys: "shift+up ctrl+up", Help: "Scroll the preview up", Run: func() { scroll(-1) }},
	}
}
