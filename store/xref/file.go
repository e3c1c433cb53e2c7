package xref

import (
	"context"
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/zeebo/xxh3"

	"nbscout/analysis/refs"
	"nbscout/analysis/secrets"
	"nbscout/notebook"
	"nbscout/store"
	"nbscout/store/internal/bitset"
	"nbscout/store/internal/column"
)

// The references file stores the findings of package refs for every notebook, including gone notebooks. It consists of
// a base file and, after a small sync, a patch. Each is a layer with these columns:
//
//	names      table: the distinct names, sorted. Each starts with its class and its key.
//	rows       for each reference, in order of ID: the fields of a reference
//	byName     table: for each name, the indexes of its rows
//	byCallee   the row indexes of calls, sorted by callee ID; unresolved calls come first
//	blind      for each notebook with unresolved names: its ID and its counts of unresolved tables, paths and %runs
//	directory  see directory.go
//
// These columns record the state of the index when the top layer was written:
//
//	held, gone  bitsets of the IDs of all notebooks, and of the gone ones
//	mounts      the sources' mounts
//	hidden      in a patch: a bitset of the IDs whose rows in the base file are obsolete
const indexName = "references"

// A class is the category of a name. The values are stored, so they are independent of refs.Kind.
type class byte

const (
	tableClass   class = 1
	pathClass    class = 2
	clientClass  class = 3
	settingClass class = 4
	callClass    class = 5 // a call's target
	gapClass     class = 6 // a GapKind, a space and the reason why a notebook's analysis is incomplete
	secretClass  class = 7 // a secret's kind, masked value and hash, separated by spaces
	viaClass     class = 8 // a helper function's name
)

// classByKind contains the class of each kind of mention. A new refs.Kind requires an entry, and a new Index.Version.
var classByKind = [...]class{
	refs.Table: tableClass, refs.Path: pathClass, refs.Client: clientClass, refs.Setting: settingClass,
}

// getKind returns the refs.Kind of c, which is in classByKind.
func (c class) getKind() refs.Kind { return refs.Kind(slices.Index(classByKind[:], c)) }

// A name's key groups it with the other names that can match the same query, so that a query tests few names.
// A key other than these three is a hash of the last part of a table name, or of a call's refs.ComputeKey.
const (
	unresolvedKey = iota // the name is entirely unknown
	schemaOnlyKey        // a table of which only the schema is known
	patternKey           // a table with a placeholder in its last part, and any storage, secret or helper function
)

func hashKey(key string) uint32 { return max(uint32(xxh3.HashString(key)), patternKey+1) }

func (c class) computeKey(text string) uint32 {
	switch {
	case c == callClass:
		return hashKey(refs.ComputeKey(text))
	case c <= pathClass && refs.Mention{Name: text, Dynamic: strings.Contains(text, "${")}.IsUnresolved():
		return unresolvedKey
	case c != tableClass:
		return patternKey
	}
	last := refs.TrimQualifiers(text)
	switch {
	case !strings.Contains(last, "${"):
		return hashKey(notebook.FoldName(last))
	case refs.HasLiteralTableName(last):
		return patternKey
	}
	return schemaOnlyKey
}

// namePrefixSize is the length of the class and key that precede each name.
const namePrefixSize = 5

// makeSortKey packs c and key into one integer with the sort order of the names table.
func (c class) makeSortKey(key uint32) uint64 { return uint64(c)<<32 | uint64(key) }

func appendSortKey(name []byte, sortKey uint64) []byte {
	return binary.BigEndian.AppendUint32(append(name, byte(sortKey>>32)), uint32(sortKey))
}

func readSortKey(name []byte) uint64 {
	return class(name[0]).makeSortKey(binary.BigEndian.Uint32(name[1:]))
}

