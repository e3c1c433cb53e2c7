package render

import (
	"path"
	"strconv"
	"strings"

	"nbscout/notebook"
	"nbscout/notebook/diff"
	"nbscout/service"
)

// opDisplayOrder is the order in which the count of each diff.Op is displayed.
var opDisplayOrder = [...]diff.Op{diff.Changed, diff.Added, diff.Removed, diff.Moved, diff.Same}

// RenderDiffStat formats s, as in "2 changed, 1 added, 14 same · +12 -3".
func (t *Theme) RenderDiffStat(s diff.Stat) Line {
	counts := t.formatOpCounts(s.Cells, diff.Op.String)
	if s.LinesAdded+s.LinesRemoved == 0 {
		return counts
	}
	return JoinLines(counts, t.Muted.RenderText(" · "), t.RenderLineCounts(s.LinesAdded, s.LinesRemoved))
}

// RenderNotebookCounts formats the number of notebook pairs with each Op.
func (t *Theme) RenderNotebookCounts(byOp [diff.Moved + 1]int) Line {
	return t.formatOpCounts(byOp, formatNotebookOp)
}

func formatNotebookOp(op diff.Op) string {
	if op == diff.Moved {
		return "renamed"
	}
	return op.String()
}

func (t *Theme) formatOpCounts(counts [diff.Moved + 1]int, name func(diff.Op) string) Line {
	var line Line
	for _, op := range opDisplayOrder {
		if counts[op] == 0 {
			continue
		}
		if line != nil {
			line = line.Add(t.Muted, ", ")
		}
		line = line.Add(t.SelectOpStyle(op), FormatNumber(counts[op])+" "+name(op))
	}
	return line
}

// RenderLineCounts formats added and removed, as in "+12 -3". It omits a count of 0.
func (t *Theme) RenderLineCounts(added, removed int) Line {
	var line Line
	if added > 0 {
		line = t.SelectOpStyle(diff.Added).RenderText("+" + FormatNumber(added))
	}
	if added > 0 && removed > 0 {
		line = JoinLines(line, RepeatSpace(1))
	}
	if removed > 0 {
		line = line.Add(t.SelectOpStyle(diff.Removed), "-"+FormatNumber(removed))
	}
	return line
}

// RenderCellStat returns the columns of the --stat row for cell c of d.
func (t *Theme) RenderCellStat(d *diff.Diff, c *diff.Cell) []Line {
	cell := getCellOnSide(d, c, newSide)
	if cell == nil {
		cell = getCellOnSide(d, c, oldSide)
	}
	return []Line{
		t.Strong.RenderText("cell " + formatCellNumbers(c)), t.Muted.RenderText(cell.Lang),
		t.SelectOpStyle(c.Op).RenderText(describeCellOp(c)),
		t.RenderLineCounts(c.CountLines()), t.Plain.RenderText(cell.Title),
	}
}

// RenderPairStatus formats the Op of p as one word, or "unreadable" if p has an error.
func (t *Theme) RenderPairStatus(p *diff.NotebookPair) Line {
	if p.Err != nil {
		return t.Error.RenderText("unreadable")
	}
	return t.SelectOpStyle(p.Op).RenderText(formatNotebookOp(p.Op))
}

// RenderPairDetails formats the error of p, or else its counts, repeated edits and previous path.
func (t *Theme) RenderPairDetails(p *diff.NotebookPair) Line {
	if p.Err != nil {
		return t.Error.RenderText(p.Err.Error())
	}
	var parts []Line
	if p.Op == diff.Changed {
		cells := 0
		for _, n := range p.Stat.Cells[diff.Changed:] {
			cells += n
		}
		parts = append(parts, t.Plain.RenderText(FormatCount(cells, "cell")),
			t.RenderLineCounts(p.Stat.LinesAdded, p.Stat.LinesRemoved))
	}
	if p.OnlyRepeats {
		parts = append(parts, t.Accent.RenderText("only "+FormatEditNumbers(p.Repeats)))
	} else if len(p.Repeats) > 0 {
		parts = append(parts, t.Muted.RenderText("with "+FormatEditNumbers(p.Repeats)))
	}
	if p.Renamed {
		oldPath := p.A.Path
		if path.Dir(oldPath) == path.Dir(p.B.Path) {
			oldPath = path.Base(oldPath)
		}
		parts = append(parts, t.Muted.RenderText("was ").Add(t.Plain, oldPath))
	}
	var line Line
	for _, part := range parts {
		if line != nil && part != nil {
			line = JoinLines(line, RepeatSpace(2))
		}
		line = JoinLines(line, part)
	}
	return line
}

