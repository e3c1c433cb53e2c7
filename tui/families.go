package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"nbscout/notebook"
	"nbscout/service"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// familyDistances are the selectable distance thresholds. Above 0.7, shared imports merge unrelated families.
var familyDistances = [...]float64{0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7}

// A familiesScreen lists the families of the whole index, above the members of the selected family.
type familiesScreen struct {
	screenBase
	distance     float64
	order        service.FamilyOrder
	cursorTarget notebook.Address // after the next sort, the cursor moves to this notebook's family

	result          *service.FamilyList
	request         service.FamiliesRequest // the request that produced result
	list            widget.List
	task            task
	progressPercent int

	columns       memberColumns
	columnsFamily *service.Family // the family that columns was measured for
}

func openFamilies(base screenBase, sel selection) {
	s := &familiesScreen{screenBase: base, distance: service.DefaultCloneOptions().Distance}
	if !isOnTop[*searchScreen](base.nav) { // the search screen selects its first hit automatically
		s.cursorTarget = sel.notebook.Address
	}
	base.nav.push(s)
	s.reloadData()
}

func (s *familiesScreen) name() string { return "Families" }

func (s *familiesScreen) isBusy() bool { return s.result == nil && s.task.running && !s.task.slow }

func (s *familiesScreen) close() { s.task.cancel() }

func (s *familiesScreen) getSelectedFamily() *service.Family {
	if !s.list.HasSelection() {
		return nil
	}
	return s.result.Families[s.list.Cursor]
}

func (s *familiesScreen) selection() selection {
	family := s.getSelectedFamily()
	if family != nil {
		return selection{notebook: family.Centre()}
	}
	return selection{}
}

func (s *familiesScreen) reloadData() {
	q := s.nav.query()
	request := service.FamiliesRequest{Options: service.DefaultCloneOptions(), Fix: service.ExtractFix(q)}
	request.Options.Distance = s.distance
	if strings.TrimSpace(q.Text) != "" {
		request.Filter = q
	}
	s.progressPercent = 0
	s.loader.startLoad(&s.task, func(ctx context.Context, snap *service.Snapshot) (*service.FamilyList, error) {
		request.Options.Progress = func(done, total int) {
			s.loader.postCallback(func() {
				if ctx.Err() == nil {
					s.progressPercent = 100 * done / total
				}
			})
		}
		return snap.Clones().ListFamilies(ctx, request)
	}, func(result *service.FamilyList) {
		if s.list.Cursor > 0 {
			s.cursorTarget = s.selection().notebook.Address
		}
		s.result, s.request = result, request
		s.sortFamilies()
	})
}

// countOrders returns the number of applicable sort orders. FamiliesByLackCount, the last, requires a fix.
func (s *familiesScreen) countOrders() service.FamilyOrder {
	if s.result.HasFix == nil {
		return service.FamiliesByLackCount
	}
	return service.FamiliesByLackCount + 1
}

func (s *familiesScreen) cycleOrder() {
	s.order++
	s.sortFamilies()
}

func (s *familiesScreen) sortFamilies() {
	s.order %= s.countOrders()
	s.result.SortFamilies(s.order)
	s.list.SetCount(len(s.result.Families))
	isTarget := func(m service.Member) bool { return m.Address == s.cursorTarget }
	s.list.MoveTo(slices.IndexFunc(s.result.Families, func(family *service.Family) bool {
		return s.cursorTarget.Path != "" && slices.ContainsFunc(family.Members, isTarget)
	}))
	s.cursorTarget = notebook.Address{}
}

func (s *familiesScreen) listBindings() []widget.Binding {
	return append([]widget.Binding{
		{
			Keys: "enter f ctrl+f", Label: "open", Help: "Open the family, with its drift map",
			Enabled: s.list.HasSelection, Run: s.openFamily,
		},
		{
			Keys: "s", Label: "sort",
			Help:    "Sort by size, drift or recency, or by how many lack what the query looks for",
			Enabled: func() bool { return s.result != nil }, Run: s.cycleOrder,
		},
		{
			Keys: "+ =", Label: "widen", Help: "Count notebooks that are further apart as copies",
			Run: func() { s.stepDistance(1) },
		},
		{Keys: "- _", Label: "tighten", Help: "Count only closer ones", Run: func() { s.stepDistance(-1) }},
		{
			Keys: "/", Label: "query", Help: "Change the query; only families in which it has a hit are listed",
			Run: s.promptForQuery,
		},
	}, s.list.ListBindings()...)
}

func (s *familiesScreen) openFamily() {
	family := s.getSelectedFamily()
	var addresses map[notebook.Address]bool
	if s.request.Options.Distance != service.DefaultCloneOptions().Distance {
		addresses = family.BuildAddressSet()
	}
	s.nav.push(newFamilyScreen(s.screenBase, selection{notebook: family.Centre()}, addresses))
}

