// Package segment is the format of a segment file: notebook records, their texts and the columns that index them.
package segment

import (
	"cmp"
	"encoding/binary"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"nbscout/notebook"
	"nbscout/store/internal/bitset"
	"nbscout/store/internal/column"
	"nbscout/store/internal/postings"
)

// A Segment is an immutable file of notebooks, indexed in result order: most recently modified first, then by address.
// Cells are indexed across the segment in the same order, and distinct texts and titles in order of first occurrence,
// so a search reads sequentially.
//
// Its columns are arrays of little-endian uint32 values unless specified otherwise. A table NAME is
// the columns NAME and NAME.at (see package column). These are the primary columns:
//
//	records    table: a record for each notebook (record.go)
//	text.at    the offset of each text in the concatenated chunks, then the end offset. Text 0 is empty.
//	text/N     the chunk of texts that starts at offset N. No text spans two chunks.
//
// These columns are derived from the primary columns:
//
//	rows       for each notebook: modified [8], id, first cell, cells, source, language, folder.
//	           Source and language are entries of words; equal folders have equal IDs.
//	paths      table: each notebook's path
//	names      table: each notebook's name
//	byID       the notebooks in order of id
//	byAddress  the notebooks in order of address
//	words      table: source names, languages and editors
//	kinds      pairs of words: a language and an editor
//	cells      for each cell: its text and its title
//	traits     for each cell: its kind, and its run time in Unix seconds, or 0
//	keys       for each text: its XXH3 [8]
//	byKey      the texts in order of key
//	holders    table: for each text, the notebooks that contain it, as gaps (package postings)
//	inText.*   postings of the texts (package postings)
//	inPath.*   postings of the paths
type Segment struct {
	*column.Set
	PrimaryColumns
	Dead, Gone    bitset.Set
	VanishedPaths map[string][]string // maps each source to its sorted paths; shared by a snapshot's segments

	NotebookCount, CellCount, TextCount int

	rows, byID, byAddress, kinds, Cells, CellAttributes, Keys, byKey *column.Column
	Paths, Names, NotebooksByText                                    column.Table
	TextPostings, PathPostings                                       *postings.Index
	Words                                                            []string
}

// PrimaryColumns contains the columns of a segment from which all other columns can be rebuilt.
type PrimaryColumns struct {
	Records     column.Table
	TextOffsets *column.Column
	Chunks      []*column.Column
	ChunkStarts []int
}

const (
	chunkPrefix = "text/"
	rowSize     = 32
)

// CellTexts is an element of the cells column.
type CellTexts struct{ Text, Title uint32 }

func formatChunkName(start int) string { return chunkPrefix + strconv.Itoa(start) }

// parseChunkStarts returns the sorted start offsets of the text chunks whose columns are in names.
func parseChunkStarts(names iter.Seq[string]) (starts []int) {
	for name := range names {
		if digits, ok := strings.CutPrefix(name, chunkPrefix); ok {
			start, _ := strconv.Atoi(digits)
			starts = append(starts, start)
		}
	}
	slices.Sort(starts)
	return starts
}

func openPrimaryColumns(set *column.Set) PrimaryColumns {
	t := PrimaryColumns{Records: set.Table("records"), TextOffsets: set.Column("text.at")}
	t.ChunkStarts = parseChunkStarts(maps.Keys(set.Columns))
	for _, start := range t.ChunkStarts {
		t.Chunks = append(t.Chunks, set.Column(formatChunkName(start)))
	}
	return t
}

// New returns the segment in set. dead and gone are encoded bitsets of its notebooks, or nil.
func New(set *column.Set, dead, gone []byte) *Segment {
	g := &Segment{
		Set: set, PrimaryColumns: openPrimaryColumns(set),
		rows: set.Column("rows"), byID: set.Column("byID"), byAddress: set.Column("byAddress"),
		kinds: set.Column("kinds"), Cells: set.Column("cells"), CellAttributes: set.Column("traits"),
		Keys: set.Column("keys"), byKey: set.Column("byKey"),
		Paths: set.Table("paths"), Names: set.Table("names"), NotebooksByText: set.Table("holders"),
		TextPostings: postings.Open(set, "inText"), PathPostings: postings.Open(set, "inPath"),
	}
	g.NotebookCount, g.CellCount, g.TextCount = g.rows.Len()/rowSize, g.Cells.Len()/8, g.Keys.Len()/8
	words := set.Table("words")
	for i := range words.Len() {
		g.Words = append(g.Words, string(words.Bytes(i)))
	}
	g.Dead, g.Gone = bitset.New(g.NotebookCount), bitset.New(g.NotebookCount)
	g.Dead.UnionBytes(dead)
	g.Gone.UnionBytes(gone)
	return g
}

// Text returns the text at index i. The string aliases the mapping.
func (t *PrimaryColumns) Text(i int) string {
	lo, hi := t.TextOffsets.ReadOffsetRange(i)
	if lo == hi {
		return ""
	}
	chunk := len(t.Chunks) - 1
	for chunk >= 0 && t.ChunkStarts[chunk] > lo {
		chunk--
	}
	if chunk < 0 {
		t.TextOffsets.ReportCorruption("points outside the text")
	}
	return column.UnsafeString(t.Chunks[chunk].Slice(lo-t.ChunkStarts[chunk], hi-t.ChunkStarts[chunk]))
}

