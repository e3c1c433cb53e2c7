package store

import (
	"slices"
	"testing"

	"nbscout/store/query"
)

func TestFindByNameMatchesReferenceScan(t *testing.T) {
	t.Parallel()
	dir, m := buildCorruptionFixture(t)
	s := openTestSnapshot(t, dir)
	for _, text := range []string{
		"o", "ers1", "ÉTÉ2", "word:other", "word:orders1", "re:^o", "er -other", "orders | été", "1o", "zz",
	} {
		q := parseTestQuery(t, text)
		var got, want []string
		for _, nb := range m.listSortedNotebooks() {
			if !slices.ContainsFunc(q.Clauses, func(c query.Clause) bool {
				return !slices.ContainsFunc(c, func(t query.Term) bool { return t.Pattern.Match(nb.Name) != t.Not })
			}) {
				want = append(want, nb.Address().String())
			}
		}
		found, err := s.FindByName(t.Context(), q, 1000)
		requireNoError(t, err)
		for _, info := range found {
			got = append(got, info.String())
		}
		if !slices.Equal(got, want) {
			t.Errorf("FindByName(%q) = %v, want %v", text, got, want)
		}
	}
}
