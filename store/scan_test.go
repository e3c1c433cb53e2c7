package store

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"nbscout/analysis/refs"
	"nbscout/notebook"
	"nbscout/store/internal/planner"
	"nbscout/store/query"
)

// A model stores the expected contents of an index. Its scan method is the reference implementation of search: it
// reads every cell, and matches with package regexp instead of package match.
type model struct {
	notebooks map[notebook.Address]*notebook.Notebook
	gone      map[notebook.Address]bool
	readers   map[string]map[string][]string
}

func newModel() *model {
	return &model{
		notebooks: map[notebook.Address]*notebook.Notebook{},
		gone:      map[notebook.Address]bool{},
		readers:   map[string]map[string][]string{},
	}
}

func (m *model) listSortedNotebooks() []*notebook.Notebook {
	var notebooks []*notebook.Notebook
	for _, nb := range m.notebooks {
		notebooks = append(notebooks, nb)
	}
	slices.SortFunc(notebooks, func(a, b *notebook.Notebook) int {
		return cmp.Or(b.Modified.Compare(a.Modified), a.Address().Compare(b.Address()))
	})
	return notebooks
}

type scanner struct {
	*model
	q       *query.Query
	regexps map[*query.Term]*regexp.Regexp
}

// scanNotebooks returns the hits as "address#cell", and the number of cells excluded as unknown.
func (m *model) scanNotebooks(q *query.Query) (hits []string, unknownCount int) {
	s := scanner{m, q, map[*query.Term]*regexp.Regexp{}}
	for _, nb := range m.listSortedNotebooks() {
		if m.gone[nb.Address()] && !q.IncludesGone() {
			continue
		}
		for i, v := range s.evaluateCells(nb) {
			switch v {
			case planner.True:
				hits = append(hits, fmt.Sprintf("%s#%d", nb.Address(), i+1))
			case planner.Unknown:
				unknownCount++
			}
		}
	}
	return hits, unknownCount
}

func (s scanner) evaluateCells(nb *notebook.Notebook) []planner.TriState {
	searchesTitles := s.q.HasTerm(func(t query.Term) bool {
		return !t.Not && (t.Field.IsText() || t.Field == query.Title)
	})
	results := make([]planner.TriState, len(nb.Cells))
	var scopedClauses []query.Clause
	for i, c := range nb.Cells {
		results[i] = planner.FromBool(c.Text != "" || searchesTitles && c.Title != "")
		if s.q.ExcludedZones != 0 && !s.q.HasTerm(query.Term.IsPositiveText) && !s.q.HasZone(c.Text, c.Lang) {
			results[i] = planner.False
		}
	}
	for _, clause := range s.q.Clauses {
		if s.q.NotebookScope && slices.ContainsFunc(clause, func(t query.Term) bool { return t.Field.IsText() }) {
			scopedClauses = append(scopedClauses, clause)
			continue
		}
		for i := range nb.Cells {
			clauseResult := planner.False
			for k := range clause {
				clauseResult = max(clauseResult, s.evaluateSignedTerm(&clause[k], nb, i))
			}
			results[i] = min(results[i], clauseResult)
		}
	}
	return s.applyScope(nb, scopedClauses, results)
}

func (s scanner) applyScope(
	nb *notebook.Notebook, scopedClauses []query.Clause, results []planner.TriState,
) []planner.TriState {
	notebookResult, hasMatch := planner.True, make([]bool, len(nb.Cells))
	for _, clause := range scopedClauses {
		clauseResult := planner.False
		for k := range clause {
			t := &clause[k]
			anyCell, allCells := planner.False, planner.True
			for i := range nb.Cells {
				v := s.evaluateSignedTerm(t, nb, i)
				anyCell, allCells = max(anyCell, min(v, results[i])), min(allCells, v)
				hasMatch[i] = hasMatch[i] || t.IsPositiveText() && v == planner.True && results[i] != planner.False
			}
			if t.Not && t.Field.IsText() {
				anyCell = allCells
			}
			clauseResult = max(clauseResult, anyCell)
		}
		notebookResult = min(notebookResult, clauseResult)
	}
	for i := range results {
		results[i] = min(results[i], notebookResult)
		if !hasMatch[i] && slices.Contains(hasMatch, true) {
			results[i] = planner.False
		}
	}
	return results
}

func (s scanner) evaluateSignedTerm(t *query.Term, nb *notebook.Notebook, i int) planner.TriState {
	v := s.evaluateTerm(t, nb, &nb.Cells[i])
	if t.Not {
		return planner.True - v
	}
	return v
}

