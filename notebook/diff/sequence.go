package diff

import (
	"iter"
	"slices"
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// A link joins item a of the left sequence to item b of the right. Lists of links ascend on both sides.
type link struct{ a, b int }

// A block is the items a0 to a1 of the left sequence and b0 to b1 of the right, ends excluded.
type block struct{ a0, a1, b0, b1 int }

func (r block) getSideLengths() (n, m int) { return r.a1 - r.a0, r.b1 - r.b0 }
func (r block) computeArea() int           { return (r.a1 - r.a0) * (r.b1 - r.b0) }

// iterateGaps yields the block before each of links with that link, and then the block after the last link with nil.
func (r block) iterateGaps(links []link) iter.Seq2[block, *link] {
	return func(yield func(block, *link) bool) {
		a, b := r.a0, r.b0
		for i := range links {
			if !yield(block{a, links[i].a, b, links[i].b}, &links[i]) {
				return
			}
			a, b = links[i].a+1, links[i].b+1
		}
		yield(block{a, r.a1, b, r.b1}, nil)
	}
}

// fillGaps returns links merged with the result of fill for each gap that has items on both sides.
func (r block) fillGaps(links []link, fill func(gap block) []link) []link {
	all := make([]link, 0, len(links))
	for gap, next := range r.iterateGaps(links) {
		if gap.computeArea() > 0 {
			all = append(all, fill(gap)...)
		}
		if next != nil {
			all = append(all, *next)
		}
	}
	return all
}

// countCrossings counts the links that l would cross.
func countCrossings(links []link, l link) int {
	beforeA := sort.Search(len(links), func(k int) bool { return links[k].a > l.a })
	beforeB := sort.Search(len(links), func(k int) bool { return links[k].b > l.b })
	return max(beforeA-beforeB, beforeB-beforeA)
}

// linkDiagonal links the items of r by position, from its start.
func (r block) linkDiagonal() []link {
	links := make([]link, min(r.getSideLengths()))
	for k := range links {
		links[k] = link{r.a0 + k, r.b0 + k}
	}
	return links
}

// computeWeightedLCS returns the ascending links of maximum total weight, preferring earlier links on a tie. A weight
// of 0 excludes a link. Each pair of items costs one call of weight and one byte of memory.
func (r block) computeWeightedLCS(weight func(a, b int) int) []link {
	const skipA, skipB, join = 0, 1, 2
	n, m := r.getSideLengths()
	choices := make([]byte, n*m)
	below, row := make([]int, m+1), make([]int, m+1)
	for i := n - 1; i >= 0; i-- {
		for j := m - 1; j >= 0; j-- {
			best, choice := below[j], byte(skipA)
			if row[j+1] > best {
				best, choice = row[j+1], skipB
			}
			w := weight(r.a0+i, r.b0+j)
			if w > 0 && below[j+1]+w >= best {
				best, choice = below[j+1]+w, join
			}
			row[j], choices[i*m+j] = best, choice
		}
		below, row = row, below
	}
	var links []link
	for i, j := 0, 0; i < n && j < m; {
		switch choices[i*m+j] {
		case join:
			links = append(links, link{r.a0 + i, r.b0 + j})
			i, j = i+1, j+1
		case skipA:
			i++
		default:
			j++
		}
	}
	return links
}

// computeWindowedLCS approximates computeWeightedLCS in linear time. It solves a window of windowSize items per side,
// keeps the first half of the links, and advances the window past them.
func (r block) computeWindowedLCS(windowSize int, weight func(a, b int) int) []link {
	var links []link
	for r.computeArea() > 0 {
		found := block{r.a0, min(r.a0+windowSize, r.a1), r.b0, min(r.b0+windowSize, r.b1)}.computeWeightedLCS(weight)
		if len(found) == 0 {
			r.a0, r.b0 = min(r.a0+windowSize, r.a1), min(r.b0+windowSize, r.b1)
			continue
		}
		links = append(links, found[:(len(found)+1)/2]...)
		r.a0, r.b0 = links[len(links)-1].a+1, links[len(links)-1].b+1
	}
	return links
}

// linkCommonPrefixAndSuffix links the equal items at the start and at the end of two sequences.
func linkCommonPrefixAndSuffix[T comparable](a, b []T) []link {
	n, m := len(a), len(b)
	head, tail := 0, 0
	for head < min(n, m) && a[head] == b[head] {
		head++
	}
	for head+tail < min(n, m) && a[n-1-tail] == b[m-1-tail] {
		tail++
	}
	return append(block{0, head, 0, head}.linkDiagonal(), block{n - tail, n, m - tail, m}.linkDiagonal()...)
}

// findUniqueAnchors links the items that occur once on each side of a block. The links ascend on the left only.
func findUniqueAnchors[T comparable](a, b []T, r block) []link {
	type occurrences struct{ inA, inB, indexB int }
	items := make(map[T]occurrences, r.a1-r.a0)
	for _, item := range a[r.a0:r.a1] {
		items[item] = occurrences{inA: items[item].inA + 1}
	}
	for j := r.b0; j < r.b1; j++ {
		if s, ok := items[b[j]]; ok {
			items[b[j]] = occurrences{s.inA, s.inB + 1, j}
		}
	}
	var anchors []link
	for i := r.a0; i < r.a1; i++ {
		s := items[a[i]]
		if s.inA == 1 && s.inB == 1 {
			anchors = append(anchors, link{i, s.indexB})
		}
	}
	return anchors
}

// findLongestIncreasingSubsequence returns the longest subsequence of links whose b indexes increase.
func findLongestIncreasingSubsequence(links []link) []link {
	var tails []int // tails[k] is the index of the lowest link that ends a subsequence of length k+1
	predecessors := make([]int, len(links))
	for i, l := range links {
		k := sort.Search(len(tails), func(k int) bool { return links[tails[k]].b > l.b })
		if k > 0 {
			predecessors[i] = tails[k-1]
		}
		if k == len(tails) {
			tails = append(tails, 0)
		}
		tails[k] = i
	}
	run := make([]link, len(tails))
	if len(tails) > 0 {
		for k, i := len(tails)-1, tails[len(tails)-1]; k >= 0; k, i = k-1, predecessors[i] {
			run[k] = links[i]
		}
	}
	return run
}

const (
	// maxExactItemCount is the item count up to which package lcs is always exact. Beyond 100 differences it solves
	// both ends and reports the middle as replaced.
	maxExactItemCount = 100
	// maxExactArea is the maximum number of item pairs for which a longer block is compared exactly, by dynamic
	// programming.
	maxExactArea = 500 * 500
)

// linkCommonItems links equal items of two sequences, in order. Long sequences are first split at the items that occur
// once on each side, as in the patience diff algorithm.
func linkCommonItems(a, b []string) []link {
	return block{0, len(a), 0, len(b)}.fillGaps(linkCommonPrefixAndSuffix(a, b), func(r block) []link {
		// Items that occur on one side only cannot be linked. Removing them makes a full rewrite take linear time.
		x, indexesA, y, indexesB := internSharedItems(a[r.a0:r.a1], b[r.b0:r.b1])
		whole := block{0, len(x), 0, len(y)}
		var anchors []link
		if len(x)+len(y) > maxExactItemCount {
			anchors = findLongestIncreasingSubsequence(findUniqueAnchors(x, y, whole))
		}
		links := whole.fillGaps(anchors, func(gap block) []link { return linkByShortestEdit(x, y, gap) })
		for k, l := range links {
			links[k] = link{r.a0 + indexesA[l.a], r.b0 + indexesB[l.b]}
		}
		return links
	})
}

// internSharedItems returns an integer ID for each item that occurs in both a and b, and its original index.
func internSharedItems(a, b []string) (x []rune, indexesA []int, y []rune, indexesB []int) {
	ids := make(map[string]rune, len(a))
	for i, item := range slices.Backward(a) {
		ids[item] = rune(i)
	}
	inB := make([]bool, len(a))
	for j, item := range b {
		if id, ok := ids[item]; ok {
			y, indexesB, inB[id] = append(y, id), append(indexesB, j), true
		}
	}
	for i, item := range a {
		id := ids[item]
		if inB[id] {
			x, indexesA = append(x, id), append(indexesA, i)
		}
	}
	return x, indexesA, y, indexesB
}

// linkByShortestEdit links equal items with Myers' algorithm, and recurses into any middle block that lcs left
// unsolved.
func linkByShortestEdit(a, b []rune, r block) []link {
	n, m := r.getSideLengths()
	if n+m > maxExactItemCount && r.computeArea() <= maxExactArea {
		return r.computeWeightedLCS(func(i, j int) int {
			if a[i] == b[j] {
				return 1
			}
			return 0
		})
	}
	var links []link
	i, j := r.a0, r.b0
	for _, d := range lcs.DiffRunes(a[r.a0:r.a1], b[r.b0:r.b1]) {
		edit := block{r.a0 + d.Start, r.a0 + d.End, r.b0 + d.ReplStart, r.b0 + d.ReplEnd}
		links = append(links, block{i, edit.a0, j, edit.b0}.linkDiagonal()...)
		if edit != r && edit.computeArea() > 1 {
			links = append(links, linkByShortestEdit(a, b, edit)...)
		}
		i, j = edit.a1, edit.b1
	}
	return append(links, block{i, r.a1, j, r.b1}.linkDiagonal()...)
}
