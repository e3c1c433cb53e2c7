package main

import (
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the linker in a release.
var version string

func newRootCommand(a *app) *cobra.Command {
	root := newTUICommand(a)
	root.Version = readBuildVersion()
	root.SetVersionTemplate("nbscout {{.Version}}\n")
	root.SilenceErrors, root.SilenceUsage = true, true
	root.Args = rejectUnknownCommand
	root.SetFlagErrorFunc(newUsageError)
	installUsageTemplate(root)
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error { return checkFlagConflicts(cmd) }
	root.PersistentFlags().Var(&colorFlag{app: a, when: "auto"}, "color",
		"colour the output `WHEN`: auto, always or never")
	_ = root.RegisterFlagCompletionFunc("color",
		cobra.FixedCompletions([]string{"auto", "always", "never"}, cobra.ShellCompDirectiveNoFileComp))
	root.PersistentFlags().StringVar(&a.homeDir, "home", "", "keep the config and index in `DIR` (default $NBSCOUT_HOME)")
	_ = root.MarkPersistentFlagDirname("home")
	root.AddCommand(
		newDemoCommand(a), newAddCommand(a), newSyncCommand(a), newStatusCommand(a), newRemoveCommand(a), newCheckCommand(a),
		newSearchCommand(a), newShowCommand(a), newClonesCommand(a), newDiffCommand(a),
		newUsesCommand(a), newDepsCommand(a), newSecretsCommand(a), newExportCommand(a),
		newRunCommand(a), newRunsCommand(a), newCompletionCommand(a), newManCommand(a),
	)
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = validateHelpTopic
	}
	return root
}

func readBuildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
