package tui

import (
	"context"
	"path"
	"strings"
	"time"

	"nbscout/service"
	"nbscout/store/query"
	"nbscout/tui/render"
)

const (
	// minFilterNamePrefix is the minimum prefix length for completing a filter name. A length of 1 matches too many
	// search terms.
	minFilterNamePrefix     = 2
	maxCompletionCandidates = 100
)

// A completionState stores the candidates for the filter at the cursor. Tab cycles through them.
type completionState struct {
	start      int // the byte offset of the filter in the input
	candidates []completionCandidate
	tabCount   int // the number of Tab presses since the candidates were computed
	task       task
}

type completionCandidate struct {
	text   string // the replacement text for the filter
	label  string
	detail string // a filter's help text, or a value's cell count
}

func (c completionCandidate) isFilterName() bool { return strings.HasSuffix(c.text, ":") }

func (c *completionState) hasCandidates() bool { return len(c.candidates) > 0 }

func (c *completionState) clearCandidates() {
	c.task.cancel()
	c.candidates, c.tabCount = nil, 0
}

// updateCompletion computes the candidates for the word that ends at the cursor.
func (s *searchScreen) updateCompletion() {
	c := &s.completion
	c.clearCandidates()
	before, after := s.input.Text[:s.input.Cursor], s.input.Text[s.input.Cursor:]
	if after != "" && after[0] != ' ' || s.endsInOpenQuote(before) {
		return
	}
	wordStart := strings.LastIndexByte(before, ' ') + 1
	word := strings.TrimPrefix(before[wordStart:], "-")
	c.start = len(before) - len(word)
	name, prefix, hasColon := strings.Cut(word, ":")
	if !hasColon && len(name) >= minFilterNamePrefix {
		for _, filter := range service.CompleteFilterName(name) {
			c.candidates = append(c.candidates, completionCandidate{filter.Name + ":", filter.Name + ":", filter.Help})
		}
	}
	if filter, ok := service.FindFilter(name); ok && hasColon {
		scope, _ := query.Parse(before[:wordStart]+after, time.Now())
		s.loadValueCandidates(service.FilterCompletionRequest{Filter: filter, Prefix: prefix, Scope: scope})
	}
}

func (s *searchScreen) loadValueCandidates(request service.FilterCompletionRequest) {
	c := &s.completion
	s.loader.startLoad(&c.task, func(ctx context.Context, snap *service.Snapshot) ([]service.FilterCompletion, error) {
		return snap.Search().CompleteFilterValue(ctx, request)
	}, func(values []service.FilterCompletion) {
		for _, value := range values[:min(len(values), maxCompletionCandidates)] {
			c.candidates = append(c.candidates, newValueCandidate(query.Field(request.Filter.Name), value))
		}
		if !s.results.isOutdated {
			s.results.rebuildRows()
		}
	})
}

func newValueCandidate(field query.Field, value service.FilterCompletion) completionCandidate {
	candidate := completionCandidate{text: value.Text, label: value.Value}
	if field == query.Folder {
		candidate.label = path.Base(value.Value)
	}
	if value.CellCount > 0 {
		candidate.detail = render.FormatNumber(value.CellCount)
	}
	return candidate
}

// substituteCandidate returns the input's text with the filter at the cursor replaced by candidate.
func (s *searchScreen) substituteCandidate(candidate completionCandidate) string {
	start := s.completion.start
	return s.input.Text[:start] + candidate.text + s.input.Text[max(s.input.Cursor, start):]
}

// buildCompletionRows returns a query row for each candidate value, until Tab is pressed.
// The list shows them instead of hits, since a partial filter matches no cell.
func (s *searchScreen) buildCompletionRows() []resultRow {
	var rows []resultRow
	for _, candidate := range s.completion.candidates {
		if !candidate.isFilterName() && s.completion.tabCount == 0 {
			text := s.substituteCandidate(candidate)
			rows = append(rows, resultRow{kind: resultQuery, query: text, label: candidate.detail})
		}
	}
	return rows
}

// acceptCompletion inserts the next candidate. If it is the only candidate, completion restarts from the inserted text.
func (s *searchScreen) acceptCompletion() {
	c := &s.completion
	candidate := c.candidates[c.tabCount%len(c.candidates)]
	c.tabCount++
	s.input.Text = s.substituteCandidate(candidate)
	s.input.Cursor = c.start + len(candidate.text)
	s.runQuery()
	if len(c.candidates) == 1 {
		s.updateCompletion()
	}
}

// renderView draws the candidates, starting at the predecessor of the candidate that Tab last inserted.
func (c *completionState) renderView(t *render.Theme, width int) render.Line {
	line := t.Muted.RenderText("tab:")
	selectedIndex := (c.tabCount - 1) % len(c.candidates)
	for i := max(selectedIndex-1, 0); i < len(c.candidates) && line.Width() < width; i++ {
		candidate, style := c.candidates[i], t.Accent
		if i == selectedIndex {
			style = t.Selected
		}
		line = line.Add(t.Plain, "  ").Add(style, candidate.label)
		if candidate.detail != "" && (!candidate.isFilterName() || len(c.candidates) == 1) {
			line = line.Add(t.Muted, " "+candidate.detail)
		}
	}
	return line.TrimToWidth(width)
}
