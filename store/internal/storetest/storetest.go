// Package storetest provides the fixtures that the tests of derived indexes share.
package storetest

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"nbscout/notebook"
	"nbscout/store"
	"nbscout/store/query"
)

// Must fails the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

// A Writer is a store.Writer that is closed when its test ends.
type Writer struct {
	*store.Writer
	Dir string
}

// OpenWriter opens the index in dir for writing.
func OpenWriter(t testing.TB, dir string, derivedIndexes ...store.DerivedIndex) *Writer {
	t.Helper()
	w, err := store.OpenWriter(t.Context(), dir, nil, derivedIndexes...)
	Must(t, err)
	t.Cleanup(func() { _ = w.Close() })
	return &Writer{Writer: w, Dir: dir}
}

// OpenSnapshot opens a snapshot of the last commit, which is closed when the test ends.
func (w *Writer) OpenSnapshot(t testing.TB) *store.Snapshot {
	t.Helper()
	s, err := w.Snapshot()
	Must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// AddNotebooks stores the notebooks, updates the derived indexes and opens the result.
func (w *Writer) AddNotebooks(t testing.TB, notebooks ...*notebook.Notebook) *store.Snapshot {
	t.Helper()
	for _, nb := range notebooks {
		Must(t, w.Put(nb, store.Origin{Item: nb.Path}))
	}
	Must(t, w.FinishSync(t.Context()))
	return w.OpenSnapshot(t)
}

// ParseQuery returns the query for text, which must be valid.
func ParseQuery(t testing.TB, text string) *query.Query {
	t.Helper()
	q, err := query.Parse(text, time.Now())
	Must(t, err)
	return q
}

// NewNotebook returns a Python notebook with a cell for each text.
func NewNotebook(address string, texts ...string) *notebook.Notebook {
	parsed, _ := notebook.ParseAddress(address)
	name := filepath.Base(parsed.Path)
	nb := &notebook.Notebook{Source: parsed.Source, Path: parsed.Path, Name: name, Lang: notebook.Python}
	for _, text := range texts {
		nb.Cells = append(nb.Cells, notebook.Cell{Lang: notebook.Python, Text: text})
	}
	return nb
}

// FormatHits returns the hits of the query text as ADDRESS#CELL, separated by spaces.
func FormatHits(t testing.TB, s *store.Snapshot, text string) string {
	t.Helper()
	hits, err := s.SearchPage(t.Context(), ParseQuery(t, text), store.PageOptions{})
	Must(t, err)
	var labels []string
	for _, hit := range hits {
		labels = append(labels, fmt.Sprintf("%s#%d", hit.Notebook.Address, hit.Number))
	}
	return strings.Join(labels, " ")
}

// ContainsText reports whether any file in dir contains text.
func ContainsText(t testing.TB, dir, text string) bool {
	t.Helper()
	entries, err := os.ReadDir(dir)
	Must(t, err)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		Must(t, err)
		return bytes.Contains(data, []byte(text))
	})
}

// LinkBenchmarkIndex returns a private copy of the index of $NBSCOUT_BENCH_HOME, made of symbolic links to its files.
func LinkBenchmarkIndex(b *testing.B) string {
	home := os.Getenv("NBSCOUT_BENCH_HOME")
	if home == "" {
		b.Skip("set NBSCOUT_BENCH_HOME to an nbscout home directory that contains an index")
	}
	dir := b.TempDir()
	files, _ := filepath.Glob(filepath.Join(home, "index", "*"))
	for _, file := range files {
		name := filepath.Base(file)
		if name != "lock" {
			Must(b, os.Symlink(file, filepath.Join(dir, name)))
		}
	}
	return dir
}
