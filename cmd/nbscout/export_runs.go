package main

import (
	"context"

	"github.com/spf13/cobra"

	"nbscout/service"
	"nbscout/tui/render"
)

// An exportRunsCommand stores the flags of one invocation of export runs.
type exportRunsCommand struct {
	*app
	file service.ExportFile
}

func newExportRunsCommand(a *app) *cobra.Command {
	e := exportRunsCommand{app: a}
	cmd := &cobra.Command{
		Use:     "runs FILE",
		Short:   "Write the run log, a row for each notebook that was run",
		Long:    "Write the whole run log as Parquet, a row for each notebook, the oldest run first.",
		Example: "  nbscout export runs runs.parquet",
		RunE:    func(cmd *cobra.Command, _ []string) error { return e.executeCommand(cmd.Context()) },
	}
	registerExportFile(cmd, &e.file)
	return cmd
}

func (e *exportRunsCommand) executeCommand(ctx context.Context) error {
	snap, err := e.openSnapshotAllowEmpty()
	if err != nil {
		return err
	}
	summary, err := snap.Exports().WriteRuns(ctx, e.file)
	if err != nil {
		return err
	}
	e.printNote("Wrote %s of %s to %s.", render.FormatCount(summary.Rows, "row"), render.FormatCount(summary.Runs, "run"),
		e.file.Path)
	return nil
}
