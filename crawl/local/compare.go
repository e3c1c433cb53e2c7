package local

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"nbscout/crawl"
	"nbscout/notebook"
	"nbscout/notebook/diff"
	"nbscout/notebook/format"
)

// maxCachedBytes limits the cell text that is cached per directory to avoid reading its files twice.
const maxCachedBytes = 32 << 20

// ListDiffEntries lists the notebooks below directory with the List and Fetch that a sync uses.
// An item or subdirectory that cannot be read is an entry whose Load returns the error.
// Plain code files are only counted.
func ListDiffEntries(
	ctx context.Context, directory string, encoding format.Encoding,
) (entries []diff.Entry, codeFileCount int, err error) {
	location, err := filepath.Abs(directory)
	if err != nil {
		return nil, 0, err
	}
	w := diffWalker{source: New(location)}
	w.source.Encoding, w.source.skipGit = encoding, true
	w.readers.SetLimit(runtime.GOMAXPROCS(0))
	walkErr := w.walkDirectory(ctx, "/")
	if err := cmp.Or(w.readers.Wait(), ctx.Err(), walkErr); err != nil {
		return nil, 0, err
	}
	for _, itemEntries := range w.items {
		entries = append(entries, *itemEntries...)
	}
	return entries, int(w.codeFileCount.Load()), nil
}

// A diffWalker is the state of one ListDiffEntries call.
type diffWalker struct {
	source        *Source
	readers       errgroup.Group
	items         []*[]diff.Entry // the entries per item, in traversal order; one goroutine writes each slice
	textBytes     atomic.Int64
	codeFileCount atomic.Int64
}

func (w *diffWalker) walkDirectory(ctx context.Context, directory string) error {
	children, err := w.source.List(ctx, directory)
	if err != nil {
		return err
	}
	for _, child := range children {
		entries := new([]diff.Entry)
		w.items = append(w.items, entries)
		if child.Kind != crawl.Folder {
			w.readers.Go(func() error {
				*entries = w.readItem(ctx, child)
				return nil
			})
		} else if err := w.walkDirectory(ctx, child.Path); err != nil {
			*entries = []diff.Entry{diff.NewLoadedEntry(child.Path[1:], nil, err)}
		}
	}
	return nil
}

// readItem returns the diff entries of item. Once maxCachedBytes is exceeded, an item's only notebook is not cached,
// and its Load function rereads the file.
func (w *diffWalker) readItem(ctx context.Context, item crawl.Entry) []diff.Entry {
	content, err := w.source.Fetch(ctx, item)
	if content.Stream != nil {
		for nb, streamErr := range content.Stream {
			if streamErr != nil {
				err = streamErr
				break
			}
			content.Notebooks = append(content.Notebooks, nb)
		}
	}
	if err != nil {
		return []diff.Entry{diff.NewLoadedEntry(item.Path[1:], nil, err)}
	}
	if content.CodeFile {
		w.codeFileCount.Add(1)
	}
	w.codeFileCount.Add(int64(content.ArchivedCodeFiles))
	entries := ListResultEntries(format.Result{Notebooks: content.Notebooks, Problems: content.Problems}, "/")
	if len(entries) != 1 || len(content.Notebooks) != 1 || content.Stream != nil {
		return entries
	}
	for _, c := range content.Notebooks[0].Cells {
		w.textBytes.Add(int64(len(c.Text)))
	}
	if w.textBytes.Load() > maxCachedBytes {
		entries[0].Load = func() (*notebook.Notebook, error) {
			reread, err := w.source.Fetch(ctx, item)
			if err != nil || len(reread.Notebooks) != 1 {
				return nil, cmp.Or(err, errors.New("file "+item.Path+" was modified during the comparison"))
			}
			return reread.Notebooks[0], nil
		}
	}
	return entries
}

// ListResultEntries lists the notebooks of result, and those that could not be read, by their paths without prefix.
func ListResultEntries(result format.Result, prefix string) []diff.Entry {
	var entries []diff.Entry
	for _, nb := range result.Notebooks {
		entries = append(entries, diff.NewLoadedEntry(strings.TrimPrefix(nb.Path, prefix), nb, nil))
	}
	for _, p := range result.Problems {
		if !p.Indexed {
			entries = append(entries, diff.NewLoadedEntry(strings.TrimPrefix(p.Path, prefix), nil, errors.New(p.Reason)))
		}
	}
	return entries
}
