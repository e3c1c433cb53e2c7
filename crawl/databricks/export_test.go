package databricks_test

import (
	"archive/zip"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"nbscout/crawl/databricks/databrickstest"
	"nbscout/notebook"
)

// Archives are the fast path; one export per notebook is the reference implementation.
func TestArchivesGiveTheSameIndexAsSingleExports(t *testing.T) {
	for seed, opts := range []databrickstest.Options{
		{}, {Base64: true}, {MismatchedIDs: true}, {MismatchedIDs: true, RelativeEntries: true},
		{WorkspacePrefix: true}, {SizeLimit: 8000}, {SizeLimit: 2500},
	} {
		m, random := newSyncFixture(t, opts), rand.New(rand.NewPCG(uint64(seed), 0))
		names := []string{"a", "b", "a b+c&d?", "日本語", `q"\:|`, "x.py"}
		for i := range 80 {
			path := ""
			for range random.IntN(4) {
				path += "/" + names[random.IntN(len(names))]
			}
			nb := databrickstest.NewNotebook(fmt.Sprintf("%s/%s %d", path, names[random.IntN(len(names))], i%7),
				fmt.Sprint("x = ", i))
			nb.OmitFromArchive, nb.Output = i%13 == 0, generateRandomText(random.IntN(3000))
			m.PutNotebook(nb)
		}
		want := m.buildReferenceIndex()
		m.mustSync(len(want))
		if got := dumpIndex(m.dir); !maps.Equal(got, want) {
			t.Errorf("options %+v: index from archives:\n%v\nwant the index from single exports:\n%v", opts, got, want)
		}
		expectEqualValues(t, "exported by the second sync", m.mustSync(len(want)))
	}
}

func TestArchiveIsUsedWhenMostNotebooksChanged(t *testing.T) {
	for _, opts := range []databrickstest.Options{
		{}, {MismatchedIDs: true}, {MismatchedIDs: true, RelativeEntries: true},
	} {
		m := newSyncFixture(t, opts)
		m.addNotebooks(5, 0, "/Shared/a", "/Shared/b", "/Shared/b/c")
		expectEqualValues(t, "first sync", m.mustSync(15), "/Shared")
		m.addNotebooks(2, 0, "/Shared/a")
		m.addNotebooks(4, 0, "/Shared/b/c")
		expectEqualValues(t, "after edits", m.mustSync(15), "/Shared/a/n0", "/Shared/a/n1", "/Shared/b/c")
	}
}

func TestArchivesNeverContainExcludedPaths(t *testing.T) {
	m := newSyncFixture(t, databrickstest.Options{})
	m.addNotebooks(2, 0, "/Users/ann/work", "/Users/ann/Trash", "/Users/bo/x/private", "/Users/bo/x/work",
		"/Users/cy/locked", "/Users/cy/work")
	m.addNotebooks(3, 0, "/Users/di")
	m.target.Exclude = []string{"/**/private/**", "/Users/di/n0"}
	m.InjectFault("list", "/Users/cy/locked", databrickstest.Denied, databrickstest.Always)
	report := m.runSync()
	exported := m.ListRequests("export")
	slices.Sort(exported)
	expectEqualValues(t, "exported", exported, "/Users/ann/work", "/Users/bo/x/work", "/Users/cy/work", "/Users/di/n1",
		"/Users/di/n2")
	listed := strings.Join(m.ListRequests("list"), " ")
	if strings.Contains(listed, "Trash") || strings.Contains(listed, "private") || report.Indexed != 8 {
		t.Errorf("listed directories = %q, Indexed = %d; want no path containing Trash or private, and 8",
			listed, report.Indexed)
	}
}

func TestOversizeExportFallsBackToPartsAndSource(t *testing.T) {
	for _, shape := range databrickstest.ListTooLargeReplies() {
		m := newSyncFixture(t, databrickstest.Options{SizeLimit: 20_000, TooLarge: shape})
		m.addNotebooks(3, 4000, "/p/a", "/p/b")
		large := databrickstest.NewNotebook("/p/heavy", "summary(df)")
		large.Lang, large.Cells[0].Lang, large.Output = notebook.R, notebook.R, generateRandomText(30_000)
		m.PutNotebook(large)
		expectEqualValues(t, shape.Body, m.mustSync(7), "/p", "/p/a", "/p/b", "/p/heavy", "/p/heavy")
		nb := m.readNotebook("/p/heavy")
		if nb.Lang != notebook.R || nb.Name != "heavy" || nb.Cells[0].Text != "summary(df)" {
			t.Errorf("notebook from the SOURCE export = %+v, want Lang R, Name heavy and cell text summary(df)", nb)
		}

		m.PutNotebook(databrickstest.NewNotebook("/p/huge", string(generateRandomText(30_000))))
		if r := m.runSync(); !r.Incomplete || len(r.Skips) != 1 || !strings.HasPrefix(r.Skips[0].Reason, "too large") {
			t.Errorf("oversize SOURCE export: report = %+v, want one skip", r)
		}
		m.Reset()
		if r := m.runSync(); r.Incomplete || len(m.ListRequests("export")) > 0 {
			t.Errorf("known skip: Incomplete = %v, exports = %q; want false and no exports", r.Incomplete,
				m.ListRequests("export"))
		}
	}
}

