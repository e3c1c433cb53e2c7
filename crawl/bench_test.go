package crawl_test

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"nbscout/crawl"
	"nbscout/crawl/local"
	"nbscout/home"
	"nbscout/notebook"
	"nbscout/store"
	"nbscout/store/clones"
	"nbscout/store/xref"
)

// An editedSource reports its first remainingEdits items as edited, without modifying the files.
type editedSource struct {
	crawl.Source
	remainingEdits atomic.Int64
}

func (s *editedSource) List(ctx context.Context, folder string) ([]crawl.Entry, error) {
	entries, err := s.Source.List(ctx, folder)
	for i := range entries {
		if entries[i].Kind == crawl.Item && s.remainingEdits.Add(-1) >= 0 {
			entries[i].Version += " edited"
		}
	}
	return entries, err
}

func (s *editedSource) Fetch(ctx context.Context, item crawl.Entry) (crawl.Content, error) {
	content, err := s.Source.Fetch(ctx, item)
	for _, nb := range content.Notebooks {
		nb.Cells = append(nb.Cells, notebook.Cell{Lang: nb.Lang, Text: "spark.table('edited.t" + item.Version + "')"})
	}
	return content, err
}

// BenchmarkResync syncs the first source of $NBSCOUT_BENCH_HOME, a directory, into a copy of its index. The commit-s
// metric is the time after listing, comparing and reading.
func BenchmarkResync(b *testing.B) {
	if os.Getenv("NBSCOUT_BENCH_HOME") == "" {
		b.Skip("set NBSCOUT_BENCH_HOME to a home directory whose first source is a directory")
	}
	h := must(home.Open(os.Getenv("NBSCOUT_BENCH_HOME")))
	settings := must(h.ReadSources())[0]
	for _, edits := range []int{0, 10} {
		b.Run(strconv.Itoa(edits)+"-changed", func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				indexDirectory := copyWithHardLinks(b, h.IndexDir())
				w := must(store.OpenWriter(b.Context(), indexDirectory, nil, clones.Index{}, xref.Index{}))
				must(0, w.FinishSync(b.Context())) // upgrades an index written by an older version
				source := &editedSource{Source: local.New(settings.Location)}
				source.remainingEdits.Store(int64(edits))
				b.StartTimer()

				began := time.Now()
				targets := []crawl.Target{{Name: settings.Name, Source: source}}
				report := must(crawl.SyncTargets(b.Context(), w, targets, crawl.Options{}))[0]
				b.ReportMetric((time.Since(began) - report.Elapsed).Seconds(), "commit-s")
				b.ReportMetric(float64(report.Indexed), "indexed")
				must(0, w.Close())
			}
		})
	}
}

// copyWithHardLinks links the files of index, which are immutable except for the lock, into a temporary directory.
func copyWithHardLinks(b *testing.B, index string) string {
	dir := b.TempDir()
	for _, file := range must(os.ReadDir(index)) {
		if file.Name() != "lock" {
			must(0, os.Link(filepath.Join(index, file.Name()), filepath.Join(dir, file.Name())))
		}
	}
	return dir
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
