// Package parallel runs a loop over indexes on several goroutines.
package parallel

import (
	"cmp"
	"context"
	"iter"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// yieldInterval is the maximum duration that a worker runs without yielding. Without it, the goroutine that handles a
// keystroke waits up to 20 ms for the scheduler to preempt a worker.
const yieldInterval = time.Millisecond / 2

// For calls do in parallel for each index in [0, count). It stops at the first error, or when ctx is done.
func For(ctx context.Context, count int, do func(index int) error) error {
	return RunWorkers(ctx, count, runtime.GOMAXPROCS(0), func(indexes iter.Seq[int]) error {
		for index := range indexes {
			if err := do(index); err != nil {
				return err
			}
		}
		return nil
	})
}

// RunWorkers calls work on up to maxWorkers goroutines, including the caller's, and yields each index in [0, count) to
// exactly one of them. Unlike For, it permits per-goroutine state and panic recovery.
func RunWorkers(ctx context.Context, count, maxWorkers int, work func(indexes iter.Seq[int]) error) error {
	var nextIndex atomic.Int64
	indexes := func(yield func(int) bool) {
		for lastYield := time.Now(); ctx.Err() == nil; {
			index := int(nextIndex.Add(1)) - 1
			if index >= count || !yield(index) {
				return
			}
			if time.Since(lastYield) > yieldInterval {
				runtime.Gosched()
				lastYield = time.Now()
			}
		}
	}
	runWorker := func() error {
		err := work(indexes)
		if err != nil {
			nextIndex.Store(int64(count)) // exhaust the indexes so that the other workers stop
		}
		return err
	}
	var workers errgroup.Group
	for range min(count, maxWorkers) - 1 {
		workers.Go(runWorker)
	}
	err := runWorker()
	return cmp.Or(err, workers.Wait(), ctx.Err())
}
