package tui

import (
	"context"
	"errors"
	"time"

	"nbscout/run"
	"nbscout/service"
)

// A runController executes one run at a time. It retains the runScreen, so the run continues after that screen is
// popped.
type runController struct {
	screenBase
	stack    *screenStack
	copyText func(description, text string)
	active   *runScreen // the screen of the run that is in progress or whose result is not dismissed, or nil
}

// openRun shows the active run, or else a form for running the marked notebooks or sel.
func (c *runController) openRun(sel selection) {
	if c.active != nil {
		c.stack.moveToTop(c.active)
		return
	}
	notebooks := c.marks.listMarkedOrSelected(sel)
	if len(notebooks) == 0 {
		c.nav.setStatus("No notebook is selected to run. Select one, or mark several with tab.")
		return
	}
	source, err := c.loader.service.Runs().FindSource(notebooks)
	switch {
	case errors.Is(err, service.ErrMixedSources):
		c.nav.setStatus("A run requires notebooks from one source. Press ^o M to clear the marks.")
	case err != nil:
		c.nav.showError(err)
	default:
		c.nav.push(newRunForm(c.screenBase, source, notebooks, c.startRun))
	}
}

// A preparedRun is a validated batch that has not started.
type preparedRun struct {
	batch   run.Batch
	preview run.Preview
	engine  *run.Engine
}

// startRun executes prepared in a worker, and shows its screen.
func (c *runController) startRun(prepared preparedRun) {
	ctx, cancel := context.WithCancelCause(context.Background())
	s := newRunScreen(c.screenBase, prepared.batch)
	s.cancelContext, s.copyText = cancel, c.copyText
	s.onDismiss = func() { c.active = nil }
	c.active = s
	c.nav.push(s)
	prepared.engine.Events = func(e run.Event) { c.loader.postCallback(func() { s.handleEvent(e) }) }
	c.loader.startWorker(func(loaderCtx context.Context) {
		// interceptQuit handles a normal quit, so loaderCtx is cancelled first only by a signal or a terminal hangup.
		defer context.AfterFunc(loaderCtx, func() { cancel(run.ErrDetach) })()
		rows, err := prepared.engine.RunBatch(ctx, prepared.batch)
		c.loader.postCallback(func() { s.finishRun(rows, err) })
	})
	c.startRedrawTicker(ctx)
}

// startRedrawTicker requests a frame every second until ctx is cancelled, to update the elapsed time.
func (c *runController) startRedrawTicker(ctx context.Context) {
	c.loader.startWorker(func(context.Context) {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
				c.loader.postCallback(func() {})
			}
		}
	})
}

// interceptQuit reports whether a run is in progress. If so, it opens a menu to cancel or detach before quitting.
func (c *runController) interceptQuit() bool {
	s := c.active
	if s == nil || s.isFinished || s.isQuitting {
		return false
	}
	if isOnTop[*menuScreen](c.nav) {
		c.nav.pop()
	}
	quitWithCause := func(cause error) {
		s.isQuitting = true
		s.cancelContext(cause)
		if s.isFinished { // the run finished while the menu was open
			c.nav.quit(ErrCancelled)
		}
		c.stack.moveToTop(s)
	}
	text := c.theme.Plain.RenderText
	c.nav.openMenu("A run is in progress", []menuItem{
		{text: text("Stay"), run: func() {}},
		{keys: "c", text: text("Cancel it, and quit"), run: func() { quitWithCause(nil) }},
		{
			keys: "l", text: text("Leave the current notebook running, skip the rest, and quit"),
			run: func() { quitWithCause(run.ErrDetach) },
		},
	})
	return true
}
