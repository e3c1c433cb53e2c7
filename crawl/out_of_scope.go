package crawl

import (
	"maps"
	"slices"

	"nbscout/notebook"
	"nbscout/store"
)

// ListOutOfScope returns the stored notebooks, including gone ones, that are outside the target's folders or are
// excluded. A sync only marks them as gone.
func ListOutOfScope(snap *store.Snapshot, target Target) ([]store.Info, error) {
	s, err := newScope(target.Folders, target.Exclude)
	if err != nil {
		return nil, err
	}
	l, err := readIndexedState(snap, target.Name)
	if err != nil {
		return nil, err
	}
	var dropped []store.Info
	for _, r := range l.records {
		if !s.containsPath(r.trimCollisionSuffix()) || len(s.findLinkExcludes(target.Source, r.trimCollisionSuffix())) > 0 {
			dropped = append(dropped, r.Info)
		}
	}
	slices.SortFunc(dropped, func(a, b store.Info) int { return a.Compare(b.Address) })
	return dropped, nil
}

// DeleteOutOfScope deletes the notebooks that are out of scope for target, removes out-of-scope entries from the source
// state, and returns the number of notebooks deleted. The caller commits.
func DeleteOutOfScope(w *store.Writer, target Target) (int, error) {
	s, err := newScope(target.Folders, target.Exclude)
	if err != nil {
		return 0, err
	}
	snap, err := w.Snapshot()
	if err != nil {
		return 0, err
	}
	defer snap.Close()
	dropped, err := ListOutOfScope(snap, target)
	if err != nil {
		return 0, err
	}
	state, err := snap.ReadState(target.Name)
	if err != nil {
		return 0, err
	}
	isDropped := map[string]bool{}
	for _, info := range dropped {
		isDropped[info.Path] = true
		w.Delete(info.Address)
		delete(state.Readers, info.Path)
		delete(state.AddedHashes, info.Path)
	}
	maps.DeleteFunc(state.Items, func(address string, _ store.ItemSummary) bool { return !s.containsPath(address) })
	state.Vanished = slices.DeleteFunc(state.Vanished, func(path string) bool { return isDropped[path] })
	state.Skipped = slices.DeleteFunc(state.Skipped, func(skip store.Skip) bool { return !s.containsPath(skip.Path) })
	state.Jobs = slices.DeleteFunc(state.Jobs, func(job notebook.Job) bool {
		return job.Path != "" && !s.containsPath(job.Path)
	})
	w.SetState(target.Name, state)
	return len(dropped), nil
}
