package xref

import (
	"context"
	"iter"
	"slices"

	"nbscout/analysis/refs"
	"nbscout/notebook"
	"nbscout/store/internal/bitset"
	"nbscout/store/internal/segment"
	"nbscout/store/match"
	"nbscout/store/query"
)

// findReferringCells returns the cells that match the reference filter t, ignoring t.Not.
func (rd Reader) findReferringCells(ctx context.Context, t *query.Term) ([]segment.CellRef, error) {
	return rd.queryReferences(ctx, func(f *referenceFile) (cells []segment.CellRef, _ error) {
		for r := range f.findMatchingReferences(t) {
			cells = append(cells, segment.CellRef{DocRef: f.locator.findDoc(r.id), Cell: int(r.cell) - 1})
		}
		return cells, nil
	})
}

// findMatchingReferences yields the references that match t, ignoring t.Not.
func (f *referenceFile) findMatchingReferences(t *query.Term) iter.Seq[storedReference] {
	switch t.Field {
	case query.Table:
		return f.findByName(selectTableNames(t.Value))
	case query.Storage:
		return f.findByName(selectStorageNames(t.Value)...)
	case query.Reads, query.Writes:
		names, access := []nameRange{selectTableNames(t.Value)}, refs.Read
		if refs.IsPathLike(t.Value) { // otherwise writes:orders would match /mnt/orders_tmp
			names = append(names, selectStorageNames(t.Value)[0])
		}
		if t.Field == query.Writes {
			access = refs.Write
		}
		return filterReferences(f.findByName(names...), func(r storedReference) bool { return r.access() == access })
	case query.Calls:
		return f.findCallsBySuffix(t.Value)
	}
	return filterReferences(f.findSecretReferences(), func(r storedReference) bool { return r.cell > 0 })
}

func filterReferences(
	references iter.Seq[storedReference], predicate func(storedReference) bool,
) iter.Seq[storedReference] {
	return func(yield func(storedReference) bool) {
		for r := range references {
			if predicate(r) && !yield(r) {
				return
			}
		}
	}
}

// selectTableNames selects the table names that definitely match requested.
func selectTableNames(requested string) nameRange {
	names := tableClass.selectKey(tableClass.computeKey(requested))
	if names.hi <= patternKey { // requested itself contains a placeholder
		names.lo, names.hi = unresolvedKey, patternKey
	}
	return names.addPredicate(func(name string) bool { return refs.MatchTable(name, requested) == refs.Matches })
}

// selectStorageNames selects the paths, clients and settings that contain requested, in that order.
func selectStorageNames(requested string) (ranges []nameRange) {
	spans := match.CompileLiteral(requested, match.Options{}).FindSpans
	for c := pathClass; c <= settingClass; c++ {
		names := c.selectAllNames().addPredicate(func(name string) bool { return refs.MatchStorage(name, requested) })
		names.spans = spans
		ranges = append(ranges, names)
	}
	return ranges
}

// findCallsBySuffix yields the calls whose written or resolved target ends with requested.
func (f *referenceFile) findCallsBySuffix(requested string) iter.Seq[storedReference] {
	callees := map[uint32]bool{}
	address, isAddress := notebook.ParseAddress(requested)
	keys := []string{refs.ComputeKey(requested)}
	if isAddress {
		if ref, err := f.rd.view.Segments.FindByAddress(address); err == nil {
			keys = append(keys, readListing(ref).ListKeys()...)
		}
	}
	for _, l := range f.rd.newDirectory(f.layers).ListByKey(keys[0]) {
		samePath := notebook.TrimExt(notebook.Normalize(l.Path)) == notebook.TrimExt(notebook.Normalize(address.Path))
		if isAddress && notebook.EqualNames(l.Source, address.Source) && samePath ||
			!isAddress && (refs.HasPathSuffix(l.Path, requested) || notebook.EqualNames(l.Name, requested)) {
			callees[l.Number] = true
			keys = append(keys, l.ListKeys()...)
		}
	}
	slices.Sort(keys)
	var targets []nameRange
	for _, key := range slices.Compact(keys) {
		targets = append(targets, callClass.selectKey(hashKey(key)))
	}
	return filterReferences(f.findByName(targets...), func(r storedReference) bool {
		return callees[r.link] || refs.HasPathSuffix(r.text(), requested)
	})
}

// computeScope returns the IDs of the notebooks that match q or, if q is nil, of all that are not gone.
func (rd Reader) computeScope(ctx context.Context, q *query.Query) (bitset.Set, error) {
	if q == nil {
		ids := rd.view.CollectGoneIDs()
		for i := range ids {
			ids[i] = ^ids[i]
		}
		return ids, nil
	}
	return rd.view.FindMatchingIDs(ctx, q)
}

func filterByScope(scope bitset.Set, references iter.Seq[storedReference]) iter.Seq[storedReference] {
	return filterReferences(references, func(r storedReference) bool { return scope.Has(int(r.id)) })
}
