package tui

import (
	"testing"

	tea "charm.land/bubbletea/v2"

	"nbscout/service/demo"
)

func TestViewStartsNoLoads(t *testing.T) {
	svc, err := demo.InstallDemo(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	d := newHomeDriver(t, svc, Options{})
	a := d.app
	// Draw an extra frame after each worker callback, before Update calls loadVisibleContent for the new state.
	send := a.loader.send
	a.loader.send = func(msg tea.Msg) {
		callback, ok := msg.(callbackMsg)
		if !ok {
			send(msg)
			return
		}
		send(callbackMsg(func() {
			callback()
			before := a.loader.workerCount
			a.renderFrame(a.stack.width, a.stack.height)
			if a.loader.workerCount != before {
				t.Errorf("view of screen %q started %d workers, want 0",
					a.stack.top().name(), a.loader.workerCount-before)
			}
		}))
	}
	d.typeText("merge into")
	for _, key := range []string{"enter", "ctrl+f", "w", "ctrl+l", "ctrl+t"} {
		depth := a.stack.depth()
		d.pressKeys(key)
		if a.stack.depth() != depth+1 {
			t.Fatalf("stack depth after key %s = %d, want %d", key, a.stack.depth(), depth+1)
		}
	}
}
