package main

import (
	"time"

	"nbscout/service"
	"nbscout/tui/render"
)

// newFamilyListing returns a listing whose text format has a heading from summarize for each family, and a note
// from describe for each member.
func (c *clonesCommand) newFamilyListing(
	summarize func(service.FamilyRow) string, describe func(service.MemberRow) string,
) *listing[service.FamilyRow] {
	isFirst := true
	return newListing(c.app, c.output, func(row service.FamilyRow) {
		if c.listAddressesOnly {
			for _, member := range row.Members {
				c.println(render.SanitizeLine(member.Info.String()))
			}
			return
		}
		if !isFirst {
			c.println()
		}
		isFirst = false
		c.println(c.styleText(headingStyle, row.Family), "  ", c.styleText(faintStyle, summarize(row)))
		for _, member := range row.Members {
			c.printMember(member, describe(member))
		}
	})
}

func (c *clonesCommand) printMember(member service.MemberRow, note string) {
	date := "         -"
	if !member.Modified.IsZero() {
		date = member.Modified.Local().Format(time.DateOnly)
	}
	if note != "" {
		note = "  " + c.styleText(faintStyle, "("+note+")")
	}
	c.println("  ", render.FormatDistance(member.Distance), "  ", c.styleText(faintStyle, date), "  ",
		c.styleText(addressStyle, member.Info.String()), c.formatVanishedLabel(member.Vanished), note)
}

// trackMembers records the vanished members of row, for the note on stderr.
func (c *clonesCommand) trackMembers(row service.FamilyRow) {
	for _, member := range row.Members {
		c.trackVanishedNotebook(member.Info)
	}
}
