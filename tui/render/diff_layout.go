package render

import (
	"slices"
	"strconv"

	"nbscout/notebook/diff"
)

const (
	// SplitWidth is the minimum terminal width for the split layout. Below it, each side has under 55 columns of code.
	SplitWidth = 120
	// DiffContext is the number of unchanged lines shown around a change.
	DiffContext = 3
)

// A DiffView computes the rows of a diff, which is cheap, and renders each on demand. After changing a field, call
// Layout again. It is not safe for concurrent use.
type DiffView struct {
	Theme   *Theme
	Diff    *diff.Diff
	Width   int  // the output width; 0, for a pipe, disables line numbers and wrapping
	Split   bool // whether the two sides are drawn side by side
	Context int
	// Unfolded opens all folds by default. Toggled contains the folds whose state is the inverse of the default.
	Unfolded bool
	Toggled  map[DiffFold]bool
	// FoldRepeats folds the lines of repeated edits like unchanged lines.
	FoldRepeats bool
	// Syntax stores the result of LexDiffCell by cell index. Other cells are drawn without syntax colours.
	Syntax map[int]*DiffSyntax

	digitCount int // the number of digits in the largest line number
	rows       []DiffRow
	lineCache  [newSide + 1]cachedLine
}

// A DiffFold is the line range From to To of one cell or, if Cell is WholeCells, the cell range From to To.
// The zero value represents the absence of a fold.
type DiffFold struct{ Cell, From, To int }

// WholeCells is the value of DiffFold.Cell for a fold that spans a range of cells.
const WholeCells = -1

// A DiffRowKind is the type of a row's content.
type DiffRowKind uint8

// These constants are the values of DiffRowKind.
const (
	DiffHeader DiffRowKind = iota
	DiffFolded
	DiffText
)

// A DiffRow is one row of the screen.
type DiffRow struct {
	Kind DiffRowKind
	Cell int      // the cell's index in Diff.Cells
	Line int      // the line's index in the cell's Lines
	Fold DiffFold // the closed fold that the row replaces, or the open fold that contains it
	side diffSide
	part int // the row's index within a wrapped line
	// rightOffset is the right line's index minus Line. It is not 0 where added lines share rows with removed lines.
	rightOffset int
}

// getLineIndex returns the index of the line that r shows on side s.
func (r DiffRow) getLineIndex(s diffSide) int {
	if s == newSide {
		return r.Line + r.rightOffset
	}
	return r.Line
}

type diffSide uint8

const (
	bothSides diffSide = iota
	oldSide
	newSide
)

// Layout computes and returns the rows for the current fields of v.
func (v *DiffView) Layout() []DiffRow {
	v.rows, v.lineCache = nil, [newSide + 1]cachedLine{}
	cells, maxLineNumber := v.Diff.Cells, 10
	for k := range cells {
		n := len(cells[k].Lines)
		if n > 0 {
			maxLineNumber = max(maxLineNumber, n+1, cells[k].Lines[n-1].A, cells[k].Lines[n-1].B)
		}
	}
	v.digitCount = len(strconv.Itoa(maxLineNumber))
	for k := 0; k < len(cells); {
		end := k
		for end < len(cells) && v.isFoldableCell(&cells[end]) {
			end++
		}
		if end == k {
			v.layOutCell(k)
			k++
			continue
		}
		fold := DiffFold{WholeCells, k, end}
		if !v.isOpen(fold) {
			v.rows, k = append(v.rows, DiffRow{Kind: DiffFolded, Cell: k, Fold: fold}), end
		}
		for ; k < end; k++ {
			v.rows = append(v.rows, DiffRow{Kind: DiffHeader, Cell: k, Fold: fold})
			v.layOutLines(k, 0, len(cells[k].Lines), fold)
		}
	}
	return v.rows
}

func (v *DiffView) isOpen(fold DiffFold) bool { return v.Unfolded != v.Toggled[fold] }

func (v *DiffView) isVisibleChange(l diff.Line) bool {
	return l.IsDifferent() && (!l.OnlyRepeats || !v.FoldRepeats)
}

func (v *DiffView) isFoldableCell(c *diff.Cell) bool {
	return c.Op == diff.Same || v.FoldRepeats && !c.Moved && c.Notes == nil &&
		!slices.ContainsFunc(c.Lines, v.isVisibleChange)
}

