package refs

import (
	"slices"
	"strings"
)

// A findingList accumulates one notebook's findings and converts them to mentions.
type findingList struct {
	found []finding // the findings, in cell order
	kept  []finding // the reusable buffer of deduplicateFindings
}

// deduplicateFindings returns the findings without duplicates, and without deferred
// references to the temporary views in views.
func (l *findingList) deduplicateFindings(views map[string]bool) []finding {
	isView := func(f finding) bool { return f.deferred && views[strings.ToLower(f.unqualifiedName)] }
	found := slices.DeleteFunc(l.found, isView)
	kept := l.kept[:0]
	for len(found) > 0 {
		n := 1
		for n < len(found) && found[n].Cell == found[0].Cell {
			n++
		}
		kept, found = appendDistinctItems(kept, found[:n]), found[n:]
	}
	l.kept = kept
	return kept
}

// appendDistinctItems appends the findings in cell to kept, omitting those that a more specific finding subsumes.
func appendDistinctItems(kept, cell []finding) []finding {
	type key struct {
		kind   Kind
		name   string
		access Access
	}
	if len(cell) == 1 {
		return append(kept, cell[0])
	}
	best := make(map[key]int, len(cell))
	for i, f := range cell {
		k := key{f.Kind, f.Name, f.Access}
		if j, seen := best[k]; !seen || cell[j].Via != "" && f.Via == "" || cell[j].standalone && !f.standalone {
			best[k] = i
		}
	}
	for i, f := range cell {
		if best[key{f.Kind, f.Name, f.Access}] != i {
			continue
		}
		if f.Access == Unknown {
			_, read := best[key{f.Kind, f.Name, Read}]
			_, written := best[key{f.Kind, f.Name, Write}]
			extendsPath := func(g finding) bool {
				return g.Kind == Path && len(g.Name) > len(f.Name) && strings.HasPrefix(g.Name, f.Name)
			}
			if read || written || f.standalone && len(cell) <= maxItems && slices.ContainsFunc(cell, extendsPath) {
				continue
			}
		}
		kept = append(kept, f)
	}
	return kept
}

func (l *findingList) buildMentions(views map[string]bool) []Mention {
	found := l.deduplicateFindings(views)
	mentions := make([]Mention, len(found))
	for i, f := range found {
		f.Name = replaceUndecodedBytes(f.Name)
		f.Dynamic, f.Name, f.Via = hasPlaceholder(f.Name), formatName(f.Name), formatName(f.Via)
		mentions[i] = f.Mention
	}
	return mentions
}
