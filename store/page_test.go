package store

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"nbscout/notebook"
	"nbscout/store/internal/planner"
	"nbscout/store/internal/postings"
)

// A file name in Latin-1 can contain bytes that the postings reserve.
func TestPathFilterMatchesValidAndInvalidUTF8Paths(t *testing.T) {
	t.Parallel()
	w := newTestWriter(t)
	for _, address := range []string{"p:/ab\xff", "p:/abc"} {
		requireNoError(t, w.Put(newTestNotebook(address, "x"), Origin{}))
	}
	requireNoError(t, w.FinishSync(t.Context()))
	got, want := searchAndFormat(t, openTestSnapshot(t, w.disk.dir), "path:ab"), "p:/abc#1 p:/ab\xff#1"
	if got != want {
		t.Errorf("query path:ab: hits = %q, want %q", got, want)
	}
}

// The random histories are too small to plan the windows of several segments in parallel, and have few texts that only
// a Bloom filter excludes.
func TestPageMatchesReferenceScanOnLargeSegments(t *testing.T) {
	t.Parallel()
	g, m, w := generator{rand.New(rand.NewPCG(9, 9))}, newModel(), newTestWriter(t)
	generateWord := func() string { return fmt.Sprintf("%o", 0o100+g.IntN(1<<(6+g.IntN(12)))) }
	for segment := range 3 {
		for n := range 150 {
			texts := make([]string, 50)
			for i := range texts {
				words := make([]string, 3+postings.MinBloomTextSize/4*(g.IntN(50)/49))
				for j := range words {
					words[j] = generateWord()
				}
				texts[i] = strings.Join(words, " ")
			}
			nb := newTestNotebook(fmt.Sprintf("p:/%s/%d-%d", generateWord(), segment, n), texts...)
			nb.Lang, nb.Modified = notebook.Python, g.generateDate()
			m.notebooks[nb.Address()] = nb
			requireNoError(t, w.Put(nb, Origin{}))
		}
		requireNoError(t, w.Commit(t.Context()))
	}
	s := openTestSnapshot(t, w.disk.dir)
	if len(s.segments) != 3 || s.segments[0].TextCount*planner.WindowGrowth < 2*planner.ParallelPlanThreshold {
		t.Fatalf("segment count = %d, segments[0].TextCount = %d; want 3 segments large enough for parallel planning",
			len(s.segments), s.segments[0].TextCount)
	}
	for range 4 {
		for _, query := range []string{
			generateWord(),
			`"` + generateWord() + " " + generateWord()[:2] + `"`,
			"12 path:" + generateWord(),
			generateWord() + " | " + generateWord() + " -folder:/100",
		} {
			checkQuery(t, s, m, query)
		}
	}
}
