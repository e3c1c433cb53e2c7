package segment

import (
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"nbscout/notebook"
	"nbscout/store/internal/column"
)

// A Salvager reads the notebooks of a segment that parity could not restore, or that has no parity trailer (format 1).
// After a checksum mismatch it uses the derived columns as redundancy: keys verifies a text and determines its bounds,
// and rows, paths, names, cells and traits verify a record or replace it.
type Salvager struct {
	file    *column.CarvedFile
	primary PrimaryColumns
	texts   map[uint32]string // the verified texts by index
	nextEnd int               // the end offset of the last record read, or -1 if unknown
}

// A SalvagedRecord is a record whose cell texts and titles are unset until FillTexts is called.
type SalvagedRecord struct {
	Record
	texts     []CellTexts
	IsPartial bool // the record was rebuilt from the derived columns, which store only part of its metadata
}

// NewSalvager restores the column headers of file and reads its verifiable texts.
func NewSalvager(file *column.CarvedFile) *Salvager {
	restoreHeaders(file)
	for _, name := range []string{"records", "records.at", "text.at", "rows", "keys"} {
		if file.Columns[name] == nil {
			file.Columns[name] = column.NewInMemory(name, nil)
		}
	}
	s := &Salvager{file: file, primary: openPrimaryColumns(file.Set), texts: map[uint32]string{0: ""}}
	s.readTexts()
	return s
}

// CountNotebooks returns the number of records that the segment had.
func (s *Salvager) CountNotebooks() int {
	return max(s.primary.Records.Len(), s.file.Column("rows").Len()/rowSize)
}

// readOffset returns the element at index in offsets, and whether its checksum matches. It returns 0 and false if index
// is out of range.
func readOffset(offsets *column.Column, index int) (offset int, isVerified bool) {
	if 4*index+4 > offsets.Len() {
		return 0, false
	}
	return int(le.Uint32(offsets.Raw[4*index:])), column.TryRead(func() { offsets.Uint32(index) })
}

// readTexts fills s.texts with each text that matches its checksums or its key.
func (s *Salvager) readTexts() {
	keys := s.file.Column("keys")
	start, isStartVerified := 0, true
	for index := 1; index < max(s.primary.TextOffsets.Len()/4-1, keys.Len()/8); index++ {
		end, isEndVerified := readOffset(s.primary.TextOffsets, index+1)
		var text string
		var key uint64
		isFound := column.TryRead(func() { text = s.primary.Text(index) })
		if !isFound && column.TryRead(func() { key = keys.Uint64(index) }) {
			rest := s.readUnverifiedText(start)
			text = rest[:min(max(end-start, 0), len(rest))]
			isFound = xxh3.HashString(text) == key
			if !isFound && isStartVerified && !isEndVerified {
				text, isFound = findPrefixWithKey(rest, key)
			}
		}
		if isFound {
			s.texts[uint32(index)] = text
			if !isEndVerified {
				end = start + len(text)
			}
		}
		start, isStartVerified = end, isFound || isEndVerified
	}
}

// readUnverifiedText returns the bytes from offset start of the concatenated texts to the end of that chunk.
func (s *Salvager) readUnverifiedText(start int) string {
	for index, chunkStart := range slices.Backward(s.primary.ChunkStarts) {
		if chunkStart <= start {
			data := s.primary.Chunks[index].Raw
			return column.UnsafeString(data[min(start-chunkStart, len(data)):])
		}
	}
	return ""
}

// findPrefixWithKey returns the shortest prefix of text whose XXH3 is key, in linear time.
func findPrefixWithKey(text string, key uint64) (prefix string, isFound bool) {
	hasher := xxh3.New()
	for index := range len(text) {
		_, _ = hasher.WriteString(text[index : index+1]) // Hasher.WriteString never returns an error
		if hasher.Sum64() == key {
			return text[:index+1], true
		}
	}
	return "", false
}

// ReadRecord returns record n, or nil if its address is unreadable. Call it for each n in ascending order.
func (s *Salvager) ReadRecord(n int) *SalvagedRecord {
	records, start := s.primary.Records, s.nextEnd
	s.nextEnd = -1
	var stored, rebuilt *SalvagedRecord
	if column.TryRead(func() { stored = decodeSalvagedRecord(new(s.primary.NewRecordReader(n))) }) {
		s.nextEnd, _ = readOffset(records.Offsets, n+1)
		return stored
	}
	if !column.TryRead(func() { rebuilt = s.rebuildRecord(n) }) {
		return nil
	}
	if start < 0 {
		start, _ = readOffset(records.Offsets, n)
	}
	unverified := records.Data.Raw[min(start, records.Data.Len()):]
	r := RecordReader{rest: column.UnsafeString(unverified), owner: records.Data}
	if !column.TryRead(func() { stored = decodeSalvagedRecord(&r) }) || !stored.matchesRebuiltRecord(rebuilt) {
		return rebuilt
	}
	end := records.Data.Len() - len(r.rest)
	if !s.file.IsRangeIntact(records.Data, start, end) {
		return rebuilt
	}
	s.nextEnd = end
	return stored
}

