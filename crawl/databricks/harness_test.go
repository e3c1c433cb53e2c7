package databricks_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"nbscout/crawl"
	"nbscout/crawl/databricks"
	"nbscout/crawl/databricks/databrickstest"
	"nbscout/crawl/signin"
	"nbscout/notebook"
	"nbscout/store"
)

// A syncFixture is a fake workspace and its index, in which it is the source "ws".
type syncFixture struct {
	*databrickstest.Workspace
	t      testing.TB
	dir    string
	source *databricks.Source
	target crawl.Target
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSyncFixture(t testing.TB, opts databrickstest.Options) *syncFixture {
	m := &syncFixture{Workspace: databrickstest.Start(t, opts), t: t, dir: t.TempDir()}
	databrickstest.UseProfiles(t, m.FormatProfile("ws"))
	m.source = must(databricks.New(t.Context(), must(signin.LoadDatabricksProfile("ws")),
		databricks.Options{Rate: 1e6, Backoff: 100 * time.Microsecond}))
	m.target = crawl.Target{Name: "ws", Source: m.source}
	return m
}

// addNotebooks adds count notebooks to each folder, each with outputBytes of incompressible output.
func (m *syncFixture) addNotebooks(count, outputBytes int, folders ...string) {
	for _, folder := range folders {
		for i := range count {
			nb := databrickstest.NewNotebook(fmt.Sprintf("%s/n%d", folder, i), "import os",
				fmt.Sprintf("print(%q, %d)", folder, i))
			nb.Output, nb.Readers = generateRandomText(outputBytes), []string{"admins"}
			m.PutNotebook(nb)
		}
	}
}

func syncIntoDirectory(ctx context.Context, dir string, targets ...crawl.Target) ([]crawl.Report, error) {
	w := must(store.OpenWriter(context.WithoutCancel(ctx), dir, nil))
	defer w.Close()
	return crawl.SyncTargets(ctx, w, targets, crawl.Options{})
}

func (m *syncFixture) runSync() crawl.Report {
	return must(syncIntoDirectory(m.t.Context(), m.dir, m.target))[0]
}

// mustSync syncs, checks that the report is complete and its notebook count equals listed, and returns the exported
// paths.
func (m *syncFixture) mustSync(listed int) []string {
	m.t.Helper()
	if r := m.runSync(); r.Incomplete || r.Indexed+r.Unchanged != listed || r.Skipped > 0 {
		m.t.Errorf("report = %+v, want a complete sync of %d notebooks without skips", r, listed)
	}
	exported := m.ListRequests("export")
	slices.Sort(exported)
	m.Reset()
	return exported
}

func (m *syncFixture) openSnapshot() *store.Snapshot {
	snap := must(store.Open(m.dir))
	m.t.Cleanup(func() { snap.Close() })
	return snap
}

func (m *syncFixture) readNotebook(path string) *notebook.Notebook {
	snap := m.openSnapshot()
	return must(snap.ReadNotebook(must(snap.LookupAddress(notebook.Address{Source: "ws", Path: path})).ID))
}

// dumpIndex returns every visible notebook of the index in dir as JSON, keyed by address.
func dumpIndex(dir string) map[notebook.Address]string {
	snap := must(store.Open(dir))
	defer snap.Close()
	all := map[notebook.Address]string{}
	for _, info := range must(snap.ListNotebooks("")) {
		if !info.Gone {
			all[info.Address] = string(must(json.Marshal(must(snap.ReadNotebook(info.ID)))))
		}
	}
	return all
}

// singleExportSource exposes only crawl.Source, so that the engine exports each notebook individually.
type singleExportSource struct{ crawl.Source }

// buildReferenceIndex returns the contents of an index synced without archives.
func (m *syncFixture) buildReferenceIndex() map[notebook.Address]string {
	dir, target := m.t.TempDir(), m.target
	target.Source = singleExportSource{m.source}
	if r := must(syncIntoDirectory(m.t.Context(), dir, target))[0]; r.Incomplete {
		m.t.Fatalf("reference sync report = %+v, want Incomplete = false", r)
	}
	m.Reset()
	return dumpIndex(dir)
}

func expectEqualValues[T comparable](t testing.TB, label string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", label, got, want)
	}
}

// generateRandomText returns text that compresses to about size bytes.
func generateRandomText(size int) []byte {
	raw := make([]byte, size)
	must(rand.NewChaCha8([32]byte{}).Read(raw))
	return base64.StdEncoding.AppendEncode(nil, raw)
}
