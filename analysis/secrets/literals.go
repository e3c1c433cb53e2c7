package secrets

import (
	"slices"
	"strings"

	"nbscout/analysis/ascii"
)

// This file finds secret literals that do not directly follow their name, or that are distinguished from code and prose
// only by line format.

// maxArgumentBytes bounds the search through a call's arguments, which keeps the scan linear.
const maxArgumentBytes = 256

// measureDelimitedText returns the length of s through the first closer after s[0], or 0 if the line contains no
// closer. The search stops at a closer, so the searches for one closer cover each byte a bounded number of times.
func measureDelimitedText(s string, closer byte) int {
	n := 1 + ascii.CountPrefix(s[min(1, len(s)):], func(c byte) bool { return c != closer && c != '\n' })
	if ascii.PeekByte(s, n) != closer {
		return 0
	}
	return n + 1
}

func skipSpace(text string, at int) int {
	return at + ascii.CountPrefix(sliceLookahead(text, at), ascii.IsSpace)
}

// skipStringPrefix returns the offset after a string prefix at text[at], such as the r of r"…", or at if there is none.
func skipStringPrefix(text string, at int) int {
	if strings.IndexByte("rfsbuN", ascii.PeekByte(text, at)) >= 0 && ascii.IsQuote(ascii.PeekByte(text, at+1)) {
		return at + 1
	}
	return at
}

// opensNestedSQLLiteral reports whether text[at] starts a literal with doubled quotes, as inside T-SQL's EXEC.
func opensNestedSQLLiteral(text string, at int) bool {
	return strings.HasPrefix(text[at:], "''") && ascii.IsAlnum(ascii.PeekByte(text, at+2))
}

// scanLiteral returns the content text[from:to] and the end offset of the string literal at
// text[at]. to is 0 if there is no literal.
func scanLiteral(text string, at int) (from, to, end int) {
	at = skipStringPrefix(text, at)
	if !ascii.IsQuote(ascii.PeekByte(text, at)) {
		return 0, 0, 0
	}
	if opensNestedSQLLiteral(text, at) {
		line, _, _ := strings.Cut(sliceLookahead(text, at+2), "\n")
		length := strings.Index(line, "''")
		if length > 0 {
			return at + 2, at + 2 + length, at + 4 + length
		}
	}
	quotes := 1
	if ascii.PeekByte(text, at+1) == text[at] && ascii.PeekByte(text, at+2) == text[at] {
		quotes = 3
	}
	from = at + quotes
	n := measureDelimitedText(text[from-1:], text[at])
	if n == 0 {
		return 0, 0, 0
	}
	to = from + n - 2
	if quotes == 1 && to > from {
		to = skipEscapedQuotes(text, to)
	}
	return from, to, to + quotes
}

// skipEscapedQuotes returns the offset of the quote that closes a literal, given the first candidate text[at]. A quote
// after a backslash, or SQL's doubled quote, is part of the literal if the line contains a later quote.
func skipEscapedQuotes(text string, at int) int {
	quote := text[at]
	for limit := at + maxArgumentBytes; at < limit; {
		next := at
		if ascii.CountSuffix(sliceLookbehind(text, at), func(c byte) bool { return c == '\\' })%2 == 0 {
			if quote != '\'' || ascii.PeekByte(text, at+1) != quote {
				break
			}
			next++
		}
		n := measureDelimitedText(text[next:], quote)
		if n == 0 {
			break
		}
		at = next + n - 1
	}
	return at
}

// findSecondLiteral finds the string literal that follows the list item or argument at text[at].
func findSecondLiteral(text string, at int) (from, to int) {
	rest := text[min(at, len(text)):min(at+maxArgumentBytes, len(text))]
	for i, depth := 0, 0; i < len(rest) && depth >= 0; i++ {
		c := rest[i]
		switch {
		case ascii.IsQuote(c):
			i += max(measureDelimitedText(rest[i:], c)-1, 0)
		case c == ',' && depth == 0:
			from, to, end := scanLiteral(text, skipDefaultKeyword(text, skipSpace(text, at+i+1)))
			if ascii.PeekByte(text, skipSpace(text, end)) == ',' {
				end = skipSpace(text, end) + 1
			}
			if ascii.PeekByte(text, skipSpace(text, end)) != ')' {
				return 0, 0
			}
			return from, to
		default:
			depth += ascii.ComputeDepthDelta(c)
		}
	}
	return 0, 0
}

// skipDefaultKeyword returns the offset after "default=" at text[at], or at if it is absent.
func skipDefaultKeyword(text string, at int) int {
	if strings.HasPrefix(sliceLookahead(text, at), "default") {
		i := skipSpace(text, at+len("default"))
		if ascii.PeekByte(text, i) == '=' {
			return skipSpace(text, i+1)
		}
	}
	return at
}

// environmentCalls are the functions whose arguments are an environment variable name and a default value.
var environmentCalls = [...]string{"getenv(", "environ.get(", "env.getOrElse("}

