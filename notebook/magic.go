package notebook

import "strings"

// SplitMagic splits a cell's text into its leading magic, such as "%sql", "%%pyspark" or "%jdbc(hive)",
// and the remainder, including white space. If text has no magic, rest is text.
func SplitMagic(text string) (magic, rest string) {
	s := strings.TrimLeft(text, " \t\n")
	if !strings.HasPrefix(s, "%") {
		return "", text
	}
	start := 1
	if strings.HasPrefix(s, "%%") {
		start = 2
	}
	end := start
	for end < len(s) && isMagicByte(s[end], end == start) {
		end++
	}
	if end == start {
		return "", text
	}
	end += measureProperties(s[end:])
	return s[:end], s[end:]
}

func isMagicByte(c byte, first bool) bool {
	if 'a' <= c|0x20 && c|0x20 <= 'z' {
		return true
	}
	return !first && ('0' <= c && c <= '9' || c == '_' || c == '-' || c == '.')
}

// measureProperties returns the length of Zeppelin's "(key=value, …)" at the start of s, or 0. Quoted values may
// contain parentheses.
func measureProperties(s string) int {
	if !strings.HasPrefix(s, "(") {
		return 0
	}
	quoted := false
	for i := 1; i < len(s) && s[i] != '\n'; i++ {
		switch {
		case s[i] == '"':
			quoted = !quoted
		case s[i] == ')' && !quoted:
			return i + 1
		}
	}
	return 0
}
