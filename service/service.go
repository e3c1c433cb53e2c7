// Package service is the API for the front ends. A front end parses its input, calls one method and presents the
// result, so the commands and the TUI return the same results.
//
// A Service represents a home, and a Snapshot one commit of its index. Results are JSON-tagged copies that stay valid
// after the snapshot is closed. The package never prints or prompts.
package service

import (
	"nbscout/home"
	"nbscout/service/sources"
)

// A Service is the entry point to one home. It has no cache, so it reads the changes of other processes.
type Service struct {
	home    *home.Home
	sources *sources.Manager
}

// Open returns the service for the home in dir, or for the default home if dir is empty. It writes no file.
func Open(dir string) (*Service, error) {
	h, err := home.Open(dir)
	if err != nil {
		return nil, err
	}
	return &Service{home: h, sources: sources.NewManager(h)}, nil
}

// Directory returns the path of the home's data directory.
func (svc *Service) Directory() string { return svc.home.Dir }

// DescribeWarning returns a warning about the home's location, or "".
func (svc *Service) DescribeWarning() string { return svc.home.DescribeWarning() }

// SourceManager returns the manager that adds, syncs and removes sources.
func (svc *Service) SourceManager() *sources.Manager { return svc.sources }

// OpenSnapshot opens the last commit of the index. The caller closes it.
func (svc *Service) OpenSnapshot() (*Snapshot, error) {
	index, err := svc.sources.OpenIndex()
	if err != nil {
		return nil, err
	}
	return &Snapshot{index: index, service: svc}, nil
}
