package xref

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"nbscout/store"
	"nbscout/store/internal/storetest"
)

// BenchmarkReferences reads the home in $NBSCOUT_BENCH_HOME without modifying it.
func BenchmarkReferences(b *testing.B) {
	ctx, dir := b.Context(), storetest.LinkBenchmarkIndex(b)
	w := storetest.OpenWriter(b, dir, Index{})
	storetest.Must(b, w.FinishSync(ctx)) // rebuilds derived files that another version wrote
	s := w.OpenSnapshot(b)
	run := func(name string, f func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				storetest.Must(b, s.View().Read(f))
			}
		})
	}
	run("build", func() error { _, err := updateReferences(ctx, NewReader(s), nil); return err })
	queries := []string{
		"customers", "table:customers", "writes:customers", "/mnt/", "storage:/mnt/", "calls:00-setup", "has:secret",
	}
	for _, text := range queries {
		run("search/"+strings.ReplaceAll(text, "/", ""), func() error {
			_, err := s.Search(ctx, storetest.ParseQuery(b, text))
			return err
		})
	}
	run("uses/table", func() error { _, err := NewReader(s).FindUses(ctx, UsesOptions{Name: "customers"}); return err })
	run("uses/path", func() error { _, err := NewReader(s).FindUses(ctx, UsesOptions{Name: "/mnt/raw"}); return err })
	run("catalogue", func() error { _, err := NewReader(s).ListAssets(ctx, UsesOptions{}); return err })
	callers, _, err := s.SearchNotebooks(ctx, storetest.ParseQuery(b, "lang:run"))
	storetest.Must(b, err)
	run("deps", func() error { _, err := NewReader(s).BuildCallTrees(ctx, callers[:1], false); return err })
	run("links", func() error { _, err := NewReader(s).ListLinks(ctx, callers[0].ID); return err })

	all, err := s.ListNotebooks("")
	storetest.Must(b, err)
	for chunk := range slices.Chunk(all, (len(all)+9)/10) {
		nb, err := s.ReadNotebook(chunk[0].ID)
		storetest.Must(b, err)
		addition := newDatabricksNotebook("a:/x", fmt.Sprintf("spark.table('t%d')", chunk[0].ID))
		nb.Cells = append(nb.Cells, addition.Cells...)
		storetest.Must(b, w.Put(nb, store.Origin{}))
	}
	storetest.Must(b, w.Commit(ctx))
	s = w.OpenSnapshot(b)
	old, _ := s.View().GetStoredColumns(Index{})
	run("ten-changed", func() error { _, err := Index{}.Patch(ctx, s.View(), old); return err })
}
