package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"nbscout/store/internal/column"
)

// repairStates rewrites each corrupt state. It also records each source's lost data in its state, so that no result is
// reported as complete before the next sync. oldSources contains the manifest's entries from before the repair.
func (r *repairer) repairStates(oldSources map[string]sourceEntry) error {
	skips := r.listSkipsBySource()
	b := newBatch()
	for _, source := range slices.Sorted(maps.Keys(r.manifest.Sources)) {
		old, current := oldSources[source], r.manifest.Sources[source]
		lostCount := old.Notebooks + old.Gone - current.Notebooks - current.Gone
		isCorrupt := r.report.isCorrupt(old.fileEntry) || r.report.IsManifestRebuilt
		if lostCount <= 0 && len(skips[source]) == 0 && !isCorrupt {
			continue
		}
		state, err := r.salvageState(old)
		if err != nil {
			return err
		}
		if state == nil {
			r.report.LostStates = append(r.report.LostStates, source)
			state = &SourceState{Synced: old.Synced, Mounts: old.Mounts, Incomplete: true}
			state.Warnings = []string{"a repair of the index lost the skips, permissions and jobs; run: nbscout sync"}
		}
		if lostCount > 0 {
			state.Incomplete = true
			state.Warnings = append(state.Warnings,
				fmt.Sprintf("a repair of the index lost %d of the notebooks; run: nbscout sync", lostCount))
		}
		state.Skipped = append(state.Skipped, skips[source]...)
		slices.SortStableFunc(state.Skipped, func(a, b Skip) int { return strings.Compare(a.Path, b.Path) })
		b.states[source] = encodeState(state)
	}
	_, err := r.applyStates(b, r.manifest)
	return err
}

// listSkipsBySource returns a skip for each lost or partial notebook.
func (r *repairer) listSkipsBySource() map[string][]Skip {
	skips := map[string][]Skip{}
	for _, address := range r.report.LostAddresses {
		skip := Skip{Path: address.Path, Reason: "lost in a corrupt index file", IsTransient: true}
		skips[address.Source] = append(skips[address.Source], skip)
	}
	for _, address := range r.report.PartialAddresses {
		skip := Skip{Path: address.Path, Reason: "metadata lost in a corrupt index file", IsTransient: true, Indexed: true}
		skips[address.Source] = append(skips[address.Source], skip)
	}
	return skips
}

// salvageState returns the state that entry references, or nil if it is lost.
func (r *repairer) salvageState(entry sourceEntry) (state *SourceState, err error) {
	if r.report.IsManifestRebuilt {
		return nil, nil
	}
	if entry.File == "" {
		return &SourceState{}, nil
	}
	file, err := column.CarveFile(r.joinPath(entry.File))
	if err == nil {
		column.TryRead(func() { state, _ = decodeState(file.Set) }) // state remains nil if the file is corrupt
	}
	return state, err
}
