// Package crawltest syncs a source into a temporary index, for the tests of a platform.
package crawltest

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"nbscout/crawl"
	"nbscout/notebook"
	"nbscout/store"
)

// An Index is a temporary index with one source.
type Index struct {
	tb     testing.TB
	dir    string
	target crawl.Target
}

// NewIndex returns an empty index for source, restricted to folders if any are given.
func NewIndex(tb testing.TB, source crawl.Source, folders ...string) *Index {
	return &Index{tb: tb, dir: tb.TempDir(), target: crawl.Target{Name: "test", Source: source, Folders: folders}}
}

func (ix *Index) requireNoError(err error) {
	ix.tb.Helper()
	if err != nil {
		ix.tb.Fatal(err)
	}
}

// Sync runs one sync of the source and returns its report.
func (ix *Index) Sync() crawl.Report {
	w, err := store.OpenWriter(ix.tb.Context(), ix.dir, nil)
	ix.requireNoError(err)
	defer w.Close()
	reports, err := crawl.SyncTargets(ix.tb.Context(), w, []crawl.Target{ix.target}, crawl.Options{})
	ix.requireNoError(err)
	return reports[0]
}

// MustSync calls Sync and fails the test if the report has an error or a skip, or is incomplete.
func (ix *Index) MustSync() crawl.Report {
	ix.tb.Helper()
	r := ix.Sync()
	if r.Err != nil || r.Incomplete || r.Skipped > 0 {
		ix.tb.Fatalf("sync report = %+v, want a complete sync without skips", r)
	}
	return r
}

func (ix *Index) openSnapshot() *store.Snapshot {
	snap, err := store.Open(ix.dir)
	ix.requireNoError(err)
	ix.tb.Cleanup(func() { snap.Close() })
	return snap
}

// ExpectPaths compares the sorted paths in the index with want. A gone notebook's path has the suffix " (gone)".
func (ix *Index) ExpectPaths(want ...string) {
	ix.tb.Helper()
	infos, err := ix.openSnapshot().ListNotebooks("")
	ix.requireNoError(err)
	var got []string
	for _, info := range infos {
		if info.Gone {
			info.Path += " (gone)"
		}
		got = append(got, info.Path)
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		ix.tb.Errorf("indexed paths = %q, want %q", got, want)
	}
}

// ReadNotebook returns the indexed notebook at path.
func (ix *Index) ReadNotebook(path string) *notebook.Notebook {
	ix.tb.Helper()
	snap := ix.openSnapshot()
	info, err := snap.LookupAddress(notebook.Address{Source: ix.target.Name, Path: path})
	ix.requireNoError(err)
	nb, err := snap.ReadNotebook(info.ID)
	ix.requireNoError(err)
	return nb
}

// ReadJobs returns the source's jobs or pipelines.
func (ix *Index) ReadJobs() []notebook.Job {
	state, err := ix.openSnapshot().ReadState(ix.target.Name)
	ix.requireNoError(err)
	return state.Jobs
}

// ExpectNoText checks that no index file contains any of texts.
func (ix *Index) ExpectNoText(texts ...string) {
	ix.tb.Helper()
	ix.requireNoError(filepath.WalkDir(ix.dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(file)
		for _, text := range texts {
			if bytes.Contains(data, []byte(text)) {
				ix.tb.Errorf("index file %s contains %q, want no occurrence", entry.Name(), text)
			}
		}
		return err
	}))
}
