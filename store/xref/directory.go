package xref

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/zeebo/xxh3"

	"nbscout/analysis/refs"
	"nbscout/notebook"
	"nbscout/store"
	"nbscout/store/internal/column"
	"nbscout/store/internal/segment"
)

// The directory column maps a call target to its candidate notebooks. It contains sorted triples:
// the hash of a refs.ComputeKey, the hash of a workspace directory, and the ID of a notebook that is not gone.

const directoryEntrySize = 12

// A directoryEntry is an element of the directory column.
type directoryEntry struct{ key, folder, id uint32 }

func (l directoryEntry) compare(other directoryEntry) int {
	if l.key != other.key {
		return cmp.Compare(l.key, other.key)
	}
	return cmp.Or(cmp.Compare(l.folder, other.folder), cmp.Compare(l.id, other.id))
}

func readDirectoryEntry(directory *column.Column, i int) directoryEntry {
	row := directory.Slice(i*directoryEntrySize, (i+1)*directoryEntrySize)
	return directoryEntry{le.Uint32(row), le.Uint32(row[4:]), le.Uint32(row[8:])}
}

func hashFolder(folder notebook.Address) uint32 {
	return uint32(xxh3.HashStringSeed(notebook.FoldName(folder.Path), xxh3.HashString(folder.Source)))
}

// readListing returns the refs.Listing of the notebook at ref. Its strings alias mapped memory.
func readListing(ref segment.DocRef) refs.Listing {
	r := ref.Segment.NewRecordReader(ref.Index)
	rec := r.ReadHeader()
	return refs.NewListing(uint32(rec.ID), &rec.Notebook)
}

// encodeDirectory returns the directory column for the docs that are not gone.
func encodeDirectory(docs []segment.DocRef) []byte {
	entries := make([]directoryEntry, 0, len(docs))
	for _, ref := range docs {
		if ref.Segment.Gone.Has(ref.Index) {
			continue
		}
		l := readListing(ref)
		folder := hashFolder(notebook.Address{Source: l.Source, Path: segment.GetFolder(l.Path)})
		for _, key := range l.ListKeys() {
			entries = append(entries, directoryEntry{hashKey(key), folder, l.Number})
		}
	}
	slices.SortFunc(entries, directoryEntry.compare)
	encoded := make([]byte, 0, directoryEntrySize*len(entries))
	for _, l := range entries {
		encoded = column.AppendUint32s(encoded, l.key, l.folder, l.id)
	}
	return encoded
}

// newDirectory returns a call resolver over the directory columns of layers.
// It is safe for concurrent use inside View.Read.
func (rd Reader) newDirectory(layers []*referenceLayer) *refs.Directory {
	readRange := func(lo, hi directoryEntry) (found []refs.Listing) {
		for _, layer := range layers {
			size := layer.directory.Len() / directoryEntrySize
			start := sort.Search(size, func(i int) bool { return readDirectoryEntry(layer.directory, i).compare(lo) >= 0 })
			for i := start; i < size; i++ {
				l := readDirectoryEntry(layer.directory, i)
				if l.compare(hi) > 0 {
					break
				}
				if ref, err := rd.view.Segments.FindByID(store.ID(l.id)); err == nil && !layer.hidden.Has(int(l.id)) {
					found = append(found, readListing(ref))
				}
			}
		}
		return found
	}
	const maxValue = math.MaxUint32
	// Thousands of notebooks may share one name and have thousands of callers, so each range is read once.
	var cache memo[[2]directoryEntry, []refs.Listing]
	readCachedRange := func(lo, hi directoryEntry) []refs.Listing {
		return cache.get([2]directoryEntry{lo, hi}, func() []refs.Listing { return readRange(lo, hi) })
	}
	return &refs.Directory{
		ListByKey: func(key string) []refs.Listing {
			return readCachedRange(directoryEntry{key: hashKey(key)}, directoryEntry{hashKey(key), maxValue, maxValue})
		},
		ListInFolder: func(key string, folder notebook.Address) []refs.Listing {
			k, f := hashKey(key), hashFolder(folder)
			return readCachedRange(directoryEntry{k, f, 0}, directoryEntry{k, f, maxValue})
		},
		ListMounts: func(source string) []string { return rd.view.GetMounts(source) },
	}
}

// A docLocator finds notebooks by ID. It searches the segments until a lookup table becomes cheaper.
type docLocator struct {
	rd          Reader
	lookupCount int
	byID        [][2]int32 // the segment index plus 1, and the notebook's index in that segment
}

// findDoc returns the location of notebook id, or the zero DocRef if it does not exist.
func (l *docLocator) findDoc(id store.ID) segment.DocRef {
	const searchCost = 200 // the cost of one search, in lookup table entries
	l.lookupCount++
	if l.byID == nil && l.lookupCount*searchCost < int(l.rd.view.LastID) {
		ref, _ := l.rd.view.Segments.FindByID(id)
		return ref
	}
	if l.byID == nil {
		l.byID = make([][2]int32, l.rd.view.LastID+1)
		for i, seg := range l.rd.view.Segments {
			for n := range seg.NotebookCount {
				if !seg.Dead.Has(n) {
					l.byID[seg.Row(n).ID()] = [2]int32{int32(i + 1), int32(n)}
				}
			}
		}
	}
	if int(id) >= len(l.byID) || l.byID[id][0] == 0 {
		return segment.DocRef{}
	}
	return segment.DocRef{Segment: l.rd.view.Segments[l.byID[id][0]-1], Index: int(l.byID[id][1])}
}
