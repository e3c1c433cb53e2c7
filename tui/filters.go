package tui

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"nbscout/service"
	"nbscout/store/query"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// minFilterValues is the minimum number of values listed per section, even if the rows then exceed the screen height.
const minFilterValues = 4

var filterSections = [...]struct {
	field   query.Field
	heading string
}{{query.Source, "Source"}, {query.Folder, "Folder"}, {query.Lang, "Language"}, {query.Modified, "Modified"}}

// A filterScreen counts the hits by source, directory, language and date. It stores no selection state:
// it reads the selected values from the query and writes them back to it.
type filterScreen struct {
	screenBase
	search     *searchScreen
	facets     service.Facets
	isExpanded map[query.Field]bool // whether each field's section lists all of its values
	rows       []filterRow
	list       widget.List
	task       task
}

type filterKind int

const (
	filterHeading filterKind = iota
	filterValue
	filterParent // a row that selects the parent directory
	filterMore   // a row that expands the section; Cells is the number of hidden values
)

type filterRow struct {
	kind  filterKind
	field query.Field
	service.Facet
}

func (s *searchScreen) openFilters() {
	s.completion.clearCandidates()
	f := &filterScreen{screenBase: s.screenBase, search: s, isExpanded: map[query.Field]bool{}}
	f.list.Skip = func(i int) bool { return f.rows[i].kind == filterHeading }
	s.nav.push(f)
	f.loadFacets()
}

func (f *filterScreen) name() string { return "Filters" }

func (f *filterScreen) close() { f.task.cancel() }

func (f *filterScreen) isBusy() bool { return f.task.running }

func (f *filterScreen) reloadData() {
	f.search.reloadData()
	f.loadFacets()
}

func (f *filterScreen) loadFacets() {
	q, cached := f.nav.query(), f.search.results.totals
	f.loader.startLoad(&f.task, func(ctx context.Context, snap *service.Snapshot) (service.Facets, error) {
		return snap.Search().CountFacets(ctx, q, cached, time.Now())
	}, func(facets service.Facets) {
		f.facets = facets
		f.rebuildRows()
	})
}

// findSelectedValues returns the values of the query's filter on row.field, and the index of row.Value in them or -1.
func (f *filterScreen) findSelectedValues(row filterRow) (values []string, index int) {
	values = service.FindFilterValues(f.nav.query(), row.field)
	return values, slices.IndexFunc(values, func(value string) bool { return strings.EqualFold(value, row.Value) })
}

func (f *filterScreen) getFolder() string { return service.FindFolderFilter(f.nav.query()) }

func (f *filterScreen) isInSubfolder() bool { return f.getFolder() != "/" }

// setFilter replaces the query's filter on field by value, or removes it if value is empty.
func (f *filterScreen) setFilter(field query.Field, value string) {
	if f.search.parseErr != nil {
		f.search.setQuery(f.nav.query().String()) // otherwise an unclosed quote would include the appended filter
	}
	text := service.ReplaceFilter(f.nav.query(), field, value)
	if text != "" {
		text += " " // separates the next term that the user types
	}
	f.search.setQuery(text)
	f.loadFacets()
}

// rebuildRows lists as many values per section as fit the screen, but at least minFilterValues.
func (f *filterScreen) rebuildRows() {
	var previous filterRow
	if f.list.HasSelection() {
		previous = f.rows[f.list.Cursor]
	}
	_, height := f.nav.bodySize()
	for valueLimit := height; ; valueLimit-- {
		f.rows = f.rows[:0]
		for _, section := range filterSections {
			f.addSection(section.field, section.heading, valueLimit)
		}
		if len(f.rows) <= height-2 || valueLimit <= minFilterValues {
			break
		}
	}
	f.list.SetCount(len(f.rows))
	f.restoreCursor(previous)
}

// restoreCursor selects the row equal to previous, or else the first value of its section, or else the filterParent
// row. After a filterMore row has been expanded, the cursor keeps its index.
func (f *filterScreen) restoreCursor(previous filterRow) {
	index := slices.IndexFunc(f.rows, func(row filterRow) bool {
		return row.field == previous.field && row.kind == previous.kind && row.Value == previous.Value
	})
	for _, kind := range []filterKind{filterValue, filterParent} {
		if index < 0 && previous.kind != filterMore {
			index = slices.IndexFunc(f.rows, func(row filterRow) bool {
				return row.field == previous.field && row.kind == kind
			})
		}
	}
	if index >= 0 {
		f.list.MoveTo(index)
	}
}

