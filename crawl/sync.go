package crawl

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"nbscout/store"
)

const (
	// commitInterval limits the work that a killed sync loses, and the delay before results are searchable.
	commitInterval   = 3 * time.Second
	progressInterval = 100 * time.Millisecond
)

// SyncTargets updates the index from targets concurrently, and returns one report per target in the same order. A
// source's failure is recorded in its report and does not stop the others. The error is non-nil if the index could not
// be written or ctx was cancelled; on cancellation, the fetched notebooks are committed first.
func SyncTargets(ctx context.Context, w *store.Writer, targets []Target, opts Options) ([]Report, error) {
	reports, err := syncTargets(ctx, w, targets, opts)
	switch {
	case err != nil:
		return reports, err
	case opts.Prune:
		return reports, w.EraseSupersededText(ctx)
	}
	return reports, w.FinishSync(ctx)
}

func syncTargets(ctx context.Context, w *store.Writer, targets []Target, opts Options) ([]Report, error) {
	snap, err := w.Snapshot()
	if err != nil {
		return nil, err
	}
	defer snap.Close()
	syncs := make([]*sourceSync, len(targets))
	for i, target := range targets {
		syncs[i], err = newSourceSync(w, snap, target, opts)
		if err != nil {
			return nil, fmt.Errorf("sync %s: %w", target.Name, err)
		}
	}

	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	var background sync.WaitGroup
	done := make(chan struct{})
	var commitErr error
	background.Go(func() {
		commitErr = runCommitLoop(ctx, done, w, syncs)
		if commitErr != nil {
			abort(commitErr)
		}
	})
	if opts.Progress != nil {
		background.Go(func() { reportProgressPeriodically(done, slices.Clone(syncs), opts.Progress) })
	}
	runWithinDescriptorLimit(ctx, syncs)
	close(done)
	background.Wait()

	reports := make([]Report, len(syncs))
	for i, p := range syncs {
		reports[i] = p.report
	}
	return reports, commitErr
}

func runCommitLoop(ctx context.Context, done <-chan struct{}, w *store.Writer, syncs []*sourceSync) error {
	for {
		select {
		case <-done:
			return nil
		case <-time.After(commitInterval):
		}
		for _, p := range syncs {
			p.saveCheckpoint()
		}
		if err := w.Commit(ctx); err != nil {
			return err
		}
	}
}

func reportProgressPeriodically(done <-chan struct{}, syncs []*sourceSync, report func(Progress)) {
	for len(syncs) > 0 {
		syncs = slices.DeleteFunc(syncs, func(p *sourceSync) bool {
			progress := p.getProgress()
			report(progress)
			return progress.Finished
		})
		select {
		case <-done:
		case <-time.After(progressInterval):
		}
	}
}
