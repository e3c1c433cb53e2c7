package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"nbscout/home"
	"nbscout/notebook"
	"nbscout/service/sources"
	"nbscout/store"
)

// timeUpdates commits small changes to a copy of the home, and measures the effect on search latency.
func (b *bench) timeUpdates() error {
	const syncs, changes = 200, 10
	dir := b.getWorkPath("aged")
	defer os.RemoveAll(dir)
	if err := errors.Join(os.RemoveAll(dir), os.CopyFS(dir, os.DirFS(b.getWorkPath("home")))); err != nil {
		return err
	}
	h, err := home.Open(dir)
	if err != nil {
		return err
	}
	m := &mutator{rng: rand.New(rand.NewPCG(b.seed, 6))}
	var commits samples
	for range syncs {
		changed := make([]*notebook.Notebook, changes)
		for i := range changed {
			nb, err := b.snap.ReadNotebook(b.notebooks[m.rng.IntN(len(b.notebooks))].ID)
			if err != nil {
				return err
			}
			if len(nb.Cells) > 0 {
				cell := &nb.Cells[m.rng.IntN(len(nb.Cells))]
				cell.Text = m.replaceWords(cell.Text, 0.1, b.vocabulary)
			}
			nb.Modified, changed[i] = time.Now(), nb
		}
		duration, err := timeCall(func() error { return b.commitNotebooks(h.IndexDir(), changed) })
		if err != nil {
			return err
		}
		commits = append(commits, duration)
	}
	b.printRow(singleHeading, "Ten changed notebooks committed, with families and references, p50 and p99",
		formatDurations(commits.computeP50AndP99()...))
	return b.compareAfterUpdates(h, syncs)
}

func (b *bench) commitNotebooks(dir string, changed []*notebook.Notebook) error {
	w, err := store.OpenWriter(b.ctx, dir, nil, sources.ListDerivedIndexes()...)
	if err != nil {
		return err
	}
	defer w.Close()
	for _, nb := range changed {
		if err := w.Put(nb, store.Origin{}); err != nil {
			return err
		}
	}
	return w.FinishSync(b.ctx)
}

func (b *bench) compareAfterUpdates(h *home.Home, syncs int) error {
	aged, err := sources.NewManager(h).OpenIndex()
	if err != nil {
		return err
	}
	defer aged.Close()
	queries, _ := b.generateKeystrokes()
	var first, all [2]samples
	for range 2 { // the first iteration warms the caches of both snapshots
		for i, snap := range []*store.Snapshot{b.snap, aged} {
			first[i], all[i], err = b.timeNbscoutQueries(snap, queries)
			if err != nil {
				return err
			}
		}
	}
	for i, times := range [][2]samples{first, all} {
		fresh, now := times[0].computeP50AndP99(), times[1].computeP50AndP99()
		workload := [...]string{"First 50 hits", "All notebooks"}[i]
		p50Ratio := formatRatio(float64(now[0]), float64(fresh[0]))
		p99Ratio := formatRatio(float64(now[1]), float64(fresh[1]))
		b.printRow(singleHeading, fmt.Sprintf("%s after %d such syncs, p50 and p99", workload, syncs),
			fmt.Sprintf("%s (%s, %s the time before)", formatDurations(now...), p50Ratio, p99Ratio))
	}
	return nil
}
