// Package secrets finds hard-coded credentials in text, and masks them.
package secrets

import (
	"cmp"
	"slices"
	"strings"

	"nbscout/analysis/ascii"
)

// A Finding is a hard-coded credential at text[Start:End].
type Finding struct {
	Kind       string // the secret type, such as "databricks-token" or "password"
	Start, End int
}

// FindSecrets returns the hard-coded credentials in text, in order and without overlaps.
// It scans comments and prose too, and excludes placeholders and lookups such as dbutils.secrets.get.
func FindSecrets(text string) []Finding {
	var found []Finding
	extendedEnd := 0 // the end offset of the last extended finding; anchors before it are skipped
	applyRule := func(rule secretRule, at int) {
		if at < extendedEnd {
			return
		}
		s := rule(text, at)
		if s.End <= s.Start || isPlaceholder(text[s.Start:s.End]) {
			return
		}
		if s.End-s.Start >= maxLookahead/2 { // the rule may have stopped at the end of its lookahead
			s.End += ascii.CountPrefix(text[s.End:], isTokenByte)
			extendedEnd = s.End
		}
		found = append(found, s)
	}
	// A sync scans every cell, so all anchored rules share a single pass over text.
	loadAnchors().visitMatches(text, applyRule)
	for _, short := range [...]anchor{{"==", findAzureStorageKey}, {"~", findAzureClientSecret}, {"@", findURLPassword}} {
		extendedEnd = 0
		for at := 0; ; at++ {
			n := strings.Index(text[at:], short.text)
			if n < 0 {
				break
			}
			at += n
			applyRule(short.rule, at)
		}
	}
	return mergeOverlaps(found)
}

// MaskSecrets returns text with each secret replaced by its redacted form.
func MaskSecrets(text string) string { return maskFindings(text, FindSecrets(text)) }

// FindInDefault returns the secrets in the default value of the parameter called name, as offsets into value.
func FindInDefault(name, value string) (findings []Finding) {
	quote := `"`
	if strings.Contains(value, quote) {
		quote = "'"
	}
	prefix := name + " = " + quote
	for _, f := range FindSecrets(prefix + value + quote) {
		f.Start, f.End = f.Start-len(prefix), f.End-len(prefix)
		if f.Start >= 0 && f.End <= len(value) {
			findings = append(findings, f)
		}
	}
	return findings
}

// maskFindings replaces findings, which are in order and do not overlap, by their redacted form.
func maskFindings(text string, findings []Finding) string {
	if len(findings) == 0 {
		return text
	}
	var b strings.Builder
	offset := 0
	for _, s := range findings {
		b.WriteString(text[offset:s.Start])
		b.WriteString(RedactValue(text[s.Start:s.End]))
		offset = s.End
	}
	return b.String() + text[offset:]
}

// RedactValue returns the redacted form of value.
// It retains the first four characters of a key of at least 20 bytes, and none of a shorter one.
func RedactValue(value string) string {
	const visibleBytes, minKeyBytes = 4, 20
	if len(value) < minKeyBytes || ascii.CountPrefix(value, ascii.IsAlnum) < visibleBytes {
		return "********"
	}
	return value[:visibleBytes] + "********"
}

// mergeOverlaps merges overlapping findings. A format-specific Kind takes precedence over kindPassword and kindKey.
func mergeOverlaps(found []Finding) []Finding {
	slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Compare(a.Start, b.Start) })
	kept := found[:0]
	for _, s := range found {
		if len(kept) == 0 || s.Start >= kept[len(kept)-1].End {
			kept = append(kept, s)
			continue
		}
		last := &kept[len(kept)-1]
		last.End = max(last.End, s.End)
		if last.Kind == kindPassword || last.Kind == kindKey {
			last.Kind = s.Kind
		}
	}
	return kept
}

// isPlaceholder reports whether value is a placeholder for a secret: "<your key>", "xxxxxxxx", "${password}".
func isPlaceholder(value string) bool {
	var seen [256]bool
	distinct := 0
	for i := range len(value) {
		if !seen[value[i]] {
			seen[value[i]] = true
			distinct++
		}
	}
	if distinct < 3 || len(value) >= 20 && distinct < 9 {
		return true
	}
	if len(value) > 200 { // a private key can contain any marker by chance
		return false
	}
	if seen['<'] && seen['>'] || seen['{'] && seen['}'] || value[0] == '[' && seen[']'] ||
		value[0] == '$' && ascii.CountPrefix(value[1:], ascii.IsWord) == len(value)-1 || strings.HasPrefix(value, "$(") {
		return true
	}
	lower := strings.ToLower(value)
	for _, marker := range [...]string{"***", "...", "…", "xxxxx", "example", "redacted", "placeholder", "changeme",
		"change_me", "fill_in", "fill-in", "fillin"} {
		if strings.Contains(lower, marker) {
			return true
		}
	}
	return false
}
