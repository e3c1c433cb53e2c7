package main

import (
	"context"

	"nbscout/service"
	"nbscout/tui/render"
)

func (c *clonesCommand) printRelatives(ctx context.Context, ref string) error {
	nb, err := c.snap.Notebooks().ResolveSingleNotebook(ref, c.getEncoding(ref))
	if err != nil {
		return err
	}
	c.printUndecodedNote(nb)
	request := service.RelativesRequest{Options: c.opts, File: ref, Fix: c.fix}
	relatives, err := c.snap.Clones().FindRelatives(ctx, nb, request)
	if err != nil {
		return err
	}
	if relatives.HasNoCode {
		c.printNote("%s has too few tokens to compute a distance; relatives are matched only by name and shared cells.",
			nb.Address())
	}
	if c.listPairs {
		return c.printPairs(relatives.ListPairs())
	}
	// Without this note, a mistyped --lacking value would be reported as a fix that every relative lacks.
	if c.fix != nil && len(relatives.HasFix) == 0 {
		c.printFixNotFoundNote()
	} else if relatives.BaseLacksFix() {
		c.printNote("%s does not contain the --lacking text either.", nb.Address())
	}
	list, row := c.newRelativeListing(relatives), relatives.BuildRow()
	switch {
	case len(relatives.Relatives) == 0:
		c.printNote("%s has no relatives. To compare it with any notebook, use: nbscout diff", nb.Address())
	case len(row.Members) == 0:
		c.printNote("Every relative contains the --lacking text.")
	default:
		c.trackMembers(row)
		return list.printRow(row)
	}
	return list.getExitStatus()
}

func (c *clonesCommand) newRelativeListing(relatives *service.RelativeList) *listing[service.FamilyRow] {
	summarize := func(row service.FamilyRow) string {
		if c.fix != nil {
			return "of its relatives, " + render.FormatFixCount(row.FixCount, "it")
		}
		summary := render.FormatCount(len(row.Members), "relative")
		summary += ", " + render.FormatNumber(relatives.FamilyCount) + " in its family"
		if relatives.IsBaseOldest {
			summary += ", of which it is the oldest"
		}
		return summary
	}
	return c.newFamilyListing(summarize, func(member service.MemberRow) string {
		return render.DescribeRelation(member.Related, *member.SharedCells, relatives.DistinctCellCount, member.Oldest)
	})
}
