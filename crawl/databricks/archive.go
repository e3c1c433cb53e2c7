package databricks

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"

	"nbscout/crawl"
	"nbscout/notebook"
	"nbscout/notebook/format"
)

// matchArchiveEntries maps the indexes of items to the notebooks of folder's archive. It omits ambiguous entries (a
// duplicate ID or path) and entries with read errors, so that those items are fetched individually.
func matchArchiveEntries(folder string, items []crawl.Entry, archive format.Result) map[int]*notebook.Notebook {
	// Entry names are relative either to the folder's parent, as in "etl/daily/load", or to the folder itself.
	prefix := path.Join(folder, path.Base(folder)) + "/"
	lacksPrefix := func(nb *notebook.Notebook) bool { return !strings.HasPrefix(nb.Path, prefix) }
	fromParent := !slices.ContainsFunc(archive.Notebooks, lacksPrefix)
	byID, byPath := map[string][]*notebook.Notebook{}, map[string][]*notebook.Notebook{}
	for _, nb := range archive.Notebooks {
		if slices.ContainsFunc(archive.Problems, func(p format.Problem) bool { return p.Path == nb.Path }) {
			continue
		}
		p := path.Clean(nb.Path)
		if fromParent {
			p = path.Join(folder, strings.TrimPrefix(p, prefix))
		}
		byID[nb.ID], byPath[p] = append(byID[nb.ID], nb), append(byPath[p], nb)
	}

	matched, taken := map[int]*notebook.Notebook{}, map[*notebook.Notebook]bool{}
	matchUnique := func(i int, found []*notebook.Notebook) {
		if matched[i] == nil && len(found) == 1 && !taken[found[0]] {
			matched[i], taken[found[0]] = found[0], true
		}
	}
	for i, item := range items {
		if item.ID != "" {
			matchUnique(i, byID[item.ID])
		}
	}
	for i, item := range items {
		matchUnique(i, byPath[item.Path])
	}
	return matched
}

// sumUncompressedSizes returns the declared size of all zip entries, which the reader enforces, or 0 if file is not a
// zip.
func sumUncompressedSizes(file []byte) (size uint64) {
	archive, _ := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if archive != nil {
		for _, entry := range archive.File {
			size += min(entry.UncompressedSize64, maxUnpackedBytes+1)
		}
	}
	return size
}
