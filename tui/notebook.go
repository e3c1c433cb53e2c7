package tui

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"nbscout/notebook"
	"nbscout/service"
	"nbscout/store/query"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// A notebookScreen shows one whole notebook.
type notebookScreen struct {
	screenBase
	highlights *highlightCache
	info       service.Info
	query      *query.Query
	doc        *document // the notebook's view; nil until it has loaded
	hitCells   []int     // the ascending indexes of the cells with a highlighted match
	task       task
}

// pushNotebookScreen shows a notebook scrolled to the 1-based cell, or to its start if cell is 0.
func pushNotebookScreen(base screenBase, highlights *highlightCache, info service.Info, cell int) {
	s := &notebookScreen{screenBase: base, highlights: highlights, info: info, query: base.nav.query()}
	base.nav.push(s)
	s.loadNotebook(func(*document) { s.doc.showHit(cell - 1) })
}

// loadNotebook reads the current version of the notebook, then calls onLoaded with the previous document, or nil.
func (s *notebookScreen) loadNotebook(onLoaded func(previous *document)) {
	type result struct {
		info     service.Info
		nb       *notebook.Notebook
		hitCells []int
	}
	address, q := s.info.Address, s.query
	s.loader.startLoad(&s.task, func(_ context.Context, snap *service.Snapshot) (result, error) {
		info, nb, err := snap.Notebooks().ReadCurrentVersion(address)
		if err != nil {
			return result{}, err
		}
		return result{info, nb, service.FindHighlightedCells(nb, q)}, nil
	}, func(loaded result) {
		previous := s.doc
		s.info, s.hitCells = loaded.info, loaded.hitCells
		s.doc = newDocument(s.highlights, loaded.info, loaded.nb)
		s.doc.query = q
		s.doc.showSource = previous != nil && previous.showSource
		onLoaded(previous)
	})
}

func (s *notebookScreen) reloadData() {
	if s.doc == nil {
		return
	}
	info, err := s.loader.snapshot().Notebooks().LookupAddress(s.info.Address)
	if err == nil && info.ID == s.info.ID {
		return
	}
	s.loadNotebook(func(previous *document) {
		if len(previous.nb.Cells) > 0 {
			index := previous.cellIndex
			s.doc.showCell(findSameCell(s.doc.nb, &previous.nb.Cells[index], index))
		}
		s.nav.setStatus("The notebook was modified; its current version is displayed.")
	})
}

// findSameCell returns the index in nb of the cell with the text or ID of cell, which had oldIndex in an earlier
// version of nb. It returns oldIndex if nb.Cells[oldIndex] matches, or if no cell matches.
func findSameCell(nb *notebook.Notebook, cell *notebook.Cell, oldIndex int) int {
	isSame := func(other notebook.Cell) bool { return other.Text == cell.Text || cell.ID != "" && other.ID == cell.ID }
	index := slices.IndexFunc(nb.Cells, isSame)
	if index < 0 || oldIndex < len(nb.Cells) && isSame(nb.Cells[oldIndex]) {
		return oldIndex
	}
	return index
}

func (s *notebookScreen) name() string { return "Notebook" }

func (s *notebookScreen) isBusy() bool { return s.task.running }

func (s *notebookScreen) loadVisibleContent() {
	if s.doc != nil {
		s.doc.loadVisibleContent()
	}
}

func (s *notebookScreen) close() { s.task.cancel() }

func (s *notebookScreen) selection() selection {
	if !s.hasCells() {
		return selection{notebook: s.info}
	}
	return selection{s.info, s.doc.cellIndex + 1}
}

func (s *notebookScreen) hasCells() bool { return s.doc != nil && len(s.doc.nb.Cells) > 0 }

