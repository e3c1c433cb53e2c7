package match

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A pattern that is not ASCII is converted to Normalization Form C (NFC) and matched against the NFC of a text.
// The postings index the text as stored, so the pattern's required literals are expanded to every equivalent form.

// combiningLeadByte is the first byte of U+0300 to U+033F, the marks that compose with ASCII characters.
const combiningLeadByte = 0xcc

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

// composesWithNext reports whether NFC merges the ASCII character text[end-1] with a mark that follows it.
func composesWithNext(text string, end int) bool {
	if end == len(text) || text[end] != combiningLeadByte || text[end-1] >= utf8.RuneSelf {
		return false
	}
	sequence := text[end-1:]
	return norm.NFC.String(sequence[:norm.NFC.NextBoundaryInString(sequence, true)])[0] != sequence[0]
}

// isNormalizedSpan reports whether NFC leaves text[start:end] unchanged within text.
func isNormalizedSpan(text string, start, end int) bool {
	isBoundary := func(offset int) bool {
		return offset == len(text) || norm.NFC.PropertiesString(text[offset:]).BoundaryBefore()
	}
	return isBoundary(start) && isBoundary(end) && norm.NFC.IsNormalString(text[start:end])
}

// mapSpans converts spans, which are ordered byte ranges of the NFC of text, to byte ranges of text.
// A span that starts or ends within a sequence that NFC changes is extended to cover that sequence.
func mapSpans(text string, spans [][2]int) [][2]int {
	var stored, normalized [2]int // the byte range of the current sequence in text and in its NFC
	unchanged := true
	mapOffset := func(offset, side int) int {
		for normalized[1] < offset+1-side && stored[1] < len(text) {
			rest := text[stored[1]:]
			sequence := rest[:norm.NFC.NextBoundaryInString(rest, true)]
			composed := norm.NFC.String(sequence)
			stored = [2]int{stored[1], stored[1] + len(sequence)}
			normalized = [2]int{normalized[1], normalized[1] + len(composed)}
			unchanged = composed == sequence
		}
		switch {
		case offset >= normalized[1]:
			return stored[1]
		case offset <= normalized[0]:
			return stored[0]
		case unchanged:
			return stored[0] + offset - normalized[0]
		}
		return stored[side]
	}
	var mapped [][2]int
	for _, span := range spans {
		start, end := mapOffset(span[0], 0), mapOffset(span[1], 1)
		last := len(mapped) - 1
		if last >= 0 && start < mapped[last][1] {
			mapped[last][1] = end
		} else {
			mapped = append(mapped, [2]int{start, end})
		}
	}
	return mapped
}

// expandRequiredLiterals converts a condition on the NFC of a text to a condition on the text as stored.
func expandRequiredLiterals(required RequiredLiterals) RequiredLiterals {
	expanded := expandText(required.Text)
	for _, part := range required.All {
		expanded.All = append(expanded.All, expandRequiredLiterals(part))
	}
	if len(required.Any) > 0 {
		choices := make([]RequiredLiterals, len(required.Any))
		for i, part := range required.Any {
			choices[i] = expandRequiredLiterals(part)
		}
		expanded.All = append(expanded.All, requireAnyLiteral(choices))
	}
	return expanded
}

// expandText returns a condition that a text meets if the fold of its NFC contains folded. Either the text's own
// fold contains folded, or it contains a source (see findSources) of one rune and each other rune or a source of it.
// The condition grows linearly with folded, whereas the number of equivalent strings grows exponentially.
func expandText(folded string) RequiredLiterals {
	var parts []RequiredLiterals
	var allSources []string
	hasMark, runStart := false, 0
	appendRun := func(end int) {
		if runStart < end {
			parts = append(parts, RequiredLiterals{Text: folded[runStart:end]})
		}
	}
	for offset, r := range folded {
		sources, isMark := findSources(r)
		if len(sources) == 0 && !isMark {
			continue
		}
		appendRun(offset)
		runStart = offset + utf8.RuneLen(r)
		if isMark { // canonical reordering can separate a mark from any precomposed character
			hasMark = true
			continue
		}
		allSources = append(allSources, sources...)
		parts = append(parts, requireAnyText(append(sources, string(r))))
	}
	if runStart == 0 {
		return RequiredLiterals{Text: folded}
	}
	appendRun(len(folded))
	parts = parts[:min(len(parts), 2*maxConditions)]
	if hasMark {
		return RequiredLiterals{All: parts}
	}
	// The sources are first: an index of NFC text contains no source, so evaluation short-circuits.
	return RequiredLiterals{Any: []RequiredLiterals{
		{Text: folded}, {All: slices.Insert(parts, 0, requireAnyText(allSources))},
	}}
}

func requireAnyText(texts []string) RequiredLiterals {
	slices.Sort(texts)
	var choices []RequiredLiterals
	for _, text := range slices.Compact(texts) {
		choices = append(choices, RequiredLiterals{Text: text})
	}
	return requireAnyLiteral(choices)
}

// findSources returns folded runes, one of which a text contains if NFC produces the folded rune r from other runes.
// isMark reports that r, in some case, has a non-zero combining class; the sources are then incomplete.
func findSources(r rune) (sources []string, isMark bool) {
	appendSource := func(source rune) {
		folded := foldRune(source)
		if folded != r {
			sources = append(sources, string(folded))
		}
	}
	for variant := unicode.SimpleFold(r); ; variant = unicode.SimpleFold(variant) {
		isMark = isMark || norm.NFC.PropertiesString(string(variant)).CCC() != 0
		for offset, component := range norm.NFD.String(string(variant)) {
			if offset > 0 {
				appendSource(component)
			}
			for _, excluded := range getExclusions()[component] {
				appendSource(excluded)
			}
		}
		if variant == r {
			return sources, isMark
		}
	}
}

// exclusionRanges contains every rune that NFC replaces (Unicode's Full_Composition_Exclusion property).
var exclusionRanges = [][2]rune{
	{0x0340, 0x0387}, {0x0958, 0x0b5d}, {0x0f43, 0x0fb9}, {0x1f71, 0x2001}, {0x2126, 0x212b}, {0x2329, 0x232a},
	{0x2adc, 0x2adc}, {0xf900, 0xfb4e}, {0x1d15e, 0x1d1c0}, {0x2f800, 0x2fa1d},
}

// getExclusions maps a rune to those that NFC replaces and that have it as first component or as a starter.
var getExclusions = sync.OnceValue(func() map[rune][]rune {
	exclusions := map[rune][]rune{}
	for _, bounds := range exclusionRanges {
		for r := bounds[0]; r <= bounds[1]; r++ {
			properties := norm.NFC.PropertiesString(string(r))
			if properties.Decomposition() == nil || norm.NFC.QuickSpanString(string(r)) > 0 {
				continue
			}
			for offset, component := range string(properties.Decomposition()) {
				if offset == 0 || norm.NFC.PropertiesString(string(component)).CCC() == 0 {
					exclusions[component] = append(exclusions[component], r)
				}
			}
		}
	}
	return exclusions
})
