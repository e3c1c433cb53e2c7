package tui

import (
	"context"
	"slices"

	"nbscout/service"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// A linksScreen lists a notebook's links, or the users of a table or path, with a preview of the selected row's cell.
type linksScreen struct {
	screenBase
	renderTitle func(width int) render.Line
	loadAnswer  linkLoader

	rows     []linkRow
	coverage coveragePane
	list     widget.List
	task     task
	preview  preview
}

// linksTitleWidth is the width of the title row without its subject.
const linksTitleWidth = len(" Links    ")

func pushLinksScreen(
	base screenBase, highlights *highlightCache, renderTitle func(width int) render.Line, loadAnswer linkLoader,
) {
	s := &linksScreen{
		screenBase: base, renderTitle: renderTitle, loadAnswer: loadAnswer,
		preview: preview{screenBase: base, highlights: highlights},
	}
	s.list.Skip = func(i int) bool { return s.rows[i].isHeading }
	base.nav.push(s)
	s.reloadData()
}

func openLinks(base screenBase, highlights *highlightCache, sel selection) {
	renderTitle := func(width int) render.Line {
		subject := base.marks.renderAddress(sel.notebook, width-linksTitleWidth)
		return widget.RenderTitle(base.theme, "Links", subject, "", width)
	}
	builder := linkRowBuilder{base.theme, base.marks}
	pushLinksScreen(base, highlights, renderTitle, builder.newLinksLoader(sel.notebook.Address))
}

func openUsers(base screenBase, highlights *highlightCache, asset service.Asset) {
	renderTitle := func(width int) render.Line {
		subject := base.theme.Strong.RenderText(asset.Name).TrimLeft(width - linksTitleWidth)
		return widget.RenderTitle(base.theme, "Users", subject, "", width)
	}
	builder := linkRowBuilder{base.theme, base.marks}
	pushLinksScreen(base, highlights, renderTitle, builder.newUsersLoader(asset))
}

func (s *linksScreen) reloadData() {
	s.loader.startLoad(&s.task, s.loadAnswer, func(answer linkAnswer) {
		s.rows = answer.rows
		s.list.SetCount(len(s.rows))
		s.coverage.setCoverage(answer.coverage)
	})
}

func (s *linksScreen) getCoverageFunc() coverageFunc {
	loadAnswer := s.loadAnswer
	return func(ctx context.Context, snap *service.Snapshot) (service.Coverage, error) {
		answer, err := loadAnswer(ctx, snap)
		return answer.coverage, err
	}
}

func (s *linksScreen) name() string { return "Links and users" }

func (s *linksScreen) isBusy() bool { return s.task.running }

func (s *linksScreen) loadVisibleContent() { s.preview.loadVisibleContent() }

func (s *linksScreen) close() {
	s.task.cancel()
	s.preview.task.cancel()
}

func (s *linksScreen) getSelectedRow() linkRow {
	if !s.list.HasSelection() {
		return linkRow{}
	}
	return s.rows[s.list.Cursor]
}

func (s *linksScreen) selection() selection { return s.getSelectedRow().target }

func (s *linksScreen) listBindings() []widget.Binding {
	return slices.Concat([]widget.Binding{
		{
			Keys: "enter o", Label: "open", Help: "Open the notebook at that cell",
			Enabled: s.list.HasSelection, Run: s.openSelectedRow,
		},
		{
			Keys: "u", Label: "other users", Help: "List all that use this table or path",
			Enabled: func() bool { return s.getSelectedRow().asset.Name != "" },
			Run:     func() { openUsers(s.screenBase, s.preview.highlights, s.getSelectedRow().asset) },
		},
	}, widget.NewPaneBindings(s.preview.scrollRows), s.list.ListBindings())
}

func (s *linksScreen) openSelectedRow() {
	row := s.getSelectedRow()
	if row.target.hasNotebook() {
		s.nav.openNotebook(row.target.notebook, row.target.cell)
	} else {
		s.nav.setStatus("%s", row.noTargetReason)
	}
}

func (s *linksScreen) renderView(width, height int) []render.Line {
	return s.coverage.renderWithSummary(s.theme, width, height, s.renderBody)
}

func (s *linksScreen) renderBody(width, height int) []render.Line {
	rows := []render.Line{s.renderTitle(width)}
	switch {
	case s.task.err != nil || s.rows == nil && s.task.running:
		return append(rows, s.task.renderPlaceholder(s.theme, "Reading the references", width)...)
	case len(s.rows) == 0:
		const message = "No parameters, tables, storage, calls or callers were found. Press esc to go back."
		return append(rows, widget.RenderNotice(s.theme.Muted, message, width)...)
	}
	return append(rows, widget.RenderListAndDetail(s.theme, width, height-1, s.renderList, s.renderPreview)...)
}

func (s *linksScreen) renderList(width, height int) []render.Line {
	return s.list.View(s.theme, width, height, func(i, width int) render.Line { return s.rows[i].render(width) })
}

func (s *linksScreen) renderPreview(width, height int, isBelow bool) []render.Line {
	row := s.getSelectedRow()
	if !row.target.hasNotebook() {
		return widget.RenderNotice(s.theme.Muted, row.noTargetReason, width)
	}
	s.preview.setTarget(service.HitSummary{Notebook: row.target.notebook, Cell: row.target.cell}, s.nav.query())
	return s.preview.renderView(width, height, isBelow)
}
