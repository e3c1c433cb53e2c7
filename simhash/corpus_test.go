package simhash

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"nbscout/notebook/format"
)

// loadRealCorpus reads the notebooks in the directory tree $NBSCOUT_CORPUS.
func loadRealCorpus(t testing.TB) *memoryCorpus {
	root := os.Getenv("NBSCOUT_CORPUS")
	if root == "" {
		t.Skip("NBSCOUT_CORPUS is not set; set it to a directory of notebooks")
	}
	c := &memoryCorpus{}
	err := filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && format.IsCandidate(file) {
			result, _ := format.ReadFile(file, file) // a malformed file yields no notebooks
			c.notebooks = append(c.notebooks, result.Notebooks...)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestRecallOnCorpus(t *testing.T) {
	c := loadRealCorpus(t)
	expectedPairs := findReferencePairs(c, Params{0.5, Defaults.NGram, 1})
	for _, distance := range []float64{0.1, 0.25, 0.5} {
		f, table := buildTable(t, c, Params{distance, Defaults.NGram, 1})
		found, total := collectPairs(t, f, table), 0
		for pair, got := range found {
			if want, ok := expectedPairs[pair]; !ok || got != want || got > distance {
				t.Errorf("distance between %s and %s = %v, expected the reference distance %v and at most %v",
					c.notebooks[pair[0]].Path, c.notebooks[pair[1]].Path, got, want, distance)
			}
		}
		for _, d := range expectedPairs {
			if d <= distance {
				total++
			}
		}
		t.Logf("notebook count = %d, distance = %v, recall = %d/%d, family count = %d",
			c.Len(), distance, len(found), total, len(table.ListFamilies()))
		if len(found)*1000 < total*999 {
			t.Errorf("recall at distance %v = %d/%d, expected at least 99.9%%", distance, len(found), total)
		}
	}
}

func BenchmarkBuild(b *testing.B) {
	c := loadRealCorpus(b)
	for _, p := range []Params{Defaults, {0.5, 5, 1}, {0.9, 5, 1}, {0.25, 5, 2}} {
		b.Run(fmt.Sprintf("distance=%v,min-doc-freq=%d", p.Distance, p.MinDocFreq), func(b *testing.B) {
			for b.Loop() {
				buildTable(b, c, p)
			}
		})
	}
}
