package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"nbscout/service"
	"nbscout/tui/render"
)

// An exportSimilarityCommand stores the flags of one invocation of export similarity.
type exportSimilarityCommand struct {
	*app
	file  service.ExportFile
	flags cloneFlags
}

func newExportSimilarityCommand(a *app) *cobra.Command {
	e := exportSimilarityCommand{app: a}
	cmd := &cobra.Command{
		Use:   "similarity FILE",
		Short: "Write a row for each notebook that has clones",
		Long: `Write a row for each notebook that has clones, listing them nearest first, in
Notebook Discovery's schema. nbUrl joins it to the index. It holds no cell text.`,
		Example: `  nbscout export similarity similarity.parquet
  nbscout export similarity near.parquet --distance 0.1 -q source:prod`,
		RunE: func(cmd *cobra.Command, _ []string) error { return e.executeCommand(cmd.Context()) },
	}
	registerExportFile(cmd, &e.file)
	e.flags.registerFlags(cmd)
	return cmd
}

func (e *exportSimilarityCommand) executeCommand(ctx context.Context) error {
	snap, options, err := e.flags.openSnapshotWithOptions(ctx, e.app)
	if err != nil {
		return err
	}
	summary, err := snap.Exports().WriteSimilarity(ctx, e.file, options)
	e.progress.eraseLine()
	if errors.Is(err, service.ErrEmptyExport) {
		e.printNote("No notebook matches -q, so %s was not written.", e.file.Path)
		return exitNoMatch
	}
	if err != nil {
		return err
	}
	e.printNote("Wrote %s with %s to %s.",
		render.FormatCount(summary.Notebooks, "notebook"), render.FormatCount(summary.Pairs, "clone pair"), e.file.Path)
	return nil
}
