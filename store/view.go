package store

import (
	"context"
	"reflect"

	"nbscout/store/internal/bitset"
	"nbscout/store/internal/planner"
	"nbscout/store/internal/segment"
	"nbscout/store/query"
)

// A View provides a DerivedIndex with low-level access to a snapshot. Its results may alias mapped files,
// so use them only under Read, ReadValue or ParallelFor.
type View struct {
	Snapshot *Snapshot
	Segments segment.List
	LastID   ID // the greatest ID that was ever assigned
}

// View returns the view of s. Only derived indexes use it.
func (s *Snapshot) View() *View {
	return &View{Snapshot: s, Segments: s.segments, LastID: s.manifest.LastID}
}

// Read runs f with the files held open, and returns a panic in f as an error. Each goroutine must call Read.
func (v *View) Read(f func() error) error { return v.Snapshot.runWithPanicRecovery(f) }

// ReadValue calls f under Read and returns its result.
func (v *View) ReadValue[T any](f func() (T, error)) (T, error) { return v.Snapshot.readValue(f) }

// ParallelFor calls do under Read for each index below count, in parallel if isParallel is set.
func (v *View) ParallelFor(ctx context.Context, count int, isParallel bool, do func(index int)) error {
	return v.Snapshot.parallelFor(ctx, count, isParallel, do)
}

// ReleasePages unmaps resident pages. Call it periodically during a pass over all the text.
func (v *View) ReleasePages() { v.Snapshot.releasePages() }

// LoadSharedValue returns the snapshot's only value of type T, initially the zero value. All views of a snapshot share
// it.
func (v *View) LoadSharedValue[T any]() *T {
	value, _ := v.Snapshot.sharedValues.LoadOrStore(reflect.TypeFor[T](), new(T))
	return value.(*T)
}

// GetMounts returns SourceState.Mounts of source without decoding its state. The caller must not modify it.
func (v *View) GetMounts(source string) []string { return v.Snapshot.manifest.Sources[source].Mounts }

// NewIDSet returns a set with capacity for every ID, initialized from the bitset encoded.
func (v *View) NewIDSet(encoded []byte) bitset.Set {
	ids := bitset.New(int(v.LastID) + 1)
	ids.UnionBytes(encoded)
	return ids
}

// CollectLiveIDs returns the IDs of the notebooks that are not gone.
func (v *View) CollectLiveIDs() bitset.Set {
	ids := v.NewIDSet(nil)
	for _, seg := range v.Segments {
		seg.AddLiveIDs(ids)
	}
	return ids
}

// CollectGoneIDs returns the IDs of the gone notebooks.
func (v *View) CollectGoneIDs() bitset.Set {
	ids := v.NewIDSet(nil)
	for _, seg := range v.Segments {
		for n := range seg.Gone.All() {
			if !seg.Dead.Has(n) {
				ids.Add(int(seg.Row(n).ID()))
			}
		}
	}
	return ids
}

// FindMatchingIDs returns the IDs of the notebooks that contain a hit of q.
func (v *View) FindMatchingIDs(ctx context.Context, q *query.Query) (bitset.Set, error) {
	result, err := v.Snapshot.executeSearch(ctx, q, planner.AllNotebooks)
	if err != nil {
		return nil, err
	}
	ids := v.NewIDSet(nil)
	for i, seg := range v.Segments {
		for n := range result.notebooks[i].All() {
			ids.Add(int(seg.Row(n).ID()))
		}
	}
	return ids, nil
}
