package crawl

import (
	"slices"
	"testing"

	"nbscout/notebook"
	"nbscout/store"
)

func TestNewFileKeepsGoneNotebookOfSamePath(t *testing.T) {
	r := newSyncFixture(t)
	r.putFile("/keep", "", "keep")
	for _, text := range []string{"first", "second"} {
		r.putFile("/a.py", "", text)
		r.runSync(Options{})
		r.removePath("/a.py")
		r.runSync(Options{})
	}
	r.putFile("/a.py", "", "third")
	r.expectSyncSummary("2 listed = 1 indexed + 1 unchanged + 0 excluded + 0 skipped")
	r.expectSyncSummary("2 listed = 0 indexed + 2 unchanged + 0 excluded + 0 skipped")
	r.expectIndex("/a.py=third", "/keep=keep", "gone:/a.py~2=first", "gone:/a.py~3=second")

	r.target.Exclude = []string{"a.py"}
	dropped, err := ListOutOfScope(r.openSnapshot(), r.target)
	r.requireNoError(err)
	if len(dropped) != 3 {
		t.Errorf("out-of-scope notebooks after excluding a.py = %v, want all 3 copies", dropped)
	}
}

func TestNewFileKeepsVanishedNotebookOfSamePath(t *testing.T) {
	r := newSyncFixture(t)
	r.putFile("/a.py", "", "last copy")
	r.runSync(Options{})
	r.removePath("/a.py")
	r.runSync(Options{})
	r.putFile("/a.py", "", "unrelated")
	r.runSync(Options{})
	r.expectIndex("/a.py=unrelated", "gone:/a.py~2=last copy")
}

func TestReusedSynapseNameKeepsGoneNotebook(t *testing.T) {
	for _, newPath := range []string{"/old/load", "/new/load"} {
		r := newSyncFixture(t)
		putSynapse := func(path, text string) {
			r.files = append(r.files, file{path: path, id: "load", text: text, content: func() Content {
				content := newContent(path, text)
				content.Notebooks[0].Platform = notebook.Synapse
				return content
			}})
		}
		r.putFile("/z", "z", "z")
		putSynapse("/old/load", "last copy")
		r.runSync(Options{})
		r.removePath("/old")
		r.runSync(Options{})
		putSynapse(newPath, "unrelated")
		r.expectSyncSummary("2 listed = 1 indexed + 1 unchanged + 0 excluded + 0 skipped")
		r.runSync(Options{})
		r.expectIndex(newPath+"=unrelated", "/z=z", "gone:/old/load~2=last copy")
	}
}

func TestPruneErasesBulkDisappearanceOnlyAfterReport(t *testing.T) {
	for name, arrange := range map[string]func(*syncFixture){
		"empty source":          func(r *syncFixture) { r.removePath("/") },
		"stray file under disk": func(r *syncFixture) { r.removePath("/"); r.putFile("/stray", "", "stray") },
		"empty chosen folder":   func(r *syncFixture) { r.removePath("/a"); r.target.Folders = []string{"/a", "/b"} },
	} {
		t.Run(name, func(t *testing.T) {
			r := newSyncFixture(t)
			r.putFile("/a/x", "", "x")
			r.putFile("/b/y", "", "y")
			r.runSync(Options{})
			arrange(r)
			first := r.runSync(Options{Prune: true})
			if first.Erased != 0 || !first.Incomplete || !slices.Contains(r.readState().Vanished, "/a/x") {
				t.Errorf("first prune: Erased = %d, Incomplete = %v, stored Vanished = %q; want 0, true and a list with /a/x",
					first.Erased, first.Incomplete, r.readState().Vanished)
			}
			second := r.runSync(Options{Prune: true})
			if second.Erased != first.Vanished || second.Incomplete || r.readState().Vanished != nil {
				t.Errorf("second prune: Erased = %d, Incomplete = %v, stored Vanished = %q; want %d, false and nil",
					second.Erased, second.Incomplete, r.readState().Vanished, first.Vanished)
			}
		})
	}
}

func TestPruneHonoursLossReportedInFormat1(t *testing.T) {
	for warning, wantErased := range map[string]int{
		"2 of 2 notebooks vanished at once, so they stay searchable.": 2,
		"1 of 2 notebooks vanished at once, so they stay searchable.": 0,
	} {
		r := newSyncFixture(t)
		r.addFiles("/a", 2)
		r.runSync(Options{})
		r.requireNoError(r.updateIndex(func(w *store.Writer) error {
			w.SetState("s", &store.SourceState{Warnings: []string{warning}})
			return w.FinishSync(t.Context())
		}))
		r.files = nil
		if report := r.runSync(Options{Prune: true}); report.Erased != wantErased {
			t.Errorf("stored warning %q: Erased = %d, want %d", warning, report.Erased, wantErased)
		}
	}
}

func TestPruneIgnoresReportOfAnotherLoss(t *testing.T) {
	r := newSyncFixture(t)
	r.addFiles("/a", 30)
	r.addFiles("/b", 5)
	all := slices.Clone(r.files)
	r.runSync(Options{})
	expectNotErased := func(scenario string) {
		t.Helper()
		if report := r.runSync(Options{Prune: true}); report.Erased != 0 || report.Vanished != len(all) {
			t.Errorf("scenario %q: Erased = %d, Vanished = %d; want 0 and %d", scenario, report.Erased, report.Vanished,
				len(all))
		}
	}
	r.removePath("/a")
	r.runSync(Options{})
	r.files = nil
	expectNotErased("after a smaller loss")

	r.files = all
	r.runSync(Options{})
	r.files = nil
	expectNotErased("after the source was restored")

	// SourceState.Vanished persists after a failed listing, and does not depend on the stored warning.
	r.errs["/"] = errTimeout
	r.runSync(Options{})
	clear(r.errs)
	state := r.readState()
	state.Warnings = nil
	r.requireNoError(r.updateIndex(func(w *store.Writer) error {
		w.SetState("s", state)
		return w.FinishSync(t.Context())
	}))
	r.runSync(Options{Prune: true})
	r.expectIndex()
}