// NewRecordReader returns a reader of notebook n's record. Its strings alias the mapping.
func (t *PrimaryColumns) NewRecordReader(n int) RecordReader {
	return RecordReader{rest: t.Records.String(n), owner: t.Records.Data}
}

// ReadRecord returns the record of notebook n with its cells. Its strings alias the mapping.
func (t *PrimaryColumns) ReadRecord(n int) *Record {
	r := t.NewRecordReader(n)
	return t.DecodeRecord(&r)
}

// DecodeRecord reads the whole record at r, with the text and title of each cell.
func (t *PrimaryColumns) DecodeRecord(r *RecordReader) *Record {
	rec := r.ReadHeader()
	for range r.CellCount {
		r.ReadCell()
		r.Cell.Text, r.Cell.Title = t.Text(int(r.Texts.Text)), t.Text(int(r.Texts.Title))
		if rec.Notebook.Cells == nil {
			rec.Notebook.Cells = make([]notebook.Cell, 0, r.CellCount)
		}
		rec.Notebook.Cells = append(rec.Notebook.Cells, r.Cell)
	}
	return &rec
}

// A Row is an element of the rows column.
type Row []byte

// Row returns the row of notebook n.
func (g *Segment) Row(n int) Row { return g.rows.Slice(n*rowSize, (n+1)*rowSize) }

// Modified returns the modification time in Unix seconds, or 0.
func (r Row) Modified() int64 { return int64(le.Uint64(r)) }

// ID returns the notebook's ID.
func (r Row) ID() ID { return ID(le.Uint32(r[8:])) }

// FirstCell returns the index of the notebook's first cell within the segment.
func (r Row) FirstCell() int { return int(le.Uint32(r[12:])) }

// CellCount returns the number of cells.
func (r Row) CellCount() int { return int(le.Uint32(r[16:])) }

// Source returns the index of the source's name in Segment.Words.
func (r Row) Source() int { return int(le.Uint32(r[20:])) }

// Lang returns the index of the notebook's language in Segment.Words.
func (r Row) Lang() int { return int(le.Uint32(r[24:])) }

// Folder returns the ID of the notebook's directory within the segment.
func (r Row) Folder() int { return int(le.Uint32(r[28:])) }

// CellTexts returns the text indexes of a cell's text and title.
func (g *Segment) CellTexts(cell int) CellTexts {
	pair := g.Cells.Uint64(cell)
	return CellTexts{Text: uint32(pair), Title: uint32(pair >> 32)}
}

// CellKind returns the index of the cell's pair of language and editor.
func (g *Segment) CellKind(cell int) int { return g.CellAttributes.Uint32(2 * cell) }

// CellRunTime returns the cell's run time in Unix seconds, or 0.
func (g *Segment) CellRunTime(cell int) int64 { return int64(g.CellAttributes.Uint32(2*cell + 1)) }

// KindCount returns the number of distinct pairs of language and editor.
func (g *Segment) KindCount() int { return g.kinds.Len() / 8 }

// KindLang returns the language of a result of CellKind.
func (g *Segment) KindLang(kind int) string { return g.Words[g.kinds.Uint32(2*kind)] }

// KindEditor returns the editor of a result of CellKind.
func (g *Segment) KindEditor(kind int) string { return g.Words[g.kinds.Uint32(2*kind+1)] }

// Address returns notebook n's address, whose path aliases the mapping.
func (g *Segment) Address(n int) notebook.Address {
	return notebook.Address{Source: g.Words[g.Row(n).Source()], Path: g.Paths.String(n)}
}

func (g *Segment) findByID(id ID) []int {
	return column.FindEqualRange(g.byID, func(n int) int { return cmp.Compare(g.Row(n).ID(), id) })
}

func (g *Segment) findTextsByKey(key uint64) []int {
	return column.FindEqualRange(g.byKey, func(text int) int { return cmp.Compare(g.Keys.Uint64(text), key) })
}

func (g *Segment) findByAddress(address notebook.Address) []int {
	return column.FindEqualRange(g.byAddress, func(n int) int { return g.Address(n).Compare(address) })
}

var le = binary.LittleEndian

// CellKey returns the hash of the cell's text, or of its title if the text is empty, so that title-only cells are not
// all treated as duplicates.
func (g *Segment) CellKey(cell int) uint64 {
	texts := g.CellTexts(cell)
	if texts.Text == 0 {
		return g.Keys.Uint64(int(texts.Title))
	}
	return g.Keys.Uint64(int(texts.Text))
}

// AddLiveIDs adds to ids the ID of each notebook that is neither dead nor gone.
func (g *Segment) AddLiveIDs(ids bitset.Set) {
	rows := g.rows.Bytes()
	for n := range g.NotebookCount {
		if !g.Dead.Has(n) && !g.Gone.Has(n) {
			ids.Add(int(Row(rows[n*rowSize:]).ID()))
		}
	}
}
