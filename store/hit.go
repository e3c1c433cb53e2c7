package store

import (
	"cmp"
	"strings"

	"github.com/zeebo/xxh3"

	"nbscout/notebook"
	"nbscout/store/internal/segment"
)

// A Hit is a cell that matches a query.
type Hit struct {
	Notebook Info
	Number   int // the 1-based cell number
	Cell     notebook.Cell
	URL      string // the cell's URL, or else the notebook's URL, or ""
	Key      uint64 // the hash of the cell's text; see ComputeCellKey
}

// A stringArena copies strings out of mapped files into shared buffers, to reduce allocations. The zero value is ready
// to use.
type stringArena struct {
	buffer strings.Builder
}

func (c *stringArena) cloneString(s string) string {
	const maxBufferSize = 8 << 10 // a size limit, since one reachable string retains its whole buffer
	if s == "" {
		return ""
	}
	if c.buffer.Cap()-c.buffer.Len() < len(s) {
		if len(s) > maxBufferSize/4 {
			return strings.Clone(s)
		}
		size := min(len(s)+4*c.buffer.Cap(), maxBufferSize)
		c.buffer.Reset()
		c.buffer.Grow(size)
	}
	c.buffer.WriteString(s)
	return c.buffer.String()[c.buffer.Len()-len(s):]
}

func (c *stringArena) readInfo(doc segment.DocRef) Info {
	seg, row := doc.Segment, doc.Segment.Row(doc.Index)
	return Info{
		ID: row.ID(), Source: seg.Words[row.Source()], Path: c.cloneString(seg.Paths.String(doc.Index)),
		Name: c.cloneString(seg.Names.String(doc.Index)), Lang: seg.Words[row.Lang()],
		Modified: segment.DecodeTime(row.Modified()), Cells: row.CellCount(),
		Gone: seg.Gone.Has(doc.Index), Vanished: doc.IsVanished(),
	}
}

// ReadInfo copies the Info of a notebook out of its segment. Call it under View.Read.
func ReadInfo(doc segment.DocRef) Info { return new(stringArena).readInfo(doc) }

// A hitReader decodes hits. If the cells of a notebook are read in ascending order, its record is decoded once.
type hitReader struct {
	stringArena
	doc      segment.DocRef
	info     Info
	header   notebook.Notebook
	record   segment.RecordReader
	lastText string // the previous hit's text, reused because thousands of consecutive hits may share it
}

func (h *hitReader) readHit(doc segment.DocRef, cell int) Hit {
	number := cell - doc.Segment.Row(doc.Index).FirstCell() + 1
	if h.doc != doc || h.record.CellNumber > number {
		h.doc, h.info, h.record = doc, h.readInfo(doc), doc.Segment.NewRecordReader(doc.Index)
		h.header = h.record.ReadHeader().Notebook
	}
	for h.record.CellNumber < number {
		h.record.ReadCell()
	}
	c, texts := h.record.Cell, h.record.Texts
	text := doc.Segment.Text(int(texts.Text))
	if text != h.lastText {
		h.lastText = h.cloneString(text)
	}
	c.Text, c.Title = h.lastText, h.cloneString(doc.Segment.Text(int(texts.Title)))
	kind := doc.Segment.CellKind(cell)
	c.Lang, c.Editor, c.ID = doc.Segment.KindLang(kind), doc.Segment.KindEditor(kind), h.cloneString(c.ID)
	url := h.cloneString(h.header.BuildCellURL(&c))
	return Hit{Notebook: h.info, Number: number, Cell: c, URL: url, Key: doc.Segment.CellKey(cell)}
}

// ComputeCellKey returns the Hit.Key of cell c.
func ComputeCellKey(c *notebook.Cell) uint64 { return xxh3.HashString(cmp.Or(c.Text, c.Title)) }
