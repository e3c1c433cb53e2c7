// Package ascii provides the byte classes and scanning functions that the lexers and the secret rules share.
package ascii

import "strings"

// PeekByte returns s[i], or 0 if i is out of range.
func PeekByte(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

// CountPrefix returns the length of the longest prefix of s whose bytes satisfy predicate.
func CountPrefix(s string, predicate func(byte) bool) int {
	i := 0
	for i < len(s) && predicate(s[i]) {
		i++
	}
	return i
}

// CountSuffix returns the length of the longest suffix of s whose bytes satisfy predicate.
func CountSuffix(s string, predicate func(byte) bool) int {
	i := len(s)
	for i > 0 && predicate(s[i-1]) {
		i--
	}
	return len(s) - i
}

// IsDigit reports whether c is a decimal digit.
func IsDigit(c byte) bool { return c-'0' < 10 }

// IsLetter reports whether c is an ASCII letter.
func IsLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// IsAlnum reports whether c is an ASCII letter or digit.
func IsAlnum(c byte) bool { return IsLetter(c) || IsDigit(c) }

// IsSpace reports whether c is a space, tab, line feed or carriage return.
func IsSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }

// IsQuote reports whether c is a single or double quote.
func IsQuote(c byte) bool { return c == '"' || c == '\'' }

// IsWord reports whether c is a letter, a digit, _ or a non-ASCII byte. It uses a bit test to avoid branch
// misprediction.
func IsWord(c byte) bool { return wordBytes[c>>6]>>(c&63)&1 != 0 }

var wordBytes = [4]uint64{0x03ff000000000000, 0x07fffffe87fffffe, 1<<64 - 1, 1<<64 - 1}

// IsDotted reports whether c can be part of a qualified name such as a.b.
func IsDotted(c byte) bool { return IsWord(c) || c == '.' }

// HasPrefixFold reports whether s starts with prefix, ignoring case.
func HasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

// ComputeDepthDelta returns 1 for an opening bracket, -1 for a closing bracket and 0 for any other byte.
func ComputeDepthDelta(c byte) int {
	switch c {
	case '(', '[', '{':
		return 1
	case ')', ']', '}':
		return -1
	}
	return 0
}
