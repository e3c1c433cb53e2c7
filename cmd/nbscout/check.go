package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"nbscout/service"
	"nbscout/tui/render"
)

func newCheckCommand(a *app) *cobra.Command {
	var repair bool
	var output outputFlags
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Verify the index, or repair it",
		Long: `Read every byte of the index against its checksums, and list the corrupt files.

With --repair, restore corrupt pages from parity, keep every notebook that can
still be read, and name the others, with no network. The next sync fetches what
was lost. The corrupt files move to a quarantine directory in the index.`,
		Example: "  nbscout check\n  nbscout check --repair && nbscout sync",
		Args:    requireArgCount(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return checkIndex(cmd.Context(), a, repair, output) },
	}
	cmd.Flags().BoolVar(&repair, "repair", false, "rewrite the corrupt files from their intact pages")
	output.registerFlags(cmd)
	return cmd
}

func checkIndex(ctx context.Context, a *app, repair bool, output outputFlags) error {
	svc, err := a.openService()
	if err != nil {
		return err
	}
	check, err := svc.CheckIndex(ctx)
	if err != nil {
		return err
	}
	list := newListing(a, output, func(file service.CorruptFile) {
		a.println(a.styleText(errorStyle, file.File), ": ", render.SanitizeLine(file.Problem))
	})
	for _, file := range check.CorruptFiles {
		if err := list.printRow(file); err != nil {
			return err
		}
	}
	switch {
	case len(check.CorruptFiles) == 0:
		a.printNote("The index is sound: %s, %.1f MB.", render.FormatCount(check.FileCount, "file"),
			float64(check.ByteCount)/1e6)
		return nil
	case !repair:
		return errors.New("the index is corrupt; run `nbscout check --repair`")
	}
	report, err := svc.RepairIndex(ctx, a.newSyncOptions().OnLockWait)
	if err != nil {
		return fmt.Errorf("repair index: %w", err)
	}
	printRepairReport(a, report)
	return nil
}

func printRepairReport(a *app, report service.RepairReport) {
	for _, address := range report.LostAddresses {
		a.printNote("Unrecoverable notebook: %s", render.SanitizeLine(address.String()))
	}
	if report.LostCount > len(report.LostAddresses) {
		a.printNote("Unrecoverable, with a corrupt path: %s",
			render.FormatCount(report.LostCount-len(report.LostAddresses), "notebook"))
	}
	for _, address := range report.PartialAddresses {
		a.printNote("Recovered the cells of %s, but not its links, parameters or cell flags.",
			render.SanitizeLine(address.String()))
	}
	for _, source := range report.LostStates {
		a.printNote("The skip, permission and job records of source %s are unrecoverable.", render.SanitizeLine(source))
	}
	if report.IsManifestRebuilt {
		a.printNote("The manifest was rebuilt from the segments. " +
			"Notebooks that were deleted, moved or gone may be listed again:\n" +
			"`nbscout sync` marks them as gone, and `nbscout sync --prune` erases them.")
	}
	if report.QuarantineDirectory != "" {
		a.printNote("The corrupt files were moved to %s", render.SanitizeLine(report.QuarantineDirectory))
	}
	advice := ""
	if report.NeedsSync() {
		advice = " Run `nbscout sync` to fetch the missing data."
	}
	a.printNote("Repaired the index: %s recovered, %d unrecoverable.%s",
		render.FormatCount(report.KeptCount, "notebook"), report.LostCount, advice)
}
