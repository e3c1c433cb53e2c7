package service

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"nbscout/crawl/databricks"
	"nbscout/notebook"
	"nbscout/notebook/diff"
	"nbscout/notebook/format"
)

// ErrNoFolder means that no indexed notebook is below the requested folder.
var ErrNoFolder = errors.New("no such folder in the index")

// A FolderDiff is the comparison of two folders. Its entries load from the snapshot, so they fail once it is closed.
type FolderDiff struct {
	*diff.FolderComparison
	Sides DiffSides
}

// CompareFolders compares the indexed folders refs, each of the form SOURCE:/PATH.
func (d Diffs) CompareFolders(ctx context.Context, refs [2]string, opts diff.Options) (*FolderDiff, error) {
	var sides DiffSides
	for i, ref := range refs {
		side, err := d.resolveFolderSide(ref)
		if err != nil {
			return nil, err
		}
		sides[i] = side
	}
	return sides.CompareFolders(ctx, opts)
}

// CompareFolders compares sides, which must be folders. A pair's Err is set if either notebook fails CheckLossless.
func (sides DiffSides) CompareFolders(ctx context.Context, opts diff.Options) (*FolderDiff, error) {
	folders, err := diff.CompareFolders(ctx, sides[0].listCheckedEntries(), sides[1].listCheckedEntries(), opts)
	if err != nil {
		return nil, err
	}
	return &FolderDiff{FolderComparison: folders, Sides: sides}, nil
}

// listCheckedEntries returns the entries of s with a Load that also calls checkEncoding.
func (s *DiffSide) listCheckedEntries() []diff.Entry {
	entries := slices.Clone(s.entries)
	for i, entry := range s.entries {
		entries[i].Load = func() (*notebook.Notebook, error) {
			nb, err := entry.Load()
			if err != nil {
				return nil, err
			}
			return nb, s.checkEncoding(nb, s.FormatEntry(&entry))
		}
	}
	return entries
}

// ResolvePair returns the addresses of a pair from two indexed folders. A missing side has the zero Address.
func (d *FolderDiff) ResolvePair(pair *diff.NotebookPair) (addresses [2]notebook.Address) {
	for i, entry := range [...]*diff.Entry{pair.A, pair.B} {
		if entry != nil {
			addresses[i] = d.Sides[i].Root
			addresses[i].Path = strings.TrimSuffix(addresses[i].Path, "/") + "/" + entry.Path
		}
	}
	return addresses
}

// SuggestFolderPairs pairs folder and each of its ancestors with the same path in every other source that has
// notebooks below it. Deeper folders come first.
func (d Diffs) SuggestFolderPairs(folder notebook.Address) ([][2]notebook.Address, error) {
	var pairs [][2]notebook.Address
	for _, source := range d.snapshot.index.ListSources() {
		if source.Name == folder.Source {
			continue
		}
		infos, err := d.snapshot.index.ListNotebooks(source.Name)
		if err != nil {
			return nil, err
		}
		for left := folder; ; left.Path = path.Dir(left.Path) {
			isBelow := func(info Info) bool { return !info.Gone && notebook.IsBelow(info.Path, left.Path) }
			if slices.ContainsFunc(infos, isBelow) {
				pairs = append(pairs, [2]notebook.Address{left, {Source: source.Name, Path: left.Path}})
			}
			if left.Path == "/" {
				break
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b [2]notebook.Address) int { return len(b[0].Path) - len(a[0].Path) })
	return pairs, nil
}

func (d Diffs) resolveFolderSide(ref string) (*DiffSide, error) {
	root, entries, err := d.listFolderEntries(ref)
	if err != nil {
		return nil, err
	}
	side := &DiffSide{
		Label: root.String(), Root: root, snapshot: d.snapshot, entries: entries,
		isArchive: format.IsCandidate(root.Path),
	}
	side.CodeFiles, err = d.countCodeFiles(root)
	return side, err
}

// listFolderEntries lists the notebooks below SOURCE:/PATH, or in all of "SOURCE:", except gone ones. The entries load
// from the snapshot. An item that the last sync skipped is an entry whose Load fails, as on disk.
func (d Diffs) listFolderEntries(ref string) (notebook.Address, []diff.Entry, error) {
	source, dir, _ := strings.Cut(ref, ":")
	folder := notebook.Address{Source: source, Path: path.Clean("/" + dir)}
	var infos []Info
	if source != "" && source != ref {
		var err error
		infos, err = d.snapshot.index.ListNotebooks(source)
		if err != nil {
			return folder, nil, err
		}
	}
	for _, folder.Path = range [...]string{folder.Path, databricks.CleanPath(folder.Path)} {
		var entries []diff.Entry
		prefix := strings.TrimSuffix(folder.Path, "/") + "/"
		for _, info := range infos {
			if relativePath, ok := notebook.CutEquivalentPrefix(info.Path, prefix); ok && !info.Gone {
				load := func() (*notebook.Notebook, error) { return d.snapshot.index.ReadNotebook(info.ID) }
				entries = append(entries, diff.Entry{Path: relativePath, Load: load})
			}
		}
		if entries != nil {
			skipped, err := d.listSkippedEntries(source, prefix)
			return folder, append(entries, skipped...), err
		}
	}
	return folder, nil, fmt.Errorf("%s: %w. Use the form SOURCE:/PATH", ref, ErrNoFolder)
}

// listSkippedEntries returns a failing entry for each skip of source below prefix, unless an earlier copy is indexed.
func (d Diffs) listSkippedEntries(source, prefix string) ([]diff.Entry, error) {
	state, err := d.snapshot.index.ReadState(source)
	if err != nil {
		return nil, err
	}
	var entries []diff.Entry
	for _, skip := range state.Skipped {
		relativePath, ok := notebook.CutEquivalentPrefix(skip.Path, prefix)
		if !ok || relativePath == "" || skip.Indexed {
			continue
		}
		info, err := d.snapshot.index.LookupAddress(notebook.Address{Source: source, Path: skip.Path})
		if err != nil || info.Gone {
			entries = append(entries, diff.NewLoadedEntry(relativePath, nil, errors.New(skip.Reason)))
		}
	}
	return entries, nil
}