func (s *notebookScreen) listBindings() []widget.Binding {
	nextLabel, toggleLabel := "next hit", "source"
	if len(s.hitCells) == 0 {
		nextLabel = ""
	}
	if s.doc != nil && s.doc.showSource {
		toggleLabel = "rendered"
	}
	toggleSource := func() { s.doc.showSource = !s.doc.showSource }
	promptForText := func() { s.nav.showPrompt("Find", "", s.findText) }
	promptForCell := func() { s.nav.showPrompt("Cell", "", s.jumpToCell) }
	bindings := append([]widget.Binding{
		{Keys: "n", Label: nextLabel, Help: "Next hit", Run: func() { s.selectAdjacentHit(1) }},
		{Keys: "N p", Help: "Previous hit", Run: func() { s.selectAdjacentHit(-1) }},
		{Keys: "] right l", Label: "next cell", Help: "Next cell", Run: func() { s.doc.showCell(s.doc.cellIndex + 1) }},
		{Keys: "[ left h", Help: "Previous cell", Run: func() { s.doc.showCell(s.doc.cellIndex - 1) }},
		{Keys: "v", Label: toggleLabel, Help: "Show Markdown as source, or rendered", Run: toggleSource},
		{Keys: "/", Help: "Find other text in this notebook", Run: promptForText},
		{Keys: ":", Help: "Go to a cell by its number", Run: promptForCell},
	}, widget.NewMotionBindings(func(rows, pages int) { s.doc.scrollRows(rows, pages) })...)
	for i := range bindings {
		bindings[i].Enabled = s.hasCells
	}
	return bindings
}

// selectAdjacentHit scrolls to the next off-screen match in the selected cell, or else to the next cell with a match.
// step is 1 for forward and -1 for backward.
func (s *notebookScreen) selectAdjacentHit(step int) {
	if len(s.hitCells) == 0 {
		s.nav.setStatus("The query has no match in this notebook. Press / to enter another query.")
		return
	}
	d := s.doc
	if match, ok := d.findHiddenMatch(step); ok {
		d.matchIndex, d.isPinned = match, true
		return
	}
	i, isOnHit := slices.BinarySearch(s.hitCells, d.cellIndex)
	if isOnHit || step < 0 {
		i += step
	}
	if i < 0 || i >= len(s.hitCells) {
		i = (i + len(s.hitCells)) % len(s.hitCells)
		s.nav.setStatus("Search wrapped around to hit %d of %d.", i+1, len(s.hitCells))
	}
	d.showCell(s.hitCells[i])
}

func (s *notebookScreen) findText(text string) {
	s.query, _ = query.Parse(text, time.Now())
	s.loadNotebook(func(previous *document) {
		s.doc.showCell(previous.cellIndex)
		if len(s.hitCells) == 0 {
			s.nav.setStatus("This notebook has no match for the query %s", text)
			return
		}
		i, _ := slices.BinarySearch(s.hitCells, previous.cellIndex)
		s.doc.showCell(s.hitCells[i%len(s.hitCells)])
	})
}

func (s *notebookScreen) jumpToCell(text string) {
	number, err := strconv.Atoi(strings.TrimSpace(text))
	cellCount := len(s.doc.nb.Cells)
	if err != nil || number < 1 || number > cellCount {
		s.nav.setStatus("Invalid cell number: expected an integer from 1 to %d.", cellCount)
		return
	}
	s.doc.showCell(number - 1)
}

func (s *notebookScreen) renderView(width, height int) []render.Line {
	address := s.marks.renderAddress(s.info, width)
	if s.doc == nil {
		return append([]render.Line{address}, s.task.renderPlaceholder(s.theme, "Opening", width)...)
	}
	var position render.Line
	if i, isOnHit := slices.BinarySearch(s.hitCells, s.doc.cellIndex); isOnHit {
		position = s.theme.Plain.RenderText("hit " + strconv.Itoa(i+1) + " of " + strconv.Itoa(len(s.hitCells)))
	} else if len(s.hitCells) > 0 {
		position = s.theme.Plain.RenderText(render.FormatCount(len(s.hitCells), "hit"))
	}
	rows := []render.Line{address, render.AlignLeftRight(s.doc.renderSummary(), position, width)}
	return append(rows, s.doc.renderView(width, height-len(rows))...)
}
