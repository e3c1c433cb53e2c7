package xref

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"slices"

	"nbscout/analysis/refs"
	"nbscout/store"
	"nbscout/store/internal/bitset"
	"nbscout/store/internal/column"
	"nbscout/store/internal/segment"
)

// A referenceUpdate builds a layer from the old layers, analysing only the notebooks whose references can differ.
//
// Those are the new notebooks and the ones that transitively %run a changed one, since they inherit its variables.
// A changed notebook has a new ID, so the latter are found by resolving old calls again. Only the calls whose
// target has the key of an added or removed notebook are resolved.
type referenceUpdate struct {
	rd             Reader
	old            *referenceFile
	indexed, gone  bitset.Set // the IDs of all notebooks and of gone notebooks in the current snapshot
	unchanged      bitset.Set // the IDs of the notebooks whose old references are still valid
	mounts         []byte
	mountsChanged  bool
	addedDirectory []byte // the directory column of the new notebooks
	directory      *refs.Directory
}

func updateReferences(ctx context.Context, rd Reader, old *column.Set) (map[string][]byte, error) {
	u := newReferenceUpdate(rd, old)
	u.resolveCallsAgain()
	return u.buildLayer(ctx, u.indexed)
}

func patchReferences(ctx context.Context, rd Reader, old *column.Set) (map[string][]byte, error) {
	u := newReferenceUpdate(rd, old)
	baseIDs := rd.view.NewIDSet(old.GetFullSet().Column("held").Bytes())
	partitionIDs := func() (patched, hidden bitset.Set, fitsPatch bool) {
		validBaseIDs := bitset.Subtract(baseIDs, u.old.layers[0].hidden)
		validBaseIDs.Intersect(u.unchanged)
		patched, hidden = bitset.Subtract(u.indexed, validBaseIDs), bitset.Subtract(baseIDs, validBaseIDs)
		return patched, hidden, max(patched.Count(), hidden.Count())*store.PatchDivisor <= baseIDs.Count()
	}
	if _, _, fitsPatch := partitionIDs(); !fitsPatch {
		return nil, nil
	}
	u.resolveCallsAgain()
	patched, hidden, fitsPatch := partitionIDs()
	if !fitsPatch {
		return nil, nil
	}
	columns, err := u.buildLayer(ctx, patched)
	if err == nil {
		columns["hidden"] = hidden.AppendBytes(nil)
	}
	return columns, err
}

// newReferenceUpdate initially marks as unchanged the notebooks that are in old with the same gone status.
func newReferenceUpdate(rd Reader, old *column.Set) *referenceUpdate {
	u := &referenceUpdate{
		rd:        rd,
		old:       rd.readReferences(old),
		indexed:   rd.view.NewIDSet(nil),
		gone:      rd.view.CollectGoneIDs(),
		unchanged: rd.view.NewIDSet(nil),
		mounts:    rd.encodeMounts(),
	}
	for ref := range rd.view.Segments.IterateDocs("") {
		u.indexed.Add(int(ref.ID()))
	}
	if old != nil {
		oldIndexed, gone := rd.view.NewIDSet(old.Column("held").Bytes()), rd.view.NewIDSet(old.Column("gone").Bytes())
		for i := range u.unchanged {
			u.unchanged[i] = oldIndexed[i] & u.indexed[i] &^ (gone[i] ^ u.gone[i])
		}
		u.mountsChanged = !bytes.Equal(u.mounts, old.Column("mounts").Bytes())
	}
	return u
}

func (rd Reader) encodeMounts() (encoded []byte) {
	for _, source := range rd.view.Snapshot.ListSources() {
		mounts := rd.view.GetMounts(source.Name)
		if len(mounts) > 0 {
			encoded = fmt.Appendf(encoded, "%q %q\n", source.Name, mounts)
		}
	}
	return encoded
}

func (u *referenceUpdate) findDocs(ids bitset.Set) []segment.DocRef {
	docs := make([]segment.DocRef, 0, ids.Count())
	for id := range ids.All() {
		docs = append(docs, u.old.locator.findDoc(store.ID(id)))
	}
	return docs
}

