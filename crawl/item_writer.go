package crawl

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"nbscout/notebook"
	"nbscout/notebook/format"
	"nbscout/store"
)

// storeItem writes content to the index, unless the item has no version and its content is unchanged.
func (p *sourceSync) storeItem(it *item, content Content) {
	version := it.Version
	if version == "" {
		version = computeContentVersion(content)
		p.mu.Lock()
		unchanged := p.keepUnchangedItem(it, version)
		p.mu.Unlock()
		if unchanged {
			return
		}
	}
	plain := len(content.Notebooks) == 1 && content.Notebooks[0].Path == it.Path &&
		content.Stream == nil && len(content.Problems)+len(content.Jobs) == 0 && !content.Notebooks[0].HasUndecoded()
	if !plain {
		version = p.addScopeToVersion(version)
	}
	writer := &itemWriter{
		parent: p, item: it, assignedPaths: map[string]bool{},
		origin: store.Origin{Item: it.address, ID: it.ID, Version: version, Fetched: time.Now()},
		note: store.ItemSummary{
			ID: it.ID, Version: version, CodeFile: content.CodeFile, Jobs: content.Jobs,
			ArchivedCodeFiles: content.ArchivedCodeFiles, ReaderVersion: format.ReaderVersion,
		},
	}
	for _, nb := range content.Notebooks {
		writer.writeNotebook(nb)
	}
	if content.Stream != nil {
		err := callWithRecover(func() error { return writer.writeStream(content.Stream) })
		if p.ctx.Err() != nil {
			return
		}
		if err != nil {
			content.Problems = append(content.Problems, format.Problem{Path: it.Path, Reason: err.Error()})
		}
	}
	writer.finishItem(content.Problems, plain)
}

// An itemWriter writes the notebooks and the ItemSummary of one fetched item to the index.
type itemWriter struct {
	parent        *sourceSync
	item          *item
	origin        store.Origin
	note          store.ItemSummary
	assignedPaths map[string]bool
}

func (w *itemWriter) writeStream(stream iter.Seq2[*notebook.Notebook, error]) error {
	for nb, err := range stream {
		if err = cmp.Or(err, w.parent.ctx.Err()); err != nil {
			return err
		}
		w.writeNotebook(nb)
	}
	return nil
}

func (w *itemWriter) writeNotebook(nb *notebook.Notebook) {
	if !w.assignAddress(nb) {
		return
	}
	if nb.HasUndecoded() {
		w.note.Problems = append(w.note.Problems, w.parent.newUndecodedSkip(nb.Path))
	}
	w.parent.stopOnWriteError(w.parent.writer.Put(nb, w.origin))
}

// assignAddress sets the source and a unique path of nb, or returns false if nb is excluded.
func (w *itemWriter) assignAddress(nb *notebook.Notebook) bool {
	p := w.parent
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.includesPath(nb.Path) || !p.includesLinkTargets(w.item.Entry, nb.Path) {
		w.note.ExcludedCount++
		for _, e := range p.scope.excludes {
			if e.matchesPath(nb.Path) && !slices.Contains(w.note.ExcludePatterns, e.text) {
				w.note.ExcludePatterns = append(w.note.ExcludePatterns, e.text)
			}
		}
		return false
	}
	nb.Source = p.Name
	nb.Path = findFreeAddress(w.rebasePath(nb.Path), nb.ID, func(address string) bool {
		return w.assignedPaths[address] || p.itemByAddress[address] != nil && p.itemByAddress[address] != w.item
	})
	w.assignedPaths[nb.Path], p.itemByAddress[nb.Path] = true, w.item
	if nb.Modified.IsZero() {
		nb.Modified = w.item.Modified
	}
	w.note.Notebooks++
	p.recordNotebookWrite(nb, w.origin)
	return true
}

// rebasePath replaces the item's path with its address, which may end in ~ID, at the start of path.
func (w *itemWriter) rebasePath(path string) string {
	if notebook.IsBelow(path, w.item.Path) {
		return w.item.address + strings.TrimPrefix(path, w.item.Path)
	}
	return path
}

