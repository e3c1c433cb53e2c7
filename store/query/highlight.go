package query

import (
	"slices"
	"strings"

	"nbscout/analysis/refs"
	"nbscout/analysis/secrets"
	"nbscout/notebook"
	"nbscout/store/match"
)

// A Line is a line of a cell on which the query matches.
type Line struct {
	Number int // the 1-based line number, or 0 for the title
	Text   string
	Spans  [][2]int // the byte ranges of the matches in Text
}

// FindSpans returns the byte ranges of a cell's text that the query's terms match, in order and without overlap.
// For a table, path or call, it returns the occurrences of the name, or else of its last component.
func (q *Query) FindSpans(text, lang string) [][2]int {
	return q.mergeSpans(func(t *Term) [][2]int {
		switch {
		case t.Field.IsText():
			return q.FindTermSpans(t, text, lang)
		case t.Field == Has:
			var spans [][2]int
			for _, secret := range secrets.FindSecrets(text) {
				spans = append(spans, [2]int{secret.Start, secret.End})
			}
			return spans
		case t.Field.IsReference():
			return findNameSpans(t, text)
		}
		return nil
	})
}

func findNameSpans(t *Term, text string) [][2]int {
	for _, name := range []string{t.Value, t.Value[strings.LastIndexAny(t.Value, "./")+1:]} {
		if name == "" {
			break
		}
		spans := match.CompileLiteral(name, match.Options{Word: t.Field != Storage}).FindSpans(text)
		if spans != nil {
			return spans
		}
	}
	return nil
}

// FindTitleSpans is FindSpans for a cell's title.
func (q *Query) FindTitleSpans(title string) [][2]int {
	return q.mergeSpans(func(t *Term) [][2]int {
		if t.Field == Title || t.Field.IsText() && q.ExcludedZones&Prose == 0 {
			return t.Pattern.FindSpans(title)
		}
		return nil
	})
}

// FindTermSpans returns the matches of the text term t that start in a zone selected by the in: filter.
func (q *Query) FindTermSpans(t *Term, text, lang string) [][2]int {
	spans := t.Pattern.FindSpans(text)
	switch {
	case q.ExcludedZones == 0 || len(spans) == 0:
		return spans
	case lang == notebook.Markdown && q.ExcludedZones&Prose != 0:
		return nil
	case lang == notebook.Markdown:
		return spans
	}
	comments := refs.FindComments(lang, text)
	return slices.DeleteFunc(spans, func(span [2]int) bool {
		for len(comments) > 0 && comments[0][1] <= span[0] {
			comments = comments[1:]
		}
		if len(comments) > 0 && comments[0][0] <= span[0] {
			return q.ExcludedZones&Comment != 0
		}
		return q.ExcludedZones&Code != 0
	})
}

// HasZone reports whether text contains any zone selected by the in: filter.
func (q *Query) HasZone(text, lang string) bool {
	if lang == notebook.Markdown {
		return q.ExcludedZones&Prose == 0
	}
	if q.ExcludedZones&Code == 0 {
		return true
	}
	return q.ExcludedZones&Comment == 0 && len(refs.FindComments(lang, text)) > 0
}

// mergeSpans returns the union of findSpans over all terms that are not negated.
func (q *Query) mergeSpans(findSpans func(*Term) [][2]int) [][2]int {
	var spans [][2]int
	for _, clause := range q.Clauses {
		for i := range clause {
			if !clause[i].Not {
				spans = append(spans, findSpans(&clause[i])...)
			}
		}
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
	merged := spans[:0]
	for _, span := range spans {
		n := len(merged)
		if n > 0 && span[0] <= merged[n-1][1] {
			merged[n-1][1] = max(merged[n-1][1], span[1])
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}

// FindLines returns the lines of c that the query's terms match. It returns nil for a query with only filters.
func (q *Query) FindLines(c notebook.Cell) []Line {
	var lines []Line
	spans := q.FindTitleSpans(c.Title)
	if len(spans) > 0 {
		lines = append(lines, Line{Text: c.Title, Spans: spans})
	}
	number, start := 1, 0 // the line number and start offset of the current line
	for _, span := range q.FindSpans(c.Text, c.Lang) {
		for offset := span[0]; ; {
			n := len(lines) - 1
			if n < 0 || lines[n].Number == 0 || offset > start+len(lines[n].Text) {
				skipped := c.Text[start:offset]
				number += strings.Count(skipped, "\n")
				start += strings.LastIndexByte(skipped, '\n') + 1
				text, _, _ := strings.Cut(c.Text[start:], "\n")
				lines = append(lines, Line{Number: number, Text: text})
			}
			line := &lines[len(lines)-1]
			end := min(span[1], start+len(line.Text))
			if offset < end {
				line.Spans = append(line.Spans, [2]int{offset - start, end - start})
			}
			offset = end + 1
			if offset >= span[1] {
				break
			}
		}
	}
	return lines
}
