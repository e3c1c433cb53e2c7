package clones

import (
	"cmp"
	"context"
	"slices"

	"nbscout/simhash"
	"nbscout/store"
	"nbscout/store/internal/bitset"
	"nbscout/store/internal/column"
	"nbscout/store/internal/segment"
)

// maxPatchRows limits the rows that each sync rewrites in a large index, where PatchDivisor would allow more.
const maxPatchRows = 4096

func updateFamilies(ctx context.Context, rd Reader, old *column.Set) (map[string][]byte, error) {
	var rows []familyRow
	if old != nil {
		rows = rd.readFamilies(old).selectRows(acceptAnyRow)
	}
	finder, entries, err := rd.regroupFamilies(ctx, rows, rd.view.Segments.ListDocsByID(false))
	if err != nil {
		return nil, err
	}
	live := rd.view.CollectLiveIDs()
	return rd.addFailedColumn(encodeFamilies(finder, entries, live), old, live), nil
}

// patchFamilies regroups only the families that have an added or removed member.
// For all other notebooks it reads only the IDs and centres.
func patchFamilies(ctx context.Context, rd Reader, old *column.Set) (map[string][]byte, error) {
	stored, live := rd.readFamilies(old), rd.view.CollectLiveIDs()
	added, affected := bitset.Subtract(live, stored.live), bitset.Subtract(stored.live, live)
	if stored.patch.len()+added.Count()+affected.Count() > min(stored.base.len()/store.PatchDivisor, maxPatchRows) {
		return nil, nil
	}
	if err := rd.addCloneCandidates(ctx, affected, stored, added); err != nil {
		return nil, err
	}
	centres := rd.view.NewIDSet(nil)
	for id := range affected.All() {
		centres.Add(int(stored.findCentre(store.ID(id))))
	}
	rows := stored.selectRows(func(id, centre store.ID) bool {
		return affected.Has(int(id)) || centre != 0 && centres.Has(int(centre))
	})
	for _, row := range rows {
		affected.Add(int(row.id()))
	}
	affected.Union(added)
	affected.Intersect(live)
	docs, err := rd.findDocs(affected)
	if err != nil {
		return nil, err
	}
	finder, entries, err := rd.regroupFamilies(ctx, rows, docs)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry familyEntry) bool {
		row, ok := stored.base.findRow(entry.id)
		return ok && row.centre() == entry.centre && row.distance() == entry.distance
	})
	for n := range stored.patch.len() {
		entry := familyRow{stored.patch, n}.readEntry()
		if live.Has(int(entry.id)) && !affected.Has(int(entry.id)) {
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, func(a, b familyEntry) int { return cmp.Compare(a.id, b.id) })
	return rd.addFailedColumn(encodeFamilies(finder, entries, live), old, live), nil
}

// addCloneCandidates adds to candidates the IDs of the stored notebooks that may be clones of a notebook in added.
func (rd Reader) addCloneCandidates(
	ctx context.Context, candidates bitset.Set, stored storedFamilies, added bitset.Set,
) error {
	docs, err := rd.findDocs(added)
	if err != nil {
		return err
	}
	finder, err := simhash.NewFinder(ctx, &docCorpus{rd: rd, docs: docs}, simhash.Defaults, nil)
	if err != nil {
		return err
	}
	sigs, err := finder.ComputeSignatures(ctx)
	if err != nil {
		return err
	}
	for _, layer := range [...]*familyLayer{stored.base, stored.patch} {
		if layer != nil {
			for n := range finder.FindCandidates(sigs, layer.len(), layer.lookup.Uint32) {
				candidates.Add(layer.ids.Uint32(n))
			}
		}
	}
	return nil
}

// regroupFamilies computes the families among docs, reusing the stored rows of a subset of docs.
// docs and rows must be sorted by ID.
func (rd Reader) regroupFamilies(
	ctx context.Context, rows []familyRow, docs []segment.DocRef,
) (*simhash.Finder, []familyEntry, error) {
	entries := make([]familyEntry, len(docs))
	oldRows := slices.Repeat([]int32{simhash.None}, len(docs))
	row := 0
	for doc, ref := range docs {
		entries[doc].id = ref.ID()
		for row < len(rows) && rows[row].id() < entries[doc].id {
			row++
		}
		if row < len(rows) && rows[row].id() == entries[doc].id {
			oldRows[doc] = int32(row)
		}
	}
	finder, err := simhash.NewFinder(ctx, &docCorpus{rd: rd, docs: docs}, simhash.Defaults, nil)
	if err != nil {
		return nil, nil, err
	}
	table, err := finder.UpdateTable(ctx, rd.buildTableWithSignatures(rows), oldRows)
	if err != nil {
		return nil, nil, err
	}
	for doc, centre := range table.Centres {
		entry := &entries[doc]
		entry.distance, entry.digest, entry.signature = table.Distances[doc], table.Digests[doc], table.MinHashes[doc]
		if centre != simhash.None {
			entry.centre = entries[centre].id
		}
	}
	return finder, entries, nil
}

func (rd Reader) findDocs(ids bitset.Set) ([]segment.DocRef, error) {
	var docs []segment.DocRef
	for id := range ids.All() {
		ref, err := rd.view.Segments.FindByID(store.ID(id))
		if err != nil {
			return nil, err
		}
		docs = append(docs, ref)
	}
	return docs, nil
}
