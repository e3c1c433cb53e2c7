package tui

import (
	"fmt"
	"slices"
	"strings"

	"nbscout/notebook/diff"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// A treeRow is a notebook pair, a repeated edit, or a branch: a directory or the heading of the repeated edits.
type treeRow struct {
	key        string // an identifier that is stable across reloads
	name       string
	depth      int
	pair       *diff.NotebookPair
	editNumber int // the number of the repeated edit; 0 for other rows
	isExpanded bool
	counts     [diff.Moved + 1]int // a directory's notebook count for each diff.Op
}

func (r treeRow) isBranch() bool { return r.pair == nil && r.editNumber == 0 }

// maxOpenEdits is the maximum number of repeated edits for which their branch is initially expanded.
const maxOpenEdits = 5

// computeLayout rebuilds the rows, and keeps the cursor on the row with the same key.
func (s *folderDiffScreen) computeLayout() {
	var key string
	if s.list.HasSelection() {
		key = s.rows[s.list.Cursor].key
	}
	s.rows = nil
	edits := s.result.Edits
	if len(edits) > 0 {
		heading := treeRow{key: "/edits", name: render.FormatCount(len(edits), "repeated edit")}
		heading.isExpanded = (len(edits) <= maxOpenEdits) != s.isToggled[heading.key]
		s.rows = append(s.rows, heading)
		for i := 0; heading.isExpanded && i < len(edits); i++ {
			s.rows = append(s.rows, treeRow{key: fmt.Sprint("/edits/", i), depth: 1, editNumber: i + 1})
		}
	}
	s.addFolder(s.result.Pairs, "", 0)
	s.nameWidth = 0
	for _, row := range s.rows {
		s.nameWidth = max(s.nameWidth, 2*row.depth+s.theme.Plain.RenderText("▸ "+row.name).Width())
	}
	s.list.SetCount(len(s.rows))
	rowIndex := slices.IndexFunc(s.rows, func(r treeRow) bool { return r.key == key })
	if rowIndex >= 0 {
		s.list.MoveTo(rowIndex)
	}
}

// addFolder appends the rows for pairs, whose paths all start with prefix. A directory without differences is initially
// collapsed.
func (s *folderDiffScreen) addFolder(pairs []diff.NotebookPair, prefix string, depth int) {
	for len(pairs) > 0 {
		first := &pairs[0]
		name, _, isNested := strings.Cut(first.Path()[len(prefix):], "/")
		if !isNested {
			if s.showSame || first.Op != diff.Same {
				s.rows = append(s.rows, treeRow{key: first.Path(), name: name, depth: depth, pair: first})
			}
			pairs = pairs[1:]
			continue
		}
		row, n := treeRow{key: prefix + name + "/", depth: depth}, 0
		for ; n < len(pairs) && strings.HasPrefix(pairs[n].Path(), row.key); n++ {
			row.counts[pairs[n].Op]++
		}
		row.key = findCommonFolder(first.Path(), pairs[n-1].Path())
		differs := row.counts[diff.Same] < n
		row.name, row.isExpanded = row.key[len(prefix):], differs != s.isToggled[row.key]
		if s.showSame || differs {
			s.rows = append(s.rows, row)
			if row.isExpanded {
				s.addFolder(pairs[:n], row.key, depth+1)
			}
		}
		pairs = pairs[n:]
	}
}

// findCommonFolder returns the longest common directory prefix of the paths a and b, with its trailing slash, so that a
// chain of single-child directories occupies one row.
func findCommonFolder(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[:strings.LastIndexByte(a[:n], '/')+1]
}

func (s *folderDiffScreen) renderView(width, height int) []render.Line {
	t := s.theme
	if !s.isLoaded() || s.loadTask.err != nil {
		lines := []render.Line{widget.RenderTitle(t, "Folders", nil, "", width)}
		return append(lines, s.loadTask.renderPlaceholder(s.theme, "Comparing", width)...)
	}
	status := ""
	if s.loadTask.slow {
		status = "comparing…"
	}
	summary := render.JoinLines(renderIgnoreLabel(t, s.opts), t.RenderNotebookCounts(s.result.CountByOp()))
	lines := []render.Line{
		widget.RenderTitle(t, "Folders", summary, status, width),
		render.JoinLines(t.SelectOpStyle(diff.Removed).RenderText(" - "), renderFolder(t, s.result.Sides[0].Root, width/2-4),
			t.SelectOpStyle(diff.Added).RenderText("   + "), renderFolder(t, s.result.Sides[1].Root, width/2-4)),
	}
	for _, side := range s.result.Sides {
		if side.CodeFiles.Count > 0 {
			lines = append(lines, t.Warn.RenderText(" "+render.DescribeCodeFiles(side)).TrimToWidth(width))
		}
	}
	if len(s.rows) == 0 {
		const notice = "Every notebook is the same in both folders. Press v to list them."
		return append(lines, widget.RenderNotice(t.Success, notice, width)...)
	}
	return append(lines, s.list.View(t, width, max(height-len(lines), 1), s.renderRow)...)
}

func (s *folderDiffScreen) renderRow(i, width int) render.Line {
	t, row := s.theme, s.rows[i]
	indent := render.RepeatSpace(2 * row.depth)
	var name, details render.Line
	switch {
	case row.editNumber > 0:
		e := &s.result.Edits[row.editNumber-1]
		label := t.Accent.RenderText(fmt.Sprintf("edit %d", row.editNumber)).
			Add(t.Muted, " in "+render.FormatCount(e.PairCount, "notebook")+"  ")
		return render.JoinLines(indent, label, t.RenderEditSummary(e))
	case row.pair != nil:
		signs := [...]string{diff.Same: "= ", diff.Changed: "~ ", diff.Added: "+ ", diff.Removed: "- ",
			diff.Moved: "> "}
		name = t.SelectOpStyle(row.pair.Op).RenderText(signs[row.pair.Op]).Add(t.Plain, row.name)
		details = render.JoinLines(t.RenderPairStatus(row.pair), render.RepeatSpace(2), t.RenderPairDetails(row.pair))
	case row.isExpanded:
		name = t.Muted.RenderText("▾ ").Add(t.Strong, row.name)
	default:
		name, details = t.Muted.RenderText("▸ ").Add(t.Strong, row.name), t.RenderNotebookCounts(row.counts)
	}
	return render.JoinLines(render.JoinLines(indent, name).FitToWidth(min(width*3/5, s.nameWidth)), render.RepeatSpace(2),
		details)
}
