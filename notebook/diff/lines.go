package diff

import (
	"strings"
)

const (
	// minLineScore is the minimum score for pairing a removed and an added line as one edited line.
	minLineScore score = 35
	// sameFirstWordWeight, for lines that share only their first word, is below the weight of any similar pair.
	// wordlessWeight, for equal lines without words, is lower still.
	sameFirstWordWeight = int(minLineScore) * int(minLineScore) * 3 / 4
	wordlessWeight      = int(minLineScore) * int(minLineScore) / 2
	// maxLinePairings bounds the line pairs scored in one diff. Beyond it, a line is scored only against a window of
	// lineWindowSize lines.
	maxLinePairings = 1_000_000
	lineWindowSize  = 16
)

type workBudget int

func (b *workBudget) tryConsume(n int) bool {
	if n > int(*b) {
		return false
	}
	*b -= workBudget(n)
	return true
}

// A cellLines stores the lines of a cell, and marks those that are compared.
type cellLines struct {
	firstNumber int // the line number of lines[0]
	lines       []string
	isCompared  []bool
	keys        []string // comparison keys of the compared lines
	keyIndexes  []int    // index in lines of each key
}

func splitCellLines(c *cell, opts Options) *cellLines {
	if c == nil || c.body == "" {
		return &cellLines{}
	}
	t := &cellLines{firstNumber: c.firstLine, lines: strings.Split(c.body, "\n")}
	n := len(t.lines)
	t.isCompared, t.keys, t.keyIndexes = make([]bool, n), make([]string, 0, n), make([]int, 0, n)
	for i := range t.lines {
		t.lines[i] = trimEnd(t.lines[i])
		if key, isCompared := opts.normalizeLine(t.lines[i]); isCompared && (key != "" || len(t.keys) > 0) {
			t.keys, t.keyIndexes = append(t.keys, key), append(t.keyIndexes, i)
		}
	}
	for len(t.keys) > 0 && t.keys[len(t.keys)-1] == "" {
		t.keys, t.keyIndexes = t.keys[:len(t.keys)-1], t.keyIndexes[:len(t.keyIndexes)-1]
	}
	for _, i := range t.keyIndexes {
		t.isCompared[i] = true
	}
	return t
}

// compareLines returns the aligned lines of a and b. Either may be nil.
func compareLines(a, b *cell, opts Options, budget *workBudget) []Line {
	x, y := splitCellLines(a, opts), splitCellLines(b, opts)
	if len(x.keys) > 0 && len(y.keys) > 0 && trimStart(x.keys[0]) == trimStart(y.keys[0]) {
		y.keys[0] = x.keys[0] // the first line's indentation is ignored, as in appendNormalizedText
	}
	equal := linkCommonItems(x.keys, y.keys)
	for k, l := range equal {
		equal[k] = link{x.keyIndexes[l.a], y.keyIndexes[l.b]}
	}
	equal = dropIsolatedMatches(x, y, equal)
	rows := appendTitle(make([]Line, 0, 1+max(len(x.lines), len(y.lines))), a, b, opts)
	for run, next := range (block{0, len(x.lines), 0, len(y.lines)}).iterateGaps(equal) {
		for gap, edited := range run.iterateGaps(linkEditedLines(x, y, run, budget)) {
			for i := gap.a0; i < gap.a1; i++ {
				rows = append(rows, Line{Op: Removed, A: x.firstNumber + i, Old: x.lines[i], Ignored: !x.isCompared[i]})
			}
			for j := gap.b0; j < gap.b1; j++ {
				rows = append(rows, Line{Op: Added, B: y.firstNumber + j, New: y.lines[j], Ignored: !y.isCompared[j]})
			}
			if edited != nil {
				rows = append(rows, newLinkedLine(x, y, *edited, !x.isCompared[edited.a]))
			}
		}
		if next != nil {
			rows = append(rows, newLinkedLine(x, y, *next, true))
		}
	}
	return rows
}

