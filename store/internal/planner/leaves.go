package planner

import (
	"slices"
	"time"

	"nbscout/notebook"
	"nbscout/store/internal/bitset"
	"nbscout/store/internal/postings"
	"nbscout/store/internal/segment"
	"nbscout/store/query"
)

// pathCost is the cost of verifying a path, as a fraction of the cost of verifying a text.
const pathCost = 0.25

// planLeaf compiles t for the window w. It defines the semantics of each query field.
func (pl *Planner) planLeaf(w window, t *query.Term, cost postings.VerificationCost) (leaf, error) {
	g, l := w.segment, leaf{term: t}
	var err error
	switch t.Field {
	case query.Text, query.Word, query.Glob, query.Regexp:
		matcher := newTextMatcher(w, t.Pattern, cost)
		l.level, l.texts, l.predicate = perContent, matcher.candidates, pl.newTextPredicate(t, matcher)
	case query.Title:
		matcher := newTextMatcher(w, t.Pattern, cost)
		l.level, l.texts = perCell, matcher.candidates
		l.predicate = func(pos CellPosition) TriState { return FromBool(matcher.matchesText(pos.texts.Title)) }
	case query.Lang:
		kindResults := evaluateKinds(g, func(kind int) bool { return slices.Contains(t.Values, g.KindLang(kind)) })
		l.level, l.predicate = perCell, func(pos CellPosition) TriState { return kindResults[g.CellKind(pos.cell)] }
	case query.User:
		kindResults := evaluateKinds(g, func(kind int) bool { return t.Pattern.Match(g.KindEditor(kind)) })
		evaluateOwner := newFolderPredicate(g, func(folder string) bool {
			return t.Pattern.Match(notebook.FindOwner(folder))
		})
		l.level, l.predicate = perCell, func(pos CellPosition) TriState {
			return max(kindResults[g.CellKind(pos.cell)], evaluateOwner(pos))
		}
	case query.Ran:
		evaluateDate := newDatePredicate(t)
		l.level, l.predicate = perCell, func(pos CellPosition) TriState { return evaluateDate(g.CellRunTime(pos.cell)) }
	case query.After, query.Before:
		evaluateDate := newDatePredicate(t)
		l.level, l.predicate = perCell, func(pos CellPosition) TriState {
			runTime := g.CellRunTime(pos.cell)
			if runTime != 0 {
				return evaluateDate(max(runTime, g.Row(pos.Notebook).Modified()))
			}
			return evaluateDate(g.Row(pos.Notebook).Modified())
		}
	case query.Path, query.Folder:
		if !t.Pattern.Required.IsEmpty() {
			pathVerification := postings.VerificationCost{Fraction: pathCost, Limit: w.notebookCount}
			l.notebooks = g.PathPostings.FindCandidates(t.Pattern.Required, max(w.notebookCount, 1), pathVerification)
		}
		fallthrough
	default:
		l.predicate, err = pl.newNotebookPredicate(g, t)
		if l.predicate == nil && err == nil {
			return pl.planDerivedLeaf(g, t)
		}
	}
	return l, err
}

// newNotebookPredicate returns the predicate of a term on a notebook's metadata, or nil if t is another kind of term.
func (pl *Planner) newNotebookPredicate(g *segment.Segment, t *query.Term) (Predicate, error) {
	switch t.Field {
	case query.Source:
		wordResults := evaluateWords(g, t.Values)
		return func(pos CellPosition) TriState { return wordResults[g.Row(pos.Notebook).Source()] }, nil
	case query.NotebookLang:
		wordResults := evaluateWords(g, t.Values)
		return func(pos CellPosition) TriState { return wordResults[g.Row(pos.Notebook).Lang()] }, nil
	case query.Folder:
		return newFolderPredicate(g, t.Pattern.Match), nil
	case query.Path:
		return func(pos CellPosition) TriState { return FromBool(t.Pattern.Match(g.Paths.String(pos.Notebook))) }, nil
	case query.Name:
		_, extension := t.SplitExtension()
		return func(pos CellPosition) TriState {
			name := g.Names.String(pos.Notebook)
			return FromBool(t.Pattern.Match(name) || extension != "" &&
				t.MatchFileName(name, g.Paths.String(pos.Notebook), g.Words[g.Row(pos.Notebook).Lang()]))
		}, nil
	case query.Modified:
		evaluateDate := newDatePredicate(t)
		return func(pos CellPosition) TriState { return evaluateDate(g.Row(pos.Notebook).Modified()) }, nil
	case query.ReadableBy:
		return pl.input.NewPermissionPredicate(g, t.Value)
	case query.Is:
		if t.Value == "gone" {
			return func(pos CellPosition) TriState { return FromBool(g.Gone.Has(pos.Notebook)) }, nil
		}
	}
	return nil, nil
}

