package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"nbscout/run"
	"nbscout/service"
	"nbscout/tui/render"
)

// A runCommand is one invocation of the run command.
type runCommand struct {
	*app
	flags runFlags
}

func newRunCommand(a *app) *cobra.Command {
	c := &runCommand{app: a, flags: runFlags{timeout: seconds(run.DefaultTimeout), poll: seconds(run.DefaultPoll)}}
	cmd := &cobra.Command{
		Use:   "run ADDRESS... | - | --plan FILE | --spec FILE | --job ID | --attach ID",
		Short: "Run notebooks on their platform, in order",
		Long: `Run notebooks on Databricks, Synapse or Zeppelin, one after another, and log how
each ends. It takes full addresses or URLs of one source ("-" reads them from
stdin), checks that each exists, lists what they are known to write, and asks.

After a failure the rest are skipped, and the exit status is 1. A timeout or
Ctrl-C cancels the remote run; a lost connection leaves it for --attach.`,
		Example: `  nbscout search -l reads:sales.orders source:dev | nbscout run --dry-run --cluster ID -
  nbscout run dev:/Shared/etl/orders --serverless --arg day=2024-06-01
  nbscout run --plan nightly.json --pool small --keep-going --yes
  nbscout run --source dev --spec jar.json -- --date 2024-06-01
  nbscout run --source dev --job 1234 -- day=2024-06-01`,
		ValidArgsFunction: a.completeAddress,
		RunE:              c.executeCommand,
	}
	c.flags.registerFlags(a, cmd)
	return cmd
}

// silentCheckLimit is the task count above which a progress note is printed: about one second of rate-limited checks.
const silentCheckLimit = 15

func (c *runCommand) executeCommand(cmd *cobra.Command, args []string) error {
	if err := c.flags.validateFlags(cmd, args); err != nil {
		return newUsageError(cmd, err)
	}
	ctx := cmd.Context()
	svc, err := c.openService()
	if err != nil {
		return err
	}
	if c.flags.attach != "" {
		return c.attachToRun(ctx, svc.Runs())
	}
	batch, compute, err := c.flags.buildBatch(cmd, args)
	if err != nil {
		return err
	}
	taskCount := len(batch.Tasks)
	if taskCount == 0 {
		c.printNote("The task list is empty; no run was started.")
		return exitNoMatch
	}
	if taskCount > silentCheckLimit && taskCount <= run.MaxTasks {
		c.printNote("Checking %s…", render.FormatCount(taskCount, "notebook"))
	}
	engine, preview, err := svc.Runs().PrepareBatch(ctx, &batch, compute, c.newSyncOptions())
	if err != nil {
		return err
	}
	if err := c.printPreview(preview); err != nil || c.flags.dryRun {
		return err
	}
	if err := c.confirmRun(ctx, taskCount); err != nil {
		return err
	}
	return c.watchRun(ctx, engine, taskCount, func(ctx context.Context) ([]run.Row, error) {
		return engine.RunBatch(ctx, batch)
	})
}

func (c *runCommand) confirmRun(ctx context.Context, taskCount int) error {
	switch {
	case c.flags.yes:
		return nil
	case !isTerminal(os.Stdin):
		return errors.New("no run was started: stdin is not a terminal, so pass --yes to confirm the run")
	case taskCount == 1:
		return c.confirmAction(ctx, "Run it?")
	}
	return c.confirmAction(ctx, fmt.Sprintf("Run these %d?", taskCount))
}

// printPreview prints to stdout for --dry-run, where the preview is the result, and otherwise to stderr.
func (c *runCommand) printPreview(preview run.Preview) error {
	if c.flags.dryRun && c.flags.json {
		list := newListing[run.StepRow](c.app, outputFlags{json: true}, nil)
		for _, row := range preview.ListStepRows() {
			if err := list.printRow(row); err != nil {
				return err
			}
		}
		return nil
	}
	for _, line := range preview.FormatLines() {
		indent := strings.Repeat(" ", line.Indent)
		switch {
		case c.flags.dryRun:
			c.println(indent, c.styleText(c.detectTheme().SelectRunToneStyle(line.Tone), line.Text))
		case isTerminal(os.Stderr):
			fmt.Fprintln(os.Stderr, indent+c.styleText(c.detectTheme().SelectRunToneStyle(line.Tone), line.Text))
		default:
			c.printNote("%s", indent+render.SanitizeLine(line.Text))
		}
	}
	return nil
}

func (c *runCommand) attachToRun(ctx context.Context, runs service.Runs) error {
	attachment, err := runs.AttachToRun(ctx, c.flags.attach, c.flags.source, c.newSyncOptions())
	if err != nil {
		return err
	}
	if attachment.Engine == nil {
		c.printNote("Run %s has no active task to attach to.", attachment.RunID)
		return c.printRunSummary(attachment.LoggedRows)
	}
	taskCount := max(len(attachment.LoggedRows), 1)
	return c.watchRun(ctx, attachment.Engine, taskCount, func(ctx context.Context) ([]run.Row, error) {
		return attachment.Engine.AttachToRun(ctx, attachment.RunID)
	})
}
