package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"nbscout/tui/render"
)

func newRemoveCommand(a *app) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "remove NAME",
		Short: "Forget a source and erase its text",
		Long: `Forget a source, and erase its text from the index. The query history, and the
exit values and errors of its runs, go too, since they quote notebooks. The
source itself is not touched.`,
		Example:           "  nbscout remove old\n  nbscout remove old --yes",
		Args:              requireArgCount(1, 1),
		ValidArgsFunction: completeFirstArg(a.completeSource),
		RunE: func(cmd *cobra.Command, args []string) error {
			return removeSource(cmd.Context(), a, args[0], yes)
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func removeSource(ctx context.Context, a *app, name string, skipConfirmation bool) error {
	svc, err := a.openService()
	if err != nil {
		return err
	}
	source, err := svc.SummarizeSource(name)
	if err != nil {
		return err
	}
	notebookCount := render.FormatCount(source.Notebooks+source.Gone, "notebook")
	if !skipConfirmation {
		if source.Gone > 0 {
			goneCount := render.FormatCount(source.Gone, "notebook")
			a.printNote("The index may contain the last copy of %s no longer in source %s.", goneCount, source.Name)
		}
		question := fmt.Sprintf("Remove %s, and erase its %s from the index?", source.Name, notebookCount)
		if err := a.confirmAction(ctx, question); err != nil {
			return err
		}
	}
	if err := svc.SourceManager().RemoveSource(ctx, source.Name, a.newSyncOptions().OnLockWait); err != nil {
		return err
	}
	a.printNote("Removed %s and its %s.", source.Name, notebookCount)
	return nil
}
