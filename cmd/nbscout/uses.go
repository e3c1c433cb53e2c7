package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"nbscout/service"
	"nbscout/tui/render"
)

// A usesCommand stores the flags of one invocation of uses.
type usesCommand struct {
	*app
	output  outputFlags
	query   queryFlag
	request service.UsesRequest
}

func newUsesCommand(a *app) *cobra.Command {
	u := usesCommand{app: a}
	cmd := &cobra.Command{
		Use:   "uses [NAME]",
		Short: "List who reads and writes a table or storage path",
		Long: `List the cells that read or write a table or storage path. Without NAME, list every
table and path with its number of writers and readers. The exit status is 1 for none.

NAME is the last parts of a table's name: orders finds sales.orders, but not orders_tmp.
If no table has it, or it holds a slash, it is any part of a path. A part of a name that
is not known until the code runs reads ${like_this}. Each answer ends with what it could not see.`,
		Example: `  nbscout uses sales.orders
  nbscout uses /mnt/raw
  nbscout uses --direct -q source:prod --csv`,
		Args:              requireArgCount(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			u.request.Name = strings.TrimSpace(strings.Join(args, ""))
			if u.request.Name != "" && u.request.Unresolved {
				return newUsageError(cmd, errors.New("--unresolved does not accept a NAME argument"))
			}
			return u.executeCommand(cmd.Context())
		},
	}
	cmd.Flags().BoolVar(&u.request.Direct, "direct", false, "list only storage that bypasses the metastore")
	cmd.Flags().BoolVar(&u.request.Unresolved, "unresolved", false, "list the accesses whose name is unknown")
	u.query.registerFlags(cmd)
	u.output.registerFlags(cmd)
	return cmd
}

func (u *usesCommand) executeCommand(ctx context.Context) error {
	snap, q, err := u.openSnapshotWithQuery(ctx, u.query)
	if err != nil {
		return err
	}
	if u.output.isText() && u.request == (service.UsesRequest{}) {
		catalogue, err := snap.References().ListAssets(ctx, q)
		if err != nil {
			return err
		}
		u.printCatalogue(catalogue.Assets)
		return u.printCoverageAndCheckMatches(catalogue.Coverage, len(catalogue.Assets))
	}
	u.request.Query = q
	uses, err := snap.References().FindUses(ctx, u.request)
	if err != nil {
		return err
	}
	if u.output.isText() {
		u.printText(uses)
	} else if err := u.printRows(uses); err != nil {
		return err
	}
	if len(uses.Certain) == 0 && u.request.Name != "" {
		u.printNote("No use of %s was found%s.", render.SanitizeLine(u.request.Name), u.query.describeScope())
	}
	return u.printCoverageAndCheckMatches(uses.Coverage, len(uses.Certain)+len(uses.Possible))
}

// printCatalogue does not use printTable: Lip Gloss takes 0.1 ms a row, which for 4,000 assets is five times as long
// as the rest of the command. Only the last column can be other than ASCII, so fmt can pad the others.
func (u *usesCommand) printCatalogue(assets []service.Asset) {
	if len(assets) == 0 {
		return
	}
	kindWidth := len("KIND")
	for _, asset := range assets {
		kindWidth = max(kindWidth, len(asset.Kind.String()))
	}
	formatRow := func(kind, writers, readers, notebooks, name string) string {
		return fmt.Sprintf("%-*s  %-7s  %-7s  %-9s  %s", kindWidth, kind, writers, readers, notebooks, name)
	}
	u.println(u.styleText(headingStyle, formatRow("KIND", "WRITERS", "READERS", "NOTEBOOKS", "NAME")))
	for _, asset := range assets {
		row := formatRow(asset.Kind.String(), render.FormatNumber(asset.Writers), render.FormatNumber(asset.Readers),
			render.FormatNumber(asset.Notebooks), render.SanitizeLine(asset.Name))
		u.println(strings.TrimRight(row, " "))
	}
}

func (u *usesCommand) printText(uses service.UsesResult) {
	u.printByNotebook(uses.Certain)
	if len(uses.Possible) == 0 {
		return
	}
	if len(uses.Certain) > 0 {
		u.println()
	}
	u.println(u.styleText(headingStyle, "Possible:"))
	u.printByNotebook(uses.Possible)
}

// printByNotebook lists uses under their notebooks, since addresses and paths are both too long for columns.
func (u *usesCommand) printByNotebook(uses []service.Use) {
	theme := u.detectTheme()
	for i, use := range uses {
		if i == 0 || use.Notebook.ID != uses[i-1].Notebook.ID {
			u.println(u.styleText(addressStyle, use.Notebook.String()),
				u.formatVanishedLabel(u.trackVanishedNotebook(use.Notebook)))
		}
		cell := theme.Muted.RenderText("  cell " + render.FormatNumber(use.Cell)).FitToWidth(len("  cell 1,000 "))
		access := theme.RenderAccess(use.Access).FitToWidth(len("unknown  "))
		u.println(render.JoinLines(cell, access, theme.RenderMention(use.Mention)).String())
	}
}

func (u *usesCommand) printRows(uses service.UsesResult) error {
	list := newListing[service.UseRow](u.app, u.output, nil)
	for info, row := range uses.ListRows() {
		u.trackVanishedNotebook(info)
		if err := list.printRow(row); err != nil {
			return err
		}
	}
	return nil
}
