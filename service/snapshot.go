package service

import "nbscout/store"

// A Snapshot is a read-only view of one commit of the index. It is safe for concurrent use. Its queries are grouped by
// topic, with one accessor method per group.
type Snapshot struct {
	index   *store.Snapshot
	service *Service
}

// Close waits for the calls in progress and releases the index files.
func (s *Snapshot) Close() error { return s.index.Close() }

// IsStale reports whether the index has a later commit.
func (s *Snapshot) IsStale() bool { return s.index.IsStale() }
