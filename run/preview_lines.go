package run

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Tone is the display style of a Line.
type Tone int

// The values of Tone.
const (
	Plain Tone = iota
	Strong
	Faint
	Alert
)

// A Line is one line of a preview. Its text comes from notebooks and servers: sanitize it before display.
type Line struct {
	Indent int
	Tone   Tone
	Text   string
}

// FormatLines formats the preview for display. The warnings come last, next to the confirmation prompt.
func (p Preview) FormatLines() []Line {
	lines := []Line{{Text: "To run in order at " + p.Target + ":"}, {}}
	digits := len(strconv.Itoa(len(p.Steps)))
	for _, step := range p.Steps {
		add := func(tone Tone, text string) { lines = append(lines, Line{Indent: digits + 2, Tone: tone, Text: text}) }
		lines = append(lines, Line{
			Tone: Strong, Text: fmt.Sprintf("%*d  %s", digits, step.Index+1, FormatTaskName(step.Source, step.Path)),
		})
		settings := step.formatSettings()
		if settings != "" {
			add(Faint, settings)
		}
		for _, w := range step.Writes {
			add(Plain, joinNonEmpty(" in ", "writes "+w.Name, w.Via))
		}
		if len(step.Writes)+len(step.Notes) == 0 {
			add(Faint, "no known writes")
		}
		for _, note := range step.Notes {
			add(Plain, note)
		}
	}
	lines = append(lines, Line{})
	for _, warning := range p.Warnings {
		lines = append(lines, Line{Tone: Alert, Text: "! " + warning.String()})
	}
	return append(lines, Line{
		Tone: Faint, Text: "Writes are read from the code, callees included, and may be incomplete.",
	})
}

func (s Step) formatSettings() string {
	var parts []string
	if len(s.Args) > 0 {
		parts = append(parts, "with "+strings.Join(s.Args, ", "))
	}
	if s.Words > 0 {
		parts = append(parts, fmt.Sprint(s.Words, " given after --"))
	}
	if s.Timeout > 0 {
		parts = append(parts, "timeout "+FormatDuration(time.Duration(s.Timeout*float64(time.Second))))
	}
	return strings.Join(parts, "; ")
}
