package crawl

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"nbscout/notebook"
	"nbscout/notebook/format"
	"nbscout/store"
)

func TestIncrementalSyncDetectsEachChangeType(t *testing.T) {
	for name, id := range map[string]func(string) string{
		"with ids":    func(s string) string { return s },
		"without ids": func(string) string { return "" },
	} {
		t.Run(name, func(t *testing.T) {
			r := newSyncFixture(t)
			for _, name := range []string{"a", "b", "c", "d"} {
				r.putFile("/x/"+name, id(name), name)
			}
			r.expectSyncSummary("4 listed = 4 indexed + 0 unchanged + 0 excluded + 0 skipped")
			r.expectSyncSummary("4 listed = 0 indexed + 4 unchanged + 0 excluded + 0 skipped")
			r.expectFetchedPaths()

			r.putFile("/x/a", id("a"), "a2")
			r.removePath("/x/b")
			r.putFile("/y/b", id("b"), "b")
			r.removePath("/x/c")
			r.putFile("/e", id("e"), "e")
			r.expectSyncSummary("4 listed = 3 indexed (1 new, 1 changed, " +
				"1 moved) + 1 unchanged + 0 excluded + 0 skipped; 1 gone")
			r.expectIndex("/e=e", "/x/a=a2", "/x/d=d", "/y/b=b", "gone:/x/c=c")

			r.putFile("/x/c", id("c"), "c")
			r.removePath("/y")
			r.expectSyncSummary("4 listed = 1 indexed (1 back) + 3 unchanged + 0 excluded + 0 skipped; 1 gone")
			r.expectFetchedPaths()
			if report := r.runSync(Options{Prune: true, Full: true}); report.Erased != 1 || report.Refreshed != 4 {
				t.Errorf("sync with Full and Prune: Erased = %d, Refreshed = %d; want 1 and 4", report.Erased, report.Refreshed)
			}
			r.expectIndex("/e=e", "/x/a=a2", "/x/c=c", "/x/d=d")
		})
	}
}

func TestDeletedDuplicateIsNotDetectedAsMove(t *testing.T) {
	r := newSyncFixture(t)
	r.putFile("/a", "", "same")
	r.putFile("/b", "", "same")
	r.runSync(Options{})
	r.removePath("/a")
	r.runSync(Options{Full: true})
	r.expectIndex("/b=same", "gone:/a=same")
}

func TestCollidingPathsGetStableAddresses(t *testing.T) {
	r := newSyncFixture(t)
	r.target.Source = flatSource{r.memorySource}
	r.files = []file{{path: "/n", id: "7", text: "seven"}, {path: "/n", id: "5", text: "five"}}
	r.runSync(Options{})
	r.files = append(r.files, file{path: "/n", id: "1", text: "one"})
	r.runSync(Options{})
	r.expectIndex("/n=five", "/n~1=one", "/n~7=seven")

	r.files = slices.Delete(r.files, 1, 2)
	r.expectSyncSummary("2 listed = 0 indexed + 2 unchanged + 0 excluded + 0 skipped; 1 gone")
	r.files = append(r.files, file{path: "/n", id: "9", text: "nine"})
	r.runSync(Options{})
	r.expectIndex("/n=nine", "/n~1=one", "/n~7=seven", "gone:/n~5=five")
}

func TestPathReusedByAnotherIDIsReassigned(t *testing.T) {
	r := newSyncFixture(t)
	r.putFile("/a", "1", "one")
	r.putFile("/b", "2", "two")
	r.runSync(Options{})
	r.putFile("/a", "2", "two")
	r.putFile("/b", "1", "one")
	r.runSync(Options{})
	r.expectIndex("/a=two", "/b=one")

	r.putFile("/a", "3", "deployed again") // an overwrite may change the ID
	r.runSync(Options{})
	r.expectIndex("/a=deployed again", "/b=one")

	r.removePath("/b")
	r.putFile("/a", "1", "one")
	r.runSync(Options{})
	r.expectIndex("/a=one", "gone:/a~3=deployed again")
}

