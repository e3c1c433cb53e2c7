package diff

// Aligning cells
//
// Anchoring on identical cells and pairing the cells between the anchors fails on real copies: one moved identical
// cell misaligns twenty edited ones, and a "---" cell matches any other. Therefore identical and similar cells are
// weighted in one longest common subsequence (LCS), and lower thresholds apply only to the cells it leaves unmatched:
//
//  1. A cell whose text occurs once on each side is linked only to that occurrence.
//  2. The weighted LCS of the pairs that score at least minAnchorScore gives the anchors.
//  3. Other pairs from step 1, and unmatched cells that score at least minMovedScore, are moves.
//  4. Between two anchors, pairs that score at least minGapScore are linked, such as a stub and its solution.
//  5. Unmatched cells that score at least minNearbyScore and cross at most maxNearbyCrossings links are moves.
//  6. Unmatched duplicate cells are moves.
//  7. A gap with the same sequence of languages on both sides is linked by position: a rewrite or a translation.

import "nbscout/notebook"

const (
	minAnchorScore score = 45
	minMovedScore  score = 65
	minNearbyScore score = 30
	minGapScore    score = 15
	// maxNearbyCrossings is the maximum number of in-order links that a link at minNearbyScore may cross.
	maxNearbyCrossings = 2
	// bestMatchMargin excludes a pair from the anchors if one of its cells has a match that scores this much higher,
	// so that step 3 can link that match.
	bestMatchMargin score = 25
	// maxMatrixSize bounds the cell pairs in a scoreMatrix, at one byte each. Larger blocks are split.
	maxMatrixSize = 2500 * 2500
)

// AlignNotebooks pairs the cells of a and b without comparing their lines. Empty and ignored cells are omitted. The
// pairs are in b's order, with each removed cell at its position in a.
func AlignNotebooks(a, b *notebook.Notebook, opts Options) []Pair {
	return PrepareSide(a, opts).AlignCells(PrepareSide(b, opts))
}

// AlignCells is AlignNotebooks for sides prepared with the same options.
func (s *Side) AlignCells(right *Side) []Pair {
	opts := s.opts.adjustForFormats(s.nb, right.nb)
	s, right = s.prepareWithOptions(opts), right.prepareWithOptions(opts)
	al := aligner{a: s.cells, b: right.cells, keysA: s.listKeys(), keysB: right.listKeys()}
	al.matchOfA, al.matchOfB = newUnmatchedIndexes(len(al.a)), newUnmatchedIndexes(len(al.b))
	whole := block{0, len(al.a), 0, len(al.b)}
	inOrder := whole.fillGaps(linkCommonPrefixAndSuffix(al.keysA, al.keysB), func(middle block) []link {
		al.addLinks(findUniqueAnchors(al.keysA, al.keysB, middle))
		links := al.linkSimilarCells(middle)
		al.linkMovedDuplicates(middle)
		return middle.fillGaps(links, al.linkRewrittenCells)
	})
	al.addLinks(inOrder)

	pairs := make([]Pair, 0, max(len(al.a), len(al.b)))
	for gap, next := range whole.iterateGaps(inOrder) {
		for i := gap.a0; i < gap.a1; i++ {
			if al.matchOfA[i] == unmatched {
				pairs = append(pairs, Pair{Op: Removed, A: al.a[i].number})
			}
		}
		for j := gap.b0; j < gap.b1; j++ {
			i := al.matchOfB[j]
			if i != unmatched {
				pairs = append(pairs, newPair(s, right, link{i, j}, true))
			} else {
				pairs = append(pairs, Pair{Op: Added, B: al.b[j].number})
			}
		}
		if next != nil {
			pairs = append(pairs, newPair(s, right, *next, false))
		}
	}
	return pairs
}

func newPair(left, right *Side, l link, moved bool) Pair {
	a, b := left.cells[l.a], right.cells[l.b]
	p := Pair{Op: Same, A: a.number, B: b.number, Moved: moved}
	if a.key != b.key || describeMetadataChanges(left, right, a, b) != nil {
		p.Op = Changed
	} else if moved {
		p.Op = Moved
	}
	return p
}

