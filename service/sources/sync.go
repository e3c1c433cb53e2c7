package sources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"

	"nbscout/crawl"
	"nbscout/home"
	"nbscout/store"
)

// SyncOptions extend the engine's options. Any of the functions may be nil.
type SyncOptions struct {
	crawl.Options
	Parallel int     // concurrent requests to each source; 0 uses the source's setting
	Rate     float64 // requests per second to each endpoint; 0 uses the source's setting

	OnLockWait  func(holder string) // called if another process holds the writer's lock
	AskPassword func(ctx context.Context, server string) (string, error)
}

// SyncSources synchronizes the sources in names, or all sources if names is empty, and returns a report for each. A
// failure of one source does not stop the others.
func (m *Manager) SyncSources(
	ctx context.Context, names []string, opts SyncOptions,
) (reports []crawl.Report, err error) {
	if _, err := m.home.SelectSources(names...); err != nil {
		return nil, err
	}
	err = m.WithWriter(ctx, opts.OnLockWait, func(w *store.Writer) error {
		sources, err := m.home.SelectSources(names...) // reread: the previous lock holder may have changed them
		if err != nil {
			return err
		}
		targets := make([]crawl.Target, len(sources))
		for i, s := range sources {
			client, err := openClient(ctx, s, opts)
			if err != nil {
				client = failedSource{err: err}
			}
			targets[i] = newTarget(s, client, opts)
		}
		reports, err = m.syncTargets(ctx, w, sources, targets, opts.Options)
		return err
	})
	return reports, err
}

// A failedSource returns its error from Connect, so that the engine reports and records the cause like any other.
type failedSource struct {
	crawl.Source
	err error
}

func (u failedSource) Connect(context.Context) (string, error) { return "", u }
func (u failedSource) Error() string                           { return u.err.Error() }
func (u failedSource) Unwrap() []error                         { return []error{u.err, crawl.ErrSignIn} }

func newTarget(s home.Source, client crawl.Source, opts SyncOptions) crawl.Target {
	return crawl.Target{
		Name: s.Name, Source: client, Identity: s.Identity, Folders: s.Folders, Exclude: s.Exclude, Mounts: s.Mounts,
		Encoding: s.Encoding, Permissions: s.Permissions, Parallel: cmp.Or(opts.Parallel, s.Parallel),
	}
}

func (m *Manager) syncTargets(
	ctx context.Context, w *store.Writer, sources []home.Source, targets []crawl.Target, opts crawl.Options,
) ([]crawl.Report, error) {
	var erased []string
	if opts.Prune {
		erased = home.ListNames(sources)
	}
	var reports []crawl.Report
	err := m.eraseWithDerivedText(ctx, erased, func() (err error) {
		reports, err = crawl.SyncTargets(ctx, w, targets, opts)
		return err
	})
	if ctx.Err() == nil && err == nil {
		err = m.scrubSecrets(ctx)
	}
	for i, report := range reports {
		if errors.Is(report.Err, crawl.ErrIdentityChanged) {
			reports[i].Err = wrapWithRebindHint(sources[i], report.Err)
		}
	}
	return reports, err
}

// WithWriter calls change with the writer's lock, which covers the config as well as the index.
func (m *Manager) WithWriter(ctx context.Context, waiting func(holder string), change func(*store.Writer) error) error {
	if err := m.home.CreateDirectories(); err != nil {
		return err
	}
	// Check write access first: a sync would otherwise fail only at its first commit, after seconds of requests.
	if err := unix.Access(m.home.IndexDir(), unix.W_OK); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return m.home.WrapWriteError(fmt.Errorf("%s: %w", m.home.IndexDir(), err))
	}
	w, err := store.OpenWriter(ctx, m.home.IndexDir(), waiting, ListDerivedIndexes()...)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return m.home.WrapWriteError(err)
	}
	if err != nil {
		return err
	}
	return errors.Join(change(w), w.Close())
}
