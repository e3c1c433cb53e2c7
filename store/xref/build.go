package xref

import (
	"cmp"
	"slices"
	"strings"

	"nbscout/analysis/refs"
	"nbscout/store"
	"nbscout/store/internal/column"
)

// A namedReference is a reference whose names are not yet interned.
type namedReference struct {
	reference
	referenceName
	via string
}

type referenceName struct {
	class class
	text  string
}

// A layerBuilder accumulates the columns of a referenceLayer, except the directory column.
type layerBuilder struct {
	names      column.Interner[referenceName]
	references []reference
}

// addReferences appends references, which must be sorted by notebook ID across all calls.
func (b *layerBuilder) addReferences(references []namedReference) {
	if len(references) > cap(b.references)-len(b.references) { // append would grow the capacity by only 25%
		b.references = slices.Grow(b.references, len(b.references)+len(references))
	}
	for _, r := range references {
		r.name = b.names.Intern(r.referenceName)
		if r.via != "" {
			r.link = b.names.Intern(referenceName{viaClass, r.via}) + 1
		}
		b.references = append(b.references, r.reference)
	}
}

func (b *layerBuilder) buildColumns() map[string][]byte {
	columns := map[string][]byte{}
	sortedIndexes, sortKeys := b.sortNames(columns)
	rows, counts := make([]byte, 0, referenceSize*len(b.references)), make([]uint32, len(sortedIndexes)+1)
	var calls []uint64 // the callee ID in the high 32 bits, the row index in the low 32 bits
	var unresolvedCounts []byte
	for i := range b.references {
		r := &b.references[i]
		r.name = sortedIndexes[r.name]
		c, key := class(sortKeys[r.name]>>32), uint32(sortKeys[r.name])
		switch {
		case c == callClass:
			calls = append(calls, uint64(r.link)<<32|uint64(i))
			if r.link == 0 && r.callKind() == refs.Include {
				unresolvedCounts = incrementUnresolvedCount(unresolvedCounts, r.id, unresolvedIncludesField)
			}
		case key == unresolvedKey:
			unresolvedCounts = incrementUnresolvedCount(unresolvedCounts, r.id, int(c))
			fallthrough
		default:
			if r.link != 0 {
				r.link = sortedIndexes[r.link-1] + 1
			}
		}
		counts[r.name+1] += 4
		rows = column.AppendUint32s(rows, uint32(r.id), r.cell, r.name, r.link, r.attributes)
	}
	for i := range sortedIndexes {
		counts[i+1] += counts[i]
	}
	byName, starts := make([]byte, 4*len(b.references)), column.AppendUint32s(nil, counts...)
	for i, r := range b.references {
		le.PutUint32(byName[counts[r.name]:], uint32(i))
		counts[r.name] += 4
	}
	slices.Sort(calls)
	byCallee := make([]byte, 0, 4*len(calls))
	for _, call := range calls {
		byCallee = le.AppendUint32(byCallee, uint32(call))
	}
	columns["rows"] = rows
	columns["byName"], columns["byName.at"] = byName, starts
	columns["byCallee"] = byCallee
	columns["blind"] = unresolvedCounts
	return columns
}

// sortNames adds the sorted names table to columns. It returns the sorted index of each interned name,
// and the sort key at each sorted index.
func (b *layerBuilder) sortNames(columns map[string][]byte) (sortedIndexes []uint32, sortKeys []uint64) {
	type sortEntry struct {
		sortKey       uint64
		internedIndex int
	}
	names, entries, size := b.names.Values, make([]sortEntry, len(b.names.Values)), 0
	for i, name := range names {
		entries[i] = sortEntry{name.class.makeSortKey(name.class.computeKey(name.text)), i}
		size += namePrefixSize + len(name.text)
	}
	slices.SortFunc(entries, func(a, b sortEntry) int {
		if a.sortKey != b.sortKey {
			return cmp.Compare(a.sortKey, b.sortKey)
		}
		return strings.Compare(names[a.internedIndex].text, names[b.internedIndex].text)
	})
	table := column.TableBuilder{Data: make([]byte, 0, size)}
	sortedIndexes, sortKeys = make([]uint32, len(entries)), make([]uint64, len(entries))
	for i, name := range entries {
		sortedIndexes[name.internedIndex], sortKeys[i] = uint32(i), name.sortKey
		table.Data = appendSortKey(table.Data, name.sortKey)
		table.Add(names[name.internedIndex].text)
	}
	table.AddColumns(columns, "names")
	return sortedIndexes, sortKeys
}

// unresolvedIncludesField is the index of the last field in a row of the "blind" column.
// The index of each other count is its class.
const unresolvedIncludesField = 3

func incrementUnresolvedCount(encoded []byte, id store.ID, field int) []byte {
	if len(encoded) == 0 || store.ID(le.Uint32(encoded[len(encoded)-unresolvedRowSize:])) != id {
		encoded = column.AppendUint32s(encoded, uint32(id), 0, 0, 0)
	}
	count := encoded[len(encoded)-unresolvedRowSize+4*field:]
	le.PutUint32(count, le.Uint32(count)+1)
	return encoded
}
