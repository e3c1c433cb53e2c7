package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"nbscout/notebook"
	"nbscout/store/internal/segment"
)

// maxBatchSize is the batch size in bytes above which Put commits automatically.
const maxBatchSize = 64 << 20

// A Writer modifies the index. At most one is open at a time, across processes. Its methods are safe for concurrent
// use. Changes become visible atomically at the next commit; after a commit fails, so do all later ones.
type Writer struct {
	disk           *disk
	derivedIndexes []DerivedIndex

	mu     sync.Mutex // guards batch and lastID
	batch  *batch
	lastID ID

	commitMu  sync.Mutex // guards manifest and commitErr
	manifest  *manifest
	commitErr error
}

// A batch contains the changes since the last commit.
type batch struct {
	removedSources map[string]bool // the sources whose notebooks are deleted before changes is applied
	changes        map[notebook.Address]change
	states         map[string]pendingState
	texts          map[string]string // the interned texts, so that copies of a cell share memory
	size           int
}

// A change replaces or deletes the notebook at an address, or sets only its gone flag.
type change struct {
	record  *segment.Record
	deleted bool
	gone    bool
}

func newBatch() *batch {
	return &batch{
		removedSources: map[string]bool{}, changes: map[notebook.Address]change{},
		states: map[string]pendingState{}, texts: map[string]string{},
	}
}

// OpenWriter opens the index in dir for writing, creates it if necessary, and deletes files left by a crash. If
// another process holds the writer lock, it calls onWait, if not nil, with a description of that process, and blocks
// until the lock is free or ctx is done.
//
// FinishSync and EraseSuperseded update derivedIndexes. The file of any other derived index is kept unchanged,
// including its data from deleted notebooks, until a writer that is opened with that index updates it.
func OpenWriter(
	ctx context.Context, dir string, onWait func(holder string), derivedIndexes ...DerivedIndex,
) (*Writer, error) {
	d, err := lockDisk(ctx, dir, onWait)
	if err != nil {
		return nil, err
	}
	m, err := readManifest(dir)
	if err == nil {
		d.lastFileNumber = m.LastFile
		if m.checksum == "" || d.isBackupOutdated(m) {
			err = d.publishManifest(m)
		}
	}
	if err == nil {
		err = d.deleteUnreferencedFiles(m)
	}
	if err != nil {
		return nil, errors.Join(err, d.lock.Close())
	}
	return &Writer{disk: d, derivedIndexes: derivedIndexes, batch: newBatch(), lastID: m.LastID, manifest: m}, nil
}

// Close releases the writer lock. Uncommitted changes are discarded.
func (w *Writer) Close() error {
	w.commitMu.Lock()
	defer w.commitMu.Unlock()
	w.commitErr = ErrClosed
	return w.disk.lock.Close()
}

// Snapshot opens the last commit. The caller must close the snapshot.
func (w *Writer) Snapshot() (*Snapshot, error) { return Open(w.disk.dir, w.derivedIndexes...) }

// Put stores a copy of nb, replacing any notebook at its address. It commits if the batch exceeds maxBatchSize.
func (w *Writer) Put(nb *notebook.Notebook, origin Origin) error {
	const cellOverhead = 160 // the size in bytes of a notebook.Cell, including amortized map entries
	if nb.Source == "" || nb.Path == "" {
		return fmt.Errorf("store notebook: source %q and path %q must both be non-empty", nb.Source, nb.Path)
	}
	rec := &segment.Record{Origin: origin, Notebook: *nb}
	rec.Notebook.Cells, rec.Notebook.Params = slices.Clone(nb.Cells), slices.Clone(nb.Params)

	w.mu.Lock()
	b := w.batch
	for i := range rec.Notebook.Cells {
		c := &rec.Notebook.Cells[i]
		c.Text, c.Title = b.internText(c.Text), b.internText(c.Title)
	}
	w.lastID++
	rec.ID = w.lastID
	b.changes[nb.Address()] = change{record: rec}
	b.size += cellOverhead * (len(nb.Cells) + 4)
	isFull := b.size > maxBatchSize
	w.mu.Unlock()

	if !isFull {
		return nil
	}
	w.commitMu.Lock()
	defer w.commitMu.Unlock()
	w.mu.Lock()
	isAlreadyCommitted := w.batch != b
	w.mu.Unlock()
	if isAlreadyCommitted {
		return w.commitErr
	}
	return w.commitBatch(mergeIfFragmented)
}

// internText returns the shared copy of text in b, converted to valid UTF-8 as the postings require.
func (b *batch) internText(text string) string {
	shared, ok := b.texts[text]
	if !ok {
		shared = strings.Clone(text)
		if !utf8.ValidString(shared) {
			shared = strings.ToValidUTF8(shared, string(utf8.RuneError))
		}
		b.texts[shared] = shared
		b.size += len(shared)
	}
	return shared
}

// Delete removes the notebook at address from the index, if it exists.
func (w *Writer) Delete(address notebook.Address) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.batch.changes[address] = change{deleted: true}
}

// SetGone sets the gone flag of the notebook at address: its source no longer lists it. Put clears the flag.
func (w *Writer) SetGone(address notebook.Address, gone bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := w.batch.changes[address]
	c.gone = gone
	w.batch.changes[address] = c
}

// SetState replaces a source's state with a copy of state.
func (w *Writer) SetState(source string, state *SourceState) {
	pending := encodeState(state)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.batch.states[source] = pending
}

// RemoveSource deletes a source's notebooks and its state. Only EraseSuperseded removes their text from disk
// immediately.
func (w *Writer) RemoveSource(source string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.batch.removedSources[source] = true
	delete(w.batch.states, source)
	maps.DeleteFunc(w.batch.changes, func(address notebook.Address, _ change) bool { return address.Source == source })
}

// Commit publishes the pending changes. It takes a few seconds at most, and ignores cancellation, so that an
// interrupted sync keeps the notebooks that it fetched.
func (w *Writer) Commit(_ context.Context) error {
	w.commitMu.Lock()
	defer w.commitMu.Unlock()
	return w.commitBatch(mergeIfFragmented)
}

// FinishSync commits, merges segments and updates the derived files. If ctx is done, it stops after the commit.
func (w *Writer) FinishSync(ctx context.Context) error { return w.commitAndCompact(ctx, mergeByTier) }

// EraseSupersededText is like FinishSync, but also rewrites every file that contains the text of a deleted or
// superseded notebook. It deletes the quarantined files too.
func (w *Writer) EraseSupersededText(ctx context.Context) error {
	return w.commitAndCompact(ctx, mergeAndErase)
}

func (w *Writer) commitAndCompact(ctx context.Context, policy mergePolicy) error {
	w.commitMu.Lock()
	defer w.commitMu.Unlock()
	if ctx.Err() != nil {
		return errors.Join(w.commitBatch(mergeIfFragmented), ctx.Err())
	}
	if policy == mergeAndErase && w.commitErr == nil {
		if err := w.disk.eraseQuarantine(); err != nil {
			return err
		}
	}
	// Each commit merges one group, which bounds memory usage and temporary disk space.
	for previousChecksum := ""; previousChecksum != w.manifest.checksum; {
		previousChecksum = w.manifest.checksum
		if err := w.commitBatch(policy); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return w.runTransaction(func(s *Snapshot, m *manifest) (bool, error) {
		return w.disk.writeDerivedFiles(ctx, s, m, policy)
	})
}
