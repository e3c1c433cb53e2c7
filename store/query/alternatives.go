package query

import (
	"slices"
	"strings"
	"time"
)

// ListAlternatives returns alternative interpretations of text as queries, most likely first: with typographic
// characters replaced, with * as a wildcard, as one phrase, and with notebook scope.
func ListAlternatives(text string) []string {
	text = strings.TrimSpace(text)
	q, err := Parse(text, time.Now())
	alternatives := listPlainAlternatives(q)
	glob := q.RewriteText(convertStarsToGlob)
	if glob != q.String() {
		alternatives = append(alternatives, glob)
	}
	// Suggest a phrase only if part of text was parsed as an operator or a filter.
	hasSyntax := slices.ContainsFunc(q.Tokens, func(t Token) bool { return t.Kind != TokenTerm })
	isSinglePhrase := err == nil && len(q.Tokens) == 1 && q.Tokens[0].Kind == TokenPhrase
	if (err != nil || hasSyntax) && !isSinglePhrase {
		alternatives = append(alternatives, QuotePhrase(text))
	}
	termCount := 0
	for _, clause := range q.Clauses {
		if clause[0].Field.IsText() || clause[0].Field.IsReference() {
			termCount++
		}
	}
	if err == nil && !q.NotebookScope && (termCount > 1 || q.HasOnlyNegatedText()) {
		alternatives = append(alternatives, text+" scope:notebook")
	}
	return alternatives
}

func convertStarsToGlob(t Term) Term {
	if t.Field == Text && strings.Contains(t.Value, "*") && strings.Trim(t.Value, "*") != "" {
		t.Field = Glob
	}
	return t
}

// RewriteText returns the text of the query with each term replaced by the result of change for that term.
func (q *Query) RewriteText(change func(Term) Term) string {
	changed := *q
	changed.Clauses = make([]Clause, len(q.Clauses))
	for i, clause := range q.Clauses {
		for _, t := range clause {
			changed.Clauses[i] = append(changed.Clauses[i], change(t))
		}
	}
	return changed.String()
}
