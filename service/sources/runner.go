package sources

import (
	"context"
	"fmt"

	"nbscout/home"
	"nbscout/run"
)

// FindRunnableSource returns the source of that name, or an error if it has no server that runs notebooks.
func (m *Manager) FindRunnableSource(name string) (home.Source, error) {
	picked, err := m.home.SelectSources(name)
	if err != nil {
		return home.Source{}, err
	}
	s := picked[0]
	if s.Kind == home.Local || s.Kind == home.Demo {
		return s, fmt.Errorf("source %s has kind %s, which does not support runs; "+
			"expected a Databricks, Synapse or Zeppelin source", s.Name, s.Kind)
	}
	return picked[0], nil
}

// NewRunner signs in to a source and returns its runner, which outlives ctx: cancelling an interrupted run needs a
// valid token.
func (m *Manager) NewRunner(
	ctx context.Context, name string, compute run.Compute, opts SyncOptions,
) (run.Runner, error) {
	s, err := m.FindRunnableSource(name)
	if err != nil {
		return nil, err
	}
	clientCtx, cancelClient := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancelClient)()
	client, err := connectClient(clientCtx, s, opts)
	if err != nil {
		return nil, err
	}
	return client.(platform).NewRunner(ctx, compute)
}

// A platform is the client of a source that can run notebooks.
type platform interface {
	NewRunner(context.Context, run.Compute) (run.Runner, error)
}
