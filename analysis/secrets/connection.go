package secrets

import (
	"regexp"
	"strings"
	"sync"

	"nbscout/analysis/ascii"
)

// This file finds passwords in ODBC connection strings and in T-SQL.

// findBracedPassword finds the value in ODBC's PWD={…}, whose opening brace is text[at]. The value may contain
// semicolons and spaces.
func findBracedPassword(text string, at int) Finding {
	before := text[max(at-maxLookahead, 0):at]
	isTemplate := isInsideTemplate(before, sliceLookahead(text, at))
	from := at + 1
	if isTemplate && ascii.PeekByte(text, from) == '{' { // a template doubles literal braces
		from, isTemplate = from+1, false
	}
	line, _, _ := strings.Cut(sliceLookahead(text, from), "\n")
	n := 0
	for n < len(line) && (line[n] != '}' || from == at+1 && ascii.PeekByte(line, n+1) == '}') {
		if line[n] == '}' { // ODBC escapes a closing brace by doubling it
			n++
		}
		n++
	}
	value := line[:min(n, len(line))]
	if n >= len(line) || value == "" || value[0] == '{' || ascii.IsQuote(value[0]) {
		return Finding{}
	}
	if !strings.ContainsAny(value, "#@%^*") && (isTemplate || mayBeFormatField(value, before)) {
		return Finding{}
	}
	return checkPassword(text, from, from+n)
}

// isInsideTemplate reports whether the string between before and after is an f-string or a receiver of format.
func isInsideTemplate(before, after string) bool {
	line := before[strings.LastIndexByte(before, '\n')+1:]
	for _, opener := range [...]string{`f"`, `f'`, `fr"`, `fr'`} {
		i := strings.LastIndex(line, opener)
		if i >= 0 && !ascii.IsWord(ascii.PeekByte(strings.TrimSuffix(line[:i], "r"), i-1)) {
			return true
		}
	}
	statement, _, _ := strings.Cut(after, "\n")
	return strings.Contains(statement, ".format(") ||
		strings.Contains(before, `f"""`) && !strings.Contains(line, `"`) ||
		strings.Contains(before, "f'''") && !strings.Contains(line, "'")
}

// mayBeFormatField reports whether value could be the field of a template that is formatted elsewhere.
func mayBeFormatField(value, before string) bool {
	field, _, _ := strings.Cut(strings.TrimSuffix(strings.TrimSuffix(value, "!r"), "!s"), "[")
	field, _, _ = strings.Cut(field, "(")
	if ascii.CountPrefix(field, ascii.IsDotted) < len(field) {
		return false
	}
	// Single braces around the driver name imply that the string is not a template.
	hasLiteralBraces := strings.Contains(strings.ToLower(before), "driver={odbc ")
	hasDigit := strings.ContainsAny(field, "0123456789")
	return !hasLiteralBraces && (!hasDigit || field == strings.ToLower(field) && !isUnquotedKey(field)) ||
		len(field) < len(value)
}

// isSQLCredential reports whether the name at text[start:end] is the SECRET of CREATE CREDENTIAL … WITH IDENTITY.
func isSQLCredential(text string, start, end int) bool {
	return strings.EqualFold(text[start:end], "secret") &&
		identityClause().MatchString(text[max(start-maxArgumentBytes, 0):start])
}

var identityClause = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\bidentity\s*=\s*N?''?[^']*''?(\s|--.*\n)*,(\s|--.*\n)*$`)
})
