package segment

import (
	"errors"
	"iter"
	"slices"

	"nbscout/notebook"
	"nbscout/store/internal/bitset"
)

// ErrNotFound means that no segment contains the notebook.
var ErrNotFound = errors.New("no such notebook in the index")

// A List is the segments of one snapshot. Its methods ignore dead notebooks.
type List []*Segment

// IterateDocs yields every notebook of source, or of all sources if source is "", including gone notebooks.
func (l List) IterateDocs(source string) iter.Seq[DocRef] {
	return func(yield func(DocRef) bool) {
		for _, g := range l {
			for n := range g.NotebookCount {
				if g.Dead.Has(n) || source != "" && g.Words[g.Row(n).Source()] != source {
					continue
				}
				if !yield(DocRef{Segment: g, Index: n}) {
					return
				}
			}
		}
	}
}

// findLiveDoc returns the first result of findCandidates, over all segments, that is not flagged Dead.
func (l List) findLiveDoc(findCandidates func(*Segment) []int) (DocRef, error) {
	for _, g := range l {
		for _, n := range findCandidates(g) {
			if !g.Dead.Has(n) {
				return DocRef{Segment: g, Index: n}, nil
			}
		}
	}
	return DocRef{}, ErrNotFound
}

// FindByID returns the notebook with the given id, or ErrNotFound.
func (l List) FindByID(id ID) (DocRef, error) {
	return l.findLiveDoc(func(g *Segment) []int { return g.findByID(id) })
}

// FindByAddress returns the notebook at address, or ErrNotFound.
func (l List) FindByAddress(address notebook.Address) (DocRef, error) {
	return l.findLiveDoc(func(g *Segment) []int { return g.findByAddress(address) })
}

// ListDocsByID returns every notebook in order of ID, including gone notebooks if withGone is set.
func (l List) ListDocsByID(withGone bool) []DocRef {
	type docWithID struct {
		id ID
		DocRef
	}
	var entries []docWithID
	for doc := range l.IterateDocs("") {
		if withGone || !doc.Segment.Gone.Has(doc.Index) {
			entries = append(entries, docWithID{doc.ID(), doc})
		}
	}
	slices.SortFunc(entries, func(a, b docWithID) int { return int(a.id) - int(b.id) })
	docs := make([]DocRef, len(entries))
	for i, entry := range entries {
		docs[i] = entry.DocRef
	}
	return docs
}

// A KeyedCell is a cell with its notebook and the index of its segment.
type KeyedCell struct {
	DocRef
	SegmentIndex, Cell int
}

// FindCellsByKey yields the cells whose key equals key, including those of gone notebooks.
func (l List) FindCellsByKey(key uint64) iter.Seq[KeyedCell] {
	return func(yield func(KeyedCell) bool) {
		for i, g := range l {
			for _, text := range g.findTextsByKey(key) {
				notebooks := bitset.New(g.NotebookCount)
				notebooks.UnionGaps(g.NotebooksByText.Bytes(text))
				for n := range notebooks.All() {
					row := g.Row(n)
					cells := g.Cells.Slice(8*row.FirstCell(), 8*(row.FirstCell()+row.CellCount()))
					for offset := 0; offset < len(cells) && !g.Dead.Has(n); offset += 8 {
						cellText, cellTitle := int(le.Uint32(cells[offset:])), int(le.Uint32(cells[offset+4:]))
						isMatch := cellText == text || cellText == 0 && cellTitle == text
						if isMatch && !yield(KeyedCell{DocRef{Segment: g, Index: n}, i, row.FirstCell() + offset/8}) {
							return
						}
					}
				}
			}
		}
	}
}
