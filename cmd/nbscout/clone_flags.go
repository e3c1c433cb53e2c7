package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"nbscout/service"
)

// cloneFlags select the clone threshold and the notebooks to compare.
type cloneFlags struct {
	opts   service.CloneOptions
	filter queryFlag
}

func (f *cloneFlags) registerFlags(cmd *cobra.Command) {
	f.opts = service.DefaultCloneOptions()
	cmd.Flags().Float64Var(&f.opts.Distance, "distance", f.opts.Distance,
		"count a pair as clones at distance `D` or less, from 0 (the same code) to 1")
	cmd.Flags().IntVar(&f.opts.NGram, "ngram", f.opts.NGram, "compare runs of `N` tokens")
	cmd.Flags().IntVar(&f.opts.MinDocFreq, "min-doc-freq", f.opts.MinDocFreq,
		"ignore runs found in fewer than `N` notebooks")
	f.filter.registerFlags(cmd)
}

// openSnapshotWithOptions validates the flags and opens the index. If stderr is a terminal, a comparison that exceeds
// progressDelay shows a progress bar; the caller must then call a.progress.eraseLine.
func (f *cloneFlags) openSnapshotWithOptions(
	ctx context.Context, a *app,
) (snap *service.Snapshot, opts service.CloneOptions, err error) {
	const progressDelay = 200 * time.Millisecond
	opts = f.opts
	if err := opts.Validate(); err != nil {
		return nil, opts, err
	}
	if isSmartTerminal(os.Stderr) {
		start := time.Now()
		opts.Progress = func(done, total int) {
			if done == total {
				a.progress.eraseLine()
			} else if time.Since(start) > progressDelay {
				a.progress.showLine(fmt.Sprintf("Comparing notebooks… %d%%", 100*done/total))
			}
		}
	}
	snap, opts.Query, err = a.openSnapshotWithQuery(ctx, f.filter)
	return snap, opts, err
}
