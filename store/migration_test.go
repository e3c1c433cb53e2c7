package store

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"nbscout/store/internal/segment"
)

func TestFormat1IsReadUnchangedAndMigratedByFinish(t *testing.T) {
	t.Parallel()
	dir := copyIndex(t, filepath.Join("..", "testdata", "homes", "1", "index"))
	before := fmt.Sprint(readDirectoryContents(t, dir))
	checkGoldenIndex(t, dir)
	report, err := CheckIndex(t.Context(), dir)
	if err != nil || len(report.CorruptFiles) > 0 || fmt.Sprint(readDirectoryContents(t, dir)) != before {
		t.Fatalf("CheckIndex() = %+v, err = %v; want no corruption and an unmodified directory", report, err)
	}
	w := openTestWriter(t, dir)
	requireNoError(t, w.FinishSync(t.Context()))
	requireNoError(t, w.Close())
	m := loadTestManifest(t, dir)
	lacksParity := func(entry segmentEntry) bool { return entry.Pages == 0 }
	if m.format != Format || slices.ContainsFunc(m.Segments, lacksParity) {
		t.Errorf("manifest = %+v, want format %d and parity in every segment", m, Format)
	}
	checkGoldenIndex(t, dir)
	checkConsistency(t, dir)
}

func TestMergeKeepsOptionalRecordFields(t *testing.T) {
	t.Parallel()
	expected := []segment.RecordField{{Tag: 1, Value: "file"}, {Tag: 300, Value: ""}}
	w, nb := newTestWriter(t), newTestNotebook("p:/a", "alpha")
	requireNoError(t, w.Put(nb, Origin{}))
	w.batch.changes[nb.Address()].record.Fields = expected
	requireNoError(t, w.Commit(t.Context()))
	requireNoError(t, w.Put(newTestNotebook("p:/b", "beta"), Origin{}))
	requireNoError(t, w.FinishSync(t.Context()))
	s := openTestSnapshot(t, w.disk.dir)
	if len(s.segments) != 1 || searchAndFormat(t, s, "a") != "p:/a#1 p:/b#1" {
		t.Fatalf("segment count = %d, hits = %q; want 1 and p:/a#1 p:/b#1", len(s.segments), searchAndFormat(t, s, "a"))
	}
	first, second := s.segments[0].ReadRecord(0), s.segments[0].ReadRecord(1)
	if !slices.Equal(first.Fields, expected) || first.ID != 1 || second.Fields != nil {
		t.Errorf("first = %+v, second = %+v; want first.Fields = %v, first.ID = 1 and second.Fields = nil", first, second,
			expected)
	}
}
