package tui

import (
	"context"
	"slices"

	"nbscout/notebook"
	"nbscout/notebook/diff"
	"nbscout/service"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// A diffScreen shows the diff of pairs[pairIndex], and iterates over the other pairs.
type diffScreen struct {
	screenBase
	pairs           [][2]notebook.Address // a side with no Path is an empty notebook
	pairIndex       int
	rights          []service.Info         // the right sides, if every pair has the same left side
	folders         *diff.FolderComparison // the folder comparison that pairs came from, or nil
	editNumber      int                    // the number of the repeated edit to scroll to, or 0
	opts            diff.Options
	isSwapped       bool
	isLayoutToggled bool // whether the default choice of split or unified layout is inverted

	result        service.NotebookDiff
	renderer      render.DiffView
	rows          []render.DiffRow
	stops         []diffStop
	cursor        int
	pager         widget.Pager
	anchorCell    int // the cell number to scroll to in the pair's first notebook; 0 for the first change
	loadTask      task
	lexTask       task
	relativesTask task
}

// newDiffScreen compares left with rights[pairIndex]. It scrolls to the cell of left whose number is cell, or to the
// first change if cell is 0.
func newDiffScreen(base screenBase, left service.Info, rights []service.Info, pairIndex, cell int) *diffScreen {
	s := &diffScreen{screenBase: base, pairIndex: pairIndex, anchorCell: cell}
	s.setRightNotebooks(left.Address, rights)
	s.reloadData()
	return s
}

func (s *diffScreen) setRightNotebooks(left notebook.Address, rights []service.Info) {
	s.rights, s.pairs = rights, nil
	for _, right := range rights {
		s.pairs = append(s.pairs, [2]notebook.Address{left, right.Address})
	}
}

// openDiffOfMarked compares the first marked notebook with the other marked ones, or else with sel. Without marks, it
// compares sel with its relatives.
func openDiffOfMarked(base screenBase, sel selection) {
	marked := base.marks.notebooks
	switch {
	case len(marked) > 1:
		base.nav.push(newDiffScreen(base, marked[0], marked[1:], 0, 0))
	case !sel.hasNotebook():
		base.nav.setStatus("Mark two notebooks with tab to compare them.")
	case len(marked) == 1 && marked[0].Address != sel.notebook.Address:
		base.nav.push(newDiffScreen(base, marked[0], []service.Info{sel.notebook}, 0, 0))
	default:
		s := &diffScreen{screenBase: base}
		base.nav.push(s)
		s.loadRelatives(sel.notebook, func() {
			if len(s.pairs) > 0 {
				s.reloadData()
			}
		})
	}
}

// getDiffKeys returns the keys that compare a list row with its base notebook. It omits ^d if marks is not empty, so
// that the global action applies. marks is nil when the manual is generated.
func getDiffKeys(marks *markSet) string {
	if marks != nil && len(marks.notebooks) > 0 {
		return "enter"
	}
	return "enter d ctrl+d"
}

// loadRelatives appends the relatives of left to the right sides, and then calls onDone.
func (s *diffScreen) loadRelatives(left service.Info, onDone func()) {
	rights := s.rights
	s.loader.startLoad(&s.relativesTask, func(ctx context.Context, snap *service.Snapshot) ([]service.Info, error) {
		return snap.Clones().AppendRelatives(ctx, rights, left.ID)
	}, func(copies []service.Info) {
		s.setRightNotebooks(left.Address, copies)
		onDone()
	})
}

func (s *diffScreen) name() string { return "Diff" }

func (s *diffScreen) listBindings() []widget.Binding {
	hasStops := func() bool { return len(s.stops) > 0 }
	isOnChange := func() bool { return s.isLoaded() && s.findStopAtCursor() >= 0 }
	nextLabel := "next copy"
	if s.folders != nil {
		nextLabel = "next notebook"
	}
	return append([]widget.Binding{
		{
			Keys: "n", Label: "next change", Help: "To the next change", Enabled: hasStops,
			Run: func() { s.jumpToChange(1) },
		},
		{Keys: "N p", Help: "To the previous change", Enabled: hasStops, Run: func() { s.jumpToChange(-1) }},
		{
			Keys: "] right l", Label: nextLabel,
			Help: "Put the next copy on the right; from a folder comparison, the next pair", Enabled: s.isLoaded,
			Run: func() { s.stepPair(1) },
		},
		{Keys: "[ left h", Help: "The previous one", Enabled: s.isLoaded, Run: func() { s.stepPair(-1) }},
		{
			Keys: "enter", Label: "unfold", Help: "Open the fold under the cursor", Enabled: s.isOnClosedFold,
			Run: s.toggleFold,
		},
		{
			Keys: "w", Label: "who has it", Help: "Which copies have the change under the cursor, and which do not",
			Enabled: isOnChange, Run: s.openChangeVersions,
		},
		{
			Keys: "enter o", Help: "Open the notebook at this cell",
			Enabled: func() bool { return s.selection().hasNotebook() }, Run: s.openSelection,
		},
		{Keys: "z", Help: "Open or close the fold under the cursor", Enabled: s.isLoaded, Run: s.toggleFold},
		{Keys: "Z", Label: "folds", Help: "Open or close all folds", Enabled: s.isLoaded, Run: s.toggleAllFolds},
		{
			Keys: "i", Label: "ignore", Help: "Ignore white space, Markdown, or lines that match a pattern",
			Enabled: s.isLoaded, Run: func() { openIgnoreMenu(s.screenBase, &s.opts, s.reloadData) },
		},
		{
			Keys: "v", Label: "layout", Help: "Switch between side by side and unified", Enabled: s.isLoaded,
			Run: s.toggleLayout,
		},
		{Keys: "S", Help: "Swap the sides", Enabled: s.isLoaded, Run: s.swapSides},
	}, widget.NewMotionBindings(s.moveCursor)...)
}

func (s *diffScreen) toggleLayout() {
	s.isLayoutToggled = !s.isLayoutToggled
	s.computeLayout()
}

func (s *diffScreen) swapSides() {
	s.isSwapped = !s.isSwapped
	s.reloadData()
}

// isBusy reports whether keys must be queued: the requested diff has not loaded, and the load is not marked slow.
func (s *diffScreen) isBusy() bool {
	return s.loadTask.running && !s.loadTask.slow || s.relativesTask.running && !s.relativesTask.slow
}

func (s *diffScreen) close() {
	s.loadTask.cancel()
	s.lexTask.cancel()
	s.relativesTask.cancel()
}

// reloadData loads the current pair.
func (s *diffScreen) reloadData() {
	if s.pairIndex >= len(s.pairs) {
		return
	}
	pair, opts, folders := s.pairs[s.pairIndex], s.opts, s.folders
	if s.isSwapped {
		pair, folders = [2]notebook.Address{pair[1], pair[0]}, nil
	}
	s.loader.startLoad(&s.loadTask, func(_ context.Context, snap *service.Snapshot) (*service.NotebookDiff, error) {
		result, err := snap.Diffs().CompareNotebooks(pair, opts)
		if err == nil && folders != nil {
			folders.MarkRepeats(result.Diff)
		}
		return result, err
	}, s.setResult)
}

func (s *diffScreen) isLoaded() bool { return s.result.Diff != nil }

func (s *diffScreen) setResult(result *service.NotebookDiff) {
	isUnchanged := s.isLoaded() && result.Sides == s.result.Sides && result.Stat == s.result.Stat &&
		slices.Equal(result.Changes, s.result.Changes)
	if isUnchanged { // a sync that changed neither notebook must not reset the scroll position
		return
	}
	s.lexTask.cancel()
	s.result, s.rows = *result, nil
	s.renderer = render.DiffView{
		Theme: s.theme, Diff: result.Diff, Context: render.DiffContext, Unfolded: s.renderer.Unfolded,
		FoldRepeats: s.editNumber == 0,
		Toggled:     map[render.DiffFold]bool{}, Syntax: map[int]*render.DiffSyntax{},
	}
	s.computeLayout()
	if len(s.stops) == 0 && len(result.Changes) > 0 {
		s.renderer.FoldRepeats = false // the diff has only repeated edits
		s.computeLayout()
	}
	s.pager.Top = 0
	s.revealRow(s.findInitialRow())
}

// stepPair adds delta to s.pairIndex, with wraparound. If there is only one pair, it first loads the relatives.
func (s *diffScreen) stepPair(delta int) {
	advance := func() {
		if len(s.pairs) == 1 {
			s.nav.setStatus("The diff has only one notebook pair; no other relative was found.")
			return
		}
		s.pairIndex = (s.pairIndex + delta + len(s.pairs)) % len(s.pairs)
		s.reloadData()
	}
	switch {
	case s.folders != nil:
		s.anchorCell = 0
		advance()
	case len(s.pairs) == 1:
		s.loadRelatives(s.result.Sides[s.getFirstSideIndex()], advance)
	default:
		advance()
	}
}

// getFirstSideIndex returns the side, 0 or 1, on which the first notebook of each pair is drawn.
func (s *diffScreen) getFirstSideIndex() int {
	if s.isSwapped {
		return 1
	}
	return 0
}

func (s *diffScreen) openChangeVersions() {
	left, right := s.result.Sides[0], s.result.Sides[1]
	if left.Path == "" || right.Path == "" {
		s.nav.setStatus("The notebook exists on only one side of the diff. Press f to list its copies.")
		return
	}
	rights := []service.Info{right}
	for _, member := range s.rights {
		if member.Address != left.Address && member.Address != right.Address {
			rights = append(rights, member)
		}
	}
	s.nav.push(newChangeVersionsScreen(s.screenBase, s.result.Diff, s.stops[s.findStopAtCursor()].change, rights))
}

// selection returns the right notebook at the cursor's cell, or the left one if the cell was removed.
func (s *diffScreen) selection() selection {
	if len(s.rows) == 0 {
		return selection{notebook: s.result.Sides[1]}
	}
	c := s.result.Diff.Cells[s.rows[s.cursor].Cell]
	if c.B == 0 {
		return selection{s.result.Sides[0], c.A}
	}
	return selection{s.result.Sides[1], c.B}
}

func (s *diffScreen) openSelection() {
	sel := s.selection()
	s.nav.openNotebook(sel.notebook, sel.cell)
}
