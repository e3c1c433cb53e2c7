package tui

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"nbscout/notebook"
	"nbscout/notebook/diff"
	"nbscout/service"
	"nbscout/store/query"
	"nbscout/tui/widget"
)

// Drift marks load in batches. The first batch is small to minimize latency, and the batch size then increases.
const (
	firstMarkBatchSize = 64
	maxMarkBatchSize   = 2048
)

// A familyScreen lists the relatives of one notebook, the base, each with its row of the drift map.
type familyScreen struct {
	screenBase
	baseAddress notebook.Address
	initialCell int                       // a cell number in the base; 0 selects the first cell that differs
	family      map[notebook.Address]bool // the known family members; see service.RelativesRequest
	fix         *query.Query              // the query that identifies the fix, or nil
	isFixTyped  bool                      // whether fix was entered on this screen, not derived from the search
	order       relativeOrder

	result    *service.Drift
	hasFix    service.FixSet // the notebooks that match fix; nil if no fix is displayed
	baseRow   *relativeRow
	relatives []*relativeRow // the rows in the order of result.Relatives
	rows      []*relativeRow // the rows in display order; nil is the heading above the non-family relatives
	columns   memberColumns
	driftMap  driftMap
	list      widget.List
	pane      cellPane
	loadTask  task
	marksTask task
}

type relativeRow struct {
	service.Relative
	marks []service.DriftMark // the drift marks; nil until their batch has loaded
}

type relativeOrder int

const (
	relativesByDistance relativeOrder = iota
	relativesByDate
	relativesByAddress
	relativeOrderCount
)

func (o relativeOrder) String() string { return [...]string{"distance", "date", "address"}[o] }

func newFamilyScreen(base screenBase, sel selection, family map[notebook.Address]bool) *familyScreen {
	s := &familyScreen{screenBase: base, baseAddress: sel.notebook.Address, initialCell: sel.cell, family: family}
	s.fix = service.ExtractFix(base.nav.query())
	if isOnTop[*searchScreen](base.nav) && s.fix == nil {
		s.initialCell = 0 // a query with only filters matches every cell
	}
	s.reloadData()
	return s
}

func (s *familyScreen) name() string { return "Copies" }

// isBusy is true until the first batch of marks has loaded, because it determines the cursor's slot.
func (s *familyScreen) isBusy() bool {
	return s.loadTask.running && !s.loadTask.slow || !s.driftMap.hasCursor() && s.marksTask.running
}

func (s *familyScreen) loadVisibleContent() { s.pane.loadVisibleContent(s.loader) }

func (s *familyScreen) close() {
	s.loadTask.cancel()
	s.marksTask.cancel()
	s.pane.task.cancel()
}

func (s *familyScreen) reloadData() {
	address := s.baseAddress
	request := service.RelativesRequest{Options: service.DefaultCloneOptions(), Family: s.family, Fix: s.fix}
	s.marksTask.cancel()
	s.loader.startLoad(&s.loadTask, func(ctx context.Context, snap *service.Snapshot) (*service.Drift, error) {
		return snap.Clones().LoadDrift(ctx, address, request)
	}, s.setResult)
}

func (s *familyScreen) setResult(result *service.Drift) {
	selected := s.selection().notebook.Address
	cursor := service.ConvertCellToSlot(s.initialCell)
	// If the base is unchanged, the marks of unchanged relatives are still valid.
	marksByID := map[service.ID][]service.DriftMark{}
	if s.result != nil && s.result.Base.ID == result.Base.ID {
		cursor = s.driftMap.cursor
		for _, row := range s.relatives {
			marksByID[row.ID] = row.marks
		}
	}
	s.result, s.hasFix = result, result.HasFix
	if !s.isFixTyped && result.FamilyFixCount.Have+result.OtherFixCount.Have == 0 {
		s.hasFix = nil // the search matched the notebook's name, not its content
	}
	s.baseRow = &relativeRow{
		Info: result.Base, Distance: service.DistanceOfBase, Oldest: result.IsBaseOldest, InFamily: true,
		marks: result.BaseMarks,
	}
	s.driftMap = newDriftMap(result.IsCellSlot, cursor)
	s.relatives, s.columns = nil, memberColumns{}
	s.columns.addMember(result.Base)
	for _, relative := range result.Relatives {
		s.relatives = append(s.relatives, &relativeRow{Relative: relative, marks: marksByID[relative.ID]})
		s.columns.addMember(relative.Info)
		s.driftMap.addRow(marksByID[relative.ID], relative.InFamily)
	}
	s.sortRows(selected)
	s.loadMarks(firstMarkBatchSize)
}

