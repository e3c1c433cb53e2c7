package tui

import (
	"context"

	"nbscout/tui/widget"
)

// listScreens returns a zero value of each screen whose keys are in the manual.
func listScreens() []screen {
	return []screen{
		&searchScreen{},
		&notebookScreen{},
		&filterScreen{},
		&historyScreen{},

		&familyScreen{},
		&familiesScreen{},
		&cellVersionsScreen{},
		&diffScreen{},
		&folderDiffScreen{},

		&linksScreen{},
		&catalogueScreen{},
		&coverageScreen{},

		&firstRunScreen{},
		&runForm{},
		&runReview{},
		&runScreen{},
	}
}

// listActions returns every action, in the order of the footer, the menu and the manual.
func (a *app) listActions() []action {
	base, external := a.base, a.external
	return []action{
		{
			keys: "ctrl+q P", label: "print", requires: requiresNotebook, run: a.printAddresses,
			help:       "Print the address of each marked notebook, or this one's, and quit",
			isInFooter: func(selection) bool { return a.options.Captured },
		},
		{
			keys: ">", label: "follow %run", requires: requiresNotebook,
			help:       "Open the notebook that this cell runs; esc comes back",
			run:        func(sel selection) { followCall(base, sel) },
			isInFooter: func(sel selection) bool { return isOnRunCell(base, sel) },
		},
		{
			keys: "tab m", label: "mark", requires: requiresNotebook, run: a.toggleMark,
			help: "Mark or unmark the notebook, to compare, run or print",
		},
		{keys: "M", help: "Clear the marks", run: func(selection) { base.marks.notebooks = nil }},
		{
			keys: "ctrl+y y", label: "copy link", requires: requiresNotebook, run: external.copyLink,
			help: "Copy the link to the cell, or the address if there is none",
		},
		{keys: "Y", label: "copy cell", help: "Copy the cell's text", requires: requiresCell, run: external.copyCell},
		{keys: "a", help: "Copy the notebook's address", requires: requiresNotebook, run: external.copyAddress},
		{
			keys: "ctrl+d d", label: "diff",
			help:       "Compare with the marked notebook, or else with the nearest copy",
			run:        func(sel selection) { openDiffOfMarked(base, sel) },
			isInFooter: func(sel selection) bool { return !isOnTop[*diffScreen](base.nav) && sel.hasNotebook() },
		},
		{
			keys: "D", help: "Compare two folders, such as those of two marked notebooks",
			run: func(sel selection) { openFolderDiffMenu(base, sel) },
		},
		{
			keys: "ctrl+f f", label: "copies", requires: requiresNotebook,
			help:       "The notebook's copies and other relatives, and how each has drifted",
			run:        func(sel selection) { base.nav.push(newFamilyScreen(base, sel, nil)) },
			isInFooter: func(selection) bool { return !isOnTop[*familyScreen](base.nav) },
		},
		{
			keys: "w c", requires: requiresCell,
			help: "Who else has this cell, and which copies have another version",
			run:  func(sel selection) { base.nav.push(newCellVersionsScreen(base, sel, nil)) },
		},
		{
			keys: "F", help: "All families of copies, or those in which the query has a hit",
			run: func(sel selection) { openFamilies(base, sel) },
		},
		{
			keys: "ctrl+l L", label: "links", requires: requiresNotebook,
			help: "Its parameters, reads, writes, callers, callees and jobs",
			run:  func(sel selection) { openLinks(base, a.highlights, sel) },
		},
		{
			keys: "ctrl+t t", label: "tables", help: "All tables and storage paths, with who writes and reads them",
			run: func(selection) { openCatalogue(base, a.highlights) },
		},
		{
			keys: "N", help: "Not seen: the skipped notebooks and unresolved names behind this answer",
			run: func(selection) { openCoverage(base) },
		},
		{keys: "b", help: "Open in the browser", requires: requiresNotebook, run: external.openInBrowser},
		{keys: "e", help: "Open in $EDITOR", requires: requiresNotebook, run: external.openInEditor},
		{
			keys: "ctrl+r r", label: "sync", help: "Sync every source, while searching goes on",
			run:        func(selection) { a.sync.startOrOpenMenu() },
			isInFooter: func(selection) bool { return isOnTop[*searchScreen](base.nav) },
		},
		{
			keys: "ctrl+x x", label: "run", help: "Run the marked notebooks, or this one; or go back to a run",
			run:        a.runs.openRun,
			isInFooter: func(selection) bool { return a.runs.active != nil },
		},
	}
}

// listGlobalBindings returns the keys that apply on every screen that does not override them.
func (a *app) listGlobalBindings() []widget.Binding {
	backLabel := "back"
	if a.stack.depth() == 1 {
		backLabel = "quit"
	}
	canOpenHelp := func() bool { return !isOnTop[*helpScreen](&a.stack) }
	return []widget.Binding{
		{
			Keys: "ctrl+o", Label: "more", Help: "List everything that can be done with the selection",
			Run:     a.openActionMenu,
			Enabled: func() bool { return canOpenHelp() && !isOnTop[*menuScreen](&a.stack) },
		},
		{Keys: "? f1", Label: "help", Help: "Show the keys", Run: a.openHelp, Enabled: canOpenHelp},
		{Keys: "esc q", Label: backLabel, Help: "Go back one screen; from the search, quit", Run: a.stack.pop},
		{Keys: "ctrl+z", Help: "Suspend", Run: a.suspendProcess},
		{Keys: "ctrl+c", Help: "Quit", Run: func() { a.quit(context.Canceled) }},
	}
}
