package tui

import (
	"context"
	"slices"

	"nbscout/notebook/diff"
	"nbscout/service"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// A cellPane shows the diff of two cell ranges. It retains the previous diff until the next one has loaded.
type cellPane struct {
	ranges    [2]service.CellRange // the ranges of the last frame; cleared by loadVisibleContent
	requested [2]service.CellRange // the ranges of the last load
	lease     *snapshotLease       // the snapshot lease of the last load
	task      task
	diffView  render.DiffView
	rows      []render.DiffRow
	pager     widget.Pager
	// isFocusLine, if not nil, selects the line to scroll to initially.
	isFocusLine func(diff.Line) bool
}

// maxLexedCells is the maximum number of cells per range that are syntax-highlighted.
const maxLexedCells = 8

// setRanges records the ranges that the current frame shows, for loadVisibleContent.
func (p *cellPane) setRanges(left, right service.CellRange) {
	p.ranges = [2]service.CellRange{left, right}
}

// invalidateCache makes the next loadVisibleContent reload even if the ranges are unchanged.
func (p *cellPane) invalidateCache() { p.requested = [2]service.CellRange{} }

// loadVisibleContent loads the diff of the last frame, unless it was already requested from the current snapshot.
func (p *cellPane) loadVisibleContent(l *loader) {
	ranges := p.ranges
	p.ranges = [2]service.CellRange{}
	if ranges == [2]service.CellRange{} || p.requested == ranges && p.lease == l.lease {
		return
	}
	p.requested, p.lease = ranges, l.lease
	l.startLoad(&p.task, func(ctx context.Context, snap *service.Snapshot) (v render.DiffView, err error) {
		result, err := snap.Diffs().CompareCells(ranges)
		if err != nil {
			return v, err
		}
		v = render.DiffView{Diff: result.Diff, Context: 2, Syntax: map[int]*render.DiffSyntax{}}
		v.Unfolded = result.Stat.IsEqual()
		for k := range min(len(v.Diff.Cells), maxLexedCells) {
			v.Syntax[k] = render.LexDiffCell(ctx, v.Diff, k)
		}
		return v, nil
	}, func(v render.DiffView) { p.diffView, p.pager.Top = v, 0 })
}

func (p *cellPane) scrollRows(direction int) { p.pager.Scroll(direction*max(p.pager.Height/2, 1), 0) }

func (p *cellPane) renderView(t *render.Theme, width, height int) []render.Line {
	if p.diffView.Diff == nil || p.task.err != nil || p.task.slow {
		return p.task.renderPlaceholder(t, "Comparing", width)
	}
	v := &p.diffView
	if v.Width != width-1 {
		v.Theme, v.Width, v.Split = t, width-1, width >= render.SplitWidth && !v.Unfolded
		p.rows = v.Layout()
		focusRow := slices.IndexFunc(p.rows, func(row render.DiffRow) bool {
			return p.isFocusLine != nil && row.Kind == render.DiffText &&
				p.isFocusLine(v.Diff.Cells[row.Cell].Lines[row.Line])
		})
		if focusRow > height/2 {
			p.pager.Top = focusRow - min(v.Context, height/3)
		}
	}
	p.pager.Count, p.pager.Height = len(p.rows), height
	p.pager.Scroll(0, 0)
	var lines []render.Line
	for _, row := range p.rows[p.pager.Top:min(p.pager.Top+height, len(p.rows))] {
		lines = append(lines, render.JoinLines(render.RepeatSpace(1), p.diffView.DrawRow(row)))
	}
	return lines
}
