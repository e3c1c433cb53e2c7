package service

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"nbscout/notebook"
	"nbscout/store/query"
)

const (
	// maxScoredBytes is the length of the cell prefix whose lines are scored. If none of them matches, the snippet
	// is the first matching line of the cell.
	maxScoredBytes = 2 << 10
	// minSelectiveTermBytes is the length below which a term matches too many lines to serve as a prefilter.
	minSelectiveTermBytes = 4
	// maxSnippetBytes is the maximum length of a snippet.
	maxSnippetBytes = 600
	// maxSnippetPrefixBytes is the maximum offset of the first match in a snippet.
	maxSnippetPrefixBytes = 200
)

// SelectLines returns the matching lines or, if the query has only filters, the cell's first content line.
// The result is never empty.
func (h *SearchHit) SelectLines() []HitLine {
	if len(h.Lines) > 0 {
		return h.Lines
	}
	return []HitLine{HitLine(findFirstContentLine(h.Text))}
}

// findFirstContentLine returns the first line of text, skipping blank lines and a magic that is alone on its line.
// If text has nothing else, it returns the magic's line.
func findFirstContentLine(text string) query.Line {
	const whitespace = " \t\n"
	content := strings.TrimLeft(text, whitespace)
	_, afterMagic := notebook.SplitMagic(content)
	body := strings.TrimLeft(afterMagic, whitespace)
	if body != "" && strings.HasPrefix(strings.TrimLeft(afterMagic, " \t"), "\n") {
		content = body
	}
	number := 1 + strings.Count(text[:len(text)-len(content)], "\n")
	if number == 1 {
		content = text // keep the indentation
	}
	line, _, _ := strings.Cut(content, "\n")
	return query.Line{Number: number, Text: line}
}

// trimMagic removes a leading magic that has arguments from line, since HitSummary.Lang already names it.
func trimMagic(line query.Line) query.Line {
	_, arguments := notebook.SplitMagic(line.Text)
	if strings.TrimSpace(arguments) != "" {
		line.Text = arguments
	}
	return line
}

// A snippetSelector selects the line of a cell that best matches a query.
type snippetSelector struct {
	query *query.Query
	// prefilter contains only the longest term of query, which is likely to be the most selective. It is nil unless
	// query has several terms.
	prefilter *query.Query
}

func newSnippetSelector(q *query.Query) snippetSelector {
	selector := snippetSelector{query: q}
	terms := slices.DeleteFunc(slices.Concat(q.Clauses...), func(t query.Term) bool { return !t.IsPositiveText() })
	// With in:, a line cannot be matched in isolation, since it may be inside a multi-line comment.
	if len(terms) < 2 || q.ExcludedZones != 0 {
		return selector
	}
	longest := slices.MaxFunc(terms, func(a, b query.Term) int { return len(a.Value) - len(b.Value) })
	if len(longest.Value) >= minSelectiveTermBytes {
		prefilter := *q
		prefilter.Clauses = []query.Clause{{longest}}
		selector.prefilter = &prefilter
	}
	return selector
}

// selectSnippet returns the matching line of cell with the highest score. If no line matches, it returns the title
// or else the first content line, without its magic.
func (s snippetSelector) selectSnippet(cell notebook.Cell) query.Line {
	lines := s.findCandidateLines(cell)
	if len(lines) == 0 {
		if cell.Title != "" {
			return truncateSnippet(query.Line{Text: cell.Title})
		}
		return truncateSnippet(trimMagic(findFirstContentLine(cell.Text)))
	}
	best, bestScore := lines[0], 0
	for _, line := range lines {
		var score MatchScore
		for _, span := range line.Spans {
			score.AddMatch(s.query, line.Text[span[0]:span[1]])
		}
		if score.Total > bestScore {
			best, bestScore = line, score.Total
		}
	}
	return truncateSnippet(best)
}

// findCandidateLines returns the matching lines to score. In a cell longer than maxScoredBytes, it considers only
// the lines that match the prefilter.
func (s snippetSelector) findCandidateLines(cell notebook.Cell) []query.Line {
	excerpt := cell
	if len(cell.Text) > maxScoredBytes && s.prefilter != nil {
		var text strings.Builder
		for _, line := range s.prefilter.FindLines(notebook.Cell{Text: cell.Text, Lang: cell.Lang}) {
			text.WriteString(line.Text + "\n")
		}
		excerpt.Text = cmp.Or(text.String(), cell.Text)
	}
	if len(excerpt.Text) > maxScoredBytes {
		excerpt.Text = excerpt.Text[:strings.LastIndexByte(excerpt.Text[:maxScoredBytes], '\n')+1]
	}
	lines := s.query.FindLines(excerpt)
	if len(lines) == 0 && len(excerpt.Text) < len(cell.Text) {
		lines = s.query.FindLines(cell)
		lines = lines[:min(len(lines), 1)]
	}
	return lines
}

// A MatchScore ranks a line by the total length of its distinct matches. The zero value has no matches.
type MatchScore struct {
	Total    int // the total length of the distinct matches, in bytes
	distinct []string
}

// AddMatch counts match, unless it is a duplicate or the score already has one match per clause of q.
func (s *MatchScore) AddMatch(q *query.Query, match string) {
	isDuplicate := func(other string) bool { return strings.EqualFold(other, match) }
	if len(s.distinct) < len(q.Clauses) && !slices.ContainsFunc(s.distinct, isDuplicate) {
		s.distinct = append(s.distinct, match)
		s.Total += len(match)
	}
}

// truncateSnippet returns at most maxSnippetBytes of line around its first match, without indentation.
// It copies the text, so that the cell can be garbage-collected.
func truncateSnippet(line query.Line) query.Line {
	start := len(line.Text) - len(strings.TrimLeft(line.Text, " \t"))
	if len(line.Spans) > 0 {
		firstMatch := line.Spans[0][0]
		start = min(max(start, firstMatch-maxSnippetPrefixBytes), firstMatch)
	}
	end := findRuneStart(line.Text, start+maxSnippetBytes)
	start = findRuneStart(line.Text, start)
	snippet := query.Line{Number: line.Number, Text: strings.Clone(line.Text[start:end])}
	for _, span := range line.Spans {
		if span[0] >= end {
			break
		}
		snippet.Spans = append(snippet.Spans, [2]int{span[0] - start, min(span[1], end) - start})
	}
	return snippet
}

// findRuneStart returns the last rune boundary of text at or before offset.
func findRuneStart(text string, offset int) int {
	offset = min(offset, len(text))
	for 0 < offset && offset < len(text) && !utf8.RuneStart(text[offset]) {
		offset--
	}
	return offset
}
