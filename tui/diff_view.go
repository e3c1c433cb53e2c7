package tui

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"nbscout/notebook/diff"
	"nbscout/service"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// A diffStop is a change that is not folded, and the range of rows [from, to) that displays it.
type diffStop struct {
	change   diff.Change
	from, to int
}

func (s *diffScreen) resize(_, _ int) {
	if s.isLoaded() {
		s.computeLayout()
	}
}

// computeHeaderHeight returns the number of rows above the diff: the title, and the two addresses in one or two rows.
func (s *diffScreen) computeHeaderHeight() int {
	if s.renderer.Split {
		return 2
	}
	return 3
}

// computeLayout rebuilds the rows, and preserves the cursor's line and its viewport offset.
func (s *diffScreen) computeLayout() {
	width, height := s.nav.bodySize()
	s.renderer.Width, s.renderer.Split = width-1, (width >= render.SplitWidth) != s.isLayoutToggled
	oldRows, offset := s.rows, s.cursor-s.pager.Top
	s.rows = s.renderer.Layout()
	s.pager.Count, s.pager.Height = len(s.rows), max(height-s.computeHeaderHeight(), 1)
	s.findStops()
	row := 0
	if s.cursor < len(oldRows) {
		row = s.findEquivalentRow(oldRows[s.cursor])
	}
	s.pager.Top = row - offset
	s.setCursor(row)
}

// findEquivalentRow returns the index of the row that displays or folds the line of target, which is from another
// layout.
func (s *diffScreen) findEquivalentRow(target render.DiffRow) int {
	best := 0
	for i, row := range s.rows {
		if row.Cell == target.Cell && row.Line == target.Line && row.Kind == target.Kind {
			return i
		}
		isEligible := row.Kind != render.DiffText || target.Fold.Cell != render.WholeCells
		if row.Cell < target.Cell || row.Cell == target.Cell && row.Line <= target.Line && isEligible {
			best = i
		}
	}
	return best
}

func (s *diffScreen) findStops() {
	s.stops = nil
	changes := s.result.Changes
	for i, row := range s.rows {
		for len(changes) > 0 && changes[0].Cell < row.Cell {
			changes = changes[1:]
		}
		if row.Kind == render.DiffText {
			for len(changes) > 0 && changes[0].Cell == row.Cell && changes[0].To <= row.Line {
				changes = changes[1:]
			}
		}
		if len(changes) == 0 || !s.isRowOfChange(row, changes[0]) {
			continue
		}
		last := len(s.stops) - 1
		if last >= 0 && s.stops[last].change == changes[0] {
			s.stops[last].to = i + 1
		} else {
			s.stops = append(s.stops, diffStop{changes[0], i, i + 1})
		}
	}
}

// isRowOfChange reports whether row displays change. A header row displays only a change to the whole cell.
func (s *diffScreen) isRowOfChange(row render.DiffRow, change diff.Change) bool {
	if row.Cell != change.Cell || row.Kind == render.DiffFolded {
		return false
	}
	if row.Kind == render.DiffHeader {
		c := &s.result.Diff.Cells[row.Cell]
		return change.From == change.To || c.A == 0 || c.B == 0
	}
	return change.From <= row.Line && row.Line < change.To
}

// findStopAtCursor returns the index of the stop at the cursor, or else of the nearest stop in the same cell, or -1.
func (s *diffScreen) findStopAtCursor() int {
	next := sort.Search(len(s.stops), func(i int) bool { return s.stops[i].to > s.cursor })
	measureDistance := func(i int) int {
		if i < 0 || i >= len(s.stops) || s.stops[i].change.Cell != s.rows[s.cursor].Cell {
			return len(s.rows)
		}
		return max(s.stops[i].from-s.cursor, s.cursor-s.stops[i].to+1)
	}
	if measureDistance(next-1) < measureDistance(next) {
		next--
	}
	if measureDistance(next) == len(s.rows) {
		return -1
	}
	return next
}

