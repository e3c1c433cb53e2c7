package store

import (
	"context"

	"nbscout/notebook"
	"nbscout/store/internal/planner"
	"nbscout/store/query"
)

// FindByName returns up to limit notebooks, in result order, whose name matches the text terms of q and which pass its
// notebook filters. An empty q matches every notebook. Any other q matches none if it has no positive text term, or if
// it has a cell filter.
func (s *Snapshot) FindByName(ctx context.Context, q *query.Query, limit int) ([]Info, error) {
	return s.readValue(func() (infos []Info, _ error) {
		docs, err := planner.FindByName(ctx, s.newPlannerInput(), q, limit)
		for _, doc := range docs {
			infos = append(infos, ReadInfo(doc))
		}
		return infos, err
	})
}

// CorrectSpelling returns the most frequent string in the index at edit distance 1 from word. It returns "" if there
// is none, if the index contains word, or if the length of word is outside [minLength, maxLength].
func (s *Snapshot) CorrectSpelling(ctx context.Context, word string) (string, error) {
	const minLength, maxLength = 4, 64
	length := len([]rune(word))
	if length < minLength || length > maxLength {
		return "", nil
	}
	word = notebook.Normalize(word)
	return s.readValue(func() (string, error) { return planner.CorrectSpelling(ctx, s.segments, word) })
}
