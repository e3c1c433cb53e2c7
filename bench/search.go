package main

import (
	"context"
	"runtime"
	"slices"
	"time"

	"nbscout/store"
	"nbscout/store/query"
)

const pageSize = 50

// searchFirstPage and searchAllNotebooks include parsing the query, which Zoekt's timings exclude.
func searchFirstPage(ctx context.Context, snap *store.Snapshot, text string) error {
	q, err := query.Parse(text, time.Now())
	if err == nil {
		_, err = snap.SearchPage(ctx, q, store.PageOptions{Limit: pageSize})
	}
	return err
}

func searchAllNotebooks(ctx context.Context, snap *store.Snapshot, text string) ([]store.Info, error) {
	q, err := query.Parse(text, time.Now())
	if err != nil {
		return nil, err
	}
	found, _, err := snap.SearchNotebooks(ctx, q)
	return found, err
}

// timeQueries runs each query once. It runs the GC first, so that neither side's timings include the other's garbage.
func timeQueries(queries []queryPair, runQuery func(queryPair) error) (samples, error) {
	runtime.GC()
	times := make(samples, len(queries))
	for i, q := range queries {
		var err error
		times[i], err = timeCall(func() error { return runQuery(q) })
		if err != nil {
			return nil, err
		}
	}
	return times, nil
}

func (b *bench) timeNbscoutQueries(snap *store.Snapshot, queries []queryPair) (first, all samples, err error) {
	first, err = timeQueries(queries, func(q queryPair) error { return searchFirstPage(b.ctx, snap, q.ours) })
	if err != nil {
		return nil, nil, err
	}
	all, err = timeQueries(queries, func(q queryPair) error {
		_, err := searchAllNotebooks(b.ctx, snap, q.ours)
		return err
	})
	return first, all, err
}

// compareSearches times both indexes in this process, after a pass that checks their results and warms their caches.
func (b *bench) compareSearches() error {
	z, err := b.openZoekt()
	if err != nil {
		return err
	}
	defer z.Close()
	kinds, err := b.generateQuerySets()
	if err != nil {
		return err
	}
	for _, kind := range kinds {
		if len(kind.queries) == 0 {
			continue
		}
		if err := b.checkResults(z, kind.queries); err != nil {
			return err
		}
		first, all, err := b.timeNbscoutQueries(b.snap, kind.queries)
		if err != nil {
			return err
		}
		theirFirst, err := timeQueries(kind.queries, func(q queryPair) error { return z.searchFirstPage(b.ctx, q.theirs) })
		if err != nil {
			return err
		}
		theirAll, err := timeQueries(kind.queries, func(q queryPair) error {
			_, err := z.searchAllFiles(b.ctx, q.theirs)
			return err
		})
		if err != nil {
			return err
		}
		b.printComparison("First 50 hits for "+kind.name+", p50 and p99", "Zoekt", first.computeP50AndP99(),
			theirFirst.computeP50AndP99())
		b.printComparison("All notebooks for "+kind.name+", p50 and p99", "Zoekt", all.computeP50AndP99(),
			theirAll.computeP50AndP99())
	}
	return nil
}

func (b *bench) checkResults(z zoektIndex, queries []queryPair) error {
	for _, q := range queries {
		found, err := searchAllNotebooks(b.ctx, b.snap, q.ours)
		if err != nil {
			return err
		}
		if q.exact == nil {
			q.exact = q.theirs
		}
		result, err := z.searchAllFiles(b.ctx, q.exact)
		if err != nil {
			return err
		}
		paths := make([]string, len(found))
		for i, info := range found {
			paths[i] = info.Path
		}
		slices.Sort(paths)
		b.recordCheck("Zoekt", q.ours, paths, listZoektPaths(result))
	}
	return nil
}
