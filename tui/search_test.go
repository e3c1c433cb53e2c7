package tui

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"nbscout/notebook"
	"nbscout/store"
	"nbscout/tui/render"
)

// newSampleNotebooks returns test notebooks whose modification times descend at one-day intervals.
func newSampleNotebooks() []*notebook.Notebook {
	const upsert = "%sql\nMERGE INTO sales.orders t\nUSING staged s ON t.id = s.id"
	notebooks := []*notebook.Notebook{
		newNotebook("prod:/Shared/etl/orders_daily", "%md # Upsert **yesterday's** orders", upsert, "print('done')"),
		newNotebook("prod:/Shared/etl/customers",
			"%sql\nMERGE INTO crm.customers c", "df = spark.table('crm.customers')", "%sql\n-- merge into history last"),
		newNotebook("prod:/Users/ann/my work/売上", "# 売上を集計する\ntotal = sales_eu_daily.count()"),
		newNotebook("dev:/Shared/scratch/backfill", "import os", upsert),
	}
	for i, n := range notebooks {
		n.Modified = time.Now().Add(-time.Duration(i+3)*24*time.Hour - time.Minute)
	}
	return notebooks
}

func (d *driver) expectQuery(want string) {
	d.t.Helper()
	if got := d.app.search.input.Text; got != want {
		d.t.Fatalf("query input = %q, want %q", got, want)
	}
}

func (d *driver) expectSelectedRow(address string, cell int) {
	d.t.Helper()
	sel := d.app.keys.actions.findSelection()
	if sel.notebook.String() != address || sel.cell != cell {
		d.t.Fatalf("selection = %s cell %d, want %s cell %d:\n%s",
			sel.notebook, sel.cell, address, cell, d.renderText())
	}
}

// findStyledText returns the text on the screen that has the given style, separated by "|".
func (d *driver) findStyledText(style render.Style) string {
	var texts []string
	for _, span := range render.JoinLines(d.app.frame...) {
		if span.Style == style {
			texts = append(texts, span.Text)
		}
	}
	return strings.Join(texts, "|")
}

func TestSearchScreenRendersHitsAndPreview(t *testing.T) {
	d := newDriver(t, newSampleNotebooks()...)
	d.expectText("9 cells in 4 notebooks", "Latest notebooks", "prod:/Shared/etl/orders_daily")
	d.typeText(`"merge into" lang:sql`)
	const want = `> "merge into" lang:sql
  4 cells in 3 notebooks ─────────────────────────────────────── synced just now
 prod:/Shared/etl/orders_daily
▌   2 sql   MERGE INTO sales.orders t                                         ×2
 prod:/Shared/etl/customers
    1 sql   MERGE INTO crm.customers c
    3 sql   -- merge into history last




══ orders_daily ═════════════════════════════ python · 3 cells · modified 3d ago
── 1 markdown ──────────────────────────────────────────────────────────────────
  Upsert yesterday's orders
┏━ 2 sql · in 2 notebooks ──────────────────────────────────────────────────────
┃ %sql
┃ MERGE INTO sales.orders t
┃ USING staged s ON t.id = s.id
── 3 python ────────────────────────────────────────────────────────────────────
  print('done')
`
	d.expectText(want)
	if got := d.findStyledText(d.app.theme.Match); got != "MERGE INTO|merge into|MERGE| |INTO" {
		t.Errorf("highlighted text = %q, want %q", got, "MERGE INTO|merge into|MERGE| |INTO")
	}
	if got := d.findStyledText(render.Style{FG: render.Green}); got != "'done'" {
		t.Errorf("string literals in the adjacent cell = %q, want 'done'", got)
	}
}

func TestSearchExpandsAndFoldsIdenticalCells(t *testing.T) {
	d := newDriver(t, newSampleNotebooks()...)
	d.typeText("staged")
	d.expectNoText("backfill")
	d.pressKeys("right", "down")
	d.expectSelectedRow("dev:/Shared/scratch/backfill", 2)
	d.expectText("import os")
	d.pressKeys("right")
	d.expectNoText("backfill")
	d.expectSelectedRow("prod:/Shared/etl/orders_daily", 2)
}

func TestSearchListsNameMatchesAboveHits(t *testing.T) {
	d := newDriver(t, newSampleNotebooks()...)
	d.typeText("customers")
	d.expectSelectedRow("prod:/Shared/etl/customers", 1)
	d.pressKeys("up")
	d.expectSelectedRow("prod:/Shared/etl/customers", 0)
	d.pressKeys("ctrl+u")
	d.typeText("backfill")
	d.expectText("by name", "0 cells")
	d.expectSelectedRow("dev:/Shared/scratch/backfill", 0)
}

