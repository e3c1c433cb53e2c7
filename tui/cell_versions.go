package tui

import (
	"context"
	"fmt"
	"slices"

	"nbscout/notebook"
	"nbscout/notebook/diff"
	"nbscout/service"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// A cellVersionsScreen groups notebooks by their version of one cell, or by whether they contain one change to it.
type cellVersionsScreen struct {
	screenBase
	loadReport func(context.Context, *service.Snapshot) (*service.CellVersionReport, error)
	// isChange is true if the subject is a change. The notebook that contains it is then the right side of each diff.
	isChange    bool
	changeLines []diff.Line // the diff lines of the change, drawn above the list

	report  *service.CellVersionReport
	rows    []cellVersionRow
	columns memberColumns
	list    widget.List
	pane    cellPane
	task    task
}

// A cellVersionRow is one notebook or, if version is nil, the heading of a group.
type cellVersionRow struct {
	groupIndex int
	version    *service.CellVersion
}

// newChangeVersionsScreen groups notebooks by whether they contain change. rights[0] is the right notebook of d.
func newChangeVersionsScreen(
	base screenBase, d *diff.Diff, change diff.Change, rights []service.Info,
) *cellVersionsScreen {
	s := &cellVersionsScreen{screenBase: base, isChange: true}
	s.changeLines = d.Cells[change.Cell].Lines[change.From:change.To]
	s.pane.isFocusLine = func(line diff.Line) bool {
		return slices.ContainsFunc(s.changeLines, func(changed diff.Line) bool {
			return changed.New != "" && changed.New == line.New || changed.Old != "" && changed.Old == line.Old
		})
	}
	s.loadReport = func(ctx context.Context, snap *service.Snapshot) (*service.CellVersionReport, error) {
		return snap.Clones().FindChangeVersions(ctx, d, change, rights)
	}
	s.reloadData()
	return s
}

// newCellVersionsScreen lists the versions of the cell of sel. For family, see service.RelativesRequest.
func newCellVersionsScreen(base screenBase, sel selection, family map[notebook.Address]bool) *cellVersionsScreen {
	s := &cellVersionsScreen{screenBase: base}
	var originalCell *notebook.Cell // locates the cell after a sync has renumbered it
	nb, err := base.loader.snapshot().Notebooks().Read(sel.notebook.ID)
	if err == nil && sel.cell <= len(nb.Cells) {
		originalCell = &nb.Cells[sel.cell-1]
	}
	s.loadReport = func(ctx context.Context, snap *service.Snapshot) (*service.CellVersionReport, error) {
		_, current, err := snap.Notebooks().ReadCurrentVersion(sel.notebook.Address)
		if err != nil {
			return nil, err
		}
		number := sel.cell
		if originalCell != nil {
			number = findSameCell(current, originalCell, number-1) + 1
		}
		return snap.Clones().FindCellVersions(ctx, current, number, family)
	}
	s.reloadData()
	return s
}

func (s *cellVersionsScreen) name() string { return "Who has it" }

func (s *cellVersionsScreen) isBusy() bool { return s.report == nil && s.task.running }

func (s *cellVersionsScreen) loadVisibleContent() { s.pane.loadVisibleContent(s.loader) }

func (s *cellVersionsScreen) close() {
	s.task.cancel()
	s.pane.task.cancel()
}

func (s *cellVersionsScreen) reloadData() { s.loader.startLoad(&s.task, s.loadReport, s.setReport) }

// setReport displays report and preserves the selection. Initially it selects the first notebook whose status is not
// diff.HasChange.
func (s *cellVersionsScreen) setReport(report *service.CellVersionReport) {
	selected := s.selection().notebook.Address
	s.report, s.rows, s.columns = report, nil, memberColumns{}
	for groupIndex, group := range report.Groups {
		s.rows = append(s.rows, cellVersionRow{groupIndex: groupIndex})
		for i := range group.Versions {
			s.rows = append(s.rows, cellVersionRow{groupIndex, &group.Versions[i]})
			s.columns.addMember(group.Versions[i].Info)
		}
	}
	s.list.Skip = func(i int) bool { return s.rows[i].version == nil }
	s.list.SetCount(len(s.rows))
	index := slices.IndexFunc(s.rows, func(row cellVersionRow) bool {
		return row.version != nil && row.version.Address == selected
	})
	if index < 0 {
		index = slices.IndexFunc(s.rows, func(row cellVersionRow) bool {
			return row.version != nil && row.version.Status != diff.HasChange
		})
	}
	s.list.MoveTo(max(index, 0))
}

func (s *cellVersionsScreen) selection() selection {
	if !s.list.HasSelection() {
		return selection{}
	}
	version := s.rows[s.list.Cursor].version
	return selection{version.Info, version.Cell}
}

func (s *cellVersionsScreen) listBindings() []widget.Binding {
	hasSelection := s.list.HasSelection
	hasGroups := func() bool { return s.list.HasSelection() && len(s.report.Groups) > 1 }
	return slices.Concat([]widget.Binding{
		{
			Keys: getDiffKeys(s.marks), Label: "diff", Help: "Compare this notebook with the one that has it",
			Enabled: hasSelection, Run: s.openDiff,
		},
		{Keys: "o", Label: "open", Help: "Open the notebook at the cell", Enabled: hasSelection, Run: s.openSelection},
		{
			Keys: "n", Label: "next group", Help: "To the next group", Enabled: hasGroups,
			Run: func() { s.jumpToGroup(1) },
		},
		{Keys: "N p", Help: "To the previous group", Enabled: hasGroups, Run: func() { s.jumpToGroup(-1) }},
		{
			Keys: "A", Label: "mark group", Help: "Mark every notebook of the group", Enabled: hasSelection,
			Run: s.markGroup,
		},
	}, widget.NewPaneBindings(s.pane.scrollRows), s.list.ListBindings())
}

func (s *cellVersionsScreen) openSelection() {
	sel := s.selection()
	s.nav.openNotebook(sel.notebook, sel.cell)
}

// openDiff opens the diff of the reference notebook and the selected one at the subject cell. Each other row becomes an
// additional pair of that diff screen.
func (s *cellVersionsScreen) openDiff() {
	reference := s.report.Reference
	var others []service.Info
	pairIndex := 0
	for i, row := range s.rows {
		if i == s.list.Cursor {
			pairIndex = len(others)
		}
		if row.version != nil && row.version.Address != reference.Address {
			others = append(others, row.version.Info)
		}
	}
	if len(others) == 0 {
		s.nav.setStatus("A diff requires 2 notebooks, but the list contains 1. Press o to open it.")
		return
	}
	next := newDiffScreen(s.screenBase, reference.Info, others, pairIndex%len(others), reference.Cell)
	if s.isChange {
		next.swapSides()
	}
	s.nav.push(next)
}

func (s *cellVersionsScreen) jumpToGroup(direction int) {
	groupCount := len(s.report.Groups)
	groupIndex := (s.rows[s.list.Cursor].groupIndex + direction + groupCount) % groupCount
	s.list.MoveTo(slices.Index(s.rows, cellVersionRow{groupIndex: groupIndex}) + 1)
}

func (s *cellVersionsScreen) markGroup() {
	versions := s.report.Groups[s.rows[s.list.Cursor].groupIndex].Versions
	s.marks.notebooks = make([]service.Info, len(versions))
	for i, version := range versions {
		s.marks.notebooks[i] = version.Info
	}
	s.nav.setStatus("Marked %s. M clears the marks.", render.FormatCount(len(versions), "notebook"))
}

func (s *cellVersionsScreen) renderView(width, height int) []render.Line {
	t := s.theme
	if s.report == nil || s.task.err != nil {
		lines := []render.Line{widget.RenderTitle(t, "Who has it", nil, "", width)}
		return append(lines, s.task.renderPlaceholder(t, "Comparing the copies", width)...)
	}
	lines := []render.Line{widget.RenderTitle(t, "Who has it", t.Strong.RenderText(s.formatSummary()), "", width)}
	lines = append(lines, s.renderSubject(width, height/5)...)
	listHeight := widget.ComputeListHeight(len(s.rows), height-len(lines))
	lines = append(lines, s.list.View(t, width, listHeight, s.renderRow)...)
	if len(lines) >= height-1 || !s.list.HasSelection() {
		return lines
	}
	selected, reference := s.rows[s.list.Cursor].version, s.report.Reference
	left := service.CellRange{Address: reference.Address, First: reference.Cell, Last: reference.Cell}
	right := service.CellRange{Address: selected.Address, First: selected.Cell, Last: selected.Cell}
	note := "+ is this copy"
	if s.isChange {
		left, right, note = right, left, "- is this copy"
	}
	if selected.Status == diff.HasChange {
		note = "has it"
	}
	s.pane.setRanges(left, right)
	lines = append(lines, widget.RenderPaneHeader(t, selected.Address, note, width))
	return append(lines, s.pane.renderView(s.theme, width, height-len(lines))...)
}

func (s *cellVersionsScreen) formatSummary() string {
	subject := "this version"
	if s.isChange {
		subject = "the change"
	}
	summary := render.FormatFixCount(s.report.FixCount, subject)
	if s.report.FixCount == (service.FixCount{Have: 1}) {
		summary = "no other notebook has " + subject
	}
	if s.report.NoCellCount > 0 {
		summary += " · " + render.FormatNumber(s.report.NoCellCount) + " more without the cell"
	}
	return summary
}

// renderSubject draws the lines of the change, truncated to height, or else the cell's number and address.
func (s *cellVersionsScreen) renderSubject(width, height int) []render.Line {
	t := s.theme
	if len(s.changeLines) == 0 {
		prefix := t.Muted.RenderText(" cell " + render.FormatNumber(s.report.Reference.Cell) + " of ")
		return []render.Line{render.JoinLines(prefix, t.RenderAddress(s.report.Reference.Address, width-prefix.Width()))}
	}
	var removed, added []render.Line
	for _, line := range s.changeLines {
		oldText, newText := elideCommonPrefix(line.Old, line.New, width-len(" - "))
		if line.Op != diff.Added {
			removed = append(removed, t.SelectOpStyle(diff.Removed).RenderText(" - "+oldText))
		}
		if line.Op != diff.Removed {
			added = append(added, t.SelectOpStyle(diff.Added).RenderText(" + "+newText))
		}
	}
	height = max(height, 3)
	lineCount := len(removed) + len(added)
	if lineCount <= height {
		return append(removed, added...)
	}
	visibleCount := height - 1
	removedCount := min(len(removed), max(visibleCount/2, visibleCount-len(added)))
	lines := slices.Concat(removed[:removedCount], added)[:visibleCount]
	return append(lines, t.Muted.RenderText("   and "+render.FormatCount(lineCount-visibleCount, "more line")))
}

// elideCommonPrefix shortens the common prefix of oldText and newText if either exceeds width, so that truncation
// does not hide their first difference.
func elideCommonPrefix(oldText, newText string, width int) (string, string) {
	oldSpans, _ := diff.CompareWords(oldText, newText)
	if oldSpans == nil || max(render.Width(oldText), render.Width(newText)) <= width {
		return oldText, newText
	}
	prefixLength := oldSpans[0][0]
	prefix := render.Style{}.RenderText(oldText[:prefixLength]).TrimLeft(width / 3).PlainText()
	return prefix + oldText[prefixLength:], prefix + newText[prefixLength:]
}

func (s *cellVersionsScreen) renderRow(index, width int) render.Line {
	t, row := s.theme, s.rows[index]
	if row.version == nil {
		count := render.FormatNumber(len(s.report.Groups[row.groupIndex].Versions))
		return t.RenderRule(t.Strong.RenderText(s.formatGroupHeading(row.groupIndex)).Add(t.Muted, " · "+count), width)
	}
	var cellLabel render.Line
	if row.version.Cell > 0 {
		cellLabel = t.Muted.RenderText("  cell " + render.FormatNumber(row.version.Cell))
	}
	memberWidth := s.columns.computeWidth(t, width-len("x   cell 100"))
	member := s.columns.renderRow(s.marks, row.version.Member, memberWidth)
	return render.JoinLines(renderStatusSign(t, row.version.Status), member, cellLabel)
}

func (s *cellVersionsScreen) formatGroupHeading(groupIndex int) string {
	groups := s.report.Groups
	status := groups[groupIndex].Status
	switch {
	case status == diff.LacksCell:
		return "no such cell"
	case s.isChange:
		headings := [...]string{diff.HasChange: "with the change", diff.LacksChange: "without it",
			diff.HasOtherChange: "changed another way"}
		return headings[status]
	case status == diff.HasChange:
		return "this version"
	case len(groups) > 2 && groups[2].Status == diff.LacksChange: // group 0 is the requested version
		return fmt.Sprint("version ", groupIndex+1)
	}
	return "another version"
}
