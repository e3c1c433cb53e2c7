package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"nbscout/store/internal/segment"
)

// runTransaction calls change, which may write files and edit m, a copy of the manifest. It publishes m if change
// returns true. The snapshot s is private to change, which may therefore edit the Dead and Gone flags of its segments.
// The caller holds w.commitMu.
func (w *Writer) runTransaction(change func(s *Snapshot, m *manifest) (bool, error)) error {
	if w.commitErr != nil {
		return w.commitErr
	}
	s, err := w.Snapshot()
	if err != nil {
		w.commitErr = err
		return err
	}
	m := w.manifest.clone()
	changed, err := s.readValue(func() (bool, error) { return change(s, m) })
	_ = s.Close()
	if err != nil {
		_ = w.disk.deleteUnreferencedFiles(w.manifest) // deletion only frees disk space, so its error is ignored
	} else if changed {
		if err = w.disk.publishManifest(m); err == nil {
			w.manifest = m
			err = w.disk.deleteUnreferencedFiles(m)
		}
	}
	if !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		w.commitErr = err
	}
	return err
}

// commitBatch publishes w.batch, together with at most one segment merge that policy selects.
func (w *Writer) commitBatch(policy mergePolicy) error {
	w.mu.Lock()
	b, lastID := w.batch, w.lastID
	w.batch = newBatch()
	w.mu.Unlock()
	b.texts = nil

	return w.runTransaction(func(s *Snapshot, m *manifest) (bool, error) {
		m.LastID = lastID
		records, edited := b.applyChanges(s)
		m.copyFlags(s)
		mountsChanged, err := w.disk.applyStates(b, m)
		if err != nil {
			return false, err
		}
		if edited || mountsChanged {
			m.Generation++
		}
		if edited {
			m.countSources(s, records)
		}
		mergeIndexes := policy.selectSegments(s.segments, m.Segments, b.size, time.Now())
		changed := edited || len(mergeIndexes)+len(b.states)+len(b.removedSources) > 0
		return changed, w.disk.mergeSegments(s, m, mergeIndexes, records)
	})
}

// applyChanges sets the Dead and Gone flags in s for the changes in b. It returns the records that b adds, and whether
// any notebook changed.
func (b *batch) applyChanges(s *Snapshot) (records []segment.PendingRecord, edited bool) {
	for source := range b.removedSources {
		for doc := range s.segments.IterateDocs(source) {
			doc.Segment.Dead.Add(doc.Index)
			edited = true
		}
	}
	for address, c := range b.changes {
		if c.record != nil {
			records = append(records, segment.PendingRecord{Record: c.record, IsGone: c.gone})
			edited = true
		}
		doc, err := s.segments.FindByAddress(address)
		switch {
		case err != nil:
			continue
		case c.record != nil || c.deleted:
			doc.Segment.Dead.Add(doc.Index)
		case c.gone == doc.Segment.Gone.Has(doc.Index):
			continue
		case c.gone:
			doc.Segment.Gone.Add(doc.Index)
		default:
			doc.Segment.Gone.Remove(doc.Index)
		}
		edited = true
	}
	return records, edited
}

// copyFlags copies the Dead and Gone flags from s.segments to m.Segments, which lists the same segments.
func (m *manifest) copyFlags(s *Snapshot) {
	for i, seg := range s.segments {
		entry := &m.Segments[i]
		entry.Dead, entry.Gone = encodeFlags(seg.Dead), encodeFlags(seg.Gone)
		if entry.Dead != nil && entry.DeadSince.IsZero() {
			entry.DeadSince = time.Now()
		}
	}
}

// applyStates writes the state files of b, records them in m, and reports whether any source's mounts changed.
func (d *disk) applyStates(b *batch, m *manifest) (mountsChanged bool, err error) {
	maps.DeleteFunc(m.Sources, func(source string, _ sourceEntry) bool { return b.removedSources[source] })
	for source, state := range b.states {
		entry, err := d.writeState(source, state)
		if err != nil {
			return false, err
		}
		old := m.Sources[source]
		mountsChanged = mountsChanged || !slices.Equal(old.Mounts, entry.Mounts)
		entry.Notebooks, entry.Cells, entry.Gone = old.Notebooks, old.Cells, old.Gone
		m.Sources[source] = entry
	}
	return mountsChanged, nil
}

// countSources recomputes each source's notebook and cell counts from the live notebooks in s, plus records.
func (m *manifest) countSources(s *Snapshot, records []segment.PendingRecord) {
	for source, entry := range m.Sources {
		entry.Notebooks, entry.Cells, entry.Gone = 0, 0, 0
		m.Sources[source] = entry
	}
	addNotebook := func(source string, cellCount int, gone bool) {
		entry := m.Sources[source]
		if gone {
			entry.Gone++
		} else {
			entry.Notebooks++
			entry.Cells += cellCount
		}
		m.Sources[source] = entry
	}
	for doc := range s.segments.IterateDocs("") {
		row := doc.Segment.Row(doc.Index)
		addNotebook(doc.Segment.Words[row.Source()], row.CellCount(), doc.Segment.Gone.Has(doc.Index))
	}
	for _, pending := range records {
		addNotebook(pending.Record.Notebook.Source, len(pending.Record.Notebook.Cells), pending.IsGone)
	}
}

// mergeSegments replaces the segments at indexes by one segment that contains their live notebooks, plus records.
func (d *disk) mergeSegments(s *Snapshot, m *manifest, indexes []int, records []segment.PendingRecord) error {
	slices.Sort(indexes)
	for _, i := range slices.Backward(indexes) {
		seg := s.segments[i]
		for n := range seg.NotebookCount {
			if !seg.Dead.Has(n) {
				records = append(records, seg.NewPendingRecord(n, seg.Gone.Has(n)))
			}
		}
		m.Segments = slices.Delete(m.Segments, i, i+1)
	}
	if len(records) == 0 {
		return nil
	}
	entry, err := d.writeSegment(records, s.runWithPanicRecovery)
	m.Segments = append(m.Segments, entry)
	return err
}