// finishItem records the ItemSummary. It must follow the notebook writes, so that no commit contains only the summary.
func (w *itemWriter) finishItem(problems []format.Problem, plain bool) {
	p := w.parent
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, problem := range problems {
		if p.includesPath(problem.Path) {
			skipped := store.Skip{Path: w.rebasePath(problem.Path), Reason: problem.Reason, Indexed: problem.Indexed}
			w.note.Problems = append(w.note.Problems, skipped)
		}
	}
	p.recordItemCounts(w.item, w.note)
	if !plain {
		p.notes[w.item.address], p.dirty = w.note, true
	} else if _, hasNote := p.notes[w.item.address]; hasNote {
		delete(p.notes, w.item.address)
		p.dirty = true
	}
}

// recordNotebookWrite counts nb, which is about to be written, and updates the record previously at its address.
func (p *sourceSync) recordNotebookWrite(nb *notebook.Notebook, origin store.Origin) {
	hasOtherAddress := func(r *record) bool { return r.origin.ID == origin.ID && r.origin.Item != origin.Item }
	p.preservePredecessors(nb, origin, slices.ContainsFunc(p.indexed.byID[origin.ID], hasOtherAddress))
	old, moved := p.indexed.byPath[nb.Path], slices.ContainsFunc(p.indexed.byID[origin.ID], hasOtherAddress)
	p.report.Indexed++
	switch {
	case old == nil && moved:
		p.report.Moved++
	case old == nil:
		p.report.New++
		if origin.ID == "" && len(p.indexed.records) > 0 {
			p.arrived[nb.Path], p.dirty = hashCells(nb), true
		}
	case old.Gone:
		p.report.Returned++
	case old.origin.Version == origin.Version:
		p.report.Refreshed++
	default:
		p.report.Changed++
	}
	if old != nil {
		old.seen, old.origin = true, origin
	}
}

// recordItemCounts adds the ItemSummary's counts to p.report. The listing already counted the item as one notebook.
func (p *sourceSync) recordItemCounts(it *item, note store.ItemSummary) {
	p.doneCount++
	p.report.Listed += note.Notebooks + note.ExcludedCount - 1
	p.report.Excluded += note.ExcludedCount
	if it.ID != "" && note.Notebooks > 0 {
		p.addressByID[it.ID] = it.address
	}
	p.report.CodeFiles += note.CountCodeFiles()
	for _, text := range note.ExcludePatterns {
		p.matchedExcludes[text] = true
	}
	for _, problem := range note.Problems {
		p.skips = append(p.skips, skip{Skip: problem})
		if !problem.Indexed {
			p.report.Listed++
			p.report.Skipped++
			p.retainStoredNotebooks(it, problem.Path)
		}
	}
}

// retainStoredNotebooks marks the stored notebooks of the item's unreadable part at path as seen, so they are kept.
func (p *sourceSync) retainStoredNotebooks(it *item, path string) {
	for _, r := range slices.Concat(p.indexed.byItem[it.address], p.indexed.byID[it.ID]) {
		if path == it.address || notebook.IsBelow(r.Path, path) || r.Path == notebook.TrimExt(path) {
			r.seen = true
		}
	}
}

// computeContentVersion returns a content hash as the version of an item whose source provides none.
func computeContentVersion(content Content) string {
	h := xxh3.New()
	err := json.NewEncoder(h).Encode([]any{content.Notebooks, content.Jobs, content.Problems, content.CodeFile})
	if err != nil || content.Stream != nil {
		return time.Now().String() // content is not hashable, so it is always treated as changed
	}
	return fmt.Sprintf("#%x", h.Sum128().Bytes())
}

// hashCells hashes the cell titles and texts of nb, so the result is independent of its path.
func hashCells(nb *notebook.Notebook) uint64 {
	var sum uint64
	for i := range nb.Cells {
		sum = xxh3.HashStringSeed(nb.Cells[i].Text, xxh3.HashStringSeed(nb.Cells[i].Title, sum))
	}
	return sum
}
