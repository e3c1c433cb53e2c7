// Package planner compiles a query to a plan for each segment, and evaluates the plans.
package planner

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"nbscout/store/internal/bitset"
	"nbscout/store/internal/postings"
	"nbscout/store/internal/segment"
	"nbscout/store/query"
)

// A search has two phases. First, the postings yield a bitset of candidate texts for each term, and from those a bitset
// of candidate notebooks for the query. Second, the notebooks are visited in order, and a candidate text is verified
// lazily, at most once, when a cell's result depends on it. The first page therefore costs about one text read per hit,
// and a notebook list about one per notebook.

// A TriState is a value of three-valued logic, where Unknown represents a missing date or permission. AND is the
// minimum of two values, and OR is the maximum.
type TriState uint8

// The values of a TriState, in ascending order.
const (
	False TriState = iota
	Unknown
	True
)

// FromBool converts ok to True or False.
func FromBool(ok bool) TriState {
	if ok {
		return True
	}
	return False
}

// A CellPosition identifies a cell of a segment. For a notebook-level predicate, only Notebook is set.
type CellPosition struct {
	Notebook, cell int
	texts          segment.CellTexts
}

// A Predicate evaluates a term at a position. It may be called from several goroutines.
type Predicate func(pos CellPosition) TriState

func newOrPredicate(predicates []Predicate) Predicate {
	if len(predicates) == 1 {
		return predicates[0]
	}
	return func(pos CellPosition) (result TriState) {
		for _, predicate := range predicates {
			result = max(result, predicate(pos))
			if result == True {
				break
			}
		}
		return result
	}
}

func evaluatePredicates(predicates []Predicate, pos CellPosition) TriState {
	result := True
	for _, predicate := range predicates {
		result = min(result, predicate(pos))
		if result == False {
			break
		}
	}
	return result
}

// A level is the data that a term's result depends on, in ascending order of evaluation cost.
type level int

const (
	perNotebook level = iota
	perCell
	perContent // the cell's content; under scope:notebook, any cell of the notebook may match
)

// A leaf is a term compiled for one segment.
type leaf struct {
	term      *query.Term
	level     level
	predicate Predicate // the term's predicate before any negation
	// texts and notebooks are the candidates for a match. A nil set is unrestricted.
	texts, notebooks bitset.Set
}

func (l *leaf) applyNegation() Predicate {
	if !l.term.Not {
		return l.predicate
	}
	return func(pos CellPosition) TriState { return True - l.predicate(pos) }
}

// A Plan is a query compiled for a window of one segment.
type Plan struct {
	segment       *segment.Segment
	window        window
	includesGone  bool
	matchesTitles bool // a cell with a title and no text can be a hit

	notebooks bitset.Set // the candidate notebooks, or nil for all notebooks
	texts     bitset.Set // the candidate texts and titles, or nil for all texts

	notebookPredicates []Predicate
	cellPredicates     []Predicate
	scopedClauses      [][]leaf // the clauses evaluated per notebook under scope:notebook
}

// A Goal specifies how many hits the caller requests, which bounds the useful amount of index filtering.
type Goal int

// The values of Goal request one hit per notebook, or every hit.
const (
	AllNotebooks Goal = iota
	AllCells
)

// A Planner builds the plans for one search.
type Planner struct {
	ctx   context.Context
	input Input
	q     *query.Query
	goal  Goal
	// clauses is ordered with non-text clauses first, because their candidate notebook count determines how many
	// posting lists are read for the text clauses.
	clauses []query.Clause
	// filterResults caches Input.EvaluateFilter, whose result covers all segments.
	filterResults   map[*query.Term]*FilterResult
	filterResultsMu sync.Mutex
}

// New returns a Planner for q.
func New(ctx context.Context, input Input, q *query.Query, goal Goal) *Planner {
	pl := &Planner{ctx: ctx, input: input, q: q, goal: goal, filterResults: map[*query.Term]*FilterResult{}}
	for _, hasTextTerm := range []bool{false, true} {
		for _, terms := range q.Clauses {
			if slices.ContainsFunc(terms, func(t query.Term) bool { return t.Field.IsText() }) == hasTextTerm {
				pl.clauses = append(pl.clauses, terms)
			}
		}
	}
	return pl
}

// PlanSegments returns a plan for the whole of each segment.
func (pl *Planner) PlanSegments() ([]*Plan, error) { return pl.planAllSegments(newFullWindow) }

// planAllSegments returns a plan for the window that selectWindow returns for each segment.
func (pl *Planner) planAllSegments(selectWindow func(*segment.Segment) window) ([]*Plan, error) {
	windows := make([]window, len(pl.input.Segments))
	for i, g := range pl.input.Segments {
		windows[i] = selectWindow(g)
	}
	return pl.planWindows(windows)
}

// ParallelPlanThreshold is the text count at which planning costs as much as scheduling a goroutine.
const ParallelPlanThreshold = 20_000

func (pl *Planner) planWindows(windows []window) ([]*Plan, error) {
	textCount := 0
	for _, w := range windows {
		textCount += w.textCount
	}
	plans, errs := make([]*Plan, len(windows)), make([]error, len(windows))
	isParallel := textCount > 2*ParallelPlanThreshold
	err := pl.input.ParallelFor(pl.ctx, len(windows), isParallel, func(i int) {
		plans[i], errs[i] = pl.planWindow(windows[i])
	})
	err = cmp.Or(err, cmp.Or(errs...))
	if err != nil {
		return nil, err
	}
	return plans, nil
}

