package widget

import (
	"nbscout/notebook"
	"nbscout/tui/render"
)

const (
	// SeparatorWidth is the width of the vertical separator that JoinPanes draws.
	SeparatorWidth = 3
	// SideBySideWidth is the minimum window width at which a detail pane is beside its list instead of below it.
	SideBySideWidth = 100
)

// JoinPanes returns exactly height rows with left and right side by side.
func JoinPanes(t *render.Theme, left, right []render.Line, leftWidth, height int) []render.Line {
	rows := make([]render.Line, height)
	left, right = FitHeight(left, height), FitHeight(right, height)
	for i := range rows {
		rows[i] = render.JoinLines(left[i].FitToWidth(leftWidth), t.Muted.RenderText(" │ "), right[i])
	}
	return rows
}

// FitHeight returns a copy of rows, padded or truncated to height.
func FitHeight(rows []render.Line, height int) []render.Line {
	fitted := make([]render.Line, max(height, 0))
	copy(fitted, rows)
	return fitted
}

// RenderListAndDetail draws a list with a detail pane beside it, or below it if width is under SideBySideWidth.
// It omits the detail pane if height is too small for both.
func RenderListAndDetail(
	t *render.Theme, width, height int,
	renderList func(width, height int) []render.Line, renderDetail func(width, height int, isBelow bool) []render.Line,
) []render.Line {
	const minHeight = 12
	switch {
	case height < minHeight:
		return renderList(width, height)
	case width >= SideBySideWidth:
		listWidth := width / 2
		list := renderList(listWidth, height)
		return JoinPanes(t, list, renderDetail(width-listWidth-SeparatorWidth, height, false), listWidth, height)
	}
	listHeight := height * 3 / 5
	list := FitHeight(renderList(width, listHeight), listHeight)
	return append(list, renderDetail(width, height-listHeight, true)...)
}

// ComputeListHeight returns the number of rows, out of height, for a list of rowCount rows that has a pane below it. It
// returns height if that is too small for both.
func ComputeListHeight(rowCount, height int) int {
	const minPaneHeight = 5
	if height < 2*minPaneHeight {
		return height
	}
	return min(rowCount, height*3/5)
}

// RenderPaneHeader draws a horizontal rule with address and note. If both do not fit, note is truncated first.
func RenderPaneHeader(t *render.Theme, address notebook.Address, note string, width int) render.Line {
	suffix := t.Muted.RenderText(note).TrimToWidth(max(width-t.RenderAddress(address, width).Width()-6, width/3))
	label := render.JoinLines(t.Muted.RenderText("══ "), t.RenderAddress(address, width-suffix.Width()-6),
		render.RepeatSpace(1))
	return render.JoinLines(label, t.Muted.Repeat("═", width-label.Width()-suffix.Width()-1), render.RepeatSpace(1),
		suffix)
}

// RenderTitle draws the first row of a screen: name and subject on the left, and counts on the right.
func RenderTitle(t *render.Theme, name string, subject render.Line, counts string, width int) render.Line {
	left := render.JoinLines(t.Accent.Merge(t.Strong).RenderText(" "+name), render.RepeatSpace(2), subject)
	return render.AlignLeftRight(left, t.Muted.RenderText(counts+" ").TrimToWidth(width/2), width)
}

// RenderNotice draws an empty state: a blank row, then text, wrapped and indented.
func RenderNotice(style render.Style, text string, width int) []render.Line {
	rows := []render.Line{nil}
	for _, row := range style.WrapParagraph(text, width-4) {
		rows = append(rows, render.JoinLines(render.RepeatSpace(2), row))
	}
	return rows
}
