package store

import (
	"context"
	"iter"
	"slices"

	"nbscout/store/internal/bitset"
	"nbscout/store/internal/planner"
	"nbscout/store/internal/segment"
	"nbscout/store/query"
)

// A Result contains all the hits of a query, as one bit per cell of the index. It is safe for concurrent use, and valid
// until its snapshot is closed.
type Result struct {
	Cells     int
	Notebooks int
	// Unknown counts the cells that were excluded because a date or a permission is unknown.
	Unknown int

	snapshot  *Snapshot
	notebooks []bitset.Set // the notebooks with a hit, indexed by segment
	cells     []bitset.Set // the matching cells, indexed by segment
	counts    [][]int32    // the hit counts, indexed by segment and notebook
}

// Search returns every hit of q. It evaluates q in parallel.
func (s *Snapshot) Search(ctx context.Context, q *query.Query) (*Result, error) {
	return s.readValue(func() (*Result, error) { return s.executeSearch(ctx, q, planner.AllCells) })
}

// SearchNotebooks returns the notebooks that contain a hit of q, in result order, and the number excluded because a
// date or a permission is unknown. It is faster than Search, since it stops at each notebook's first hit.
func (s *Snapshot) SearchNotebooks(ctx context.Context, q *query.Query) (infos []Info, unknownCount int, err error) {
	err = s.runWithPanicRecovery(func() error {
		r, err := s.executeSearch(ctx, q, planner.AllNotebooks)
		if err == nil {
			unknownCount = r.Unknown
			infos, err = s.readInfos(ctx, r.notebooks)
		}
		return err
	})
	return infos, unknownCount, err
}

// A chunk is a unit of parallel work: the notebooks [lo, hi) of one segment. lo is aligned to a bitset word, so no two
// chunks write the same word of a notebook set.
type chunk struct {
	segment, lo, hi         int
	cellCount, unknownCount int
}

func (s *Snapshot) executeSearch(ctx context.Context, q *query.Query, goal planner.Goal) (*Result, error) {
	const chunkSize = 256
	plans, err := s.newPlanner(ctx, q, goal).PlanSegments()
	if err != nil {
		return nil, err
	}
	r := &Result{snapshot: s}
	var chunks []chunk
	candidateCount := 0
	for i, seg := range s.segments {
		r.notebooks = append(r.notebooks, bitset.New(seg.NotebookCount))
		if goal == planner.AllCells {
			r.cells = append(r.cells, bitset.New(seg.CellCount))
			r.counts = append(r.counts, make([]int32, seg.NotebookCount))
		}
		for lo := 0; lo < seg.NotebookCount; lo += chunkSize {
			chunks = append(chunks, chunk{segment: i, lo: lo, hi: min(lo+chunkSize, seg.NotebookCount)})
		}
		candidateCount += plans[i].CountCandidates()
	}
	err = s.parallelFor(ctx, len(chunks), candidateCount > chunkSize/2, func(i int) {
		r.searchChunk(plans[chunks[i].segment], &chunks[i])
	})
	if err != nil {
		return nil, err
	}
	for _, c := range chunks {
		r.Cells, r.Unknown = r.Cells+c.cellCount, r.Unknown+c.unknownCount
	}
	for _, notebooks := range r.notebooks {
		r.Notebooks += notebooks.Count()
	}
	return r, nil
}

// searchChunk evaluates plan on c and adds the hits to r. If r.cells is nil, c.unknownCount counts notebooks instead
// of cells.
func (r *Result) searchChunk(plan *planner.Plan, c *chunk) {
	limit := 1
	if r.cells != nil {
		limit = -1
	}
	hits := make([]int, 0, 64)
	cellCount, unknownCount := 0, 0
	for n := plan.FindNextNotebook(c.lo); n < c.hi; n = plan.FindNextNotebook(n + 1) {
		var unknownCellCount int
		hits, unknownCellCount = plan.AppendHits(n, hits[:0], limit)
		if len(hits) > 0 {
			r.notebooks[c.segment].Add(n)
		}
		switch {
		case r.cells != nil:
			r.cells[c.segment].AddAllAtomic(hits)
			r.counts[c.segment][n] = int32(len(hits))
			cellCount, unknownCount = cellCount+len(hits), unknownCount+unknownCellCount
		case len(hits) == 0 && unknownCellCount > 0:
			unknownCount++
		}
	}
	c.cellCount, c.unknownCount = cellCount, unknownCount
}

