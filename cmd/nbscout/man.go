package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
)

// newManCommand generates the man page without cobra's generator, which links a Markdown parser that increases start-up
// time, and reflows the tables in the help text.
func newManCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "man",
		Short:             "Print the manual page",
		Example:           "  nbscout man | man -l -",
		Args:              requireArgCount(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		Run:               func(cmd *cobra.Command, _ []string) { printManual(a, cmd.Root()) },
	}
}

func printManual(a *app, root *cobra.Command) {
	a.println(`.TH NBSCOUT 1 "" "nbscout `, escapeRoff(root.Version), `" "User Commands"`)
	a.println(".SH NAME\nnbscout \\- ", escapeRoff(strings.ToLower(root.Short)))
	a.println(".SH SYNOPSIS\n", escapeRoff("nbscout [--home DIR] [-q QUERY]"), "\n.br\n",
		escapeRoff("nbscout [--home DIR] COMMAND [flags]"))
	a.println(".SH DESCRIPTION")
	printManualEntry(a, root)
	a.println(".SH COMMANDS")
	printManualCommands(a, root)
	a.println(".SH FILES\n.TP\n~/.config/nbscout/config.toml\nThe sources.\n",
		".TP\n~/.local/share/nbscout\nThe index, query history and run logs.")
	a.println(".PP\nThese follow the XDG variables. NBSCOUT_HOME names one folder for both.")
}

func printManualCommands(a *app, parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() {
			a.println(".SS ", escapeRoff(cmd.UseLine()))
			printManualEntry(a, cmd)
			printManualCommands(a, cmd)
		}
	}
}

func printManualEntry(a *app, cmd *cobra.Command) {
	const columns = 72
	for _, block := range []string{
		cmp.Or(cmd.Long, cmd.Short+"."), formatFlagUsages(cmd.LocalFlags(), columns), cmd.Example,
	} {
		for paragraph := range strings.SplitSeq(strings.Trim(block, "\n"), "\n\n") {
			if strings.HasPrefix(paragraph, " ") || strings.Contains(paragraph, "\n ") {
				a.println(".PP\n.nf\n", escapeRoff(paragraph), "\n.fi")
			} else if paragraph != "" {
				a.println(".PP\n", escapeRoff(paragraph))
			}
		}
	}
}

// escapeRoff escapes text so that it is displayed, and can be copied, unchanged.
func escapeRoff(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "`", `\(ga`, "~", `\(ti`, "\n",
		"\n\\&").Replace(text)
}