// A reference is a mention, a call or a secret.
type reference struct {
	id   store.ID
	cell uint32
	name uint32
	link uint32 // a mention's helper function as a name index plus 1, or a call's callee ID; otherwise 0
	// attributes packs a mention's access and dynamic flag, or a call's kind and outcome, in one byte each.
	// For a secret it is a secretOrigin.
	attributes uint32
}

const (
	referenceSize     = 20
	unresolvedRowSize = 16
)

func packAttributes(low, high uint8) uint32 { return uint32(low) | uint32(high)<<8 }

func (r reference) access() refs.Access { return refs.Access(r.attributes) }

func (r reference) isDynamic() bool { return r.attributes>>8 != 0 }

func (r reference) callKind() refs.CallKind { return refs.CallKind(r.attributes) }

func (r reference) outcome() refs.Outcome { return refs.Outcome(r.attributes >> 8) }

// A storedReference is a reference with the layer whose names table it indexes.
type storedReference struct {
	reference
	layer *referenceLayer
}

func (r storedReference) fullName() []byte { return r.layer.names.Bytes(int(r.name)) }

func (r storedReference) class() class { return class(r.fullName()[0]) }

// text returns the name. The string aliases mapped memory.
func (r storedReference) text() string { return column.UnsafeString(r.fullName()[namePrefixSize:]) }

// readHelperName returns the name of a mention's helper function, or "". The string aliases mapped memory.
func (r storedReference) readHelperName() string {
	if r.link == 0 || r.class() == callClass {
		return ""
	}
	return r.layer.names.String(int(r.link - 1))[namePrefixSize:]
}

// A referenceLayer reads the base file or a patch without copying it.
type referenceLayer struct {
	names, byName                         column.Table
	rows, byCallee, unresolved, directory *column.Column
	hidden                                bitset.Set // the notebook IDs whose rows in this layer are obsolete
}

func (l *referenceLayer) len() int { return l.rows.Len() / referenceSize }

func (l *referenceLayer) readRow(i int) storedReference {
	row := l.rows.Slice(i*referenceSize, (i+1)*referenceSize)
	return storedReference{reference{
		id:         store.ID(le.Uint32(row)),
		cell:       le.Uint32(row[4:]),
		name:       le.Uint32(row[8:]),
		link:       le.Uint32(row[12:]),
		attributes: le.Uint32(row[16:]),
	}, l}
}

// A referenceFile is the merged view of the layers, valid inside View.Read. Its iterators group rows by notebook.
type referenceFile struct {
	rd      Reader
	layers  []*referenceLayer // the base file, then its patch, if any
	locator *docLocator
	masker  *secrets.Masker // the cached result of loadMasker
}

// readReferences opens top, a base file or a patch. A nil top yields an empty referenceFile.
func (rd Reader) readReferences(top *column.Set) *referenceFile {
	f := &referenceFile{rd: rd, locator: &docLocator{rd: rd}}
	addLayer := func(set *column.Set, hidden []byte) {
		f.layers = append(f.layers, &referenceLayer{
			names:      set.Table("names"),
			byName:     set.Table("byName"),
			rows:       set.Column("rows"),
			byCallee:   set.Column("byCallee"),
			unresolved: set.Column("blind"),
			directory:  set.Column("directory"),
			hidden:     rd.view.NewIDSet(hidden),
		})
	}
	if top != nil && top.Base != nil {
		addLayer(top.Base, top.Column("hidden").Bytes())
	}
	if top != nil {
		addLayer(top, nil)
	}
	return f
}

// queryReferences applies f to the up-to-date references.
func (rd Reader) queryReferences[T any](ctx context.Context, f func(*referenceFile) (T, error)) (T, error) {
	return rd.view.ReadValue(func() (result T, err error) {
		set, err := rd.view.LoadColumns(ctx, Index{})
		if err != nil {
			return result, err
		}
		return f(rd.readReferences(set))
	})
}

