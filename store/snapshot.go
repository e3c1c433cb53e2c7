// Package store implements the index: it stores and searches notebooks in immutable segment files listed in a manifest.
//
// bbolt allows one writer or many readers, never both, and a TUI stays open for days while cron syncs. Therefore every
// file that a reader maps is immutable. A Writer adds files and atomically replaces the manifest; a Snapshot keeps the
// files of its manifest open, even after they are unlinked.
package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"nbscout/internal/parallel"
	"nbscout/notebook"
	"nbscout/store/internal/bitset"
	"nbscout/store/internal/column"
	"nbscout/store/internal/segment"
)

// A Snapshot is a read-only view of the index at one commit. It is safe for concurrent use, and its methods return
// copies.
type Snapshot struct {
	dir      string
	manifest *manifest
	segments segment.List
	files    map[string]*column.Set

	derivedIndexes []DerivedIndex

	derivedMu           sync.Mutex
	derivedByName       map[string]*derivedCacheEntry
	permissionsMu       sync.Mutex
	permissionsBySource map[string]permissions

	sharedValues sync.Map // the values that View.LoadShared returns

	mu              sync.Mutex
	idle            sync.Cond
	activeReadCount int
	closed          bool
}

// An ID identifies one stored version of a notebook. It is stable across merges, and is never reused.
type ID = segment.ID

// An Origin identifies the listed item that a notebook was read from. A sync uses it to detect changes.
type Origin = segment.Origin

// Info is the metadata of a notebook that listings show.
type Info struct {
	ID ID
	notebook.Address
	Name     string
	Lang     string
	Modified time.Time // the modification time, truncated to seconds
	Cells    int
	Gone     bool
	Vanished bool // the source no longer lists the notebook, but it remains searchable; see SourceState.Vanished
}

// SourceInfo summarizes a source. Notebooks and Cells exclude gone notebooks.
type SourceInfo struct {
	Name                   string
	Notebooks, Cells, Gone int
	Synced                 time.Time
}

// Open returns a snapshot of the last commit of the index in dir. The snapshot is empty if there is no commit.
// It writes nothing and waits for no writer. derivedIndexes evaluate the query filters that the segments cannot.
func Open(dir string, derivedIndexes ...DerivedIndex) (*Snapshot, error) {
	failedChecksum := ""
	for {
		m, err := readManifest(dir)
		if err != nil {
			return nil, err
		}
		s, err := openSnapshot(dir, m, derivedIndexes...)
		pathError, ok := errors.AsType[*fs.PathError](err)
		if !ok || !errors.Is(err, fs.ErrNotExist) {
			return s, err
		}
		if m.checksum == failedChecksum {
			return nil, &CorruptionError{File: pathError.Path, Problem: "it is missing"}
		}
		failedChecksum = m.checksum // if a concurrent commit deleted the file, the manifest has changed too
	}
}

// openSnapshot opens every file of m eagerly, since a later commit may delete any of them.
func openSnapshot(dir string, m *manifest, derivedIndexes ...DerivedIndex) (*Snapshot, error) {
	s := &Snapshot{
		dir: dir, manifest: m, derivedIndexes: derivedIndexes,
		files: map[string]*column.Set{}, derivedByName: map[string]*derivedCacheEntry{},
	}
	s.idle.L = &s.mu
	err := s.runWithPanicRecovery(func() (err error) {
		for _, entry := range m.listFiles() {
			set, err := openColumns(dir, entry)
			if err != nil {
				return err
			}
			s.files[entry.File] = set
		}
		for _, entry := range m.Segments {
			s.segments = append(s.segments, segment.New(s.files[entry.File], entry.Dead, entry.Gone))
		}
		return s.loadVanishedPaths()
	})
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// Close waits for the active reads to return, and closes the files. Later calls return ErrClosed.
func (s *Snapshot) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.activeReadCount > 0 {
		s.idle.Wait()
	}
	if !s.closed {
		s.closed = true
		for _, set := range s.files {
			set.Close()
		}
	}
	return nil
}

// runWithPanicRecovery runs f with the files held open, and returns a panic in f as an error. Calls may nest.
func (s *Snapshot) runWithPanicRecovery(f func() error) error {
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		return ErrClosed
	}
	s.activeReadCount++
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		s.activeReadCount--
		if s.activeReadCount == 0 {
			s.idle.Broadcast()
		}
		s.mu.Unlock()
	}()
	return column.RecoverCorruption(s.findFileAt, f)
}

// readValue calls f under s.runGuarded and returns its result.
func (s *Snapshot) readValue[T any](f func() (T, error)) (result T, err error) {
	err = s.runWithPanicRecovery(func() (err error) {
		result, err = f()
		return err
	})
	return result, err
}

// findFileAt returns the file that is mapped at address, or "".
func (s *Snapshot) findFileAt(address uintptr) string {
	for _, set := range s.files {
		if set.ContainsAddress(address) {
			return set.Path
		}
	}
	return ""
}

