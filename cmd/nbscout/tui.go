package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"nbscout/service"
	"nbscout/tui"
)

func newTUICommand(a *app) *cobra.Command {
	var options tui.Options
	cmd := &cobra.Command{
		Use:   "nbscout",
		Short: "Search, cross-reference and compare notebooks",
		Long: `Search, cross-reference and compare Databricks, Zeppelin, Synapse and Jupyter
notebooks, from a local index.

With no command, nbscout opens the full-screen search, where F1 lists the keys.
Ctrl-Q there prints the chosen notebook's address and quits.`,
		Example: `  nbscout demo
  nbscout add databricks:DEFAULT
  nbscout -q 'writes:sales.orders'
  nbscout show "$(nbscout)"`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			svc, err := a.openService()
			if err != nil {
				return err
			}
			return a.runTUI(cmd, svc, options)
		},
	}
	registerInitialQueryFlag(cmd, &options)
	return cmd
}

func registerInitialQueryFlag(cmd *cobra.Command, options *tui.Options) {
	cmd.Flags().StringVarP(&options.Query, "query", "q", "", "open the search with `QUERY` typed in")
	_ = cmd.RegisterFlagCompletionFunc("query", completeQuery)
}

// runTUI runs the TUI and prints the selected address. An exit without a selection fails only if stdout is redirected.
func (a *app) runTUI(cmd *cobra.Command, svc *service.Service, options tui.Options) error {
	options.Captured = !isTerminal(os.Stdout)
	chosen, err := tui.Run(cmd.Context(), svc, options)
	switch {
	case errors.Is(err, tui.ErrCancelled) && options.Captured:
		return exitInterrupted
	case errors.Is(err, tui.ErrCancelled):
		return nil
	case err == nil:
		a.println(chosen)
	}
	return err
}