func TestSyncTracksArchivesCodeFilesAndPipelines(t *testing.T) {
	r := newSyncFixture(t)
	archive := func(version string, problems []format.Problem, pairs ...string) file {
		return file{path: "/all.dbc", text: version, content: func() Content {
			content := newContent(pairs...)
			content.Problems = problems
			return content
		}}
	}
	r.files = []file{
		archive("1", nil, "/all.dbc/a", "a", "/all.dbc/b", "b", "/all.dbc/c", "c", "/all.dbc/c", "c again"),
		{path: "/data.json", content: func() Content { return Content{} }},
		{path: "/lib.py", content: func() Content { return Content{CodeFile: true} }},
		{path: "/pipe.json", content: func() Content { return Content{Jobs: []notebook.Job{{Name: "nightly"}}} }},
	}
	r.expectSyncSummary("4 listed = 4 indexed + 0 unchanged + 0 excluded + 0 skipped; 1 code file passed over")
	r.expectSyncSummary("4 listed = 0 indexed + 4 unchanged + 0 excluded + 0 skipped; 1 code file passed over")
	r.expectFetchedPaths()
	if state := r.readState(); len(state.Jobs) != 1 || state.Jobs[0].Path != "/pipe.json" || state.CodeFiles != 1 {
		t.Errorf("Jobs = %+v, CodeFiles = %d; want one job at /pipe.json and 1", state.Jobs, state.CodeFiles)
	}

	// A notebook that a repair removed is fetched again.
	r.requireNoError(r.updateIndex(func(w *store.Writer) error {
		w.Delete(notebook.Address{Source: "s", Path: "/all.dbc/b"})
		return w.FinishSync(t.Context())
	}))
	r.runSync(Options{})
	r.expectIndex("/all.dbc/a=a", "/all.dbc/b=b", "/all.dbc/c=c", "/all.dbc/c~2=c again")

	r.files = []file{
		archive("2", []format.Problem{{Path: "/all.dbc/b", Reason: "cut off"}}, "/all.dbc/a", "a2", "/all.dbc/d", "c"),
	}
	r.expectSyncSummary("3 listed = 2 indexed (1 changed, 1 moved) + 0 unchanged + 0 excluded + 1 skipped; " +
		"1 gone INCOMPLETE")
	r.expectSyncSummary("3 listed = 0 indexed + 2 unchanged + 0 excluded + 1 skipped")
	r.expectIndex("/all.dbc/a=a2", "/all.dbc/b=b", "/all.dbc/d=c", "gone:/all.dbc/c~2=c again")
	if state := r.readState(); len(state.Jobs) != 0 || len(state.Items) != 1 {
		t.Errorf("after removing files: Jobs = %+v, Items = %+v; want no jobs and 1 item", state.Jobs, state.Items)
	}
}

func TestStreamErrorRetainsStoredNotebooks(t *testing.T) {
	r := newSyncFixture(t)
	stream := func(version string, err error, pairs ...string) []file {
		return []file{{path: "/index", text: version, content: func() Content {
			return Content{Stream: func(yield func(*notebook.Notebook, error) bool) {
				for _, nb := range newContent(pairs...).Notebooks {
					yield(nb, nil)
				}
				if err != nil {
					yield(nil, err)
				}
			}}
		}}}
	}
	r.files = stream("1", nil, "/a", "a", "/b", "b")
	r.runSync(Options{})
	r.expectSyncSummary("2 listed = 0 indexed + 2 unchanged + 0 excluded + 0 skipped")
	r.files = stream("2", errors.New("a corrupt page"), "/a", "a2")
	r.expectSyncSummary("2 listed = 1 indexed (1 changed) + 0 unchanged + 0 excluded + 1 skipped INCOMPLETE")
	r.expectIndex("/a=a2", "/b=b")
}

func TestItemsWithoutVersionAreRewrittenOnlyIfChanged(t *testing.T) {
	r := newSyncFixture(t)
	r.versionless = true
	r.putFile("/a", "1", "a")
	r.putFile("/b", "2", "b")
	r.runSync(Options{})
	address := notebook.Address{Source: "s", Path: "/a"}
	before, _ := r.openSnapshot().LookupAddress(address)
	r.putFile("/b", "2", "b2")
	r.expectSyncSummary("2 listed = 1 indexed (1 changed) + 1 unchanged + 0 excluded + 0 skipped")
	r.expectFetchedPaths("/a", "/b")
	if after, _ := r.openSnapshot().LookupAddress(address); after.ID != before.ID {
		t.Errorf("ID of an unchanged notebook = %v, want %v (no rewrite)", after.ID, before.ID)
	}
}

func TestRefreshSelectsOldestFivePercent(t *testing.T) {
	r := newSyncFixture(t)
	r.addFiles("/x", 60)
	r.requireNoError(r.updateIndex(func(w *store.Writer) error {
		for i, f := range r.files {
			nb := newContent(f.path, f.text).Notebooks[0]
			nb.Source = "s"
			age := time.Duration(48-i)*24*time.Hour - 25*time.Hour // the first 40 ages exceed refreshAge
			r.requireNoError(w.Put(nb, store.Origin{Item: f.path, Version: "v" + f.text, Fetched: time.Now().Add(-age)}))
		}
		return w.FinishSync(t.Context())
	}))
	r.runSync(Options{})
	r.expectFetchedPaths()
	r.needsRefresh = true
	r.expectSyncSummary("60 listed = 2 indexed (2 refreshed) + 58 unchanged + 0 excluded + 0 skipped")
	r.expectFetchedPaths("/x/n0", "/x/n1")
	r.runSync(Options{})
	r.expectFetchedPaths("/x/n2")
}

