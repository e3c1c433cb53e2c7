package main

import (
	"os"

	"github.com/spf13/cobra"

	"nbscout/service/demo"
	"nbscout/tui"
)

func newDemoCommand(a *app) *cobra.Command {
	var into string
	options := tui.Options{Suggestions: demo.Queries}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Try nbscout on a sample company's notebooks",
		Long: `Open the full-screen search on built-in sample workspaces, with queries to try.
The demo lives in a temporary home, and touches neither yours nor the network.

To try the other commands on it, write it to a folder with --into.`,
		Example: `  nbscout demo
  nbscout demo --into /tmp/demo && nbscout --home /tmp/demo clones`,
		Args: requireArgCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if into != "" {
				svc, err := demo.InstallDemo(cmd.Context(), into)
				if err == nil {
					a.printNote("The demo home is %s. Select it with --home or NBSCOUT_HOME.", svc.Directory())
				}
				return err
			}
			dir, err := os.MkdirTemp("", "nbscout-demo-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(dir)
			svc, err := demo.InstallDemo(cmd.Context(), dir)
			if err != nil {
				return err
			}
			return a.runTUI(cmd, svc, options)
		},
	}
	registerInitialQueryFlag(cmd, &options)
	cmd.Flags().StringVar(&into, "into", "", "write the demo's home to `DIR` and exit")
	_ = cmd.MarkFlagDirname("into")
	markMutuallyExclusive(cmd, "into", "query")
	return cmd
}
