package service

import "nbscout/store/xref"

// References provides the queries on tables, storage paths, calls and secrets. Every result has a Coverage, and secrets
// in its names are masked.
type References struct{ snapshot *Snapshot }

// References returns the reference query API of s.
func (s *Snapshot) References() References { return References{s} }

func (r References) newReader() xref.Reader { return xref.NewReader(r.snapshot.index) }
