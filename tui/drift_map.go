package tui

import (
	"slices"
	"strconv"

	"nbscout/notebook/diff"
	"nbscout/service"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// driftSigns and driftLabels are indexed by diff.Op.
var (
	driftSigns  = [...]string{diff.Same: "·", diff.Changed: "~", diff.Added: "+", diff.Removed: "-", diff.Moved: ">"}
	driftLabels = [...]string{
		diff.Same: "same", diff.Changed: "changed", diff.Added: "extra", diff.Removed: "missing", diff.Moved: "moved",
	}
)

func getDriftStyle(t *render.Theme, op diff.Op) render.Style {
	if op == diff.Same {
		return t.Muted
	}
	return t.SelectOpStyle(op).Merge(t.Strong)
}

func formatDriftSign(mark service.DriftMark, slot int) string {
	switch {
	case mark.ExtraCount > 1:
		return strconv.Itoa(int(mark.ExtraCount))
	case mark.Op == diff.Same && service.ConvertSlotToCell(slot) == 0:
		return " "
	}
	return driftSigns[mark.Op]
}

// A driftMap assigns a column to each displayed slot (see service.CellToSlot), and scrolls to the cursor's column.
type driftMap struct {
	cursor     int // the selected slot, or service.NoSlot
	pinnedSlot int // the slot that has a column even if no row differs in it

	isCellSlot      []bool // whether each slot is a cell of the base instead of a gap
	differsInAny    []bool // whether any row differs from the base in each slot
	differsInFamily []bool // whether any family member differs from the base in each slot
	columnSlots     []int  // the slot of each column
	firstColumn     int    // the index of the first visible column
	width           int    // the viewport width in columns
	hiddenCount     int    // the number of cells that are hidden because they are equal in every row
}

func newDriftMap(isCellSlot []bool, cursor int) driftMap {
	slotCount := len(isCellSlot)
	cursor = min(cursor, slotCount-1)
	return driftMap{
		cursor: cursor, pinnedSlot: cursor, isCellSlot: isCellSlot,
		differsInAny: make([]bool, slotCount), differsInFamily: make([]bool, slotCount),
	}
}

func (m *driftMap) hasCursor() bool { return m.cursor != service.NoSlot }

func (m *driftMap) addRow(marks []service.DriftMark, isInFamily bool) {
	for slot, mark := range marks {
		if mark.Op != diff.Same {
			m.differsInAny[slot] = true
			m.differsInFamily[slot] = m.differsInFamily[slot] || isInFamily
		}
	}
}

// computeLayout selects the columns for a width of at most maxWidth. If they do not fit, it first hides the gaps that
// only relatives outside the family use, provided that isCursorInFamily, and then the cells in which no row differs.
func (m *driftMap) computeLayout(maxWidth int, isCursorInFamily bool) {
	differs := m.differsInAny
	isCellOrDiffers := func(slot int) bool { return m.isCellSlot[slot] || differs[slot] }
	m.selectColumns(isCellOrDiffers)
	if len(m.columnSlots) > maxWidth && isCursorInFamily {
		differs = m.differsInFamily
		m.selectColumns(isCellOrDiffers)
	}
	columnCount := len(m.columnSlots)
	if columnCount > maxWidth && slices.Contains(differs, true) {
		m.selectColumns(func(slot int) bool { return differs[slot] || m.isCellSlot[slot] && slot == m.pinnedSlot })
	}
	m.hiddenCount = columnCount - len(m.columnSlots)
	m.width = min(len(m.columnSlots), maxWidth)
	m.moveCursor(0)
}

func (m *driftMap) selectColumns(isIncluded func(slot int) bool) {
	m.columnSlots = m.columnSlots[:0]
	for slot := range m.isCellSlot {
		if isIncluded(slot) {
			m.columnSlots = append(m.columnSlots, slot)
		}
	}
}

// moveCursor moves the cursor by delta columns, and scrolls it into the viewport.
func (m *driftMap) moveCursor(delta int) {
	if len(m.columnSlots) == 0 {
		return
	}
	column, _ := slices.BinarySearch(m.columnSlots, m.cursor)
	column = max(min(column+delta, len(m.columnSlots)-1), 0)
	m.cursor = m.columnSlots[column]
	margin := min(widget.ScrollMargin, (m.width-1)/2)
	m.firstColumn = min(max(m.firstColumn, column+margin+1-m.width), column-margin)
	m.firstColumn = max(min(m.firstColumn, len(m.columnSlots)-m.width), 0)
}

// seekSlot moves the cursor to the next slot in direction for which isMatch is true, with wraparound.
// It reports whether such a slot exists.
func (m *driftMap) seekSlot(direction int, isMatch func(slot int) bool) bool {
	slotCount := len(m.isCellSlot)
	for step := 1; step <= slotCount; step++ {
		slot := (m.cursor + direction*step + slotCount) % slotCount
		if isMatch(slot) {
			m.cursor = slot
			return true
		}
	}
	return false
}

func (m *driftMap) listVisibleSlots() []int {
	return m.columnSlots[m.firstColumn : m.firstColumn+m.width]
}

// renderRow draws marks, which is nil until it has loaded. An arrow at either end indicates differences outside
// the viewport.
func (m *driftMap) renderRow(t *render.Theme, marks []service.DriftMark, isSelected bool) render.Line {
	if marks == nil || m.width == 0 {
		return nil
	}
	renderOverflow := func(arrow string, hiddenSlots []int) render.Span {
		if slices.ContainsFunc(hiddenSlots, func(slot int) bool { return marks[slot].Op != diff.Same }) {
			return render.Span{Text: arrow, Style: t.Warn}
		}
		return render.Span{Text: " "}
	}
	line := render.Line{renderOverflow("‹", m.columnSlots[:m.firstColumn])}
	for _, slot := range m.listVisibleSlots() {
		style := getDriftStyle(t, marks[slot].Op)
		if slot == m.cursor && isSelected {
			style = t.Selected.Merge(t.Strong)
		} else if slot == m.cursor {
			style.Attr = style.Attr&^render.Faint | render.Underline
		}
		line = append(line, render.Span{Text: formatDriftSign(marks[slot], slot), Style: style})
	}
	return append(line, renderOverflow("›", m.columnSlots[m.firstColumn+m.width:]))
}

// renderRuler draws a pointer at the cursor's column, and cell numbers where they fit: multiples of 5, or every number
// if cells are hidden.
func (m *driftMap) renderRuler(t *render.Theme) render.Line {
	line, usedWidth := render.RepeatSpace(1), 0
	slots := m.listVisibleSlots()
	cursorColumn := slices.Index(slots, m.cursor)
	for column, slot := range slots {
		cell := service.ConvertSlotToCell(slot)
		label := strconv.Itoa(cell)
		needsLabel := cell > 0 && (cell%5 == 0 || column == 0 || m.hiddenCount > 0)
		isSeparated := column > usedWidth || column == 0
		overlapsCursor := column < cursorColumn && cursorColumn < column+len(label)
		switch {
		case column == cursorColumn:
			line, usedWidth = line.Add(t.Accent, "▾"), column+1
		case column < usedWidth:
		case needsLabel && isSeparated && !overlapsCursor:
			line, usedWidth = line.Add(t.Muted, label), column+len(label)
		default:
			line = line.Add(t.Muted, " ")
		}
	}
	return line
}

func renderDriftLegend(t *render.Theme) render.Line {
	var line render.Line
	for _, op := range [...]diff.Op{diff.Same, diff.Changed, diff.Removed, diff.Added, diff.Moved} {
		line = line.Add(getDriftStyle(t, op), " "+driftSigns[op]).Add(t.Muted, " "+driftLabels[op]+" ")
	}
	return line
}

// renderDriftCounts draws the mark counts of slot, as in "4 same, 9 changed".
func renderDriftCounts(t *render.Theme, countByOp [diff.Moved + 1]int, slot int) render.Line {
	var line render.Line
	for op, count := range countByOp {
		if count == 0 {
			continue
		}
		label := driftLabels[op]
		if diff.Op(op) == diff.Same && service.ConvertSlotToCell(slot) == 0 {
			label = "none"
		}
		if line != nil {
			line = line.Add(t.Muted, ", ")
		}
		line = line.Add(t.SelectOpStyle(diff.Op(op)), render.FormatNumber(count)+" "+label)
	}
	return line
}