// iterateHitCells yields the segment-relative cell index of each hit in doc, a notebook of segment i.
func (r *Result) iterateHitCells(i int, doc segment.DocRef) iter.Seq[int] {
	return func(yield func(int) bool) {
		cell := doc.Segment.Row(doc.Index).FirstCell()
		for range r.counts[i][doc.Index] {
			cell = r.cells[i].FindNext(cell)
			if !yield(cell) {
				return
			}
			cell++
		}
	}
}

// IterateHits yields every hit in result order. It stops after an error.
func (r *Result) IterateHits() iter.Seq2[Hit, error] {
	const batchSize = 256
	return func(yield func(Hit, error) bool) {
		var merger *planner.Merger
		var reader hitReader
		var batch []Hit
		for hasMore := true; hasMore; {
			batch = batch[:0]
			// The caller's loop runs outside runGuarded, so it does not block Close and its panics propagate.
			err := r.snapshot.runWithPanicRecovery(func() error {
				if merger == nil {
					merger = r.snapshot.newMerger(r.notebooks)
				}
				for hasMore && len(batch) < batchSize {
					i, doc, ok := merger.Next()
					hasMore = ok
					if ok {
						for cell := range r.iterateHitCells(i, doc) {
							batch = append(batch, reader.readHit(doc, cell))
						}
					}
				}
				return nil
			})
			if err != nil {
				yield(Hit{}, err)
				return
			}
			for _, hit := range batch {
				if !yield(hit, nil) {
					return
				}
			}
		}
	}
}

func (s *Snapshot) findHitsByKey(key uint64, keep func(segment.KeyedCell) bool) ([]Hit, error) {
	return s.readValue(func() ([]Hit, error) {
		cells := slices.Collect(s.segments.FindCellsByKey(key))
		cells = slices.DeleteFunc(cells, func(c segment.KeyedCell) bool { return !keep(c) })
		slices.SortStableFunc(cells, func(a, b segment.KeyedCell) int { return a.Compare(b.DocRef) })
		hits := make([]Hit, len(cells))
		var reader hitReader
		for i, c := range cells {
			hits[i] = reader.readHit(c.DocRef, c.Cell)
		}
		return hits, nil
	})
}

// FindCellsByKey returns every cell that has the given Key, in result order, excluding those of gone notebooks.
func (s *Snapshot) FindCellsByKey(key uint64) ([]Hit, error) {
	return s.findHitsByKey(key, func(c segment.KeyedCell) bool { return !c.Segment.Gone.Has(c.Index) })
}

// CountNotebooksByKey returns the number of notebooks, excluding gone notebooks, that contain a cell with the given
// Key.
func (s *Snapshot) CountNotebooksByKey(key uint64) (int, error) {
	return s.readValue(func() (count int, _ error) {
		var last segment.DocRef
		for c := range s.segments.FindCellsByKey(key) {
			if c.DocRef != last && !c.Segment.Gone.Has(c.Index) {
				count, last = count+1, c.DocRef
			}
		}
		return count, nil
	})
}

// ListCopies returns the hits that have the given Key, in result order.
func (r *Result) ListCopies(key uint64) ([]Hit, error) { return r.snapshot.findHitsByKey(key, r.isHit) }

// CountCopies counts the hits that have the given Key.
func (r *Result) CountCopies(key uint64) (int, error) {
	return r.snapshot.readValue(func() (count int, _ error) {
		for c := range r.snapshot.segments.FindCellsByKey(key) {
			if r.isHit(c) {
				count++
			}
		}
		return count, nil
	})
}

func (r *Result) isHit(c segment.KeyedCell) bool { return r.cells[c.SegmentIndex].Has(c.Cell) }

func (s *Snapshot) newPlanner(ctx context.Context, q *query.Query, goal planner.Goal) *planner.Planner {
	return planner.New(ctx, s.newPlannerInput(), q, goal)
}

func (s *Snapshot) newPlannerInput() planner.Input {
	return planner.Input{
		Segments: s.segments, ParallelFor: s.parallelFor,
		EvaluateFilter: s.evaluateFilter, NewPermissionPredicate: s.newPermissionPredicate,
	}
}

// FindMatchingIDs returns the IDs of the notebooks that contain a hit of q. Callers use it to partition the copies of a
// notebook by whether they contain a fix.
func (s *Snapshot) FindMatchingIDs(ctx context.Context, q *query.Query) (map[ID]bool, error) {
	return s.readValue(func() (map[ID]bool, error) {
		found, err := s.View().FindMatchingIDs(ctx, q)
		if err != nil {
			return nil, err
		}
		ids := make(map[ID]bool, found.Count())
		for id := range found.All() {
			ids[ID(id)] = true
		}
		return ids, nil
	})
}
