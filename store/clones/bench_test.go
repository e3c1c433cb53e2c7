package clones

import (
	"fmt"
	"slices"
	"testing"

	"nbscout/store"
	"nbscout/store/internal/storetest"
	"nbscout/store/xref"
)

func BenchmarkFamilies(b *testing.B) {
	s := storetest.OpenWriter(b, storetest.LinkBenchmarkIndex(b), Index{}).OpenSnapshot(b)
	families, err := NewReader(s).ListFamilies(b.Context(), DefaultOptions())
	storetest.Must(b, err)
	b.Run("from-scratch", func(b *testing.B) {
		for b.Loop() {
			_, err := NewReader(s).BuildFamilies(b.Context())
			storetest.Must(b, err)
		}
	})
	for _, distance := range []float64{0.25, 0.1, 0.3, 0.5, 0.7} {
		b.Run(fmt.Sprint("distance=", distance), func(b *testing.B) {
			opts := DefaultOptions()
			opts.Distance = distance
			for b.Loop() {
				_, err := NewReader(s).ListFamilies(b.Context(), opts)
				storetest.Must(b, err)
			}
		})
	}
	for name, f := range map[string]Family{"largest": families[0], "median": families[len(families)/2]} {
		b.Run("relatives-in-"+name, func(b *testing.B) {
			nb, err := s.ReadNotebook(f.Centre().ID)
			storetest.Must(b, err)
			for b.Loop() {
				_, err := NewReader(s).FindRelatives(b.Context(), nb, DefaultOptions())
				storetest.Must(b, err)
			}
		})
	}
}

// newNotebookEditor returns a function that edits the centres of ten families, including the largest.
func newNotebookEditor(b *testing.B, w *storetest.Writer, s *store.Snapshot) func(round int) {
	families, err := NewReader(s).ListFamilies(b.Context(), DefaultOptions())
	storetest.Must(b, err)
	return func(round int) {
		for chunk := range slices.Chunk(families, (len(families)+9)/10) {
			nb, err := s.ReadNotebook(chunk[0].Centre().ID)
			storetest.Must(b, err)
			nb.Cells[len(nb.Cells)-1].Text += fmt.Sprint("\nedit = ", round)
			storetest.Must(b, w.Put(nb, store.Origin{}))
		}
	}
}

// BenchmarkCommitTenEditedNotebooks measures a commit of ten edited notebooks, including every derived index.
func BenchmarkCommitTenEditedNotebooks(b *testing.B) {
	dir := storetest.LinkBenchmarkIndex(b)
	w := storetest.OpenWriter(b, dir, Index{}, xref.Index{})
	storetest.Must(b, w.FinishSync(b.Context())) // updates the derived indexes
	edit := newNotebookEditor(b, w, w.OpenSnapshot(b))
	for round := 0; b.Loop(); round++ {
		edit(round)
		storetest.Must(b, w.FinishSync(b.Context()))
	}
}

// BenchmarkIncrementalFamilyUpdate measures the families update for ten edited notebooks, as a patch and as a full
// file. It excludes disk writes.
func BenchmarkIncrementalFamilyUpdate(b *testing.B) {
	dir := storetest.LinkBenchmarkIndex(b)
	w := storetest.OpenWriter(b, dir, Index{}, xref.Index{})
	storetest.Must(b, w.FinishSync(b.Context()))
	newNotebookEditor(b, w, w.OpenSnapshot(b))(0)
	storetest.Must(b, w.Commit(b.Context()))
	s := w.OpenSnapshot(b)
	old, _ := s.View().GetStoredColumns(Index{})
	for _, mayPatch := range []bool{true, false} {
		computeColumns := Index{}.Update
		if mayPatch {
			computeColumns = Index{}.Patch
		}
		b.Run(fmt.Sprint("patch=", mayPatch), func(b *testing.B) {
			size := 0
			for b.Loop() {
				columns, err := computeColumns(b.Context(), s.View(), old)
				storetest.Must(b, err)
				size = 0
				for _, column := range columns {
					size += len(column)
				}
			}
			b.ReportMetric(float64(size), "bytes-to-write")
		})
	}
}