// sortRows lists the base, its family, and the other relatives. In each part, those that lack the fix come first.
// The cursor moves to the notebook at selected, or else to the first relative.
func (s *familyScreen) sortRows(selected notebook.Address) {
	sorted := slices.Clone(s.relatives)
	slices.SortStableFunc(sorted, func(a, b *relativeRow) int {
		byKey := 0
		switch s.order {
		case relativesByDate:
			byKey = b.Modified.Compare(a.Modified)
		case relativesByAddress:
			byKey = a.Compare(b.Address)
		default:
		}
		return cmp.Or(compareBools(b.InFamily, a.InFamily), compareBools(s.hasFix[a.ID], s.hasFix[b.ID]), byKey)
	})
	s.rows = append([]*relativeRow{s.baseRow}, sorted...)
	if s.result.FamilyCount < len(sorted) {
		s.rows = slices.Insert(s.rows, 1+s.result.FamilyCount, nil)
	}
	s.list.Skip = func(i int) bool { return s.rows[i] == nil }
	s.list.SetCount(len(s.rows))
	index := slices.IndexFunc(s.rows, func(row *relativeRow) bool { return row != nil && row.Address == selected })
	if index < 0 {
		s.list.Cursor, index = 0, 1
	}
	s.list.MoveTo(index)
}

// compareBools orders false before true.
func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// loadMarks loads the marks of up to batchSize rows that have none, starting at the top of the viewport, and then
// starts the next batch.
func (s *familyScreen) loadMarks(batchSize int) {
	var rows []*relativeRow
	var ids []service.ID
	for i := 0; i < len(s.rows) && len(rows) < batchSize; i++ {
		row := s.rows[(s.list.Top+i)%len(s.rows)]
		if row != nil && row.marks == nil {
			rows, ids = append(rows, row), append(ids, row.ID)
		}
	}
	if rows == nil && s.driftMap.hasCursor() {
		return
	}
	drift := s.result
	s.loader.startLoad(&s.marksTask, func(ctx context.Context, snap *service.Snapshot) ([][]service.DriftMark, error) {
		marks, err := snap.Clones().ComputeDriftMarks(ctx, drift, ids)
		if errors.Is(err, service.ErrNotFound) {
			return nil, nil // a sync replaced a notebook while another screen was on top; refresh will reload
		}
		return marks, err
	}, func(marks [][]service.DriftMark) {
		for i := range marks {
			rows[i].marks = marks[i]
			s.driftMap.addRow(marks[i], rows[i].InFamily)
		}
		if !s.driftMap.hasCursor() {
			s.selectInitialSlot()
		}
		if marks != nil {
			s.loadMarks(min(4*batchSize, maxMarkBatchSize))
		}
	})
}

// selectInitialSlot selects the slot of the fix, or else the first difference, or else the first cell.
func (s *familyScreen) selectInitialSlot() {
	if s.result.FixSlot != service.NoSlot {
		s.driftMap.cursor, s.driftMap.pinnedSlot = s.result.FixSlot, s.result.FixSlot
	} else if !s.seekDifference(1) {
		s.driftMap.cursor = max(slices.Index(s.result.IsCellSlot, true), 0)
	}
}

func (s *familyScreen) getSelectedRow() *relativeRow {
	if !s.list.HasSelection() {
		return nil
	}
	return s.rows[s.list.Cursor]
}

// getCursorMark returns the mark of row in the cursor's slot, or the zero mark if it has not loaded.
func (s *familyScreen) getCursorMark(row *relativeRow) service.DriftMark {
	if row.marks == nil || !s.driftMap.hasCursor() {
		return service.DriftMark{}
	}
	return row.marks[s.driftMap.cursor]
}

func (s *familyScreen) selection() selection {
	row := s.getSelectedRow()
	if row == nil {
		return selection{}
	}
	return selection{row.Info, int(s.getCursorMark(row).FirstCell)}
}

