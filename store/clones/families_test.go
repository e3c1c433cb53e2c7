package clones

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"nbscout/notebook"
	"nbscout/simhash"
	"nbscout/store"
	"nbscout/store/internal/storetest"
)

// generateTokens returns the tokens numbered from..to-1.
// Two sequences of 104 tokens at an offset of 10 have distance 0.18.
func generateTokens(prefix string, from, to int) string {
	var tokens []string
	for i := from; i < to; i++ {
		tokens = append(tokens, fmt.Sprint(prefix, i))
	}
	return strings.Join(tokens, " ")
}

func formatFamilies(families ...Family) string {
	var parts []string
	for _, f := range families {
		var members []string
		for _, m := range f.Members {
			member := fmt.Sprintf("%s=%.2f", m.Address, m.Distance)
			if m.Oldest {
				member += "*"
			}
			members = append(members, member)
		}
		parts = append(parts, strings.Join(members, " "))
	}
	return strings.Join(parts, " | ")
}

func buildChainIndex(t *testing.T) (*store.Snapshot, *storetest.Writer) {
	notebooks := []*notebook.Notebook{
		storetest.NewNotebook("prod:/a", generateTokens("t", 0, 104)),
		storetest.NewNotebook("prod:/b", generateTokens("t", 10, 50), "%sql "+generateTokens("T", 50, 114)),
		storetest.NewNotebook("dev:/c", generateTokens("t", 20, 124)),
		storetest.NewNotebook("prod:/x", generateTokens("u", 0, 20)),
		storetest.NewNotebook("dev:/x", generateTokens("u", 0, 20)),
		storetest.NewNotebook("prod:/alone", generateTokens("v", 0, 20)),
		storetest.NewNotebook("prod:/short", "a b"),
		storetest.NewNotebook("dev:/short", "a b"),
	}
	for i, nb := range notebooks[:3] {
		nb.Modified = time.Date(2024-i, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	return buildIndex(t, notebooks...)
}

func TestFamiliesRespectParamsAndQuery(t *testing.T) {
	t.Parallel()
	s, _ := buildChainIndex(t)
	const identicalPair = "dev:/x=0.00 prod:/x=0.00"
	for _, tc := range []struct {
		params      simhash.Params
		query, want string
	}{
		{simhash.Defaults, "", "prod:/b=0.00 dev:/c=0.18* prod:/a=0.18 | " + identicalPair},
		{simhash.Defaults, "source:prod", "prod:/a=0.00 prod:/b=0.18*"},
		{simhash.Defaults, "-path:/b", identicalPair},
		{simhash.Params{Distance: 0.1, NGram: 5, MinDocFreq: 1}, "", identicalPair},
		{simhash.Params{Distance: 0.4, NGram: 5, MinDocFreq: 1}, "-path:/b t20", "dev:/c=0.00* prod:/a=0.33"},
		{simhash.Params{Distance: 0, NGram: 2, MinDocFreq: 1}, "", "dev:/short=0.00 prod:/short=0.00 | " + identicalPair},
		{simhash.Params{Distance: 0, NGram: 5, MinDocFreq: 3}, "", "dev:/c=0.00* prod:/a=0.00 prod:/b=0.00"},
	} {
		opts := Options{Params: tc.params}
		if tc.query != "" {
			opts.Query = storetest.ParseQuery(t, tc.query)
		}
		families, err := NewReader(s).ListFamilies(t.Context(), opts)
		storetest.Must(t, err)
		if got := formatFamilies(families...); got != tc.want {
			t.Errorf("ListFamilies with params %+v and query %q:\n got %s\nwant %s", tc.params, tc.query, got, tc.want)
		}
	}
}

func TestPairsFamilyLookupAndCloneFilterMatchFamilies(t *testing.T) {
	t.Parallel()
	s, _ := buildChainIndex(t)
	var pairs []string
	for p, err := range NewReader(s).ListPairs(t.Context(), DefaultOptions()) {
		storetest.Must(t, err)
		pairs = append(pairs, fmt.Sprintf("%s %s %.2f", p.A.Address, p.B.Address, p.Distance))
	}
	if want := []string{"dev:/c prod:/b 0.18", "prod:/a prod:/b 0.18", "dev:/x prod:/x 0.00"}; !slices.Equal(pairs, want) {
		t.Errorf("ListPairs() = %q, want %q", pairs, want)
	}
	for path, want := range map[string]string{"/a": "prod:/b=0.00 dev:/c=0.18* prod:/a=0.18", "/alone": ""} {
		info, err := s.LookupAddress(notebook.Address{Source: "prod", Path: path})
		storetest.Must(t, err)
		family, err := NewReader(s).FindFamily(t.Context(), info.ID)
		if got := formatFamilies(family); err != nil || got != want {
			t.Errorf("FindFamily(%s) = %q, err = %v, want %q", path, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"is:clone source:dev":   "dev:/c#1 dev:/x#1",
		"-is:clone source:prod": "prod:/alone#1 prod:/short#1",
	} {
		if got := storetest.FormatHits(t, s, text); got != want {
			t.Errorf("query %q: hits = %q, want %q", text, got, want)
		}
	}
}

func TestFamiliesExcludeGoneNotebooks(t *testing.T) {
	t.Parallel()
	_, w := buildChainIndex(t)
	w.SetGone(notebook.Address{Source: "prod", Path: "/b"}, true)
	storetest.Must(t, w.Commit(t.Context())) // leaves the families file stale, so the reader updates it in memory
	families, err := NewReader(w.OpenSnapshot(t)).ListFamilies(t.Context(), DefaultOptions())
	const want = "dev:/x=0.00 prod:/x=0.00"
	if got := formatFamilies(families...); err != nil || got != want {
		t.Errorf("ListFamilies() = %q, err = %v, want %q", got, err, want)
	}
}

func TestStoredFamiliesEqualRebuild(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(7, 7))
	w := storetest.OpenWriter(t, t.TempDir(), Index{})
	for step := range 30 {
		for range 1 + r.IntN(8) {
			from := r.IntN(30) * 5
			nb := storetest.NewNotebook(fmt.Sprint("p:/", r.IntN(25)), generateTokens("t", from, from+60))
			switch r.IntN(6) {
			case 0:
				w.Delete(nb.Address())
			case 1, 2:
				w.SetGone(nb.Address(), r.IntN(2) == 0)
			default:
				storetest.Must(t, w.Put(nb, store.Origin{}))
			}
		}
		if step%3 == 0 {
			storetest.Must(t, w.Commit(t.Context()))
		} else {
			storetest.Must(t, w.FinishSync(t.Context()))
		}
		checkStoredFamilies(t, w.OpenSnapshot(t))
	}
}

func checkStoredFamilies(t *testing.T, s *store.Snapshot) {
	t.Helper()
	stored, err := NewReader(s).ListFamilies(t.Context(), DefaultOptions())
	storetest.Must(t, err)
	rebuilt, err := NewReader(s).BuildFamilies(t.Context())
	storetest.Must(t, err)
	if !reflect.DeepEqual(stored, rebuilt) {
		t.Fatalf("stored families differ from a rebuild:\n got %s\nwant %s",
			formatFamilies(stored...), formatFamilies(rebuilt...))
	}
}

func TestRelativesAreRankedWithReasons(t *testing.T) {
	t.Parallel()
	base := storetest.NewNotebook("prod:/etl/load", "x = 1", "y = 2", generateTokens("t", 0, 100))
	s, _ := buildIndex(t, base,
		storetest.NewNotebook("prod:/clone", generateTokens("t", 0, 108)),
		storetest.NewNotebook("prod:/clone_of_clone", generateTokens("t", 0, 138)),
		storetest.NewNotebook("prod:/half", generateTokens("t", 0, 50)),
		storetest.NewNotebook("prod:/borrower", "x = 1", generateTokens("w", 0, 90), "y = 2"),
		storetest.NewNotebook("dev:/LOAD.py", generateTokens("v", 0, 50)),
		storetest.NewNotebook("dev:/stranger", "x = 1", generateTokens("u", 0, 50)))
	formatRelatives := func(nb *notebook.Notebook) string {
		related, err := NewReader(s).FindRelatives(t.Context(), nb, DefaultOptions())
		storetest.Must(t, err)
		var lines []string
		for _, r := range related.Relatives {
			reasons := strings.Join(r.ListReasons(), " ")
			lines = append(lines, fmt.Sprintf("%s %.2f %d %s", r.Address, r.Distance, r.SharedCells, reasons))
		}
		return strings.Join(lines, ", ")
	}
	const want = "prod:/clone 0.11 0 family, prod:/clone_of_clone 0.30 0 family, prod:/half 0.54 0 near, " +
		"prod:/borrower 1.00 2 cells, dev:/LOAD.py 1.00 0 name"
	if got := formatRelatives(base); got != want {
		t.Errorf("relatives:\n got %s\nwant %s", got, want)
	}
	onDisk := *base
	onDisk.Source = ""
	const wantForFile = "prod:/etl/load 0.00 3 family cells name, " + want
	if got := formatRelatives(&onDisk); got != wantForFile {
		t.Errorf("relatives of an unindexed file:\n got %s\nwant %s", got, wantForFile)
	}
}

// The 160 unchanged notebooks keep most steps below the size limit of a patch.
func TestPatchedFamiliesEqualRebuild(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(8, 8))
	w := storetest.OpenWriter(t, t.TempDir(), Index{})
	generateNotebook := func(number int) *notebook.Notebook {
		from := r.IntN(60) * 5
		return storetest.NewNotebook(fmt.Sprint("p:/", number), generateTokens("t", from, from+r.IntN(8)*10))
	}
	for i := range 40 {
		storetest.Must(t, w.Put(generateNotebook(i), store.Origin{}))
	}
	for i := range 160 {
		nb := storetest.NewNotebook(fmt.Sprint("unchanged:/", i), generateTokens(fmt.Sprint("b", i/2, "_"), 0, 9))
		storetest.Must(t, w.Put(nb, store.Origin{}))
	}
	storetest.Must(t, w.FinishSync(t.Context()))
	patchCount := 0
	for step := range 60 {
		for range 1 + r.IntN(4) {
			nb := generateNotebook(r.IntN(50))
			switch r.IntN(6) {
			case 0:
				w.Delete(nb.Address())
			case 1, 2, 3:
				w.SetGone(nb.Address(), r.IntN(3) == 0)
			default:
				storetest.Must(t, w.Put(nb, store.Origin{}))
			}
		}
		if step%4 == 0 {
			storetest.Must(t, w.Commit(t.Context()))
		} else {
			storetest.Must(t, w.FinishSync(t.Context()))
		}
		s := w.OpenSnapshot(t)
		checkStoredFamilies(t, s)
		stored, err := NewReader(s).loadFamilies(t.Context())
		storetest.Must(t, err)
		for n := range stored.patch.len() {
			if info, err := s.ReadInfo(familyRow{stored.patch, n}.id()); err != nil || info.Source != "p" {
				t.Fatalf("step %d: patch row address = %s, err = %v; want source p and no error", step, info.Address, err)
			}
		}
		if stored.patch != nil {
			patchCount++
		}
	}
	if patchCount < 45 || patchCount == 60 {
		t.Errorf("patchCount = %d after 60 steps, want 45 to 59", patchCount)
	}
}

func TestMarkOldestIgnoresDifferencesWithinTolerance(t *testing.T) {
	t.Parallel()
	start := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	for difference, want := range map[time.Duration]bool{0: false, 2 * time.Second: false, time.Hour: true} {
		members := []Member{{Modified: start.Add(difference)}, {}, {Modified: start.AddDate(1, 0, 0)}, {Modified: start}}
		markOldestMember(members)
		if members[0].Oldest || members[3].Oldest != want {
			t.Errorf("time difference %v: members[0].Oldest = %t, members[3].Oldest = %t; want false, %t",
				difference, members[0].Oldest, members[3].Oldest, want)
		}
	}
}
