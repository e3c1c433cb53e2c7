package secrets

import (
	"encoding/binary"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"nbscout/notebook"
)

// A Masker masks every occurrence of known secret values, in addition to the findings of FindSecrets.
// A nil Masker has no known values. It is safe for concurrent use.
type Masker struct {
	global    *valueSet
	local     map[notebook.Address]*valueSet // the values that are not distinctive, keyed by notebook address
	fragments func() map[string]bool
}

// NewMasker returns a Masker for values. A value that is too short or common to mask globally is masked only in the
// notebooks that listNotebooks returns for it.
func NewMasker(values []string, listNotebooks func(value string) []notebook.Address) *Masker {
	var global []string
	local := map[notebook.Address][]string{}
	for _, value := range values {
		if IsDistinctive(value) {
			global = append(global, listVariants(value)...)
			continue
		}
		for _, address := range listNotebooks(value) {
			local[address] = append(local[address], listLiteralVariants(value)...)
		}
	}
	m := &Masker{global: newValueSet(global), local: map[notebook.Address]*valueSet{}}
	for address, values := range local {
		m.local[address] = newValueSet(values)
	}
	m.fragments = sync.OnceValue(func() map[string]bool { return collectFragments(values) })
	return m
}

// IsDistinctive reports whether value is unlikely to occur by chance as a word, an identifier or a number.
func IsDistinctive(value string) bool {
	const minBytes, minWordBytes, minPhraseBytes = 8, 14, 24
	switch {
	case len(value) < minBytes:
		return false
	case !strings.ContainsFunc(value, unicode.IsLetter):
		return len(value) >= minWordBytes || strings.Trim(value, "0123456789-./: ") != ""
	case !isProse(value):
		return true
	case strings.ContainsAny(value, proseSeparators):
		return len(value) >= minPhraseBytes
	}
	return len(value) >= minWordBytes
}

const proseSeparators = "_-. "

// isProse reports whether s has only letters and separators, in one case apart from its first letter.
func isProse(s string) bool {
	isOther := func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune(proseSeparators, r) }
	return !strings.ContainsFunc(s, isOther) &&
		(s == strings.ToUpper(s) || !strings.ContainsFunc(s[1:], unicode.IsUpper))
}

// literalEscapes removes the escapes of string literals in code and SQL, and of ODBC's braces.
var literalEscapes = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`, `''`, `'`, `}}`, `}`)
})

// listLiteralVariants returns the encodings of value verbatim, unescaped, and in NFC and NFD.
func listLiteralVariants(value string) (variants []string) {
	unescaped := literalEscapes().Replace(value)
	forms := []string{value, unescaped, norm.NFC.String(unescaped), norm.NFD.String(unescaped)}
	for _, form := range slices.Compact(forms) {
		variants = append(variants, ListEncodings(form)...)
	}
	return variants
}

// listVariants returns the encodings of value and of its URL-decoded form and, for a PEM body, each of its lines.
func listVariants(value string) []string {
	const minLineBytes = 40
	variants := listLiteralVariants(value)
	if decoded, err := url.PathUnescape(value); err == nil && decoded != value && IsDistinctive(decoded) {
		variants = append(variants, ListEncodings(decoded)...)
	}
	unescaped := strings.ReplaceAll(value, `\n`, "\n")
	if strings.Contains(unescaped, "\n") {
		variants = append(variants, unescaped)
		for line := range strings.FieldsFuncSeq(unescaped,
			func(r rune) bool { return r > 0x7f || !isBase64(byte(r)) }) {
			if len(line) >= minLineBytes {
				variants = append(variants, line)
			}
		}
	}
	return variants
}

// MaskValues masks only the distinctive known values in text, which is a name, a path or a URL.
func (m *Masker) MaskValues(text string) string {
	if m == nil {
		return text
	}
	return maskFindings(text, mergeOverlaps(m.global.appendMatches(nil, text)))
}

// MaskText masks the findings in text, the distinctive known values, and all values of the notebook at address.
func (m *Masker) MaskText(address notebook.Address, text string) string {
	findings := FindSecrets(text)
	if m != nil {
		findings = m.local[address].appendMatches(m.global.appendMatches(findings, text), text)
	}
	return maskFindings(text, mergeOverlaps(findings))
}

