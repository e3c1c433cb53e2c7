package simhash

import (
	"cmp"
	"context"
	"slices"
)

// None is the sentinel index for an absent notebook.
const None = -1

// A Table stores the families of a corpus, with one row per notebook. It is immutable once returned.
type Table struct {
	Signatures
	Centres   []int32   // the centre of the notebook's family, or None
	Distances []float64 // the distance from the notebook to its family's centre
}

// ListFamilies returns the member indexes of each family, in ascending order.
func (t *Table) ListFamilies() [][]int32 {
	var families [][]int32
	familyIndexes := make([]int32, len(t.Centres)) // the 1-based index into families for each centre
	for doc, centre := range t.Centres {
		if centre == None {
			continue
		}
		if familyIndexes[centre] == 0 {
			families = append(families, nil)
			familyIndexes[centre] = int32(len(families))
		}
		families[familyIndexes[centre]-1] = append(families[familyIndexes[centre]-1], int32(doc))
	}
	return families
}

// BuildTable finds the families of the corpus from its text.
func (f *Finder) BuildTable(ctx context.Context) (*Table, error) {
	return f.UpdateTable(ctx, &Table{}, slices.Repeat([]int32{None}, f.corpus.Len()))
}

// RegroupSignatures finds the families of the corpus from its signatures, such as those of a table for another
// distance.
func (f *Finder) RegroupSignatures(ctx context.Context, sigs Signatures) (*Table, error) {
	u := f.newTableUpdate(sigs, &Table{}, slices.Repeat([]int32{None}, f.corpus.Len()))
	return u.computeFamilies(ctx, &progressMeter{report: f.progress, total: f.corpus.Len()})
}

// UpdateTable returns the same table as BuildTable, but reads only the new notebooks and the affected families. oldRows
// maps each notebook to its row in old, or to None if it is new; rows of old that are not in oldRows were removed. old
// must have the same Params, with a MinDocFreq of 1: with a greater value, one change can alter every shingle set.
func (f *Finder) UpdateTable(ctx context.Context, old *Table, oldRows []int32) (*Table, error) {
	u := f.newTableUpdate(old.SelectDocs(oldRows), old, oldRows)
	progress := &progressMeter{report: f.progress, total: len(u.added) + len(oldRows)}
	if err := f.signDocs(ctx, u.Signatures, u.added, progress); err != nil {
		return nil, err
	}
	return u.computeFamilies(ctx, progress)
}

// A tableUpdate is a partially computed Table. Until a notebook's component is processed, its row contains the values
// from the old table: its old centre, if that was not removed, and the distance to it.
type tableUpdate struct {
	*Finder
	Table
	added []int32
	// oldFamily maps a notebook to the first remaining member of its old family, or to None.
	oldFamily []int32
	// dirty marks notebooks whose clone pairs are not all known: new ones, and those that a removal may have
	// disconnected.
	dirty               []bool
	shrunkFamilyMembers []int32 // the remaining members of the families from which a notebook was removed
}

func (f *Finder) newTableUpdate(sigs Signatures, old *Table, oldRows []int32) *tableUpdate {
	n := len(oldRows)
	u := &tableUpdate{Finder: f, oldFamily: slices.Repeat([]int32{None}, n), dirty: make([]bool, n),
		Signatures: sigs, Centres: slices.Repeat([]int32{None}, n), Distances: make([]float64, n)}
	newRows := slices.Repeat([]int32{None}, len(old.Centres))
	for doc, row := range oldRows {
		if row == None {
			u.added, u.dirty[doc] = append(u.added, int32(doc)), true
		} else {
			newRows[row] = int32(doc)
		}
	}
	// firstRemaining maps each old centre to the first remaining member of its family.
	firstRemaining := slices.Repeat([]int32{None}, len(old.Centres))
	shrunk := make([]bool, len(old.Centres))
	for row, centre := range old.Centres {
		switch {
		case centre == None:
		case newRows[row] == None:
			shrunk[centre] = true
		case firstRemaining[centre] == None:
			firstRemaining[centre] = newRows[row]
		}
	}
	for row, centre := range old.Centres {
		doc := newRows[row]
		if centre == None || doc == None {
			continue
		}
		u.oldFamily[doc], u.Centres[doc], u.Distances[doc] = firstRemaining[centre], newRows[centre], old.Distances[row]
		if shrunk[centre] {
			u.shrunkFamilyMembers = append(u.shrunkFamilyMembers, doc)
			u.dirty[doc] = !u.isCloneOfCentre(doc)
		}
	}
	return u
}

func (u *tableUpdate) isCloneOfCentre(doc int32) bool {
	centre := u.Centres[doc]
	return centre != None && u.Distances[doc] <= u.params.Distance &&
		u.bands.isCandidatePair(u.MinHashes[doc], u.MinHashes[centre])
}

func (u *tableUpdate) computeFamilies(ctx context.Context, progress *progressMeter) (*Table, error) {
	components, err := u.findAffectedComponents(ctx)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(components, func(a, b []int32) int { return cmp.Compare(len(b), len(a)) })
	unaffectedCount := len(u.Centres)
	for _, docs := range components {
		unaffectedCount -= len(docs)
	}
	progress.addCompletedCount(unaffectedCount)
	err = u.forEachIndex(ctx, len(components), func(s *shingler, i int) error {
		defer progress.addCompletedCount(len(components[i]))
		return u.splitComponent(ctx, components[i], u.newSetCache(s, u.Signatures))
	})
	if err != nil {
		return nil, err
	}
	return &Table{Signatures: u.Signatures, Centres: u.Centres, Distances: u.Distances}, nil
}

// findAffectedComponents returns the components that contain a change. Each family is within one component.
func (u *tableUpdate) findAffectedComponents(ctx context.Context) ([][]int32, error) {
	docs := u.findCandidatesForAdded()
	input := u.newJoinInput(docs, func(i int32) bool { return int(i) >= len(docs)-len(u.added) })
	err := u.bands.joinCandidates(ctx, input.sigs, input.settledCount, input.components, func(x, y int32) bool {
		input.components.mergeSets(x, y)
		return true
	})
	if err != nil {
		return nil, err
	}
	connected := newUnionFind(len(u.oldFamily))
	for i, doc := range input.docs {
		connected.mergeSets(doc, input.docs[input.components.findRoot(int32(i))])
	}
	for doc, family := range u.oldFamily {
		if family != None {
			connected.mergeSets(int32(doc), family)
		}
	}
	affected := make([]bool, len(connected))
	for _, doc := range slices.Concat(u.added, u.shrunkFamilyMembers) {
		affected[connected.findRoot(doc)] = true
	}
	return connected.listSets(func(root int32) bool { return affected[root] }), nil
}

// findCandidatesForAdded returns the old notebooks that may share a band with a new one, followed by the new ones.
func (u *tableUpdate) findCandidatesForAdded() []int32 {
	if len(u.added) == 0 || len(u.added) == len(u.oldFamily) {
		return u.added
	}
	filter := u.bands.newBandFilter(len(u.added))
	for _, doc := range u.added {
		filter.add(u.MinHashes[doc])
	}
	var candidates []int32
	added := u.added
	for doc := range int32(len(u.oldFamily)) {
		if len(added) > 0 && added[0] == doc {
			added = added[1:]
		} else if filter.mayShareBand(u.MinHashes[doc]) {
			candidates = append(candidates, doc)
		}
	}
	return append(candidates, u.added...)
}