func (f *filterScreen) addSection(field query.Field, heading string, valueLimit int) {
	values := f.facets[field]
	hasParentRow := field == query.Folder && f.isInSubfolder()
	if len(values) == 0 && !hasParentRow {
		return
	}
	f.rows = append(f.rows, filterRow{filterHeading, field, service.Facet{Value: heading}})
	if hasParentRow {
		f.rows = append(f.rows, filterRow{filterParent, field, service.Facet{Value: f.getFolder()}})
	}
	for i, value := range values {
		if i == valueLimit-1 && len(values) > valueLimit && !f.isExpanded[field] {
			f.rows = append(f.rows, filterRow{filterMore, field, service.Facet{Cells: len(values) - i}})
			break
		}
		f.rows = append(f.rows, filterRow{filterValue, field, value})
	}
}

func (f *filterScreen) listBindings() []widget.Binding {
	return append([]widget.Binding{
		{
			Keys: "enter space right l", Label: "choose", Help: "Choose or drop the value; go into the folder",
			Enabled: f.list.HasSelection, Run: f.activateRow,
		},
		{
			Keys: "left h backspace", Label: "folder up", Help: "Go up one folder",
			Enabled: f.isInSubfolder, Run: f.selectParentFolder,
		},
		{
			Keys: "tab", Label: "next section", Help: "Next section",
			Enabled: f.list.HasSelection, Run: f.selectNextSection,
		},
		{Keys: "u", Label: "clear", Help: "Drop all four filters", Run: f.clearFilters},
		{Keys: "ctrl+g", Help: "Back to the results", Run: func() { f.nav.pop() }},
	}, f.list.ListBindings()...)
}

func (f *filterScreen) activateRow() {
	row := f.rows[f.list.Cursor]
	values, index := f.findSelectedValues(row)
	switch {
	case row.kind == filterMore:
		f.isExpanded[row.field] = true
		f.rebuildRows()
	case row.kind == filterParent:
		f.selectParentFolder()
	case index >= 0:
		f.setFilter(row.field, strings.Join(slices.Delete(values, index, index+1), ","))
	case row.field == query.Source || row.field == query.Lang:
		f.setFilter(row.field, strings.Join(append(values, row.Value), ","))
	default:
		f.setFilter(row.field, row.Value)
	}
}

func (f *filterScreen) selectParentFolder() {
	f.setFilter(query.Folder, strings.TrimSuffix(path.Dir(f.getFolder()), "/"))
}

func (f *filterScreen) clearFilters() {
	for _, section := range filterSections {
		f.setFilter(section.field, "")
	}
}

// selectNextSection moves the cursor to the next section, or from the last section to the first.
func (f *filterScreen) selectNextSection() {
	offset := slices.IndexFunc(f.rows[f.list.Cursor:], func(row filterRow) bool { return row.kind == filterHeading })
	if offset < 0 {
		f.list.MoveTo(0)
		return
	}
	f.list.MoveTo(f.list.Cursor + offset)
}

func (f *filterScreen) renderView(width, height int) []render.Line {
	search := f.search
	top := []render.Line{search.renderPromptRow(width), search.renderStatusRow(width)}
	height -= len(top)
	panelWidth := max(min(width*2/5, 48), min(width, 30))
	panel := f.list.View(f.theme, panelWidth, height, f.renderRow)
	if f.facets == nil {
		panel = f.task.renderPlaceholder(f.theme, "Counting", panelWidth)
	} else if len(f.rows) == 0 {
		const message = "There are no hits to filter. Press esc and shorten the query."
		panel = widget.RenderNotice(f.theme.Plain, message, panelWidth)
	}
	var hits []render.Line
	for i := range min(len(search.results.rows), height) {
		hits = append(hits, search.results.renderRow(i, width-panelWidth-widget.SeparatorWidth))
	}
	return append(top, widget.JoinPanes(f.theme, panel, hits, panelWidth, height)...)
}

func (f *filterScreen) renderRow(index, width int) render.Line {
	t, row := f.theme, f.rows[index]
	_, selectedIndex := f.findSelectedValues(row)
	var label render.Line
	switch {
	case row.kind == filterHeading:
		return t.Strong.RenderText(row.Value)
	case row.kind == filterMore:
		return t.Muted.RenderText("     " + render.FormatNumber(row.Cells) + " more…")
	case row.kind == filterParent:
		return render.JoinLines(t.Success.RenderText("  ←  "), t.Success.RenderText(row.Value).TrimLeft(width-5))
	case row.field == query.Folder:
		label = t.Muted.RenderText("  →  ").Add(t.Plain, path.Base(row.Value)+"/")
	case selectedIndex >= 0:
		label = t.Success.RenderText(" [x] " + formatFacetLabel(row))
	default:
		label = t.Muted.RenderText(" [ ] ").Add(t.Plain, formatFacetLabel(row))
	}
	return render.AlignLeftRight(label, t.Muted.RenderText(render.FormatNumber(row.Cells)), width)
}

func formatFacetLabel(row filterRow) string {
	days, isRelative := strings.CutSuffix(row.Value, "d")
	switch {
	case row.field != query.Modified || !isRelative:
		return row.Value
	case days == "1":
		return "last 24 hours"
	}
	return "last " + days + " days"
}
