package local

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"nbscout/crawl"
	"nbscout/notebook"
	"nbscout/notebook/format"
)

var mtime = time.Date(2021, 6, 7, 8, 9, 10, 0, time.UTC)

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeNotebook writes a notebook with one cell and a fixed mtime.
func writeNotebook(t testing.TB, dir, name, cell string) {
	t.Helper()
	file := filepath.Join(dir, name)
	requireNoError(t, os.MkdirAll(filepath.Dir(file), 0o700))
	requireNoError(t, os.WriteFile(file, []byte("# Databricks notebook source\n"+cell+"\n"), 0o600))
	requireNoError(t, os.Chtimes(file, mtime, mtime))
}

func listItems(t testing.TB, s *Source, folder string) map[string]crawl.Entry {
	t.Helper()
	entries, err := s.List(t.Context(), folder)
	requireNoError(t, err)
	found := map[string]crawl.Entry{}
	for _, entry := range entries {
		if entry.Kind == crawl.Folder {
			maps.Copy(found, listItems(t, s, entry.Path))
		} else {
			found[entry.Path] = entry
		}
	}
	return found
}

func readAll(t *testing.T, location string) (map[string]*notebook.Notebook, []format.Problem) {
	t.Helper()
	s, notebooks := New(location), map[string]*notebook.Notebook{}
	var problems []format.Problem
	for _, item := range listItems(t, s, "/") {
		content, err := s.Fetch(t.Context(), item)
		requireNoError(t, err)
		for _, nb := range content.Notebooks {
			notebooks[nb.Path] = nb
		}
		problems = append(problems, content.Problems...)
	}
	return notebooks, problems
}

func expectPaths(t *testing.T, notebooks map[string]*notebook.Notebook, want ...string) {
	t.Helper()
	if got := slices.Sorted(maps.Keys(notebooks)); !slices.Equal(got, want) {
		t.Errorf("notebook paths = %q, want %q", got, want)
	}
}

func TestSourceReadsDirectoryAndSingleFile(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{
		"a.py", "etl/B.PY", "etl/.hidden/c.py", "notes.txt", "._a.py", ".git/x.py", "etl/.ipynb_checkpoints/b.py",
	} {
		writeNotebook(t, dir, name, "x = 1")
	}
	notebooks, _ := readAll(t, dir)
	expectPaths(t, notebooks, "/a.py", "/etl/.hidden/c.py", "/etl/B.PY")
	if got := notebooks["/a.py"].Modified; !got.Equal(mtime) {
		t.Errorf("Modified = %v, want the file's mtime %v", got, mtime)
	}
	notebooks, _ = readAll(t, filepath.Join(dir, "etl/B.PY"))
	expectPaths(t, notebooks, "/B.PY")
}

func TestSourceHandlesSymlinksFIFOsAndLargeFiles(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	writeNotebook(t, dir, "etl/a.py", "x = 1")
	writeNotebook(t, outside, "b.py", "x = 2")
	for name, target := range map[string]string{
		"etl/up": "..", "etl/top": "/", "alias": "etl", "self.py": "self.py", "dangling.py": "nowhere",
		"zero.py":   "/dev/zero",
		"linked.py": filepath.Join(outside, "b.py"), "team": outside,
	} {
		requireNoError(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	requireNoError(t, unix.Mkfifo(filepath.Join(dir, "pipe.ipynb"), 0o600))
	for _, name := range []string{"dump.sql", "events.json"} {
		requireNoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
		requireNoError(t, os.Truncate(filepath.Join(dir, name), 20<<30)) // creates a 20 GiB sparse file
	}
	notebooks, problems := readAll(t, dir)
	expectPaths(t, notebooks, "/etl/a.py", "/linked.py")
	if len(problems) != 1 || problems[0].Path != "/team" {
		t.Errorf("problems = %v, want exactly 1, with Path /team", problems)
	}
}

func TestInvalidUTF8NamesAreEscaped(t *testing.T) {
	dir := t.TempDir()
	if os.Mkdir(filepath.Join(dir, "caf\xe9"), 0o700) != nil {
		t.Skip("this file system rejects invalid UTF-8 in names")
	}
	writeNotebook(t, dir, "caf\xe9/a.py", "x = 1")
	writeNotebook(t, dir, "caf\xe8/a.py", "x = 2")
	notebooks, _ := readAll(t, dir)
	expectPaths(t, notebooks, `/caf\xe8/a.py`, `/caf\xe9/a.py`)
}

func TestVersionChangesWhenSizeAndMtimeAreEqual(t *testing.T) {
	dir := t.TempDir()
	writeNotebook(t, dir, "a.py", "x = 1")
	getVersion := func() string { return listItems(t, New(dir), "/")["/a.py"].Version }
	before := getVersion()
	if again := getVersion(); before == "" || again != before {
		t.Fatalf("versions of an unchanged file = %q and %q, want equal and non-empty", before, again)
	}
	for attempt := 0; getVersion() == before; attempt++ { // ctime has a coarse resolution
		if attempt == 2000 {
			t.Fatalf("Version after 2000 writes = %q, want a different value than before them", before)
		}
		time.Sleep(time.Millisecond)
		writeNotebook(t, dir, "a.py", "x = 2")
	}
}

func TestErrorsWrapSentinels(t *testing.T) {
	dir := t.TempDir()
	requireNoError(t, os.WriteFile(filepath.Join(dir, "broken.ipynb"), []byte(`{"cells": [`), 0o600))
	s := New(dir)
	if _, err := s.Fetch(t.Context(), crawl.Entry{Path: "/broken.ipynb"}); !errors.Is(err, crawl.ErrMalformed) {
		t.Errorf("malformed notebook: error = %v, want ErrMalformed", err)
	}
	if _, err := s.List(t.Context(), "/absent"); !errors.Is(err, crawl.ErrNotFound) {
		t.Errorf("missing directory: error = %v, want ErrNotFound", err)
	}
	_, err := New(filepath.Join(dir, "absent")).Connect(t.Context())
	if err == nil || !strings.Contains(err.Error(), "mounted") {
		t.Errorf("missing source: error = %v, want substring %q", err, "mounted")
	}
	requireNoError(t, os.Mkdir(filepath.Join(dir, "closed"), 0))
	if _, err := s.List(t.Context(), "/closed"); os.Geteuid() != 0 && !errors.Is(err, crawl.ErrDenied) {
		t.Errorf("unreadable directory: error = %v, want ErrDenied", err)
	}
}

func BenchmarkList(b *testing.B) {
	corpus := os.Getenv("NBSCOUT_CORPUS")
	if corpus == "" {
		b.Skip("NBSCOUT_CORPUS is not set")
	}
	for b.Loop() {
		b.ReportMetric(float64(len(listItems(b, New(corpus), "/"))), "items")
	}
}
