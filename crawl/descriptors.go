package crawl

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// reservedDescriptors is the file descriptor count reserved for the index, the standard streams and the runtime.
const reservedDescriptors = 32

// A PooledSource keeps connections open between requests. The engine closes them when the source's sync ends.
type PooledSource interface {
	CloseIdleConnections()
}

// computeSyncLimit returns how many of syncs can run concurrently within RLIMIT_NOFILE.
func computeSyncLimit(syncs []*sourceSync) int {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit); err != nil {
		return max(len(syncs), 1)
	}
	descriptorsPerSync := 1
	for _, p := range syncs {
		// The list and fetch pools each use up to Parallel descriptors.
		descriptorsPerSync = max(descriptorsPerSync, 2*cmp.Or(max(p.Parallel, 0), DefaultParallel))
	}
	return max((int(min(limit.Cur, 1<<30))-reservedDescriptors)/descriptorsPerSync, 1)
}

// runWithinDescriptorLimit runs all syncs, at most computeSyncLimit at a time, and waits for them.
func runWithinDescriptorLimit(ctx context.Context, syncs []*sourceSync) {
	var running errgroup.Group
	running.SetLimit(computeSyncLimit(syncs))
	for _, p := range syncs {
		running.Go(func() error {
			p.syncSource(ctx)
			if source, ok := p.Source.(PooledSource); ok {
				source.CloseIdleConnections()
			}
			return nil
		})
	}
	_ = running.Wait() // each sourceSync records its error in its report
}
