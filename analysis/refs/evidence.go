package refs

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// Evidence is the confidence level of a possible match, derived from the literal parts of the name.
type Evidence uint8

// The levels of evidence.
const (
	Incompatible   Evidence = iota // no placeholder values produce the requested name
	NoEvidence                     // a match is possible, but no literal part supports it
	ParentEvidence                 // the schema or directory matches
	NameEvidence                   // the last component matches entirely, or its literal part satisfies isSignificant
)

var dataFileExtensions = []string{
	".avro", ".bz2", ".csv", ".delta", ".gz", ".json", ".jsonl", ".ndjson", ".orc", ".parquet", ".pkl", ".snappy",
	".tsv", ".txt", ".xls", ".xlsx", ".xml", ".yaml", ".yml", ".zip", ".zst",
}

// IsFileName reports whether name ends in the extension of a data file, as orders.parquet does.
func IsFileName(name string) bool {
	return slices.Contains(dataFileExtensions, strings.ToLower(path.Ext(name)))
}

func trimDataExtensions(name string) string {
	for IsFileName(name) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

// countLiteralCharacters counts the letters and digits of name outside its placeholders.
func countLiteralCharacters(name string) (count int) {
	for _, r := range strings.Join(splitLiterals(name), "") {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			count++
		}
	}
	return count
}

// isSignificant reports whether name, a pattern that matches requested, has at least three
// literal characters or over half as many as requested.
func isSignificant(name, requested string) bool {
	const minLiteralCharacters = 3
	count := countLiteralCharacters(name)
	return count >= minLiteralCharacters || 2*count > countLiteralCharacters(requested)
}

// ClassifyTableMatch returns the Evidence that name matches requested. A definite match yields Incompatible.
func ClassifyTableMatch(name, requested string) Evidence {
	if MatchTable(name, requested) != Possible {
		return Incompatible
	}
	if isSignificant(TrimQualifiers(name), TrimQualifiers(requested)) {
		return NameEvidence
	}
	parts := appendParts(nil, name)
	if len(parts) > 1 && len(appendParts(nil, requested)) > 1 && hasLiteral(parts[len(parts)-2]) {
		return ParentEvidence
	}
	return NoEvidence
}

// ClassifyPathMatch returns the Evidence that name matches requested. A definite match yields Incompatible.
func ClassifyPathMatch(name, requested string) Evidence {
	if !strings.Contains(name, "${") || MatchStorage(name, requested) {
		return Incompatible
	}
	mayContain := MayBeStorage(name, requested)
	name, requested = strings.TrimRight(TrimDBFSPrefix(name), "/"), strings.TrimRight(TrimDBFSPrefix(requested), "/")
	base, requestedBase := path.Base(name), strings.ToLower(path.Base(requested))
	baseMatches := strings.EqualFold(base, requestedBase) ||
		strings.Contains(base, "${") && matchesPattern(base, requestedBase)
	if !mayContain && (!baseMatches || strings.Contains(requested, "/")) {
		return Incompatible
	}
	prefix, _, _ := strings.Cut(name, "${")
	switch {
	case baseMatches && isSignificant(trimDataExtensions(base), trimDataExtensions(requestedBase)):
		return NameEvidence
	case mayContain && hasLiteral(prefix[measureStorageRoot(prefix):]), MatchStorage(name, "/"+requestedBase+"/"):
		return ParentEvidence
	}
	return NoEvidence
}
