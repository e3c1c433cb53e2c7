package crawl

import (
	"maps"
	"slices"
	"strings"
	"time"

	"nbscout/store"
)

// A run can change a notebook without changing its listed version. So each sync refetches 1/refreshDivisor of the items
// that were last fetched more than refreshAge ago, oldest first.
const (
	refreshAge     = 7 * 24 * time.Hour
	refreshDivisor = 20
)

// An indexedState is the index's content for one source at the start of the sync.
//
// A commit can occur between any two writes, so no single record proves that an item is current. A plain item (one
// notebook at the item's own path) is current if that notebook has the listed version. Any other item has an
// ItemSummary in the source state, with a scoped version and a notebook count, and is current only if exactly that many
// notebooks have the summary's version. An item left partially written by a crash or repair is therefore refetched.
type indexedState struct {
	snap    *store.Snapshot
	records []*record
	byPath  map[string]*record
	byItem  map[string][]*record // the records, keyed by item address
	byID    map[string][]*record
	state   *store.SourceState
}

// A record is one stored notebook.
type record struct {
	store.Info
	origin store.Origin
	seen   bool // true if this sync listed or retained the notebook
	// reportedVanished is true if a sync reported the notebook in a bulk disappearance and kept it visible.
	reportedVanished bool
}

// isMissing reports whether an earlier sync found the notebook absent, and this one has not seen it yet.
func (r *record) isMissing() bool { return !r.seen && (r.Gone || r.reportedVanished) }

func readIndexedState(snap *store.Snapshot, source string) (*indexedState, error) {
	infos, err := snap.ListNotebooks(source)
	if err != nil {
		return nil, err
	}
	origins, err := snap.ReadOrigins(source)
	if err != nil {
		return nil, err
	}
	l := &indexedState{
		snap:    snap,
		records: make([]*record, len(infos)),
		byPath:  make(map[string]*record, len(infos)),
		byItem:  make(map[string][]*record, len(infos)),
		byID:    map[string][]*record{},
	}
	records := make([]record, len(infos))
	for i, info := range infos {
		r := &records[i]
		*r = record{Info: info, origin: origins[info.Path]}
		l.records[i] = r
		l.byPath[r.Path] = r
		l.byItem[r.origin.Item] = append(l.byItem[r.origin.Item], r)
		if r.origin.ID != "" {
			l.byID[r.origin.ID] = append(l.byID[r.origin.ID], r)
		}
	}
	l.state, err = snap.ReadState(source)
	if err != nil {
		return nil, err
	}
	for _, path := range l.state.Vanished {
		r := l.byPath[path]
		if r != nil {
			r.reportedVanished = true
		}
	}
	return l, nil
}

// listVanishedPaths returns the sorted paths of the notebooks that were reported as vanished and have not been seen
// since.
func (l *indexedState) listVanishedPaths() (paths []string) {
	for _, r := range l.records {
		if r.reportedVanished && !r.seen {
			paths = append(paths, r.Path)
		}
	}
	slices.Sort(paths)
	return paths
}

// trimCollisionSuffix returns the path without the ~ID or ~NUMBER that a collision added.
func (r *record) trimCollisionSuffix() string {
	path, suffix, found := strings.CutLast(r.Path, "~")
	isNumber := strings.Trim(suffix, "0123456789") == ""
	if found && suffix != "" && (suffix == r.origin.ID || r.origin.ID == "" && isNumber) {
		return path
	}
	return r.Path
}

// findRecordsAtVersion returns the item's notebooks that were stored with version.
func (l *indexedState) findRecordsAtVersion(it *item, version string) []*record {
	var found []*record
	for _, r := range l.byItem[it.address] {
		if r.origin.Item == it.address && r.origin.ID == it.ID && r.origin.Version == version {
			found = append(found, r)
		}
	}
	return found
}

// findPreviousAddress returns the stored address of the item with e's ID and path, or "".
func (l *indexedState) findPreviousAddress(e Entry) string {
	for _, r := range l.byID[e.ID] {
		if r.origin.Item == e.Path || r.origin.Item == e.Path+"~"+e.ID {
			return r.origin.Item
		}
	}
	return ""
}

// selectRefreshItems returns the addresses of the items to refresh in this sync.
func (l *indexedState) selectRefreshItems(now time.Time) map[string]bool {
	fetchTimes := map[string]time.Time{}
	for _, r := range l.records {
		if !r.Gone && now.Sub(r.origin.Fetched) > refreshAge && !l.isUnreadable(r.origin.Item) {
			fetchTimes[r.origin.Item] = r.origin.Fetched
		}
	}
	oldestFirst := slices.SortedFunc(maps.Keys(fetchTimes), func(a, b string) int {
		return fetchTimes[a].Compare(fetchTimes[b])
	})
	due := map[string]bool{}
	for _, address := range oldestFirst[:max(len(fetchTimes)/refreshDivisor, min(len(fetchTimes), 1))] {
		due[address] = true
	}
	return due
}

// isUnreadable reports whether the last sync skipped p or an ancestor with a permanent error. The fetch time of such an
// item never advances, so it would otherwise be selected for refresh in every sync.
func (l *indexedState) isUnreadable(p string) bool {
	for ; p != ""; p = p[:max(strings.LastIndexByte(p, '/'), 0)] {
		if l.hasPermanentSkip(p) {
			return true
		}
	}
	return false
}

// hasPermanentSkip reports whether the last finished sync reported a permanent error at p.
func (l *indexedState) hasPermanentSkip(p string) bool {
	comparePath := func(s store.Skip, p string) int { return strings.Compare(s.Path, p) }
	i, found := slices.BinarySearchFunc(l.state.Skipped, p, comparePath)
	return found && !l.state.Skipped[i].IsTransient && !l.state.Skipped[i].Indexed
}
