package tui

import (
	"context"
	"slices"
	"strconv"
	"time"

	"nbscout/notebook"
	"nbscout/service"
	"nbscout/store/query"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// maxInlineLayoutBytes is the size of the largest cell that is laid out on the event loop.
const maxInlineLayoutBytes = 16 << 10

// minStickyHeight is the minimum height at which the first row always shows the header of its cell.
const minStickyHeight = 4

// A document is a scrolling view of one notebook, for the preview and the notebook screen.
//
// Only visible cells are laid out, so a position is a cell and a row within it, never an absolute row. A cell's
// height changes when its highlight arrives. While isPinned is true, each frame recomputes the scroll position, so
// the match stays on the same row.
type document struct {
	highlights  *highlightCache
	theme       *render.Theme
	info        service.Info
	nb          *notebook.Notebook
	query       *query.Query
	showSource  bool
	holderCount int // the number of notebooks that contain the selected cell; 0 if unknown

	cellIndex  int  // the index of the selected cell
	matchIndex int  // an index in the matchRows of that cell, or bestMatch
	isPinned   bool // whether each view call scrolls to that match
	top        rowPosition
	bottom     rowPosition // the last row drawn
	height     int

	options       layoutOptions
	layouts       map[int]*cellLayout
	isDrawn       bool // whether renderView was called since the last loadVisibleContent
	pendingLayout *layoutRequest
	layoutTask    task // the task that lays out cells larger than maxInlineLayoutBytes
}

// A rowPosition is a cell index and a row within that cell. Row 0 is the cell's header.
type rowPosition struct{ cell, row int }

func newDocument(highlights *highlightCache, info service.Info, nb *notebook.Notebook) *document {
	return &document{highlights: highlights, theme: highlights.theme, info: info, nb: nb, isPinned: true}
}

// showCell selects the cell at index cell and scrolls to its first match.
func (d *document) showCell(cell int) {
	d.cellIndex, d.matchIndex, d.isPinned = max(min(cell, len(d.nb.Cells)-1), 0), 0, true
}

// bestMatch is the matchIndex of the row with the highest score, which is the snippet in the result list.
const bestMatch = -1

// showHit selects the cell at index cell and scrolls to bestMatch.
func (d *document) showHit(cell int) {
	d.showCell(cell)
	d.matchIndex = bestMatch
}

// computeLayout returns the layout of cell i, recomputed if it is outdated. For a large cell it returns the outdated
// layout and sets pendingLayout. Only one such layout runs at a time, so typing causes neither a backlog nor flicker.
func (d *document) computeLayout(i int) *cellLayout {
	c, l, options := &d.nb.Cells[i], d.layouts[i], d.options
	if l == nil {
		l = &cellLayout{}
		d.layouts[i] = l
	}
	if l.options.width != options.width {
		l.key = newHighlightKey(c, options.width-gutterWidth)
	}
	p := l.highlight
	if p == nil || l.options.width != options.width {
		p = d.highlights.entries[l.key]
	}
	switch {
	case l.options == options && l.highlight == p:
	case len(c.Text) <= maxInlineLayoutBytes:
		d.layouts[i] = options.layOutCell(c, p)
	case !d.layoutTask.running && d.pendingLayout == nil:
		d.pendingLayout = &layoutRequest{i, options, p}
	}
	return d.layouts[i]
}

// A layoutRequest stores the arguments for laying out a large cell in a worker.
type layoutRequest struct {
	cellIndex int
	options   layoutOptions
	highlight *highlight
}

// loadVisibleContent starts loading the highlights and the layout that were missing in the last view call.
func (d *document) loadVisibleContent() {
	if !d.isDrawn {
		return
	}
	d.isDrawn = false
	d.loadNextHighlight()
	request := d.pendingLayout
	if request == nil {
		return
	}
	d.pendingLayout = nil
	c := &d.nb.Cells[request.cellIndex]
	d.highlights.loader.startLoad(&d.layoutTask, func(context.Context, *service.Snapshot) (*cellLayout, error) {
		return request.options.layOutCell(c, request.highlight), nil
	}, func(l *cellLayout) { d.layouts[request.cellIndex] = l })
}

// advancePosition returns p moved by n rows, clamped to the notebook.
func (d *document) advancePosition(p rowPosition, n int) rowPosition {
	countRows := func(cell int) int { return 1 + len(d.computeLayout(cell).rows) }
	p.row = min(p.row, countRows(p.cell)-1) + n
	for p.row < 0 && p.cell > 0 {
		p.cell--
		p.row += countRows(p.cell)
	}
	for p.row >= countRows(p.cell) && p.cell < len(d.nb.Cells)-1 {
		p = rowPosition{p.cell + 1, p.row - countRows(p.cell)}
	}
	p.row = max(min(p.row, countRows(p.cell)-1), 0)
	return p
}

// scrollRows moves the viewport by rows and pages, and clamps the selection to it. At either end of the notebook, it
// moves only the selection.
func (d *document) scrollRows(rows, pages int) {
	if len(d.nb.Cells) == 0 || d.layouts == nil {
		return
	}
	n, last := rows+pages*max(d.height-2, 1), len(d.nb.Cells)-1
	before := d.top
	d.isPinned = false
	switch {
	case pages < -1:
		d.top, d.cellIndex = rowPosition{}, 0
	case pages > 1:
		d.top, d.cellIndex = rowPosition{last, len(d.computeLayout(last).rows)}, last
	default:
		d.top = d.advancePosition(d.top, n)
	}
	d.clampViewport()
	if d.top == before && n != 0 {
		d.cellIndex += n / max(n, -n)
	}
	d.cellIndex = max(min(d.cellIndex, d.bottom.cell), d.top.cell)
}

// clampViewport computes d.bottom, and moves d.top up if the notebook ends before the last row.
func (d *document) clampViewport() {
	d.bottom = d.advancePosition(d.top, d.height-1)
	d.top = d.advancePosition(d.bottom, 1-d.height)
}

// scrollToMatch sets d.top so that the pinned match is visible. If they fit, the cell's header and the last rows of
// the previous cell are visible too.
func (d *document) scrollToMatch() {
	l, row := d.computeLayout(d.cellIndex), 0
	if len(l.matchRows) > 0 {
		match := min(d.matchIndex, len(l.matchRows)-1)
		if match == bestMatch {
			match = l.bestMatchIndex
		}
		row = 1 + l.matchRows[match]
	}
	if row > d.height*3/4 {
		d.top = d.advancePosition(rowPosition{d.cellIndex, row}, -d.height/3)
		return
	}
	contextRows := min(d.height/4, max(d.height-1-len(l.rows), 0))
	d.top = d.advancePosition(rowPosition{d.cellIndex, 0}, -contextRows)
}

func (d *document) renderView(width, height int) []render.Line {
	if len(d.nb.Cells) == 0 {
		return widget.RenderNotice(d.theme.Muted, "This notebook has no cells.", width)
	}
	if d.layouts == nil {
		d.layouts = map[int]*cellLayout{}
	}
	d.options = layoutOptions{*d.theme, d.query, width, d.showSource}
	d.height = max(height, 1)
	if d.isPinned {
		d.scrollToMatch()
	}
	d.clampViewport()
	d.isDrawn = true
	rows := make([]render.Line, 0, d.height)
	for p := d.top; ; p = d.advancePosition(p, 1) {
		rows = append(rows, d.renderRow(p, width))
		if p == d.bottom || len(rows) == d.height {
			break
		}
	}
	if d.height >= minStickyHeight {
		rows[0] = d.renderHeader(d.top, width)
	}
	return rows
}

// loadNextHighlight loads the highlight of the selected cell, or else of the first visible cell without one.
func (d *document) loadNextHighlight() {
	if d.loadMissingHighlight(d.cellIndex) {
		return
	}
	for i := d.top.cell; i <= d.bottom.cell; i++ {
		if d.loadMissingHighlight(i) {
			return
		}
	}
}

// loadMissingHighlight reports whether cell i has no highlight, and if so starts loading it.
func (d *document) loadMissingHighlight(i int) bool {
	l := d.computeLayout(i)
	if l.highlight != nil || d.highlights.entries[l.key] != nil {
		return false
	}
	d.highlights.loadHighlight(d.nb.Cells[i], l.key)
	return true
}

func (d *document) renderRow(p rowPosition, width int) render.Line {
	if p.row == 0 {
		return d.renderHeader(p, width)
	}
	t, l := d.theme, d.computeLayout(p.cell)
	bar, wrapMarker := render.RepeatSpace(1), render.RepeatSpace(1)
	if p.cell == d.cellIndex {
		bar = t.Accent.RenderText("┃")
	}
	_, wrapped := slices.BinarySearch(l.continuationRows, p.row-1)
	if wrapped {
		wrapMarker = t.Muted.RenderText("↪")
	}
	return render.JoinLines(bar, wrapMarker, l.rows[p.row-1])
}

// renderHeader draws the rule above a cell, with its metadata and the number of the cell's rows above p.
func (d *document) renderHeader(p rowPosition, width int) render.Line {
	t, i, c := d.theme, p.cell, &d.nb.Cells[p.cell]
	style := t.Muted
	if i == d.cellIndex {
		style = t.Accent.Merge(t.Strong)
	}
	label := style.RenderText(strconv.Itoa(i+1) + " " + c.Lang)
	if p.row > 0 {
		label = label.Add(t.Muted, " ↑"+render.FormatCount(p.row, "row"))
	}
	if c.Title != "" {
		title := t.Strong.MarkRanges(c.Title, d.query.FindTitleSpans(c.Title), t.Match)
		label = render.JoinLines(label.Add(t.Muted, " · "), title)
	}
	addNote := func(condition bool, text string) {
		if condition {
			label = label.Add(t.Muted, " · "+text)
		}
	}
	addNote(c.Text == "", "empty")
	addNote(c.Disabled, "disabled")
	addNote(i == d.cellIndex && d.holderCount > 1, "in "+render.FormatCount(d.holderCount, "notebook"))
	addNote(!c.Ran.IsZero(), "ran "+render.FormatAge(c.Ran, time.Now()))
	addNote(c.Editor != "", c.Editor)
	if i != d.cellIndex {
		return t.RenderRule(label, width)
	}
	_, rule := t.RenderRule(label, width).Split(2)
	return render.JoinLines(t.Accent.RenderText("┏━"), rule)
}

// renderSummary draws the notebook's state, language, cell count and modification time.
func (d *document) renderSummary() render.Line {
	t := d.theme
	var line render.Line
	if d.info.Gone {
		line = t.Warn.RenderText("gone").Add(t.Muted, " · ")
	} else if d.info.Vanished {
		line = t.Warn.RenderText(render.VanishedLabel).Add(t.Muted, " · ")
	}
	text := render.FormatCount(len(d.nb.Cells), "cell")
	if d.nb.Lang != "" {
		text = d.nb.Lang + " · " + text
	}
	if !d.nb.Modified.IsZero() {
		text += " · modified " + render.FormatAge(d.nb.Modified, time.Now())
	}
	return line.Add(t.Muted, text)
}

// findHiddenMatch returns the index of the selected cell's nearest match below the viewport, or above it if step is
// negative.
func (d *document) findHiddenMatch(step int) (match int, ok bool) {
	matches := d.computeLayout(d.cellIndex).matchRows
	if step > 0 {
		match, _ = slices.BinarySearch(matches, d.bottom.row)
		return match, d.bottom.cell == d.cellIndex && match < len(matches)
	}
	match, _ = slices.BinarySearch(matches, d.top.row)
	return match - 1, d.top.cell == d.cellIndex && match > 0
}
