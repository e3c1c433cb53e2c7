package tui

import (
	"slices"
	"strings"

	"nbscout/notebook/diff"
	"nbscout/service"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// minMemberWidth is the width reserved for the address, owner, date and distance, before the drift map is sized.
const minMemberWidth = 54

func (s *familyScreen) renderView(width, height int) []render.Line {
	t := s.theme
	if s.result == nil || s.loadTask.err != nil {
		lines := []render.Line{widget.RenderTitle(t, "Copies", nil, "", width)}
		return append(lines, s.loadTask.renderPlaceholder(t, "Looking for copies", width)...)
	}
	lines := []render.Line{widget.RenderTitle(t, "Copies", t.Strong.RenderText(s.result.Base.Name), s.formatCounts(),
		width)}
	if len(s.relatives) == 0 {
		const notice = "No other notebook resembles this one or has its name. " +
			"To compare it with any other, go back, mark it with tab, and press ^d on the other."
		return append(lines, widget.RenderNotice(t.Plain, notice, width)...)
	}
	memberWidth := s.layOutColumns(width)
	lines = append(lines, render.JoinLines(s.renderHeading().FitToWidth(1+memberWidth), s.driftMap.renderRuler(t)))
	listHeight := widget.ComputeListHeight(len(s.rows), height-len(lines)-1)
	lines = append(lines, s.renderList(width, listHeight, memberWidth)...)
	lines = append(lines, s.renderSlotSummary(width))
	row := s.getSelectedRow()
	if row != nil && row.marks != nil && s.driftMap.hasCursor() && len(lines) < height-1 {
		lines = append(lines, widget.RenderPaneHeader(t, row.Address, s.describeRelation(row), width))
		lines = append(lines, s.renderPane(row, width, height-len(lines))...)
	}
	return lines
}

// layOutColumns divides width between the member columns and the drift map, and returns the member columns' width.
func (s *familyScreen) layOutColumns(width int) int {
	signWidth := renderFixSign(s.theme, s.hasFix, s.result.Base.ID).Width()
	available := width - 1 - signWidth - render.Width("‹›")
	maxReserved := max(min(minMemberWidth, available*3/4), available*2/5)
	reserved := min(s.columns.computeWidth(s.theme, available), maxReserved)
	if s.driftMap.hasCursor() {
		s.driftMap.computeLayout(available-reserved, s.isCursorInFamily())
	}
	return signWidth + s.columns.computeWidth(s.theme, available-s.driftMap.width)
}

func (s *familyScreen) formatCounts() string {
	counts := render.FormatCount(1+s.result.FamilyCount, "copy")
	if s.result.FamilyCount == 0 {
		counts = "no clone"
	}
	otherCount := len(s.relatives) - s.result.FamilyCount
	if otherCount > 0 {
		counts += " · " + render.FormatCount(otherCount, "other relative")
	}
	if s.order != relativesByDistance {
		counts += " · by " + s.order.String()
	}
	return counts
}

// renderHeading draws the family's fix count or, if there is no fix, the legend of the drift map.
func (s *familyScreen) renderHeading() render.Line {
	t := s.theme
	switch {
	case s.hasFix != nil && s.result.FamilyCount == 0:
		return t.Strong.RenderText(" looking for: ").Add(t.Accent, s.fix.Text)
	case s.hasFix != nil:
		return t.Strong.RenderText(" "+render.FormatFixCount(s.result.FamilyFixCount, "it")+": ").Add(t.Accent, s.fix.Text)
	case s.result.HasNoCode:
		return t.Warn.RenderText(" too little code to measure distances")
	}
	return renderDriftLegend(t)
}

// renderList draws the rows. The selection style ends before the drift map, whose colours it would override.
func (s *familyScreen) renderList(width, height, memberWidth int) []render.Line {
	t := s.theme
	lines := s.list.View(t, 1+memberWidth, height, s.renderMember)
	for i := range lines {
		index := s.list.Top + i
		if s.rows[index] != nil {
			lines[i] = render.JoinLines(lines[i], s.driftMap.renderRow(t, s.rows[index].marks, index == s.list.Cursor))
			continue
		}
		heading := t.Strong.RenderText("other relatives")
		if s.hasFix != nil {
			heading = heading.Add(t.Muted, " · ").Add(t.Strong, render.FormatFixCount(s.result.OtherFixCount, "it"))
		}
		lines[i] = render.JoinLines(render.RepeatSpace(1),
			t.RenderRule(heading, min(memberWidth+s.driftMap.width+1, width-1)))
	}
	return lines
}

func (s *familyScreen) renderMember(index, width int) render.Line {
	if s.rows[index] == nil {
		return nil
	}
	member := s.rows[index].Member
	if s.result.HasNoCode && index > 0 {
		member.Distance = service.DistanceUnknown
	}
	sign := renderFixSign(s.theme, s.hasFix, member.ID)
	return render.JoinLines(sign, s.columns.renderRow(s.marks, member, width-sign.Width()))
}

func (s *familyScreen) isCursorInFamily() bool {
	return s.result.FamilyCount > 0 && s.list.Cursor <= s.result.FamilyCount
}

// renderSlotSummary draws the mark counts of the cursor's slot, for the family or the other relatives, whichever
// contains the selected row.
func (s *familyScreen) renderSlotSummary(width int) render.Line {
	t, slot := s.theme, s.driftMap.cursor
	if !s.driftMap.hasCursor() || len(s.driftMap.columnSlots) == 0 {
		return nil
	}
	var countByOp [diff.Moved + 1]int
	for _, row := range s.rows {
		if row != nil && row.marks != nil && row.InFamily == s.isCursorInFamily() {
			countByOp[row.marks[slot].Op]++
		}
	}
	var notes []string
	if s.marksTask.running {
		notes = append(notes, "comparing…")
	}
	if s.driftMap.hiddenCount > 0 {
		notes = append(notes, render.FormatCount(s.driftMap.hiddenCount, "unchanged cell")+" hidden")
	}
	isOldest := func(r service.Relative) bool { return r.Oldest }
	if s.result.IsBaseOldest || slices.ContainsFunc(s.result.Relatives, isOldest) {
		notes = append(notes, "* oldest")
	}
	left := render.JoinLines(t.Strong.RenderText(" "+describeSlot(slot)+": "), renderDriftCounts(t, countByOp, slot))
	right := t.Muted.RenderText(" " + strings.Join(notes, " · ") + " ")
	legend := renderDriftLegend(t)
	if s.hasFix != nil && left.Width()+legend.Width()+right.Width() < width {
		right = render.JoinLines(legend, right) // the heading shows the fix instead of the legend
	}
	return render.AlignLeftRight(left, right.TrimToWidth(width-left.Width()-1), width)
}

func describeSlot(slot int) string {
	switch {
	case slot == 0:
		return "before the first cell"
	case service.ConvertSlotToCell(slot) == 0:
		return "after cell " + render.FormatNumber(slot/2)
	}
	return "cell " + render.FormatNumber(service.ConvertSlotToCell(slot))
}

func (s *familyScreen) describeRelation(row *relativeRow) string {
	if row == s.baseRow {
		return "the others are measured against it"
	}
	isShownInRow := func(reason string) bool { return reason == "family" || reason == "name" && row.SharedCells > 0 }
	reasons := slices.DeleteFunc(row.ListReasons(), isShownInRow)
	return render.DescribeRelation(reasons, row.SharedCells, s.result.DistinctCellCount, false)
}

func (s *familyScreen) renderPane(row *relativeRow, width, height int) []render.Line {
	cell, mark := service.ConvertSlotToCell(s.driftMap.cursor), s.getCursorMark(row)
	if cell == 0 && mark.FirstCell == 0 {
		return widget.RenderNotice(s.theme.Muted, "This copy has no extra cell here.", width)
	}
	s.pane.isFocusLine = nil
	if s.hasFix != nil {
		s.pane.isFocusLine = func(l diff.Line) bool {
			return len(s.fix.FindSpans(l.Old, "")) > 0 || len(s.fix.FindSpans(l.New, "")) > 0
		}
	}
	baseRange := service.CellRange{Address: s.result.Base.Address, First: cell, Last: cell}
	rowRange := service.CellRange{Address: row.Address, First: int(mark.FirstCell), Last: int(mark.LastCell)}
	s.pane.setRanges(baseRange, rowRange)
	return s.pane.renderView(s.theme, width, height)
}
