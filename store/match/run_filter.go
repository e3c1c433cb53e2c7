package match

import (
	"math"
	"regexp/syntax"
	"unicode"
	"unicode/utf8"
)

// A runFilter skips text for patterns without required literals. Every match of \d{4}-\d\d-\d\d contains 10 consecutive
// digits or dashes, so after any other byte the scan can advance by 10 bytes.
type runFilter struct {
	run        byteRun  // every match contains such a run
	matchBytes *byteSet // every byte of a match is in this set
}

type byteSet [256]bool

// A byteRun is at least length bytes, all in the set.
type byteRun struct {
	set    byteSet
	length int
}

// newRunFilter returns the cheapest filter for tree, or nil if none is faster than the DFA alone.
func newRunFilter(tree *syntax.Regexp) *runFilter {
	const maxParts = 64 // selecting a run takes time quadratic in the part count
	var parts []byteRun
	whole := computeByteRun(tree)
	for _, part := range flattenConcat(nil, tree) {
		if len(parts) < maxParts {
			parts = append(parts, computeByteRun(part))
		}
	}
	var best *runFilter
	bestCost := 0.4
	for first := range parts {
		var run byteRun
		for i := range parts[first:] {
			run.extendRun(&parts[first+i])
			cost := run.estimateCost()
			if cost < bestCost {
				best, bestCost = &runFilter{run: run, matchBytes: &whole.set}, cost
			}
		}
	}
	return best
}

// flattenConcat appends to parts the subexpressions that tree matches consecutively.
func flattenConcat(parts []*syntax.Regexp, tree *syntax.Regexp) []*syntax.Regexp {
	if tree.Op != syntax.OpConcat && tree.Op != syntax.OpCapture {
		return append(parts, tree)
	}
	for _, sub := range tree.Sub {
		parts = flattenConcat(parts, sub)
	}
	return parts
}

// estimateCost returns the filter's cost per byte of text, relative to a cost of 1 for the DFA alone.
func (r *byteRun) estimateCost() float64 {
	fraction := 0.0
	for c, in := range r.set {
		switch {
		case !in || 'a' <= c && c <= 'z' && r.set[c^0x20] || c < ' ' || c == '\'':
		case 'A' <= c && c <= 'Z' && !r.set[c^0x20]:
			fraction += getByteFrequency(byte(c)) / 8 // upper-case letters are rarer than lower-case letters
		default:
			fraction += getByteFrequency(byte(c))
		}
	}
	if fraction >= 0.95 || r.length == 0 {
		return math.Inf(1)
	}
	return 1/(1-fraction)/float64(r.length) + 20*math.Pow(fraction, float64(r.length))
}

func (r *byteRun) extendRun(next *byteRun) {
	for c, in := range next.set {
		r.set[c] = r.set[c] || in
	}
	r.length += next.length
}

// computeByteRun returns the set of bytes that tree can match, and its minimum match length.
func computeByteRun(tree *syntax.Regexp) (run byteRun) {
	switch tree.Op {
	case syntax.OpLiteral:
		for _, r := range tree.Rune {
			run.set.addRange(r, r)
			if tree.Flags&syntax.FoldCase == 0 {
				continue
			}
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				run.set.addRange(other, other)
			}
		}
		run.length = len(tree.Rune)
	case syntax.OpCharClass:
		for i := 0; i < len(tree.Rune); i += 2 {
			run.set.addRange(tree.Rune[i], tree.Rune[i+1])
		}
		run.length = 1
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		run.set.addRange(0, '\n'-1)
		run.set.addRange('\n'+1, unicode.MaxRune)
		run.set['\n'] = tree.Op == syntax.OpAnyChar
		run.length = 1
	}
	shortest := math.MaxInt
	for _, sub := range tree.Sub {
		part := computeByteRun(sub)
		run.extendRun(&part)
		shortest = min(shortest, part.length)
	}
	switch tree.Op {
	case syntax.OpAlternate:
		run.length = shortest
	case syntax.OpStar, syntax.OpQuest:
		run.length = 0
	}
	return run
}

func (s *byteSet) addRange(lo, hi rune) {
	if lo == hi && lo != utf8.RuneError {
		for _, c := range []byte(string(lo)) {
			s[c] = true
		}
		return
	}
	if hi >= utf8.RuneSelf {
		lo, hi = min(lo, utf8.RuneSelf), 0xff
	}
	for c := lo; c <= hi; c++ {
		s[c] = true
	}
}

// findCandidateRange returns the next rune-aligned range of text[from:] that could contain a match, or -1, -1.
func (f *runFilter) findCandidateRange(text string, from int) (lo, hi int) {
	set, length := &f.run.set, f.run.length
	for hi = from + length - 1; hi < len(text); hi += length {
		if !set[text[hi]] {
			continue
		}
		for lo = hi; lo > hi-length && set[text[lo]]; {
			lo--
		}
		if lo > hi-length {
			hi = lo
			continue
		}
		for lo++; lo > from && (f.matchBytes[text[lo-1]] || !utf8.RuneStart(text[lo])); {
			lo--
		}
		for hi < len(text) && (f.matchBytes[text[hi]] || !utf8.RuneStart(text[hi])) {
			hi++
		}
		return lo, hi
	}
	return -1, -1
}
