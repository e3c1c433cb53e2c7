package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"nbscout/service"
	"nbscout/service/sources"
	"nbscout/tui/render"
)

func newSyncCommand(a *app) *cobra.Command {
	var sharedFlags syncFlags
	var full, prune bool
	cmd := &cobra.Command{
		Use:   "sync [NAME...]",
		Short: "Bring sources up to date",
		Long: `Bring the named sources, or all of them, up to date, side by side.

A notebook that has left its source is kept as gone until --prune, since the
index may hold the last copy. An interrupted sync resumes where it stopped.

The exit status is 3 if something is missing that a later sync may get, or that
has newly become unreadable, and 2 if a source could not sign in.`,
		Example: `  nbscout sync
  nbscout sync prod --full
  nbscout sync --prune
  nbscout sync >/dev/null    # in cron: only trouble is printed`,
		ValidArgsFunction: a.completeSource,
		RunE: func(cmd *cobra.Command, names []string) error {
			return runSync(a, sharedFlags, func(svc *service.Service, opts sources.SyncOptions) ([]sources.Report, error) {
				opts.Full, opts.Prune = full, prune
				return svc.SourceManager().SyncSources(cmd.Context(), names, opts)
			})
		},
	}
	cmd.Flags().BoolVar(&full, "full", false, "fetch every notebook, changed or not")
	cmd.Flags().BoolVar(&prune, "prune", false, "erase notebooks that are gone, and the query history")
	sharedFlags.registerFlags(cmd)
	return cmd
}

// syncFlags are the flags shared by add and sync.
type syncFlags struct {
	strict   bool
	parallel uint16
	rate     float64
	output   outputFlags
}

func (f *syncFlags) registerFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.strict, "strict", false, "exit 3 for anything skipped, even if it was last time too")
	cmd.Flags().Uint16Var(&f.parallel, "parallel", 0, "make `N` requests at once to each source (default 12)")
	cmd.Flags().Float64Var(&f.rate, "rate", 0, "make at most `N` requests a second to each endpoint")
	f.output.registerFlags(cmd)
}

// newSyncOptions returns options whose callbacks print to and prompt on the terminal.
func (a *app) newSyncOptions() sources.SyncOptions {
	opts := sources.SyncOptions{OnLockWait: func(holder string) {
		a.printNote("Waiting for %s, which is writing to the index. Ctrl-C cancels.", holder)
	}}
	if isTerminal(os.Stdin) && isTerminal(os.Stderr) {
		opts.AskPassword = a.askPassword
	}
	return opts
}

// runSync calls sync with a progress bar, prints its reports and returns the exit status.
func runSync(
	a *app, flags syncFlags, sync func(*service.Service, sources.SyncOptions) ([]sources.Report, error),
) error {
	if !(flags.rate >= 0) {
		return fmt.Errorf("--rate is %v, expected a positive number", flags.rate)
	}
	svc, err := a.openService()
	if err != nil {
		return err
	}
	opts := a.newSyncOptions()
	opts.Strict, opts.Parallel, opts.Rate = flags.strict, int(flags.parallel), flags.rate
	if isSmartTerminal(os.Stderr) {
		opts.Progress = a.progress.updateProgress
	}
	reports, err := sync(svc, opts)
	a.progress.eraseLine()
	warning := svc.DescribeWarning()
	if warning != "" {
		a.printNote("%s", warning)
	}
	if err == nil || errors.Is(err, context.Canceled) { // after any other error, the reported counts may be uncommitted
		printSyncReports(a, flags.output, reports)
	}
	switch {
	case errors.Is(err, context.Canceled) && len(reports) > 0:
		a.printNote("Sync interrupted. The fetched notebooks are committed; 'nbscout sync' resumes from that state.")
		return err
	case err != nil:
		return err
	case slices.ContainsFunc(reports, func(r sources.Report) bool { return r.Err != nil }):
		return exitError
	case slices.ContainsFunc(reports, func(r sources.Report) bool { return r.Incomplete }):
		return exitIncomplete
	}
	return nil
}

// printSyncReports prints the counts on stdout and the problems on stderr, so that cron can mail only the problems.
func printSyncReports(a *app, output outputFlags, reports []sources.Report) {
	if len(reports) == 0 {
		return
	}
	list := newListing[sources.SyncResult](a, output, nil)
	for _, report := range reports {
		if !output.isText() {
			_ = list.printRow(sources.NewSyncResult(&report)) // the exit status takes precedence over a closed pipe
		} else if report.Err == nil || report.Listed > 0 {
			elapsed := a.styleText(faintStyle, fmt.Sprintf(" (%.1fs)", report.Elapsed.Seconds()))
			a.println(a.styleText(addressStyle, report.Source), ": ", report.FormatSummary(), elapsed)
		}
		printSyncProblems(a, &report)
	}
}

func printSyncProblems(a *app, r *sources.Report) {
	if r.Incomplete {
		printSkips(a, r.Source, "could not list", "folder", r.Unlisted)
		printSkips(a, r.Source, "skipped", "notebook", r.Skips)
	}
	for _, warning := range r.Warnings {
		a.printNote("%s: %s", r.Source, render.SanitizeLine(warning))
	}
	if r.Err != nil && !errors.Is(r.Err, context.Canceled) {
		a.printNote("nbscout: %s: %v", r.Source, r.Err)
	}
}

// printSkips lists skips on stderr, the newly reported ones first.
func printSkips(a *app, source, verb, noun string, skips []sources.Skip) {
	if len(skips) == 0 {
		return
	}
	var newSkips, known []sources.Skip
	for _, skip := range skips {
		if skip.Known {
			known = append(known, skip)
		} else {
			newSkips = append(newSkips, skip)
		}
	}
	a.printNote("%s: %s %s:", source, verb, render.FormatCount(len(skips), noun))
	printNoteList(a, append(newSkips, known...), "; see 'nbscout status --skipped'", func(skip sources.Skip) string {
		if skip.Transient {
			return skip.Path + ": " + skip.Reason + " (the next sync tries again)"
		}
		return skip.Path + ": " + skip.Reason
	})
}
