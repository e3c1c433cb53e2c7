// Package sources adds, syncs and removes the sources of a home, and connects to their platforms.
// It never prints or prompts: the caller passes callbacks for user input.
package sources

import (
	"path/filepath"

	"nbscout/home"
	"nbscout/run"
	"nbscout/store"
	"nbscout/store/clones"
	"nbscout/store/xref"
)

// A Manager modifies the sources of one home. It has no cache, so it reads the changes of other processes.
type Manager struct {
	home *home.Home
}

// NewManager returns the manager of h.
func NewManager(h *home.Home) *Manager { return &Manager{home: h} }

// ListDerivedIndexes returns the derived indexes to pass to every reader and writer of a home's index.
func ListDerivedIndexes() []store.DerivedIndex {
	return []store.DerivedIndex{clones.Index{}, xref.Index{}}
}

// OpenIndex opens the last commit of the index. The caller closes it.
func (m *Manager) OpenIndex() (*store.Snapshot, error) {
	return store.Open(m.home.IndexDir(), ListDerivedIndexes()...)
}

// RunLog returns the log of past runs.
func (m *Manager) RunLog() run.Log {
	return run.Log{Dir: filepath.Join(m.home.Dir, "runs"), LoadMasker: m.LoadMasker}
}