// A clause is a query.Clause compiled for one segment.
type clause struct {
	leaves         []leaf
	level          level
	texts          bitset.Set // the candidate texts and titles, or nil for all texts
	candidateCount int        // the size of texts, or math.MaxInt32 if it is nil
}

func (pl *Planner) planWindow(w window) (*Plan, error) {
	q, g := pl.q, w.segment
	p := &Plan{segment: g, window: w, includesGone: q.IncludesGone()}
	p.matchesTitles = q.HasTerm(func(t query.Term) bool { return t.IsPositiveText() || t.Field == query.Title && !t.Not })
	clauses, cost := make([]clause, len(pl.clauses)), postings.VerifyAll
	if pl.goal == AllNotebooks {
		cost.Limit = w.notebookCount
	}
	for i, terms := range pl.clauses {
		var err error
		clauses[i], err = pl.planClause(w, terms, cost)
		if err != nil {
			return nil, err
		}
		notebooks := clauses[i].unionCandidateNotebooks(g)
		if notebooks != nil {
			p.intersectNotebooks(notebooks)
			cost.Fraction = min(float64(p.notebooks.Count())/float64(max(w.notebookCount, 1)), 1)
		}
		if clauses[i].candidateCount == 0 || cost.Fraction == 0 {
			p.notebooks = bitset.New(g.NotebookCount)
			return p, nil
		}
	}
	slices.SortStableFunc(clauses, func(a, b clause) int {
		if a.level != b.level {
			return int(a.level - b.level)
		}
		return a.candidateCount - b.candidateCount
	})
	for _, c := range clauses {
		p.addClause(c, q.NotebookScope)
		p.intersectNotebooks(c.findNotebooksByText(w, p.notebooks))
	}
	if q.ExcludedZones != 0 && !q.HasTerm(query.Term.IsPositiveText) {
		p.cellPredicates = append(p.cellPredicates, func(pos CellPosition) TriState {
			return FromBool(q.HasZone(g.Text(int(pos.texts.Text)), g.KindLang(g.CellKind(pos.cell))))
		})
	}
	return p, pl.ctx.Err()
}

func (pl *Planner) planClause(w window, terms query.Clause, cost postings.VerificationCost) (clause, error) {
	c := clause{leaves: make([]leaf, len(terms)), candidateCount: math.MaxInt32}
	hasCandidateTexts := true
	for i := range terms {
		l, err := pl.planLeaf(w, &terms[i], cost)
		if err != nil {
			return c, err
		}
		c.leaves[i], c.level = l, max(c.level, l.level)
		hasCandidateTexts = hasCandidateTexts && l.texts != nil && !l.term.Not
	}
	if hasCandidateTexts {
		c.texts = c.leaves[0].texts
		if len(terms) > 1 {
			c.texts = bitset.New(w.textCount)
			for _, l := range c.leaves {
				c.texts.Union(l.texts)
			}
		}
		c.candidateCount = c.texts.Count()
	}
	return c, nil
}

func (p *Plan) addClause(c clause, notebookScope bool) {
	if notebookScope && c.level == perContent {
		p.scopedClauses = append(p.scopedClauses, c.leaves)
		return
	}
	predicates := make([]Predicate, len(c.leaves))
	for i := range c.leaves {
		predicates[i] = c.leaves[i].applyNegation()
	}
	if c.level == perNotebook {
		p.notebookPredicates = append(p.notebookPredicates, newOrPredicate(predicates))
		return
	}
	p.cellPredicates = append(p.cellPredicates, newOrPredicate(predicates))
	if p.texts == nil {
		p.texts = c.texts
	}
}

func (p *Plan) intersectNotebooks(notebooks bitset.Set) {
	switch {
	case notebooks == nil:
	case p.notebooks == nil:
		p.notebooks = notebooks
	default:
		p.notebooks.Intersect(notebooks)
	}
}

// unionCandidateNotebooks returns the union of the leaves' candidate notebooks, which path and reference terms have. It
// returns nil if a leaf is negated or has no candidate set.
func (c *clause) unionCandidateNotebooks(g *segment.Segment) bitset.Set {
	if slices.ContainsFunc(c.leaves, func(l leaf) bool { return l.notebooks == nil || l.term.Not }) {
		return nil
	}
	notebooks := bitset.New(g.NotebookCount)
	for _, l := range c.leaves {
		notebooks.Union(l.notebooks)
	}
	return notebooks
}

// findNotebooksByText returns the notebooks that contain one of c.texts, or nil if the lookup would cost more than
// visiting the notebooks in remaining.
func (c *clause) findNotebooksByText(w window, remaining bitset.Set) bitset.Set {
	maxLookupCount := w.notebookCount / 2 // above this text count, the lookup excludes few notebooks
	if remaining != nil {
		maxLookupCount = min(maxLookupCount, 2*remaining.Count())
	}
	if c.texts == nil || c.candidateCount > maxLookupCount {
		return nil
	}
	notebooks := bitset.New(w.segment.NotebookCount)
	for text := range c.texts.All() {
		notebooks.UnionGaps(w.segment.NotebooksByText.Bytes(text))
	}
	return notebooks
}
