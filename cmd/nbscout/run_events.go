package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"nbscout/run"
	"nbscout/tui/render"
)

// watchRun prints the engine's events while execute runs, and then the outcome.
func (c *runCommand) watchRun(
	parent context.Context, engine *run.Engine, taskCount int, execute func(context.Context) ([]run.Row, error),
) error {
	if err := parent.Err(); err != nil {
		return err
	}
	engine.Poll, engine.KeepGoing = time.Duration(c.flags.poll), c.flags.keepGoing
	ctx, stop := cancelRunOnSignal()
	defer stop()
	events := newListing(c.app, outputFlags{json: c.flags.json}, func(e run.Event) { c.printEvent(e, taskCount) })
	engine.Events = func(e run.Event) {
		_ = events.printRow(e) // ignore the error: a closed pipe must not cancel the run
		_ = c.out.Flush()
	}
	rows, err := execute(ctx)
	if rows == nil {
		return err
	}
	status := c.printRunSummary(rows)
	if ctx.Err() != nil {
		status = exitInterrupted
	}
	return cmp.Or(err, status)
}

// cancelRunOnSignal is cancelOnSignal with a cause: SIGHUP means a lost connection, so it detaches from the
// remote run and does not cancel it.
func cancelRunOnSignal() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		defer signal.Stop(signals)
		select {
		case <-ctx.Done():
		case received := <-signals:
			if received == syscall.SIGHUP {
				cancel(run.ErrDetach)
			}
			cancel(nil)
		}
	}()
	return ctx, func() { cancel(nil) }
}

func (c *runCommand) printEvent(e run.Event, taskCount int) {
	position := fmt.Sprintf("%*d/%d", len(fmt.Sprint(taskCount)), e.Index+1, taskCount)
	prefix := c.styleText(faintStyle, e.Time.Format(time.DateTime)+"  "+position+"  ")
	for i, line := range e.FormatLines() {
		var style render.Style
		switch {
		case e.Kind == run.Submitting:
			style = headingStyle
		case e.Kind == run.Warning || e.Kind == run.Cancelling:
			style = warningStyle
		case e.Kind == run.Finished && i == 0:
			style = c.detectTheme().SelectRunStatusStyle(e.Status)
		}
		c.println(prefix, c.styleText(style, line))
	}
}

// printRunSummary prints the counts of a run, and returns its exit status.
func (c *runCommand) printRunSummary(rows []run.Row) error {
	summary := run.SummarizeRows(rows)
	c.printNote("%s. Show the results with: nbscout runs %s", summary.FormatCounts(), summary.RunID)
	advice := run.SuggestNextAction(rows)
	if advice != "" {
		c.printNote("%s", advice)
	}
	if summary.Status != run.OK {
		return exitNoMatch
	}
	return nil
}
