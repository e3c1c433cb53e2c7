package store

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"nbscout/store/internal/column"
	"nbscout/store/internal/planner"
	"nbscout/store/query"
)

// A DerivedIndex is a file of columns that is computed from all the notebooks together, and the query filters that it
// evaluates. Writer.FinishSync updates the file. Until then, a reader that needs the columns computes them in memory.
// An implementation must be safe for concurrent use. Its methods run under View.Read.
type DerivedIndex interface {
	// Name is the key in the manifest, and the file's extension. It must not be "segment" or "state".
	Name() string
	// Version identifies the file's layout and semantics. A file of another version is rebuilt.
	Version() int
	// Update returns all the columns for view. old is nil, or contains the columns for an earlier snapshot: IDs that it
	// omits were added later, and its IDs that view omits were removed. The result may alias old.
	Update(ctx context.Context, view *View, old *column.Set) (map[string][]byte, error)
	// Patch is like Update, but old is not nil, and the result applies on top of old.GetFullSet(), whose file is kept.
	// It returns nil to fall back to Update.
	Patch(ctx context.Context, view *View, old *column.Set) (map[string][]byte, error)
	// EvaluateFilter returns the matches of term, or nil if term is not a filter of this index.
	EvaluateFilter(ctx context.Context, view *View, term *query.Term) (*FilterResult, error)
}

// A FilterResult contains the matches of a term before negation, as whole notebooks or as a list of cells.
type FilterResult = planner.FilterResult

// evaluateFilter returns the result of the first derived index that evaluates term.
func (s *Snapshot) evaluateFilter(ctx context.Context, term *query.Term) (*FilterResult, error) {
	for _, index := range s.derivedIndexes {
		result, err := index.EvaluateFilter(ctx, s.View(), term)
		if result != nil || err != nil {
			return result, err
		}
	}
	return nil, fmt.Errorf("filter %s: requires a derived index that was not passed to store.Open", term.Field)
}

// computeColumns returns the columns of index for s, and whether they are a patch on old.
func (s *Snapshot) computeColumns(
	ctx context.Context, index DerivedIndex, old *column.Set, mayPatch bool,
) (columns map[string][]byte, isPatch bool, err error) {
	if mayPatch && old != nil {
		columns, err = index.Patch(ctx, s.View(), old)
		if columns != nil || err != nil {
			return columns, true, err
		}
	}
	columns, err = index.Update(ctx, s.View(), old)
	return columns, false, err
}

// A derivedCacheEntry caches the columns of a derived index that were computed in memory. lock is a channel so that a
// wait for it can be cancelled.
type derivedCacheEntry struct {
	lock    chan struct{}
	columns *column.Set
}

// GetStoredColumns returns the stored columns of index, and whether they are up to date. set is nil if there is no
// file of version index.Version().
func (v *View) GetStoredColumns(index DerivedIndex) (set *column.Set, isCurrent bool) {
	s := v.Snapshot
	entry, ok := s.manifest.Derived[index.Name()]
	if !ok || entry.Version != index.Version() {
		return nil, false
	}
	file := s.files[entry.File]
	set = &column.Set{Path: file.Path, Columns: file.Columns, Base: s.files[entry.Base.File]}
	return set, entry.Generation == s.manifest.Generation
}

// LoadColumns returns the up-to-date columns of index. Call it, and use them, under v.Read.
func (v *View) LoadColumns(ctx context.Context, index DerivedIndex) (*column.Set, error) {
	s, name := v.Snapshot, index.Name()
	old, isCurrent := v.GetStoredColumns(index)
	if isCurrent {
		return old, nil
	}
	s.derivedMu.Lock()
	cached := s.derivedByName[name]
	if cached == nil {
		cached = &derivedCacheEntry{lock: make(chan struct{}, 1)}
		s.derivedByName[name] = cached
	}
	s.derivedMu.Unlock()
	select {
	case cached.lock <- struct{}{}:
		defer func() { <-cached.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if cached.columns == nil {
		columns, isPatch, err := s.computeColumns(ctx, index, old, true)
		if err != nil {
			return nil, err
		}
		cached.columns = column.NewSetInMemory(columns)
		if isPatch {
			cached.columns.Base = old.GetFullSet()
		}
	}
	return cached.columns, nil
}

// writeDerivedFiles writes the derived files that are out of date in s, and records them in m. The base file of a
// patch still contains superseded names, so it is rewritten after maxDeadAge or under mergeAndErase, as a segment with
// dead notebooks is.
func (d *disk) writeDerivedFiles(
	ctx context.Context, s *Snapshot, m *manifest, policy mergePolicy,
) (changed bool, err error) {
	entries := make([]derivedEntry, len(s.derivedIndexes))
	var workers errgroup.Group
	for i, index := range s.derivedIndexes {
		old, isCurrent := s.View().GetStoredColumns(index)
		previous := m.Derived[index.Name()]
		if previous.Base.File == "" {
			previous.Base, previous.PatchedSince = previous.fileEntry, time.Now()
		}
		mayPatch := policy != mergeAndErase && time.Since(previous.PatchedSince) <= maxDeadAge
		if isCurrent && (mayPatch || old.Base == nil) {
			continue
		}
		name := d.newFileName(index.Name())
		workers.Go(func() error {
			return s.runWithPanicRecovery(func() error {
				columns, isPatch, err := s.computeColumns(ctx, index, old, mayPatch)
				if err != nil {
					return err
				}
				file, err := d.writeColumns(name, func(w *column.Writer) error { return w.PutColumns(columns) })
				entries[i] = derivedEntry{fileEntry: file, Version: index.Version(), Generation: m.Generation}
				if isPatch {
					entries[i].Base, entries[i].PatchedSince = previous.Base, previous.PatchedSince
				}
				return err
			})
		})
	}
	if err := workers.Wait(); err != nil {
		return false, err
	}
	for i, entry := range entries {
		if entry.File != "" {
			m.Derived[s.derivedIndexes[i].Name()], changed = entry, true
		}
	}
	return changed, nil
}

// PatchDivisor limits a patch to (notebook count / PatchDivisor) notebooks, since each sync rewrites the patch.
const PatchDivisor = 8