// findInitialRow returns the row of the first change in s.anchorCell, or of that cell if it is unchanged. Without an
// anchor, it returns the first change that has s.editNumber, or else the first change.
func (s *diffScreen) findInitialRow() int {
	cells := s.result.Diff.Cells
	anchorIndex := slices.IndexFunc(cells, func(c diff.Cell) bool {
		return s.anchorCell > 0 && s.getFirstSideCell(c) == s.anchorCell
	})
	hasEdit := func(l diff.Line) bool { return slices.Contains(l.Repeats, s.editNumber) }
	isInitialStop := func(stop diffStop) bool {
		if anchorIndex < 0 && s.editNumber > 0 {
			change := stop.change
			return slices.ContainsFunc(cells[change.Cell].Lines[change.From:change.To], hasEdit)
		}
		return anchorIndex < 0 || stop.change.Cell == anchorIndex
	}
	i := slices.IndexFunc(s.stops, isInitialStop)
	if i >= 0 {
		return s.stops[i].from
	}
	return s.findEquivalentRow(render.DiffRow{Cell: anchorIndex})
}

// getFirstSideCell returns the number of c in the pair's first notebook, or 0 if that notebook lacks c.
func (s *diffScreen) getFirstSideCell(c diff.Cell) int {
	if s.isSwapped {
		return c.B
	}
	return c.A
}

func (s *diffScreen) setCursor(row int) {
	s.cursor = max(min(row, len(s.rows)-1), 0)
	margin := min(widget.ScrollMargin, (s.pager.Height-1)/2)
	s.pager.Top = min(max(s.pager.Top, s.cursor+margin+1-s.pager.Height), s.cursor-margin)
	s.pager.Scroll(0, 0)
	s.lexVisibleCells()
}

// revealRow moves the cursor to row. Unless the whole change is in the viewport, it scrolls row near the top.
func (s *diffScreen) revealRow(row int) {
	end := row + 1
	i := slices.IndexFunc(s.stops, func(stop diffStop) bool { return stop.from == row })
	if i >= 0 {
		end = s.stops[i].to
	}
	if row < s.pager.Top || end+widget.ScrollMargin > s.pager.Top+s.pager.Height {
		s.pager.Top = row - min(render.DiffContext+1, s.pager.Height/3)
	}
	s.setCursor(row)
}

// updateAnchor sets s.anchorCell to the cursor's cell, so that the next pair opens at it.
func (s *diffScreen) updateAnchor() {
	if len(s.rows) == 0 {
		return
	}
	for _, c := range slices.Backward(s.result.Diff.Cells[:s.rows[s.cursor].Cell+1]) {
		s.anchorCell = s.getFirstSideCell(c)
		if s.anchorCell > 0 {
			return
		}
	}
}

func (s *diffScreen) moveCursor(rows, pages int) {
	s.pager.Scroll(0, pages)
	s.setCursor(s.cursor + rows + pages*max(s.pager.Height-1, 1))
	s.updateAnchor()
}

func (s *diffScreen) jumpToChange(direction int) {
	i := sort.Search(len(s.stops), func(i int) bool { return s.stops[i].from > s.cursor })
	if direction < 0 {
		i = sort.Search(len(s.stops), func(i int) bool { return s.stops[i].from >= s.cursor }) - 1
	}
	if i < 0 || i == len(s.stops) {
		i = (i + len(s.stops)) % len(s.stops)
		s.nav.setStatus("Wrapped around to change %d of %d.", i+1, len(s.stops))
	}
	s.revealRow(s.stops[i].from)
	s.updateAnchor()
}

func (s *diffScreen) isOnClosedFold() bool {
	return len(s.rows) > 0 && s.rows[s.cursor].Kind == render.DiffFolded
}

func (s *diffScreen) toggleFold() {
	if len(s.rows) == 0 || s.rows[s.cursor].Fold == (render.DiffFold{}) {
		s.nav.setStatus("The cursor is not on a fold. Press Z to toggle all folds.")
		return
	}
	fold := s.rows[s.cursor].Fold
	s.renderer.Toggled[fold] = !s.renderer.Toggled[fold]
	s.computeLayout()
}

func (s *diffScreen) toggleAllFolds() {
	s.renderer.Unfolded = !s.renderer.Unfolded
	clear(s.renderer.Toggled)
	s.computeLayout()
}

func (s *diffScreen) listVisibleRows() []render.DiffRow {
	return s.rows[s.pager.Top:min(s.pager.Top+s.pager.Height, len(s.rows))]
}

