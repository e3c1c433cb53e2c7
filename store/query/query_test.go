package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"nbscout/notebook"
)

var now = time.Date(2025, 3, 10, 12, 0, 0, 0, time.FixedZone("east", 9*3600))

func mustParse(t *testing.T, text string) *Query {
	t.Helper()
	q, err := Parse(text, now)
	if err != nil {
		t.Fatalf("Parse(%q) returned error %v", text, err)
	}
	return q
}

// formatStructure formats the clauses of q independently of Query.String.
func formatStructure(q *Query) string {
	var clauses []string
	for _, clause := range q.Clauses {
		var terms []string
		for _, t := range clause {
			terms = append(terms, fmt.Sprintf("%s%s<%s>", map[bool]string{true: "!"}[t.Not], t.Field, t.Value))
		}
		clauses = append(clauses, strings.Join(terms, "|"))
	}
	return strings.Join(clauses, " ")
}

func TestParse(t *testing.T) {
	for _, tc := range [][2]string{
		{`saveAsTable  orders`, `<saveAsTable> <orders>`},
		{`count(*) /mnt/raw/ dbfs:/x --conf .mode("append") OR NOT`,
			`<count(*)> </mnt/raw/> <dbfs:/x> <--conf> <.mode("append")> <OR> <NOT>`},
		{`"merge into" -"drop table"`, `<merge into> !<drop table>`},
		{`"say \"hi\"" "a\nb" "dir\\"`, `<say "hi"> <a\nb> <dir\>`},
		{`"append")-x`, `<append> <)-x>`},
		{`a | b c || a|b`, `<a>|<b> <c> <||> <a|b>`},
		{`-tmp - -lang:sql | -x`, `!<tmp> <-> !lang<sql>|!<x>`},
		{`lang: -name: Name:x`, `<lang:> !<name:> <Name:x>`},
		{`re:"from\s+\"\w+" word:a glob:b*`, `re<from\s+\"\w+> word<a> glob<b*>`},
		{`folder:"/My Folder" is:GONE case:yes scope:notebook in:code`, `folder</My Folder> is<gone>`},
		{"表\u3000示", `<表> <示>`},
		{`"lang:sql" "|" "-x"`, `<lang:sql> <|> <-x>`},
	} {
		q := mustParse(t, tc[0])
		if got := formatStructure(q); got != tc[1] {
			t.Errorf("Parse(%s) = %s, want %s", tc[0], got, tc[1])
		}
		if reparsed := mustParse(t, q.String()); formatStructure(reparsed) != tc[1] || reparsed.String() != q.String() {
			t.Errorf("Parse(%s).String() = %s, which parses as %s; want %s", tc[0], q, formatStructure(reparsed), tc[1])
		}
	}
}

func TestParseErrorHasOffsetAndKeepsValidTerms(t *testing.T) {
	for _, tc := range []struct {
		text string
		pos  int
		rest string
	}{
		{`a "merge in`, 2, `<a> <merge in>`},
		{`a |`, 2, `<a>`},
		{`| a | | b`, 0, `<a>|<b>`},
		{`a re:( | b`, 5, `<a> <b>`},
		{`ran:2024-13 a`, 4, `<a>`},
		{`ran:2025..2024`, 4, ``},
		{`after:2024..2025`, 6, ``},
		{`is:x`, 3, ``},
		{`a | case:yes`, 2, `<a>`},
		{`in:code in:comment`, 11, ``},
		{`a ""`, 2, `<a>`},
		{`re:(a{1000}){1000}`, 3, ``},
		{strings.Repeat(" ", MaxBytes) + "a", MaxBytes, ``},
		{strings.Repeat("a ", MaxTerms+1), 2 * MaxTerms, strings.TrimSpace(strings.Repeat("<a> ", MaxTerms))},
	} {
		q, err := Parse(tc.text, now)
		if parseErr, ok := errors.AsType[*Error](err); !ok || parseErr.Pos != tc.pos || formatStructure(q) != tc.rest {
			t.Errorf("Parse(%.40q) = %.40s, err = %#v; want %.40s and an error at offset %d",
				tc.text, formatStructure(q), err, tc.rest, tc.pos)
		}
	}
}

