package tui

import (
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// A runReview shows the preview of a prepared run, and asks for confirmation.
type runReview struct {
	screenBase
	prepared  preparedRun
	onConfirm func(preparedRun)
	pager     widget.Pager
}

func (r *runReview) name() string { return "Run: the review" }

// listBindings omits Enter, because Enter opens this screen and a repeated key press would start the run.
func (r *runReview) listBindings() []widget.Binding {
	return append([]widget.Binding{
		{Keys: "y", Label: "start", Help: "Start the run", Run: r.confirmRun},
		{Keys: "n", Help: "Go back to the form", Run: func() { r.nav.pop() }},
	}, r.pager.ListBindings()...)
}

func (r *runReview) confirmRun() {
	r.nav.pop()
	r.nav.pop() // removes the runForm below this screen
	r.onConfirm(r.prepared)
}

func (r *runReview) renderView(width, height int) []render.Line {
	t, preview := r.theme, r.prepared.preview
	var rows []render.Line
	for _, line := range preview.FormatLines() {
		if line.Text == "" {
			rows = append(rows, nil)
			continue
		}
		for _, row := range t.SelectRunToneStyle(line.Tone).WrapParagraph(line.Text, width-line.Indent-2) {
			rows = append(rows, render.JoinLines(render.RepeatSpace(line.Indent+1), row))
		}
	}
	visibleRows := r.pager.View(rows, height-2)
	subject := t.Plain.RenderText("Start " + render.FormatCount(len(r.prepared.batch.Tasks), "notebook") + "?")
	if len(preview.Warnings) > 0 {
		subject = subject.Add(t.Warn, "  "+render.FormatCount(len(preview.Warnings), "warning")+" below")
	}
	scrollHint := ""
	remainingCount := len(rows) - r.pager.Top - len(visibleRows)
	if remainingCount > 0 {
		scrollHint = "↓ " + render.FormatCount(remainingCount, "more line")
	}
	return append([]render.Line{widget.RenderTitle(t, "Run", subject, scrollHint, width), nil}, visibleRows...)
}
