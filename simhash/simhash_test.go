package simhash

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"nbscout/notebook"
)

func TestShinglesDependOnlyOnCodeTokens(t *testing.T) {
	want := ComputeShingles(newCodeNotebook("/a", "select größe_1 from 表 t"), 2)
	same := newCodeNotebook("/b", "%sql\nSELECT (GRÖßE_1)", "", "%md ignored", "%run FROM→表.t;")
	same.Cells[2].Lang = notebook.Markdown
	if got := ComputeShingles(same, 2); len(want) != 4 || !slices.Equal(got, want) {
		t.Errorf("shingles with different case, punctuation, magics and cell boundaries = %v, expected the 4 shingles %v",
			got, want)
	}
	short := ComputeShingles(newCodeNotebook("/c", "a b c d"), 5)
	if len(short) != 0 || ComputeDistance(short, short) != 1 {
		t.Errorf("notebook with fewer than ngram tokens: shingle count = %d, distance = %v; expected 0 and 1",
			len(short), ComputeDistance(short, short))
	}
}

func FuzzDistance(f *testing.F) {
	f.Add("a b c d e f", "A,b;c d e g", uint8(2))
	f.Add("%sql İ ǅ x\xff y ٣", "%%x i ǆ x y ٣ ²", uint8(0))
	f.Add("Sixteen_bytes_16 sixteen_bytes_16x `@[{/:^ Ⱥ_A_long_token_of_over_thirty_two_bytes_é1 \x7f",
		"SIXTEEN_BYTES_16\x00ⱥ_a_long_token_of_over_thirty_two_bytes_É1", uint8(0))
	f.Add("a a a a a a b a a", "a a a b", uint8(1))
	f.Fuzz(func(t *testing.T, a, b string, n uint8) {
		c, ngram := newMemoryCorpus(a, b), int(n%6)+1
		x, y := ComputeShingles(c.notebooks[0], ngram), ComputeShingles(c.notebooks[1], ngram)
		want, ok := findReferencePairs(c, Params{1, ngram, 1})[[2]int32{0, 1}]
		if !ok {
			want = 1
		}
		got := ComputeDistance(x, y)
		if got != want || len(x) != len(computeReferenceShingles(c.notebooks[0], ngram)) || !slices.IsSorted(x) {
			t.Errorf("distance = %v, shingles = %v; expected distance %v and %d sorted shingles",
				got, x, want, len(computeReferenceShingles(c.notebooks[0], ngram)))
		}
	})
}

func TestCountEqualBytesCountsEveryIndex(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var a, b Signature
	for i, index := range r.Perm(SignatureSize) {
		b[index] = byte(1 + r.IntN(255))
		if got := a.countEqualBytes(&b); got != SignatureSize-1-i {
			t.Fatalf("countEqualBytes after %d byte changes = %d, expected %d", i+1, got, SignatureSize-1-i)
		}
	}
}

// Pairs at exactly the requested distance have the lowest recall, which must not depend on the notebook's length.
func TestRecallAtTheThreshold(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for _, distance := range []float64{0.1, 0.25, 0.5, 0.8} {
		b := chooseBands(distance)
		for _, union := range []int{2, 4, 10, 20, 100, 300, 1000} {
			differenceSize := int(distance * float64(union))
			if float64(differenceSize)/float64(union) != distance {
				continue
			}
			const trials = 3000
			missed, shingles := 0, make([]uint64, union)
			for range trials {
				for i := range shingles {
					shingles[i] = r.Uint64()
				}
				var x, y Signature
				x.computeMinHash(shingles[differenceSize/2:])
				y.computeMinHash(shingles[:union-(differenceSize+1)/2])
				if !b.isCandidatePair(&x, &y) {
					missed++
				}
			}
			if missed > trials/1000 {
				t.Errorf("distance %v, union size %d: false negative rate = %d/%d, expected at most 0.1%%",
					distance, union, missed, trials)
			}
		}
	}
}

