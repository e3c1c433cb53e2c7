package service

import (
	"testing"

	"nbscout/notebook"
	"nbscout/store"
)

func TestCheckLosslessRejectsReplacedBytes(t *testing.T) {
	directory := t.TempDir()
	w, err := store.OpenWriter(t.Context(), directory, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	const releasedReason = "not valid UTF-8: indexed with \uFFFD for the bad bytes"
	skip := store.Skip{Path: "/lossy", Reason: releasedReason, Indexed: true}
	w.SetState("s", &store.SourceState{Skipped: []store.Skip{skip}})
	if err := w.FinishSync(t.Context()); err != nil {
		t.Fatal(err)
	}
	index, err := store.Open(directory)
	snap := &Snapshot{index: index}
	if err != nil {
		t.Fatal(err)
	}
	defer index.Close()
	for path, expectError := range map[string]bool{"/lossy": true, "/literal": false} {
		nb := &notebook.Notebook{Source: "s", Path: path, Cells: []notebook.Cell{{Text: "K\uFFFDln"}}}
		if err := snap.Notebooks().CheckLossless(nb); (err != nil) != expectError {
			t.Errorf("CheckLossless(%s) = %v, want non-nil error = %v", path, err, expectError)
		}
	}
	if state, err := index.ReadState("s"); err != nil || !state.Skipped[0].Undecoded {
		t.Errorf("ReadState = %+v, %v; want Skipped[0].Undecoded and no error", state, err)
	}
}
