package simhash

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"
)

// This file handles components with many false-positive candidates, such as 10,000 notebooks generated from a short
// template, with pairwise distance 0.3. Signatures cannot distinguish 0.3 from 0.25, so LSH generates all 50 million
// pairs, and since no pair is a clone, none is skipped as connected. These notebooks differ in their low-frequency
// shingles. With each set ordered by ascending frequency, two sets within Params.Distance must share a shingle in their
// prefixes (a prefix filter), which excludes the false positives.

const (
	// prefixFilterThreshold is the number of rejected candidate pairs per notebook above which the prefix filter is
	// used. The filter costs about as much as that many comparisons.
	prefixFilterThreshold = 32
	// maxPrefixEntries bounds the shingles that one worker's filter indexes, at about 40 bytes each.
	maxPrefixEntries = 1 << 20
)

// joinByPrefixFilter calls verify for each unconnected candidate pair of input that passes the prefix filter. It
// returns false if the filter would exceed maxPrefixEntries or cannot exclude any pair.
func (u *tableUpdate) joinByPrefixFilter(
	ctx context.Context, input *joinInput, sets *setCache, verify func(x, y int32),
) bool {
	similarity := 1 - u.params.Distance
	if similarity <= 0 {
		return false
	}
	order, sizes, counts := countShingles(input, sets)
	var lists linkedLists
	heads := map[uint64]int32{}
	lastProbedBy := slices.Repeat([]int32{None}, len(order))
	for _, x := range order {
		if len(lists) > maxPrefixEntries {
			return false
		}
		if ctx.Err() != nil {
			break
		}
		// Sets are visited by ascending size, so the indexed prefix can be shorter than the probed prefix.
		probedLength := computePrefixLength(sizes[x], similarity)
		indexedLength := computePrefixLength(sizes[x], 2*similarity/(1+similarity))
		for i, shingle := range counts.sortByFrequency(sets.loadSet(input.docs[x]))[:probedLength] {
			if *counts.getCounter(shingle) == 1 {
				continue
			}
			for y := range lists.iterateUnconnectedMembers(heads[shingle], x, input.components) {
				if lastProbedBy[y] == x {
					continue
				}
				lastProbedBy[y] = x
				// This is the first shared shingle, so the overlap is at most the rest of x's set.
				minDistance := computeJaccardDistance(min(sizes[x]-i, sizes[y]), sizes[x], sizes[y])
				if minDistance <= u.params.Distance && u.bands.isCandidatePair(input.sigs[x], input.sigs[y]) {
					verify(x, y)
				}
			}
			if i < indexedLength {
				heads[shingle] = lists.push(heads[shingle], x)
			}
		}
	}
	return true
}

// computePrefixLength returns the length of the shortest prefix of a set of size shingles that intersects every subset
// of at least fraction*size shingles.
func computePrefixLength(size int, fraction float64) int {
	return min(size, size-int(math.Ceil(fraction*float64(size)-1e-9))+1)
}

// countShingles returns the indexes of input by ascending set size, the set sizes, and the shingle frequencies.
func countShingles(input *joinInput, sets *setCache) (order []int32, sizes []int, counts shingleCounts) {
	order, sizes = make([]int32, len(input.sigs)), make([]int, len(input.sigs))
	counts = make(shingleCounts, 1<<min(bits.Len(uint(len(order)))+9, 23))
	for x := range order {
		set := sets.loadSet(input.docs[x])
		order[x], sizes[x] = int32(x), len(set)
		for _, shingle := range set {
			count := counts.getCounter(shingle)
			if *count < math.MaxUint16 {
				*count++
			}
		}
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(sizes[a], sizes[b]) })
	return order, sizes, counts
}

// shingleCounts stores an upper bound on the number of sets that contain each shingle. The filter is correct for any
// shingle order, so counter collisions are harmless.
type shingleCounts []uint16

func (c shingleCounts) getCounter(shingle uint64) *uint16 { return &c[shingle&uint64(len(c)-1)] }

func (c shingleCounts) sortByFrequency(set Set) []uint64 {
	ordered := make([]uint64, len(set))
	for i, shingle := range set {
		ordered[i] = uint64(*c.getCounter(shingle))<<32 | uint64(i)
	}
	slices.Sort(ordered)
	for i, key := range ordered {
		ordered[i] = set[uint32(key)]
	}
	return ordered
}