func TestFinderMatchesReference(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	var texts []string
	for range 300 {
		texts = append(texts, generateVariant(r, texts))
	}
	c := newMemoryCorpus(texts...)
	for _, p := range []Params{
		Defaults, {0, 5, 1}, {0.1, 5, 1}, {0.5, 5, 1}, {0.9, 5, 1}, {1, 5, 1},
		{0.25, 1, 1}, {0.25, 9, 1}, {0.25, 5, 3}, {0.1, 3, 400},
	} {
		f, table := buildTable(t, c, p)
		want := findReferencePairs(c, p)
		if got := collectPairs(t, f, table); !maps.Equal(got, want) {
			t.Errorf("Params %+v: pair count = %d, expected the %d reference pairs with equal distances",
				p, len(got), len(want))
		}
		if got, want := table.ListFamilies(),
			findReferenceFamilies(c.Len(), want); !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("Params %+v: ListFamilies() = %v, expected %v", p, got, want)
		}
		regrouped, err := f.RegroupSignatures(t.Context(), table.Signatures)
		if err != nil || !reflect.DeepEqual(regrouped, table) {
			t.Errorf("Params %+v: RegroupSignatures error = %v, equal to BuildTable result = %v; expected nil and true",
				p, err, reflect.DeepEqual(regrouped, table))
		}
	}
	checkCentres(t, c)
}

func checkCentres(t *testing.T, c *memoryCorpus) {
	t.Helper()
	_, table := buildTable(t, c, Defaults)
	all := findReferencePairs(c, Params{1, Defaults.NGram, 1})
	distance := func(a, b int32) float64 { return all[[2]int32{min(a, b), max(a, b)}] }
	for _, members := range table.ListFamilies() {
		centre, totals := table.Centres[members[0]], map[int32]float64{}
		for _, a := range members {
			if table.Distances[a] != distance(a, centre) {
				t.Errorf("Distances[%d] = %v, expected %v", a, table.Distances[a], distance(a, centre))
			}
			for _, b := range members {
				totals[a] += distance(a, b)
			}
		}
		least := slices.Min(slices.Collect(maps.Values(totals)))
		if len(members) <= centreSampleSize && totals[centre] > least+1e-9 {
			t.Errorf("total distance from centre %d to members %v = %v, expected the minimum %v",
				centre, members, totals[centre], least)
		}
	}
}

func TestUpdateEqualsBuild(t *testing.T) {
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 4))
		var texts []string
		c, table, serial := newMemoryCorpus(), &Table{}, 0
		for step := range 25 {
			next := newMemoryCorpus()
			var oldRows []int32
			for _, doc := range r.Perm(c.Len()) {
				if r.IntN(3+int(seed)*4) > 0 {
					next.notebooks, oldRows = append(next.notebooks, c.notebooks[doc]), append(oldRows, int32(doc))
				}
			}
			for range r.IntN(14) {
				texts = append(texts, generateVariant(r, texts))
				serial++
				index := r.IntN(len(oldRows) + 1)
				added := newCodeNotebook(fmt.Sprint("/", serial), texts[len(texts)-1])
				next.notebooks = slices.Insert(next.notebooks, index, added)
				oldRows = slices.Insert(oldRows, index, None)
			}
			f, rebuilt := buildTable(t, next, Defaults)
			updated, err := f.UpdateTable(t.Context(), table, oldRows)
			if err != nil || !reflect.DeepEqual(updated, rebuilt) {
				t.Fatalf("seed %d, step %d: UpdateTable error = %v, equal to BuildTable result = %v; expected nil and true",
					seed, step, err, reflect.DeepEqual(updated, rebuilt))
			}
			c, table = next, updated
		}
	}
}