func (s scanner) evaluateTerm(t *query.Term, nb *notebook.Notebook, c *notebook.Cell) planner.TriState {
	evaluateDate := func(date time.Time) planner.TriState {
		if date.IsZero() {
			return planner.Unknown
		}
		return planner.FromBool(t.ContainsTime(date))
	}
	containsMatch := func(text string) bool { return len(s.findMatchOffsets(t, text)) > 0 }
	switch t.Field {
	case query.Lang:
		return planner.FromBool(slices.Contains(t.Values, c.Lang))
	case query.NotebookLang:
		return planner.FromBool(slices.Contains(t.Values, nb.Lang))
	case query.Source:
		return planner.FromBool(slices.Contains(t.Values, nb.Source))
	case query.Folder:
		return planner.FromBool(s.isInFolder(t.Value, nb.Path))
	case query.Path:
		return planner.FromBool(containsMatch(nb.Path))
	case query.Name:
		return planner.FromBool(containsMatch(nb.Name))
	case query.Title:
		return planner.FromBool(containsMatch(c.Title))
	case query.User:
		return planner.FromBool(containsMatch(c.Editor) || containsMatch(notebook.FindOwner(nb.Path)))
	case query.Ran:
		return evaluateDate(c.Ran)
	case query.Modified:
		return evaluateDate(nb.Modified)
	case query.After, query.Before:
		return evaluateDate(slices.MaxFunc([]time.Time{c.Ran, nb.Modified}, time.Time.Compare))
	case query.Is:
		return planner.FromBool(s.gone[nb.Address()])
	case query.ReadableBy:
		// Only the source "prod" has group data.
		readers, known := s.readers[nb.Source][nb.Path]
		if known && (nb.Source == "prod" || slices.Contains(readers, t.Value)) {
			return planner.FromBool(slices.Contains(readers, t.Value))
		}
		return planner.Unknown
	}
	return planner.FromBool(s.q.ExcludedZones&query.Prose == 0 && containsMatch(c.Title) ||
		slices.ContainsFunc(s.findMatchOffsets(t, c.Text), func(offset int) bool {
			return s.q.ExcludedZones&findZone(&notebook.Cell{Lang: c.Lang, Text: normalizeForTerm(t, c.Text)}, offset) == 0
		}))
}

func findZone(c *notebook.Cell, offset int) query.Zone {
	containsOffset := func(span [2]int) bool { return span[0] <= offset && offset < span[1] }
	switch {
	case c.Lang == notebook.Markdown:
		return query.Prose
	case slices.ContainsFunc(refs.FindComments(c.Lang, c.Text), containsOffset):
		return query.Comment
	}
	return query.Code
}

func (s scanner) isInFolder(folder, notebookPath string) bool {
	if !strings.HasPrefix(folder, "/") {
		folder = "/**/" + folder
	}
	folder, notebookPath = norm.NFC.String(folder), norm.NFC.String(notebookPath)
	if !s.q.MatchCase {
		folder, notebookPath = strings.ToLower(folder), strings.ToLower(notebookPath)
	}
	return doublestar.MatchUnvalidated(path.Join(folder, "**/*"), notebookPath)
}

var (
	spaceRun = regexp.MustCompile(`[\s\pZ]+`)
	wordRune = regexp.MustCompile(`^[\pL\p{Nd}_]{2}$`)
)

// normalizeForTerm returns text in the form that t is matched against: NFC, or as stored for an ASCII pattern.
func normalizeForTerm(t *query.Term, text string) string {
	isASCII := len(t.Value) == len([]rune(t.Value))
	if isASCII && (t.Field == query.Regexp || t.Field == query.Glob && !strings.Contains(t.Value, "?")) {
		return text
	}
	return norm.NFC.String(text)
}

// findMatchOffsets returns the start offset of each match of t in normalizeForTerm(t, text).
func (s scanner) findMatchOffsets(t *query.Term, text string) (offsets []int) {
	text, value := normalizeForTerm(t, text), norm.NFC.String(t.Value)
	re := s.regexps[t]
	if re == nil {
		expr := strings.NewReplacer(`"`, `["']`, `'`, `["']`).Replace(regexp.QuoteMeta(value))
		switch t.Field {
		case query.Regexp:
			expr = value
		case query.Glob:
			expr = strings.NewReplacer(`\*`, `[^\s\pZ]*`, `\?`, `.`).Replace(expr)
		default:
			expr = spaceRun.ReplaceAllLiteralString(expr, spaceRun.String())
		}
		flags := "(?mi)"
		if s.q.MatchCase {
			flags = "(?m)"
		}
		re = regexp.MustCompile(flags + expr)
		s.regexps[t] = re
	}
	if t.Field != query.Word {
		for _, span := range re.FindAllStringIndex(text, -1) {
			if text != "" {
				offsets = append(offsets, span[0])
			}
		}
		return offsets
	}
	isInsideWord := func(offset int) bool {
		before, after := []rune(" "+text[:offset]), []rune(text[offset:]+" ")
		return wordRune.MatchString(string(before[len(before)-1]) + string(after[0]))
	}
	for offset := range text {
		span := re.FindStringIndex(text[offset:])
		if span != nil && span[0] == 0 && !isInsideWord(offset) && !isInsideWord(offset+span[1]) {
			offsets = append(offsets, offset)
		}
	}
	return offsets
}
