package notebook

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Normalize returns s in Unicode Normalization Form C, in which canonically equivalent strings are equal.
// The result is for comparison only: names and text are stored and printed in their original form.
func Normalize(s string) string { return norm.NFC.String(s) }

// FoldName returns a key that is the same for names that differ only in case or normalization form.
func FoldName(name string) string { return strings.ToLower(Normalize(name)) }

// EqualNames reports whether a and b differ only in case or normalization form.
func EqualNames(a, b string) bool { return strings.EqualFold(Normalize(a), Normalize(b)) }

// CutEquivalentPrefix is strings.CutPrefix for a prefix that is canonically equivalent to the start of s.
// The remainder keeps the form that it has in s.
func CutEquivalentPrefix(s, prefix string) (remainder string, found bool) {
	normalized := Normalize(s)
	prefix = Normalize(prefix)
	if !strings.HasPrefix(normalized, prefix) {
		return s, false
	}
	if normalized == s {
		return s[len(prefix):], true
	}
	for length := 0; length < len(prefix) && s != ""; {
		size := norm.NFC.NextBoundaryInString(s, true)
		sequence := Normalize(s[:size])
		length += len(sequence)
		s = s[size:]
		if length > len(prefix) { // prefix ends between two combining marks
			return sequence[len(sequence)-(length-len(prefix)):] + s, true
		}
	}
	return s, true
}
