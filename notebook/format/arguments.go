package format

import (
	"slices"
	"strings"
	"unicode"
)

// ExtractArgumentWords returns the words in the value of a job argument that could be the name or path of a child
// notebook. Arguments can contain credentials, so it returns nil if name or value resembles one.
func ExtractArgumentWords(name, value string) []string {
	const maxValueBytes = 4096
	if isExpression(value) || len(value) > maxValueBytes || isSensitiveName(name) || strings.ContainsAny(value, "=?&") ||
		strings.Contains(value, "://") || strings.Contains(value, `":`) {
		return nil
	}
	var words []string
	isSeparator := func(r rune) bool { return strings.ContainsRune(`,;[]"'`+"\n", r) }
	for word := range strings.FieldsFuncSeq(value, isSeparator) {
		word = strings.TrimSpace(word)
		if isNotebookNameCandidate(word) && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

func isSensitiveName(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"pass", "pw", "secret", "token", "key", "cred", "sas", "sig", "auth", "conn"},
		func(hint string) bool { return strings.Contains(name, hint) })
}

// isNotebookNameCandidate reports whether word consists of alphanumeric runs joined by path punctuation. A run that is
// very long, or that alternates often between letters and digits or between cases, is treated as a key.
func isNotebookNameCandidate(word string) bool {
	const maxWordBytes, maxRunBytes = 256, 40
	if len(word) > maxWordBytes || !strings.ContainsFunc(word, unicode.IsLetter) || word == "true" || word == "false" ||
		strings.HasPrefix(word, "Bearer ") || strings.HasPrefix(word, "Basic ") {
		return false
	}
	separators := "_-./ "
	if strings.HasPrefix(word, "/Users/") || strings.HasPrefix(word, "/Repos/") || strings.HasPrefix(word, "/Workspace/") {
		separators += "@"
	}
	for run := range strings.FieldsFuncSeq(word, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if len(run) > maxRunBytes || isLikelyRandom(run) ||
			strings.ContainsFunc(run, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			return false
		}
	}
	return true
}

func isLikelyRandom(run string) bool {
	var digitSwitches, caseSwitches, upperCaseCount int
	var previous rune
	for i, r := range run {
		if i > 0 && unicode.IsDigit(r) != unicode.IsDigit(previous) {
			digitSwitches++
		}
		if unicode.IsUpper(r) {
			upperCaseCount++
			if unicode.IsLower(previous) {
				caseSwitches++
			}
		}
		previous = r
	}
	isMixedCase := len(run) >= 12 && (caseSwitches*5 > len(run) || caseSwitches > 1 && upperCaseCount*3 > len(run))
	isMostlyUpperCase := len(run) >= 16 && upperCaseCount*4 > len(run)*3
	return digitSwitches > 2 || isMixedCase || isMostlyUpperCase
}