func TestRemovalSplitsFamilyWithoutReadingOthers(t *testing.T) {
	c := newMemoryCorpus(
		generateTokens("a", 0, 100), generateTokens("a", 10, 110), generateTokens("a", 20, 120),
		generateTokens("a", 30, 130), generateTokens("a", 40, 140),
		generateTokens("b", 0, 50), generateTokens("b", 0, 51),
	)
	_, table := buildTable(t, c, Defaults)
	if got := fmt.Sprint(table.ListFamilies(), table.Centres[0]); got != "[[0 1 2 3 4] [5 6]] 2" {
		t.Fatalf("ListFamilies() and Centres[0] = %s, expected [[0 1 2 3 4] [5 6]] 2", got)
	}
	rest := &memoryCorpus{notebooks: slices.Delete(c.notebooks, 2, 3)}
	f, _ := buildTable(t, rest, Defaults)
	rest.reads.Store(0)
	table, err := f.UpdateTable(t.Context(), table, []int32{0, 1, 3, 4, 5, 6})
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(table.ListFamilies()); got != "[[0 1] [2 3] [4 5]]" || rest.reads.Load() != 4 {
		t.Errorf("ListFamilies() = %s, read count = %d; expected [[0 1] [2 3] [4 5]] and 4", got, rest.reads.Load())
	}
}

// generateFromTemplate returns n texts of tokenCount template tokens, each with its own table name inserted
// substitutionCount times.
func generateFromTemplate(n, tokenCount, substitutionCount int) []string {
	texts := make([]string, n)
	for i := range texts {
		for part := range substitutionCount + 1 {
			if part > 0 {
				texts[i] += fmt.Sprint("table_", i, " ")
			}
			texts[i] += generateTokens("t", tokenCount*part/(substitutionCount+1), tokenCount*(part+1)/(substitutionCount+1))
		}
	}
	return texts
}

func TestLargeFamiliesAreNotQuadratic(t *testing.T) {
	const n = 10000
	for name, tc := range map[string]struct {
		texts    []string
		families int
	}{
		"identical":   {generateFromTemplate(n, 60, 0), 1},
		"templated":   {generateFromTemplate(n, 60, 1), 1},
		"near misses": {generateFromTemplate(n, 60, 2), 0},
		"two templates": {slices.Concat(generateFromTemplate(n/2, 100, 1), func() []string {
			texts := generateFromTemplate(n/2, 100, 1)
			for i := range texts {
				texts[i] += generateTokens("more", 0, 36)
			}
			return texts
		}()), 2},
	} {
		f, table := buildTable(t, newMemoryCorpus(tc.texts...), Defaults)
		families := table.ListFamilies()
		if len(families) != tc.families || len(slices.Concat(families...)) != n*min(tc.families, 1) {
			t.Errorf("case %q: family count = %d, member count = %d; expected %d and %d",
				name, len(families), len(slices.Concat(families...)), tc.families, n*min(tc.families, 1))
		}
		if comparisonCount := f.comparisonCount.Load(); comparisonCount > (prefixFilterThreshold+2)*n {
			t.Errorf("case %q: comparisonCount = %d, expected at most %d", name, comparisonCount, (prefixFilterThreshold+2)*n)
		}
	}
}

func TestPrefixFilterHasNoFalseNegatives(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	texts := generateFromTemplate(400, 60, 2)
	for range 200 {
		texts = append(texts, generateVariant(r, texts))
	}
	c := newMemoryCorpus(texts...)
	f, table := buildTable(t, c, Defaults)
	got, want := table.ListFamilies(), findReferenceFamilies(c.Len(), findReferencePairs(c, Defaults))
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("ListFamilies() = %v, expected %v", got, want)
	}
	comparisonCount := f.comparisonCount.Load()
	if comparisonCount < prefixFilterThreshold*400 || comparisonCount > 400*400/4 {
		t.Errorf("comparisonCount = %d, expected a value in [%d, %d]", comparisonCount, prefixFilterThreshold*400, 400*400/4)
	}
}

func TestMultiPassCountingEqualsSinglePass(t *testing.T) {
	f, _ := buildTable(t, newMemoryCorpus(generateFromTemplate(20, 200, 3)...), Params{0.25, 5, 2})
	multiPass, err := f.findFrequentShingles(t.Context(), 500)
	if err != nil || len(multiPass.shingles) != 4*46 || !slices.Equal(multiPass.shingles, f.frequent.shingles) {
		t.Errorf("multi-pass shingle count = %d, single-pass count = %d, error = %v; expected equal sets of %d and nil",
			len(multiPass.shingles), len(f.frequent.shingles), err, 4*46)
	}
}

