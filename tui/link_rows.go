package tui

import (
	"cmp"
	"context"
	"slices"

	"nbscout/analysis/refs"
	"nbscout/notebook"
	"nbscout/service"
	"nbscout/tui/render"
)

// A linkRow is a section heading or one link.
type linkRow struct {
	render         func(width int) render.Line
	isHeading      bool
	target         selection     // the cell that enter opens, if any
	noTargetReason string        // the message shown if target is the zero value
	asset          service.Asset // the table or path that the row names, if any
}

// A linkAnswer is a query result converted to rows.
type linkAnswer struct {
	rows     []linkRow
	coverage service.Coverage
}

// A linkLoader is the work function of a load that produces a linkAnswer.
type linkLoader = func(context.Context, *service.Snapshot) (linkAnswer, error)

// A linkRowBuilder builds linkRows in a worker. Theme and marks are accessed only by linkRow.render, on the event loop.
type linkRowBuilder struct {
	theme *render.Theme
	marks *markSet
}

// newUsersLoader returns a linkLoader for the result of the uses command with the argument asset.Name.
func (b linkRowBuilder) newUsersLoader(asset service.Asset) linkLoader {
	return func(ctx context.Context, snap *service.Snapshot) (linkAnswer, error) {
		uses, err := snap.References().FindUses(ctx, service.UsesRequest{Name: asset.Name, Kind: asset.Kind})
		buildCertainRow := func(use service.Use) linkRow { return b.buildUseRow(use, asset.Name, false) }
		buildPossibleRow := func(use service.Use) linkRow { return b.buildUseRow(use, asset.Name, true) }
		rows := slices.Concat(
			b.buildSection("Cells that write it", uses.FilterCertainUses(refs.Write), buildCertainRow),
			b.buildSection("Cells that read it", uses.FilterCertainUses(refs.Read), buildCertainRow),
			b.buildSection("Cells that name it", uses.FilterCertainUses(refs.Unknown), buildCertainRow),
			b.buildSection("Possible", uses.Possible, buildPossibleRow),
		)
		return linkAnswer{rows, uses.Coverage}, err
	}
}

// newLinksLoader returns a loader of the links of the current version of the notebook at address.
func (b linkRowBuilder) newLinksLoader(address notebook.Address) linkLoader {
	return func(ctx context.Context, snap *service.Snapshot) (linkAnswer, error) {
		info, err := snap.Notebooks().LookupCurrentVersion(address)
		if err != nil {
			return linkAnswer{}, err
		}
		links, err := snap.References().FindLinks(ctx, info.ID)
		buildParamRow := func(param notebook.Param) linkRow { return b.buildParamRow(info, param) }
		buildMentionRow := func(mention refs.Mention) linkRow { return b.buildMentionRow(info, mention) }
		buildCalleeRow := func(call service.Call) linkRow { return b.buildCallRow(call, call.To, 0) }
		buildCallerRow := func(call service.Call) linkRow { return b.buildCallRow(call, call.From, call.Cell) }
		rows := slices.Concat(
			b.buildSection("Parameters", links.Params, buildParamRow),
			b.buildSection("Writes", links.Mentions[refs.Write], buildMentionRow),
			b.buildSection("Reads", links.Mentions[refs.Read], buildMentionRow),
			b.buildSection("Names", links.Mentions[refs.Unknown], buildMentionRow),
			b.buildSection("Calls", links.Callees, buildCalleeRow),
			b.buildSection("Called by", links.Callers, buildCallerRow),
			b.buildSection("Jobs", links.JobCalls, buildCallerRow),
		)
		return linkAnswer{rows, links.Coverage}, err
	}
}

// buildSection returns a heading and a row for each of items, or nil if items is empty.
func (b linkRowBuilder) buildSection[Item any](title string, items []Item, buildRow func(Item) linkRow) []linkRow {
	if len(items) == 0 {
		return nil
	}
	rows := []linkRow{{isHeading: true, render: func(int) render.Line {
		return b.theme.Strong.RenderText(title).Add(b.theme.Muted, " "+render.FormatNumber(len(items)))
	}}}
	for _, item := range items {
		rows = append(rows, buildRow(item))
	}
	return rows
}

