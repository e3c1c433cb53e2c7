package service

import (
	"testing"

	"nbscout/notebook"
	"nbscout/notebook/diff"
	"nbscout/store"
)

func TestDiffsRefuseLossyNotebook(t *testing.T) {
	const releasedReason = "not valid UTF-8: indexed with \uFFFD for the bad bytes"
	state := &store.SourceState{Skipped: []store.Skip{{Path: "/a/job", Reason: releasedReason, Indexed: true}}}
	diffs := indexCells(t, map[string][]string{"/a/job": {"K\uFFFDln"}, "/b/job": {"K\uFFFDln"}}, state).Diffs()

	_, err := diffs.CompareNotebooks([2]notebook.Address{newAddress("/a/job"), newAddress("/b/job")}, diff.Options{})
	expectError(t, err, "s:/a/job is not valid UTF-8")
	result, err := diffs.CompareFolders(t.Context(), [2]string{"s:/a", "s:/b"}, diff.Options{})
	requireNoError(t, err)
	expectError(t, result.Pairs[0].Err, "s:/a/job is not valid UTF-8")
}

func TestCompareCellsIgnoresCellsOutsideRanges(t *testing.T) {
	diffs := indexCells(t, map[string][]string{"/a": {"x = 1", "y = 2"}, "/b": {"y = 2", "z = 3"}}, nil).Diffs()
	result, err := diffs.CompareCells([2]CellRange{{newAddress("/a"), 2, 2}, {newAddress("/b"), 1, 1}})
	requireNoError(t, err)
	want := diff.Pair{Op: diff.Same, A: 2, B: 1}
	if cells := result.Diff.Cells; len(cells) != 1 || cells[0].Pair != want {
		t.Errorf("Diff.Cells = %+v, want 1 cell with Pair %+v", cells, want)
	}
}
