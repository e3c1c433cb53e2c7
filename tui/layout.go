package tui

import (
	"nbscout/notebook"
	"nbscout/service"
	"nbscout/store/query"
	"nbscout/tui/render"
)

// gutterWidth is the width to the left of a cell's text, for the selection bar and the wrap marker.
const gutterWidth = 2

// layoutOptions contains every input of a cell's layout other than the cell and its highlight.
type layoutOptions struct {
	theme      render.Theme
	query      *query.Query
	width      int
	showSource bool // whether Markdown is shown as source instead of rendered
}

// A cellLayout is a cell's text as wrapped rows, without its header.
type cellLayout struct {
	rows             []render.Line
	continuationRows []int // the indexes of the rows that continue a wrapped line
	matchRows        []int // the indexes of the rows that contain a match
	bestMatchIndex   int   // the index in matchRows of the row with the highest score
	options          layoutOptions
	highlight        *highlight
	key              highlightKey
}

// layOutCell wraps c into rows, in time linear in the size of c. The highlight h may be nil.
func (o layoutOptions) layOutCell(c *notebook.Cell, h *highlight) *cellLayout {
	lines, textWidth := o.renderLines(c, h), o.width-gutterWidth
	l := &cellLayout{rows: make([]render.Line, 0, len(lines)), options: o, highlight: h}
	l.key = newHighlightKey(c, textWidth)
	bestScore := 0
	for _, line := range lines {
		rows := []render.Line{line}
		if line.Width() > textWidth {
			rows = line.WrapToWidth(textWidth)
		}
		for i, row := range rows {
			if i > 0 {
				l.continuationRows = append(l.continuationRows, len(l.rows))
			}
			score := o.scoreRow(row)
			if score > bestScore {
				l.bestMatchIndex, bestScore = len(l.matchRows), score
			}
			if score > 0 {
				l.matchRows = append(l.matchRows, len(l.rows))
			}
			l.rows = append(l.rows, row)
		}
	}
	return l
}

// scoreRow returns the score of the matches in row. Adjacent match spans are one match that crosses a token boundary.
func (o layoutOptions) scoreRow(row render.Line) int {
	var score service.MatchScore
	match := ""
	for i, span := range row {
		if !span.Style.IsMatch {
			continue
		}
		match += span.Text
		if i+1 == len(row) || !row[i+1].Style.IsMatch {
			score.AddMatch(o.query, match)
			match = ""
		}
	}
	return score.Total
}

func (o layoutOptions) renderLines(c *notebook.Cell, h *highlight) []render.Line {
	if c.Text == "" {
		return nil
	}
	findMatches := func(text string) [][2]int { return o.query.FindSpans(text, c.Lang) }
	if h == nil {
		h = &highlight{}
	}
	if h.markdown != nil && !o.showSource {
		_, body := notebook.SplitMagic(c.Text)
		if lines, ok := o.theme.MarkRenderedText(h.markdown, body, findMatches); ok {
			return render.WrapMarkdown(lines, o.width-gutterWidth)
		}
	}
	return o.theme.RenderLines(c.Text, h.syntax, findMatches(c.Text), o.theme.Match)
}
