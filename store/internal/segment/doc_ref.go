package segment

import (
	"cmp"
	"slices"
	"strings"
)

// A DocRef locates a notebook by its segment and its index in that segment.
type DocRef struct {
	Segment *Segment
	Index   int
}

// Compare compares d and other in result order: descending modification time, then address.
func (d DocRef) Compare(other DocRef) int {
	order := cmp.Compare(other.Segment.Row(other.Index).Modified(), d.Segment.Row(d.Index).Modified())
	if order != 0 {
		return order
	}
	return d.Segment.Address(d.Index).Compare(other.Segment.Address(other.Index))
}

// ID returns the notebook's ID.
func (d DocRef) ID() ID { return d.Segment.Row(d.Index).ID() }

// IsVanished reports whether SourceState.Vanished lists the notebook at d.
func (d DocRef) IsVanished() bool {
	if len(d.Segment.VanishedPaths) == 0 || d.Segment.Gone.Has(d.Index) {
		return false
	}
	address := d.Segment.Address(d.Index)
	_, found := slices.BinarySearch(d.Segment.VanishedPaths[address.Source], address.Path)
	return found
}

// NewCopyingReader returns a reader of a heap copy of the notebook's record.
func (d DocRef) NewCopyingReader() *RecordReader {
	r := d.Segment.NewRecordReader(d.Index)
	r.rest = strings.Clone(r.rest)
	return &r
}

// A CellRef identifies a cell by its notebook and its zero-based index.
type CellRef struct {
	DocRef
	Cell int
}
