package store

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"nbscout/notebook"
)

var update = flag.Bool("update", false, "write the golden index of the current format, if it is missing")

// newGoldenContents returns the contents of every index in testdata/homes. They set each field of a record.
func newGoldenContents() (*model, Origin, *SourceState) {
	makeDate := func(n int) time.Time { return time.Unix(1_700_000_000+int64(n)*86400, 0) }
	m := newModel()
	for _, nb := range []*notebook.Notebook{
		{
			Source: "prod", Path: "/Shared/orders", Name: "orders", Folder: "etl", Lang: notebook.Python,
			Platform: notebook.Databricks, Format: "dbc", ID: "42",
			URL: "https://prod.example/#notebook/42", Modified: makeDate(2),
			Params: []notebook.Param{{Name: "db", Default: "sales"}},
			Cells: []notebook.Cell{
				{Lang: notebook.Markdown, Text: "%md 売上", Position: 1},
				{
					Lang: notebook.SQL, Title: "Upsert", Text: "%sql\nMERGE INTO sales.orders",
					ID: "7", Position: 2.5, Ran: makeDate(1), Editor: "ann@example.com",
				},
				{Lang: notebook.Python, Parameters: true, Disabled: true},
			},
		},
		newTestNotebook("prod:/Shared/deleted", "spark.table('sales.orders').count()"),
		newTestNotebook("dev:/copy", "spark.table('sales.orders').count()"),
	} {
		m.notebooks[nb.Address()] = nb
	}
	m.gone[notebook.Address{Source: "prod", Path: "/Shared/deleted"}] = true
	return m, Origin{Item: "/Shared", ID: "1", Version: "v1", Fetched: makeDate(3)}, &SourceState{
		Synced: makeDate(3).UTC(), Skipped: []Skip{{Path: "/Shared/locked", Reason: "denied", Folder: true}},
		Readers: map[string][]string{"/Shared/orders": {"analysts"}}, Mounts: []string{"/Repos/etl"},
		Jobs: []notebook.Job{{
			Platform: notebook.Databricks, Name: "nightly",
			Steps: []notebook.Step{{Kind: notebook.NotebookByPath, Target: "/Shared/orders"}},
		}},
	}
}

func writeGoldenIndex(t *testing.T, dir string) {
	m, origin, state := newGoldenContents()
	w := openTestWriter(t, dir)
	requireNoError(t, w.Put(newTestNotebook("prod:/Shared/orders", "superseded"), Origin{}))
	for address, nb := range m.notebooks {
		if address.Source == "dev" {
			requireNoError(t, w.Put(nb, origin))
		}
	}
	requireNoError(t, w.Commit(t.Context()))
	for address, nb := range m.notebooks {
		if address.Source == "prod" {
			requireNoError(t, w.Put(nb, origin))
			w.SetGone(address, m.gone[address])
		}
	}
	w.SetState("prod", state)
	requireNoError(t, w.Commit(t.Context()))
	requireNoError(t, w.runTransaction(func(s *Snapshot, m *manifest) (bool, error) {
		return w.disk.writeDerivedFiles(t.Context(), s, m, mergeByTier)
	}))
	requireNoError(t, os.Remove(w.disk.joinPath(lockName)))
}

// The golden indexes are never regenerated: a change that breaks one requires a new Format, and a reader for the
// previous one.
func TestEveryFormatOpensWithoutDataLoss(t *testing.T) {
	t.Parallel()
	for format := 1; format <= Format; format++ {
		goldenDir := filepath.Join("..", "testdata", "homes", fmt.Sprint(format), "index")
		if _, err := os.Stat(goldenDir); err != nil && *update && format == Format {
			writeGoldenIndex(t, goldenDir)
		}
		dir := copyIndex(t, goldenDir)
		checkGoldenIndex(t, dir)

		w := openTestWriter(t, dir)
		requireNoError(t, w.EraseSupersededText(t.Context()))
		checkGoldenIndex(t, dir)
	}
}

func checkGoldenIndex(t *testing.T, dir string) {
	t.Helper()
	m, origin, state := newGoldenContents()
	s := openTestSnapshot(t, dir)
	checkContents(t, s, m)
	for text, want := range map[string]string{
		"売上 | upsert":                "prod:/Shared/orders#1 prod:/Shared/orders#2",
		"superseded":                 "",
		"count is:gone":              "prod:/Shared/deleted#1",
		"table:orders":               "prod:/Shared/orders#2 dev:/copy#1",
		"merge readable-by:analysts": "prod:/Shared/orders#2",
		"is:clone":                   "",
	} {
		got := searchAndFormat(t, s, text)
		if got != want {
			t.Errorf("query %q: hits = %q, want %q", text, got, want)
		}
	}
	origins, err := s.ReadOrigins("prod")
	requireNoError(t, err)
	gotState, err := s.ReadState("prod")
	requireNoError(t, err)
	if origins["/Shared/orders"] != origin || !reflect.DeepEqual(gotState, state) {
		t.Errorf("origins = %+v, state = %+v; want origin %+v and state %+v", origins, gotState, origin, state)
	}
}