// DescribeCodeFiles formats the number of plain code files in side, which are not compared.
func DescribeCodeFiles(side *service.DiffSide) string {
	count := FormatCount(side.CodeFiles.Count, "plain code file")
	if side.CodeFiles.IsUpperBound {
		count = "Up to " + count
	}
	return count + " in " + SanitizeLine(side.Label) + " not compared"
}

// FormatEditNumbers formats the numbers of repeated edits, as in "edits 1, 4".
func FormatEditNumbers(numbers []int) string {
	const maxListed = 5
	if len(numbers) == 1 {
		return "edit " + strconv.Itoa(numbers[0])
	}
	var names []string
	for _, n := range numbers[:min(len(numbers), maxListed)] {
		names = append(names, strconv.Itoa(n))
	}
	if len(numbers) > maxListed {
		return "edits " + strings.Join(names, ", ") + " and " + FormatNumber(len(numbers)-maxListed) + " more"
	}
	return "edits " + strings.Join(names, ", ")
}

// RenderEditSummary describes a repeated edit in one line.
func (t *Theme) RenderEditSummary(e *diff.Edit) Line {
	const maxWidth = 70
	removedStyle, addedStyle := t.SelectOpStyle(diff.Removed), t.SelectOpStyle(diff.Added)
	if e.Words != [2]string{} {
		word := func(style Style, text string) Line {
			if text == "" {
				return t.Muted.RenderText("(nothing)")
			}
			return style.RenderText(text).TrimToWidth(maxWidth)
		}
		return JoinLines(word(removedStyle, e.Words[0]), t.Muted.RenderText(" → "), word(addedStyle, e.Words[1]))
	}
	l := e.Example[0]
	if l.Op == diff.Changed {
		oldSpans, newSpans := diff.CompareWords(l.Old, l.New)
		if oldSpans != nil {
			const contextWidth = 24
			x, y := oldSpans[0], newSpans[0]
			bracket := func(style Style, open, text, end string) Line {
				if text == "" {
					return nil
				}
				return JoinLines(style.RenderText(open), style.RenderText(text).TrimToWidth(contextWidth), style.RenderText(end))
			}
			return JoinLines(t.Muted.RenderText(strings.TrimLeft(l.Old[:x[0]], " \t")).TrimLeft(contextWidth),
				bracket(removedStyle, "[-", l.Old[x[0]:x[1]], "-]"), bracket(addedStyle, "{+", l.New[y[0]:y[1]], "+}"),
				t.Muted.RenderText(l.New[y[1]:]).TrimToWidth(contextWidth))
		}
	}
	counts := t.RenderLineCounts((&diff.Cell{Lines: e.Example}).CountLines())
	for _, l := range e.Example {
		for _, text := range [...]string{l.New, l.Old} {
			text = strings.TrimSpace(text)
			if text != "" {
				return JoinLines(counts, RepeatSpace(2), t.Plain.RenderText(text).TrimToWidth(maxWidth))
			}
		}
	}
	return counts.Add(t.Muted, "  blank")
}

// BuildExampleDiff returns a diff of one cell that contains the example of the repeated edit e.
func BuildExampleDiff(e *diff.Edit) *diff.Diff {
	nb := &notebook.Notebook{Cells: []notebook.Cell{{Lang: e.Lang}}}
	return &diff.Diff{A: nb, B: nb, Cells: []diff.Cell{{Op: diff.Changed, A: 1, B: 1, Lines: e.Example}}}
}