// resolveCallsAgain builds u.directory, and invalidates the notebooks with a call whose resolution has changed.
func (u *referenceUpdate) resolveCallsAgain() {
	u.addedDirectory = encodeDirectory(u.findDocs(bitset.Subtract(u.indexed, u.unchanged)))
	addedColumn := column.NewInMemory("directory", u.addedDirectory)
	layers := []*referenceLayer{{directory: addedColumn, hidden: u.rd.view.NewIDSet(nil)}}
	for _, l := range u.old.layers {
		hidden := bitset.Subtract(u.indexed, u.unchanged)
		hidden.Union(l.hidden)
		layers = append(layers, &referenceLayer{directory: l.directory, hidden: hidden})
	}
	u.directory = u.rd.newDirectory(layers)
	for r := range u.old.findByName(u.selectAffectedCalls()...) {
		if !u.unchanged.Has(int(r.id)) || r.outcome() == refs.Variable {
			continue
		}
		caller := readListing(u.old.locator.findDoc(r.id))
		to, outcome := u.directory.ResolveCall(caller, refs.Call{Kind: r.callKind(), Target: r.text()})
		if to.Number != r.link || outcome != r.outcome() {
			u.invalidateWithIncluders(r.id)
		}
	}
}

// selectAffectedCalls selects the call targets with the key of an added or removed notebook, or all of them
// if the mounts changed.
func (u *referenceUpdate) selectAffectedCalls() (targets []nameRange) {
	if u.mountsChanged {
		return []nameRange{callClass.selectAllNames()}
	}
	var keys []uint32
	for rows := u.addedDirectory; len(rows) > 0; rows = rows[directoryEntrySize:] {
		keys = append(keys, le.Uint32(rows))
	}
	for _, l := range u.old.layers {
		for rows := l.directory.Bytes(); len(rows) > 0; rows = rows[directoryEntrySize:] {
			id := int(le.Uint32(rows[8:]))
			if !u.unchanged.Has(id) && !l.hidden.Has(id) {
				keys = append(keys, le.Uint32(rows))
			}
		}
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		targets = append(targets, callClass.selectKey(key))
	}
	return targets
}

func (u *referenceUpdate) invalidateWithIncluders(id store.ID) {
	u.unchanged.Remove(int(id))
	for stale := []store.ID{id}; len(stale) > 0; stale = stale[1:] {
		for r := range u.old.findCallsTo(stale[0]) {
			if r.callKind() == refs.Include && u.unchanged.Has(int(r.id)) {
				u.unchanged.Remove(int(r.id))
				stale = append(stale, r.id)
			}
		}
	}
}

// buildLayer returns a layer of the notebooks with the given IDs.
func (u *referenceUpdate) buildLayer(ctx context.Context, ids bitset.Set) (map[string][]byte, error) {
	const batchSize, taskSize = 1024, 8
	docs := u.findDocs(ids)
	reader := u.rd.newScriptReader(u.directory, len(docs))
	// Analysis has a high allocation rate and a small live heap, so garbage collection would run every few megabytes.
	// This unused allocation (a heap ballast) raises the heap size that triggers a collection.
	defer runtime.KeepAlive(make([]byte, min(len(docs)*8<<10, 48<<20)))
	var builder layerBuilder
	found := make([][]namedReference, batchSize/taskSize)
	for batch := range slices.Chunk(docs, batchSize) {
		tasks := slices.Collect(slices.Chunk(batch, taskSize))
		err := u.rd.view.ParallelFor(ctx, len(tasks), len(tasks) > 2, func(i int) {
			found[i] = found[i][:0]
			for _, ref := range tasks[i] {
				if u.unchanged.Has(int(ref.ID())) {
					found[i] = u.appendUnchangedReferences(found[i], ref.ID())
				} else {
					found[i] = reader.appendReferences(found[i], ref)
				}
			}
		})
		if err != nil {
			return nil, err
		}
		for _, references := range found[:len(tasks)] {
			builder.addReferences(references)
		}
		reader.trimCache()
	}
	columns := builder.buildColumns()
	columns["directory"] = u.addedDirectory
	if len(u.old.layers) > 0 {
		columns["directory"] = encodeDirectory(docs)
	}
	columns["held"], columns["gone"], columns["mounts"] = u.indexed.AppendBytes(nil), u.gone.AppendBytes(nil), u.mounts
	return columns, nil
}

func (u *referenceUpdate) appendUnchangedReferences(found []namedReference, id store.ID) []namedReference {
	for r := range u.old.findByNotebook(id, tableClass, secretClass) {
		found = append(found, namedReference{r.reference, referenceName{r.class(), r.text()}, r.readHelperName()})
	}
	return found
}