func TestEnterAppliesSuggestedQuery(t *testing.T) {
	d := newDriver(t, newSampleNotebooks()...)
	for input, suggestion := range map[string]string{
		"sales_*_daily": "glob:sales_*_daily",
		"custmoers":     "customers",
		"import staged": "import staged scope:notebook",
	} {
		d.pressKeys("ctrl+u")
		d.typeText(input)
		d.expectText("Did you mean")
		d.pressKeys("enter")
		d.expectQuery(suggestion)
		d.expectNoText("No cell matches")
	}
	d.pressKeys("ctrl+u")
	d.typeText("-staged")
	d.expectText("-staged scope:notebook")
	d.typeText(" zzzzzz")
	d.pressKeys("enter")
	d.expectQuery("-staged")
}

func TestEmptyResultShowsHint(t *testing.T) {
	d := newDriver(t, newSampleNotebooks()...)
	for input, want := range map[string]string{
		"zzzz qqqq":       "^w",
		"readable-by:ann": "Permissions",
		"ran:30d":         "modified:",
		"writes:zzzz":     "^t",
		"source:zzzz":     "^g",
	} {
		d.runOnLoop(func() { d.app.search.setQuery(input) })
		_, hint, _ := strings.Cut(d.renderText(), "No cell matches. ")
		if !strings.Contains(strings.Split(hint, "\n")[0], want) {
			t.Errorf("hint for query %q lacks the expected text %q:\n%s", input, want, d.renderText())
		}
	}
}

func TestListAndPreviewSelectSameBestLine(t *testing.T) {
	padding := strings.Repeat("insert into elsewhere\n", 200)
	d := newDriver(t, newNotebook("prod:/long", padding+"merge into orders\n"+padding))
	d.typeText("into merge")
	if got := strings.Count(d.renderText(), "merge into orders"); got != 2 {
		t.Errorf("occurrence count of the best matching line = %d, want 2 (list and preview):\n%s", got, d.renderText())
	}
	d.pressKeys("enter")
	d.expectText("merge into orders")
}

func TestUnclosedQuoteShowsHintAndResults(t *testing.T) {
	d := newDriver(t, newSampleNotebooks()...)
	d.typeText(`"merge in`)
	d.expectText("4 cells in 3 notebooks", "quote")
}

func TestPasteQuotesCodeAsPhrase(t *testing.T) {
	d := newDriver(t, newSampleNotebooks()...)
	for _, tc := range [][3]string{
		{"", "MERGE INTO sales.orders t\r\n  USING staged\n", `"MERGE INTO sales.orders t USING staged"`},
		{"", "sales.orders\n", "sales.orders"},
		{"", "merge lang:sql", "merge lang:sql"},
		{"", "a | b -c", `"a | b -c"`},
		{"x", `f("a") + 1`, `x "f(\"a\") + 1"`},
		{"folder:", "/Users/ann/my work", `folder:"/Users/ann/my work"`},
		{`"say `, `"hi" there`, `"say \"hi\" there`},
		{"x", strings.Repeat("y ", 1<<19), "x"},
	} {
		d.runOnLoop(func() { d.app.search.setQuery(tc[0]) })
		d.sendAndWait(tea.PasteMsg{Content: tc[1]})
		d.expectQuery(tc[2])
	}
	d.expectText("exceeds the input limit")
}

func TestUnbracketedPasteIsBatched(t *testing.T) {
	d := newDriver(t, newSampleNotebooks()...)
	searchCount, onChange := 0, d.app.search.input.OnChange
	d.app.search.input.OnChange = func() {
		searchCount++
		onChange()
	}
	text := strings.Repeat("売x ", 1000)
	for _, r := range text {
		d.sendMessage(parseKey(string(r)))
	}
	d.pressKeys("backspace")
	d.expectQuery(strings.TrimSpace(text))
	if searchCount > 200 {
		t.Errorf("search count = %d, want at most 200", searchCount)
	}
	for range 1 << 20 {
		d.sendMessage(tea.KeyPressMsg{Code: 'y', Text: "y"})
	}
	d.runOnLoop(func() {})
	d.expectText("exceeds the input limit")
}

