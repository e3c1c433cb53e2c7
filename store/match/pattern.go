// Package match finds literals and regular expressions in text, which it copies only if it needs normalization. It also
// computes the folded literals that every matching text contains, for index lookups.
package match

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A Pattern is a compiled literal or regular expression. It is safe for concurrent use.
type Pattern struct {
	// Required is the condition that every matching text satisfies once folded.
	Required RequiredLiterals
	// Exact reports that a text matches if and only if the folded text contains the one required literal.
	Exact bool
	// ExactUnless, if not empty, limits Exact to the texts that do not contain these two bytes once folded.
	ExactUnless string

	normalizes bool // the pattern is in NFC, and is matched against the NFC of a text
	literal    *literal

	getRegexp func() *regexp.Regexp
	dfas      sync.Pool
	filter    *runFilter
}

// Options control how a literal is compared. Both kinds of quote, and all runs of white space, are always equal.
type Options struct {
	MatchCase bool
	Word      bool // the match must not start or end between two letters, digits or underscores
}

// CompileLiteral returns a pattern that finds text, which is not empty, in any canonically equivalent form.
func CompileLiteral(text string, opts Options) *Pattern {
	p := &Pattern{Exact: opts == Options{}, normalizes: !isASCII(text)}
	text = norm.NFC.String(text)
	folded := string(FoldCase(nil, text))
	p.Required, p.literal = RequiredLiterals{Text: folded}, newLiteral(text, opts)
	if p.normalizes {
		p.Required = expandText(folded)
		_, lastSize := utf8.DecodeLastRuneInString(text)
		isCaseless := strings.ToLower(text) == strings.ToUpper(text)
		p.Exact = p.Exact && p.Required.Text != "" && isCaseless && lastSize == len(text) &&
			norm.NFC.PropertiesString(text).BoundaryAfter()
	} else if folded != "" {
		p.ExactUnless = string([]byte{folded[len(folded)-1], combiningLeadByte})
	}
	return p
}

// CompileRegexp returns a pattern for an RE2 expression in which ^ and $ match at line ends.
// An ASCII expr is matched against text as stored, and a non-ASCII expr against the NFC of the text.
func CompileRegexp(expr string, matchCase bool) (*Pattern, error) {
	normalizes := !isASCII(expr)
	expr = norm.NFC.String(expr)
	flags, prefix := syntax.Perl&^syntax.OneLine, "(?m)"
	if !matchCase {
		flags, prefix = flags|syntax.FoldCase, "(?mi)"
	}
	tree, err := syntax.Parse(expr, flags)
	if err != nil {
		return nil, err
	}
	tree = tree.Simplify()
	prog, err := syntax.Compile(tree)
	if err != nil {
		return nil, err
	}
	if len(prog.Inst) > maxInstructions {
		return nil, &syntax.Error{Code: syntax.ErrLarge, Expr: expr}
	}
	required := findRequiredLiterals(tree)
	if normalizes {
		required = expandRequiredLiterals(required)
	}
	return &Pattern{
		Required:   required,
		normalizes: normalizes,
		getRegexp:  sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(prefix + expr) }),
		dfas:       sync.Pool{New: func() any { return newDFA(prog) }},
		filter:     newRunFilter(tree),
	}, nil
}

// maxInstructions bounds the matching cost per character. A UUID pattern compiles to about 40 instructions.
const maxInstructions = 10_000

// Match reports whether text contains a match. It returns false for an empty text.
func (p *Pattern) Match(text string) bool {
	if !p.normalizes {
		return p.matchVerbatim(text)
	}
	if p.literal == nil {
		return p.matchVerbatim(norm.NFC.String(text))
	}
	start, end := p.literal.findMatch(text, 0)
	if start >= 0 && isNormalizedSpan(text, start, end) {
		return true
	}
	normalized := norm.NFC.String(text)
	return (start >= 0 || normalized != text) && p.matchVerbatim(normalized)
}

// matchVerbatim is Match without normalization of text.
func (p *Pattern) matchVerbatim(text string) bool {
	if text == "" {
		return false
	}
	if p.literal != nil {
		start, _ := p.literal.findMatch(text, 0)
		return start >= 0
	}
	for from := 0; from < len(text); {
		lo, hi := from, len(text)
		if p.filter != nil {
			lo, hi = p.filter.findCandidateRange(text, from)
			if lo < 0 {
				return false
			}
		}
		d := p.dfas.Get().(*dfa)
		found := d.matchRange(text, lo, hi)
		p.dfas.Put(d)
		if found {
			return true
		}
		from = hi
	}
	return false
}

// FindCandidateOffset returns the first offset at or after from that may be within a match, or -1. It ignores word
// boundaries, so text may be a concatenation of short texts: each one that matches contains such an offset.
func (p *Pattern) FindCandidateOffset(text string, from int) int {
	if p.literal == nil || p.normalizes {
		return from
	}
	return p.literal.findCandidate(text, from)
}

// FindSpans returns the byte ranges of the matches in text, in order and without overlap.
func (p *Pattern) FindSpans(text string) [][2]int {
	if p.normalizes && !norm.NFC.IsNormalString(text) {
		return mapSpans(text, p.findVerbatimSpans(norm.NFC.String(text)))
	}
	return p.findVerbatimSpans(text)
}

func (p *Pattern) findVerbatimSpans(text string) [][2]int {
	var spans [][2]int
	if p.literal != nil {
		for start, end := p.literal.findMatch(text, 0); start >= 0; start, end = p.literal.findMatch(text, end) {
			spans = append(spans, [2]int{start, end})
		}
	} else if p.matchVerbatim(text) {
		for _, span := range p.getRegexp().FindAllStringIndex(text, -1) {
			spans = append(spans, [2]int(span))
		}
	}
	return spans
}