func decodeSalvagedRecord(r *RecordReader) *SalvagedRecord {
	rec := &SalvagedRecord{Record: r.ReadHeader()}
	for range r.CellCount {
		r.ReadCell()
		rec.Notebook.Cells, rec.texts = append(rec.Notebook.Cells, r.Cell), append(rec.texts, r.Texts)
	}
	return rec
}

// rebuildRecord reconstructs record n from the derived columns. Origin.Version is empty, so the next sync fetches the
// notebook again.
func (s *Salvager) rebuildRecord(n int) *SalvagedRecord {
	g := &Segment{rows: s.file.Column("rows"), Cells: s.file.Column("cells"), CellAttributes: s.file.Column("traits")}
	words, kinds, r := s.file.Table("words"), s.file.Column("kinds"), g.Row(n)
	rec := &SalvagedRecord{IsPartial: true}
	rec.ID, rec.Notebook = r.ID(), notebook.Notebook{
		Source:   words.String(r.Source()),
		Path:     s.file.Table("paths").String(n),
		Name:     s.file.Table("names").String(n),
		Lang:     words.String(r.Lang()),
		Modified: DecodeTime(r.Modified()),
	}
	rec.Origin.Item = rec.Notebook.Path
	for cell := r.FirstCell(); cell < r.FirstCell()+r.CellCount(); cell++ {
		lang, editor := kinds.ReadOffsetRange(2 * g.CellKind(cell))
		rec.texts = append(rec.texts, g.CellTexts(cell))
		rec.Notebook.Cells = append(rec.Notebook.Cells, notebook.Cell{
			Lang: words.String(lang), Editor: words.String(editor), Ran: DecodeTime(g.CellRunTime(cell)),
		})
	}
	return rec
}

func (rec *SalvagedRecord) matchesRebuiltRecord(rebuilt *SalvagedRecord) bool {
	a, b := &rec.Notebook, &rebuilt.Notebook
	return rec.ID == rebuilt.ID && a.Address() == b.Address() && a.Name == b.Name && a.Lang == b.Lang &&
		a.Modified.Equal(b.Modified) && slices.Equal(rec.texts, rebuilt.texts)
}

// FillTexts sets the text and title of each cell of rec, and reports whether all of them are verified.
func (s *Salvager) FillTexts(rec *SalvagedRecord) bool {
	for index, textIndexes := range rec.texts {
		text, hasText := s.texts[textIndexes.Text]
		title, hasTitle := s.texts[textIndexes.Title]
		if !hasText || !hasTitle {
			return false
		}
		rec.Notebook.Cells[index].Text, rec.Notebook.Cells[index].Title = text, title
	}
	return true
}

// CloneAddress returns the address of rec as a copy, which does not keep the file in memory.
func (rec *SalvagedRecord) CloneAddress() notebook.Address {
	return notebook.Address{Source: strings.Clone(rec.Notebook.Source), Path: strings.Clone(rec.Notebook.Path)}
}

// restoreHeaders rewrites the corrupt headers of a segment's record and text columns.
// Each column's first page is read from bbolt's metadata, and its length is derived from another column.
func restoreHeaders(f *column.CarvedFile) {
	pages := column.ReadFirstPages(f.Path)
	restoreHeader := func(name string, computeLength func() int) { f.RestoreHeader(name, pages[name], computeLength) }
	readLastOffset := func(name string) int { return f.Column(name).Uint32(f.Column(name).Len()/4 - 1) }
	restoreHeader("records.at", func() int { return 4 * (f.Column("rows").Len()/rowSize + 1) })
	restoreHeader("records", func() int { return readLastOffset("records.at") })
	restoreHeader("text.at", func() int { return 4 * (f.Column("keys").Len()/8 + 1) })
	starts := parseChunkStarts(maps.Keys(pages))
	for index, start := range starts {
		restoreHeader(formatChunkName(start), func() int {
			if index+1 < len(starts) {
				return starts[index+1] - start
			}
			return readLastOffset("text.at") - start
		})
	}
}
