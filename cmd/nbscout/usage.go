package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"nbscout/service"
)

func newUsageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nusage: %s\nSee '%s --help'", err, cmd.UseLine(), cmd.CommandPath())
}

// requireArgCount accepts from minCount to maxCount arguments. A negative maxCount means no limit.
func requireArgCount(minCount, maxCount int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < minCount:
			return newUsageError(cmd, fmt.Errorf("missing argument: got %d, expected at least %d", len(args), minCount))
		case maxCount >= 0 && len(args) > maxCount:
			return newUsageError(cmd, fmt.Errorf("unexpected argument %q", args[maxCount]))
		}
		return nil
	}
}

// formatFlagUsages lists flags without the [=true|false] that pflag adds to boolean flags, which makes the help exceed
// 80 columns.
func formatFlagUsages(flags *pflag.FlagSet, columns int) string {
	plainFlags := pflag.NewFlagSet("", pflag.ContinueOnError)
	plainFlags.SortFlags = flags.SortFlags
	flags.VisitAll(func(flag *pflag.Flag) {
		plain := *flag
		if flag.Value.Type() == "bool" {
			plain.Value = struct{ pflag.Value }{flag.Value} // the wrapper hides the IsBoolFlag method
		}
		plainFlags.AddFlag(&plain)
	})
	return plainFlags.FlagUsagesWrapped(columns)
}

// installUsageTemplate makes the help of root and its commands list their flags with formatFlagUsages.
func installUsageTemplate(root *cobra.Command) {
	cobra.AddTemplateFunc("formatFlagUsages", func(flags *pflag.FlagSet) string { return formatFlagUsages(flags, 0) })
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages", " | formatFlagUsages"))
}

// conflictsAnnotation is the key of a flag's annotation that lists the flags it conflicts with.
const conflictsAnnotation = "nbscout_conflicts"

// markMutuallyExclusive declares that at most one of the named flags may be set. It also registers the group with
// cobra, whose completion then omits the conflicting flags.
func markMutuallyExclusive(cmd *cobra.Command, names ...string) {
	cmd.MarkFlagsMutuallyExclusive(names...)
	for _, name := range names {
		conflicts := slices.Concat(cmd.Flag(name).Annotations[conflictsAnnotation], names)
		_ = cmd.Flags().SetAnnotation(name, conflictsAnnotation, conflicts) // cobra has verified the name
	}
}

// checkFlagConflicts runs before cobra's own check, whose message is longer.
func checkFlagConflicts(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		for _, other := range flag.Annotations[conflictsAnnotation] {
			if err == nil && other != flag.Name && cmd.Flags().Changed(other) {
				err = newUsageError(cmd, fmt.Errorf("--%s and --%s are mutually exclusive", flag.Name, other))
			}
		}
	})
	return err
}

// rejectUnknownCommand rejects an unknown command, and suggests a similar command or a search for args.
func rejectUnknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	cmd.SuggestionsMinimumDistance = 2
	advice := "To search for it: nbscout search " + service.QuoteShellWord(strings.Join(args, " "))
	similar := cmd.SuggestionsFor(args[0])
	if len(similar) > 0 {
		advice = "Did you mean " + strings.Join(similar, " or ") + "?"
	}
	return fmt.Errorf("unknown command %q. %s\nSee 'nbscout --help'", args[0], advice)
}

// validateHelpTopic rejects "help" for an unknown command, for which cobra would print the general help and exit 0.
func validateHelpTopic(cmd *cobra.Command, args []string) error {
	found, _, _ := cmd.Root().Find(args)
	if found == cmd.Root() {
		return rejectUnknownCommand(found, args)
	}
	return nil
}
