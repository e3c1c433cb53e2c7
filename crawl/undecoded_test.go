package crawl

import (
	"slices"
	"testing"

	"nbscout/notebook"
	"nbscout/store"
)

func TestNewReaderVersionRereadsUndecodedAndCodeFiles(t *testing.T) {
	r := newSyncFixture(t)
	r.putFile("/plain", "", "a")
	r.putFile("/undecoded", "", string(notebook.EscapeInvalidUTF8([]byte("K\xf6ln"))))
	r.files = append(r.files, file{path: "/code", content: func() Content { return Content{CodeFile: true} }})
	r.runSync(Options{})
	if report := r.runSync(Options{}); len(r.fetched) != 0 || report.Undecoded != 1 {
		t.Fatalf("unchanged source: fetched = %q, Undecoded = %d; want no fetches and 1", r.fetched, report.Undecoded)
	}

	state := r.readState()
	for address, note := range state.Items {
		note.ReaderVersion = 0
		state.Items[address] = note
	}
	r.requireNoError(r.updateIndex(func(w *store.Writer) error {
		w.SetState("s", state)
		return w.FinishSync(t.Context())
	}))
	r.runSync(Options{})
	slices.Sort(r.fetched)
	if expected := []string{"/code", "/undecoded"}; !slices.Equal(r.fetched, expected) {
		t.Errorf("fetched paths = %q, expected %q", r.fetched, expected)
	}
	if skips := r.readState().Skipped; len(skips) != 1 || !skips[0].Indexed || !skips[0].Undecoded {
		t.Errorf("skips = %+v, expected one undecoded notebook", skips)
	}
}
