package tui

import (
	"context"
	"slices"

	"nbscout/notebook/diff"
	"nbscout/service"
	"nbscout/tui/widget"
)

// A folderDiffScreen shows the repeated edits of a directory comparison, and then its notebook pairs as a tree.
type folderDiffScreen struct {
	screenBase
	refs      [2]string // the two directory references as entered, in the form SOURCE:/PATH
	opts      diff.Options
	showSame  bool
	isToggled map[string]bool // maps treeRow.key to whether that branch's initial expansion state is inverted

	result    *service.FolderDiff
	rows      []treeRow
	nameWidth int // the width of the widest row name, including its indentation
	list      widget.List
	loadTask  task
}

func newFolderDiffScreen(base screenBase, left, right string) *folderDiffScreen {
	s := &folderDiffScreen{screenBase: base, refs: [2]string{left, right}, isToggled: map[string]bool{}, showSame: true}
	s.reloadData()
	return s
}

func (s *folderDiffScreen) name() string { return "Folder comparison" }

func (s *folderDiffScreen) listBindings() []widget.Binding {
	toggleLabel := "hide same"
	if !s.showSame {
		toggleLabel = "show same"
	}
	return append([]widget.Binding{
		{
			Keys: "enter", Label: "open",
			Help:    "Open the diff of a notebook, or of those with a repeated edit; open or close a folder",
			Enabled: s.list.HasSelection, Run: s.openRow,
		},
		{
			Keys: "n", Label: "next", Help: "To the next notebook that differs", Enabled: s.list.HasSelection,
			Run: func() { s.jumpToDifference(1) },
		},
		{
			Keys: "N p", Help: "To the previous one", Enabled: s.list.HasSelection,
			Run: func() { s.jumpToDifference(-1) },
		},
		{
			Keys: "left h", Help: "Close the folder, or go to the one above", Enabled: s.list.HasSelection,
			Run: s.collapseFolder,
		},
		{Keys: "right l", Help: "Open the folder", Enabled: s.list.HasSelection, Run: func() { s.setFolderExpanded(true) }},
		{
			Keys: "v", Label: toggleLabel, Help: "Hide or show the notebooks that are the same", Enabled: s.isLoaded,
			Run: s.toggleShowSame,
		},
		{
			Keys: "i", Label: "ignore", Help: "Ignore white space, Markdown, or lines that match a pattern",
			Enabled: s.isLoaded, Run: func() { openIgnoreMenu(s.screenBase, &s.opts, s.reloadData) },
		},
		{Keys: "S", Help: "Swap the sides", Enabled: s.isLoaded, Run: s.swapSides},
	}, s.list.ListBindings()...)
}

func (s *folderDiffScreen) toggleShowSame() {
	s.showSame = !s.showSame
	s.computeLayout()
}

func (s *folderDiffScreen) swapSides() {
	s.refs = [2]string{s.refs[1], s.refs[0]}
	s.reloadData()
}

func (s *folderDiffScreen) isLoaded() bool { return s.result != nil }

func (s *folderDiffScreen) isBusy() bool { return s.loadTask.running && !s.loadTask.slow }

func (s *folderDiffScreen) close() { s.loadTask.cancel() }

func (s *folderDiffScreen) reloadData() {
	refs, opts := s.refs, s.opts
	s.loader.startLoad(&s.loadTask, func(ctx context.Context, snap *service.Snapshot) (*service.FolderDiff, error) {
		return snap.Diffs().CompareFolders(ctx, refs, opts)
	}, func(result *service.FolderDiff) {
		s.result = result
		s.computeLayout()
	})
}

func (s *folderDiffScreen) selection() selection {
	if !s.list.HasSelection() || s.rows[s.list.Cursor].pair == nil {
		return selection{}
	}
	sides := s.result.ResolvePair(s.rows[s.list.Cursor].pair)
	if sides[1].Path == "" {
		sides[1] = sides[0]
	}
	info, _ := s.loader.snapshot().Notebooks().LookupAddress(sides[1]) // info is zero if a sync removed the notebook
	return selection{notebook: info}
}

// openRow toggles a branch, or opens the diff of a pair or a repeated edit. That diff screen iterates over all pairs
// that differ, or that contain the edit.
func (s *folderDiffScreen) openRow() {
	row := s.rows[s.list.Cursor]
	if row.isBranch() {
		s.setFolderExpanded(!row.isExpanded)
		return
	}
	next := &diffScreen{screenBase: s.screenBase, folders: s.result.FolderComparison, opts: s.opts,
		editNumber: row.editNumber}
	for i := range s.result.Pairs {
		p := &s.result.Pairs[i]
		if p == row.pair {
			next.pairIndex = len(next.pairs)
		}
		if p == row.pair || row.pair != nil && p.Op != diff.Same || slices.Contains(p.Repeats, row.editNumber) {
			next.pairs = append(next.pairs, s.result.ResolvePair(p))
		}
	}
	next.reloadData()
	s.nav.push(next)
}

func (s *folderDiffScreen) setFolderExpanded(isExpanded bool) {
	row := s.rows[s.list.Cursor]
	if row.isBranch() && row.isExpanded != isExpanded {
		s.isToggled[row.key] = !s.isToggled[row.key]
		s.computeLayout()
	}
}

func (s *folderDiffScreen) collapseFolder() {
	row := s.rows[s.list.Cursor]
	if row.isExpanded {
		s.setFolderExpanded(false)
		return
	}
	for i := s.list.Cursor - 1; i >= 0; i-- {
		if s.rows[i].depth < row.depth {
			s.list.MoveTo(i)
			return
		}
	}
}

func (s *folderDiffScreen) jumpToDifference(direction int) {
	for step := range len(s.rows) {
		i := (s.list.Cursor + direction*(step+1) + len(s.rows)) % len(s.rows)
		p := s.rows[i].pair
		if p != nil && p.Op != diff.Same {
			s.list.MoveTo(i)
			return
		}
	}
	s.nav.setStatus("The expanded directories contain no differing notebook.")
}
