package render

// Diffs use no background colours, which are unreadable if the terminal's background is misdetected. The gutter's sign
// and colour show a line's Op, changed words are in reverse video, and other text keeps its syntax colour.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"nbscout/notebook"
	"nbscout/notebook/diff"
)

// DiffSyntax is the token classes of both versions of a cell.
type DiffSyntax struct {
	syntax [newSide + 1]Syntax
	starts [newSide + 1][]int32 // the byte offset of each line in the lexed text
}

// LexDiffCell tokenizes both versions of d.Cells[k]. It calls TokenizeCode, which is slow.
func LexDiffCell(ctx context.Context, d *diff.Diff, k int) *DiffSyntax {
	c, out := &d.Cells[k], &DiffSyntax{}
	var texts [newSide + 1]strings.Builder
	for _, s := range [...]diffSide{oldSide, newSide} {
		for i := range c.Lines {
			out.starts[s] = append(out.starts[s], int32(texts[s].Len()))
			l := &c.Lines[i]
			if existsOnSide(l, s) && !l.IsTitle() {
				texts[s].WriteString(getTextOnSide(l, s) + "\n")
			}
		}
		cell := getCellOnSide(d, c, s)
		switch {
		case cell == nil || ctx.Err() != nil:
		case s == newSide && c.Notes == nil && texts[oldSide].String() == texts[s].String():
			out.syntax[s] = out.syntax[oldSide]
		default:
			out.syntax[s] = TokenizeCode(ctx, texts[s].String(), cell.Lang)
		}
	}
	return out
}

// sliceLineTokens returns the tokens of line i on side s, with offsets relative to the start of the line.
func (d *DiffSyntax) sliceLineTokens(s diffSide, i, length int) Syntax {
	if d == nil {
		return nil
	}
	all, start := d.syntax[s], d.starts[s][i]
	var lineTokens Syntax
	for _, t := range all[sort.Search(len(all), func(k int) bool { return all[k].end > start }):] {
		lineTokens = append(lineTokens, token{t.end - start, t.class})
		if int(t.end-start) >= length {
			break
		}
	}
	return lineTokens
}

func getCellOnSide(d *diff.Diff, c *diff.Cell, s diffSide) *notebook.Cell {
	switch {
	case s == oldSide && c.A > 0:
		return &d.A.Cells[c.A-1]
	case s == newSide && c.B > 0:
		return &d.B.Cells[c.B-1]
	}
	return nil
}

func getTextOnSide(l *diff.Line, s diffSide) string {
	if s == oldSide {
		return l.Old
	}
	return l.New
}

// DrawRow renders one of the rows that Layout returned.
func (v *DiffView) DrawRow(row DiffRow) Line {
	switch row.Kind {
	case DiffHeader:
		return v.drawHeader(&v.Diff.Cells[row.Cell])
	case DiffFolded:
		return v.drawFold(row.Fold)
	}
	l := &v.Diff.Cells[row.Cell].Lines[row.Line]
	if v.Split {
		return v.joinColumns(v.drawText(row, oldSide, oldSide), v.drawText(row, newSide, newSide))
	}
	return v.drawText(row, v.listRowSides(row, l)[0], oldSide, newSide)
}

func (v *DiffView) joinColumns(left, right Line) Line {
	return JoinLines(left.FitToWidth(v.ColumnWidth()), v.Theme.Muted.RenderText("│"), right)
}

// A cachedLine stores the wrapped rows of the line last drawn on one side, so that a long line is wrapped only once.
type cachedLine struct {
	line   *diff.Line
	syntax *DiffSyntax
	parts  []Line
}

// drawText renders side s of row, preceded by the line numbers of numberedSides.
func (v *DiffView) drawText(row DiffRow, s diffSide, numberedSides ...diffSide) Line {
	l, syntax := &v.Diff.Cells[row.Cell].Lines[row.getLineIndex(s)], v.Syntax[row.Cell]
	if v.lineCache[s].line != l || v.lineCache[s].syntax != syntax {
		versions := v.buildLineVersions(l, true)
		for _, each := range [...]diffSide{oldSide, newSide} {
			if each != s && l.Op != diff.Changed {
				continue // only a changed line's word diff is shared by both sides
			}
			var tokens Syntax
			text, marks := versions[each].text, versions[each].marks
			if text == getTextOnSide(l, each) {
				tokens = syntax.sliceLineTokens(each, row.getLineIndex(s), len(text))
			}
			styled := JoinLines(v.Theme.RenderLines(text, tokens, marks, Style{FG: getSideColor(each), Attr: Reverse})...)
			v.lineCache[each] = cachedLine{l, syntax, v.wrapLine(styled, l)}
		}
	}
	var text Line
	parts := v.lineCache[s].parts
	if row.part < len(parts) {
		text = parts[row.part]
	} else if row.part > 0 {
		return nil
	}
	return JoinLines(v.drawGutter(l, s, row.part, numberedSides...), text)
}

func getSideColor(s diffSide) Color {
	if s == oldSide {
		return Red
	}
	return Green
}