// releasePages unmaps resident pages, which stay in the page cache. Call it periodically during a full scan.
func (s *Snapshot) releasePages() {
	for _, set := range s.files {
		set.ReleasePages()
	}
}

// IsStale reports whether the index has a commit newer than s.
func (s *Snapshot) IsStale() bool {
	file, err := os.Open(filepath.Join(s.dir, manifestName))
	if err != nil {
		return s.manifest.checksum != ""
	}
	defer file.Close()
	checksum := make([]byte, checksumLength)
	_, _ = io.ReadFull(file, checksum) // a short read also fails the comparison
	return string(checksum) != s.manifest.checksum
}

// ListSources returns the indexed sources, sorted by name.
func (s *Snapshot) ListSources() []SourceInfo {
	var sources []SourceInfo
	for _, name := range slices.Sorted(maps.Keys(s.manifest.Sources)) {
		entry := s.manifest.Sources[name]
		sources = append(sources, SourceInfo{
			Name: name, Notebooks: entry.Notebooks, Cells: entry.Cells, Gone: entry.Gone, Synced: entry.Synced,
		})
	}
	return sources
}

// ListNotebooks returns the notebooks of source in result order, including gone notebooks. If source is "", it lists
// every source.
func (s *Snapshot) ListNotebooks(source string) ([]Info, error) {
	return s.readValue(func() ([]Info, error) {
		notebookSets := make([]bitset.Set, len(s.segments))
		for i, seg := range s.segments {
			notebookSets[i] = bitset.New(seg.NotebookCount)
		}
		for doc := range s.segments.IterateDocs(source) {
			notebookSets[slices.Index(s.segments, doc.Segment)].Add(doc.Index)
		}
		return s.readInfos(context.Background(), notebookSets)
	})
}

// readByID applies f to the notebook with the given id, or returns ErrNotFound.
func (s *Snapshot) readByID[T any](id ID, f func(segment.DocRef) T) (T, error) {
	return s.readValue(func() (result T, err error) {
		doc, err := s.segments.FindByID(id)
		if err != nil {
			return result, err
		}
		return f(doc), nil
	})
}

// ReadInfo returns the metadata of the notebook with the given id, or ErrNotFound.
func (s *Snapshot) ReadInfo(id ID) (Info, error) { return s.readByID(id, ReadInfo) }

// LookupAddress returns the notebook at address, even if it is gone, or ErrNotFound.
func (s *Snapshot) LookupAddress(address notebook.Address) (Info, error) {
	return s.readValue(func() (Info, error) {
		doc, err := s.segments.FindByAddress(address)
		if err != nil {
			return Info{}, err
		}
		return ReadInfo(doc), nil
	})
}

// ReadNotebook returns the notebook with the given id, including its cells, or ErrNotFound.
func (s *Snapshot) ReadNotebook(id ID) (*notebook.Notebook, error) {
	return s.readByID(id, func(doc segment.DocRef) *notebook.Notebook {
		nb := &doc.Segment.DecodeRecord(doc.NewCopyingReader()).Notebook
		for i := range nb.Cells {
			c := &nb.Cells[i]
			c.Text, c.Title = strings.Clone(c.Text), strings.Clone(c.Title)
		}
		return nb
	})
}

// ReadHeader is like ReadNotebook, but omits the cells.
func (s *Snapshot) ReadHeader(id ID) (*notebook.Notebook, error) {
	return s.readByID(id, func(doc segment.DocRef) *notebook.Notebook {
		rec := doc.NewCopyingReader().ReadHeader()
		return &rec.Notebook
	})
}

// ReadOrigins returns the Origin of each notebook of source, keyed by path, including gone notebooks.
func (s *Snapshot) ReadOrigins(source string) (map[string]Origin, error) {
	return s.readValue(func() (map[string]Origin, error) {
		origins := map[string]Origin{}
		for doc := range s.segments.IterateDocs(source) {
			r := doc.Segment.NewRecordReader(doc.Index)
			rec := r.ReadHeader()
			path, origin := strings.Clone(rec.Notebook.Path), rec.Origin
			origin.ID, origin.Version = strings.Clone(origin.ID), strings.Clone(origin.Version)
			if origin.Item == path {
				origin.Item = path
			} else {
				origin.Item = strings.Clone(origin.Item)
			}
			origins[path] = origin
		}
		return origins, nil
	})
}

// parallelFor calls do under s.runGuarded for each index below count, in parallel if isParallel is set.
func (s *Snapshot) parallelFor(ctx context.Context, count int, isParallel bool, do func(index int)) error {
	maxWorkers := 1
	if isParallel {
		maxWorkers = runtime.GOMAXPROCS(0)
	}
	return parallel.RunWorkers(ctx, count, maxWorkers, func(indexes iter.Seq[int]) error {
		return s.runWithPanicRecovery(func() error {
			for index := range indexes {
				do(index)
			}
			return nil
		})
	})
}