// dropIsolatedMatches removes each link between lines without words that has no adjacent link. As an anchor it could
// separate the two versions of an edited paragraph. linkEditedLines restores it if it is in order.
func dropIsolatedMatches(x, y *cellLines, equal []link) []link {
	kept := make([]link, 0, len(equal))
	for k, l := range equal {
		isIsolated := (k == 0 || equal[k-1] != link{l.a - 1, l.b - 1}) &&
			(k == len(equal)-1 || equal[k+1] != link{l.a + 1, l.b + 1})
		line := x.lines[l.a]
		if !isIsolated || line != y.lines[l.b] || len(extractFeatures(line)) > 0 {
			kept = append(kept, l)
		}
	}
	return kept
}

func newLinkedLine(x, y *cellLines, l link, ignored bool) Line {
	row := Line{Op: Same, A: x.firstNumber + l.a, B: y.firstNumber + l.b, Old: x.lines[l.a], New: y.lines[l.b]}
	if row.Old != row.New {
		row.Op, row.Ignored = Changed, ignored
	}
	return row
}

func appendTitle(rows []Line, a, b *cell, opts Options) []Line {
	var row Line
	if a != nil {
		row.Old = a.title
	}
	if b != nil {
		row.New = b.title
	}
	switch {
	case row.Old == "" && row.New == "":
		return rows
	case row.Old == row.New:
		return append(rows, row)
	case row.Old == "":
		row.Op = Added
	case row.New == "":
		row.Op = Removed
	default:
		row.Op = Changed
	}
	row.Ignored = opts.normalizeTitle(row.Old) == opts.normalizeTitle(row.New)
	return append(rows, row)
}

// linkEditedLines pairs the removed and added lines of run: first by similarity, then by position in each gap that has
// the same line count on both sides.
func linkEditedLines(x, y *cellLines, run block, budget *workBudget) []link {
	if run.computeArea() == 0 {
		return nil
	}
	var similar []link
	if run.computeArea() > 1 {
		oldFeatures, newFeatures := listLineFeatures(x.lines[run.a0:run.a1]), listLineFeatures(y.lines[run.b0:run.b1])
		weight := func(i, j int) int {
			s := computeSimilarity(oldFeatures[i-run.a0], newFeatures[j-run.b0])
			switch {
			case x.isCompared[i] != y.isCompared[j]:
			case s >= minLineScore:
				return int(s) * int(s)
			case x.lines[i] == y.lines[j]:
				return wordlessWeight
			case s > 0 && haveSameFirstWord(x.lines[i], y.lines[j]):
				return sameFirstWordWeight + int(s)
			}
			return 0
		}
		if budget.tryConsume(run.computeArea()) {
			similar = run.computeWeightedLCS(weight)
		} else {
			similar = run.computeWindowedLCS(lineWindowSize, weight)
		}
	}
	return run.fillGaps(similar, func(gap block) []link {
		n, m := gap.getSideLengths()
		if n != m {
			return nil
		}
		var links []link
		for _, l := range gap.linkDiagonal() {
			if x.isCompared[l.a] == y.isCompared[l.b] {
				links = append(links, l)
			}
		}
		return links
	})
}

// haveSameFirstWord reports whether two lines start with the same word, as two assignments to one name do.
func haveSameFirstWord(a, b string) bool {
	a, b = trimStart(a), trimStart(b)
	n, word := scanToken(a)
	m, _ := scanToken(b)
	return word && a[:n] == b[:m]
}

// maxScoredLineBytes is the length of the prefix of a line that is scored.
const maxScoredLineBytes = 400

func listLineFeatures(lines []string) [][]uint32 {
	sets := make([][]uint32, len(lines))
	for i, line := range lines {
		sets[i] = extractFeatures(line[:min(len(line), maxScoredLineBytes)])
	}
	return sets
}
