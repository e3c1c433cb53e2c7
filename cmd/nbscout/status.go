package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"nbscout/service"
	"nbscout/tui/render"
)

func newStatusCommand(a *app) *cobra.Command {
	var output outputFlags
	var skipped bool
	cmd := &cobra.Command{
		Use:   "status [NAME...]",
		Short: "Show what each source holds, its age, and what was skipped",
		Long: `Show each source's counts, when it was last synced, and what that sync could not
read. Gone notebooks have left their source, and are kept until sync --prune.`,
		Example: `  nbscout status
  nbscout status --skipped prod
  nbscout status --json | jq .synced`,
		ValidArgsFunction: a.completeSource,
		RunE: func(cmd *cobra.Command, names []string) error {
			return printStatus(cmd.Context(), a, names, output, skipped)
		},
	}
	cmd.Flags().BoolVar(&skipped, "skipped", false, "list what was skipped, and why")
	output.registerFlags(cmd)
	return cmd
}

func printStatus(ctx context.Context, a *app, names []string, output outputFlags, listSkipped bool) error {
	svc, err := a.openService()
	if err != nil {
		return err
	}
	snap, err := svc.OpenSnapshot()
	if err != nil {
		return err
	}
	defer snap.Close()
	statuses, err := snap.ListSourceStatus(ctx, names, listSkipped)
	switch {
	case errors.Is(err, service.ErrNoSources) && len(names) == 0:
		a.printNote("nbscout: %v", err)
		return nil
	case err != nil:
		return err
	case listSkipped && output.csv:
		list := newListing[service.ItemProblem](a, output, nil)
		for _, status := range statuses {
			for _, problem := range slices.Concat(status.Skipped, status.Flawed) {
				_ = list.printRow(problem) // a.out retains a write error, which is reported at exit
			}
		}
	case output.isText():
		printStatusTable(a, statuses, listSkipped)
		warning := svc.DescribeWarning()
		if warning != "" {
			a.printNote("%s", warning)
		}
	default:
		list := newListing[service.SourceStatus](a, output, nil)
		for _, status := range statuses {
			_ = list.printRow(status)
		}
	}
	return nil
}

func printStatusTable(a *app, rows []service.SourceStatus, listSkipped bool) {
	table := [][]string{a.formatHeadings("SOURCE", "NOTEBOOKS", "CELLS", "GONE", "SKIPPED", "SYNCED", "FROM")}
	for _, row := range rows {
		synced := cmp.Or(render.FormatAge(row.Synced, time.Now()), "never")
		if row.Incomplete {
			synced = a.styleText(warningStyle, synced+", incomplete")
		}
		table = append(table, []string{
			a.styleText(addressStyle, row.Source), render.FormatNumber(row.Notebooks), render.FormatNumber(row.Cells),
			render.FormatNumber(row.Gone), render.FormatNumber(row.SkippedCount), synced, a.styleText(faintStyle, row.Location),
		})
	}
	a.printTable(table)
	for _, row := range rows {
		remarks := listStatusNotes(row, listSkipped)
		if len(remarks) > 0 {
			a.println("\n", a.styleText(addressStyle, row.Source))
			for _, remark := range remarks {
				a.println("  ", render.SanitizeLine(remark))
			}
		}
	}
}

func listStatusNotes(row service.SourceStatus, listSkipped bool) []string {
	if row.Location == "" {
		return []string{"It is no longer in the config, so it is not synced. " +
			"Add it again, or run 'nbscout remove " + row.Source + "'."}
	}
	var remarks []string
	for _, warning := range row.Warnings {
		remarks = append(remarks, strings.Split(warning, "\n")...)
	}
	if row.Incomplete || row.Synced.IsZero() {
		remarks = append(remarks,
			"The last sync missed something, or has not ended. 'nbscout sync "+row.Source+"' tries again.")
	}
	if row.Gone > 0 {
		remarks = append(remarks,
			render.FormatCount(row.Gone, "notebook")+" gone: search with is:gone, or erase with 'nbscout sync --prune'.")
	}
	if row.CodeFiles > 0 {
		remarks = append(remarks,
			render.FormatCount(row.CodeFiles, "plain code file")+" passed over: only notebooks are indexed.")
	}
	if len(row.Flawed) > 0 && !listSkipped {
		remarks = append(remarks,
			render.FormatCount(len(row.Flawed), "notebook")+" indexed despite a fault, such as: "+row.Flawed[0].Reason)
	}
	problems := slices.Concat(row.Skipped, row.Flawed)
	switch {
	case listSkipped:
		for _, problem := range problems {
			remarks = append(remarks, problem.Path+": "+problem.Reason)
		}
	case len(problems) > 0:
		remarks = append(remarks, "'nbscout status --skipped' lists each fault and its cause.")
	}
	return remarks
}
