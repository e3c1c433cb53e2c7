package service

import "nbscout/home"

// A Source is an entry of the config.
type Source = home.Source

// The kinds of Source that have a server.
const (
	DatabricksSource = home.Databricks
	SynapseSource    = home.Synapse
	ZeppelinSource   = home.Zeppelin
)

// ListSources returns the configured sources, in the order in which they were added.
func (svc *Service) ListSources() ([]Source, error) { return svc.home.ReadSources() }

// ErrNoSources means that no source has been added yet.
var ErrNoSources = home.ErrNoSources
