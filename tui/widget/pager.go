package widget

import "nbscout/tui/render"

// A Pager scrolls rows without a cursor. The zero value shows the first row.
type Pager struct {
	Top           int // the index of the first visible row
	Count, Height int // the row count and the height in the last View call
}

// ListBindings returns the keys that scroll.
func (p *Pager) ListBindings() []Binding { return NewMotionBindings(p.Scroll) }

// Scroll adds rows and pages to Top, and clamps it to the content.
func (p *Pager) Scroll(rows, pages int) {
	p.Top = max(min(p.Top+rows+pages*max(p.Height-1, 1), p.Count-p.Height), 0)
}

// View returns the visible part of rows.
func (p *Pager) View(rows []render.Line, height int) []render.Line {
	p.Count, p.Height = len(rows), height
	p.Scroll(0, 0)
	return rows[p.Top:min(p.Top+height, len(rows))]
}
