package segment

import (
	"encoding/binary"
	"math"
	"strings"
	"time"

	"nbscout/notebook"
	"nbscout/store/internal/column"
)

// An ID identifies one stored version of a notebook. It is stable across merges and is never reused.
type ID uint32

// An Origin identifies the listed item that a notebook was read from, so that a sync can decide whether to refetch it.
type Origin struct {
	Item    string // the item's path; an archive item contains multiple notebooks
	ID      string
	Version string
	Fetched time.Time
}

// A Record is the primary data of a notebook; it depends only on the texts that it references.
//
//	[0 count {tag value}]
//	id  source path name folder lang platform format id url  modified
//	item id version fetched
//	count {name default}
//	count {flags text [title] [lang] [editor] [id] [position] [ran]}
//
// Numbers are varints and a string is its length, then its bytes. The name and the item are each 0
// and a string, or else a length and a start within the path. Modified and fetched are Unix seconds,
// ran is milliseconds, and 0 is unknown. Text and title are indexes of the segment's texts.
// A cell's flags specify which bracketed fields follow. Without them the language and editor are the
// previous cell's (initially the notebook's language and an empty editor) and the position is 0.
//
// The first line contains optional fields, and is omitted if there are none; an id is never 0. A tag is an integer and
// a value is a string. A merge copies fields regardless of their tags, so a new tag needs no new format version.
type Record struct {
	ID       ID
	Fields   []RecordField
	Origin   Origin
	Notebook notebook.Notebook
}

// A RecordField is an optional field of a record.
type RecordField struct {
	Tag   uint64
	Value string
}

const (
	hasTitle = 1 << iota
	hasLang
	hasEditor
	hasID
	hasPosition // the cell has an 8-byte position field
	hasRan
	positionIsNumber // the position equals the cell's one-based number
	isParameters
	isDisabled
)

func encodeTime(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.Unix()
}

// DecodeTime returns the time for stored Unix seconds, where 0 is the zero time.
func DecodeTime(seconds int64) time.Time {
	if seconds == 0 {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}

func appendString(dst []byte, s string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

func appendSubstring(dst []byte, part, whole string) []byte {
	offset := strings.LastIndex(whole, part)
	if offset >= 0 && part != "" {
		return binary.AppendUvarint(binary.AppendUvarint(dst, uint64(len(part))), uint64(offset))
	}
	return appendString(append(dst, 0), part)
}

// appendRecord appends the encoding of r to dst. texts contains the text and title indexes of each cell.
func appendRecord(dst []byte, r *Record, texts []CellTexts) []byte {
	nb := &r.Notebook
	if len(r.Fields) > 0 {
		dst = binary.AppendUvarint(append(dst, 0), uint64(len(r.Fields)))
		for _, field := range r.Fields {
			dst = appendString(binary.AppendUvarint(dst, field.Tag), field.Value)
		}
	}
	dst = binary.AppendUvarint(dst, uint64(r.ID))
	dst = appendSubstring(appendString(appendString(dst, nb.Source), nb.Path), nb.Name, nb.Path)
	for _, s := range []string{nb.Folder, nb.Lang, nb.Platform, nb.Format, nb.ID, nb.URL} {
		dst = appendString(dst, s)
	}
	dst = binary.AppendVarint(dst, encodeTime(nb.Modified))
	dst = appendString(appendString(appendSubstring(dst, r.Origin.Item, nb.Path), r.Origin.ID), r.Origin.Version)
	dst = binary.AppendVarint(dst, encodeTime(r.Origin.Fetched))
	dst = binary.AppendUvarint(dst, uint64(len(nb.Params)))
	for _, p := range nb.Params {
		dst = appendString(appendString(dst, p.Name), p.Default)
	}
	dst = binary.AppendUvarint(dst, uint64(len(nb.Cells)))
	previous := &notebook.Cell{Lang: nb.Lang}
	for i := range nb.Cells {
		dst = appendCell(dst, &nb.Cells[i], previous, i+1, texts[i])
		previous = &nb.Cells[i]
	}
	return dst
}

func appendCell(dst []byte, c, previous *notebook.Cell, number int, texts CellTexts) []byte {
	var flags uint64
	for bit, isSet := range [...]bool{
		c.Title != "", c.Lang != previous.Lang, c.Editor != previous.Editor, c.ID != "",
		c.Position != 0 && c.Position != float64(number), !c.Ran.IsZero(),
		c.Position == float64(number), c.Parameters, c.Disabled,
	} {
		if isSet {
			flags |= 1 << bit
		}
	}
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, flags), uint64(texts.Text))
	if flags&hasTitle != 0 {
		dst = binary.AppendUvarint(dst, uint64(texts.Title))
	}
	if flags&hasLang != 0 {
		dst = appendString(dst, c.Lang)
	}
	if flags&hasEditor != 0 {
		dst = appendString(dst, c.Editor)
	}
	if flags&hasID != 0 {
		dst = appendString(dst, c.ID)
	}
	if flags&hasPosition != 0 {
		dst = le.AppendUint64(dst, math.Float64bits(c.Position))
	}
	if flags&hasRan != 0 {
		dst = binary.AppendVarint(dst, c.Ran.UnixMilli())
	}
	return dst
}