func (s *Side) listKeys() []uint64 {
	keys := make([]uint64, len(s.cells))
	for i, c := range s.cells {
		keys[i] = c.key
	}
	return keys
}

const unmatched = -1

func newUnmatchedIndexes(n int) []int {
	matches := make([]int, n)
	for i := range matches {
		matches[i] = unmatched
	}
	return matches
}

// A matching stores, for each item of each side, the index of its match or unmatched. Its links may cross.
type matching struct{ matchOfA, matchOfB []int }

func (p *matching) isAvailable(l link) bool {
	return p.matchOfA[l.a] == unmatched && p.matchOfB[l.b] == unmatched
}

// addLink adds l if both of its items are unmatched.
func (p *matching) addLink(l link) {
	if p.isAvailable(l) {
		p.matchOfA[l.a], p.matchOfB[l.b] = l.b, l.a
	}
}

func (p *matching) addLinks(links []link) []link {
	for _, l := range links {
		p.addLink(l)
	}
	return links
}

type aligner struct {
	matching
	a, b         []*cell
	keysA, keysB []uint64
}

// linkSimilarCells runs steps 2 to 5 on r, and returns the links that are in order.
func (al *aligner) linkSimilarCells(r block) []link {
	if r.computeArea() > maxMatrixSize {
		a, b := (r.a0+r.a1)/2, (r.b0+r.b1)/2
		anchors := findLongestIncreasingSubsequence(findUniqueAnchors(al.keysA, al.keysB, r))
		if len(anchors) > 1 {
			a, b = anchors[len(anchors)/2].a, anchors[len(anchors)/2].b
		}
		return append(al.linkSimilarCells(block{r.a0, a, r.b0, b}), al.linkSimilarCells(block{a, r.a1, b, r.b1})...)
	}
	matrix := al.computeScores(r)
	anchors := al.addLinks(r.computeWeightedLCS(func(i, j int) int {
		s := matrix.getScore(i, j)
		if s < minAnchorScore || s+bestMatchMargin < max(matrix.bestA[i-r.a0], matrix.bestB[j-r.b0]) {
			return 0
		}
		// The score is squared, so that one high score outweighs two low ones. The length term breaks ties: of two
		// swapped cells, the shorter is reported as moved.
		return int(s)*int(s) + min(len(al.a[i].body), 1000)/10
	}))
	al.linkMovedEditedCells(matrix, func(_ link, s score) bool { return s >= minMovedScore })
	inOrder := r.fillGaps(anchors, func(gap block) []link {
		return al.addLinks(gap.computeWeightedLCS(func(i, j int) int {
			s := matrix.getScore(i, j)
			if s >= minGapScore && al.isAvailable(link{i, j}) {
				return int(s) * int(s)
			}
			return 0
		}))
	})
	al.linkMovedEditedCells(matrix, func(l link, s score) bool {
		return s >= minNearbyScore && countCrossings(inOrder, l) <= maxNearbyCrossings
	})
	return inOrder
}

// A scoreMatrix stores the score of every pair of cells in a block, and the maximum of each row and column.
type scoreMatrix struct {
	block
	scores       []score
	bestA, bestB []score
}

func (matrix *scoreMatrix) getScore(i, j int) score {
	return matrix.scores[(i-matrix.a0)*(matrix.b1-matrix.b0)+j-matrix.b0]
}

func (matrix *scoreMatrix) setScore(i, j int, s score) {
	i, j = i-matrix.a0, j-matrix.b0
	matrix.scores[i*(matrix.b1-matrix.b0)+j] = s
	matrix.bestA[i], matrix.bestB[j] = max(matrix.bestA[i], s), max(matrix.bestB[j], s)
}

