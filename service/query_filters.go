package service

import (
	"path"
	"slices"
	"strings"

	"nbscout/store/query"
)

// findFilterTerms returns the terms of q on field that are neither negated nor part of a disjunction.
func findFilterTerms(q *query.Query, field query.Field) []query.Term {
	var terms []query.Term
	for _, clause := range q.Clauses {
		if len(clause) == 1 && clause[0].Field == field && !clause[0].Not {
			terms = append(terms, clause[0])
		}
	}
	return terms
}

// FindFilterValues returns a copy of the values of q's last required filter on field, or nil if it has none.
func FindFilterValues(q *query.Query, field query.Field) []string {
	terms := findFilterTerms(q, field)
	if len(terms) == 0 {
		return nil
	}
	last := terms[len(terms)-1]
	if last.Values == nil {
		return []string{last.Value}
	}
	return slices.Clone(last.Values)
}

// FindFolderFilter returns the value of q's folder: filter if it is an absolute path without wildcards, or else "/".
func FindFolderFilter(q *query.Query) string {
	values := FindFilterValues(q, query.Folder)
	if len(values) > 0 && path.IsAbs(values[0]) && !strings.Contains(values[0], "*") {
		return path.Clean(values[0])
	}
	return "/"
}

// ReplaceFilter returns the text of q with its required filters on field replaced by value, or removed if value is "".
func ReplaceFilter(q *query.Query, field query.Field, value string) string {
	text := q.Text
	for _, term := range slices.Backward(findFilterTerms(q, field)) {
		text = strings.TrimRight(text[:term.Start], " ") + text[term.End:]
	}
	text = strings.TrimSpace(text)
	if value != "" {
		text += " " + query.FormatFilter(string(field), value)
	}
	return strings.TrimSpace(text)
}