func TestDateFiltersCompileToRanges(t *testing.T) {
	formatTime := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.Format("2006-01-02T15Z07")
	}
	for text, want := range map[string]string{
		"ran:2024-01..2024-03": "2024-01-01T00+09..2024-04-01T00+09",
		"ran:..2023":           "..2024-01-01T00+09",
		"ran:2024-02-29":       "2024-02-29T00+09..2024-03-01T00+09",
		"modified:30d":         "2025-02-08T12+09..",
		"modified:2w..12h":     "2025-02-24T12+09..2025-03-10T00+09",
		"after:2024-06-01":     "2024-06-01T00+09..",
		"before:2024":          "..2024-01-01T00+09",
		"before:1y":            "..2024-03-10T12+09",
	} {
		term := mustParse(t, text).Clauses[0][0]
		if got := formatTime(term.From) + ".." + formatTime(term.To); got != want {
			t.Errorf("date range of %s = %s, want %s", text, got, want)
		}
	}
}

func TestFolderAndGlobPatternsMatch(t *testing.T) {
	for _, tc := range [][3]string{ // each case is a query, a matching text and a non-matching text
		{"folder:/Users/ann", "/Users/ann/x/", "/Users/anna/"},
		{"folder:/Users/ann/", "/users/Ann/", "/Old/Users/ann/"},
		{"folder:/Workspace/Users", "/Users/ann/", "/Shared/Users/"},
		{"folder:/**/test", "/test/a/", "/a/tests/"},
		{"folder:/*/test", "/a/test/", "/a/b/test/"},
		{"folder:etl/[old]", "/a/etl/[old]/b/", "/a/my-etl/[old]/"},
		{"glob:sales_*_daily", "x SALES_eu.1_daily", "sales_ eu_daily"},
		{`glob:a?\*`, `a.\b`, `a\b`},
	} {
		if p := mustParse(t, tc[0]).Clauses[0][0].Pattern; !p.Match(tc[1]) || p.Match(tc[2]) {
			t.Errorf("query %s: Match(%q) = %t, Match(%q) = %t; want true and false", tc[0], tc[1], p.Match(tc[1]), tc[2],
				p.Match(tc[2]))
		}
	}
}

func TestLinesReturnsMatchingLinesAndSpans(t *testing.T) {
	cell := notebook.Cell{Lang: notebook.Python, Title: "Merge", Text: "x = 1\nmerge\n\n  into t # merge\nend"}
	for text, want := range map[string]string{
		"merge -x":         `[{0 Merge [[0 5]]} {2 merge [[0 5]]} {4   into t # merge [[11 16]]}]`,
		`"merge into" to`:  `[{2 merge [[0 5]]} {3  []} {4   into t # merge [[0 6]]}]`,
		"merge in:comment": `[{4   into t # merge [[11 16]]}]`,
		"merge in:code":    `[{2 merge [[0 5]]}]`,
		`re:^$`:            `[{3  []}]`,
		"lang:py":          `[]`,
	} {
		if got := fmt.Sprint(mustParse(t, text).FindLines(cell)); got != want {
			t.Errorf("query %s: FindLines() = %s, want %s", text, got, want)
		}
	}
}

func TestAlternativesIncludeGlobPhraseAndScope(t *testing.T) {
	for text, want := range map[string][]string{
		"sales_*_daily":  {"glob:sales_*_daily"},
		"-tmp":           {`"-tmp"`, "-tmp scope:notebook"},
		"a b":            {"a b scope:notebook"},
		`def f(name:Int`: {`def f(name:Int scope:notebook`},
		`ls -l | wc`:     {`"ls -l | wc"`, "ls -l | wc scope:notebook"},
		`"a b"`:          nil,
	} {
		if got := ListAlternatives(text); !slices.Equal(got, want) {
			t.Errorf("ListAlternatives(%s) = %q, want %q", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`a | -"b\\\" c"x lang:py,r`, `re:"(a|\")+$" case:yes in:comment`, `ran:..2024 folder:/**/a glob:*?`,
		`"`, "re:\"\\",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		q, err := Parse(text, now)
		end := 0
		for _, token := range q.Tokens {
			if token.Start < end || token.End < token.Start || token.End > len(text) {
				t.Fatalf("Parse(%q).Tokens = %v, want ordered ranges within the text", text, q.Tokens)
			}
			end = token.End
		}
		if !utf8.ValidString(text) || len(text) > 1000 {
			return
		}
		q.FindLines(notebook.Cell{Lang: notebook.SQL, Title: text, Text: text})
		ListAlternatives(text)
		reparsed, reparseErr := Parse(q.String(), now)
		if err == nil && (reparseErr != nil || formatStructure(reparsed) != formatStructure(q)) {
			t.Fatalf("Parse(%q).String() = %q, reparse error = %v; want no error and the same clauses", text, q, reparseErr)
		}
		if phrase, _ := Parse(QuotePhrase(text), now); text != "" && formatStructure(phrase) != "<"+text+">" {
			t.Fatalf("QuotePhrase(%q) parses as %s, want one term", text, formatStructure(phrase))
		}
	})
}
