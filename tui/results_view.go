package tui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"nbscout/notebook"
	"nbscout/service"
	"nbscout/store/query"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

func (r *resultList) renderView(width, height int) []render.Line {
	if len(r.rows) == 0 || r.pageTask.err != nil {
		return r.renderEmptyState(width)
	}
	lines := r.list.View(r.theme, width, height, r.renderRow)
	// A notebook's heading replaces the first line while its hits are visible, unless the cursor is on that line.
	top := r.list.Top
	if len(lines) > 2 && r.list.Cursor > top && r.rows[top].kind == resultHit && r.rows[top+1].kind != resultNotebook {
		lines[0] = render.JoinLines(render.RepeatSpace(1), r.renderNotebookRow(r.rows[top].hit.Notebook, width-1))
	}
	return lines
}

func (r *resultList) renderEmptyState(width int) []render.Line {
	t := r.theme
	switch {
	case r.pageTask.err != nil || r.page.Query == nil:
		return r.pageTask.renderPlaceholder(t, "Searching", width)
	case r.page.IsRecent && r.screen.sync.isRunning:
		return widget.RenderNotice(t.Muted, "Notebooks will appear here as they arrive.", width)
	case r.page.IsRecent:
		return widget.RenderNotice(t.Plain, "The index is empty. Press ^r to sync, "+
			"or quit and run `nbscout status --skipped` to list the skipped items.", width)
	}
	hasUnknownCells := r.totals != nil && r.totals.UnknownCells > 0
	return widget.RenderNotice(t.Plain, "No cell matches. "+selectNoMatchHint(r.page.Query, hasUnknownCells), width)
}

// selectNoMatchHint returns the hint for a query that has neither hits nor suggested queries.
func selectNoMatchHint(q *query.Query, hasUnknownCells bool) string {
	hasField := func(fields ...query.Field) bool {
		return q.HasTerm(func(t query.Term) bool { return slices.Contains(fields, t.Field) })
	}
	switch {
	case hasUnknownCells && hasField(query.ReadableBy):
		return "Permissions are known only for a source that was added with --permissions."
	case hasUnknownCells && hasField(query.Ran):
		return "Most files do not record when a cell ran: try modified: instead."
	case len(q.Clauses) > 1:
		return "Every term must match in the same cell: delete one with ^w."
	case q.IncludesGone():
		return "No notebook is gone from its source."
	case hasField(query.Table, query.Reads, query.Writes, query.Storage):
		return "^t lists the tables and paths that are in use."
	case hasField(query.Source, query.Folder, query.Lang, query.Modified):
		return "Clear the query with ^u; ^g lists the filter values."
	}
	return "Try a shorter term, or ^r to sync if the text is new."
}

func (r *resultList) renderRow(index, width int) render.Line {
	t, row := r.theme, r.rows[index]
	switch row.kind {
	case resultNotebook:
		return r.renderNotebookRow(row.hit.Notebook, width)
	case resultName:
		return r.renderNameRow(row.hit.Notebook, width)
	case resultHit:
		return r.renderHitRow(row.hit, width)
	case resultCopy:
		cell := t.Muted.RenderText(" " + strconv.Itoa(row.hit.Cell))
		return render.JoinLines(t.Muted.RenderText("    ↳ "), r.marks.renderAddress(row.hit.Notebook, width-6-cell.Width()),
			cell)
	case resultQuery:
		text := render.JoinLines(t.Muted.RenderText(" › "), renderQueryText(t, row.query))
		return render.AlignLeftRight(text, t.Muted.RenderText(row.label).TrimToWidth(max(width-text.Width()-2, 0)), width)
	}
	return t.Muted.RenderText(row.label)
}

func (r *resultList) renderNotebookRow(info service.Info, width int) render.Line {
	var label render.Line
	if info.Gone {
		label = r.theme.Warn.RenderText(" gone")
	}
	// Directory names in the plain style would be indistinguishable from the adjacent snippets.
	address := r.marks.renderAddress(info, width-label.Width())
	for i, span := range address {
		if span.Style == r.theme.Plain {
			address[i].Style = r.theme.Source
		}
	}
	return render.JoinLines(address, label)
}

func (r *resultList) renderNameRow(info service.Info, width int) render.Line {
	t := r.theme
	label := t.Muted.RenderText("by name")
	if r.page.IsRecent {
		label = t.Muted.RenderText(render.FormatAge(info.Modified, time.Now()))
	}
	nameOffset := strings.LastIndexByte(info.Path, '/') + 1
	spans := r.page.Query.FindTitleSpans(info.Path[nameOffset:])
	for i, span := range spans {
		spans[i] = [2]int{nameOffset + span[0], nameOffset + span[1]}
	}
	mark := r.marks.renderPrefix(info)
	address := t.RenderMarkedAddress(info.Address, spans, width-mark.Width()-label.Width()-1)
	return render.AlignLeftRight(render.JoinLines(mark, address), label, width)
}

func (r *resultList) renderHitRow(hit service.HitSummary, width int) render.Line {
	t := r.theme
	prefix := t.Muted.RenderText(fmt.Sprintf("%4d %-5.5s ", hit.Cell, abbreviateLang(hit.Lang)))
	if hit.Snippet.Number == 0 {
		prefix = prefix.Add(t.Muted, "title: ")
	}
	var countLabel render.Line
	copyCount := r.getCopyCount(hit)
	if copyCount > 1 {
		countLabel = t.Accent.RenderText("×" + render.FormatNumber(copyCount))
	}
	// Columns are reserved for the count, so that snippets do not shift when the totals are loaded.
	snippetWidth := width - prefix.Width() - max(countLabel.Width(), render.Width("×99")) - 1
	return render.AlignLeftRight(render.JoinLines(prefix, renderSnippet(t, hit.Snippet, snippetWidth)), countLabel, width)
}

// renderSnippet truncates snippet to width, on the left if that is necessary to show its first match.
func renderSnippet(t *render.Theme, snippet query.Line, width int) render.Line {
	line := t.Plain.MarkRanges(snippet.Text, snippet.Spans, t.Match)
	if len(snippet.Spans) == 0 || snippet.Spans[0][0] == 0 {
		return line.TrimToWidth(width)
	}
	beforeMatch, fromMatch := line[:1], line[1:]
	if beforeMatch.Width()+fromMatch[:1].Width() < width {
		return line.TrimToWidth(width)
	}
	return render.JoinLines(beforeMatch.TrimLeft(max(width/3, width-fromMatch.Width())), fromMatch).TrimToWidth(width)
}

func abbreviateLang(lang string) string {
	switch lang {
	case notebook.Python:
		return "py"
	case notebook.Markdown:
		return "md"
	case notebook.Shell:
		return "sh"
	}
	return lang
}
