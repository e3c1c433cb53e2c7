package planner

import (
	"nbscout/store/internal/bitset"
	"nbscout/store/internal/postings"
	"nbscout/store/internal/segment"
	"nbscout/store/match"
)

// A textMatcher determines which texts match pattern, and caches the result so that it reads each text at most once.
type textMatcher struct {
	segment    *segment.Segment
	pattern    *match.Pattern
	candidates bitset.Set // a text is removed when its verification fails
	confirmed  bitset.Set
}

func newTextMatcher(w window, pattern *match.Pattern, cost postings.VerificationCost) *textMatcher {
	candidates := w.segment.TextPostings.FindCandidates(pattern.Required, w.textCount, cost)
	m := &textMatcher{segment: w.segment, pattern: pattern, candidates: candidates, confirmed: candidates}
	m.candidates.Remove(0) // text 0 is the empty text, which never matches
	if !pattern.Exact || len(pattern.Required.Text) > 3 {
		m.confirmed = bitset.New(w.textCount)
	} else if pattern.ExactUnless != "" && w.segment.TextPostings.HasPrefix(pattern.ExactUnless) {
		m.confirmed = w.segment.TextPostings.FindContainingTexts(pattern.ExactUnless, w.textCount)
		for i, uncertain := range m.confirmed {
			m.confirmed[i] = m.candidates[i] &^ uncertain
		}
	}
	return m
}

func (m *textMatcher) matchesText(text uint32) bool {
	return m.candidates.Has(int(text)) && (m.confirmed.Has(int(text)) || m.verifyText(int(text)))
}

func (m *textMatcher) verifyText(text int) bool {
	if m.pattern.Match(m.segment.Text(text)) {
		m.confirmed.AddAtomic(text)
		return true
	}
	m.candidates.RemoveAtomic(text)
	return false
}
