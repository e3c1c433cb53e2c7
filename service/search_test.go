package service

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"nbscout/notebook"
	"nbscout/store"
	"nbscout/store/query"
)

func mustParseQuery(t *testing.T, text string) *query.Query {
	t.Helper()
	q, err := query.Parse(text, time.Now())
	requireNoError(t, err)
	return q
}

// newSearchFixture indexes one notebook per address, with one SQL cell. Earlier addresses are more recently modified.
func newSearchFixture(t *testing.T, addressesAndTexts ...string) Search {
	t.Helper()
	svc := newService(t)
	requireNoError(t, svc.sources.WithWriter(t.Context(), nil, func(w *store.Writer) error {
		modified := time.Now()
		for pair := range slices.Chunk(addressesAndTexts, 2) {
			address, _ := notebook.ParseAddress(pair[0])
			modified = modified.Add(-time.Hour)
			requireNoError(t, w.Put(&notebook.Notebook{
				Source: address.Source, Path: address.Path, Lang: notebook.SQL, Modified: modified,
				Cells: []notebook.Cell{{Lang: notebook.SQL, Text: pair[1]}},
			}, store.Origin{}))
		}
		return w.FinishSync(t.Context())
	}))
	snap, err := svc.OpenSnapshot()
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, snap.Close()) })
	return Search{snap}
}

func newOrdersFixture(t *testing.T) Search {
	t.Helper()
	return newSearchFixture(t,
		"prod:/etl/daily/a", "SELECT * FROM sales.orders",
		"prod:/etl/b", "INSERT INTO sales.order_totals SELECT * FROM sales.orders",
		"prod2:/Users/ann/c", "SELECT * FROM sales.orders",
		"dev:/tmp/d", "SELECT * FROM hr.staff",
	)
}

func TestFetchPageFoldsCopiesAndCountTotalsCountsThem(t *testing.T) {
	search := newOrdersFixture(t)
	request := PageRequest{Query: mustParseQuery(t, "orders"), Limit: 10}
	page, err := search.FetchPage(t.Context(), request)
	requireNoError(t, err)
	if len(page.Hits) != 2 || page.IsFull() {
		t.Fatalf("Hits = %v, IsFull = %v; want 2 hits and false", page.Hits, page.IsFull())
	}
	key := page.Hits[0].Key
	totals, err := search.CountTotals(t.Context(), page, nil)
	requireNoError(t, err)
	if totals.Cells != 3 || totals.CopyCounts[key] != 2 {
		t.Errorf("Cells = %d, CopyCounts[key] = %d; want 3 and 2", totals.Cells, totals.CopyCounts[key])
	}
	request.ExpandedKeys = []uint64{key}
	page, err = search.FetchPage(t.Context(), request)
	requireNoError(t, err)
	copies := page.Copies[key]
	if len(copies) != 1 || copies[0].Notebook.Source != "prod2" {
		t.Errorf("Copies[key] = %v, want 1 hit in source prod2", copies)
	}
}

func TestFetchPageExtendsLimitToAnchor(t *testing.T) {
	search := newOrdersFixture(t)
	q := mustParseQuery(t, "select")
	full, err := search.FetchPage(t.Context(), PageRequest{Query: q, Limit: 10})
	requireNoError(t, err)
	page, err := search.FetchPage(t.Context(), PageRequest{Query: q, Limit: 1, Anchor: full.Hits[2]})
	requireNoError(t, err)
	if len(page.Hits) != 3 || page.Limit != 4 {
		t.Errorf("len(Hits) = %d, Limit = %d; want 3 and 4", len(page.Hits), page.Limit)
	}
}

func TestCountFacetsIgnoresFilterOnOwnField(t *testing.T) {
	facets, err := newOrdersFixture(t).CountFacets(t.Context(), mustParseQuery(t, "orders source:prod"), nil, time.Now())
	requireNoError(t, err)
	for field, want := range map[query.Field]string{query.Source: "[{prod 2} {prod2 1}]", query.Folder: "[{/etl 2}]"} {
		got := fmt.Sprint(facets[field])
		if got != want {
			t.Errorf("facets[%s] = %s, want %s", field, got, want)
		}
	}
}

