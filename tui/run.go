package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"time"

	"nbscout/notebook"
	"nbscout/run"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// A runScreen shows the status of each notebook of a run, and the events of the selected one.
type runScreen struct {
	screenBase
	cancelContext context.CancelCauseFunc
	copyText      func(description, text string)
	onDismiss     func() // the callback for popping the screen after the run has finished

	source string
	steps  []runStep
	list   widget.List

	log           widget.Pager // the pager for the selected step's events
	isLogScrolled bool         // whether the user has scrolled log, which disables automatic scrolling

	results     []run.Row // the result of each step; nil until the run has finished
	isFinished  bool
	isCancelled bool
	isQuitting  bool // whether the app quits when the run finishes
}

// A runStep is the state of one notebook of a run.
type runStep struct {
	path, state, url string
	status           run.Status
	startTime        time.Time
	duration         time.Duration
	events           []run.Event
}

func newRunScreen(base screenBase, batch run.Batch) *runScreen {
	s := &runScreen{screenBase: base, source: batch.Source}
	for _, task := range batch.Tasks {
		s.steps = append(s.steps, runStep{path: task.Path, status: run.Pending})
	}
	s.list.SetCount(len(s.steps))
	s.list.OnMove = func() { s.isLogScrolled = false }
	return s
}

func (s *runScreen) handleEvent(e run.Event) {
	step := &s.steps[e.Index]
	step.events = append(step.events, e)
	step.url = cmp.Or(e.URL, step.url)
	switch e.Kind {
	case run.Submitting:
		step.status, step.startTime = run.Running, e.Time
		if s.list.Cursor == e.Index-1 && !s.isLogScrolled { // the cursor tracks the running step
			s.list.MoveTo(e.Index)
		}
	case run.Changed:
		step.state = e.State
	case run.Finished:
		step.status, step.state = e.Status, e.ErrorClass
		if e.DurationMS != nil {
			step.duration = time.Duration(*e.DurationMS) * time.Millisecond
		}
	}
}

func (s *runScreen) finishRun(results []run.Row, err error) {
	s.cancelContext(nil)
	s.results, s.isFinished = results, true
	advice := run.SuggestNextAction(results)
	switch {
	case s.isQuitting && advice != "":
		s.nav.quit(errors.New(advice)) // the error is printed after the terminal is restored
	case s.isQuitting:
		s.nav.quit(ErrCancelled)
	case err != nil:
		s.nav.showError(err)
	case s.nav.top() != screen(s):
		s.nav.setStatus("Run finished: %s. Press ^x for details.", run.SummarizeRows(results).FormatCounts())
	}
}

func (s *runScreen) name() string { return "Run" }

func (s *runScreen) listBindings() []widget.Binding {
	return append([]widget.Binding{
		{
			Keys: "ctrl+c", Label: "cancel", Help: "Cancel the running notebook, and skip the rest",
			Enabled: s.canCancel, Run: s.cancelRun,
		},
		{
			Keys: "y ctrl+y", Label: "copy link", Help: "Copy the link to the notebook's run",
			Enabled: s.hasLink, Run: func() { s.copyText("link", s.steps[s.list.Cursor].url) },
		},
		{
			Keys: "pgdown", Label: "scroll", Help: "Down a page of the notebook's events",
			Enabled: s.canScrollLog, Run: func() { s.scrollLog(1) },
		},
		{Keys: "pgup", Help: "Up a page of them", Enabled: s.canScrollLog, Run: func() { s.scrollLog(-1) }},
	}, s.list.ListBindings()...)
}

func (s *runScreen) canScrollLog() bool { return s.log.Count > s.log.Height }

func (s *runScreen) scrollLog(pages int) {
	s.isLogScrolled = true
	s.log.Scroll(0, pages)
}

func (s *runScreen) hasLink() bool { return s.list.HasSelection() && s.steps[s.list.Cursor].url != "" }

func (s *runScreen) canCancel() bool { return !s.isFinished && !s.isCancelled && !s.isQuitting }

func (s *runScreen) cancelRun() {
	s.isCancelled = true
	s.cancelContext(nil)
}

func (s *runScreen) close() {
	if s.isFinished {
		s.onDismiss()
	} else {
		s.nav.setStatus("The run continues in the background. Press ^x to show its status.")
	}
}

func (s *runScreen) renderView(width, height int) []render.Line {
	t := s.theme
	runID := ""
	if len(s.steps[0].events) > 0 {
		runID = s.steps[0].events[0].RunID
	}
	rows := []render.Line{widget.RenderTitle(t, "Run", s.renderStatus(), runID, width)}
	listHeight := min(len(s.steps), max((height-2)/2, 1))
	rows = append(rows, s.list.View(t, width, listHeight, s.renderStep)...)
	rows = append(rows, t.RenderRule(t.Muted.RenderText(path.Base(s.steps[s.list.Cursor].path)), width))
	var adviceRows []render.Line
	advice := run.SuggestNextAction(s.results)
	if advice != "" {
		adviceRows = widget.RenderNotice(t.Warn, advice, width)
	}
	return slices.Concat(rows, s.renderLog(width, max(height-len(rows)-len(adviceRows), 0)), adviceRows)
}

func (s *runScreen) renderStatus() render.Line {
	t := s.theme
	switch {
	case s.isFinished && s.results == nil:
		return t.Error.RenderText("not started")
	case s.isFinished:
		summary := run.SummarizeRows(s.results)
		return t.SelectRunStatusStyle(summary.Status).RenderText(summary.FormatCounts())
	case !s.canCancel():
		return t.Warn.RenderText("stopping…")
	}
	return t.Accent.RenderText("running")
}

// renderLog draws the events of the selected step. Unless the user has scrolled, the first row of the last event is
// visible, even if that event is taller than height.
func (s *runScreen) renderLog(width, height int) []render.Line {
	t := s.theme
	var rows []render.Line
	for _, e := range s.steps[s.list.Cursor].events {
		if !s.isLogScrolled {
			s.log.Top = len(rows)
		}
		prefix := t.Muted.RenderText(" " + e.Time.Format(time.TimeOnly) + " ")
		for _, line := range e.FormatLines() {
			for _, row := range t.Plain.RenderText(line).WrapToWidth(width - prefix.Width() - 1) {
				rows = append(rows, render.JoinLines(prefix, row))
				prefix = render.RepeatSpace(prefix.Width())
			}
		}
	}
	return s.log.View(rows, height)
}

func (s *runScreen) renderStep(i, width int) render.Line {
	t, step := s.theme, s.steps[i]
	duration := step.duration
	if step.status == run.Running {
		duration = time.Since(step.startTime).Truncate(time.Second)
	}
	right := t.Muted.RenderText(step.state + " ")
	if duration > 0 {
		right = right.Add(t.Muted, " "+run.FormatDuration(duration)+" ")
	}
	right = right.TrimLeft(width / 3)
	number := fmt.Sprintf("%*d ", len(strconv.Itoa(len(s.steps))), i+1)
	left := t.Muted.RenderText(number).Add(t.SelectRunStatusStyle(step.status), fmt.Sprintf("%-10s", step.status))
	address := t.RenderAddress(notebook.Address{Source: s.source, Path: step.path}, width-left.Width()-right.Width()-1)
	return render.AlignLeftRight(render.JoinLines(left, address), right, width)
}
