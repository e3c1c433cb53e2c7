package refs

import (
	"slices"
	"strings"

	"nbscout/analysis/ascii"
)

// cutFirstSQLWord returns the first word of s after white space, brackets and comments, and the remaining text.
func cutFirstSQLWord(s string) (word, rest string) {
	for {
		s = s[ascii.CountPrefix(s, func(c byte) bool { return ascii.IsSpace(c) || c == '(' || c == '|' }):]
		if !strings.HasPrefix(s, "--") {
			n := ascii.CountPrefix(s, ascii.IsLetter)
			return s[:n], s[n:]
		}
		s = s[findLineEnd(s, 0):]
	}
}

// hasSQLPrefix reports whether s starts with a SQL statement keyword. It is a fast prefilter for isProbablySQL.
func hasSQLPrefix(s string) bool {
	word, rest := cutFirstSQLWord(s)
	if !ascii.IsSpace(ascii.PeekByte(rest, 0)) {
		return false
	}
	switch lookupSQLKeyword(word) {
	case "SELECT", "WITH", "INSERT", "MERGE", "UPDATE", "DELETE", "CREATE", "DROP", "ALTER", "TRUNCATE", "COPY":
		return true
	case "DESCRIBE", "OPTIMIZE", "VACUUM", "GRANT", "DECLARE", "SHOW", "ANALYZE", "REFRESH", "USE":
		return word == strings.ToUpper(word)
	}
	return false
}

func hasSQLWord(s string, keywords ...string) bool {
	for w := range strings.FieldsSeq(s) {
		w = strings.TrimLeft(w, "(")
		if slices.Contains(keywords, lookupSQLKeyword(w[:ascii.CountPrefix(w, ascii.IsLetter)])) {
			return true
		}
	}
	return false
}

// isProbablySQL reports whether s is SQL rather than prose with the same first word, such as
// "Select a model from the list".
func isProbablySQL(s string) bool {
	if !hasSQLPrefix(s) {
		return false
	}
	word, rest := cutFirstSQLWord(s)
	if lookupSQLKeyword(word) == "INSERT" && !hasSQLWord(rest, "SELECT", "VALUES", "FROM", "INTO", "TABLE") {
		return false
	}
	if word == strings.ToUpper(word) {
		return true
	}
	proseWordCount := 0 // the number of consecutive alphabetic words that are not keywords
	for w := range strings.FieldsSeq(rest[:min(len(rest), 200)]) {
		switch strings.ToLower(w) {
		case "the", "your", "this", "an", "of", "that", "our":
			return false
		case "case", "and", "is", "null", "else", "end", "by", "top", "left", "inner", "outer", "full", "right",
			"between", "all", "stored", "row", "format":
			proseWordCount = 0
			continue
		}
		proseWordCount++
		if ascii.CountPrefix(w, ascii.IsLetter) < len(w) || lookupSQLKeyword(w) != "" {
			proseWordCount = 0
		}
		if proseWordCount == 3 {
			return false
		}
	}
	return word == strings.ToLower(word) || strings.ContainsAny(s, "*=(_`\x01")
}
