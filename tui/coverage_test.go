package tui

import (
	"fmt"
	"testing"
	"time"

	"nbscout/store"
)

// commitState replaces the state of source prod, and reopens the index.
func (d *driver) commitState(t *testing.T, state *store.SourceState) {
	t.Helper()
	state.Synced = time.Now()
	if err := d.app.loader.service.SourceManager().WithWriter(t.Context(), nil, func(w *store.Writer) error {
		w.SetState("prod", state)
		return w.FinishSync(t.Context())
	}); err != nil {
		t.Fatal(err)
	}
	d.runOnLoop(d.app.loader.reopenIfStale)
}

func TestReferenceScreensShowCoverage(t *testing.T) {
	d := newLinkedDriver(t)
	d.resize(80, 24)
	state := &store.SourceState{}
	for i := range 5 {
		state.Skipped = append(state.Skipped, store.Skip{Path: fmt.Sprint("/bad", i)})
	}
	d.commitState(t, state)
	const summary = "Not seen: 5 notebooks skipped: prod:/bad0, prod:/bad1, prod:/bad2 and 2 more"

	d.typeText("has:secret ")
	d.expectText("No cell matches", summary)
	d.pressKeys("ctrl+u")
	d.typeText("monday")
	d.expectText("prod:/etl/load")
	d.expectNoText("Not seen")
	d.typeText(" | writes:orders ")
	d.expectText("prod:/etl/load", summary)
	d.pressKeys("ctrl+l")
	d.expectText("Links  prod:/etl/load", summary)
	d.pressKeys("ctrl+t")
	d.expectText("crm.customers", summary)
	d.pressKeys("enter")
	d.expectText("Users  crm.customers", summary)
	d.pressKeys("ctrl+o", "N")
	d.expectText("prod:/bad4", "nbscout status --skipped")
}

func TestVanishedNotebookIsLabelled(t *testing.T) {
	d := newLinkedDriver(t)
	d.resize(80, 24)
	d.commitState(t, &store.SourceState{Vanished: []string{"/reports/weekly"}})
	d.typeText("crm.customers")
	d.expectText("vanished prod:/reports/weekly", "vanished · python")
	d.pressKeys("ctrl+t")
	d.expectText("vanished prod:/reports/weekly")
	d.pressKeys("esc", "ctrl+u")
	d.typeText("monday")
	d.expectText("prod:/etl/load")
	d.expectNoText("vanished")
}
