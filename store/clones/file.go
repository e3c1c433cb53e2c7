package clones

import (
	"context"
	"encoding/binary"
	"math"
	"sort"

	"nbscout/simhash"
	"nbscout/store"
	"nbscout/store/internal/bitset"
	"nbscout/store/internal/column"
)

// The families file contains a simhash.Table at the default settings. It has a row for each notebook
// that is not gone, in order of ID, and the following columns:
//
//	ids        [4]    the notebook's ID
//	signatures [256]  its MinHash signature
//	digests    [8]    a hash of its shingles; 0 if it has no shingles
//	centres    [4]    the ID of its family's centre; 0 if it has no clones
//	distances  [8]    its distance to that centre, as a float64
//
// Two more columns are not indexed by row:
//
//	lookup     an index of the rows that may be clones of a new notebook (simhash/lookup.go)
//	live       a bitset of the IDs that have a row
//
// A patch has the same columns, but only the rows that are new or differ from the base file's.
// Its live column covers both layers.
const indexName = "families"

// A familyLayer is the base file or a patch.
type familyLayer struct {
	ids, signatures, digests, centres, distances, lookup *column.Column
}

func readFamilyLayer(set *column.Set) *familyLayer {
	return &familyLayer{
		ids: set.Column("ids"), signatures: set.Column("signatures"), digests: set.Column("digests"),
		centres: set.Column("centres"), distances: set.Column("distances"), lookup: set.Column("lookup"),
	}
}

func (l *familyLayer) len() int {
	if l == nil {
		return 0
	}
	return l.ids.Len() / 4
}

func (l *familyLayer) findRow(id store.ID) (familyRow, bool) {
	index, ok := sort.Find(l.len(), func(i int) int { return int(id) - l.ids.Uint32(i) })
	return familyRow{l, index}, ok
}

type familyRow struct {
	layer *familyLayer
	index int
}

func (r familyRow) id() store.ID      { return store.ID(r.layer.ids.Uint32(r.index)) }
func (r familyRow) centre() store.ID  { return store.ID(r.layer.centres.Uint32(r.index)) }
func (r familyRow) distance() float64 { return math.Float64frombits(r.layer.distances.Uint64(r.index)) }

func (r familyRow) readEntry() familyEntry {
	signature := r.layer.signatures.Slice(r.index*simhash.SignatureSize, (r.index+1)*simhash.SignatureSize)
	digest := r.layer.digests.Uint64(r.index)
	return familyEntry{r.id(), r.centre(), r.distance(), digest, (*simhash.Signature)(signature)}
}

// A familyEntry is a decoded row. Its signature may alias mapped memory.
type familyEntry struct {
	id, centre store.ID
	distance   float64
	digest     uint64
	signature  *simhash.Signature
}

// encodeFamilies returns the columns of a layer. entries must be sorted by ID.
func encodeFamilies(finder *simhash.Finder, entries []familyEntry, live bitset.Set) map[string][]byte {
	n := len(entries)
	ids, centres := make([]byte, 0, 4*n), make([]byte, 0, 4*n)
	distances, digests := make([]byte, 0, 8*n), make([]byte, 0, 8*n)
	signatures, sigs := make([]byte, 0, n*simhash.SignatureSize), simhash.NewSignatures(n)
	for i, entry := range entries {
		ids = le.AppendUint32(ids, uint32(entry.id))
		centres = le.AppendUint32(centres, uint32(entry.centre))
		distances = le.AppendUint64(distances, math.Float64bits(entry.distance))
		digests = le.AppendUint64(digests, entry.digest)
		signatures = append(signatures, entry.signature[:]...)
		sigs.MinHashes[i], sigs.Digests[i] = entry.signature, entry.digest
	}
	return map[string][]byte{
		"ids": ids, "signatures": signatures, "digests": digests, "centres": centres, "distances": distances,
		"lookup": finder.BuildLookup(sigs), "live": live.AppendBytes(nil),
	}
}

// storedFamilies is the merged view of the base file and its patch.
type storedFamilies struct {
	base, patch *familyLayer // patch is nil if there is no patch file
	live        bitset.Set
}

func (rd Reader) readFamilies(set *column.Set) storedFamilies {
	f := storedFamilies{base: readFamilyLayer(set.GetFullSet()), live: rd.view.NewIDSet(set.Column("live").Bytes())}
	if set.Base != nil {
		f.patch = readFamilyLayer(set)
	}
	return f
}

// loadFamilies returns the up-to-date families. The call and every use of the result must be inside View.Read.
func (rd Reader) loadFamilies(ctx context.Context) (storedFamilies, error) {
	set, err := rd.view.LoadColumns(ctx, Index{})
	if err != nil {
		return storedFamilies{}, err
	}
	return rd.readFamilies(set), nil
}

// findCentre returns the ID of the centre of the family of notebook id, or 0 if it has no clones.
func (f storedFamilies) findCentre(id store.ID) store.ID {
	if !f.live.Has(int(id)) {
		return 0
	}
	row, ok := f.patch.findRow(id)
	if !ok {
		row, _ = f.base.findRow(id)
	}
	return row.centre()
}

// selectRows returns the live rows that satisfy predicate, sorted by ID. A patch row overrides its base row.
func (f storedFamilies) selectRows(predicate func(id, centre store.ID) bool) []familyRow {
	var rows []familyRow
	ids, centres, n := f.base.ids.Bytes(), f.base.centres.Bytes(), 0
	appendBaseRowsBefore := func(end store.ID) {
		for ; n < len(ids)/4; n++ {
			id := store.ID(le.Uint32(ids[4*n:]))
			if id > end {
				return
			}
			if id < end && f.live.Has(int(id)) && predicate(id, store.ID(le.Uint32(centres[4*n:]))) {
				rows = append(rows, familyRow{f.base, n})
			}
		}
	}
	for i := range f.patch.len() {
		row := familyRow{f.patch, i}
		appendBaseRowsBefore(row.id())
		if predicate(row.id(), row.centre()) {
			rows = append(rows, row)
		}
	}
	appendBaseRowsBefore(math.MaxUint32)
	return rows
}

func acceptAnyRow(_, _ store.ID) bool { return true }

// buildFamilyTable returns a table indexed like rows, which must consist of complete families.
// It omits the signatures, which are most of the file.
func (rd Reader) buildFamilyTable(rows []familyRow) *simhash.Table {
	t := &simhash.Table{Centres: make([]int32, len(rows)), Distances: make([]float64, len(rows))}
	indexByID := make([]int32, rd.view.LastID+1)
	indexByID[0] = simhash.None
	for i, row := range rows {
		indexByID[row.id()] = int32(i)
	}
	for i, row := range rows {
		t.Centres[i], t.Distances[i] = indexByID[row.centre()], row.distance()
	}
	return t
}

// buildTableWithSignatures is buildFamilyTable plus the signatures, which alias mapped memory.
func (rd Reader) buildTableWithSignatures(rows []familyRow) *simhash.Table {
	t := rd.buildFamilyTable(rows)
	t.Signatures = simhash.NewSignatures(len(rows))
	for i, row := range rows {
		entry := row.readEntry()
		t.MinHashes[i], t.Digests[i] = entry.signature, entry.digest
	}
	return t
}

var le = binary.LittleEndian