// A nameRange selects the names of one class that have a key in [lo, hi] and satisfy predicate.
type nameRange struct {
	class  class
	lo, hi uint32
	// spans, if not nil, is a prefilter over concatenated names. It returns a span in each name that may match.
	spans     func(names string) [][2]int
	predicate func(text string) bool // a nil predicate accepts every name
}

func (c class) selectAllNames() nameRange { return nameRange{class: c, hi: math.MaxUint32} }

func (c class) selectKey(key uint32) nameRange { return nameRange{class: c, lo: key, hi: key} }

func (r nameRange) addPredicate(predicate func(text string) bool) nameRange {
	previous := r.predicate
	if previous != nil {
		r.predicate = func(text string) bool { return previous(text) && predicate(text) }
	} else {
		r.predicate = predicate
	}
	return r
}

// visitNames calls visit with the index of each name in r.
func (l *referenceLayer) visitNames(r nameRange, visit func(nameIndex int)) {
	findLowerBound := func(sortKey uint64) int {
		return sort.Search(l.names.Len(), func(i int) bool { return readSortKey(l.names.Bytes(i)) >= sortKey })
	}
	lo, hi := findLowerBound(r.class.makeSortKey(r.lo)), findLowerBound(r.class.makeSortKey(r.hi)+1)
	visitIfMatch := func(i int) {
		if r.predicate == nil || r.predicate(l.names.String(i)[namePrefixSize:]) {
			visit(i)
		}
	}
	if r.spans == nil {
		for i := lo; i < hi; i++ {
			visitIfMatch(i)
		}
		return
	}
	ends, start, lastTested := l.names.Offsets.Slice(4*lo+4, 4*hi+4), l.names.Offsets.Uint32(lo), -1
	i := 0
	for _, span := range r.spans(column.UnsafeString(l.names.Data.Slice(start, l.names.Offsets.Uint32(hi)))) {
		for int(le.Uint32(ends[4*i:])) < start+span[1] {
			i++
		}
		if i != lastTested {
			lastTested = i
			visitIfMatch(lo + i)
		}
	}
}

// findByName yields the references whose name is in one of ranges.
func (f *referenceFile) findByName(ranges ...nameRange) iter.Seq[storedReference] {
	return func(yield func(storedReference) bool) {
		for _, l := range f.layers {
			rows := bitset.New(l.len())
			for _, r := range ranges {
				l.visitNames(r, func(nameIndex int) {
					for list := l.byName.Bytes(nameIndex); len(list) > 0; list = list[4:] {
						rows.Add(int(le.Uint32(list)))
					}
				})
			}
			for i := range rows.All() {
				r := l.readRow(i)
				if !l.hidden.Has(int(r.id)) && !yield(r) {
					return
				}
			}
		}
	}
}

// findByNotebook yields the references of notebook id whose class is in [first, last].
func (f *referenceFile) findByNotebook(id store.ID, first, last class) iter.Seq[storedReference] {
	return func(yield func(storedReference) bool) {
		for _, l := range f.layers {
			if id > f.rd.view.LastID || l.hidden.Has(int(id)) {
				continue
			}
			start := sort.Search(l.len(), func(i int) bool { return l.readRow(i).id >= id })
			for i := start; i < l.len() && l.readRow(i).id == id; i++ {
				r := l.readRow(i)
				c := r.class()
				if first <= c && c <= last && !yield(r) {
					return
				}
			}
		}
	}
}

// findCallsTo yields the calls to notebook id or, if id is 0, the unresolved calls.
func (f *referenceFile) findCallsTo(id store.ID) iter.Seq[storedReference] {
	return func(yield func(storedReference) bool) {
		for _, l := range f.layers {
			compareCallee := func(i int) int { return int(l.readRow(i).link) - int(id) }
			for _, i := range column.FindEqualRange(l.byCallee, compareCallee) {
				r := l.readRow(i)
				if !l.hidden.Has(int(r.id)) && !yield(r) {
					return
				}
			}
		}
	}
}

var le = binary.LittleEndian