// A RecordReader decodes one record. The strings that it returns are substrings of its input.
type RecordReader struct {
	rest  string
	owner *column.Column // the column reported as corrupt if the record is malformed

	CellCount  int // the number of cells, set by ReadHeader
	CellNumber int // the one-based number of the last cell read
	Cell       notebook.Cell
	Texts      CellTexts
}

func (r *RecordReader) readBytes(n int) string {
	if n < 0 || n > len(r.rest) {
		r.owner.ReportCorruption("holds a record that is cut short")
	}
	s := r.rest[:n]
	r.rest = r.rest[n:]
	return s
}

func (r *RecordReader) readUvarint() (n uint64) {
	for shift := 0; ; shift += 7 {
		c := r.readBytes(1)[0]
		n |= uint64(c&0x7f) << shift
		if c < 0x80 {
			return n
		}
	}
}

func (r *RecordReader) readVarint() int64 {
	n := r.readUvarint()
	return int64(n>>1) ^ -int64(n&1)
}

func (r *RecordReader) readString() string { return r.readBytes(int(r.readUvarint())) }

// readCount reads the length of a list whose elements each occupy at least one byte.
func (r *RecordReader) readCount() int {
	n := r.readUvarint()
	if n > uint64(len(r.rest)) {
		r.owner.ReportCorruption("holds a record that is cut short")
	}
	return int(n)
}

func (r *RecordReader) readSubstring(whole string) string {
	length := int(r.readUvarint())
	if length == 0 {
		return r.readString()
	}
	substringReader := RecordReader{rest: whole, owner: r.owner}
	substringReader.readBytes(int(r.readUvarint()))
	return substringReader.readBytes(length)
}

// ReadHeader decodes the fields that precede the cells, and sets r.CellCount.
func (r *RecordReader) ReadHeader() (rec Record) {
	nb := &rec.Notebook
	rec.ID = ID(r.readUvarint())
	if rec.ID == 0 {
		for range r.readCount() {
			rec.Fields = append(rec.Fields, RecordField{Tag: r.readUvarint(), Value: r.readString()})
		}
		rec.ID = ID(r.readUvarint())
	}
	nb.Source, nb.Path = r.readString(), r.readString()
	nb.Name = r.readSubstring(nb.Path)
	nb.Folder = r.readString()
	nb.Lang = r.readString()
	nb.Platform = r.readString()
	nb.Format = r.readString()
	nb.ID = r.readString()
	nb.URL = r.readString()
	nb.Modified = DecodeTime(r.readVarint())
	rec.Origin = Origin{
		Item:    r.readSubstring(nb.Path),
		ID:      r.readString(),
		Version: r.readString(),
		Fetched: DecodeTime(r.readVarint()),
	}
	for range r.readCount() {
		nb.Params = append(nb.Params, notebook.Param{Name: r.readString(), Default: r.readString()})
	}
	r.CellCount, r.Cell.Lang = r.readCount(), nb.Lang
	return rec
}

// ReadCell decodes the next cell into r.Cell, except for its text and title, whose indexes it stores in r.Texts.
func (r *RecordReader) ReadCell() {
	flags := r.readUvarint()
	r.CellNumber++
	r.Texts = CellTexts{Text: uint32(r.readUvarint())}
	c := &r.Cell
	c.ID, c.Position, c.Ran = "", 0, time.Time{}
	c.Parameters, c.Disabled = flags&isParameters != 0, flags&isDisabled != 0
	if flags&hasTitle != 0 {
		r.Texts.Title = uint32(r.readUvarint())
	}
	if flags&hasLang != 0 {
		c.Lang = r.readString()
	}
	if flags&hasEditor != 0 {
		c.Editor = r.readString()
	}
	if flags&hasID != 0 {
		c.ID = r.readString()
	}
	if flags&hasPosition != 0 {
		c.Position = math.Float64frombits(le.Uint64([]byte(r.readBytes(8))))
	} else if flags&positionIsNumber != 0 {
		c.Position = float64(r.CellNumber)
	}
	if flags&hasRan != 0 {
		c.Ran = time.UnixMilli(r.readVarint())
	}
}
