package store

import (
	"context"
	"strings"
	"testing"

	"nbscout/store/internal/column"
	"nbscout/store/query"
)

// A titleIndex is a derived index that is defined only in tests. It evaluates is:titled.
type titleIndex struct{ updateCount *int }

func (titleIndex) Name() string { return "titles" }

func (titleIndex) Version() int { return 1 }

func (index titleIndex) Update(_ context.Context, view *View, _ *column.Set) (map[string][]byte, error) {
	*index.updateCount++
	ids := view.NewIDSet(nil)
	for doc := range view.Segments.IterateDocs("") {
		if doc.Segment.ReadRecord(doc.Index).Notebook.Cells[0].Title != "" {
			ids.Add(int(doc.ID()))
		}
	}
	return map[string][]byte{"ids": ids.AppendBytes(nil)}, nil
}

func (titleIndex) Patch(context.Context, *View, *column.Set) (map[string][]byte, error) {
	return nil, nil
}

func (index titleIndex) EvaluateFilter(ctx context.Context, view *View, term *query.Term) (*FilterResult, error) {
	if term.Field != query.Is || term.Value != "titled" {
		return nil, nil
	}
	set, err := view.LoadColumns(ctx, index)
	if err != nil {
		return nil, err
	}
	ids := view.NewIDSet(set.Column("ids").Bytes())
	return &FilterResult{MatchNotebook: func(id ID) bool { return ids.Has(int(id)) }}, nil
}

func TestWriterPreservesFileOfUnregisteredDerivedIndex(t *testing.T) {
	t.Parallel()
	dir, index := t.TempDir(), titleIndex{updateCount: new(int)}
	q := &query.Query{Clauses: []query.Clause{{{Field: query.Is, Value: "titled"}}}}
	addNotebook := func(address, title string, derivedIndexes ...DerivedIndex) derivedEntry {
		w, err := OpenWriter(t.Context(), dir, nil, derivedIndexes...)
		requireNoError(t, err)
		defer w.Close()
		nb := newTestNotebook(address, "x")
		nb.Cells[0].Title = title
		requireNoError(t, w.Put(nb, Origin{}))
		requireNoError(t, w.EraseSupersededText(t.Context()))
		return w.manifest.Derived[index.Name()]
	}
	checkFilter := func(want string, wantUpdateCount int) {
		t.Helper()
		s, err := Open(dir, index)
		requireNoError(t, err)
		defer s.Close()
		hits, err := s.SearchPage(t.Context(), q, PageOptions{})
		requireNoError(t, err)
		got := strings.Join(formatHits(hits), " ")
		if got != want || *index.updateCount != wantUpdateCount {
			t.Errorf("hits = %q, updateCount = %d; want %q and %d", got, *index.updateCount, want, wantUpdateCount)
		}
	}
	written := addNotebook("p:/a", "title", index)
	checkFilter("p:/a#1", 1)

	retained := addNotebook("p:/b", "title")
	report, err := RepairIndex(t.Context(), dir, nil)
	requireNoError(t, err)
	if retained != written || len(report.CorruptFiles) > 0 {
		t.Errorf("manifest entry = %+v, CorruptFiles = %v; want %+v and no corrupt files", retained, report.CorruptFiles,
			written)
	}
	checkFilter("p:/a#1 p:/b#1", 2) // the file is out of date, so the reader updates it in memory

	addNotebook("p:/c", "", index)
	checkFilter("p:/a#1 p:/b#1", 3)

	_, err = openTestSnapshot(t, dir).Search(t.Context(), q)
	if err == nil {
		t.Error("Search(is:titled) without titleIndex: error = nil, expected non-nil")
	}
}