func (v *DiffView) layOutCell(k int) {
	v.rows = append(v.rows, DiffRow{Kind: DiffHeader, Cell: k})
	lines := v.Diff.Cells[k].Lines
	nextLine := 0
	for i := 0; i < len(lines); i++ {
		start := i
		for i < len(lines) && !v.isVisibleChange(lines[i]) {
			i++
		}
		fold := DiffFold{k, start, i}
		// A moved cell without changed lines shows its first lines, to identify it.
		if start > 0 || i == len(lines) {
			fold.From += v.Context
		} else if i > 0 && lines[0].IsTitle() {
			fold.From++
		}
		if i < len(lines) {
			fold.To -= v.Context
		}
		if fold.To-fold.From < 2 {
			continue
		}
		v.layOutLines(k, nextLine, fold.From, DiffFold{})
		nextLine = fold.To
		if v.isOpen(fold) {
			v.layOutLines(k, fold.From, fold.To, fold)
		} else {
			v.rows = append(v.rows, DiffRow{Kind: DiffFolded, Cell: k, Line: fold.From, Fold: fold})
		}
	}
	v.layOutLines(k, nextLine, len(lines), DiffFold{})
}

// layOutLines adds the rows for the lines [from, to) of cell k. In the unified layout, a change's removed lines
// precede its added lines.
func (v *DiffView) layOutLines(k, from, to int, fold DiffFold) {
	lines := v.Diff.Cells[k].Lines
	for i := from; i < to; {
		if v.Split && lines[i].Op == diff.Removed && lines[i].IsDifferent() && !lines[i].IsTitle() {
			i = v.layOutReplacedLines(DiffRow{Kind: DiffText, Cell: k, Line: i, Fold: fold}, lines[:to])
			continue
		}
		if v.Split || !lines[i].IsDifferent() {
			v.layOutLine(DiffRow{Kind: DiffText, Cell: k, Line: i, Fold: fold})
			i++
			continue
		}
		start := i
		for i++; i < to && lines[i].IsDifferent() && !lines[i-1].IsTitle(); {
			i++
		}
		for _, s := range [...]diffSide{oldSide, newSide} {
			for j := start; j < i; j++ {
				if existsOnSide(&lines[j], s) {
					v.layOutLine(DiffRow{Kind: DiffText, Cell: k, Line: j, Fold: fold, side: s})
				}
			}
		}
	}
}

// layOutReplacedLines pairs the removed lines that start at row.Line with the added lines that follow them. It returns
// the index of the first line that it did not lay out.
func (v *DiffView) layOutReplacedLines(row DiffRow, lines []diff.Line) int {
	findRunEnd := func(op diff.Op, i int) int {
		for i < len(lines) && lines[i].Op == op && lines[i].IsDifferent() {
			i++
		}
		return i
	}
	added := findRunEnd(diff.Removed, row.Line)
	end, offset := findRunEnd(diff.Added, added), added-row.Line
	for ; row.Line < added; row.Line++ {
		row.rightOffset = offset
		if row.Line+offset >= end {
			row.rightOffset = 0
		}
		v.layOutLine(row)
	}
	return min(end, added+offset)
}

func existsOnSide(l *diff.Line, s diffSide) bool {
	return s == oldSide && l.Op != diff.Added || s == newSide && l.Op != diff.Removed
}

func (v *DiffView) layOutLine(row DiffRow) {
	l := &v.Diff.Cells[row.Cell].Lines[row.Line]
	if l.IsTitle() && l.Op == diff.Same {
		return // the header row shows an unchanged title
	}
	height := 1
	if v.Width > 0 {
		for _, s := range v.listRowSides(row, l) {
			l := &v.Diff.Cells[row.Cell].Lines[row.getLineIndex(s)]
			text := v.buildLineVersions(l, false)[s].text
			if Width(SanitizeLine(text)) > v.computeTextWidth() {
				height = max(height, len(v.wrapLine(v.Theme.Plain.RenderText(text), l)))
			}
		}
	}
	for row.part = range height {
		v.rows = append(v.rows, row)
	}
}

// listRowSides returns the sides of l that row shows.
func (v *DiffView) listRowSides(row DiffRow, l *diff.Line) []diffSide {
	switch {
	case v.Split:
		return []diffSide{oldSide, newSide}
	case row.side == oldSide || l.Op == diff.Removed:
		return []diffSide{oldSide}
	}
	return []diffSide{newSide}
}

// ColumnWidth returns the width of each side in the split layout, excluding the one-column separator.
func (v *DiffView) ColumnWidth() int { return (v.Width - 1) / 2 }

func (v *DiffView) computeTextWidth() int {
	if v.Split {
		return max(v.ColumnWidth()-v.digitCount-3, 2)
	}
	return max(v.Width-2*v.digitCount-4, 2)
}
