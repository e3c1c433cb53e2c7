package clones

import (
	"maps"
	"slices"
	"sync"

	"nbscout/store"
	"nbscout/store/internal/bitset"
	"nbscout/store/internal/column"
)

// failedColumn is an optional column of the families file: a bitset of the IDs whose tokenisation panicked.
const failedColumn = "failed"

const tokenizerFailureReason = "the tokenizer for clones panicked, so it is compared with no other notebook"

// tokenizerFailures collects the IDs whose tokenisation panicked in one snapshot. The zero value is empty.
type tokenizerFailures struct {
	mu  sync.Mutex
	ids map[store.ID]bool
}

func (f *tokenizerFailures) addID(id store.ID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ids == nil {
		f.ids = map[store.ID]bool{}
	}
	f.ids[id] = true
}

func (f *tokenizerFailures) listIDs() []store.ID {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Collect(maps.Keys(f.ids))
}

// getFailedIDs returns the IDs whose tokenisation panicked in this snapshot or is recorded as failed in stored,
// which may be nil.
func (rd Reader) getFailedIDs(stored *column.Set) bitset.Set {
	failed := rd.view.NewIDSet(nil)
	if stored != nil && stored.Columns[failedColumn] != nil {
		failed.UnionBytes(stored.Column(failedColumn).Bytes())
	}
	for _, id := range rd.view.LoadSharedValue[tokenizerFailures]().listIDs() {
		failed.Add(int(id))
	}
	return failed
}

// addFailedColumn adds failedColumn to columns, which replace old, if a notebook in live has failed.
func (rd Reader) addFailedColumn(columns map[string][]byte, old *column.Set, live bitset.Set) map[string][]byte {
	failed := rd.getFailedIDs(old)
	failed.Intersect(live)
	if failed.Count() > 0 {
		columns[failedColumn] = failed.AppendBytes(nil)
	}
	return columns
}

// ListTokenizerGaps returns the notebooks that are known to be missing from the families because their tokenisation
// panicked, sorted by address. It tokenises nothing itself.
func (rd Reader) ListTokenizerGaps() ([]store.Gap, error) {
	return rd.view.ReadValue(func() (gaps []store.Gap, _ error) {
		stored, _ := rd.view.GetStoredColumns(Index{})
		for id := range rd.getFailedIDs(stored).All() {
			if ref, err := rd.view.Segments.FindByID(store.ID(id)); err == nil && !ref.Segment.Gone.Has(ref.Index) {
				info := store.ReadInfo(ref)
				gaps = append(gaps, store.Gap{
					Kind: store.GapAnalysisFailed, Source: info.Source, Path: info.Path, Reason: tokenizerFailureReason,
				})
			}
		}
		store.SortGaps(gaps)
		return gaps, nil
	})
}
