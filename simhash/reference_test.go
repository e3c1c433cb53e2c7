package simhash

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"nbscout/notebook"
)

// This file is the reference implementation of clone detection, with strings as shingles and no hashing.

var referenceTokenRegexp = regexp.MustCompile(`[\pL\p{Nd}_]+`)

func computeReferenceShingles(nb *notebook.Notebook, ngram int) map[string]bool {
	var tokens []string
	for _, c := range nb.Cells {
		if c.Lang != notebook.Markdown {
			_, code := notebook.SplitMagic(c.Text)
			for _, token := range referenceTokenRegexp.FindAllString(code, -1) {
				tokens = append(tokens, strings.ToLower(token))
			}
		}
	}
	set := map[string]bool{}
	for i := 0; i+ngram <= len(tokens); i++ {
		set[strings.Join(tokens[i:i+ngram], " ")] = true
	}
	return set
}

// findReferencePairs returns the distance of every pair within p.Distance, keyed with the lower index first.
func findReferencePairs(c *memoryCorpus, p Params) map[[2]int32]float64 {
	docsByShingle := map[string][]int32{}
	for doc, nb := range c.notebooks {
		for shingle := range computeReferenceShingles(nb, p.NGram) {
			docsByShingle[shingle] = append(docsByShingle[shingle], int32(doc))
		}
	}
	n := c.Len()
	sizes, shared := make([]int, n), make([]int32, n*n)
	for _, docs := range docsByShingle {
		if len(docs) < p.MinDocFreq {
			continue
		}
		for i, a := range docs {
			sizes[a]++
			for _, b := range docs[i+1:] {
				shared[int(a)*n+int(b)]++
			}
		}
	}
	pairs := map[[2]int32]float64{}
	for a := range n {
		for b := a + 1; b < n; b++ {
			intersection := int(shared[a*n+b])
			union := sizes[a] + sizes[b] - intersection
			if d := float64(union-intersection) / float64(union); sizes[a] > 0 && sizes[b] > 0 && d <= p.Distance {
				pairs[[2]int32{int32(a), int32(b)}] = d
			}
		}
	}
	return pairs
}

// findReferenceFamilies returns the connected components of pairs, in the order of Table.ListFamilies.
func findReferenceFamilies(n int, pairs map[[2]int32]float64) [][]int32 {
	least := make([]int32, n)
	for i := range least {
		least[i] = int32(i)
	}
	for changed := true; changed; {
		changed = false
		for p := range pairs {
			if a, b := least[p[0]], least[p[1]]; a != b {
				least[p[0]], least[p[1]], changed = min(a, b), min(a, b), true
			}
		}
	}
	groups := make([][]int32, n)
	for doc, first := range least {
		groups[first] = append(groups[first], int32(doc))
	}
	return slices.DeleteFunc(groups, func(g []int32) bool { return len(g) < 2 })
}

type memoryCorpus struct {
	notebooks []*notebook.Notebook
	reads     atomic.Int64
}

func (c *memoryCorpus) Len() int                     { return len(c.notebooks) }
func (c *memoryCorpus) Name(doc int) (string, error) { return c.notebooks[doc].Path, nil }

func (c *memoryCorpus) Cells(doc int, visit func(lang, text string)) error {
	c.reads.Add(1)
	for _, cell := range c.notebooks[doc].Cells {
		visit(cell.Lang, cell.Text)
	}
	return nil
}

func newCodeNotebook(path string, cells ...string) *notebook.Notebook {
	nb := &notebook.Notebook{Path: path}
	for _, text := range cells {
		nb.Cells = append(nb.Cells, notebook.Cell{Lang: notebook.Python, Text: text})
	}
	return nb
}

func newMemoryCorpus(texts ...string) *memoryCorpus {
	c := &memoryCorpus{}
	for i, text := range texts {
		c.notebooks = append(c.notebooks, newCodeNotebook(fmt.Sprintf("/%05d", i), text))
	}
	return c
}

// generateTokens returns the tokens numbered from..to-1.
func generateTokens(prefix string, from, to int) string {
	var b strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&b, "%s%d ", prefix, i)
	}
	return b.String()
}

// generateVariant returns a new random text, or an edited copy of one of texts.
func generateVariant(r *rand.Rand, texts []string) string {
	if len(texts) == 0 || r.IntN(8) == 0 {
		return generateTokens(fmt.Sprint("w", r.IntN(1000), "_"), 0, r.IntN(120))
	}
	tokens := strings.Fields(texts[r.IntN(len(texts))])
	for range r.IntN(4) {
		index := r.IntN(len(tokens) + 1)
		tokens = slices.Replace(tokens, index, min(index+r.IntN(3), len(tokens)), fmt.Sprint("edit", r.IntN(50)))
	}
	return strings.Join(tokens, " ")
}

func buildTable(t testing.TB, c Corpus, p Params) (*Finder, *Table) {
	t.Helper()
	f, err := NewFinder(t.Context(), c, p, nil)
	if err != nil {
		t.Fatal(err)
	}
	table, err := f.BuildTable(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return f, table
}

func collectPairs(t testing.TB, f *Finder, table *Table) map[[2]int32]float64 {
	t.Helper()
	pairs := map[[2]int32]float64{}
	for _, members := range table.ListFamilies() {
		for p, err := range f.IteratePairs(t.Context(), table.Signatures, members) {
			if _, isDuplicate := pairs[[2]int32{p.A, p.B}]; err != nil || isDuplicate {
				t.Fatalf("IteratePairs yielded pair %v: isDuplicate = %v, error = %v; expected false and nil",
					p, isDuplicate, err)
			}
			pairs[[2]int32{p.A, p.B}] = p.Distance
		}
	}
	return pairs
}