func (s *familyScreen) listBindings() []widget.Binding {
	bindings := []widget.Binding{
		{
			Keys: getDiffKeys(s.marks), Label: "diff",
			Help: "Compare the first notebook with this one, at the chosen cell", Run: s.openDiff,
		},
		{Keys: "right l ]", Label: "cell", Help: "Choose the next cell", Run: func() { s.driftMap.moveCursor(1) }},
		{Keys: "left h [", Help: "Choose the previous cell", Run: func() { s.driftMap.moveCursor(-1) }},
		{
			Keys: "w c", Label: "who has it",
			Help: "Which copies have this version of the chosen cell, and which have others",
			Run:  s.openCellVersions,
		},
		{Keys: "/", Label: "who lacks", Help: "Type a line of a fix, to see which copies lack it", Run: s.promptForFix},
		{
			Keys: "n", Label: "next change", Help: "Choose the next cell in which this copy differs",
			Run: func() { s.jumpToDifference(1) },
		},
		{Keys: "N p", Help: "The previous one", Run: func() { s.jumpToDifference(-1) }},
		{Keys: "o", Help: "Open the notebook at the chosen cell", Run: s.openSelection},
		{Keys: "s", Label: "sort", Help: "Sort by distance, date or address", Run: s.cycleOrder},
		{Keys: "f ctrl+f", Help: "Measure the others against this notebook instead", Run: s.useSelectionAsBase},
	}
	for i := range bindings {
		bindings[i].Enabled = func() bool { return s.list.HasSelection() && len(s.relatives) > 0 }
	}
	return slices.Concat(bindings, widget.NewPaneBindings(s.pane.scrollRows), s.list.ListBindings())
}

func (s *familyScreen) openSelection() {
	sel := s.selection()
	s.nav.openNotebook(sel.notebook, sel.cell)
}

func (s *familyScreen) openDiff() {
	var rights []service.Info
	pairIndex := 0
	for _, row := range s.rows[1:] {
		if row == s.getSelectedRow() {
			pairIndex = len(rights)
		}
		if row != nil {
			rights = append(rights, row.Info)
		}
	}
	cell := 0 // if the selected cell is unchanged, the diff opens at the first change
	if s.getCursorMark(s.getSelectedRow()).Op != diff.Same {
		cell = (s.driftMap.cursor + 1) / 2 // for a gap, the preceding cell
	}
	s.nav.push(newDiffScreen(s.screenBase, s.result.Base, rights, pairIndex, cell))
}

// openCellVersions lists the versions of the selected row's cell in the cursor's slot or, if the row has no cell there,
// of the base's cell.
func (s *familyScreen) openCellVersions() {
	sel := s.selection()
	if sel.cell == 0 {
		sel = selection{s.result.Base, service.ConvertSlotToCell(max(s.driftMap.cursor, 0))}
	}
	if sel.cell == 0 {
		s.nav.setStatus("The selected copy has no cell in this column. Select a row marked with +.")
		return
	}
	s.nav.push(newCellVersionsScreen(s.screenBase, sel, s.family))
}

func (s *familyScreen) promptForFix() {
	s.nav.showPrompt("Which copies lack the text", "", func(text string) {
		fix, err := service.ParseFix(text)
		if err != nil {
			s.nav.showError(err)
			return
		}
		s.fix, s.isFixTyped = fix, true
		s.hasFix = nil // s.hasFix was computed for the previous fix
		s.initialCell, s.list, s.driftMap.cursor = 0, widget.List{}, service.NoSlot
		s.pane.invalidateCache()
		s.reloadData()
	})
}

// seekDifference moves the cursor to the next slot in direction in which the selected row differs or, if there is
// none, in which any family member differs. It reports whether it found one.
func (s *familyScreen) seekDifference(direction int) bool {
	marks := s.getSelectedRow().marks
	differsInRow := func(slot int) bool { return marks != nil && marks[slot].Op != diff.Same }
	differsInFamily := func(slot int) bool { return s.driftMap.differsInFamily[slot] }
	return s.driftMap.seekSlot(direction, differsInRow) || s.driftMap.seekSlot(direction, differsInFamily)
}

func (s *familyScreen) jumpToDifference(direction int) {
	if !s.seekDifference(direction) {
		s.nav.setStatus("No family member differs from the base notebook in any cell.")
	}
}

func (s *familyScreen) cycleOrder() {
	s.order = (s.order + 1) % relativeOrderCount
	s.sortRows(notebook.Address{})
}

func (s *familyScreen) useSelectionAsBase() {
	sel := s.selection()
	if sel.notebook.Address != s.baseAddress {
		s.baseAddress, s.initialCell, s.list = sel.notebook.Address, sel.cell, widget.List{}
		s.reloadData()
	}
}