func TestProbeReturnsCandidatesAndDistances(t *testing.T) {
	c := newMemoryCorpus(generateTokens("a", 0, 104), generateTokens("a", 0, 54), generateTokens("a", 0, 34),
		generateTokens("b", 0, 100), "")
	f, table := buildTable(t, c, Defaults)
	p := f.NewProbe(newCodeNotebook("/outside", generateTokens("a", 0, 94)))
	docs := p.FindCandidates(table.Signatures, 0.8, 1)
	distances, err := p.ComputeDistances(t.Context(), docs)
	if err != nil || !slices.Equal(docs, []int32{0, 1}) || !slices.Equal(distances, []float64{0.1, 4.0 / 9}) {
		t.Errorf("candidates = %v, distances = %v, error = %v; expected [0 1], [0.1 4/9] and nil", docs, distances, err)
	}
}

func TestFinderReportsProgressCancellationAndInvalidParams(t *testing.T) {
	c := newMemoryCorpus(generateFromTemplate(300, 60, 1)...)
	var done, total int
	f, _ := NewFinder(t.Context(), c, Defaults, func(d, of int) { done, total = d, of })
	if _, err := f.BuildTable(t.Context()); err != nil || done == 0 || done != total {
		t.Errorf("BuildTable progress: done = %d, total = %d, error = %v; expected done == total > 0 and nil", done, total,
			err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.BuildTable(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("BuildTable error after cancellation = %v, expected context.Canceled", err)
	}
	for _, p := range []Params{
		{-0.1, 5, 1}, {1.1, 5, 1}, {math.NaN(), 5, 1}, {0.2, 0, 1}, {0.2, MaxNGram + 1, 1}, {0.2, 5, 0},
	} {
		if _, err := NewFinder(t.Context(), c, p, nil); err == nil {
			t.Errorf("NewFinder(%+v) error = nil, expected a validation error", p)
		}
	}
}

func BenchmarkTemplateClones(b *testing.B) {
	for _, shape := range [][2]int{{500, 0}, {500, 3}, {60, 2}, {500, 17}} {
		b.Run(fmt.Sprintf("tokens=%d,substitutions=%d", shape[0], shape[1]), func(b *testing.B) {
			c := newMemoryCorpus(generateFromTemplate(10000, shape[0], shape[1])...)
			for b.Loop() {
				buildTable(b, c, Defaults)
			}
		})
	}
}

func TestLookupFindsNotebooksWithSharedBand(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	var texts []string
	for range 300 {
		texts = append(texts, generateVariant(r, texts))
	}
	f, table := buildTable(t, newMemoryCorpus(texts...), Defaults)
	sigs, err := f.ComputeSignatures(t.Context())
	if err != nil || !reflect.DeepEqual(sigs, table.Signatures) {
		t.Fatalf("ComputeSignatures error = %v, equal to BuildTable signatures = %v; expected nil and true",
			err, reflect.DeepEqual(sigs, table.Signatures))
	}
	lookup := f.BuildLookup(sigs)
	readWord := func(i int) int { return int(binary.LittleEndian.Uint32(lookup[4*i:])) }
	for doc, sig := range sigs.MinHashes {
		var want []int
		for other := range sigs.MinHashes {
			if sigs.Digests[doc] != 0 && f.bands.findFirstSharedBand(sig, sigs.MinHashes[other]) < f.bands.count {
				want = append(want, other)
			}
		}
		candidates := f.FindCandidates(sigs.SelectDocs([]int32{int32(doc)}), len(texts), readWord)
		if got := slices.Compact(slices.Sorted(candidates)); !slices.Equal(got, want) {
			t.Fatalf("FindCandidates for notebook %d = %v, expected %v", doc, got, want)
		}
	}
}