func TestCancellationCommitsFetchedNotebooks(t *testing.T) {
	r := newSyncFixture(t)
	r.target.Parallel = 1
	r.putFile("/old", "", "moves")
	r.putFile("/deleted", "", "deleted")
	r.runSync(Options{})
	r.files = nil
	for i := range 9 {
		r.putFile(fmt.Sprint("/n", i), "", fmt.Sprint(i))
	}
	r.putFile("/renamed", "", "moves")
	ctx, cancel := context.WithCancel(t.Context())
	r.onFetch = func(string) {
		if len(r.fetched) == 6 {
			cancel()
		}
	}
	report, err := r.trySync(ctx, Options{})
	visible, gone := r.readIndex()
	if !errors.Is(err, context.Canceled) || !report.Incomplete || !r.readState().Incomplete || len(visible) != 7 ||
		len(gone) != 0 {
		t.Fatalf("after cancellation: error = %v, report = %+v, visible = %v, gone = %v; "+
			"want context.Canceled, Incomplete in the report and state, 7 visible and 0 gone", err, report, visible, gone)
	}
	r.runSync(Options{})
	visible, gone = r.readIndex()
	if len(r.fetched) != 5 || len(visible) != 10 || !maps.Equal(gone, map[string]string{"/deleted": "deleted"}) {
		t.Errorf("next sync: fetched = %q, visible = %v, gone = %v; want 5 fetched, 10 visible and only /deleted gone",
			r.fetched, visible, gone)
	}
}

func TestSourceFailuresAreIsolated(t *testing.T) {
	r := newSyncFixture(t)
	r.addFiles("/x", 3)
	locked := &memorySource{errs: map[string]error{"connect": ErrSignIn}}
	last := map[string]Progress{}
	r.requireNoError(r.updateIndex(func(w *store.Writer) error {
		targets := []Target{
			{Name: "locked", Source: locked}, r.target, {Name: "moved", Source: r.memorySource, Identity: "there"},
		}
		reports, err := SyncTargets(t.Context(), w, targets, Options{Progress: func(p Progress) { last[p.Source] = p }})
		if !errors.Is(reports[0].Err, ErrSignIn) || reports[1].Incomplete || reports[1].New != 3 ||
			!errors.Is(reports[2].Err, ErrIdentityChanged) || reports[2].Listed != 0 {
			t.Errorf("reports = %+v, want ErrSignIn, a complete sync with New = 3, and ErrIdentityChanged with Listed = 0",
				reports)
		}
		return err
	}))
	want := Progress{Source: "s", Folders: 2, Found: 3, Done: 3, Finished: true}
	if last["s"] != want || !last["locked"].Incomplete {
		t.Errorf("last progress by source = %+v, want %+v for source s and Incomplete for source locked", last, want)
	}
}

// After any sequence of edits, failures and cancellations, a successful sync makes the index equal to the source.
func TestSyncConvergesAfterRandomOperations(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := newSyncFixture(t)
		r.versionless = seed%3 == 0
		r.putFile("/anchor", "", "keeps the source from being empty")
		pickRandomPath := func() string { return fmt.Sprintf("/d%d/n%d", random.IntN(3), random.IntN(4)) }
		for step := range 40 {
			p, id := pickRandomPath(), strings.Repeat(fmt.Sprint(step+1), int(seed%2))
			i := slices.IndexFunc(r.files, func(f file) bool { return f.path == p })
			op := random.IntN(7)
			switch {
			case op == 0:
				r.removePath(p)
			case op == 1 && i >= 0:
				f := r.files[i]
				r.removePath(p)
				r.putFile(pickRandomPath(), f.id, f.text)
			case op == 2 && i >= 0:
				r.files[i].text += "+"
			case op == 3:
				ctx, cancel := context.WithCancel(t.Context())
				r.errs = map[string]error{p: errors.New("timeout"), pickRandomPath()[:3]: ErrDenied}
				stopAt := pickRandomPath()
				r.onFetch = func(path string) {
					if path == stopAt {
						cancel()
					}
				}
				_, _ = r.trySync(ctx, Options{})
				cancel()
				r.errs, r.onFetch = nil, nil
			default:
				r.putFile(p, id, fmt.Sprint("text ", step))
			}
		}
		want := map[string]string{}
		for _, f := range r.files {
			want[f.path] = f.text
		}
		report := r.runSync(Options{})
		if visible, _ := r.readIndex(); report.Incomplete || !maps.Equal(visible, want) {
			t.Fatalf("seed %d: Incomplete = %v, visible = %v; want false and %v", seed, report.Incomplete, visible, want)
		}
		if again := r.runSync(Options{}); again.Unchanged != len(want) || again.Gone != 0 {
			t.Errorf("seed %d, second sync: Unchanged = %d, Gone = %d; want %d and 0", seed, again.Unchanged, again.Gone,
				len(want))
		}
	}
}
