package main

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"nbscout/service"
	"nbscout/store/query"
	"nbscout/tui/render"
)

// A clonesCommand stores the flags and state of one invocation of clones.
type clonesCommand struct {
	*app
	flags             cloneFlags
	output            outputFlags
	listPairs         bool
	listAddressesOnly bool
	fixText           string

	snap *service.Snapshot
	opts service.CloneOptions
	fix  *query.Query // the parsed value of --lacking, or nil if it is not set
}

func newClonesCommand(a *app) *cobra.Command {
	c := clonesCommand{app: a}
	cmd := &cobra.Command{
		Use:   "clones [NOTEBOOK]",
		Short: "List families of copies, or one notebook's relatives",
		Long: `List the families of copies, largest first, with each member's distance to the
most central one. Distance runs from 0 (the same code) to 1 (nothing shared).

With a NOTEBOOK, list its relatives: its family, its nearest notebooks, those that
share many of its cells, and those of the same name.

--lacking lists only the copies that do not hold TEXT. Without a NOTEBOOK, it looks
in every family in which some member does. The exit status is 1 if nothing is listed.`,
		Example: `  nbscout clones
  nbscout clones etl/orders_daily
  nbscout clones etl/orders_daily --lacking 'dropDuplicates(["order_id"])'
  nbscout clones --pairs --distance 0.1 -q source:prod --csv`,
		Args:              requireArgCount(0, 1),
		ValidArgsFunction: a.completeAddress,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("lacking") && strings.TrimSpace(c.fixText) == "" {
				return newUsageError(cmd, errors.New("--lacking is empty; pass a line of the fix"))
			}
			defer a.progress.eraseLine()
			return c.executeCommand(cmd.Context(), args)
		},
	}
	cmd.Flags().BoolVar(&c.listPairs, "pairs", false, "list each pair of clones once, in place of families")
	cmd.Flags().StringVar(&c.fixText, "lacking", "",
		"list only the copies that do not hold `TEXT`, in any case and spacing")
	cmd.Flags().BoolVarP(&c.listAddressesOnly, "list", "l", false, "print only the addresses")
	c.flags.registerFlags(cmd)
	a.encoding.registerFlags(cmd)
	c.output.registerFlags(cmd)
	markMutuallyExclusive(cmd, "pairs", "lacking")
	markMutuallyExclusive(cmd, "pairs", "list")
	markMutuallyExclusive(cmd, "list", "json", "csv")
	return cmd
}

func (c *clonesCommand) executeCommand(ctx context.Context, args []string) (err error) {
	c.snap, c.opts, err = c.flags.openSnapshotWithOptions(ctx, c.app)
	if err != nil {
		return err
	}
	defer c.printCoverageNote()
	c.fix, err = service.ParseFix(c.fixText)
	if err != nil {
		return err
	}
	switch {
	case len(args) > 0:
		return c.printRelatives(ctx, args[0])
	case c.listPairs:
		return c.printPairs(c.snap.Clones().ListPairs(ctx, c.opts))
	}
	return c.printFamilies(ctx)
}

func (c *clonesCommand) printFamilies(ctx context.Context) error {
	families, err := c.snap.Clones().ListFamilies(ctx, service.FamiliesRequest{Options: c.opts, Fix: c.fix})
	if err != nil {
		return err
	}
	list := c.newFamilyListing(c.summarizeFamily, describeMember)
	memberCount := 0
	for row := range families.ListRows() {
		c.trackMembers(row)
		if err := cmp.Or(list.printRow(row), ctx.Err()); err != nil {
			return err
		}
		memberCount += len(row.Members)
	}
	switch {
	case list.rowCount == 0 && c.fix == nil:
		c.printNoClonesNote()
	case list.rowCount == 0 && len(families.HasFix) == 0:
		c.printFixNotFoundNote()
	case list.rowCount == 0:
		c.printNote("No family has members both with and without the --lacking text. " +
			"Pass a NOTEBOOK to include its relatives outside the family.")
	case c.output.isText() && isTerminal(os.Stdout):
		c.printNote("\n%s in %s", render.FormatCount(memberCount, "notebook"), render.FormatCount(list.rowCount, "family"))
	}
	return list.getExitStatus()
}

func (c *clonesCommand) summarizeFamily(row service.FamilyRow) string {
	if c.fix != nil {
		return render.FormatFixCount(row.FixCount, "it")
	}
	return render.FormatCount(len(row.Members), "copy") + ", drift " + render.FormatDistance(row.Drift)
}

func describeMember(member service.MemberRow) string {
	if member.Oldest {
		return "oldest"
	}
	return ""
}

func (c *clonesCommand) printPairs(pairs iter.Seq2[service.PairRow, error]) error {
	list := newListing(c.app, c.output, func(pair service.PairRow) {
		c.println(render.FormatDistance(pair.Distance), "\t", render.SanitizeLine(pair.A), "\t", render.SanitizeLine(pair.B))
	})
	for pair, err := range pairs {
		if err != nil {
			return err
		}
		for _, info := range pair.Sides {
			c.trackVanishedNotebook(info)
		}
		if err := list.printRow(pair); err != nil {
			return err
		}
	}
	if list.rowCount == 0 {
		c.printNoClonesNote()
	}
	return list.getExitStatus()
}

func (c *clonesCommand) printNoClonesNote() {
	scope := c.flags.filter.describeScope()
	c.printNote("No clones at distance %v or less%s. Try a larger --distance.", c.opts.Distance, scope)
}

func (c *clonesCommand) printFixNotFoundNote() {
	c.printNote("No notebook contains the --lacking text. Check it with: nbscout search -F TEXT")
}

// printCoverageNote lists the notebooks that could not be compared, if any.
func (c *clonesCommand) printCoverageNote() {
	coverage, err := c.snap.Clones().FindCoverage()
	if err != nil {
		c.printNote("nbscout: %v", err)
	} else if len(coverage.Gaps) > 0 {
		c.printCoverage(coverage)
	}
}
