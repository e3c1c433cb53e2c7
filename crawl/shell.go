package crawl

import (
	"strings"
	"unicode"
)

// QuoteShellWord quotes text as one shell word, so that a command suggested in a message is safe to paste.
func QuoteShellWord(text string) string {
	needsQuoting := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit) && !strings.ContainsRune("/._-+@:,", r)
	}
	if text != "" && !strings.ContainsFunc(text, needsQuoting) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
