package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"nbscout/notebook"
	"nbscout/notebook/diff"
	"nbscout/notebook/format"
)

// A DiffSide is one operand of a comparison: a notebook, or else a folder.
type DiffSide struct {
	Label     string           // the name to display; the caller may replace it before comparing
	Root      notebook.Address // the folder's address, if the side is an indexed folder
	IsAbsent  bool             // true for /dev/null or an empty file, which Git passes for a missing side
	CodeFiles CodeFileCount    // the count of plain code files, which are not compared

	notebook  *notebook.Notebook
	entries   []diff.Entry
	snapshot  *Snapshot // the snapshot of an indexed side, or nil for a side on disk
	isArchive bool      // an archive is usable as a folder, and as a notebook if it contains exactly one

	mu        sync.Mutex
	undecoded map[notebook.Address]bool
}

// DiffSides are the left and the right operand: two notebooks or two folders.
type DiffSides [2]*DiffSide

// AreFolders reports whether sides are for CompareFolders, as opposed to CompareNotebooks.
func (sides DiffSides) AreFolders() bool { return sides[0].notebook == nil }

// FormatEntry returns the label of s joined with the path of entry, or "" if entry is nil.
func (s *DiffSide) FormatEntry(entry *diff.Entry) string {
	if entry == nil {
		return ""
	}
	return strings.TrimSuffix(s.Label, "/") + "/" + entry.Path
}

// ListUndecodedNotebooks returns the sorted addresses of the compared notebooks of s that have undecoded bytes.
// For a notebook on disk, Source is empty and Path is the file.
func (s *DiffSide) ListUndecodedNotebooks() []notebook.Address {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Keys(s.undecoded), notebook.Address.Compare)
}

// checkEncoding records nb for ListUndecoded if it has undecoded bytes, and otherwise applies CheckLossless.
func (s *DiffSide) checkEncoding(nb *notebook.Notebook, file string) error {
	if !nb.HasUndecoded() {
		if s.snapshot == nil {
			return nil
		}
		return s.snapshot.Notebooks().CheckLossless(nb)
	}
	address := nb.Address()
	if address.Source == "" {
		address.Path = file
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.undecoded == nil {
		s.undecoded = map[notebook.Address]bool{}
	}
	s.undecoded[address] = true
	return nil
}

// A DiffResolver resolves operands that may be on disk or in the index. Comparing two files does not require a home.
type DiffResolver struct {
	OpenSnapshot func() (*Snapshot, error) // called only for an operand that is not on disk; the caller closes it
	FindEncoding func(file string) format.Encoding
}

// ResolveSides resolves each of refs as "-" for stdin, as a path on disk, or else as a name in the index.
func (r DiffResolver) ResolveSides(ctx context.Context, refs [2]string) (DiffSides, error) {
	var sides DiffSides
	var diskReaders errgroup.Group
	var indexErr error
	for i, ref := range refs {
		if _, err := os.Stat(ref); err == nil || ref == stdinRef {
			diskReaders.Go(func() (err error) {
				sides[i], err = readDiskSide(ctx, ref, refs[1-i], r.FindEncoding(ref))
				return err
			})
		} else if indexErr == nil {
			sides[i], indexErr = r.resolveIndexedSide(ref)
		}
	}
	if err := cmp.Or(diskReaders.Wait(), indexErr); err != nil {
		return sides, err
	}
	return sides, sides.unifyKinds()
}

// resolveIndexedSide resolves ref as a notebook's address, a folder's address, any other name of a notebook, or
// a source's name, in that order.
func (r DiffResolver) resolveIndexedSide(ref string) (*DiffSide, error) {
	snap, err := r.OpenSnapshot()
	if err != nil {
		return nil, fmt.Errorf("%s was not found on disk; open index: %w", ref, err)
	}
	address, _ := notebook.ParseAddress(ref)
	if _, err := snap.index.LookupAddress(address); errors.Is(err, ErrNotFound) {
		side, err := snap.Diffs().resolveFolderSide(ref)
		if err == nil && side.isArchive && len(side.entries) == 1 {
			side.notebook, err = side.entries[0].Load()
		}
		if !errors.Is(err, ErrNoFolder) {
			return side, err
		}
	}
	nb, err := snap.Notebooks().ResolveSingleNotebook(ref, r.FindEncoding(ref))
	if errors.Is(err, ErrNoNotebook) {
		if slices.ContainsFunc(snap.index.ListSources(), func(s SourceInfo) bool { return s.Name == ref }) {
			return r.resolveIndexedSide(ref + ":/")
		}
		return nil, fmt.Errorf("%s: no such notebook or folder, in the index or on disk. "+
			"Use the form SOURCE:/PATH, or search with: nbscout search -l path:TEXT", ref)
	}
	if err != nil {
		return nil, err
	}
	return &DiffSide{Label: nb.Address().String(), snapshot: snap, notebook: nb}, nil
}

// unifyKinds converts sides so that both are notebooks or both are folders.
func (sides DiffSides) unifyKinds() error {
	if sides[0].notebook != nil && sides[1].notebook != nil {
		return nil
	}
	for i, side := range sides {
		if side.notebook != nil && !side.isArchive && !side.IsAbsent {
			return sides[1-i].selectSameName(side)
		}
	}
	prefixes := [...]string{sides[0].findArchivePrefix(sides[1]), sides[1].findArchivePrefix(sides[0])}
	for i, side := range sides {
		side.notebook = nil
		if prefixes[i] == "" {
			continue
		}
		side.Label += "/" + prefixes[i]
		for k := range side.entries {
			side.entries[k].Path = side.entries[k].Path[len(prefixes[i]):]
		}
	}
	return nil
}

// findArchivePrefix returns the top-level directory, with its slash, that contains every entry of the archive s.
// It returns "" if there is none, or if other has that directory too.
func (s *DiffSide) findArchivePrefix(other *DiffSide) string {
	if !s.isArchive || len(s.entries) == 0 {
		return ""
	}
	firstPath := s.entries[0].Path
	prefix := firstPath[:strings.IndexByte(firstPath, '/')+1]
	lacksPrefix := func(e diff.Entry) bool { return !strings.HasPrefix(e.Path, prefix) }
	hasEquivalentPrefix := func(e diff.Entry) bool {
		return strings.HasPrefix(notebook.Normalize(e.Path), notebook.Normalize(prefix))
	}
	if slices.ContainsFunc(s.entries, lacksPrefix) || slices.ContainsFunc(other.entries, hasEquivalentPrefix) {
		return ""
	}
	return prefix
}

// selectSameName replaces the folder s with its only notebook that has the base name of the notebook other.
func (s *DiffSide) selectSameName(other *DiffSide) (err error) {
	extractName := func(p string) string { return notebook.TrimExt(path.Base(notebook.Normalize(p))) }
	name := extractName(other.notebook.Path)
	matches := slices.DeleteFunc(s.entries, func(e diff.Entry) bool { return extractName(e.Path) != name })
	if len(matches) != 1 {
		return fmt.Errorf("%s is a notebook, and the folder %s has %d notebooks named %q, expected 1; "+
			"specify two notebooks or two folders", other.Label, s.Label, len(matches), name)
	}
	s.Label, s.CodeFiles = s.FormatEntry(&matches[0]), CodeFileCount{}
	s.notebook, err = matches[0].Load()
	return err
}
