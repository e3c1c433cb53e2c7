// Package render converts notebook text to styled lines for a terminal.
//
// Cells, paths, names and server errors are untrusted input. They pass through SanitizeLine or SanitizeText before they
// are measured or styled, so the only escape sequences in this package's output are the SGR sequences of Line.String.
package render

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"nbscout/notebook"
)

const tab = "    "

// SanitizeLine makes s safe to print on one line. Tabs become spaces; line terminators, other control characters,
// bidirectional overrides and invalid UTF-8 are replaced with printable symbols.
func SanitizeLine(s string) string { return escapeControls(s, false) }

// SanitizeText is like SanitizeLine, but preserves line feeds and tabs.
func SanitizeText(s string) string { return escapeControls(s, true) }

func escapeControls(s string, keepNewlinesAndTabs bool) string {
	var b strings.Builder
	copied := 0
	for i := 0; i < len(s); {
		c := s[i]
		if ' ' <= c && c < 0x7f || keepNewlinesAndTabs && (c == '\n' || c == '\t') {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		replacement := findReplacement(r, size)
		if replacement != "" {
			b.WriteString(s[copied:i])
			b.WriteString(replacement)
			copied = i + size
		}
		i += size
	}
	if copied == 0 {
		return s
	}
	b.WriteString(s[copied:])
	return b.String()
}

// findReplacement returns the printable form of r, which was decoded from size bytes, or "" if r is safe to print.
func findReplacement(r rune, size int) string {
	const controlPictures = 0x2400
	if value, ok := notebook.UnescapeByte(r); ok {
		return fmt.Sprintf("<0x%02X>", value)
	}
	switch {
	case r == '\t':
		return tab
	case r < ' ':
		return string(controlPictures + r)
	case r == 0x7f:
		return "␡"
	case r == utf8.RuneError && size == 1:
		return "\ufffd"
	case unicode.IsControl(r), r == '\u2028', r == '\u2029', unicode.Is(unicode.Bidi_Control, r):
		return fmt.Sprintf("<U+%04X>", r)
	}
	return ""
}
