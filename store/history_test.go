package store

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"nbscout/notebook"
	"nbscout/store/internal/postings"
	"nbscout/store/internal/segment"
	"nbscout/store/query"
)

var historySeeds = flag.Int("histories", 6, "number of random edit histories to run")

// A generator creates random notebooks and queries from one small vocabulary, so that queries often match.
type generator struct{ *rand.Rand }

func pickRandomElement[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

var vocabulary = []string{
	"select", "SELECT", "from", "merge", "into", "orders", "orders_tmp", "sales_eu_daily", "count(*)",
	"--conf", "# note", "-- why", `"append"`, "'append'", "/mnt/raw/", "2024-06-01", "x", "k",
	"\u212aey", "key", "taſk", "Straße", "STRAẞE", "été", "ÉTÉ", "ΟΔΟΣ", "οδος", "売上", "売上高", "😀",
	"e\u0301te\u0301", "E\u0301TÉ", "ete", "データ", "テ\u3099ータ", "テータ",
	"한글", "\u1112\u1161\u11ab글", "하\u11ab", "하", "việt", "vie\u0302\u0323t",
}

func (g generator) generateText(wordCount int) string {
	var b strings.Builder
	for i := range wordCount {
		if i > 0 {
			b.WriteString(pickRandomElement(g, " ", " ", "\n", "  ", "\u3000", ".", "", "\t\n "))
		}
		b.WriteString(pickRandomElement(g, vocabulary...))
	}
	return b.String()
}

// generateCellText occasionally returns a text that is long enough to have a Bloom filter, but lacks most words.
func (g generator) generateCellText() string {
	if g.IntN(40) == 0 {
		return g.generateText(3) + strings.Repeat("~", postings.MinBloomTextSize) + g.generateText(3)
	}
	return g.generateText(pickRandomElement(g, 0, 1, 1, 2, 5, 12))
}

func (g generator) generateDate() time.Time {
	if g.IntN(4) == 0 {
		return time.Time{}
	}
	boundary := time.Date(2023+g.IntN(2), time.Month(1+6*g.IntN(2)), 1, 0, 0, 0, 0, time.Local)
	return time.Unix(boundary.Unix()-int64(g.IntN(2)), 0)
}

func (g generator) generateAddress() notebook.Address {
	folder := pickRandomElement(g, "/", "/Users/ann/", "/Users/anna/test/", "/Shared/etl/", "/Shared/test/売上/",
		"/Users/josé/", "/Users/jose\u0301/テ\u3099ータ/")
	name := pickRandomElement(g, "orders", "Été", "E\u0301te\u0301")
	return notebook.Address{
		Source: pickRandomElement(g, "prod", "dev", "dev-2"), Path: fmt.Sprint(folder, name, g.IntN(30)),
	}
}

func (g generator) generateNotebook() *notebook.Notebook {
	address := g.generateAddress()
	nb := &notebook.Notebook{
		Source: address.Source, Path: address.Path,
		Name: pickRandomElement(g, address.Path[len(segment.GetFolder(address.Path)):], "other", ""),
		Lang: pickRandomElement(g, "python", "sql"), Modified: g.generateDate(), Platform: notebook.Databricks,
		URL:    pickRandomElement(g, "", "https://host/#notebook/1"),
		Params: pickRandomElement(g, nil, []notebook.Param{{Name: "db", Default: "sales"}}),
	}
	for i := range g.IntN(7) {
		nb.Cells = append(nb.Cells, notebook.Cell{
			Lang: pickRandomElement(g, "python", "sql", "markdown"), Text: g.generateCellText(),
			Title: g.generateText(pickRandomElement(g, 0, 0, 0, 1, 2)),
			Ran:   g.generateDate(), Editor: pickRandomElement(g, "", "ann@x", "bob@x"), ID: pickRandomElement(g, "", "17"),
			Position:   pickRandomElement(g, 0, float64(i+1), 2.5),
			Parameters: g.IntN(9) == 0, Disabled: g.IntN(9) == 0,
		})
	}
	return nb
}

func (g generator) generateSubstring() string {
	runes := []rune(g.generateText(1 + g.IntN(2)))
	runes = runes[g.IntN(len(runes)):]
	return string(runes[:1+g.IntN(len(runes))])
}

func (g generator) generateTerm() string {
	switch g.IntN(8) {
	case 0, 1:
		return query.QuotePhrase(g.generateSubstring())
	case 2:
		return pickRandomElement(g, "word:", "title:", "") + query.QuotePhrase(g.generateText(1))
	case 3:
		return pickRandomElement(g,
			`re:"from\s+\w+"`, `re:^select`, `re:\d{4}-\d\d`, `re:"(key|task)$"`,
			`re:売.高?`, `re:[ß😀]`, `re:\bx\b`, `re:.`,
			"glob:sales_*_daily", "glob:ord?rs*mp", "glob:*", `glob:'app*"`,
			"re:été$", "re:(e\u0301t)+.", "re:[デ한].", "glob:テ\u3099*タ", "glob:vi?t")
	case 4, 5:
		return pickRandomElement(g,
			"lang:sql", "lang:py,md", "nblang:sql", "source:dev", "source:prod,dev-2",
			"folder:/Users/ann", "folder:/**/test", "folder:etl", "folder:/", "folder:/s*/*/売上",
			"path:été", "path:s/anna/", "name:ers1", "user:ann", "user:bob",
			"ran:2023", "ran:2023-07..2024-01",
			"modified:..2023-06", "modified:9y", "after:2024", "before:2023-07-01", "is:gone", "readable-by:ann",
			"folder:/Users/josé", "folder:jos?/データ", "user:jose\u0301", "user:jose", "name:e\u0301té", "path:é/デ")
	}
	return query.QuotePhrase(pickRandomElement(g, vocabulary...))
}

func (g generator) generateQuery() string {
	var b strings.Builder
	for i := range pickRandomElement(g, 0, 1, 1, 1, 2, 2, 2, 3, 4) {
		if i > 0 {
			b.WriteString(pickRandomElement(g, " ", " ", " | "))
		}
		b.WriteString(pickRandomElement(g, "", "", "", "-") + g.generateTerm())
	}
	b.WriteString(pickRandomElement(g, "", "", "", " case:yes"))
	b.WriteString(pickRandomElement(g, "", "", " scope:notebook"))
	b.WriteString(pickRandomElement(g, "", "", "", "", "", " in:code", " in:comment", " -in:comment"))
	return b.String()
}

// applyRandomEdit makes one random change to both the index and the model.
func (g generator) applyRandomEdit(t *testing.T, w *Writer, m *model) {
	putNotebook := func(nb *notebook.Notebook) {
		requireNoError(t, w.Put(nb, Origin{Item: nb.Path, Version: "v"}))
		m.notebooks[nb.Address()], m.gone[nb.Address()] = nb, false
	}
	notebooks := m.listSortedNotebooks()
	if len(notebooks) == 0 || g.IntN(2) == 0 {
		putNotebook(g.generateNotebook())
		return
	}
	old := pickRandomElement(g, notebooks...)
	n := g.IntN(200)
	switch {
	case n < 50:
		edited := g.generateNotebook()
		edited.Source, edited.Path = old.Source, old.Path
		putNotebook(edited)
	case n < 100:
		w.Delete(old.Address())
		delete(m.notebooks, old.Address())
		if n < 75 {
			moved := *old
			moved.Path = g.generateAddress().Path
			putNotebook(&moved)
		}
	case n < 160:
		m.gone[old.Address()] = n < 145
		w.SetGone(old.Address(), n < 145)
	case n < 199:
		if m.readers[old.Source] == nil {
			m.readers[old.Source] = map[string][]string{}
		}
		m.readers[old.Source][old.Path] = pickRandomElement(g, []string{"ann"}, []string{"bob"}, []string{})
		groups := map[string]map[string][]string{"prod": {"unused": {"nobody"}}}
		w.SetState(old.Source, &SourceState{Readers: m.readers[old.Source], Groups: groups[old.Source]})
	default:
		w.RemoveSource(old.Source)
		delete(m.readers, old.Source)
		for _, nb := range notebooks {
			if nb.Source == old.Source {
				delete(m.notebooks, nb.Address())
			}
		}
	}
}

func TestSearchMatchesReferenceScanAfterRandomEdits(t *testing.T) {
	t.Parallel()
	seeds := *historySeeds
	if testing.Short() {
		seeds = 2 // seed 0 only commits; seed 1 also calls FinishSync and EraseSuperseded
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			g, m, w := generator{rand.New(rand.NewPCG(uint64(seed), 0))}, newModel(), newTestWriter(t)
			for round := range 16 {
				for range pickRandomElement(g, 1, 5, 20, 150) {
					g.applyRandomEdit(t, w, m)
				}
				commit := w.Commit
				if seed%3 != 0 { // the other seeds accumulate segments until Commit must merge
					commit = pickRandomElement(g, w.Commit, w.Commit, w.Commit, w.FinishSync, w.EraseSupersededText)
				}
				requireNoError(t, commit(t.Context()))
				s := openTestSnapshot(t, w.disk.dir)
				checkContents(t, s, m)
				for range 5 + round {
					checkQuery(t, s, m, g.generateQuery())
				}
			}
		})
	}
}

