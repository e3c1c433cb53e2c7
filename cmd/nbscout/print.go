package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"nbscout/tui/render"
)

// The styles of listings, which are legible on light and dark backgrounds.
var (
	headingStyle = render.Style{Attr: render.Bold}
	faintStyle   = render.Style{Attr: render.Faint}
	addressStyle = render.Style{FG: render.Magenta}
	successStyle = render.Style{FG: render.Green}
	warningStyle = render.Style{FG: render.Yellow}
	errorStyle   = render.Style{FG: render.Red}
	matchStyle   = render.Style{FG: render.Red, Attr: render.Bold}
)

func (*app) detectTheme() *render.Theme { return new(render.DetectTheme()) }

// println writes parts to stdout as one line without escaping, so the caller must sanitize untrusted text with
// render.SanitizeLine. Styles are stripped if colour is disabled.
func (a *app) println(parts ...string) {
	for _, part := range parts {
		if !a.color && strings.Contains(part, "\x1b") {
			part = ansi.Strip(part)
		}
		_, _ = a.out.WriteString(part)
	}
	_ = a.out.WriteByte('\n')
}

// styleText sanitizes one line of text, and applies style if colour is enabled.
func (a *app) styleText(style render.Style, text string) string {
	if !a.color {
		return render.SanitizeLine(text)
	}
	return style.RenderText(text).String()
}

// printNote sanitizes a message and writes it to stderr, after flushing stdout.
func (a *app) printNote(format string, args ...any) {
	_ = a.out.Flush()
	fmt.Fprintln(os.Stderr, render.SanitizeText(fmt.Sprintf(format, args...)))
}

// printNoteList lists up to ten items on stderr, then the number of the others followed by suffix.
// It is not a generic method, because a goreleaser built before Go 1.27 cannot parse one in package main.
func printNoteList[T any](a *app, items []T, suffix string, describe func(T) string) {
	const maxItems = 10
	for _, item := range items[:min(len(items), maxItems)] {
		a.printNote("  %s", render.SanitizeLine(describe(item)))
	}
	if len(items) > maxItems {
		a.printNote("  and %s more%s", render.FormatNumber(len(items)-maxItems), suffix)
	}
}