func TestEditingKeysHandleWideCharacters(t *testing.T) {
	d := newDriver(t, newSampleNotebooks()...)
	d.typeText("one 売上 three")
	d.pressKeys("ctrl+w", "left", "backspace", "ctrl+a", "delete", "alt+f")
	d.typeText("w")
	d.expectQuery("new 売 ")
	d.pressKeys("right", "right")
	if cursor := d.app.View().Cursor; cursor.X != len("> new ")+2 || cursor.Y != 0 {
		t.Errorf("cursor position = %+v, want X = 8, Y = 0", cursor.Position)
	}
}

func TestTabCompletesFilterNamesAndValues(t *testing.T) {
	d := newDriver(t, newSampleNotebooks()...)
	d.typeText("merge sou")
	d.expectText("tab complete")
	d.pressKeys("tab")
	d.expectText("prod 3", "dev 1")
	d.pressKeys("tab", "tab")
	d.expectQuery("merge source:dev")
	d.pressKeys("ctrl+u")
	d.typeText("-folder:/Users/ann/")
	d.pressKeys("tab")
	d.expectQuery(`-folder:"/Users/ann/my work"`)
	d.pressKeys("down", "tab")
	d.expectText("1 marked")
	d.pressKeys("ctrl+u")
	d.typeText("crm lang:")
	d.expectText("› crm lang:python", "› crm lang:sql")
	d.expectNoText("No cell matches")
	d.pressKeys("down", "enter")
	d.expectQuery("crm lang:sql")
}

func TestTabCompletesTablesAndPaths(t *testing.T) {
	report := newNotebook("dev:/report", `spark.table(f"{db}.returns").write.save("/mnt/out/returns")`)
	d := newDriver(t, append(newSampleNotebooks(), report)...)
	for input, want := range map[string]string{
		"writes:ord":   "writes:sales.orders",
		"reads:re":     "reads:returns",
		"writes:/m":    "writes:/mnt/out/returns",
		"count table:": "count table:",
	} {
		d.pressKeys("ctrl+u")
		d.typeText(input)
		d.pressKeys("tab")
		d.expectQuery(want)
	}
}

func TestTypeAheadTabWaitsForCompletions(t *testing.T) {
	d := newDriver(t, newSampleNotebooks()...)
	d.typeText("writes:or")
	d.app.search.updateCompletion() // simulates results that arrive before the completions
	d.pressKeys("tab")
	d.expectQuery("writes:sales.orders")
}

func TestHistoryScreenFiltersByInput(t *testing.T) {
	h := newSampleHome(t)
	for _, text := range []string{"merge lang:sql", "Merge staged", "import os"} {
		if err := h.AddHistory(text); err != nil {
			t.Fatal(err)
		}
	}
	d := newHomeDriver(t, h, Options{})
	d.pressKeys("ctrl+s")
	d.typeText("sql mer")
	d.pressKeys("enter")
	d.expectQuery("merge lang:sql")
	d.pressKeys("ctrl+s")
	d.typeText("q?")
	d.pressKeys("enter")
	d.expectText("No earlier query contains")
}

func TestPrintOutputsAllMarkedNotebooks(t *testing.T) {
	d := newDriver(t, newSampleNotebooks()...)
	d.typeText("merge")
	d.pressKeys("tab", "tab", "ctrl+q")
	if want := "prod:/Shared/etl/orders_daily\nprod:/Shared/etl/customers"; d.app.output != want {
		t.Errorf("app.output = %q, want %q", d.app.output, want)
	}
}

func TestHistoryExcludesPasswords(t *testing.T) {
	d := newDriver(t, newNotebook("prod:/a", `password = "Tr0ub4dor&3xq"`))
	for _, text := range []string{"Tr0ub4dor&3xq", "ub4dor&3x", "password", "has:secret"} {
		d.typeText(text)
		d.pressKeys("enter", "esc", "ctrl+u")
	}
	if got := strings.Join(d.app.loader.service.ListHistory(), " "); got != "password has:secret" {
		t.Errorf("ListHistory() = %q, want %q", got, "password has:secret")
	}
}

func TestHistoryPersistsAcrossRestarts(t *testing.T) {
	d := newDriver(t, newSampleNotebooks()...)
	d.typeText("staged")
	d.pressKeys("enter")
	d = newHomeDriver(t, d.app.loader.service, Options{})
	d.expectText("Earlier queries", "staged")
	d.typeText("other")
	d.pressKeys("ctrl+s", "enter")
	d.expectQuery("staged")
}

