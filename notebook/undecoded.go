package notebook

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A byte that is not valid UTF-8 is stored as an escape: the private-use code point escapeBase plus the byte's value,
// U+10FE80 to U+10FEFF. Strings thus stay valid UTF-8, and texts that differ in such bytes stay different.
const (
	escapeBase   = 0x10FE00
	escapePrefix = "\xf4\x8f" // the first two bytes of every escape
)

// EscapeInvalidUTF8 replaces each invalid byte of text with its escape. It returns text itself if that is valid.
func EscapeInvalidUTF8(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	escaped := make([]byte, 0, len(text))
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size == 1 {
			r = escapeBase + rune(text[0])
		}
		escaped, text = utf8.AppendRune(escaped, r), text[size:]
	}
	return escaped
}

// QuoteInvalidName returns a file name as it appears in a notebook path: bytes that are not UTF-8 are written as \xNN.
func QuoteInvalidName(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	return strings.Trim(strconv.Quote(name), `"`)
}

// UnescapeByte returns the undecoded byte for which r is the escape, or false if r is not an escape.
func UnescapeByte(r rune) (byte, bool) {
	return byte(r - escapeBase), escapeBase+utf8.RuneSelf <= r && r <= escapeBase+0xFF
}

// IsUndecoded reports whether r is the escape of an undecoded byte.
func IsUndecoded(r rune) bool {
	_, ok := UnescapeByte(r)
	return ok
}

// ContainsUndecodedBytes reports whether text contains the escape of an undecoded byte.
func ContainsUndecodedBytes(text string) bool {
	start := strings.Index(text, escapePrefix)
	return start >= 0 && strings.ContainsFunc(text[start:], IsUndecoded)
}

// ReplaceUndecodedBytes replaces each escape in text with the result of replace for its byte.
func ReplaceUndecodedBytes(text string, replace func(byte) string) string {
	if !ContainsUndecodedBytes(text) {
		return text
	}
	var replaced strings.Builder
	for _, r := range text {
		if value, ok := UnescapeByte(r); ok {
			replaced.WriteString(replace(value))
		} else {
			replaced.WriteRune(r)
		}
	}
	return replaced.String()
}

// HasUndecoded reports whether any text of nb contains an undecoded byte.
func (nb *Notebook) HasUndecoded() bool {
	inCell := func(c Cell) bool {
		return ContainsUndecodedBytes(c.Text) || ContainsUndecodedBytes(c.Title) || ContainsUndecodedBytes(c.Editor)
	}
	inParam := func(p Param) bool { return ContainsUndecodedBytes(p.Name) || ContainsUndecodedBytes(p.Default) }
	return ContainsUndecodedBytes(nb.Name) || ContainsUndecodedBytes(nb.Folder) ||
		slices.ContainsFunc(nb.Cells, inCell) || slices.ContainsFunc(nb.Params, inParam)
}
