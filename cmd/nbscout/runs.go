package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"nbscout/run"
	"nbscout/service"
	"nbscout/tui/render"
)

func newRunsCommand(a *app) *cobra.Command {
	var output outputFlags
	var limit uint
	cmd := &cobra.Command{
		Use:   "runs [ID]",
		Short: "List past runs, or the notebooks of one",
		Long: `List past runs, the latest first, or with an ID the notebooks of one. The last six
characters of an id will do, as will the platform's id for one of its notebooks.`,
		Example:           "  nbscout runs\n  nbscout runs 20240601-120000-1a2b3c --json",
		Args:              requireArgCount(0, 1),
		ValidArgsFunction: a.completeRun,
		RunE: func(_ *cobra.Command, args []string) error {
			svc, err := a.openService()
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return printRuns(a, svc.Runs(), output, limit)
			}
			return printRunRows(a, svc.Runs(), output, args[0])
		},
	}
	output.registerFlags(cmd)
	cmd.Flags().UintVar(&limit, "limit", 20, "list the latest `N` runs; 0 is all")
	return cmd
}

func printRuns(a *app, runs service.Runs, output outputFlags, limit uint) error {
	recent, err := runs.ListRuns(limit)
	if err != nil {
		return err
	}
	table := [][]string{a.formatHeadings("RUN", "STARTED", "TOOK", "SOURCE", "STATUS", "NAME", "NOTEBOOKS")}
	list := newListing(a, output, func(s run.Summary) {
		duration := run.FormatDuration(time.Duration(s.DurationMS) * time.Millisecond)
		table = append(table, []string{
			render.SanitizeLine(s.RunID), render.FormatAge(s.Started, time.Now()), duration, a.styleText(addressStyle, s.Source),
			a.styleText(a.detectTheme().SelectRunStatusStyle(s.Status), string(s.Status)), render.SanitizeLine(s.Name),
			s.FormatCounts(),
		})
	})
	if recent.TotalCount == 0 {
		a.printNote("The run log is empty. See 'nbscout run --help'.")
		return exitNoMatch
	}
	for _, err := range recent.ReadErrors {
		a.printNote("nbscout: %v", err)
	}
	for _, summary := range recent.Summaries {
		if err := list.printRow(summary); err != nil {
			return err
		}
	}
	if output.isText() {
		a.printTable(table)
	}
	if limit > 0 && limit < uint(recent.TotalCount) {
		a.printNote("Listed the latest %d of %s; --limit 0 lists all.", limit,
			render.FormatCount(recent.TotalCount, "run"))
	}
	return nil
}

func printRunRows(a *app, runs service.Runs, output outputFlags, reference string) error {
	rows, err := runs.FindRows(reference)
	if err != nil {
		return err
	}
	digits := len(strconv.Itoa(len(rows)))
	list := newListing(a, output, func(r run.Row) {
		timing := ""
		if r.DurationMS != nil {
			timing = "  " + r.Started.Local().Format(time.DateTime) + ", " + run.FormatDuration(r.Duration())
		}
		status := a.styleText(a.detectTheme().SelectRunStatusStyle(r.Status), fmt.Sprintf("%-9s", r.Status))
		a.println(fmt.Sprintf("%*d  ", digits, r.Index+1), status, "  ",
			a.styleText(addressStyle, run.FormatTaskName(r.Source, r.Path)), a.styleText(faintStyle, timing))
		for _, line := range r.FormatDetails() {
			a.println(strings.Repeat(" ", digits+2), render.SanitizeLine(line))
		}
	})
	for _, row := range rows {
		if err := list.printRow(row); err != nil {
			return err
		}
	}
	advice := run.SuggestNextAction(rows)
	if advice != "" {
		a.printNote("%s", advice)
	}
	return nil
}

func (a *app) completeRun(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var ids []string
	if svc, err := a.openService(); err == nil {
		ids, _ = svc.Runs().ListIDs()
	}
	return filterCompletions(ids, typed)
}