func (al *aligner) computeScores(r block) *scoreMatrix {
	n, m := r.getSideLengths()
	matrix := &scoreMatrix{block: r, scores: make([]score, n*m), bestA: make([]score, n), bestB: make([]score, m)}
	unmatchedA, unmatchedB := listUnmatchedItems(al.matchOfA, r.a0, r.a1), listUnmatchedItems(al.matchOfB, r.b0, r.b1)
	if len(unmatchedA) > 0 && len(unmatchedB) > 0 {
		computeSimilarities(listCellFeatures(al.a, unmatchedA), listCellFeatures(al.b, unmatchedB),
			func(x, y int, s score) {
				i, j := unmatchedA[x], unmatchedB[y]
				if isMarkdown(al.a[i]) != isMarkdown(al.b[j]) && s < minMovedScore {
					return // Markdown often repeats the identifiers of adjacent code
				}
				matrix.setScore(i, j, min(s, identicalScore-5))
			})
	}
	for i := r.a0; i < r.a1; i++ {
		for j := r.b0; j < r.b1; j++ {
			if al.keysA[i] == al.keysB[j] && (al.matchOfA[i] == j || al.isAvailable(link{i, j})) {
				matrix.setScore(i, j, identicalScore)
			}
		}
	}
	return matrix
}

func isMarkdown(c *cell) bool { return c.Lang == notebook.Markdown }

func listUnmatchedItems(matches []int, from, to int) []int {
	var indexes []int
	for i := from; i < to; i++ {
		if matches[i] == unmatched {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func listCellFeatures(cells []*cell, indexes []int) [][]uint32 {
	sets := make([][]uint32, len(indexes))
	for k, i := range indexes {
		sets[k] = cells[i].loadFeatures()
	}
	return sets
}

// linkMovedEditedCells links each unmatched cell to its highest-scoring unmatched cell for which isAccepted is true,
// unless the two are identical.
func (al *aligner) linkMovedEditedCells(matrix *scoreMatrix, isAccepted func(link, score) bool) {
	var candidates []candidate
	unmatchedB := listUnmatchedItems(al.matchOfB, matrix.b0, matrix.b1)
	for _, i := range listUnmatchedItems(al.matchOfA, matrix.a0, matrix.a1) {
		var best candidate
		for _, j := range unmatchedB {
			s := matrix.getScore(i, j)
			if int(s) > best.rank && isAccepted(link{i, j}, s) {
				best = candidate{link{i, j}, int(s)}
			}
		}
		if best.rank > 0 && best.rank < int(identicalScore) {
			candidates = append(candidates, best)
		}
	}
	linkByRank(candidates, al.addLink)
}

// linkMovedDuplicates links the unmatched identical cells of r, in order of occurrence.
func (al *aligner) linkMovedDuplicates(r block) {
	linkEqualElements(&al.matching, listUnmatchedItems(al.matchOfA, r.a0, r.a1),
		listUnmatchedItems(al.matchOfB, r.b0, r.b1),
		func(i int) uint64 { return al.keysA[i] }, func(j int) uint64 { return al.keysB[j] })
}

// linkRewrittenCells runs step 7 on gap. Links that were added as moves but are in order within gap are returned as
// in-order links.
func (al *aligner) linkRewrittenCells(gap block) []link {
	var inside []link
	for i := gap.a0; i < gap.a1; i++ {
		j := al.matchOfA[i]
		if gap.b0 <= j && j < gap.b1 {
			inside = append(inside, link{i, j})
		}
	}
	return gap.fillGaps(findLongestIncreasingSubsequence(inside), func(r block) []link {
		unmatchedA, unmatchedB := listUnmatchedItems(al.matchOfA, r.a0, r.a1), listUnmatchedItems(al.matchOfB, r.b0, r.b1)
		if len(unmatchedA) != len(unmatchedB) {
			return nil
		}
		links := make([]link, len(unmatchedA))
		for k := range links {
			links[k] = link{unmatchedA[k], unmatchedB[k]}
			if al.a[unmatchedA[k]].Lang != al.b[unmatchedB[k]].Lang {
				return nil
			}
		}
		return links
	})
}
