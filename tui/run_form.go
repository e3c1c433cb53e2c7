package tui

import (
	"context"
	"fmt"
	"strings"

	"nbscout/run"
	"nbscout/service"
	"nbscout/service/sources"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// A runForm reads the compute, arguments and options for a run of notebooks.
type runForm struct {
	screenBase
	source    service.Source
	notebooks []service.Info
	onConfirm func(preparedRun)

	compute                       *formField // nil if the platform has no compute option
	extraArgs, timeout, keepGoing *formField
	fields                        []*formField // all fields, in display order
	list                          widget.List
	parametersTask, prepareTask   task
}

// A formField is a row of a runForm. It shows hint while input is empty.
type formField struct {
	label, hint string
	input       widget.Input
	parameter   *service.RunParameter // the declared notebook parameter that the field sets, or nil
}

func newRunForm(
	base screenBase, source service.Source, notebooks []service.Info, onConfirm func(preparedRun),
) *runForm {
	f := &runForm{
		screenBase: base, source: source, notebooks: notebooks, onConfirm: onConfirm,
		timeout:   &formField{label: "Timeout", hint: run.FormatDuration(run.DefaultTimeout) + " a notebook"},
		keepGoing: &formField{label: "Keep going", hint: "no: after a failure, skip the rest (or type yes)"},
		extraArgs: &formField{label: "Other parameters", hint: `NAME=VALUE NAME="A B" …, for every notebook`},
	}
	switch source.Kind {
	case service.DatabricksSource:
		hint := "its id, " + service.ServerlessCompute + ", or a cluster spec's FILE.json"
		f.compute = &formField{label: "Cluster", hint: hint}
	case service.SynapseSource:
		f.compute = &formField{label: "Spark pool", hint: "its name"}
	}
	f.buildFields(nil)
	f.loader.startLoad(&f.parametersTask,
		func(ctx context.Context, snap *service.Snapshot) ([]service.RunParameter, error) {
			return snap.References().ListRunParameters(ctx, notebooks)
		}, f.buildFields)
	return f
}

func (f *runForm) buildFields(parameters []service.RunParameter) {
	f.fields = nil
	if f.compute != nil {
		f.fields = append(f.fields, f.compute)
	}
	for _, p := range parameters {
		f.fields = append(f.fields, &formField{label: p.Name, hint: f.formatHint(p), parameter: &p})
	}
	f.fields = append(f.fields, f.extraArgs, f.timeout)
	if len(f.notebooks) > 1 {
		f.fields = append(f.fields, f.keepGoing)
	}
	f.list.SetCount(len(f.fields))
}

// formatHint describes the default of p. The default is not the field's initial text, because it may be masked.
func (f *runForm) formatHint(p service.RunParameter) string {
	hint := fmt.Sprintf("default %q", p.Default)
	if p.HasMixedDefaults {
		hint = "the defaults differ"
	}
	if len(f.notebooks) > 1 {
		hint += " · in " + render.FormatCount(len(p.Notebooks), "notebook")
	}
	if f.source.Kind == service.ZeppelinSource { // without an argument, Zeppelin uses the form's current value
		hint = "as set in Zeppelin, or " + hint
	}
	return hint
}

func (f *runForm) name() string { return "Run: the form" }

func (f *runForm) listBindings() []widget.Binding {
	return append([]widget.Binding{
		{
			Keys: "enter", Label: "review", Help: "Check the notebooks, and list what would run; nothing starts yet",
			Run: f.prepareRun,
		},
		{Keys: "tab", Label: "next", Help: "To the next field", Run: func() { f.moveFocus(1) }},
		{Keys: "shift+tab", Help: "To the field before", Run: func() { f.moveFocus(-1) }},
	}, f.list.ListBindings()...)
}

func (f *runForm) moveFocus(offset int) {
	f.list.MoveTo((f.list.Cursor + offset + len(f.fields)) % len(f.fields))
}

func (f *runForm) inputField() *widget.Input {
	if f.isBusy() { // the parameter fields will shift the indexes
		return nil
	}
	return &f.fields[f.list.Cursor].input
}

func (f *runForm) isBusy() bool { return f.parametersTask.running }

func (f *runForm) close() {
	f.parametersTask.cancel()
	f.prepareTask.cancel()
}

func (f *runForm) renderView(width, height int) []render.Line {
	t := f.theme
	subject := t.RenderAddress(f.notebooks[0].Address, width-8)
	if len(f.notebooks) > 1 {
		subject = t.Plain.RenderText(render.FormatCount(len(f.notebooks), "notebook")+" of ").Add(t.Source, f.source.Name)
	}
	rows := []render.Line{widget.RenderTitle(t, "Run", subject, "", width), nil}
	labelWidth := 0
	for _, field := range f.fields {
		labelWidth = min(max(labelWidth, render.Width(field.label)), width/3)
	}
	var notice []render.Line
	if f.prepareTask.running {
		notice = widget.RenderNotice(t.Muted, "Checking with "+f.source.Name+"…", width)
	} else if f.prepareTask.err != nil { // the error may list several notebooks, and exceed maxStatusRows
		notice = widget.RenderNotice(t.Error, f.prepareTask.err.Error(), width)
	}
	// The list only selects the visible range. Its rows are discarded, because a field draws its own focus marker.
	f.list.View(t, width, max(height-2-len(notice), height/2, 1), func(i, _ int) render.Line {
		field, marker, style := f.fields[i], render.RepeatSpace(2), t.Plain
		if i == f.list.Cursor {
			marker, style = t.Accent.RenderText("▌ "), t.Accent.Merge(t.Strong)
		}
		label := render.JoinLines(marker, style.RenderText(field.label).FitToWidth(labelWidth), render.RepeatSpace(2))
		row := field.input.View(label, nil, len(rows), width)
		if field.input.Text == "" {
			row = row.Add(t.Muted, field.hint)
		}
		rows = append(rows, row)
		return nil
	})
	return append(rows, notice...)
}

func (f *runForm) parseRequest() (service.RunRequest, error) {
	request := service.RunRequest{Notebooks: f.notebooks, Timeout: run.DefaultTimeout}
	var err error
	timeoutText := strings.TrimSpace(f.timeout.input.Text)
	if timeoutText != "" {
		request.Timeout, err = run.ParseSeconds(timeoutText)
		if err != nil {
			return request, fmt.Errorf("parse field %q: %w", f.timeout.label, err)
		}
	}
	request.Args, err = run.ParseArgumentLine(f.extraArgs.input.Text)
	if err != nil {
		return request, fmt.Errorf("parse field %q: %w", f.extraArgs.label, err)
	}
	for _, field := range f.fields {
		if field.parameter != nil && field.input.Text != "" {
			value := service.RunParameterValue{Parameter: *field.parameter, Value: field.input.Text}
			request.Values = append(request.Values, value)
		}
	}
	return request, nil
}

func (f *runForm) parseKeepGoing() (bool, error) {
	text := strings.TrimSpace(f.keepGoing.input.Text)
	switch strings.ToLower(text) {
	case "y", "yes":
		return true, nil
	case "", "n", "no":
		return false, nil
	}
	return false, fmt.Errorf("parse field %q: got %q, expected yes or no", f.keepGoing.label, text)
}

// parseCompute parses the compute field. If the field is empty, it moves the focus there and returns an error.
func (f *runForm) parseCompute() (run.Compute, error) {
	if f.compute == nil {
		return run.Compute{}, nil
	}
	text := strings.TrimSpace(f.compute.input.Text)
	if text == "" {
		f.list.MoveTo(0)
		return run.Compute{}, fmt.Errorf("%s is required: enter %s", f.compute.label, f.compute.hint)
	}
	return service.ParseCompute(f.source, text)
}

// prepareRun parses the form, validates the run with its platform, and opens the review.
func (f *runForm) prepareRun() {
	request, err := f.parseRequest()
	if err != nil {
		f.nav.showError(err)
		return
	}
	keepGoing, err := f.parseKeepGoing()
	if err != nil {
		f.nav.showError(err)
		return
	}
	compute, err := f.parseCompute()
	if err != nil {
		f.nav.showError(err)
		return
	}
	runs := f.loader.service.Runs()
	opts := sources.SyncOptions{AskPassword: newPasswordPrompt(f.loader, f.nav)}
	f.loader.startLoad(&f.prepareTask, func(ctx context.Context, _ *service.Snapshot) (preparedRun, error) {
		batch := request.BuildBatch()
		engine, preview, err := runs.PrepareBatch(ctx, &batch, compute, opts)
		return preparedRun{batch: batch, preview: preview, engine: engine}, err
	}, func(prepared preparedRun) {
		prepared.engine.KeepGoing = keepGoing
		if f.nav.top() == screen(f) {
			f.nav.push(&runReview{screenBase: f.screenBase, prepared: prepared, onConfirm: f.onConfirm})
		}
	})
}
