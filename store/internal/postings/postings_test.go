package postings

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"nbscout/store/internal/column"
	"nbscout/store/match"
)

// TestFindContainingMatchesLinearScan uses 40,000 texts, because the store's randomized tests are too small to cover
// multi-byte gaps, multiple gramTables and most window sizes.
func TestFindContainingMatchesLinearScan(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(5, 5))
	allTexts := []string{""}
	for n := range 400 {
		texts := make([]string, 100)
		for i := range texts {
			for range r.IntN(16) {
				texts[i] += fmt.Sprintf("%x%c ", r.IntN(1<<r.IntN(16)), 'g'+rune(r.ExpFloat64()*3))
			}
		}
		if n%199 == 0 {
			texts[0] += strings.Repeat("稀 ", 300)
		}
		allTexts = append(allTexts, texts...)
	}
	columns := map[string][]byte{}
	if err := BuildPostings(columns, "test", allTexts, func(f func() error) error { return f() }); err != nil {
		t.Fatalf("BuildPostings returned error %v", err)
	}
	index := Open(column.NewSetInMemory(columns), "test")
	foldedTexts := make([]string, len(allTexts))
	for i, text := range allTexts {
		foldedTexts[i] = string(match.FoldCase(nil, text))
	}
	grams := []string{"稀", "0", " 1", "FFF"}
	for len(grams) < 40 {
		folded := foldedTexts[r.IntN(len(foldedTexts))]
		if len(folded) > 3 {
			grams = append(grams, folded[r.IntN(len(folded)-2):][:1+r.IntN(3)])
		}
	}
	for _, gram := range grams {
		for _, textCount := range []int{192, 1536, 12288, len(allTexts)} {
			var want []int
			for i, folded := range foldedTexts[:textCount] {
				if strings.Contains(folded, gram) {
					want = append(want, i)
				}
			}
			got := slices.Collect(index.FindContainingTexts(gram, textCount).All())
			if !slices.Equal(got, want) {
				t.Fatalf("FindContaining(%q, %d) returned %d texts, want %d", gram, textCount, len(got), len(want))
			}
		}
	}
}
