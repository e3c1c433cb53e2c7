package main

import "nbscout/service"

// openService returns the service for --home.
func (a *app) openService() (*service.Service, error) { return service.Open(a.homeDir) }

// openSnapshot opens the index until the program exits. It fails if no source is configured.
func (a *app) openSnapshot() (*service.Snapshot, error) {
	snap, err := a.openSnapshotAllowEmpty()
	if err != nil {
		return nil, err
	}
	return snap, snap.Notebooks().CheckHasSources()
}

// openSnapshotAllowEmpty is openSnapshot for commands that also work on files, without any source.
func (a *app) openSnapshotAllowEmpty() (*service.Snapshot, error) {
	svc, err := a.openService()
	if err != nil {
		return nil, err
	}
	snap, err := svc.OpenSnapshot()
	if err == nil {
		a.closers = append(a.closers, snap)
	}
	return snap, err
}
