package render

import (
	"strings"

	"nbscout/analysis/refs"
	"nbscout/service"
)

// RenderAccess draws the name of a, with the warning style for a write.
func (t *Theme) RenderAccess(a refs.Access) Line {
	return [...]Style{refs.Unknown: t.Muted, refs.Read: t.Success, refs.Write: t.Warn}[a].RenderText(a.String())
}

// RenderMention draws m.Name with its ${…} placeholders highlighted, followed by the helper function m.Via, if any.
func (t *Theme) RenderMention(m refs.Mention) Line {
	var line Line
	rest := m.Name
	for m.Dynamic {
		start := strings.Index(rest, "${")
		length := strings.IndexByte(rest[max(start, 0):], '}') + 1
		if start < 0 || length == 0 {
			break
		}
		line = line.Add(t.Plain, rest[:start]).Add(t.Accent, rest[start:start+length])
		rest = rest[start+length:]
	}
	line = line.Add(t.Plain, rest)
	if m.Via != "" {
		line = line.Add(t.Muted, "  via "+m.Via)
	}
	return line
}

// RenderCallNotes draws the kind and cell of call, followed by its outcome and flags.
func (t *Theme) RenderCallNotes(call service.Call) Line {
	line := t.Muted.RenderText(call.Kind)
	if call.Cell > 0 {
		line = line.Add(t.Muted, " in cell "+FormatNumber(call.Cell))
	}
	for _, note := range []struct {
		applies bool
		style   Style
		text    string
	}{
		{call.Outcome == refs.Guessed, t.Warn, "guessed"},
		{call.Outcome == refs.Missing, t.Error, "not found"},
		{call.Outcome == refs.Ambiguous, t.Error, "ambiguous"},
		{call.Outcome == refs.Variable, t.Warn, "unresolved"},
		{call.Outcome == refs.CodeFile, t.Muted, "a script"},
		{call.Disabled, t.Muted, "switched off"},
		{call.Cycle, t.Warn, "cycle"},
		{call.Repeated, t.Muted, "see above"},
	} {
		if note.applies {
			line = line.Add(t.Muted, ", ").Add(note.style, note.text)
		}
	}
	return line
}