func TestArchiveTimeoutFallsBackToSubfolders(t *testing.T) {
	m := newSyncFixture(t, databrickstest.Options{})
	m.addNotebooks(2, 0, "/p/a", "/p/b")
	m.InjectFault("export", "/p", databrickstest.Reply{Status: 504}, databrickstest.Always)
	expectEqualValues(t, "exported", m.mustSync(4), "/p", "/p", "/p", "/p/a", "/p/b")
}

func TestArchiveCapacityAdaptsToExportSizes(t *testing.T) {
	m := newSyncFixture(t, databrickstest.Options{})
	m.target.Parallel = 1
	for i := range 20 {
		folder := fmt.Sprint("/p/f", i)
		m.addNotebooks(6, 0, folder)
		m.InjectFault("export", folder, databrickstest.ListTooLargeReplies()[0], databrickstest.Always)
	}
	m.InjectFault("export", "/p", databrickstest.ListTooLargeReplies()[0], databrickstest.Always)
	before := m.source.EstimateArchiveCapacity("/p")
	m.mustSync(120)
	if after := m.source.EstimateArchiveCapacity("/p"); after > before/10 {
		t.Errorf("archive capacity after oversize exports = %d, want at most %d", after, before/10)
	}
	m.addNotebooks(100, 0, "/light/a")
	m.mustSync(220)
	small, large := m.source.EstimateArchiveCapacity("/light/b"), m.source.EstimateArchiveCapacity("/p/new")
	if small < 5*large {
		t.Errorf("capacity = %d for small notebooks and %d for large ones, want a ratio of at least 5", small, large)
	}
}

func TestArchiveExportsLongNotebooksOfEveryLanguage(t *testing.T) {
	m := newSyncFixture(t, databrickstest.Options{})
	for _, lang := range []string{notebook.Python, notebook.Scala, notebook.SQL, notebook.R} {
		nb := databrickstest.NewNotebook("/p/"+lang, strings.Repeat("x\n", 5000))
		nb.Lang, nb.Cells[0].Lang = lang, lang
		m.PutNotebook(nb)
	}
	expectEqualValues(t, "exported", m.mustSync(4), "/p")
}

func TestExportOverUncompressedLimitIsSkipped(t *testing.T) {
	var archive strings.Builder
	zw := zip.NewWriter(&archive)
	must(zw.CreateRaw(&zip.FileHeader{Name: "n0.python", Method: zip.Deflate, UncompressedSize64: 100 << 20}))
	must(0, zw.Close())
	m := newSyncFixture(t, databrickstest.Options{})
	m.addNotebooks(2, 0, "/p")
	m.InjectFault("export", "", databrickstest.Reply{Status: 200, Body: archive.String()}, databrickstest.Always)
	if r := m.runSync(); len(r.Skips) != 2 || !strings.Contains(r.Skips[0].Reason, "size exceeds 64 MiB") {
		t.Errorf("report = %+v, want 2 skips with Reason substring %q", r, "size exceeds 64 MiB")
	}
}

func TestNameWithSlashIsFetchedFromArchive(t *testing.T) {
	m := newSyncFixture(t, databrickstest.Options{})
	m.addNotebooks(6, 0, "/p")
	m.mustSync(6)
	nb := databrickstest.NewNotebook("/p/load 2019/03/01", "x = 1")
	nb.Name = "load 2019/03/01"
	m.PutNotebook(nb)
	expectEqualValues(t, "exported", m.mustSync(7), "/p")
	if got := m.readNotebook(nb.Path); got.Name != nb.Name {
		t.Errorf("notebook Name = %q, want %q", got.Name, nb.Name)
	}

	m.PutNotebook(nb)
	m.target.Exclude = []string{"/p/n0"}
	r := m.runSync()
	if len(r.Skips) != 1 || !strings.Contains(r.Skips[0].Reason, "rename") ||
		slices.Contains(m.ListRequests("export"), "/p") {
		t.Errorf("excluded sibling: Skips = %+v, exports = %q; want 1 skip containing %q and no export of /p",
			r.Skips, m.ListRequests("export"), "rename")
	}
}
