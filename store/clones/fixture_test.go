package clones

import (
	"testing"

	"nbscout/notebook"
	"nbscout/store"
	"nbscout/store/internal/storetest"
)

// buildIndex returns a snapshot of a new index of the notebooks, and its writer.
func buildIndex(t testing.TB, notebooks ...*notebook.Notebook) (*store.Snapshot, *storetest.Writer) {
	t.Helper()
	w := storetest.OpenWriter(t, t.TempDir(), Index{})
	return w.AddNotebooks(t, notebooks...), w
}
