package segment

import (
	"cmp"
	"encoding/binary"
	"math"
	"path"
	"slices"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"nbscout/store/internal/bitset"
	"nbscout/store/internal/column"
	"nbscout/store/internal/postings"
)

// chunkSize is the target size of a text chunk in bytes. It bounds bbolt's memory use while texts are written.
const chunkSize = 8 << 20

// A PendingRecord is an input record of a new segment, from a sync or from an existing segment.
type PendingRecord struct {
	Record *Record // Record has no cells if it is read from a segment
	source *PrimaryColumns
	index  int // the notebook index in source
	IsGone bool
}

// A Builder builds the columns documented on Segment.
type Builder struct {
	Gone bitset.Set // the indexes of the gone notebooks

	pending               []PendingRecord
	texts, words, folders column.Interner[string]
	kinds                 column.Interner[[2]uint32]
	records, paths, names column.TableBuilder
	rows, traits          []byte
	cells                 []CellTexts
}

// NewBuilder sorts records in result order, and adds them. It panics if a record is read from a corrupt segment.
func NewBuilder(records []PendingRecord) *Builder {
	slices.SortFunc(records, func(a, b PendingRecord) int {
		x, y := &a.Record.Notebook, &b.Record.Notebook
		order := cmp.Compare(encodeTime(y.Modified), encodeTime(x.Modified))
		if order != 0 {
			return order
		}
		return x.Address().Compare(y.Address())
	})
	b := &Builder{pending: records, Gone: bitset.New(len(records))}
	b.texts.IDs = make(map[string]uint32, 10*len(records)) // the capacity assumes 10 distinct texts per notebook
	b.texts.Intern("")
	for n, pending := range records {
		rec := pending.Record
		if pending.source != nil {
			rec = pending.source.ReadRecord(pending.index)
		}
		b.addRecord(rec)
		if pending.IsGone {
			b.Gone.Add(n)
		}
	}
	b.texts.IDs = nil
	return b
}

// ComputeDataSize returns the total size in bytes of the distinct texts and the records.
func (b *Builder) ComputeDataSize() int {
	weight := len(b.records.Data)
	for _, text := range b.texts.Values {
		weight += len(text)
	}
	return weight
}

// Write writes every column to w. Each goroutine runs under recoverPanic, which converts a panic to an error.
func (b *Builder) Write(w *column.Writer, recoverPanic func(func() error) error) error {
	textPostings := map[string][]byte{}
	var workers errgroup.Group
	workers.Go(func() error { return postings.BuildPostings(textPostings, "inText", b.texts.Values, recoverPanic) })
	err := recoverPanic(func() error { return b.writeColumns(w, b.pending, recoverPanic) })
	if err := cmp.Or(workers.Wait(), err); err != nil {
		return err
	}
	return w.PutColumns(textPostings)
}

func (b *Builder) addRecord(rec *Record) {
	nb := &rec.Notebook
	firstCell := len(b.cells)
	for i := range nb.Cells {
		c := &nb.Cells[i]
		texts := CellTexts{Text: b.texts.Intern(c.Text)}
		if c.Title != "" {
			texts.Title = b.texts.Intern(c.Title)
		}
		b.cells = append(b.cells, texts)
		kind := b.kinds.Intern([2]uint32{b.words.Intern(c.Lang), b.words.Intern(c.Editor)})
		b.traits = le.AppendUint32(b.traits, kind)
		runTime := encodeTime(c.Ran)
		if !c.Ran.IsZero() {
			runTime = min(max(runTime, 1), math.MaxUint32)
		}
		b.traits = le.AppendUint32(b.traits, uint32(runTime))
	}
	b.records.Data = appendRecord(b.records.Data, rec, b.cells[firstCell:])
	b.records.EndEntry()
	b.paths.Add(nb.Path)
	b.names.Add(nb.Name)
	b.rows = le.AppendUint64(b.rows, uint64(encodeTime(nb.Modified)))
	b.rows = column.AppendUint32s(b.rows, uint32(rec.ID), uint32(firstCell), uint32(len(nb.Cells)),
		b.words.Intern(nb.Source), b.words.Intern(nb.Lang), b.folders.Intern(GetFolder(nb.Path)))
}

// GetFolder returns the directory of notebookPath, with a trailing slash.
func GetFolder(notebookPath string) string {
	folder, _ := path.Split(notebookPath)
	return folder
}

