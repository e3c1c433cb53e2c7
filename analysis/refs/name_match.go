package refs

import (
	"strings"

	"nbscout/analysis/ascii"
	"nbscout/notebook"
)

// A Match is the result of comparing a mention's name with a requested table name.
type Match uint8

// The values of Match.
const (
	NoMatch  Match = iota
	Possible       // the result depends on a placeholder or a missing qualifier
	Matches
)

// MatchTable compares name with requested, ignoring case. Their trailing components must be equal: the request orders
// matches sales.orders, and sales.orders matches ${catalog}.${db}.orders by its literal suffix. The result is Possible
// if name has fewer qualifiers than requested, has a placeholder in its last component, or matches only through an
// undecoded byte.
func MatchTable(name, requested string) Match {
	var buffers [2][4]string
	name, requested = notebook.Normalize(name), notebook.Normalize(requested)
	nameParts := appendParts(buffers[0][:0], name)
	requestedParts := appendParts(buffers[1][:0], strings.ReplaceAll(requested, "`", ""))
	match := Matches
	for i := 1; i <= len(requestedParts); i++ {
		if i > len(nameParts) {
			if strings.Contains(nameParts[0], "${") { // the placeholder's value may contain dots
				break
			}
			return Possible
		}
		h, w := nameParts[len(nameParts)-i], requestedParts[len(requestedParts)-i]
		switch {
		case strings.EqualFold(h, w):
		case !strings.Contains(h, "${") || !matchesPattern(h, strings.ToLower(w)):
			return NoMatch
		case i == 1 || strings.Contains(h, "${"+undecodedLabel):
			match = Possible
		}
	}
	return match
}

// appendParts splits name, a result of formatName, at the dots outside its placeholders, and
// appends the components to parts.
func appendParts(parts []string, name string) []string {
	start, inPlaceholder := 0, false
	for i := range len(name) {
		c := name[i]
		switch {
		case c == '{' || c == '}':
			inPlaceholder = c == '{'
		case c == '.' && !inPlaceholder:
			parts, start = append(parts, name[start:i]), i+1
		}
	}
	return append(parts, name[start:])
}

// matchesPattern reports whether s, which is in lower case, matches name with each placeholder as a wildcard.
// name must contain a placeholder.
func matchesPattern(name, s string) bool {
	literal, rest, _ := strings.Cut(name, "${")
	s, ok := strings.CutPrefix(s, strings.ToLower(literal))
	for ok {
		var more bool
		_, rest, _ = strings.Cut(rest, "}")
		literal, rest, more = strings.Cut(rest, "${")
		if !more {
			return strings.HasSuffix(s, strings.ToLower(literal))
		}
		_, s, ok = strings.Cut(s, strings.ToLower(literal))
	}
	return false
}

// MatchStorage reports whether requested is a substring of name, ignoring case.
// Placeholder labels are compared only if requested contains "${".
func MatchStorage(name, requested string) bool {
	if strings.Contains(name, "${") && !strings.Contains(requested, "${") {
		name = strings.Join(splitLiterals(name), "\x00")
	}
	return strings.Contains(notebook.FoldName(name), notebook.FoldName(requested))
}

// MayBeStorage reports whether name does not contain requested but could after substitution: it starts with a
// placeholder, or its text before the first placeholder is a prefix of requested.
func MayBeStorage(name, requested string) bool {
	name, requested = notebook.Normalize(name), notebook.Normalize(requested)
	before, _, dynamic := strings.Cut(name, "${")
	return dynamic && ascii.HasPrefixFold(TrimDBFSPrefix(requested),
		strings.TrimSuffix(TrimDBFSPrefix(before), "/dbfs")) &&
		!MatchStorage(name, requested)
}
