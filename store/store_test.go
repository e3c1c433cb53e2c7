package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"nbscout/notebook"
	"nbscout/store/query"
)

// FixtureIndexes are the derived indexes of every fixture. TestMain sets them, since their packages import this one.
var FixtureIndexes []DerivedIndex

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

// newTestWriter opens a writer on a new index.
func newTestWriter(t testing.TB) *Writer {
	t.Helper()
	return openTestWriter(t, filepath.Join(t.TempDir(), "index"))
}

func openTestWriter(t testing.TB, dir string) *Writer {
	t.Helper()
	w, err := OpenWriter(t.Context(), dir, nil, FixtureIndexes...)
	requireNoError(t, err)
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func openTestSnapshot(t testing.TB, dir string) *Snapshot {
	t.Helper()
	s, err := Open(dir, FixtureIndexes...)
	requireNoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func parseTestQuery(t testing.TB, text string) *query.Query {
	t.Helper()
	q, err := query.Parse(text, time.Now())
	if err != nil {
		t.Fatalf("query.Parse(%q) returned error %v", text, err)
	}
	return q
}

// newTestNotebook returns a Python notebook with a cell for each text.
func newTestNotebook(address string, texts ...string) *notebook.Notebook {
	parsed, _ := notebook.ParseAddress(address)
	nb := &notebook.Notebook{
		Source: parsed.Source, Path: parsed.Path, Name: filepath.Base(parsed.Path), Lang: notebook.Python,
	}
	for _, text := range texts {
		nb.Cells = append(nb.Cells, notebook.Cell{Lang: notebook.Python, Text: text})
	}
	return nb
}

// buildTestIndex returns a finished index of the notebooks, and its writer.
func buildTestIndex(t testing.TB, notebooks ...*notebook.Notebook) (*Snapshot, *Writer) {
	t.Helper()
	w := newTestWriter(t)
	for _, nb := range notebooks {
		requireNoError(t, w.Put(nb, Origin{Item: nb.Path}))
	}
	requireNoError(t, w.FinishSync(t.Context()))
	return openTestSnapshot(t, w.disk.dir), w
}

func searchAndFormat(t testing.TB, s *Snapshot, text string) string {
	t.Helper()
	hits, err := s.SearchPage(t.Context(), parseTestQuery(t, text), PageOptions{})
	requireNoError(t, err)
	return strings.Join(formatHits(hits), " ")
}

// containsTextInDirectory reports whether any file in dir contains text.
func containsTextInDirectory(t *testing.T, dir, text string) bool {
	t.Helper()
	entries, err := os.ReadDir(dir)
	requireNoError(t, err)
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		requireNoError(t, err)
		if strings.Contains(string(data), text) {
			return true
		}
	}
	return false
}

func TestSnapshotIsReadableAfterItsFilesAreDeleted(t *testing.T) {
	t.Parallel()
	old, w := buildTestIndex(t, newTestNotebook("prod:/a", "first draft"))
	if old.IsStale() {
		t.Error("IsStale() = true for a snapshot of the latest commit, want false")
	}
	requireNoError(t, w.Put(newTestNotebook("prod:/a", "second draft"), Origin{}))
	requireNoError(t, w.EraseSupersededText(t.Context()))
	oldHits := searchAndFormat(t, old, "first")
	newHits := searchAndFormat(t, openTestSnapshot(t, w.disk.dir), "first")
	if !old.IsStale() || oldHits != "prod:/a#1" || newHits != "" {
		t.Errorf("IsStale() = %t, oldHits = %q, newHits = %q; want true, prod:/a#1 and no hits", old.IsStale(), oldHits,
			newHits)
	}
	requireNoError(t, old.Close())
	if _, err := old.ListNotebooks(""); !errors.Is(err, ErrClosed) {
		t.Errorf("ListNotebooks after Close: err = %v, want ErrClosed", err)
	}
}

func TestEraseRemovesTextOfRemovedSource(t *testing.T) {
	t.Parallel()
	var retained []*notebook.Notebook
	for i := range 20 {
		retained = append(retained, newTestNotebook(fmt.Sprint("prod:/", i), fmt.Sprint("kept ", i)))
	}
	_, w := buildTestIndex(t, append(retained, newTestNotebook("old:/private_name", `spark.table("private_table")`))...)
	w.SetState("old", &SourceState{Skipped: []Skip{{Path: "/private_skip"}}})
	requireNoError(t, w.FinishSync(t.Context()))
	if !containsTextInDirectory(t, w.disk.dir, "private_table") {
		t.Fatalf("no file in %s contains %q before EraseSuperseded, expected at least 1", w.disk.dir, "private_table")
	}
	w.RemoveSource("old")
	requireNoError(t, w.EraseSupersededText(t.Context()))
	if containsTextInDirectory(t, w.disk.dir, "private_") {
		t.Errorf("directory %s contains %q after EraseSuperseded, expected no occurrence", w.disk.dir, "private_")
	}
}

func TestFinishErasesSupersededTextAfterMaxDeadAge(t *testing.T) {
	t.Parallel()
	filler := strings.Repeat("filler ", smallSegmentSize/4) // exceeds smallSegmentSize, so small commits do not merge it
	_, w := buildTestIndex(t,
		newTestNotebook("p:/a", "leaked"), newTestNotebook("p:/b", filler),
		newTestNotebook("p:/c", "c"), newTestNotebook("p:/d", "d"))
	requireNoError(t, w.Put(newTestNotebook("p:/a", "fixed"), Origin{}))
	requireNoError(t, w.FinishSync(t.Context()))
	if len(w.manifest.Segments) != 2 || !containsTextInDirectory(t, w.disk.dir, "leaked") {
		t.Fatalf("segments = %+v, expected 2 segments and %q in %s", w.manifest.Segments, "leaked", w.disk.dir)
	}
	w.manifest.Segments[0].DeadSince = time.Now().Add(-23 * time.Hour)
	requireNoError(t, w.FinishSync(t.Context()))
	if containsTextInDirectory(t, w.disk.dir, "leaked") {
		t.Errorf("directory %s contains %q after maxDeadAge (%v), expected no occurrence", w.disk.dir, "leaked", maxDeadAge)
	}
}

func TestSmallCommitsKeepSegmentCountBounded(t *testing.T) {
	t.Parallel()
	w := newTestWriter(t)
	for i := range 30 {
		requireNoError(t, w.Put(newTestNotebook(fmt.Sprint("p:/", i), fmt.Sprint(i)), Origin{}))
		requireNoError(t, w.Commit(t.Context()))
		if len(w.manifest.Segments) > maxGrowingSegments {
			t.Fatalf("segment count after Commit = %d, want at most %d", len(w.manifest.Segments), maxGrowingSegments)
		}
	}
	requireNoError(t, w.FinishSync(t.Context()))
	if len(w.manifest.Segments) != 1 {
		t.Errorf("segment count after FinishSync = %d, want 1", len(w.manifest.Segments))
	}
}

func TestOpenWriterWaitsForLockAndReportsHolder(t *testing.T) {
	t.Parallel()
	first := newTestWriter(t)
	ctx, cancel := context.WithCancel(t.Context())
	var holder string
	_, err := OpenWriter(ctx, first.disk.dir, func(description string) {
		holder = description
		cancel()
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("OpenWriter: err = %v, want context.Canceled", err)
	}
	if !strings.Contains(holder, fmt.Sprint("process ", os.Getpid())) {
		t.Errorf("holder = %q, want process %d", holder, os.Getpid())
	}
	second, err := OpenWriter(t.Context(), first.disk.dir, func(string) { _ = first.Close() })
	requireNoError(t, err)
	requireNoError(t, second.Close())
}

func TestIndexFilesHaveOwnerOnlyPermissions(t *testing.T) {
	t.Parallel()
	_, w := buildTestIndex(t, newTestNotebook("p:/a", "x"))
	requireNoError(t, filepath.Walk(w.disk.dir, func(path string, info os.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v, want no group or other permissions", path, info.Mode())
		}
		return err
	}))
}

func TestCancelledSearchReturnsContextError(t *testing.T) {
	t.Parallel()
	s, _ := buildTestIndex(t, newTestNotebook("p:/a", "x"))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, pageErr := s.SearchPage(ctx, parseTestQuery(t, "x"), PageOptions{})
	_, searchErr := s.Search(ctx, parseTestQuery(t, "x"))
	if !errors.Is(pageErr, context.Canceled) || !errors.Is(searchErr, context.Canceled) {
		t.Errorf("SearchPage: err = %v; Search: err = %v; want context.Canceled from both", pageErr, searchErr)
	}
}

func TestReadersIncludeTheMembersOfGroups(t *testing.T) {
	t.Parallel()
	_, w := buildTestIndex(t,
		newTestNotebook("p:/open", "x"), newTestNotebook("p:/own", "x"),
		newTestNotebook("p:/team", "x"), newTestNotebook("p:/unknown", "x"))
	w.SetState("p", &SourceState{
		Readers: map[string][]string{"/open": {Everyone}, "/own": {"Bob"}, "/team": {"data"}},
		Groups:  map[string][]string{"data": {"analysts"}, "analysts": {"ann", "data"}},
	})
	requireNoError(t, w.Commit(t.Context()))
	s := openTestSnapshot(t, w.disk.dir)
	for text, want := range map[string]string{
		"readable-by:Ann":  "p:/open#1 p:/team#1",
		"readable-by:bob":  "p:/open#1 p:/own#1",
		"-readable-by:ann": "p:/own#1",
	} {
		got := searchAndFormat(t, s, text)
		if got != want {
			t.Errorf("query %q: hits = %q, want %q", text, got, want)
		}
	}
}

func TestSuggestionsCountsAndFacetsMatchFixture(t *testing.T) {
	t.Parallel()
	recent := newTestNotebook("prod:/Shared/etl/orders_daily", "df.write.saveAsTable(t)", "shared")
	recent.Modified = time.Now().AddDate(0, 0, -3)
	s, _ := buildTestIndex(t, recent,
		newTestNotebook("dev:/Shared/orders", "shared", "shared"), newTestNotebook("dev:/Users/ann/x", "orders"))
	r, err := s.Search(t.Context(), parseTestQuery(t, "shared"))
	requireNoError(t, err)
	hits, err := s.SearchPage(t.Context(), parseTestQuery(t, "shared"), PageOptions{Fold: true})
	requireNoError(t, err)
	formatResult := func(value any, err error) string {
		requireNoError(t, err)
		return fmt.Sprint(value)
	}
	findNames := func(text string) (names []string, err error) {
		infos, err := s.FindByName(t.Context(), parseTestQuery(t, text), 2)
		for _, info := range infos {
			names = append(names, info.Name)
		}
		return names, err
	}
	wantFacets := fmt.Sprintf("{[{dev 2} {prod 1}] [{python 3}] [{7d 1} {30d 1} {90d 1} {%d 1}]}",
		recent.Modified.Year())
	for i, tc := range [][2]string{
		{formatResult(findNames("ORDERS")), "[orders_daily orders]"},
		{formatResult(findNames("orders source:dev")), "[orders]"},
		{formatResult(findNames("orders lang:sql")), "[]"},
		{formatResult(findNames("")), "[orders_daily orders]"},
		{formatResult(s.CorrectSpelling(t.Context(), "saveAsTabel")), "saveAsTable"},
		{formatResult(s.CorrectSpelling(t.Context(), "orders")), ""},
		{formatResult(r.CountCopies(hits[0].Key)), "3"},
		{formatResult(s.CountNotebooksByKey(hits[0].Key)), "2"},
		{formatResult(r.CountByFolder("/")), "[{/Shared 3}]"},
		{formatResult(r.CountByFolder("/Shared")), "[{/Shared/etl 1}]"},
		{formatResult(r.CountFacets()), wantFacets},
	} {
		if tc[0] != tc[1] {
			t.Errorf("test case %d: formatted result = %s, want %s", i, tc[0], tc[1])
		}
	}
}
