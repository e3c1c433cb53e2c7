package crawl

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"nbscout/store"
)

func TestExcludePatternsMatchPaths(t *testing.T) {
	for _, tc := range []struct {
		glob, path string
		excluded   bool
	}{
		{"/**/private/**", "/Users/ann/private", true},
		{"/**/private/**", "/private/a/b", true},
		{"/**/private/**", "/Users/privateer/x", false},
		{"/Users/ann", "/Users/ann/a/b", true},
		{"/Users/ann/", "/Users/ann", true},
		{"/Users/ann", "/Users/anna", false},
		{"/Users/*/tmp", "/Users/bo/tmp/x", true},
		{"tmp", "/a/tmp/x", true},
		{"**/tmp/**", "/tmp/x", true},
		{"*.json", "/a/b.json", true},
		{"/Shared/[old]", "/Shared/[old]/x", true},
		{"[old]", "/Shared/[old]/x", true},
		{"./Shared/{draft}/", "/Shared/{draft}", true},
		{"/[old]", "/Shared/[old]/x", false},
	} {
		s, err := newScope(nil, []string{tc.glob})
		if err != nil || s.containsPath(tc.path) == tc.excluded {
			t.Errorf("exclude %q, path %q: error = %v; want nil and containsPath = %v", tc.glob, tc.path, err, !tc.excluded)
		}
	}
	for _, bad := range []string{"", "/a/[", "/Shared"} {
		if CheckScope([]string{"/Shared/etl"}, []string{bad}) == nil {
			t.Errorf("CheckScope with exclude %q = nil, want an error", bad)
		}
	}
}

func TestScopePrunesBeforeListing(t *testing.T) {
	for _, flat := range []bool{false, true} {
		r := newSyncFixture(t)
		for _, p := range []string{"/a/x", "/a/private/x", "/a/tmp", "/a/sub/x", "/b/x"} {
			r.putFile(p, p, "t")
		}
		archiveContent := func() Content { return newContent("/a/z.dbc/x", "t", "/a/z.dbc/private/x", "t") }
		r.files = append(r.files, file{path: "/a/z.dbc", content: archiveContent})
		r.target.Folders, r.target.Exclude = []string{"/a/sub", "a/"}, []string{"/**/private/**", "tmp", "/a/Private"}
		summary := "5 listed = 3 indexed + 0 unchanged + 2 excluded + 0 skipped; 1 folder excluded"
		listed := []string{"/a", "/a/sub"}
		if flat {
			r.target.Source = flatSource{r.memorySource}
			summary, listed = "7 listed = 3 indexed + 0 unchanged + 4 excluded + 0 skipped", []string{"/"}
		}
		report := r.expectSyncSummary(summary)
		r.expectIndex("/a/sub/x=t", "/a/x=t", "/a/z.dbc/x=t")
		if !slices.Equal(r.listed, listed) || len(report.Warnings) != 1 ||
			!strings.Contains(report.Warnings[0], "/a/Private") {
			t.Errorf("flat = %v: listed directories = %q, Warnings = %q; want %q and one warning about /a/Private",
				flat, r.listed, report.Warnings, listed)
		}
		r.target.Exclude = []string{"/a/private", "tmp"}
		r.runSync(Options{})
		r.expectIndex("/a/sub/x=t", "/a/x=t", "/a/z.dbc/private/x=t", "/a/z.dbc/x=t")
	}
}

func TestNarrowedScopeErasesOnlyOnExplicitDelete(t *testing.T) {
	r := newSyncFixture(t)
	r.putFile("/a/x", "", "a")
	r.putFile("/b/x", "", "b")
	r.runSync(Options{})
	r.target.Folders = []string{"/a"}
	r.runSync(Options{})
	r.expectIndex("/a/x=a", "gone:/b/x=b")
	if dropped, err := ListOutOfScope(r.openSnapshot(), r.target); err != nil || len(dropped) != 1 ||
		dropped[0].Path != "/b/x" {
		t.Errorf("ListOutOfScope = %v, error = %v; want only /b/x and nil", dropped, err)
	}
	r.requireNoError(r.updateIndex(func(w *store.Writer) error {
		_, err := DeleteOutOfScope(w, r.target)
		return errors.Join(err, w.Commit(t.Context()))
	}))
	r.expectSyncSummary("1 listed = 0 indexed + 1 unchanged + 0 excluded + 0 skipped")
	r.expectIndex("/a/x=a")
}

func TestCheckFolder(t *testing.T) {
	source := &memorySource{files: []file{{path: "/team/x"}}, errs: map[string]error{"/tea": ErrNotFound}}
	for _, s := range []Source{source, flatSource{source}} {
		existingErr, missingErr := CheckFolder(t.Context(), s, "/team/"), CheckFolder(t.Context(), s, "/tea")
		if existingErr != nil || !errors.Is(missingErr, ErrNotFound) {
			t.Errorf("%T: CheckFolder = %v and %v, want nil and ErrNotFound", s, existingErr, missingErr)
		}
	}
}

func TestUnmatchedExcludeIsReportedOnce(t *testing.T) {
	r := newSyncFixture(t)
	r.putFile("/a", "", "a")
	r.target.Exclude = []string{"private"}
	first, second := r.runSync(Options{}), r.runSync(Options{})
	if len(first.Warnings) != 1 || len(second.Warnings) != 0 || !slices.Equal(r.readState().Warnings, first.Warnings) {
		t.Errorf("first warnings = %q, second = %q, stored = %q; want 1 warning, 0 warnings and %[1]q",
			first.Warnings, second.Warnings, r.readState().Warnings)
	}
}