// lexVisibleCells starts a worker that tokenizes the visible cells without cached syntax tokens.
func (s *diffScreen) lexVisibleCells() {
	var unlexedCells []int
	for _, row := range s.listVisibleRows() {
		if row.Kind == render.DiffText && s.renderer.Syntax[row.Cell] == nil &&
			!slices.Contains(unlexedCells, row.Cell) {
			unlexedCells = append(unlexedCells, row.Cell)
		}
	}
	if unlexedCells == nil || s.lexTask.running {
		return
	}
	d := s.result.Diff
	s.loader.startLoad(&s.lexTask, func(ctx context.Context, _ *service.Snapshot) ([]*render.DiffSyntax, error) {
		lexed := make([]*render.DiffSyntax, len(unlexedCells))
		for i, anchorIndex := range unlexedCells {
			lexed[i] = render.LexDiffCell(ctx, d, anchorIndex)
		}
		return lexed, nil
	}, func(lexed []*render.DiffSyntax) {
		for i, anchorIndex := range unlexedCells {
			s.renderer.Syntax[anchorIndex] = lexed[i]
		}
		s.lexVisibleCells()
	})
}

func (s *diffScreen) renderView(width, _ int) []render.Line {
	t := s.theme
	if !s.isLoaded() || s.loadTask.err != nil {
		title := []render.Line{widget.RenderTitle(s.theme, "Diff", nil, "", width)}
		switch {
		case len(s.pairs) > 0:
			return append(title, s.loadTask.renderPlaceholder(s.theme, "Comparing", width)...)
		case s.relativesTask.running || s.relativesTask.err != nil:
			return append(title, s.relativesTask.renderPlaceholder(s.theme, "Looking for copies", width)...)
		}
		const notice = "This notebook has no copy to compare it with. " +
			"Go back, mark it with tab, and press ^d on any other."
		return append(title, widget.RenderNotice(t.Plain, notice, width)...)
	}
	summary := t.RenderDiffStat(s.result.Stat)
	if s.result.Stat.IsEqual() {
		summary = t.Success.RenderText("no differences")
	}
	summary = render.JoinLines(renderIgnoreLabel(t, s.opts), summary)
	lines := []render.Line{widget.RenderTitle(t, "Diff", summary, s.formatPosition(), width)}
	lines = append(lines, s.renderAddresses(width)...)
	for i, row := range s.listVisibleRows() {
		marker := render.RepeatSpace(1)
		if s.pager.Top+i == s.cursor {
			marker = t.Accent.RenderText("▌")
		}
		lines = append(lines, render.JoinLines(marker, s.renderer.DrawRow(row)))
	}
	return lines
}

func (s *diffScreen) formatPosition() string {
	var parts []string
	if s.loadTask.slow || s.relativesTask.slow {
		parts = append(parts, "comparing…")
	} else if len(s.stops) > 0 {
		n := sort.Search(len(s.stops), func(i int) bool { return s.stops[i].from > s.cursor })
		parts = append(parts, fmt.Sprintf("change %d/%d", max(n, 1), len(s.stops)))
	}
	if len(s.pairs) > 1 {
		noun := "copy"
		if s.folders != nil {
			noun = "pair"
		}
		parts = append(parts, fmt.Sprintf("%s %d/%d", noun, s.pairIndex+1, len(s.pairs)))
	}
	return strings.Join(parts, " · ")
}

func (s *diffScreen) renderAddresses(width int) []render.Line {
	t := s.theme
	if s.renderer.Split {
		width = s.renderer.ColumnWidth() + 1
	}
	var names []render.Line
	var addresses render.PathFrequencies
	for _, info := range s.result.Sides {
		addresses.Add(info.Address)
	}
	for i, sign := range [...]render.Line{
		t.SelectOpStyle(diff.Removed).RenderText(" - "), t.SelectOpStyle(diff.Added).RenderText(" + "),
	} {
		info, name, age := s.result.Sides[i], t.Muted.RenderText("no such notebook"), render.Line(nil)
		ago := render.FormatAge(info.Modified, time.Now())
		if ago != "" && width >= 60 {
			age = t.Muted.RenderText("  " + ago)
		}
		if info.Path != "" {
			name = s.marks.renderDistinctAddress(&addresses, info, width-4-age.Width())
		}
		names = append(names, render.JoinLines(sign, name, age))
	}
	if s.renderer.Split {
		return []render.Line{render.JoinLines(names[0].FitToWidth(width), names[1])}
	}
	return names
}