// checkContents compares every notebook and every count with the model.
func checkContents(t *testing.T, s *Snapshot, m *model) {
	t.Helper()
	infos, err := s.ListNotebooks("")
	requireNoError(t, err)
	want := m.listSortedNotebooks()
	if len(infos) != len(want) {
		t.Fatalf("ListNotebooks returned %d notebooks, want %d", len(infos), len(want))
	}
	sources := map[string]SourceInfo{}
	for i, info := range infos {
		nb, err := s.ReadNotebook(info.ID)
		requireNoError(t, err)
		found, err := s.LookupAddress(info.Address)
		requireNoError(t, err)
		if !reflect.DeepEqual(nb, want[i]) || found != info || info.Name != nb.Name || info.Gone != m.gone[info.Address] {
			t.Fatalf("notebook %d with Info %+v: ReadNotebook returned\n     %+v\nwant %+v", i, info, nb, want[i])
		}
		source := sources[nb.Source]
		if info.Gone {
			source.Gone++
		} else {
			source.Notebooks, source.Cells = source.Notebooks+1, source.Cells+len(nb.Cells)
		}
		sources[nb.Source] = source
	}
	for _, got := range s.ListSources() {
		want := sources[got.Name]
		if got.Notebooks != want.Notebooks || got.Cells != want.Cells || got.Gone != want.Gone {
			t.Fatalf("SourceInfo = %+v, want %+v", got, want)
		}
	}
}

