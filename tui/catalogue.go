package tui

import (
	"context"
	"slices"

	"nbscout/analysis/refs"
	"nbscout/service"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// A catalogueScreen lists the tables and storage paths in the index, and previews the uses of the selected asset.
type catalogueScreen struct {
	screenBase
	highlights *highlightCache // the cache passed to openUsers, for its preview
	filter     widget.Input
	class      service.AssetClass

	catalogue service.Catalogue
	matches   []service.Asset // the assets that match filter and class
	list      widget.List
	task      task
	coverage  coveragePane

	users usersPreview
}

// A usersPreview is the state of the catalogue's detail pane. It shows the previous asset until the next has loaded.
type usersPreview struct {
	requested, loaded service.Asset
	rows              []linkRow
	coverage          coveragePane
	task              task
}

// assetClassLabels lists the asset class labels in the order in which shift+tab cycles through them.
var assetClassLabels = [...]string{
	service.AllAssets:           "tables and storage",
	service.TableAssets:         "tables",
	service.DirectStorageAssets: "direct storage",
}

func openCatalogue(base screenBase, highlights *highlightCache) {
	if isOnTop[*catalogueScreen](base.nav) {
		return
	}
	s := &catalogueScreen{screenBase: base, highlights: highlights}
	s.filter.OnChange = func() { s.applyFilter(service.Asset{}) }
	base.nav.push(s)
	s.reloadData()
}

func loadCatalogue(ctx context.Context, snap *service.Snapshot) (service.Catalogue, error) {
	return snap.References().ListAssets(ctx, nil)
}

func (s *catalogueScreen) reloadData() {
	s.loader.startLoad(&s.task, loadCatalogue, func(catalogue service.Catalogue) {
		s.catalogue, s.users.requested = catalogue, service.Asset{}
		s.coverage.setCoverage(catalogue.Coverage)
		s.applyFilter(s.getSelectedAsset())
	})
}

func (s *catalogueScreen) getCoverageFunc() coverageFunc {
	return func(ctx context.Context, snap *service.Snapshot) (service.Coverage, error) {
		catalogue, err := loadCatalogue(ctx, snap)
		return catalogue.Coverage, err
	}
}

// applyFilter updates s.matches, and moves the cursor to selected if s.matches contains it, or else to row 0.
func (s *catalogueScreen) applyFilter(selected service.Asset) {
	s.matches = s.catalogue.FilterAssets(s.class, s.filter.Text)
	index := slices.IndexFunc(s.matches, func(asset service.Asset) bool {
		return asset.Kind == selected.Kind && asset.Name == selected.Name
	})
	s.list.Cursor = max(index, 0)
	s.list.SetCount(len(s.matches))
}

func (s *catalogueScreen) getSelectedAsset() service.Asset {
	if !s.list.HasSelection() {
		return service.Asset{}
	}
	return s.matches[s.list.Cursor]
}

func (s *catalogueScreen) name() string { return "Tables and storage" }

func (s *catalogueScreen) inputField() *widget.Input { return &s.filter }

func (s *catalogueScreen) isBusy() bool { return s.task.running }

func (s *catalogueScreen) close() {
	s.task.cancel()
	s.users.task.cancel()
}

func (s *catalogueScreen) listBindings() []widget.Binding {
	nextClass := (s.class + 1) % service.AssetClass(len(assetClassLabels))
	return append([]widget.Binding{
		{
			Keys: "enter", Label: "users", Help: "List the cells that use it", Enabled: s.list.HasSelection,
			Run: func() { openUsers(s.screenBase, s.highlights, s.getSelectedAsset()) },
		},
		{
			Keys: "shift+tab", Label: assetClassLabels[nextClass],
			Help: "Show everything, only tables, or only storage that bypasses the metastore",
			Run: func() {
				s.class = nextClass
				s.applyFilter(s.getSelectedAsset())
			},
		},
	}, s.list.ListBindings()...)
}

func (s *catalogueScreen) loadVisibleContent() {
	asset := s.getSelectedAsset()
	if !s.list.HasSelection() || asset == s.users.requested {
		return
	}
	s.users.requested = asset
	loadUsers := linkRowBuilder{s.theme, s.marks}.newUsersLoader(asset)
	s.loader.startLoad(&s.users.task, loadUsers, func(answer linkAnswer) {
		s.users.loaded, s.users.rows = asset, answer.rows
		s.users.coverage.setCoverage(answer.coverage)
	})
}

func (s *catalogueScreen) renderView(width, height int) []render.Line {
	return s.coverage.renderWithSummary(s.theme, width, height, s.renderBody)
}

func (s *catalogueScreen) renderBody(width, height int) []render.Line {
	t, assetCount := s.theme, len(s.catalogue.Assets)
	var counts render.Line
	if assetCount > 0 {
		counts = t.Muted.RenderText(" " + render.FormatNumber(len(s.matches)) + " of " +
			render.FormatNumber(assetCount)).TrimToWidth(width / 3)
	}
	prompt := t.Strong.RenderText(assetClassLabels[s.class]).Add(t.Accent.Merge(t.Strong), " > ")
	rows := []render.Line{render.AlignLeftRight(s.filter.View(prompt, nil, 0, width-counts.Width()-1), counts, width)}
	switch {
	case !s.coverage.isLoaded:
		return append(rows, s.task.renderPlaceholder(t, "Reading the references", width)...)
	case assetCount == 0:
		const message = "No table or storage path was found. Press esc to search the text instead."
		return append(rows, widget.RenderNotice(t.Muted, message, width)...)
	case len(s.matches) == 0:
		const message = "No name matches the filter. Press ^u to clear it, or shift+tab for another kind."
		return append(rows, widget.RenderNotice(t.Muted, message, width)...)
	}
	return append(rows, widget.RenderListAndDetail(t, width, height-len(rows), s.renderAssets, s.renderUsers)...)
}

func (s *catalogueScreen) renderAssets(width, height int) []render.Line {
	t := s.theme
	header := render.AlignLeftRight(t.Muted.RenderText(" kind    name"), t.Muted.RenderText("writers readers"), width)
	return append([]render.Line{header}, s.list.View(t, width, height-1, s.renderAsset)...)
}

func (s *catalogueScreen) renderAsset(index, width int) render.Line {
	const countWidth = len(" writers")
	t, asset := s.theme, s.matches[index]
	renderCount := func(style render.Style, count int) render.Line {
		if count == 0 {
			return render.AlignLeftRight(nil, t.Muted.RenderText("·"), countWidth)
		}
		return render.AlignLeftRight(nil, style.RenderText(render.FormatNumber(count)), countWidth)
	}
	kind := t.Muted.RenderText(asset.Kind.String()).FitToWidth(len("setting "))
	nameWidth := max(width-kind.Width()-2*countWidth, 1)
	name := t.RenderMention(refs.Mention{Name: asset.Name, Dynamic: true}).TrimLeft(nameWidth).FitToWidth(nameWidth)
	return render.JoinLines(kind, name, renderCount(t.Warn, asset.Writers), renderCount(t.Success, asset.Readers))
}

// renderUsers draws the uses that fit in height, followed by their coverage if it differs from the catalogue's.
func (s *catalogueScreen) renderUsers(width, height int, _ bool) []render.Line {
	t, users := s.theme, &s.users
	if users.task.slow || users.task.err != nil || !users.coverage.isLoaded {
		return users.task.renderPlaceholder(t, "Finding users", width)
	}
	var summary []render.Line
	if !users.coverage.hasSameItems(&s.coverage) {
		summary = users.coverage.renderSummary(t, width, min(height/4, maxCoverageRows), " (for this name)")
	}
	rows := []render.Line{t.RenderRule(t.Strong.RenderText(users.loaded.Name).TrimLeft(width-6), width)}
	maxRowCount := max(height-len(rows)-len(summary), 1)
	for _, row := range users.rows[:min(len(users.rows), maxRowCount)] {
		rows = append(rows, row.render(width))
	}
	if len(users.rows) > maxRowCount {
		rows[len(rows)-1] = t.Muted.RenderText("  … enter lists all").TrimToWidth(width)
	}
	return append(rows, summary...)
}