func (pl *Planner) newTextPredicate(t *query.Term, matcher *textMatcher) Predicate {
	q, g := pl.q, matcher.segment
	if q.ExcludedZones == 0 {
		return func(pos CellPosition) TriState {
			return FromBool(matcher.matchesText(pos.texts.Text) || matcher.matchesText(pos.texts.Title))
		}
	}
	return func(pos CellPosition) TriState {
		if q.ExcludedZones&query.Prose == 0 && matcher.matchesText(pos.texts.Title) {
			return True
		}
		if !matcher.matchesText(pos.texts.Text) {
			return False
		}
		spans := q.FindTermSpans(t, g.Text(int(pos.texts.Text)), g.KindLang(g.CellKind(pos.cell)))
		return FromBool(len(spans) > 0)
	}
}

// newDatePredicate returns a function that evaluates t on a time in Unix seconds. The time 0 yields Unknown.
func newDatePredicate(t *query.Term) func(seconds int64) TriState {
	return func(seconds int64) TriState {
		if seconds == 0 {
			return Unknown
		}
		return FromBool(t.ContainsTime(time.Unix(seconds, 0)))
	}
}

func evaluateKinds(g *segment.Segment, isMatch func(kind int) bool) []TriState {
	kinds := make([]TriState, g.KindCount())
	for kind := range kinds {
		kinds[kind] = FromBool(isMatch(kind))
	}
	return kinds
}

func evaluateWords(g *segment.Segment, values []string) []TriState {
	words := make([]TriState, len(g.Words))
	for i, word := range g.Words {
		words[i] = FromBool(slices.Contains(values, notebook.FoldName(word)))
	}
	return words
}

// newFolderPredicate returns a predicate that applies isMatch to a notebook's directory, and caches the results.
func newFolderPredicate(g *segment.Segment, isMatch func(folder string) bool) Predicate {
	matched, rejected := bitset.New(g.NotebookCount), bitset.New(g.NotebookCount)
	return func(pos CellPosition) TriState {
		folder := g.Row(pos.Notebook).Folder()
		switch {
		case rejected.Has(folder):
			return False
		case matched.Has(folder):
		case isMatch(segment.GetFolder(g.Paths.String(pos.Notebook))):
			matched.AddAtomic(folder)
		default:
			rejected.AddAtomic(folder)
			return False
		}
		return True
	}
}

func (pl *Planner) evaluateFilter(t *query.Term) (*FilterResult, error) {
	pl.filterResultsMu.Lock()
	defer pl.filterResultsMu.Unlock()
	if result, ok := pl.filterResults[t]; ok {
		return result, nil
	}
	result, err := pl.input.EvaluateFilter(pl.ctx, t)
	if err == nil {
		pl.filterResults[t] = result
	}
	return result, err
}

// planDerivedLeaf is planLeaf for a term that a derived index evaluates.
func (pl *Planner) planDerivedLeaf(g *segment.Segment, t *query.Term) (leaf, error) {
	result, err := pl.evaluateFilter(t)
	if err != nil {
		return leaf{}, err
	}
	if result.MatchNotebook != nil {
		predicate := func(pos CellPosition) TriState { return FromBool(result.MatchNotebook(g.Row(pos.Notebook).ID())) }
		return leaf{term: t, level: perNotebook, predicate: predicate}, nil
	}
	cells, notebooks := bitset.New(g.CellCount), bitset.New(g.NotebookCount)
	for _, ref := range result.Cells {
		if ref.Segment == g {
			notebooks.Add(ref.Index)
			cells.Add(g.Row(ref.Index).FirstCell() + ref.Cell)
		}
	}
	predicate := func(pos CellPosition) TriState { return FromBool(cells.Has(pos.cell)) }
	return leaf{term: t, level: perContent, notebooks: notebooks, predicate: predicate}, nil
}