func TestCompleteFilterValueUsesScopeAndPrefix(t *testing.T) {
	search := newOrdersFixture(t)
	for _, test := range []struct {
		scope, filter string
		includeExact  bool
		want          string
	}{
		{"", "source:prod", false, "source:prod2"},
		{"", "source:prod", true, "source:prod source:prod2"},
		{"orders", "source:prod,", false, "source:prod,prod2"},
		{"", "folder:/etl/", false, "folder:/etl/daily"},
		{"", "user:", false, "user:ann"},
		{"", "table:ORD", false, "table:sales.orders table:sales.order_totals"},
		{"", "writes:", false, "writes:sales.order_totals"},
		{"source:dev", "reads:", false, "reads:hr.staff"},
		{"", "is:c", false, "is:clone"},
	} {
		name, prefix, _ := strings.Cut(test.filter, ":")
		filter, _ := FindFilter(name)
		completions, err := search.CompleteFilterValue(t.Context(), FilterCompletionRequest{
			Filter: filter, Prefix: prefix, Scope: mustParseQuery(t, test.scope), IncludeExact: test.includeExact,
		})
		requireNoError(t, err)
		var got []string
		for _, completion := range completions {
			got = append(got, completion.Text)
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("CompleteFilterValue(%q, Scope %q, IncludeExact %v) = %q, want %q",
				test.filter, test.scope, test.includeExact, got, test.want)
		}
	}
}

func TestSelectSnippetPrefersDistinctMatches(t *testing.T) {
	padding := strings.Repeat("x = 1\n", maxScoredBytes)
	for _, test := range []struct{ query, text, want string }{
		{"df orders", "df = df\n  df = orders\norders", "df = orders"},
		{"x orders", padding + "x = orders\n" + padding, "x = orders"},
		{"lang:sql", "%sql\n\nSELECT 1\nFROM t", "SELECT 1"},
		{"calls:lib lang:sql", "%run ./other", "./other"},
	} {
		got := newSnippetSelector(mustParseQuery(t, test.query)).selectSnippet(notebook.Cell{Text: test.text})
		if got.Text != test.want {
			t.Errorf("snippet for query %q = %q, want %q", test.query, got.Text, test.want)
		}
	}
}

func TestSelectSnippetTruncatesAtRuneBoundaries(t *testing.T) {
	padding := strings.Repeat("売", maxSnippetBytes)
	got := newSnippetSelector(mustParseQuery(t, "orders")).selectSnippet(notebook.Cell{Text: padding + "orders" + padding})
	match := got.Text[got.Spans[0][0]:got.Spans[0][1]]
	if match != "orders" || !utf8.ValidString(got.Text) || len(got.Text) > maxSnippetBytes+utf8.UTFMax {
		t.Errorf(`snippet = %q, match = %q; want at most %d bytes of valid UTF-8 and "orders"`,
			got.Text, match, maxSnippetBytes+utf8.UTFMax)
	}
}

func TestReplaceFilterKeepsOtherTerms(t *testing.T) {
	q := mustParseQuery(t, "a lang:sql b -lang:md")
	for value, want := range map[string]string{"": "a b -lang:md", "r": "a b -lang:md lang:r"} {
		got := ReplaceFilter(q, query.Lang, value)
		if got != want {
			t.Errorf("ReplaceFilter(%q) = %q, want %q", value, got, want)
		}
	}
}

func TestFilterHistoryRequiresEveryWord(t *testing.T) {
	got := FilterHistory([]string{"Orders lang:sql", "orders", "sql orders"}, "SQL ord")
	want := []string{"sql orders", "Orders lang:sql"}
	if !slices.Equal(got, want) {
		t.Errorf("FilterHistory = %q, want %q", got, want)
	}
}
