package tui

import (
	"strings"
	"time"

	"nbscout/notebook"
	"nbscout/notebook/diff"
	"nbscout/service"
	"nbscout/tui/render"
)

// memberColumns stores the column widths for a list of notebooks. The zero value is an empty list.
type memberColumns struct {
	paths                    render.PathFrequencies
	addressWidth, ownerWidth int       // the maximum widths over all notebooks
	earliestModified         time.Time // the modification time whose formatted age is the longest
}

func (c *memberColumns) addMember(info service.Info) {
	c.paths.Add(info.Address)
	c.addressWidth = max(c.addressWidth, render.Width(info.Source)+render.Width(info.Path)+len(":✓"))
	c.ownerWidth = max(c.ownerWidth, render.Width(formatOwner(info)))
	if c.earliestModified.IsZero() || !info.Modified.IsZero() && info.Modified.Before(c.earliestModified) {
		c.earliestModified = info.Modified
	}
}

func formatOwner(info service.Info) string {
	name, _, _ := strings.Cut(notebook.FindOwner(info.Path), "@")
	return name
}

// renderDetails draws the columns after the address. As width decreases, it omits the owner and then the date.
func (c *memberColumns) renderDetails(t *render.Theme, m service.Member, width int) render.Line {
	var line render.Line
	if c.ownerWidth > 0 && width >= 50 {
		line = render.JoinLines(render.RepeatSpace(1),
			t.Plain.RenderText(formatOwner(m.Info)).FitToWidth(min(c.ownerWidth, width/6)))
	}
	if !c.earliestModified.IsZero() && width >= 36 {
		date := t.Muted.RenderText(" " + render.FormatAge(m.Modified, time.Now()))
		if m.Oldest {
			date = date.Add(t.Accent, "*")
		}
		ageWidth := max(len(render.FormatAge(c.earliestModified, time.Now())), len("just now"))
		line = render.JoinLines(line, date.FitToWidth(ageWidth+len(" *")))
	}
	switch m.Distance {
	case service.DistanceUnknown:
		return render.JoinLines(line, render.RepeatSpace(len(" 0.00")))
	case service.DistanceOfBase:
		return line.Add(t.Accent, " base")
	}
	return line.Add(t.Plain, " "+render.FormatDistance(m.Distance))
}

// computeWidth returns the width of the rows, at most maxWidth.
func (c *memberColumns) computeWidth(t *render.Theme, maxWidth int) int {
	return min(maxWidth, max(c.addressWidth+c.renderDetails(t, service.Member{}, maxWidth).Width(), 50))
}

// renderRow draws the address, owner, date and distance of m in exactly width columns.
func (c *memberColumns) renderRow(marks *markSet, m service.Member, width int) render.Line {
	details := c.renderDetails(marks.theme, m, width)
	available := width - details.Width()
	return render.JoinLines(marks.renderDistinctAddress(&c.paths, m.Info, available).FitToWidth(available), details)
}

func renderStatusSign(t *render.Theme, status diff.ChangeStatus) render.Line {
	switch status {
	case diff.HasChange:
		return t.Success.RenderText("● ")
	case diff.LacksChange:
		return t.Error.RenderText("✗ ")
	case diff.HasOtherChange:
		return t.Warn.RenderText("~ ")
	default:
		return t.Muted.RenderText("- ")
	}
}

// renderFixSign draws a symbol for whether the notebook id contains the fix. It returns nil if hasFix is nil.
func renderFixSign(t *render.Theme, hasFix service.FixSet, id service.ID) render.Line {
	switch {
	case hasFix == nil:
		return nil
	case hasFix[id]:
		return renderStatusSign(t, diff.HasChange)
	}
	return renderStatusSign(t, diff.LacksChange)
}
