package crawl

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/zeebo/xxh3"
	"golang.org/x/text/unicode/norm"

	"nbscout/notebook"
)

// A scope is the part of a source that is synced.
type scope struct {
	roots       []string // no root is a descendant of another
	excludes    []exclude
	fingerprint string // hash of the folders and excludes
}

type exclude struct {
	text string // the pattern as configured, before normalization
	glob string // the glob derived from text, which also matches the descendants of a match
}

func newScope(folders, excludes []string) (*scope, error) {
	s := &scope{fingerprint: fmt.Sprintf("%x", xxh3.HashString(fmt.Sprintf("%q%q", folders, excludes)))}
	if len(folders) == 0 {
		s.roots = []string{"/"}
	}
	for _, folder := range folders {
		folder = path.Join("/", folder)
		// Paths are compared bytewise, because two normalization forms of one name can be distinct directories.
		if !slices.ContainsFunc(s.roots, func(root string) bool { return notebook.IsBelow(folder, root) }) {
			s.roots = slices.DeleteFunc(s.roots, func(root string) bool { return notebook.IsBelow(root, folder) })
			s.roots = append(s.roots, folder)
		}
	}
	for _, text := range excludes {
		glob := strings.TrimSuffix(strings.TrimSuffix(text, "/"), "/**") + "/**"
		if !strings.HasPrefix(glob, "/") {
			glob = "/**/" + strings.TrimPrefix(glob, "./")
		}
		if text == "" || !doublestar.ValidatePattern(glob) {
			return nil, fmt.Errorf("exclude %q is not a valid glob; use a pattern such as /**/private/**, "+
				"with \\ before a literal [ or {", text)
		}
		s.excludes = append(s.excludes, exclude{text, glob})
	}
	return s, nil
}

// matchesPath reports whether the pattern matches p, either bytewise or after both are normalized to NFC.
func (e exclude) matchesPath(p string) bool {
	normalized, normalizedPath := exclude{norm.NFC.String(e.text), norm.NFC.String(e.glob)}, norm.NFC.String(p)
	return e.matchesBytes(p) || (normalized != e || normalizedPath != p) && normalized.matchesBytes(normalizedPath)
}

// matchesBytes matches p as a glob and as a literal path, so that a pasted name such as "/Shared/[old]" is excluded.
func (e exclude) matchesBytes(p string) bool {
	literal := notebook.IsBelow(p, e.text) || !path.IsAbs(e.text) && strings.Contains(p+"/", path.Join("/", e.text)+"/")
	return literal || doublestar.MatchUnvalidated(e.glob, p)
}

func (s *scope) isBelowRoot(p string) bool {
	return slices.ContainsFunc(s.roots, func(root string) bool { return isBelow(p, root) })
}

// isBelow is like notebook.IsBelow, but compares paths under Unicode canonical equivalence.
func isBelow(p, directory string) bool {
	return notebook.IsBelow(p, directory) || notebook.IsBelow(norm.NFC.String(p), norm.NFC.String(directory))
}

func (s *scope) containsPath(p string) bool {
	return s.isBelowRoot(p) && !slices.ContainsFunc(s.excludes, func(e exclude) bool { return e.matchesPath(p) })
}

// CheckScope returns an error if an exclude is not a valid glob or matches one of the root folders.
func CheckScope(folders, excludes []string) error {
	s, err := newScope(folders, excludes)
	if err != nil {
		return err
	}
	for _, root := range s.roots {
		if !s.containsPath(root) {
			return fmt.Errorf("an exclude pattern matches the root directory %s; change the pattern or the root", root)
		}
	}
	return nil
}

// CheckFolder returns an error unless folder exists in source and can be listed.
func CheckFolder(ctx context.Context, source Source, folder string) error {
	folder = path.Join("/", folder)
	list := folder
	if _, flat := source.(FlatSource); flat {
		list = "/"
	}
	entries, err := source.List(ctx, list)
	isInFolder := func(e Entry) bool { return isBelow(e.Path, folder) }
	if err == nil && list != folder && !slices.ContainsFunc(entries, isInFolder) {
		err = ErrNotFound
	}
	if err != nil {
		return fmt.Errorf("list directory %s: %w", folder, err)
	}
	return nil
}

// ResolveFolder is like CheckFolder, but accepts any Unicode normalization form and returns the form that source lists.
func ResolveFolder(ctx context.Context, source Source, folder string) (string, error) {
	folder = path.Join("/", folder)
	err := CheckFolder(ctx, source, folder)
	if !errors.Is(err, ErrNotFound) || norm.NFC.String(folder) == norm.NFD.String(folder) {
		return folder, err
	}
	parent, parentErr := ResolveFolder(ctx, source, path.Dir(folder))
	if parentErr != nil {
		return folder, err
	}
	resolved := path.Join(parent, path.Base(folder))
	siblings, _ := source.List(ctx, parent) // on error, the name is tried unchanged
	for _, sibling := range siblings {
		if sibling.Kind == Folder && norm.NFC.String(sibling.Path) == norm.NFC.String(resolved) {
			return sibling.Path, CheckFolder(ctx, source, sibling.Path)
		}
	}
	return resolved, CheckFolder(ctx, source, resolved)
}
