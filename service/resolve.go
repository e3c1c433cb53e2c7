package service

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"nbscout/crawl/databricks"
	"nbscout/crawl/local"
	"nbscout/notebook"
	"nbscout/notebook/format"
	"nbscout/store"
	"nbscout/store/query"
)

// maxListedAddresses is the maximum number of addresses in an error message.
const maxListedAddresses = 20

// ErrNoNotebook means that a name resolves to no notebook.
var ErrNoNotebook = errors.New("no such notebook")

// ResolveReference reads the notebook that ref names: an address, a unique path suffix, a browser URL or a file on
// disk. Only an archive yields several. A notebook from disk has no Source, and is read with encoding.
func (n Notebooks) ResolveReference(ref string, encoding format.Encoding) ([]*notebook.Notebook, error) {
	stat, statErr := os.Stat(ref)
	if statErr == nil && !stat.IsDir() {
		return local.ReadFile(ref, encoding)
	}
	infos, err := n.ResolveInIndex(ref)
	if statErr == nil && errors.Is(err, ErrNoNotebook) {
		return nil, fmt.Errorf("%s is a directory: %w. Specify a file in it, or index it with: nbscout add %s",
			ref, ErrNoNotebook, QuoteShellWord(ref))
	}
	if err != nil {
		return nil, err
	}
	notebooks := make([]*notebook.Notebook, len(infos))
	for i, info := range infos {
		notebooks[i], err = n.Read(info.ID)
		if err != nil {
			return nil, err
		}
	}
	return notebooks, nil
}

// ResolveSingleNotebook is ResolveReference, but fails for an archive that contains several notebooks.
func (n Notebooks) ResolveSingleNotebook(ref string, encoding format.Encoding) (*notebook.Notebook, error) {
	notebooks, err := n.ResolveReference(ref, encoding)
	if err != nil {
		return nil, err
	}
	if len(notebooks) > 1 {
		return nil, fmt.Errorf("%s contains %d notebooks, expected 1; add it as a source and specify an address",
			ref, len(notebooks))
	}
	return notebooks[0], nil
}

// ResolveInIndex is ResolveReference without files on disk.
func (n Notebooks) ResolveInIndex(ref string) ([]store.Info, error) {
	if ref == "" { // ref is empty if "$(nbscout)" exits without a selection
		return nil, fmt.Errorf("%w: the notebook name is empty", ErrNoNotebook)
	}
	if address, ok := notebook.ParseAddress(ref); ok { // an exact match takes precedence over a Unicode-equivalent path
		info, err := n.LookupAddress(address)
		if !errors.Is(err, ErrNotFound) {
			return []store.Info{info}, err
		}
	}
	source, refPath := "", ref
	if name, rest, ok := strings.Cut(ref, ":"); ok && !isLink(ref) {
		for _, known := range n.snapshot.index.ListSources() {
			if notebook.EqualNames(known.Name, name) {
				source, refPath = known.Name, rest
			}
		}
	}
	all, err := n.snapshot.index.ListNotebooks(source)
	if err != nil {
		return nil, err
	}
	if isLink(ref) {
		return n.resolveURL(all, ref)
	}
	// SOURCE:/PATH is an absolute path; any other ref is a path suffix.
	suffix := pathSuffix{text: notebook.Normalize(refPath), isAbsolute: source != "" && strings.HasPrefix(refPath, "/")}
	found := suffix.findNotebooks(all)
	if len(found) > 0 {
		return requireUniqueMatch(ref, found)
	}
	contents, folders := suffix.findFolders(all)
	found = suffix.findByExportName(all)
	if len(found) > 0 && len(folders) == 0 {
		return requireUniqueMatch(ref, found)
	}
	switch {
	case len(folders) == 0:
		return nil, newNotFoundError(ref, all, path.Base(refPath))
	case !format.IsCandidate(ref):
		return nil, fmt.Errorf("%s is a folder: %w. List it with: nbscout search -l %s",
			ref, ErrNoNotebook, QuoteShellWord(query.FormatFilter(string(query.Folder), refPath)))
	}
	if _, err := requireUniqueMatch(ref, folders); err != nil { // ref names an archive, which must be unique
		return nil, err
	}
	return contents, nil
}