// fragmentBytes is the minimum length of a secret's substring that RevealsSecret detects.
// It exceeds a prefix such as dapi or AKIA.
const fragmentBytes = 8

// RevealsSecret reports whether query contains a finding, a known value or a fragment of one, ignoring case.
// A value that is not distinctive matches only the entire query.
func (m *Masker) RevealsSecret(query string) bool {
	// A phrase escapes quotes, and a regular expression escapes punctuation.
	for _, text := range [...]string{query, strings.ReplaceAll(query, `\"`, `"`), strings.ReplaceAll(query, `\`, "")} {
		if m.MaskText(notebook.Address{}, text) != text || m.containsFragment(strings.ToLower(text)) {
			return true
		}
	}
	return false
}

func (m *Masker) containsFragment(text string) bool {
	if m == nil {
		return false
	}
	fragments := m.fragments()
	for _, size := range [...]int{fragmentBytes, 2 * fragmentBytes} {
		for i := 0; i+size <= len(text); i++ {
			if fragments[text[i:i+size]] {
				return true
			}
		}
	}
	return fragments[wholeQueryMark+strings.Trim(text, `"'`)]
}

// wholeQueryMark precedes a fragment that must match a whole query.
const wholeQueryMark = "\x00"

// collectFragments returns the lower-case substrings that identify values. A fragment that satisfies isProse requires
// 2*fragmentBytes bytes, so that the query "customer" does not match the password Customer2024!.
func collectFragments(values []string) map[string]bool {
	fragments := map[string]bool{}
	for _, value := range values {
		lower, isRandom := strings.ToLower(value), isProbablyRandom(value) && len(value) >= 20
		fragments[wholeQueryMark+lower] = true
		if !IsDistinctive(value) {
			continue
		}
		for i := 0; i+fragmentBytes <= len(lower); i++ {
			part := lower[i : i+fragmentBytes]
			if isRandom || !isProse(part) {
				fragments[part] = true
			} else if i+2*fragmentBytes <= len(lower) {
				fragments[lower[i:i+2*fragmentBytes]] = true
			}
		}
	}
	return fragments
}

// A valueSet finds many strings in one pass over a text. Unlike strings.Replacer it reports overlapping matches,
// so that masking one secret cannot expose the rest of another.
type valueSet struct {
	sorted   []string
	prefixes []uint64 // a bitset of the hashes of the first minValueBytes bytes of each value
}

// minValueBytes is the length of the shortest secret that a rule reports.
const minValueBytes = 4

func newValueSet(values []string) *valueSet {
	values = slices.DeleteFunc(values, func(value string) bool { return len(value) < minValueBytes })
	slices.Sort(values)
	set := &valueSet{sorted: slices.Compact(values)}
	set.prefixes = make([]uint64, 4*len(set.sorted))
	for _, value := range set.sorted {
		bit := set.hashPrefix(value)
		set.prefixes[bit/64] |= 1 << (bit % 64)
	}
	return set
}

func (set *valueSet) hashPrefix(text string) uint64 {
	return uint64(binary.LittleEndian.Uint32([]byte(text[:minValueBytes]))*0x9E3779B1) * uint64(len(set.prefixes)) >> 26
}

// appendMatches appends the longest value that starts at each offset of text.
func (set *valueSet) appendMatches(findings []Finding, text string) []Finding {
	if set == nil || len(set.sorted) == 0 {
		return findings
	}
	for at := 0; at+minValueBytes <= len(text); at++ {
		bit := set.hashPrefix(text[at:])
		if set.prefixes[bit/64]>>(bit%64)&1 == 0 {
			continue
		}
		n := set.matchLongestValue(text[at:])
		if n > 0 {
			findings = append(findings, Finding{Start: at, End: at + n})
			at += max(n-maxLookahead, 0) // avoids comparing a long periodic value at every period
		}
	}
	return findings
}

// matchLongestValue returns the length of the longest value that is a prefix of text, or 0.
// Any such value is also a prefix of the predecessor of text in sorted order.
func (set *valueSet) matchLongestValue(text string) int {
	for len(text) >= minValueBytes {
		i, found := slices.BinarySearch(set.sorted, text)
		if found {
			return len(text)
		}
		if i == 0 {
			break
		}
		predecessor, n := set.sorted[i-1], 0
		for n < len(predecessor) && predecessor[n] == text[n] {
			n++
		}
		text = text[:n]
	}
	return 0
}
