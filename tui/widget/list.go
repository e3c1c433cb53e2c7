package widget

import "nbscout/tui/render"

// A List is a cursor over rows that the caller stores. It draws only the visible rows, so its cost is independent
// of Count. The zero value is empty.
type List struct {
	Cursor int
	Count  int
	OnMove func()           // an optional callback, called after a key has moved the cursor
	Skip   func(i int) bool // reports whether row i is not selectable, such as a heading; may be nil

	Top    int // the index of the first visible row
	Height int // the height passed to the last View call
}

// ScrollMargin is the number of rows that stay visible above and below the cursor.
const ScrollMargin = 2

// ListBindings returns the keys that move the cursor.
func (l *List) ListBindings() []Binding {
	return NewMotionBindings(func(rows, pages int) {
		previous := l.Cursor
		l.MoveTo(l.Cursor + rows + pages*max(l.Height-1, 1))
		if l.Cursor != previous && l.OnMove != nil {
			l.OnMove()
		}
	})
}

// SetCount sets the row count and clamps the cursor to a selectable row.
func (l *List) SetCount(count int) {
	l.Count = count
	l.MoveTo(l.Cursor)
}

// HasSelection reports whether the cursor is on a selectable row.
func (l *List) HasSelection() bool { return l.Cursor < l.Count && (l.Skip == nil || !l.Skip(l.Cursor)) }

// MoveTo moves the cursor to row index, or to the nearest selectable row, preferring the direction of the move.
func (l *List) MoveTo(index int) {
	direction := 1
	if index < l.Cursor {
		direction = -1
	}
	l.Cursor = max(min(index, l.Count-1), 0)
	if l.Skip == nil {
		return
	}
	for _, step := range [...]int{direction, -direction} {
		for i := l.Cursor; 0 <= i && i < l.Count; i += step {
			if !l.Skip(i) {
				l.Cursor = i
				return
			}
		}
	}
}

// View draws the visible rows. The width passed to renderRow excludes the column of the cursor marker.
func (l *List) View(t *render.Theme, width, height int, renderRow func(i, width int) render.Line) []render.Line {
	l.Height = height
	margin := min(ScrollMargin, (height-1)/2)
	l.Top = min(max(l.Top, l.Cursor+margin+1-height), l.Cursor-margin)
	l.Top = max(min(l.Top, l.Count-height), 0)
	var rows []render.Line
	for i := l.Top; i < min(l.Top+height, l.Count); i++ {
		line := renderRow(i, width-1)
		if i == l.Cursor && l.HasSelection() {
			rows = append(rows, render.JoinLines(t.Accent.RenderText("▌"), applySelectedStyle(t, line.FitToWidth(width-1))))
		} else {
			rows = append(rows, render.JoinLines(render.RepeatSpace(1), line.TrimToWidth(width-1)))
		}
	}
	return rows
}

// applySelectedStyle draws row in reverse video. It clears the foreground of spans that are not underlined, because
// each colour would become a different background.
func applySelectedStyle(t *render.Theme, row render.Line) render.Line {
	row = row.ApplyStyle(t.Selected)
	for i := range row {
		style := &row[i].Style
		style.Attr &^= render.Faint
		if style.Attr&render.Underline == 0 {
			style.FG = 0
		}
	}
	return row
}
