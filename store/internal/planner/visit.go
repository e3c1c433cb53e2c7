package planner

import (
	"encoding/binary"
	"slices"

	"nbscout/store/internal/segment"
)

// FindNextNotebook returns the first candidate notebook at index n or later, or the window's notebook count if there is
// none.
func (p *Plan) FindNextNotebook(n int) int {
	for g := p.segment; ; n++ {
		if p.notebooks != nil {
			n = p.notebooks.FindNext(n)
		}
		if n >= p.window.notebookCount {
			return p.window.notebookCount
		}
		if !g.Dead.Has(n) && (p.includesGone || !g.Gone.Has(n)) {
			return n
		}
	}
}

// AppendHits appends to hits the segment cell indexes of up to limit hits in notebook n. unknownCount is the number of
// cells excluded only because a date or a permission is unknown.
func (p *Plan) AppendHits(n int, hits []int, limit int) (_ []int, unknownCount int) {
	notebookResult := evaluatePredicates(p.notebookPredicates, CellPosition{Notebook: n})
	if notebookResult == False {
		return hits, 0
	}
	if p.scopedClauses != nil {
		return p.visitNotebookScope(n, notebookResult, hits, limit)
	}
	row := p.segment.Row(n)
	firstCell, candidates := row.FirstCell(), p.texts
	cells := p.segment.Cells.Slice(8*firstCell, 8*(firstCell+row.CellCount()))
	for i := 0; len(cells) >= 8; i, cells = i+1, cells[8:] {
		texts := segment.CellTexts{Text: le.Uint32(cells), Title: le.Uint32(cells[4:])}
		if candidates != nil && !candidates.Has(int(texts.Text)) && !candidates.Has(int(texts.Title)) {
			continue
		}
		if p.isBlank(texts) {
			continue
		}
		pos := CellPosition{Notebook: n, cell: firstCell + i, texts: texts}
		switch min(notebookResult, evaluatePredicates(p.cellPredicates, pos)) {
		case True:
			hits = append(hits, firstCell+i)
			limit--
			if limit == 0 {
				return hits, unknownCount
			}
		case Unknown:
			unknownCount++
		}
	}
	return hits, unknownCount
}

func (p *Plan) isBlank(texts segment.CellTexts) bool {
	return texts.Text == 0 && (texts.Title == 0 || !p.matchesTitles)
}

// A filteredCell is a cell with the result of the query's cell filters.
type filteredCell struct {
	CellPosition
	filterResult TriState
}

// visitNotebookScope evaluates notebook n under scope:notebook. A term is true if it matches a cell that passes the
// filters, and a negated term is true if it matches no cell. The hits are the cells that pass the filters and match a
// content term, or all cells that pass the filters if none matches one.
func (p *Plan) visitNotebookScope(n int, notebookResult TriState, hits []int, limit int) (_ []int, unknownCount int) {
	row := p.segment.Row(n)
	cells := make([]filteredCell, 0, 128)
	for cell := row.FirstCell(); cell < row.FirstCell()+row.CellCount(); cell++ {
		pos := filteredCell{Notebook: n, cell: cell, texts: p.segment.CellTexts(cell)}
		if !p.isBlank(pos.texts) {
			pos.filterResult = evaluatePredicates(p.cellPredicates, pos.CellPosition)
		}
		cells = append(cells, pos)
	}
	for _, leaves := range p.scopedClauses {
		clauseResult := False
		for i := 0; i < len(leaves) && clauseResult != True; i++ {
			clauseResult = max(clauseResult, leaves[i].evaluateInNotebook(cells))
		}
		notebookResult = min(notebookResult, clauseResult)
		if notebookResult == False {
			return hits, 0
		}
	}
	isContentMatch := func(pos filteredCell) bool {
		return pos.filterResult != False && p.matchesContentTerm(pos.CellPosition)
	}
	includesAllCells := !slices.ContainsFunc(cells, isContentMatch)
	for _, pos := range cells {
		if !includesAllCells && !isContentMatch(pos) {
			continue
		}
		switch min(notebookResult, pos.filterResult) {
		case True:
			hits = append(hits, pos.cell)
			limit--
			if limit == 0 {
				return hits, unknownCount
			}
		case Unknown:
			unknownCount++
		}
	}
	return hits, unknownCount
}

func (l *leaf) evaluateInNotebook(cells []filteredCell) (result TriState) {
	if l.term.Not && l.level == perContent {
		isMatch := func(pos filteredCell) bool { return l.predicate(pos.CellPosition) == True }
		return FromBool(!slices.ContainsFunc(cells, isMatch))
	}
	predicate := l.applyNegation()
	for i := 0; i < len(cells) && result != True; i++ {
		if cells[i].filterResult != False {
			result = max(result, min(cells[i].filterResult, predicate(cells[i].CellPosition)))
		}
	}
	return result
}

func (p *Plan) matchesContentTerm(pos CellPosition) bool {
	for _, leaves := range p.scopedClauses {
		for i := range leaves {
			l := &leaves[i]
			if l.level == perContent && !l.term.Not && l.predicate(pos) == True {
				return true
			}
		}
	}
	return false
}

var le = binary.LittleEndian

// CountCandidates returns the number of notebooks that may contain a hit.
func (p *Plan) CountCandidates() int {
	if p.notebooks == nil {
		return p.segment.NotebookCount
	}
	return p.notebooks.Count()
}