// findEnvironmentDefault finds the fallback of a lookup whose arguments start at text[at]: ("A", "…") or ("A") or "…".
func findEnvironmentDefault(text string, at int) (from, to int) {
	_, _, end := scanLiteral(text, skipSpace(text, at))
	if end == 0 || !strings.HasPrefix(sliceLookahead(text, end), ") or ") {
		return findSecondLiteral(text, at)
	}
	from, to, _ = scanLiteral(text, end+len(") or "))
	return from, to
}

// findWrappedLiteral finds the literal in an assigned expression that starts at text[at]: ("…") or os.getenv("A", "…").
func findWrappedLiteral(text string, at int) (from, to int) {
	rest := sliceLookahead(text, at)
	n := ascii.CountPrefix(rest, ascii.IsDotted)
	if ascii.PeekByte(rest, n) != '(' {
		return 0, 0
	}
	if n == 0 {
		from, to, end := scanLiteral(text, skipSpace(text, at+1))
		if ascii.PeekByte(text, skipSpace(text, end)) == ')' {
			return from, to
		}
	} else if isEnvironmentCall(rest[:n+1]) {
		return findEnvironmentDefault(text, at+n+1)
	}
	return 0, 0
}

func isEnvironmentCall(call string) bool {
	return slices.ContainsFunc(environmentCalls[:], func(s string) bool { return strings.HasSuffix(call, s) })
}

// findBasicAuthPassword finds the password in auth=("user", "…") and HTTPBasicAuth("user", "…").
func findBasicAuthPassword(text string, at int) Finding {
	i := at + len("auth")
	rest := sliceLookahead(text, i)
	isGap := func(c byte) bool { return c == ' ' || c == '=' || c == ':' || ascii.IsQuote(c) }
	gap := rest[:ascii.CountPrefix(rest, isGap)]
	if ascii.PeekByte(rest, len(gap)) != '(' {
		return Finding{}
	}
	isScheme := func(s string) bool { return ascii.HasPrefixFold(text[max(at-len(s), 0):], s) }
	if !strings.ContainsAny(gap, "=:") &&
		!slices.ContainsFunc([]string{"Basic", "basic_", "Digest", "Proxy", "Ntlm"}, isScheme) {
		return Finding{}
	}
	from, to := findSecondLiteral(text, i+len(gap)+1)
	// These values are public constants of APIs that take the key as the user name.
	value := text[from:to]
	if value == "x-oauth-basic" || value == "api_token" {
		return Finding{}
	}
	return checkPassword(text, from, to)
}

// findYAMLValue finds the unquoted value of the name at text[start:end], if the pair occupies a whole line.
// Type annotations and parameter descriptions have the same layout, and are rejected.
func findYAMLValue(text string, start, end int) (from, to int) {
	before := sliceLookbehind(text, start)
	lineStart := strings.LastIndexByte(before, '\n') + 1
	if !strings.HasPrefix(text[end:], ": ") || strings.Trim(before[lineStart:], " \t-#") != "" {
		return 0, 0
	}
	line, _, _ := strings.Cut(sliceLookahead(text, end+1), "\n")
	line, _, _ = strings.Cut(line, " #")
	value := strings.TrimSpace(line)
	isPlain := func(c byte) bool {
		return c > ' ' && c < 0x7f && !ascii.IsQuote(c) &&
			strings.IndexByte("`\\[(", c) < 0
	}
	if value == "" || ascii.CountPrefix(value, isPlain) < len(value) || strings.IndexByte("!&*|>~", value[0]) >= 0 ||
		strings.IndexByte(",;:).", value[len(value)-1]) >= 0 {
		return 0, 0
	}
	switch {
	case ascii.CountPrefix(value, ascii.IsDotted) == len(value) && strings.Contains(value, "."), isTypeOrQualifier(value):
		return 0, 0
	case ascii.CountPrefix(value, func(c byte) bool { return ascii.IsLetter(c) || c == '_' }) == len(value):
		// An alphabetic value must be lower case, unlike a class name, and must follow a line that contains "user".
		if value != strings.ToLower(value) || !strings.Contains(strings.ToLower(before[:lineStart]), "user") {
			return 0, 0
		}
	}
	from = end + 1 + strings.Index(line, value)
	return from, from + len(value)
}

func isTypeOrQualifier(word string) bool {
	word, _, _ = strings.Cut(word, "|")
	word, _, _ = strings.Cut(word, "=")
	switch strings.TrimRight(strings.ToLower(word), "0123456789") {
	case "str", "string", "bytes", "int", "float", "bool", "boolean", "object", "text", "varchar", "character",
		"optional", "required":
		return true
	}
	return false
}

// isSentence reports whether value is a prompt, a description or code between two strings,
// rather than a password with spaces.
func isSentence(value string) bool {
	if value != strings.TrimSpace(value) || strings.IndexByte(":.?", value[len(value)-1]) >= 0 {
		return true
	}
	words := strings.Fields(strings.ToLower(value))
	return len(words) > 8 || isPasswordLabel(strings.Join(words, "")) ||
		slices.ContainsFunc(words, func(word string) bool {
			switch strings.Trim(word, ",()") {
			case "password", "your", "enter", "insert", "replace", "fill", "must", "should", "required", "invalid", "not",
				"+":
				return true
			}
			return false
		})
}
