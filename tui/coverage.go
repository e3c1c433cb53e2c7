package tui

import (
	"context"
	"slices"
	"strings"

	"nbscout/service"
	"nbscout/store/query"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// maxCoverageRows is the maximum height of a coverage summary.
const maxCoverageRows = 3

// A coveragePane draws the summary of a query result's coverage.
type coveragePane struct {
	items    []render.CoverageItem
	isLoaded bool
	task     task // the state of coveragePane.loadCoverage; otherwise unused
}

// A coverageFunc is the work function of a load that produces a coverage.
type coverageFunc = func(context.Context, *service.Snapshot) (service.Coverage, error)

// A coverageOwner is a screen whose query result has a coverage.
type coverageOwner interface{ getCoverageFunc() coverageFunc }

// newQueryCoverageFunc returns the coverageFunc of a search for q.
func newQueryCoverageFunc(q *query.Query) coverageFunc {
	return func(ctx context.Context, snap *service.Snapshot) (service.Coverage, error) {
		return snap.References().ComputeQueryCoverage(ctx, q)
	}
}

// loadCoverage calls computeCoverage in a worker. It is used if the query result does not include its coverage.
func (p *coveragePane) loadCoverage(l *loader, computeCoverage coverageFunc) {
	l.startLoad(&p.task, computeCoverage, p.setCoverage)
}

func (p *coveragePane) setCoverage(coverage service.Coverage) {
	p.items, p.isLoaded = render.DescribeCoverage(coverage, service.QuoteShellWord), true
}

func (p *coveragePane) hasSameItems(other *coveragePane) bool {
	return slices.EqualFunc(p.items, other.items, func(a, b render.CoverageItem) bool {
		return a.Summary == b.Summary && slices.Equal(a.Names, b.Names)
	})
}

// renderSummary returns between 1 and rowLimit rows, with as many names as fit in width, followed by detailsHint.
func (p *coveragePane) renderSummary(t *render.Theme, width, rowLimit int, detailsHint string) []render.Line {
	switch {
	case p.task.err != nil:
		return []render.Line{t.Error.RenderText(render.CoverageHeading + " unknown: " + p.task.err.Error())}
	case !p.isLoaded:
		return []render.Line{t.Muted.RenderText(render.CoverageHeading + " checking…")}
	case len(p.items) == 0:
		return []render.Line{t.Muted.RenderText(render.CoverageHeading + " " + render.NoGaps)}
	}
	rowLimit = max(rowLimit, 1)
	var rows []render.Line
	for nameCount := render.MaxCoverageNames; nameCount >= 0; nameCount-- {
		parts := make([]string, len(p.items))
		for i, item := range p.items {
			parts[i] = item.FormatNames(nameCount)
		}
		rows = t.Warn.WrapParagraph(render.CoverageHeading+" "+strings.Join(parts, "; ")+detailsHint, width)
		if len(rows) <= rowLimit {
			return rows
		}
	}
	hint := t.Warn.RenderText(detailsHint)
	lastRow := rows[rowLimit-1].Add(t.Warn, " …").TrimToWidth(max(width-hint.Width(), 0))
	rows[rowLimit-1] = render.JoinLines(lastRow, hint)
	return rows[:rowLimit]
}

// renderWithSummary returns height rows: those that viewAnswer draws, then the summary.
func (p *coveragePane) renderWithSummary(
	t *render.Theme, width, height int, viewAnswer func(width, height int) []render.Line,
) []render.Line {
	summary := p.renderSummary(t, width, min(height/6, maxCoverageRows), " (^o N lists all)")
	height -= len(summary)
	return append(widget.FitHeight(viewAnswer(width, height), height), summary...)
}

// A coverageScreen lists every gap in a coverage.
type coverageScreen struct {
	screenBase
	computeCoverage coverageFunc
	coverage        coveragePane
	pager           widget.Pager
}

// openCoverage shows the coverage of the top screen if that is a coverageOwner, or else of the whole index.
func openCoverage(base screenBase) {
	s := &coverageScreen{screenBase: base}
	switch top := base.nav.top().(type) {
	case *coverageScreen:
		return
	case coverageOwner:
		s.computeCoverage = top.getCoverageFunc()
	default:
		s.computeCoverage = func(ctx context.Context, snap *service.Snapshot) (service.Coverage, error) {
			return snap.References().ComputeIndexCoverage(ctx)
		}
	}
	base.nav.push(s)
	s.reloadData()
}

func (s *coverageScreen) reloadData() { s.coverage.loadCoverage(s.loader, s.computeCoverage) }

func (s *coverageScreen) name() string { return "Not seen" }

func (s *coverageScreen) isBusy() bool { return s.coverage.task.running }

func (s *coverageScreen) close() { s.coverage.task.cancel() }

func (s *coverageScreen) listBindings() []widget.Binding { return s.pager.ListBindings() }

func (s *coverageScreen) renderView(width, height int) []render.Line {
	t := s.theme
	title := []render.Line{widget.RenderTitle(s.theme, s.name(), nil, "", width)}
	if len(s.coverage.items) == 0 {
		return append(title, s.coverage.renderSummary(t, width, 1, "")...)
	}
	var rows []render.Line
	for _, item := range s.coverage.items {
		rows = append(rows, t.Warn.WrapParagraph(item.FormatLine(0), width)...)
		for _, name := range item.Names {
			rows = append(rows, render.JoinLines(render.RepeatSpace(2), t.Plain.RenderText(name).TrimLeft(width-2)))
		}
	}
	return append(title, s.pager.View(rows, height-1)...)
}
