package service

import (
	"slices"
	"strings"
	"time"

	"nbscout/store/query"
)

// A FixSet is the set of indexed notebooks that contain a fix. It is nil if no fix was specified.
type FixSet map[ID]bool

// A FixCount is the number of notebooks that have a fix, and the number that lack it.
type FixCount struct{ Have, Lack int }

func (c *FixCount) addNotebook(hasFix bool) {
	if hasFix {
		c.Have++
	} else {
		c.Lack++
	}
}

// ParseFix returns the phrase query for text, which ignores case and whitespace. It returns nil if text is blank.
func ParseFix(text string) (*query.Query, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, nil
	}
	return query.Parse(query.QuotePhrase(text), time.Time{}) // a phrase has no relative date
}

// ExtractFix returns the text and reference clauses of q, or nil if it has none. The other filters of a search
// select one copy, so every other copy would appear to lack the fix.
func ExtractFix(q *query.Query) *query.Query {
	isMetadataFilter := func(t query.Term) bool { return !t.Field.IsText() && !t.Field.IsReference() }
	fix := &query.Query{MatchCase: q.MatchCase, NotebookScope: q.NotebookScope, ExcludedZones: q.ExcludedZones}
	var clauseTexts []string
	for _, clause := range q.Clauses {
		if !slices.ContainsFunc(clause, isMetadataFilter) {
			fix.Clauses = append(fix.Clauses, clause)
			clauseTexts = append(clauseTexts, q.Text[clause[0].Start:clause[len(clause)-1].End])
		}
	}
	if clauseTexts == nil {
		return nil
	}
	fix.Text = strings.Join(clauseTexts, " ")
	return fix
}
