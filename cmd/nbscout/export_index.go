package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"nbscout/service"
	"nbscout/tui/render"
)

// An exportIndexCommand stores the flags of one invocation of export index.
type exportIndexCommand struct {
	*app
	query   queryFlag
	request service.IndexExportRequest
}

func newExportIndexCommand(a *app) *cobra.Command {
	e := exportIndexCommand{app: a}
	cmd := &cobra.Command{
		Use:   "index FILE",
		Short: "Write a row for each cell",
		Long: `Write a row for each cell, or with -q for each matching cell. Notebook
Discovery's columns come first, then ours. 'nbscout add FILE' reads it back.

Secrets that nbscout recognises are masked. The file carries no access control:
whoever can read it reads every notebook in it.`,
		Example: `  nbscout export index index.parquet
  nbscout export index shared.parquet -q folder:/Shared --overwrite`,
		RunE: func(cmd *cobra.Command, _ []string) error { return e.executeCommand(cmd.Context()) },
	}
	registerExportFile(cmd, &e.request.File)
	e.query.registerFlags(cmd)
	cmd.Flags().BoolVar(&e.request.Reveal, "reveal", false, "write secrets unmasked")
	return cmd
}

func (e *exportIndexCommand) executeCommand(ctx context.Context) error {
	snap, q, err := e.openSnapshotWithQuery(ctx, e.query)
	if err != nil {
		return err
	}
	e.request.Query = q
	path := e.request.File.Path
	summary, err := snap.Exports().WriteIndex(ctx, e.request)
	if errors.Is(err, service.ErrEmptyExport) {
		e.printNote("No cell was selected, so %s was not written. 'nbscout status' lists the indexed sources.", path)
		return exitNoMatch
	}
	if err != nil {
		return err
	}
	e.printNote("Wrote %s of %s to %s. Whoever can read the file can read them all.",
		render.FormatCount(summary.Cells, "cell"), render.FormatCount(summary.Notebooks, "notebook"), path)
	if summary.UndecodedNotebooks > 0 {
		e.printNote("Invalid UTF-8 in %s: the invalid bytes were exported as U+10FE80 to U+10FEFF. "+
			"To decode them, add the source again with --encoding NAME.",
			render.FormatCount(summary.UndecodedNotebooks, "notebook"))
	}
	if summary.MaskedCells > 0 {
		e.printNote("Masked the secrets in %s; --reveal disables masking.", render.FormatCount(summary.MaskedCells, "cell"))
	}
	return nil
}
