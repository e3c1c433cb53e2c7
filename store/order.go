package store

import (
	"context"

	"nbscout/store/internal/bitset"
	"nbscout/store/internal/planner"
	"nbscout/store/internal/segment"
)

// newMerger returns an iterator, in result order, over notebookSets, which has one set per segment.
func (s *Snapshot) newMerger(notebookSets []bitset.Set) *planner.Merger {
	return planner.NewMerger(s.segments, func(i, n int) int { return notebookSets[i].FindNext(n) })
}

// readInfos returns the Info of each notebook in notebookSets, in result order. It computes the order first, so that
// the segments can be read sequentially and in parallel.
func (s *Snapshot) readInfos(ctx context.Context, notebookSets []bitset.Set) ([]Info, error) {
	ranks, count := make([][]int32, len(notebookSets)), 0
	for i, notebooks := range notebookSets {
		ranks[i] = make([]int32, 0, notebooks.Count())
	}
	for merger := s.newMerger(notebookSets); ; count++ {
		i, _, ok := merger.Next()
		if !ok {
			break
		}
		ranks[i] = append(ranks[i], int32(count))
	}
	infos := make([]Info, count)
	return infos, s.parallelFor(ctx, len(notebookSets), count > 4096, func(i int) {
		rank, arena := ranks[i], new(stringArena)
		for n := range notebookSets[i].All() {
			infos[rank[0]] = arena.readInfo(segment.DocRef{Segment: s.segments[i], Index: n})
			rank = rank[1:]
		}
	})
}
