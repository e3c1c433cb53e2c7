package match

import (
	"reflect"
	"regexp/syntax"
	"slices"
)

// A RequiredLiterals is a condition on folded text: the text contains Text, satisfies every element of All, and
// satisfies an element of Any unless Any is empty. Every text satisfies the zero value.
type RequiredLiterals struct {
	Text string
	All  []RequiredLiterals
	Any  []RequiredLiterals
}

// IsEmpty reports whether the condition is empty, so that every text satisfies it.
func (n RequiredLiterals) IsEmpty() bool { return n.Text == "" && len(n.All) == 0 && len(n.Any) == 0 }

const (
	maxVariants   = 16 // allows the 10 variants of a digit class; each variant costs one index lookup
	maxConditions = 8  // further conditions rarely reduce the candidates
)

// A regexpInfo describes the strings that an expression matches: all their folded variants if there are at most
// maxVariants, and otherwise their required literals.
type regexpInfo struct {
	variants []string
	required RequiredLiterals
}

func findRequiredLiterals(tree *syntax.Regexp) RequiredLiterals {
	return analyzeRegexp(tree).getRequiredLiterals()
}

func (s regexpInfo) getRequiredLiterals() RequiredLiterals {
	if s.variants == nil {
		return s.required
	}
	choices := make([]RequiredLiterals, len(s.variants))
	for i, variant := range s.variants {
		choices[i].Text = string(FoldCase(nil, variant)) // concatenating folded strings can produce consecutive spaces
	}
	return requireAnyLiteral(choices)
}

func requireAnyLiteral(choices []RequiredLiterals) RequiredLiterals {
	switch {
	case slices.ContainsFunc(choices, RequiredLiterals.IsEmpty):
		return RequiredLiterals{}
	case len(choices) == 1:
		return choices[0]
	}
	return RequiredLiterals{Any: choices}
}

func analyzeRegexp(tree *syntax.Regexp) regexpInfo {
	switch tree.Op {
	case syntax.OpLiteral:
		return regexpInfo{variants: []string{string(FoldCase(nil, string(tree.Rune)))}}
	case syntax.OpCharClass:
		return analyzeCharClass(tree.Rune)
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return regexpInfo{variants: []string{""}}
	case syntax.OpConcat, syntax.OpCapture:
		return analyzeConcat(flattenConcat(nil, tree))
	case syntax.OpAlternate:
		return analyzeAlternation(tree.Sub)
	case syntax.OpPlus, syntax.OpStar, syntax.OpQuest:
		sub := analyzeRegexp(tree.Sub[0])
		onlySpace := slices.Equal(sub.variants, []string{" "}) // consecutive spaces fold to one space
		switch {
		case tree.Op == syntax.OpPlus && onlySpace:
			return sub
		case tree.Op == syntax.OpPlus:
			return regexpInfo{required: sub.getRequiredLiterals()}
		case onlySpace || tree.Op == syntax.OpQuest && sub.variants != nil:
			return regexpInfo{variants: append(sub.variants, "")}
		}
	}
	return regexpInfo{}
}

func analyzeCharClass(ranges []rune) (s regexpInfo) {
	for i := 0; i < len(ranges); i += 2 {
		for r := ranges[i]; r <= ranges[i+1]; r++ {
			variant := string(foldRune(r))
			if !slices.Contains(s.variants, variant) {
				s.variants = append(s.variants, variant)
			}
			if len(s.variants) > maxVariants {
				return regexpInfo{}
			}
		}
	}
	return s
}

func analyzeAlternation(subs []*syntax.Regexp) regexpInfo {
	var variants []string
	var choices []RequiredLiterals
	enumerable := true
	for _, sub := range subs {
		s := analyzeRegexp(sub)
		enumerable = enumerable && s.variants != nil
		variants = append(variants, s.variants...)
		choices = append(choices, s.getRequiredLiterals())
	}
	if enumerable && len(variants) <= maxVariants {
		return regexpInfo{variants: variants}
	}
	return regexpInfo{required: requireAnyLiteral(choices)}
}

// analyzeConcat enumerates the variants of each maximal run of parts within maxVariants, and requires every run.
func analyzeConcat(parts []*syntax.Regexp) regexpInfo {
	var all []RequiredLiterals
	enumerable := true
	require := func(n RequiredLiterals) {
		enumerable = false
		isDuplicate := func(other RequiredLiterals) bool { return reflect.DeepEqual(n, other) }
		if !n.IsEmpty() && len(all) < maxConditions && !slices.ContainsFunc(all, isDuplicate) {
			all = append(all, n)
		}
	}
	run := regexpInfo{variants: []string{""}}
	for _, part := range parts {
		next := analyzeRegexp(part)
		switch {
		case next.variants == nil:
			require(run.getRequiredLiterals())
			require(next.required)
			run.variants = []string{""}
		case len(run.variants)*len(next.variants) > maxVariants:
			require(run.getRequiredLiterals())
			run = next
		default:
			var joined []string
			for _, head := range run.variants {
				for _, tail := range next.variants {
					joined = append(joined, head+tail)
				}
			}
			run.variants = joined
		}
	}
	if enumerable {
		return run
	}
	require(run.getRequiredLiterals())
	return regexpInfo{required: RequiredLiterals{All: all}}
}
