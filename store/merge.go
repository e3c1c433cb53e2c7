package store

import (
	"cmp"
	"slices"
	"time"

	"nbscout/store/internal/segment"
)

// A mergePolicy determines which existing segments a commit rewrites together with its new notebooks.
type mergePolicy int

const (
	mergeIfFragmented mergePolicy = iota // the policy during a sync, which avoids reindexing the same text repeatedly
	mergeByTier
	mergeAndErase
)

const (
	// maxSegmentSize limits the DataSize of a merged segment, and thus the memory usage of a merge.
	maxSegmentSize = 128 << 20
	// A segment is included in a merge unless it is over tierRatio times the total size of the merge so far, so text
	// is rewritten a few times per tier. A segment of at most smallSegmentSize is exempt from the ratio.
	tierRatio        = 4
	smallSegmentSize = 1 << 20
	// maxGrowingSegments is the number of segments under maxSegmentSize/2 that triggers a merge during a sync. It
	// limits the segments that a concurrent search reads.
	maxGrowingSegments = 12
	// maxDeadAge is less than 24 hours, so that a daily sync erases the text that the previous sync superseded.
	maxDeadAge = 20 * time.Hour
)

// selectSegments returns the indexes of the segments to merge with a batch of batchSize bytes.
func (policy mergePolicy) selectSegments(
	segments []*segment.Segment, entries []segmentEntry, batchSize int, now time.Time,
) []int {
	liveSizes, indexesBySize := make([]int, len(segments)), make([]int, len(segments))
	growingCount, rewriteIndex := 0, -1
	for i, seg := range segments {
		deadCount := seg.Dead.Count()
		indexesBySize[i] = i
		liveSizes[i] = entries[i].DataSize * (seg.NotebookCount - deadCount) / max(seg.NotebookCount, 1)
		if liveSizes[i] < maxSegmentSize/2 {
			growingCount++
		}
		isExpired := now.Sub(entries[i].DeadSince) > maxDeadAge
		if deadCount > 0 && (policy == mergeAndErase || deadCount > seg.NotebookCount/4 || isExpired) {
			rewriteIndex = i
		}
		if entries[i].Pages == 0 { // a format 1 segment, which has no parity trailer
			rewriteIndex = i
		}
	}
	if policy == mergeIfFragmented && growingCount < maxGrowingSegments {
		return nil
	}
	slices.SortFunc(indexesBySize, func(i, j int) int { return cmp.Compare(liveSizes[i], liveSizes[j]) })

	// extendGroup appends candidates to group, smallest first, until one exceeds the tier or maxSegmentSize.
	extendGroup := func(group, candidates []int, totalSize int) []int {
		for _, i := range candidates {
			if slices.Contains(group, i) {
				continue
			}
			if liveSizes[i] > max(tierRatio*totalSize, smallSegmentSize) || totalSize+liveSizes[i] > maxSegmentSize {
				break
			}
			group, totalSize = append(group, i), totalSize+liveSizes[i]
		}
		return group
	}
	switch {
	case batchSize > 0:
		return extendGroup(nil, indexesBySize, batchSize)
	case rewriteIndex >= 0 && policy != mergeIfFragmented:
		return extendGroup([]int{rewriteIndex}, indexesBySize, liveSizes[rewriteIndex])
	}
	for rank, i := range indexesBySize {
		group := extendGroup([]int{i}, indexesBySize[rank+1:], liveSizes[i])
		if len(group) > 1 {
			return group
		}
	}
	return nil
}