// renderLinkRow draws notes on the right, in at most half of width, and an indented name in the remaining width.
func renderLinkRow(renderName func(width int) render.Line, notes render.Line, width int) render.Line {
	notes = notes.TrimToWidth(width / 2)
	return render.AlignLeftRight(render.JoinLines(render.RepeatSpace(2), renderName(width-notes.Width()-4)), notes, width)
}

func (b linkRowBuilder) renderMentionLocation(mention refs.Mention) render.Line {
	location := "cell " + render.FormatNumber(mention.Cell)
	if mention.Via != "" {
		location += " via " + mention.Via
	}
	return b.theme.Muted.RenderText(location)
}

// renderMentionName draws the name of mention without its helper function, which renderMentionLocation draws.
func (b linkRowBuilder) renderMentionName(mention refs.Mention) render.Line {
	return b.theme.RenderMention(refs.Mention{Name: mention.Name, Dynamic: mention.Dynamic})
}

// buildUseRow returns a row that shows the name of use only if it differs from requestedName.
func (b linkRowBuilder) buildUseRow(use service.Use, requestedName string, showAccess bool) linkRow {
	renderAddress := func(width int) render.Line { return b.marks.renderAddress(use.Notebook, width) }
	return linkRow{target: selection{use.Notebook, use.Cell}, render: func(width int) render.Line {
		var access, name render.Line
		location := b.renderMentionLocation(use.Mention)
		if showAccess {
			access = render.JoinLines(b.theme.RenderAccess(use.Access), render.RepeatSpace(1))
		}
		if use.Name != requestedName {
			const minNameWidth = 12
			nameWidth := max(width/2-access.Width()-location.Width()-2, minNameWidth)
			name = render.JoinLines(b.renderMentionName(use.Mention).TrimLeft(nameWidth), render.RepeatSpace(2))
		}
		return renderLinkRow(renderAddress, render.JoinLines(access, name, location), width)
	}}
}

func (b linkRowBuilder) buildParamRow(info service.Info, param notebook.Param) linkRow {
	return linkRow{target: selection{notebook: info}, render: func(int) render.Line {
		t := b.theme
		return t.Plain.RenderText("  "+param.Name).Add(t.Muted, " = ").Add(t.Success, cmp.Or(param.Default, `""`))
	}}
}

func (b linkRowBuilder) buildMentionRow(info service.Info, mention refs.Mention) linkRow {
	row := linkRow{target: selection{info, mention.Cell}, render: func(width int) render.Line {
		return renderLinkRow(b.renderMentionName(mention).TrimLeft, b.renderMentionLocation(mention), width)
	}}
	if !mention.IsUnresolved() {
		row.asset = service.Asset{Kind: mention.Kind, Name: mention.Name}
	}
	return row
}

// buildCallRow returns a row for node, which is the caller or the callee of call. The row opens node at cell.
func (b linkRowBuilder) buildCallRow(call service.Call, node service.CallNode, cell int) linkRow {
	row, name := linkRow{target: selection{node.Notebook, cell}}, call.Target
	switch {
	case node.Job != nil:
		name = node.String()
		location := cmp.Or(node.Job.URL, node.Job.Path, node.Job.Source)
		row.noTargetReason = "A job has no cells. Its definition is at " + location
	case !call.Outcome.IsResolved():
		row.noTargetReason = describeUnresolvedCall(call)
	}
	renderName := func(width int) render.Line {
		if row.target.hasNotebook() {
			return b.marks.renderAddress(node.Notebook, width)
		}
		return b.theme.Plain.RenderText(name).TrimLeft(width)
	}
	row.render = func(width int) render.Line { return renderLinkRow(renderName, b.theme.RenderCallNotes(call), width) }
	return row
}
