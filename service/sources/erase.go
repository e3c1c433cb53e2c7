package sources

import (
	"context"
	"errors"
	"slices"

	"nbscout/crawl"
	"nbscout/home"
	"nbscout/store"
)

// RemoveSource deletes a source from the config and erases its text. After an interruption it is safe to repeat.
func (m *Manager) RemoveSource(ctx context.Context, name string, waiting func(holder string)) error {
	return m.WithWriter(ctx, waiting, func(w *store.Writer) error {
		sources, err := m.home.ReadSources()
		if err != nil {
			return err
		}
		w.RemoveSource(name)
		if err := m.eraseWithDerivedText(ctx, []string{name}, func() error {
			return w.EraseSupersededText(ctx)
		}); err != nil {
			return err
		}
		return m.home.SaveSources(slices.DeleteFunc(sources, func(s home.Source) bool { return s.Name == name }))
	})
}

// eraseOutOfScope erases the notebooks outside the target's folders and excludes, and returns their number.
// It rewrites the index even if the count is 0, to complete an interrupted earlier call.
func (m *Manager) eraseOutOfScope(ctx context.Context, w *store.Writer, target crawl.Target) (int, error) {
	dropped, err := crawl.DeleteOutOfScope(w, target)
	if err != nil {
		return 0, err
	}
	var quoted []string
	if dropped > 0 {
		quoted = []string{target.Name}
	}
	return dropped, m.eraseWithDerivedText(ctx, quoted, func() error { return w.EraseSupersededText(ctx) })
}

// eraseWithDerivedText calls erase, and clears the text outside the index that may quote the sources' notebooks:
// the output of their runs, and the query history. It clears them before erase, in case the process crashes, and
// the history again afterwards, because an open TUI may have written to it.
func (m *Manager) eraseWithDerivedText(ctx context.Context, sources []string, erase func() error) error {
	if len(sources) == 0 {
		return erase()
	}
	for _, name := range sources {
		if err := m.RunLog().EraseOutput(ctx, name); err != nil {
			return err
		}
	}
	if err := m.home.EraseHistory(); err != nil {
		return err
	}
	return errors.Join(erase(), m.home.EraseHistory())
}