// writeColumns stores every column except the postings of the texts.
// The primary columns are written first, so that they are the most likely to survive truncation.
func (b *Builder) writeColumns(w *column.Writer, records []PendingRecord, recoverPanic func(func() error) error) error {
	texts := b.texts.Values
	starts, keys := make([]uint32, len(texts)+1), make([]uint64, len(texts))
	for i, text := range texts {
		starts[i+1], keys[i] = starts[i]+uint32(len(text)), xxh3.HashString(text)
	}
	columns := map[string][]byte{"text.at": column.AppendUint32s(nil, starts...)}
	b.records.AddColumns(columns, "records")
	if err := w.PutColumns(columns); err != nil {
		return err
	}
	for lo, hi := 0, 0; lo < len(texts); lo = hi {
		for hi < len(texts) && starts[hi]-starts[lo] < chunkSize {
			hi++
		}
		name := formatChunkName(int(starts[lo]))
		if err := w.Put(name, column.EncodeColumn(name, texts[lo:hi]...)); err != nil {
			return err
		}
	}
	paths := make([]string, len(records))
	for n, pending := range records {
		// The postings require valid UTF-8. Invalid bytes become U+FFFD, as they do in pattern matching.
		paths[n] = string([]rune(pending.Record.Notebook.Path))
	}
	columns = b.buildDerivedColumns(records, keys)
	if err := postings.BuildPostings(columns, "inPath", paths, recoverPanic); err != nil {
		return err
	}
	return w.PutColumns(columns)
}

func (b *Builder) buildDerivedColumns(records []PendingRecord, keys []uint64) map[string][]byte {
	columns := map[string][]byte{
		"rows": b.rows, "traits": b.traits,
		"byID": encodeSortOrder(len(records), func(i, j uint32) int {
			return cmp.Compare(records[i].Record.ID, records[j].Record.ID)
		}),
		"byAddress": encodeSortOrder(len(records), func(i, j uint32) int {
			return records[i].Record.Notebook.Address().Compare(records[j].Record.Notebook.Address())
		}),
		"byKey": encodeSortOrder(len(keys), func(i, j uint32) int { return cmp.Compare(keys[i], keys[j]) }),
	}
	columns["keys"], _ = binary.Append(nil, le, keys)
	cells, kinds := make([]byte, 0, 8*len(b.cells)), []byte(nil)
	for _, c := range b.cells {
		cells = column.AppendUint32s(cells, c.Text, c.Title)
	}
	for _, kind := range b.kinds.Values {
		kinds = column.AppendUint32s(kinds, kind[:]...)
	}
	columns["cells"], columns["kinds"] = cells, kinds
	var words column.TableBuilder
	for _, word := range b.words.Values {
		words.Add(word)
	}
	words.AddColumns(columns, "words")
	b.paths.AddColumns(columns, "paths")
	b.names.AddColumns(columns, "names")
	b.buildNotebooksByText().AddColumns(columns, "holders")
	return columns
}

func encodeSortOrder(size int, compare func(i, j uint32) int) []byte {
	order := make([]uint32, size)
	for i := range order {
		order[i] = uint32(i)
	}
	slices.SortFunc(order, compare)
	return column.AppendUint32s(nil, order...)
}

// buildNotebooksByText returns for each non-empty text the gap-encoded list of notebooks that contain it.
func (b *Builder) buildNotebooksByText() *column.TableBuilder {
	lists := make([]postings.GapList, len(b.texts.Values))
	for n := range len(b.rows) / rowSize {
		r := Row(b.rows[n*rowSize:])
		for _, c := range b.cells[r.FirstCell():][:r.CellCount()] {
			for _, text := range [...]uint32{c.Text, c.Title} {
				if text != 0 {
					lists[text].Add(uint32(n))
				}
			}
		}
	}
	var t column.TableBuilder
	for _, list := range lists {
		t.Data = append(t.Data, list.Gaps...)
		t.EndEntry()
	}
	return &t
}

// NewPendingRecord returns notebook n as input to a Builder.
func (t *PrimaryColumns) NewPendingRecord(n int, isGone bool) PendingRecord {
	r := t.NewRecordReader(n)
	rec := r.ReadHeader()
	return PendingRecord{Record: &rec, source: t, index: n, IsGone: isGone}
}
