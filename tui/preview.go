package tui

import (
	"context"
	"strings"

	"nbscout/notebook"
	"nbscout/service"
	"nbscout/store/query"
	"nbscout/tui/render"
)

// A preview shows the selected hit and the cells around it. The previous hit stays visible until the next one is
// loaded.
type preview struct {
	screenBase
	highlights *highlightCache
	doc        *document
	readers    []string // the principals with read access; nil if permissions are not recorded

	targetHit   service.HitSummary // the hit passed to setTarget
	targetQuery *query.Query       // the query passed to setTarget; nil if the last frame had no preview
	requested   previewTarget
	task        task
}

// A previewTarget identifies a preview load, so that it is not repeated on every frame.
type previewTarget struct {
	id    service.ID
	cell  int
	query *query.Query
	lease *snapshotLease // part of the key because readers and copy counts can change while id does not
}

// setTarget records the hit that the frame shows, for loadVisibleContent.
func (p *preview) setTarget(hit service.HitSummary, q *query.Query) {
	p.targetHit, p.targetQuery = hit, q
}

// loadVisibleContent starts the loads for the target of the last frame, if it had one.
func (p *preview) loadVisibleContent() {
	if p.targetQuery == nil {
		return
	}
	p.loadHit(p.targetHit, p.targetQuery)
	p.targetQuery = nil
	if p.doc != nil {
		p.doc.loadVisibleContent()
	}
}

// loadHit loads the notebook of hit, unless the previous load had the same target.
func (p *preview) loadHit(hit service.HitSummary, q *query.Query) {
	target := previewTarget{hit.Notebook.ID, hit.Cell, q, p.loader.lease}
	if target == p.requested {
		return
	}
	p.requested = target
	var cached *notebook.Notebook
	if p.doc != nil && p.doc.info.ID == hit.Notebook.ID {
		cached = p.doc.nb
	}
	p.loader.startLoad(&p.task, func(_ context.Context, snap *service.Snapshot) (service.HitPreview, error) {
		return snap.Notebooks().ReadPreview(hit, cached)
	}, func(loaded service.HitPreview) {
		if loaded.Notebook == nil {
			return // a sync has replaced the notebook, and the results are about to reload
		}
		if p.doc == nil || p.doc.nb != loaded.Notebook {
			p.doc = newDocument(p.highlights, hit.Notebook, loaded.Notebook)
		}
		if p.doc.query != q || p.doc.cellIndex != hit.Cell-1 {
			p.doc.showHit(hit.Cell - 1)
		}
		p.doc.query, p.doc.holderCount, p.readers = q, loaded.CopyCount, loaded.Readers
	})
}

// scrollRows moves the preview by a quarter of its height: down if direction is 1, and up if it is -1.
func (p *preview) scrollRows(direction int) {
	doc := p.doc
	if doc == nil || doc.layouts == nil {
		return
	}
	doc.top = doc.advancePosition(doc.top, direction*max(doc.height/4, 1))
	doc.isPinned = false
}

// renderView draws the preview. If isStacked, it is below a list, and its heading is a one-row separator.
func (p *preview) renderView(width, height int, isStacked bool) []render.Line {
	if p.doc == nil || p.task.err != nil || p.task.slow {
		return p.task.renderPlaceholder(p.theme, "Loading", width)
	}
	t, summary := p.theme, p.doc.renderSummary()
	rows := []render.Line{p.marks.renderAddress(p.doc.info, width), summary}
	if isStacked {
		summary = render.JoinLines(render.RepeatSpace(1), summary).TrimToWidth(width * 3 / 5)
		name := t.Strong.RenderText(p.doc.info.Name).TrimToWidth(width - summary.Width() - 6)
		label := render.JoinLines(t.Muted.RenderText("══ "), name, render.RepeatSpace(1))
		rows = []render.Line{render.JoinLines(label, t.Muted.Repeat("═", width-label.Width()-summary.Width()), summary)}
	}
	if len(p.readers) > 0 {
		rows = append(rows, t.Muted.RenderText("readable by "+strings.Join(p.readers, ", ")).TrimToWidth(width))
	}
	return append(rows, p.doc.renderView(width, height-len(rows))...)
}
