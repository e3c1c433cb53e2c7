package service

import (
	"context"
	"slices"
	"strings"

	"nbscout/notebook"
)

// maxHistoryQueryBytes is the maximum length of a stored query, so that a pasted cell is not stored.
const maxHistoryQueryBytes = 1000

// ListHistory returns the stored queries, oldest first.
func (svc *Service) ListHistory() []string { return svc.home.ReadHistory() }

// FilterHistory returns the queries that contain every word of text, ignoring case, in reverse order.
func FilterHistory(queries []string, text string) []string {
	words := strings.Fields(notebook.FoldName(text))
	var matches []string
	for _, query := range slices.Backward(queries) {
		folded := notebook.FoldName(query)
		isMissing := func(word string) bool { return !strings.Contains(folded, word) }
		if !slices.ContainsFunc(words, isMissing) {
			matches = append(matches, query)
		}
	}
	return matches
}

// AddHistory stores query, unless it reveals a secret. It also removes the stored queries that reveal one.
func (svc *Service) AddHistory(query string) error {
	query = strings.TrimSpace(query)
	if query == "" || len(query) > maxHistoryQueryBytes {
		return nil
	}
	// The TUI stores its last query after its context is cancelled.
	masker, err := svc.sources.LoadMasker(context.Background())
	if err != nil || masker.RevealsSecret(query) {
		return err
	}
	queries := slices.DeleteFunc(svc.ListHistory(), func(q string) bool { return q == query || masker.RevealsSecret(q) })
	return svc.home.WriteHistory(append(queries, query))
}