// A pathSuffix matches the trailing components of a path.
type pathSuffix struct {
	text       string // the suffix, normalized to NFC
	isAbsolute bool   // text must match the entire path
}

func (s pathSuffix) matchesPath(p string) bool {
	p = notebook.Normalize(p)
	if p == s.text || p == databricks.CleanPath(s.text) {
		return true
	}
	rest, ok := strings.CutSuffix(p, strings.TrimPrefix(s.text, "/"))
	return !s.isAbsolute && ok && strings.HasSuffix(rest, "/")
}

// findNotebooks returns the notebooks whose path matches, with or without its file extension.
func (s pathSuffix) findNotebooks(all []store.Info) []store.Info {
	var found []store.Info
	for _, info := range all {
		if s.matchesPath(info.Path) || s.matchesPath(notebook.TrimExt(info.Path)) {
			found = append(found, info)
		}
	}
	return found
}

// findByExportName returns the workspace notebooks, whose paths have no extension, that s names as exported files.
func (s pathSuffix) findByExportName(all []store.Info) (found []store.Info) {
	extension := s.text[len(notebook.TrimExt(s.text)):]
	if extension == "" {
		return nil
	}
	for _, info := range all {
		if notebook.CanExportAs(info.Lang, extension) && s.matchesPath(info.Path+extension) {
			found = append(found, info)
		}
	}
	return found
}

// findFolders returns the notebooks in the matching folders or archives, and those folders or archives.
func (s pathSuffix) findFolders(all []store.Info) (contents, folders []store.Info) {
	s.text = strings.TrimSuffix(s.text, "/")
	for _, info := range all {
		for dir := path.Dir(info.Path); len(dir) > 1 && !info.Gone; dir = path.Dir(dir) {
			if s.matchesPath(dir) {
				contents = append(contents, info)
				folders = append(folders, store.Info{Source: info.Source, Path: dir})
				break
			}
		}
	}
	slices.SortFunc(contents, compareInfoAddresses)
	slices.SortFunc(folders, compareInfoAddresses)
	return contents, slices.Compact(folders)
}

func compareInfoAddresses(a, b store.Info) int { return a.Compare(b.Address) }

// newNotFoundError lists the notebooks with the given base name, in case ref has an outdated folder or the wrong case.
func newNotFoundError(ref string, all []store.Info, name string) error {
	name = notebook.TrimExt(name)
	sameName := slices.DeleteFunc(all, func(info store.Info) bool {
		return !notebook.EqualNames(notebook.TrimExt(path.Base(info.Path)), name)
	})
	hint := "Search for it with: nbscout search -l " + QuoteShellWord(query.FormatFilter(string(query.Name), name))
	if len(sameName) > 0 {
		hint = "Notebooks with that name:" + formatAddressList(sameName)
	}
	return fmt.Errorf("%s: %w, in the index or on disk. %s", ref, ErrNoNotebook, hint)
}

// requireUniqueMatch returns an error if found has several notebooks. Gone notebooks are ignored unless all are gone.
func requireUniqueMatch(ref string, found []store.Info) ([]store.Info, error) {
	if slices.ContainsFunc(found, func(info store.Info) bool { return !info.Gone }) {
		found = slices.DeleteFunc(found, func(info store.Info) bool { return info.Gone })
	}
	if len(found) > 1 {
		return nil, fmt.Errorf("%s is ambiguous, with %d matches; specify a longer address:%s",
			ref, len(found), formatAddressList(found))
	}
	return found, nil
}

func formatAddressList(found []store.Info) string {
	slices.SortFunc(found, compareInfoAddresses)
	var list strings.Builder
	for _, info := range found[:min(len(found), maxListedAddresses)] {
		list.WriteString("\n  " + strings.ReplaceAll(info.String(), "\n", " "))
	}
	if len(found) > maxListedAddresses {
		fmt.Fprintf(&list, "\n  and %d more", len(found)-maxListedAddresses)
	}
	return list.String()
}
