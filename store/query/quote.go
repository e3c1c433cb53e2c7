package query

import (
	"strings"
	"unicode"
)

// Backslashes are literal unless a quote follows them. In that case each pair represents one backslash, and an unpaired
// one escapes the quote. Pasted code thus keeps its \n and \\.

// QuotePhrase returns a quoted term that matches text literally.
func QuotePhrase(text string) string {
	var b strings.Builder
	b.WriteByte('"')
	backslashCount := 0
	for _, c := range []byte(text) {
		if c == '"' {
			b.WriteString(strings.Repeat(`\`, backslashCount+1))
		}
		backslashCount++
		if c != '\\' {
			backslashCount = 0
		}
		b.WriteByte(c)
	}
	return b.String() + strings.Repeat(`\`, backslashCount) + `"`
}

// FormatFilter returns name:value, quoted if value requires quoting.
func FormatFilter(name, value string) string {
	switch {
	case !needsQuotes(value):
		return name + ":" + value
	case Field(name) == Regexp: // the value is not escaped, since RE2 interprets \" itself
		return name + `:"` + value + `"`
	}
	return name + ":" + QuotePhrase(value)
}

func needsQuotes(value string) bool {
	return value == "" || value[0] == '"' || strings.ContainsFunc(value, unicode.IsSpace)
}

// unquoteValue reads the phrase that s starts with, and returns its value and its length in s.
func unquoteValue(s string) (value string, length int, closed bool) {
	var out []byte
	backslashCount := 0
	for i := 1; i < len(s); i++ {
		if s[i] == '"' {
			out = out[:len(out)-(backslashCount+1)/2]
			if backslashCount%2 == 0 {
				return string(out), i + 1, true
			}
		}
		backslashCount++
		if s[i] != '\\' {
			backslashCount = 0
		}
		out = append(out, s[i])
	}
	return string(out), len(s), false
}
