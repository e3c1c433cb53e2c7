// Package diff compares notebooks: which cells correspond, and how their lines and words differ. It ignores
// differences that the export format causes: language magics, trailing white space and empty cells.
package diff

import (
	"regexp"
	"strings"

	"nbscout/notebook"
)

// Options select additional differences to ignore. The zero value ignores none.
type Options struct {
	IgnoreSpace    bool             // ignore all white space within lines, and blank lines
	IgnoreMarkdown bool             // ignore Markdown cells
	IgnoreLines    []*regexp.Regexp // ignore the lines and titles that match any of these patterns

	unsupported unsupportedFeatures
}

// An Op classifies the difference in a cell, a line or a notebook between the left side, A, and the right side, B.
type Op uint8

// The operations. Moved is for a cell or notebook whose position or path differs and whose content is equal.
const (
	Same Op = iota
	Changed
	Added
	Removed
	Moved
)

func (op Op) String() string {
	return [...]string{"same", "changed", "added", "removed", "moved"}[op]
}

// A Pair is one aligned cell.
type Pair struct {
	Op    Op
	A, B  int  // the 1-based cell numbers; 0 on the side that lacks the cell
	Moved bool // the cell is out of order; always true if Op is Moved, and possible if Op is Changed
}

// A Cell is an aligned cell with its lines.
type Cell struct {
	Pair
	Lines []Line
	Notes []string // differences outside the text, such as "language python → scala"
	// PartOf is the cell of A that an added cell was split from, or the cell of B that a removed one was merged into.
	PartOf int
}

// A Line is one row of a side-by-side view. An added line has no A and Old, a removed one no B and New.
type Line struct {
	Op       Op
	A, B     int // the 1-based line numbers within the cell; 0 for the title
	Old, New string
	Ignored  bool // the line has only differences that Options ignores
	// MarkRepeats sets Repeats to the numbers of the line's repeated edits, and OnlyRepeats if the line has no
	// other difference.
	OnlyRepeats bool
	Repeats     []int
}

// IsDifferent reports whether the line counts as a difference.
func (l *Line) IsDifferent() bool { return l.Op != Same && !l.Ignored }

// IsTitle reports whether the line is the cell's title.
func (l *Line) IsTitle() bool { return l.A == 0 && l.B == 0 }

// A Diff is the result of comparing two notebooks.
type Diff struct {
	A, B  *notebook.Notebook
	Cells []Cell // the aligned cells in B's order, with each removed cell at its position in A

	left, right *Side
}

// CompareNotebooks aligns the cells of a and b and finds the lines that differ.
func CompareNotebooks(a, b *notebook.Notebook, opts Options) *Diff {
	opts = opts.adjustForFormats(a, b)
	left, right := PrepareSide(a, opts), PrepareSide(b, opts)
	pairs := left.AlignCells(right)
	d := &Diff{A: a, B: b, Cells: make([]Cell, len(pairs)), left: left, right: right}
	budget := workBudget(maxLinePairings)
	for i, p := range pairs {
		x, y := left.findCell(p.A), right.findCell(p.B)
		d.Cells[i] = Cell{Pair: p, Lines: compareLines(x, y, opts, &budget),
			Notes: describeMetadataChanges(left, right, x, y)}
	}
	d.markSplitsAndMerges()
	return d
}

// markSplitsAndMerges sets PartOf in each added or removed cell whose lines were all removed from, or added to, an
// adjacent changed cell.
func (d *Diff) markSplitsAndMerges() {
	for i := range d.Cells {
		if d.Cells[i].Op != Changed {
			continue
		}
		changed := &d.Cells[i]
		var removedLines, addedLines map[string]bool
		for _, step := range [...]int{-1, 1} {
			for k := i + step; 0 <= k && k < len(d.Cells) && (d.Cells[k].A == 0 || d.Cells[k].B == 0); k += step {
				if removedLines == nil {
					removedLines, addedLines = collectDifferingLines(changed)
				}
				part := &d.Cells[k]
				if part.Op == Added && containsAllLines(removedLines, d.right.findCell(part.B)) {
					part.PartOf = changed.A
				} else if part.Op == Removed && containsAllLines(addedLines, d.left.findCell(part.A)) {
					part.PartOf = changed.B
				}
			}
		}
	}
}

func collectDifferingLines(c *Cell) (removedLines, addedLines map[string]bool) {
	removedLines, addedLines = map[string]bool{"": true}, map[string]bool{"": true}
	for _, l := range c.Lines {
		if l.Op != Same {
			removedLines[strings.TrimSpace(l.Old)], addedLines[strings.TrimSpace(l.New)] = true, true
		}
	}
	return removedLines, addedLines
}

func containsAllLines(lines map[string]bool, c *cell) bool {
	for line := range strings.Lines(c.body) {
		if !lines[strings.TrimSpace(line)] {
			return false
		}
	}
	return c.body != ""
}

// A Stat counts differences.
type Stat struct {
	Cells                    [Moved + 1]int // the cell counts, indexed by Op
	LinesAdded, LinesRemoved int            // the line counts; a changed line increments both
}

// IsEqual reports whether no difference was found.
func (s Stat) IsEqual() bool { return s == Stat{Cells: [Moved + 1]int{Same: s.Cells[Same]}} }

// ComputeStat counts the cells and lines that differ.
func (d *Diff) ComputeStat() Stat {
	var s Stat
	for i := range d.Cells {
		added, removed := d.Cells[i].CountLines()
		s.Cells[d.Cells[i].Op]++
		s.LinesAdded += added
		s.LinesRemoved += removed
	}
	return s
}

// CountLines returns the number of added and removed lines in c. A changed line counts as both.
func (c *Cell) CountLines() (added, removed int) {
	for i := range c.Lines {
		l := &c.Lines[i]
		if l.IsDifferent() {
			if l.Op != Removed {
				added++
			}
			if l.Op != Added {
				removed++
			}
		}
	}
	return added, removed
}
