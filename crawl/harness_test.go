package crawl

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"nbscout/notebook"
	"nbscout/store"
)

// A file is an item of a memorySource. It is one notebook with text as its only cell, unless content is set.
type file struct {
	path, id, text string
	content        func() Content
}

// A memorySource is an in-memory tree of files, each versioned by its text.
type memorySource struct {
	mu           sync.Mutex
	files        []file
	errs         map[string]error // the injected errors, keyed by path, or by "connect" for Connect
	versionless  bool
	needsRefresh bool
	onFetch      func(path string)
	listed       []string
	fetched      []string
}

func (s *memorySource) putFile(path, id, text string) {
	s.removePath(path)
	s.files = append(s.files, file{path: path, id: id, text: text})
}

func (s *memorySource) removePath(path string) {
	s.files = slices.DeleteFunc(s.files, func(f file) bool { return notebook.IsBelow(f.path, path) })
}

func (s *memorySource) addFiles(folder string, n int) {
	for i := range n {
		s.putFile(fmt.Sprintf("%s/n%d", folder, i), "", fmt.Sprint(folder, i))
	}
}

func (s *memorySource) Connect(context.Context) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return "here", s.errs["connect"]
}

func (s *memorySource) buildEntry(f file) Entry {
	if s.versionless {
		return Entry{Path: f.path, ID: f.id}
	}
	return Entry{Path: f.path, ID: f.id, Version: "v" + f.text, NeedsRefresh: s.needsRefresh}
}

func (s *memorySource) List(_ context.Context, folder string) ([]Entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listed = append(s.listed, folder)
	var entries []Entry
	for _, f := range s.files {
		rest, ok := strings.CutPrefix(f.path, strings.TrimSuffix(folder, "/")+"/")
		if !ok {
			continue
		}
		if name, _, isNested := strings.Cut(rest, "/"); isNested {
			entries = append(entries, Entry{Kind: Folder, Path: path.Join(folder, name)})
		} else {
			entries = append(entries, s.buildEntry(f))
		}
	}
	return entries, s.errs[folder]
}

func (s *memorySource) Fetch(ctx context.Context, item Entry) (Content, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fetched = append(s.fetched, item.Path)
	if s.onFetch != nil {
		s.onFetch(item.Path)
	}
	f := s.files[slices.IndexFunc(s.files, func(f file) bool { return f.path == item.Path && f.id == item.ID })]
	switch {
	case ctx.Err() != nil:
		return Content{}, ctx.Err()
	case s.errs[f.path] != nil:
		return Content{}, s.errs[f.path]
	case f.content != nil:
		return f.content(), nil
	}
	return newContent(f.path, f.text), nil
}

type flatSource struct{ *memorySource }

var _ FlatSource = flatSource{}

func (flatSource) MarkFlat() {}

func (s flatSource) List(_ context.Context, folder string) ([]Entry, error) {
	s.listed = append(s.listed, folder)
	var entries []Entry
	for _, f := range s.files {
		entries = append(entries, s.buildEntry(f))
	}
	return entries, nil
}

// newContent returns content with a notebook for each pair of path and text.
func newContent(pairs ...string) Content {
	var content Content
	for pair := range slices.Chunk(pairs, 2) {
		nb := &notebook.Notebook{Path: pair[0], Cells: []notebook.Cell{{Text: pair[1]}}}
		content.Notebooks = append(content.Notebooks, nb)
	}
	return content
}

// A syncFixture is an index with one memorySource, named "s".
type syncFixture struct {
	*memorySource
	t      testing.TB
	dir    string
	target Target
}

func newSyncFixture(t testing.TB) *syncFixture {
	source := &memorySource{errs: map[string]error{}}
	return &syncFixture{memorySource: source, t: t, dir: t.TempDir(), target: Target{Name: "s", Source: source}}
}

func (r *syncFixture) requireNoError(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *syncFixture) updateIndex(change func(w *store.Writer) error) error {
	w, err := store.OpenWriter(r.t.Context(), r.dir, nil)
	r.requireNoError(err)
	defer w.Close()
	return change(w)
}

func (r *syncFixture) trySync(ctx context.Context, opts Options) (report Report, err error) {
	r.listed, r.fetched = nil, nil
	err = r.updateIndex(func(w *store.Writer) error {
		reports, err := SyncTargets(ctx, w, []Target{r.target}, opts)
		report = reports[0]
		return err
	})
	return report, err
}

// runSync runs a sync and checks that the counts in its report are consistent.
func (r *syncFixture) runSync(opts Options) Report {
	r.t.Helper()
	report, err := r.trySync(r.t.Context(), opts)
	r.requireNoError(err)
	if report.Err == nil && (report.Listed != report.Indexed+report.Unchanged+report.Excluded+report.Skipped ||
		report.Indexed != report.New+report.Changed+report.Moved+report.Returned+report.Refreshed ||
		report.Skipped != len(report.Skips)) {
		r.t.Fatalf("report = %+v, want Listed and Indexed equal to their sums, and Skipped = len(Skips)", report)
	}
	return report
}

// expectSyncSummary runs a sync and compares its summary with want. An incomplete sync appends " INCOMPLETE".
func (r *syncFixture) expectSyncSummary(want string) Report {
	r.t.Helper()
	report := r.runSync(Options{})
	got := report.FormatSummary()
	if report.Incomplete {
		got += " INCOMPLETE"
	}
	if got != want {
		r.t.Errorf("sync summary:\n got %s\nwant %s", got, want)
	}
	return report
}

func (r *syncFixture) openSnapshot() *store.Snapshot {
	snap, err := store.Open(r.dir)
	r.requireNoError(err)
	r.t.Cleanup(func() { snap.Close() })
	return snap
}

func (r *syncFixture) readState() *store.SourceState {
	state, err := r.openSnapshot().ReadState("s")
	r.requireNoError(err)
	return state
}

// readIndex returns the text of the visible and of the gone notebooks, keyed by path.
func (r *syncFixture) readIndex() (visible, gone map[string]string) {
	snap := r.openSnapshot()
	infos, err := snap.ListNotebooks("s")
	r.requireNoError(err)
	visible, gone = map[string]string{}, map[string]string{}
	for _, info := range infos {
		nb, err := snap.ReadNotebook(info.ID)
		r.requireNoError(err)
		if info.Gone {
			gone[nb.Path] = nb.Cells[0].Text
		} else {
			visible[nb.Path] = nb.Cells[0].Text
		}
	}
	return visible, gone
}

// expectIndex compares the index with want, a list of "PATH=TEXT" with gone notebooks last and prefixed by "gone:".
func (r *syncFixture) expectIndex(want ...string) {
	r.t.Helper()
	visible, gone := r.readIndex()
	var got []string
	for _, p := range slices.Sorted(maps.Keys(visible)) {
		got = append(got, p+"="+visible[p])
	}
	for _, p := range slices.Sorted(maps.Keys(gone)) {
		got = append(got, "gone:"+p+"="+gone[p])
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("indexed notebooks:\n got %q\nwant %q", got, want)
	}
}

func (r *syncFixture) expectFetchedPaths(want ...string) {
	r.t.Helper()
	slices.Sort(r.fetched)
	if !slices.Equal(r.fetched, want) {
		r.t.Errorf("fetched paths = %q, want %q", r.fetched, want)
	}
}