func formatHits(hits []Hit) (labels []string) {
	for _, hit := range hits {
		labels = append(labels, fmt.Sprintf("%s#%d", hit.Notebook.Address, hit.Number))
	}
	return labels
}

// checkQuery compares the results of every search method for the query text with a scan of m.
func checkQuery(t *testing.T, s *Snapshot, m *model, text string) {
	t.Helper()
	q := parseTestQuery(t, text)
	want, unknownCount := m.scanNotebooks(q)
	checkEqual := func(method string, got, want []string) {
		t.Helper()
		if !slices.Equal(got, want) {
			t.Fatalf("%s for query %q:\n got %v\nwant %v", method, text, got, want)
		}
	}
	r, err := s.Search(t.Context(), q)
	requireNoError(t, err)
	var hits, folded []Hit
	copies, langs := map[uint64][]Hit{}, map[string]int{}
	for hit, err := range r.IterateHits() {
		requireNoError(t, err)
		nb := m.notebooks[hit.Notebook.Address]
		if nb == nil || hit.Cell != nb.Cells[hit.Number-1] || hit.URL != nb.BuildCellURL(&hit.Cell) {
			t.Fatalf("query %q: hit = %+v, want the Cell and URL stored in the model", text, hit)
		}
		hits = append(hits, hit)
		if copies[hit.Key] == nil {
			folded = append(folded, hit)
		}
		copies[hit.Key] = append(copies[hit.Key], hit)
		langs[hit.Cell.Lang]++
	}
	checkEqual("Search", formatHits(hits), want)

	infos, _, err := s.SearchNotebooks(t.Context(), q)
	requireNoError(t, err)
	wantInfos := make([]Info, len(hits))
	for i, hit := range hits {
		wantInfos[i] = hit.Notebook
	}
	wantInfos = slices.Compact(wantInfos)
	if !slices.Equal(infos, wantInfos) || r.Cells != len(want) || r.Notebooks != len(infos) || r.Unknown != unknownCount {
		t.Fatalf("query %q: Cells = %d, Notebooks = %d (%d listed), Unknown = %d; want %d, %d and %d",
			text, r.Cells, r.Notebooks, len(infos), r.Unknown, len(want), len(wantInfos), unknownCount)
	}
	for fold, allHits := range map[bool][]Hit{false: hits, true: folded} {
		page, err := s.SearchPage(t.Context(), q, PageOptions{Offset: 2, Limit: 30, Fold: fold})
		requireNoError(t, err)
		checkEqual("Page", formatHits(page), formatHits(allHits[min(2, len(allHits)):min(32, len(allHits))]))
	}
	for _, hit := range folded[:min(3, len(folded))] {
		gotCopies, err := r.ListCopies(hit.Key)
		requireNoError(t, err)
		checkEqual("CopiesOf", formatHits(gotCopies), formatHits(copies[hit.Key]))
	}
	facets, err := r.CountFacets()
	requireNoError(t, err)
	if !slices.Equal(facets.Langs, buildSortedFacets(langs)) {
		t.Fatalf("query %q: language facets = %v, want %v", text, facets.Langs, langs)
	}
}
