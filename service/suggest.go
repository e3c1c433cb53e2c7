package service

import (
	"context"
	"slices"
	"strings"
	"time"

	"nbscout/store/query"
)

// A QuerySuggestion is an alternative to a query without hits, and the number of cells that it matches.
type QuerySuggestion struct {
	Query string
	Cells int
}

// SuggestQueries evaluates variants of q, which has no hits, and returns those that have some.
func (s Search) SuggestQueries(ctx context.Context, q *query.Query, now time.Time) ([]QuerySuggestion, error) {
	rewrites := []string{s.correctTypos(ctx, q), q.RewriteText(convertReferenceToText), q.Text + " is:gone"}
	seen := map[string]bool{q.String(): true}
	var suggestions []QuerySuggestion
	for _, text := range slices.Concat(query.ListAlternatives(q.Text), rewrites, omitEachClause(q)) {
		variant, err := query.Parse(text, now)
		if err != nil || seen[variant.String()] {
			continue
		}
		seen[variant.String()] = true
		result, err := s.FindAllHits(ctx, variant)
		if err != nil {
			return nil, err
		}
		if result.Cells > 0 {
			suggestions = append(suggestions, QuerySuggestion{Query: text, Cells: result.Cells})
		}
	}
	return suggestions, nil
}

// correctTypos returns the text of q with each word that is absent from the index replaced by a similar indexed word.
func (s Search) correctTypos(ctx context.Context, q *query.Query) string {
	return q.RewriteText(func(term query.Term) query.Term {
		if !term.IsPositiveText() || term.Field != query.Text && term.Field != query.Word {
			return term
		}
		correction, err := s.snapshot.index.CorrectSpelling(ctx, term.Value)
		if err == nil && correction != "" {
			term.Value = correction
		}
		return term
	})
}

// convertReferenceToText turns a reference filter into a text term, which also matches a dynamically built name.
func convertReferenceToText(term query.Term) query.Term {
	if term.Field.IsReference() && term.Field != query.Has && !term.Not {
		term.Field = query.Text
	}
	return term
}

// omitEachClause returns the text of q without each clause in turn, to identify the clause that excludes every hit.
func omitEachClause(q *query.Query) []string {
	const maxClauses = 6 // a longer query is usually pasted code, and each clause costs one search
	if len(q.Clauses) < 2 || len(q.Clauses) > maxClauses {
		return nil
	}
	var texts []string
	for _, clause := range slices.Backward(q.Clauses) {
		before, after := q.Text[:clause[0].Start], q.Text[clause[len(clause)-1].End:]
		texts = append(texts, strings.TrimSpace(strings.TrimRight(before, " ")+after))
	}
	return texts
}
