package tui

import (
	"fmt"
	"strings"

	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// maxStatusRows is the maximum number of screen rows that a wrapped message occupies.
const maxStatusRows = 4

// A statusLine stores the message or prompt that replaces the key hints in the footer.
type statusLine struct {
	theme   *render.Theme
	message render.Line // the status message, which the next key press clears
	prompt  *prompt     // the open prompt, or nil
}

// A prompt reads one line of text in the footer.
type prompt struct {
	label    string
	input    widget.Input
	onSubmit func(text string)
	onCancel func()                   // an optional callback for cancellation
	complete func(text string) string // an optional completion function, called on Tab
}

// setStatus formats a message and shows it until the next key press.
func (s *statusLine) setStatus(format string, args ...any) {
	s.message = s.theme.Strong.RenderText(fmt.Sprintf(format, args...))
}

// showWarning shows text until the next key press.
func (s *statusLine) showWarning(text string) { s.message = s.theme.Warn.RenderText(text) }

// showError shows err, with its lines joined, until the next key press.
func (s *statusLine) showError(err error) {
	text := strings.NewReplacer(".\n", ". ", ":\n", ": ", "\n", ". ").Replace(err.Error())
	s.message = s.theme.Error.RenderText("error: ").Add(s.theme.Plain, text)
}

// showPrompt opens a prompt and returns it, so that the caller can set its optional fields. If the user cancels,
// onSubmit is not called.
func (s *statusLine) showPrompt(label, initialText string, onSubmit func(text string)) *prompt {
	s.prompt = &prompt{label: label, onSubmit: onSubmit}
	s.prompt.input.SetText(initialText)
	return s.prompt
}

func (s *statusLine) listPromptBindings() []widget.Binding {
	p := s.prompt
	submit := func() {
		s.prompt = nil
		p.onSubmit(p.input.Text)
	}
	cancel := func() {
		s.prompt = nil
		if p.onCancel != nil {
			p.onCancel()
		}
	}
	complete := func() { p.input.SetText(p.complete(p.input.Text)) }
	return []widget.Binding{
		{Keys: "enter", Run: submit},
		{Keys: "tab", Run: complete, Enabled: func() bool { return p.complete != nil }},
		{Keys: "esc ctrl+c", Run: cancel},
	}
}

// renderView draws the prompt on window row y, or else the message. It returns nil if there is neither.
func (s *statusLine) renderView(y, width int) []render.Line {
	if s.prompt != nil {
		label := s.theme.Accent.RenderText(" " + s.prompt.label + ": ")
		return []render.Line{s.prompt.input.View(label, nil, y, width)}
	}
	if s.message == nil {
		return nil
	}
	rows := render.WrapMarkdown([]render.Line{s.message}, width-1)
	for i, row := range rows {
		rows[i] = render.JoinLines(render.RepeatSpace(1), row)
	}
	return rows[:min(len(rows), maxStatusRows)]
}