func TestTypeAheadKeysWaitForResults(t *testing.T) {
	d := newDriver(t, newSampleNotebooks()...)
	for _, r := range "history" {
		d.sendMessage(parseKey(string(r)))
	}
	d.sendMessage(parseKey("enter"))
	d.sendMessage(parseKey("["))
	d.pressKeys("ctrl+q")
	if d.app.output != "prod:/Shared/etl/customers" || d.app.exitErr != nil {
		t.Errorf("app.output = %q, exitErr = %v; want prod:/Shared/etl/customers, nil", d.app.output, d.app.exitErr)
	}
	d.expectSelectedRow("prod:/Shared/etl/customers", 2)
}

func newNumberedNotebooks(prefix string, count int, modified time.Time) []*notebook.Notebook {
	var notebooks []*notebook.Notebook
	for i := range count {
		address := fmt.Sprintf("prod:/%s%03d", prefix, i)
		notebooks = append(notebooks, newNotebook(address, fmt.Sprintf("needle(%q, %d)", prefix, i)))
		notebooks[i].Modified = modified
	}
	return notebooks
}

func TestPagingReachesLastHit(t *testing.T) {
	d := newDriver(t, newNumberedNotebooks("n", 300, time.Now())...)
	d.typeText("needle")
	d.expectText("300 cells in 300 notebooks")
	for range 80 {
		d.pressKeys("pgdown")
	}
	d.expectSelectedRow("prod:/n299", 1)
}

func TestExternalSyncPreservesSelection(t *testing.T) {
	d := newDriver(t, newNumberedNotebooks("old", 20, time.Now().Add(-time.Hour))...)
	d.typeText("needle")
	d.pressKeys("down", "down", "down", "down", "down", "down", "tab", "up")
	before := d.app.loader.snapshot()
	edited := newNotebook("prod:/old006", "# new first cell", `needle("old", 6)`)
	d.commitNotebooks(append(newNumberedNotebooks("new", 200, time.Now()), edited)...)
	d.expectText("220 cells in 220 notebooks", "new first cell", "✓ prod:/old006")
	d.expectSelectedRow("prod:/old006", 2)
	if _, err := before.Notebooks().ListNotebooks(""); !errors.Is(err, store.ErrClosed) {
		t.Errorf("ListNotebooks on the replaced snapshot returned %v, want ErrClosed", err)
	}
}

func TestPreviewListsReaders(t *testing.T) {
	d := newDriver(t, newSampleNotebooks()...)
	if err := d.app.loader.service.SourceManager().WithWriter(t.Context(), nil, func(w *store.Writer) error {
		readers := map[string][]string{"/Shared/etl/orders_daily": {"ann", "finance"}}
		w.SetState("prod", &store.SourceState{Readers: readers})
		return w.FinishSync(t.Context())
	}); err != nil {
		t.Fatal(err)
	}
	d.runOnLoop(d.app.loader.reopenIfStale)
	d.expectText("readable by ann, finance")
	d.pressKeys("down")
	d.expectNoText("readable by")
}

func TestPreviewScrollsToMatchInLargeCell(t *testing.T) {
	lines := strings.Repeat("x = 1\n", 40_000)
	longLine := strings.Repeat("y", 250_000) + " needle " + strings.Repeat("z", 500) + "\n"
	d := newDriver(t, newNotebook("prod:/big", "first", lines+longLine+lines[:600]))
	d.typeText("needle")
	if got := strings.Count(d.renderText(), "y needle z"); got != 2 {
		t.Errorf("occurrence count of the match = %d, want 2 (list and preview):\n%s", got, d.renderText())
	}
}

func TestFilterPanelUpdatesQuery(t *testing.T) {
	d := newDriver(t, newSampleNotebooks()...)
	d.typeText("merge")
	d.pressKeys("ctrl+g")
	d.expectText("[ ] prod                     3", "Shared/", "[ ] sql", "last 7 days")
	d.pressKeys("enter", "down", "enter")
	d.expectQuery("merge source:prod,dev ")
	d.pressKeys("up", "enter")
	d.expectQuery("merge source:dev ")
	d.expectText("1 cell in 1 notebook", "[ ] prod", "[x] dev")
	d.pressKeys("tab", "enter", "enter")
	d.expectQuery("merge source:dev folder:/Shared/scratch ")
	d.pressKeys("left")
	d.expectQuery("merge source:dev folder:/Shared ")
	d.pressKeys("u", "esc")
	d.expectQuery("merge ")
	d.expectText("4 cells in 3 notebooks")
}