func (s *familiesScreen) stepDistance(direction int) {
	index := slices.Index(familyDistances[:], s.distance) + direction
	switch {
	case index < 0:
		s.nav.setStatus("Distance 0 is the minimum: a family contains only identical code.")
	case index == len(familyDistances):
		s.nav.setStatus("Distance %v is the maximum. Open a family to list more distant relatives.", s.distance)
	default:
		s.distance = familyDistances[index]
		s.reloadData()
	}
}

func (s *familiesScreen) promptForQuery() {
	s.nav.showPrompt("Query", s.nav.query().Text, func(text string) {
		s.nav.setQuery(text)
		s.list.Cursor = 0
		s.reloadData()
	})
}

func (s *familiesScreen) renderView(width, height int) []render.Line {
	t := s.theme
	status := fmt.Sprintf("within %.2f", s.distance)
	if s.task.slow {
		status = fmt.Sprintf("comparing %d%% · %s", s.progressPercent, status)
	}
	if s.result == nil || s.task.err != nil {
		lines := []render.Line{widget.RenderTitle(t, "Families", nil, status, width)}
		return append(lines, s.task.renderPlaceholder(t, "Grouping the notebooks", width)...)
	}
	familyCount := len(s.result.Families)
	subject := t.Plain.RenderText(render.FormatCount(familyCount, "family") + " of " +
		render.FormatCount(s.result.MemberCount,
			"notebook"))
	emptyNotice := "No two notebooks are within this distance. Press + to increase it."
	if s.request.Filter != nil {
		subject = render.JoinLines(subject, t.Muted.RenderText(" with "), renderQueryText(s.theme, s.nav.query().Text))
		emptyNotice = "The query has no hit in any family. Press / to change it, or + to increase the distance."
	}
	lines := []render.Line{widget.RenderTitle(t, "Families", subject, status, width)}
	if familyCount == 0 {
		return append(lines, widget.RenderNotice(t.Plain, emptyNotice, width)...)
	}
	lines = append(lines, s.renderHeadings())
	listHeight := widget.ComputeListHeight(familyCount, height-len(lines))
	lines = append(lines, s.list.View(t, width, listHeight, s.renderRow)...)
	return append(lines, s.renderMembers(width, height-len(lines))...)
}

func (s *familiesScreen) renderHeadings() render.Line {
	headings := []string{
		service.FamiliesBySize:         "copies",
		service.FamiliesByDrift:        "drift",
		service.FamiliesByLastModified: "changed   ",
		service.FamiliesByLackCount:    "lack it",
	}
	t, line := s.theme, render.RepeatSpace(1)
	for order := range s.countOrders() {
		style := t.Muted
		if order == s.order {
			style = t.Strong.Merge(render.Style{Attr: render.Underline})
		}
		label := strings.TrimSpace(headings[order])
		line = render.JoinLines(line.Add(style, label), render.RepeatSpace(len(headings[order])-len(label)+1))
	}
	return line.Add(t.Muted, "most central copy")
}

func (s *familiesScreen) renderRow(i, width int) render.Line {
	t, family := s.theme, s.result.Families[i]
	line := t.Strong.RenderText(fmt.Sprintf("%6s ", render.FormatNumber(len(family.Members)))).
		Add(t.Plain, " "+render.FormatDistance(family.Drift())+" ").
		Add(t.Muted, fmt.Sprintf("%-10s ", render.FormatAge(family.LastModified, time.Now())))
	if s.result.HasFix != nil {
		style := t.Muted
		if family.FixCount.Lack > 0 {
			style = t.Error
		}
		line = line.Add(style, fmt.Sprintf("%7s ", render.FormatNumber(family.FixCount.Lack)))
	}
	return render.JoinLines(line, s.marks.renderAddress(family.Centre(), width-line.Width()))
}

func (s *familiesScreen) renderMembers(width, height int) []render.Line {
	t, family := s.theme, s.getSelectedFamily()
	if height < 2 {
		return nil
	}
	if family != s.columnsFamily {
		s.columns, s.columnsFamily = memberColumns{}, family
		for _, m := range family.Members {
			s.columns.addMember(m.Info)
		}
	}
	note := render.FormatCount(len(family.Members), "copy")
	lines := []render.Line{widget.RenderPaneHeader(t, family.Centre().Address, note, width)}
	for i, m := range family.Members {
		remainingCount := len(family.Members) - i
		if len(lines) == height-1 && remainingCount > 1 {
			return append(lines, t.Muted.RenderText(" and "+render.FormatNumber(remainingCount)+" more"))
		}
		prefix := render.JoinLines(render.RepeatSpace(1), renderFixSign(t, s.result.HasFix, m.ID))
		rowWidth := s.columns.computeWidth(t, width-prefix.Width()-1)
		lines = append(lines, render.JoinLines(prefix, s.columns.renderRow(s.marks, m, rowWidth)))
	}
	return lines
}