// drawGutter renders the line numbers of numberedSides, and the sign of side s.
func (v *DiffView) drawGutter(l *diff.Line, s diffSide, part int, numberedSides ...diffSide) Line {
	style, sign := v.Theme.Muted, " "
	switch {
	case !existsOnSide(l, s):
		return nil
	case l.Ignored:
		sign = "~"
	case l.Op != diff.Same:
		style, sign = Style{FG: getSideColor(s), Attr: Bold}, [...]string{oldSide: "-", newSide: "+"}[s]
	}
	if v.Width == 0 {
		return style.RenderText(sign)
	}
	var numbers []byte
	for _, column := range numberedSides {
		number := ""
		n := [...]int{oldSide: l.A, newSide: l.B}[column]
		if n > 0 && part == 0 && (column == s || !l.IsDifferent()) {
			number = strconv.Itoa(n)
		}
		numbers = fmt.Appendf(numbers, "%*s ", v.digitCount, number)
	}
	if !l.IsDifferent() {
		return style.RenderText(string(numbers) + sign + " ")
	}
	return style.RenderText(string(numbers)).Add(style.Merge(Style{Attr: Reverse}), sign).Add(Style{}, " ")
}

// SelectOpStyle returns the style of a cell or a notebook with op.
func (t *Theme) SelectOpStyle(op diff.Op) Style {
	changed := t.Warn
	if changed.FG == Red { // the light theme's Warn would be confused with Removed
		changed.FG = Magenta
	}
	styles := [...]Style{
		diff.Same: t.Muted, diff.Changed: changed, diff.Added: t.Success, diff.Removed: {FG: Red}, diff.Moved: t.Accent,
	}
	return styles[op]
}

func (v *DiffView) drawHeader(c *diff.Cell) Line {
	t, oldCell, newCell := v.Theme, getCellOnSide(v.Diff, c, oldSide), getCellOnSide(v.Diff, c, newSide)
	description := t.SelectOpStyle(c.Op).RenderText(describeCellOp(c))
	label := func(number string, cell *notebook.Cell, description Line) Line {
		if cell == nil {
			return nil
		}
		line := JoinLines(t.Strong.RenderText(number), t.Muted.RenderText(" "+cell.Lang))
		for _, part := range [...]Line{description, t.Plain.RenderText(cell.Title)} {
			if len(part) > 0 {
				line = JoinLines(line, t.Muted.RenderText(" · "), part)
			}
		}
		return line
	}
	if !v.Split {
		line := label("cell "+formatCellNumbers(c), cmp.Or(newCell, oldCell), description)
		if v.Width == 0 {
			return JoinLines(t.Muted.RenderText("@@ "), line, t.Muted.RenderText(" @@"))
		}
		return t.RenderRule(line, v.Width)
	}
	left, right := label(strconv.Itoa(c.A), oldCell, nil), label(strconv.Itoa(c.B), newCell, description)
	if newCell == nil {
		left = label(strconv.Itoa(c.A), oldCell, description)
	}
	rule := func(label Line, width int) Line {
		if label == nil {
			return t.Muted.Repeat("─", width)
		}
		return t.RenderRule(label, width)
	}
	return JoinLines(rule(left, v.ColumnWidth()), t.Muted.RenderText("┼"), rule(right, v.Width-v.ColumnWidth()-1))
}

func formatCellNumbers(c *diff.Cell) string {
	if c.A == 0 || c.B == 0 || c.A == c.B {
		return strconv.Itoa(max(c.A, c.B))
	}
	return fmt.Sprintf("%d → %d", c.A, c.B)
}

func describeCellOp(c *diff.Cell) string {
	var words []string
	if c.Op != diff.Same {
		words = append(words, c.Op.String())
	}
	switch {
	case c.Moved && c.Op == diff.Changed:
		words[0] = "moved and changed"
	case c.PartOf > 0 && c.Op == diff.Added:
		words = append(words, "split from cell "+strconv.Itoa(c.PartOf))
	case c.PartOf > 0:
		words = append(words, "merged into cell "+strconv.Itoa(c.PartOf))
	}
	return strings.Join(append(words, c.Notes...), ", ")
}

func (v *DiffView) drawFold(fold DiffFold) Line {
	var repeats []int
	ignored := false
	scanLines := func(lines []diff.Line) {
		for i := range lines {
			ignored, repeats = ignored || lines[i].Ignored, append(repeats, lines[i].Repeats...)
		}
	}
	noun := "line"
	if fold.Cell == WholeCells {
		noun = "cell"
		for _, c := range v.Diff.Cells[fold.From:fold.To] {
			scanLines(c.Lines)
		}
	} else {
		scanLines(v.Diff.Cells[fold.Cell].Lines[fold.From:fold.To])
	}
	text := FormatCount(fold.To-fold.From, "unchanged "+noun)
	slices.Sort(repeats)
	if len(repeats) > 0 {
		text = FormatCount(fold.To-fold.From, noun) + ", unchanged but for " + FormatEditNumbers(slices.Compact(repeats))
	} else if ignored {
		text = FormatCount(fold.To-fold.From, noun) + ", unchanged but for what is ignored"
	}
	if v.Width == 0 {
		return v.Theme.Muted.RenderText(" ⋯ " + text)
	}
	line := JoinLines(RepeatSpace(v.digitCount+1), v.Theme.Muted.RenderText("⋯ "+text))
	if v.Split && line.Width() <= v.ColumnWidth() {
		return v.joinColumns(line, nil)
	}
	return line.TrimToWidth(v.Width)
}
