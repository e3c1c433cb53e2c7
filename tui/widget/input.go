package widget

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"nbscout/tui/render"
)

// MaxInputBytes is the maximum size of Input.Text, sufficient for a pasted cell of a few hundred lines.
const MaxInputBytes = 16 << 10

// An Input is a single-line text field with readline editing keys. The zero value is empty.
type Input struct {
	Text       string
	Cursor     int                 // a byte offset in Text
	OnChange   func()              // an optional callback, called after the user has edited Text
	QuotePaste func(string) string // an optional function that rewrites pasted text
	IsSecret   bool                // whether View hides Text

	cursorX, cursorY int // the window coordinates of the cursor in the last View
}

// ListBindings returns the editing keys.
func (in *Input) ListBindings() []Binding {
	moveTo := func(findOffset func() int) func() {
		return func() { in.Cursor = findOffset() }
	}
	deleteTo := func(findOffset func() int) func() {
		return func() {
			offset := findOffset()
			in.ReplaceText(min(offset, in.Cursor), max(offset, in.Cursor), "")
		}
	}
	return []Binding{
		{Keys: "left", Help: "Back one character", Run: moveTo(in.findPreviousRune)},
		{Keys: "right", Help: "Forward one character", Run: moveTo(in.findNextRune)},
		{Keys: "alt+b ctrl+left alt+left", Help: "Back one word", Run: moveTo(in.findWordStart)},
		{Keys: "alt+f ctrl+right alt+right", Help: "Forward one word", Run: moveTo(in.findWordEnd)},
		{Keys: "ctrl+a home", Help: "To the start", Run: func() { in.Cursor = 0 }},
		{Keys: "ctrl+e end", Help: "To the end", Run: func() { in.Cursor = len(in.Text) }},
		{
			Keys: "backspace ctrl+h shift+backspace", Help: "Delete the character before the cursor",
			Run: deleteTo(in.findPreviousRune),
		},
		{Keys: "delete", Help: "Delete the character under the cursor", Run: deleteTo(in.findNextRune)},
		{Keys: "ctrl+w alt+backspace", Help: "Delete the word before the cursor", Run: deleteTo(in.findWordStart)},
		{Keys: "ctrl+u", Help: "Delete all before the cursor", Run: func() { in.ReplaceText(0, in.Cursor, "") }},
	}
}

// editingKeys is the set of editing keys that an Input always consumes.
var editingKeys = sync.OnceValue(func() map[string]bool {
	keys := map[string]bool{}
	for _, b := range new(Input).ListBindings() {
		for _, key := range b.ListKeys() {
			keys[key] = key != "right"
		}
	}
	return keys
})

// IsInputKey reports whether a focused Input always consumes key.
func IsInputKey(key string) bool { return len(key) == 1 || key == "space" || editingKeys()[key] }

// IsText reports whether msg inserts text.
func IsText(msg tea.KeyPressMsg) bool { return msg.Text != "" && msg.Mod&(tea.ModCtrl|tea.ModAlt) == 0 }

// HandleKey applies msg and reports whether it was text or an editing key. It does not consume the right arrow at
// the end of the text, so that a screen can bind it.
func (in *Input) HandleKey(msg tea.KeyPressMsg) bool {
	if IsText(msg) {
		in.ReplaceText(in.Cursor, in.Cursor, msg.Text)
		return true
	}
	key, bindings := msg.String(), in.ListBindings()
	i := slices.IndexFunc(bindings, func(b Binding) bool { return b.HasKey(key) })
	if i < 0 || key == "right" && in.Cursor == len(in.Text) {
		return false
	}
	bindings[i].Run()
	return true
}

// PasteText inserts text at the cursor, with its line breaks replaced by spaces.
func (in *Input) PasteText(text string) {
	text = strings.ToValidUTF8(text, "\ufffd")
	if in.QuotePaste != nil {
		text = in.QuotePaste(text)
	}
	text = strings.NewReplacer("\r\n", " ", "\n", " ", "\r", " ").Replace(strings.Trim(text, "\r\n"))
	in.ReplaceText(in.Cursor, in.Cursor, text)
}

// SetText replaces the text without calling OnChange, and moves the cursor to its end.
func (in *Input) SetText(text string) { in.Text, in.Cursor = text, len(text) }

// ReplaceText replaces Text[start:end] and calls OnChange. It ignores an edit that grows Text beyond MaxInputBytes.
func (in *Input) ReplaceText(start, end int, replacement string) {
	text := in.Text[:start] + replacement + in.Text[end:]
	if text == in.Text || len(text) > MaxInputBytes && len(text) > len(in.Text) {
		return
	}
	in.Text, in.Cursor = text, start+len(replacement)
	if in.OnChange != nil {
		in.OnChange()
	}
}

func (in *Input) findPreviousRune() int {
	_, size := utf8.DecodeLastRuneInString(in.Text[:in.Cursor])
	return in.Cursor - size
}

func (in *Input) findNextRune() int {
	_, size := utf8.DecodeRuneInString(in.Text[in.Cursor:])
	return in.Cursor + size
}

func isWordRune(r rune) bool { return !unicode.IsSpace(r) }

func (in *Input) findWordStart() int {
	prefix := strings.TrimRightFunc(in.Text[:in.Cursor], unicode.IsSpace)
	return len(strings.TrimRightFunc(prefix, isWordRune))
}

func (in *Input) findWordEnd() int {
	suffix := strings.TrimLeftFunc(in.Text[in.Cursor:], unicode.IsSpace)
	return len(in.Text) - len(strings.TrimLeftFunc(suffix, isWordRune))
}

// View draws label and then the text, starting in the first column of window row y. It scrolls horizontally to keep
// the cursor within width. The styled parameter is the highlighted text, or nil for plain text.
func (in *Input) View(label, styled render.Line, y, width int) render.Line {
	if styled == nil && !in.IsSecret {
		styled = render.Style{}.RenderText(in.Text)
	}
	label = label.TrimToWidth(width * 2 / 3)
	textWidth := width - label.Width()
	before, after := styled.Split(render.Width(render.SanitizeLine(in.Text[:in.Cursor])))
	before = before.TrimLeft(textWidth - 1 - min(after.Width(), textWidth/4))
	in.cursorX, in.cursorY = label.Width()+before.Width(), y
	return render.JoinLines(label, before, after).TrimToWidth(width)
}

// CursorPosition returns the window coordinates of the cursor in the last View.
func (in *Input) CursorPosition() (x, y int) { return in.cursorX, in.cursorY }
