package planner

import (
	"slices"

	"nbscout/store/internal/segment"
	"nbscout/store/query"
)

// A Page selects a range of a query's hits.
type Page struct {
	Offset int
	Limit  int  // the maximum hit count, or 0 for no limit
	Fold   bool // omit a hit with the same text as an earlier hit
}

// VisitPage calls visit with each hit of page in result order. cell is an index within the segment.
func (pl *Planner) VisitPage(page Page, visit func(doc segment.DocRef, cell int)) error {
	newStartWindow := newFirstWindow
	if page.Limit == 0 || !pl.q.HasTerm(func(t query.Term) bool { return t.Field.IsText() }) {
		newStartWindow = newFullWindow
	}
	plans, err := pl.planAllSegments(newStartWindow)
	if err != nil {
		return err
	}
	seenKeys, hitCount := map[uint64]bool{}, 0
	var cells []int
	merger := NewMerger(pl.input.Segments, func(i, n int) int { return plans[i].FindNextNotebook(n) })
	for visitCount := 1; ; visitCount++ {
		i, doc, ok := merger.peek()
		if !ok || visitCount%64 == 0 && pl.ctx.Err() != nil {
			return pl.ctx.Err()
		}
		if doc.Index == plans[i].window.notebookCount {
			if err := pl.widenWindows(plans, plans[i].window, merger); err != nil {
				return err
			}
			continue
		}
		merger.advanceCursor(i, doc.Index+1)
		limit := -1
		if page.Limit > 0 && !page.Fold {
			limit = page.Offset + page.Limit - hitCount
		}
		cells, _ = plans[i].AppendHits(doc.Index, cells[:0], limit)
		for _, cell := range cells {
			if page.Fold {
				key := doc.Segment.CellKey(cell)
				if seenKeys[key] {
					continue
				}
				seenKeys[key] = true
			}
			if page.Offset > 0 {
				page.Offset--
				continue
			}
			visit(doc, cell)
			hitCount++
			if hitCount == page.Limit {
				return nil
			}
		}
	}
}

// widenWindows replaces the plan of the exhausted window with a plan for a wider window. If exhausted is large, the
// other segments' windows of similar size are nearly exhausted too, so they are widened in the same parallel step.
func (pl *Planner) widenWindows(plans []*Plan, exhausted window, merger *Merger) error {
	var widerWindows []window
	isLarge := exhausted.textCount*WindowGrowth >= ParallelPlanThreshold
	for _, p := range plans {
		w := p.window
		isSimilarSize := w.textCount < 2*exhausted.textCount && w != newFullWindow(w.segment)
		if w == exhausted || isLarge && isSimilarSize {
			widerWindows = append(widerWindows, w.widen())
		}
	}
	newPlans, err := pl.planWindows(widerWindows)
	for _, p := range newPlans {
		i := slices.Index(pl.input.Segments, p.segment)
		plans[i] = p
		merger.advanceCursor(i, merger.heads[i])
	}
	return err
}
