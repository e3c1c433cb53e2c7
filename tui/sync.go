package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"nbscout/service/sources"
	"nbscout/tui/render"
)

const (
	progressBarWidth = 20
	// maxReportedSkips is the maximum number of skipped items per source in the report. The report names the command
	// that lists all of them.
	maxReportedSkips = 20
)

// A syncController runs one sync at a time in a worker, and draws its progress and result.
type syncController struct {
	screenBase
	status   *statusLine
	onFinish func()

	isRunning  bool
	cancel     context.CancelFunc
	lockHolder string // the process that holds the writer's lock, while the sync waits for it
	progress   []sources.Progress
	problems   []sources.Report // the last sync's reports with errors or warnings; see sources.SyncSummary
}

// A syncFunc calls SyncSources or AddSource on a sources.Manager with the given options.
type syncFunc func(context.Context, sources.SyncOptions) ([]sources.Report, error)

// startOrOpenMenu syncs every source. If a sync is running or c.problems is not empty, it opens a menu instead.
func (c *syncController) startOrOpenMenu() {
	text := c.theme.Plain.RenderText
	switch {
	case c.isRunning:
		c.nav.openMenu("A sync is running", []menuItem{
			{text: text("Continue it"), run: func() {}},
			{keys: "s", text: text("Stop it, and keep what it has fetched"), run: c.cancel},
		})
	case len(c.problems) > 0:
		c.nav.openMenu("The last sync had problems", []menuItem{
			{keys: "w", text: text("Show the errors and warnings"), run: c.openReport},
			{keys: "r", text: text("Sync again"), run: c.syncAllSources},
		})
	default:
		c.syncAllSources()
	}
}

func (c *syncController) syncAllSources() {
	manager := c.loader.service.SourceManager()
	c.startSync(func(ctx context.Context, opts sources.SyncOptions) ([]sources.Report, error) {
		return manager.SyncSources(ctx, nil, opts)
	})
}

func (c *syncController) startSync(runSync syncFunc) {
	ctx, cancel := context.WithCancel(c.loader.ctx)
	c.isRunning, c.cancel, c.problems = true, cancel, nil
	opts := sources.SyncOptions{
		Progress:    func(p sources.Progress) { c.loader.postCallback(func() { c.updateProgress(p) }) },
		OnLockWait:  func(holder string) { c.loader.postCallback(func() { c.lockHolder = holder }) },
		AskPassword: newPasswordPrompt(c.loader, c.nav),
	}
	c.loader.startWorker(func(context.Context) {
		defer cancel()
		reports, err := runSync(ctx, opts)
		c.loader.postCallback(func() { c.finishSync(sources.SummarizeReports(reports), err) })
	})
}

func (c *syncController) updateProgress(p sources.Progress) {
	c.lockHolder = ""
	i := slices.IndexFunc(c.progress, func(old sources.Progress) bool { return old.Source == p.Source })
	if i >= 0 {
		c.progress[i] = p
	} else {
		c.progress = append(c.progress, p)
	}
}

func (c *syncController) finishSync(summary sources.SyncSummary, err error) {
	c.isRunning, c.lockHolder, c.progress, c.problems = false, "", nil, summary.Problems
	c.loader.reopenIfStale()
	c.onFinish()
	switch {
	case summary.IsCancelled || errors.Is(err, context.Canceled):
		c.status.setStatus("The sync was cancelled. The next sync resumes from the committed state.")
	case err != nil:
		c.status.showError(err)
	case len(c.problems) > 0:
		subject := c.problems[0].Source
		if len(c.problems) > 1 {
			subject = render.FormatCount(len(c.problems), "source")
		}
		c.status.showWarning("The sync of " + subject + " had errors or warnings. Press ^r for details.")
	case summary.ChangedCount+summary.GoneCount == 0:
		c.status.setStatus("Sync finished: no notebook was added, changed or removed.")
	default:
		changed, gone := render.FormatCount(summary.ChangedCount, "notebook"), render.FormatNumber(summary.GoneCount)
		c.status.setStatus("Sync finished: %s new or changed, %s removed.", changed, gone)
	}
}

func (c *syncController) openReport() {
	var sections []helpSection
	for _, report := range c.problems {
		sections = append(sections, buildReportSection(report))
	}
	c.nav.push(&helpScreen{screenBase: c.screenBase, title: "Last sync", sections: sections})
}

func buildReportSection(report sources.Report) helpSection {
	section := helpSection{heading: report.Source}
	if report.Err != nil {
		section.addEntry("stopped", report.Err.Error())
	} else {
		section.addEntry("counts", report.FormatSummary())
	}
	for _, warning := range report.Warnings {
		section.addEntry("warning", warning)
	}
	skips := slices.Concat(report.Unlisted, report.Skips)
	for _, skip := range skips[:min(len(skips), maxReportedSkips)] {
		section.addEntry("skipped", skip.Path+": "+skip.Reason)
	}
	if len(skips) > maxReportedSkips {
		section.addEntry("more", "`nbscout status --skipped` lists them all.")
	}
	return section
}

// renderIndicator returns the text that replaces the index age while a sync runs or c.problems is not empty, or nil.
func (c *syncController) renderIndicator() render.Line {
	switch {
	case c.isRunning:
		return c.theme.Accent.RenderText("syncing…")
	case len(c.problems) > 0:
		return c.theme.Warn.RenderText("sync had problems: ^r")
	}
	return nil
}

// renderProgress draws a progress bar per source. If the bars exceed height, a count replaces the finished sources.
func (c *syncController) renderProgress(width, height int) []render.Line {
	t := c.theme
	if c.lockHolder != "" {
		return []render.Line{t.Warn.RenderText(" Waiting for " + c.lockHolder)}
	}
	height = max(height, 1)
	progress := c.progress
	var rows []render.Line
	if len(progress) > height {
		active := slices.DeleteFunc(slices.Clone(progress), func(p sources.Progress) bool { return p.Finished })
		count := fmt.Sprintf(" %d of %d sources are done", len(progress)-len(active), len(progress))
		rows = []render.Line{t.Muted.RenderText(count)}
		progress = active[:min(len(active), height-1)]
	}
	nameWidth := 0
	for _, p := range progress {
		nameWidth = min(max(nameWidth, render.Width(p.Source)), width/4)
	}
	for _, p := range progress {
		name := t.Source.RenderText(p.Source).FitToWidth(nameWidth)
		rows = append(rows, render.JoinLines(render.RepeatSpace(1), name, render.RepeatSpace(1), renderProgressBar(t, p)))
	}
	return rows
}

func renderProgressBar(t *render.Theme, p sources.Progress) render.Line {
	filledWidth := min(progressBarWidth*p.Done/max(p.Found, 1), progressBarWidth)
	label, style := render.FormatNumber(p.Done)+" of "+render.FormatNumber(p.Found), t.Muted
	switch {
	case p.Incomplete:
		label, style = "had problems", t.Warn
	case p.Finished:
		filledWidth, label = progressBarWidth, "finished"
	case p.Listing:
		label += " so far, in " + render.FormatCount(p.Folders, "folder")
	}
	remainder := strings.Repeat("─", progressBarWidth-filledWidth)
	return t.Accent.Repeat("━", filledWidth).Add(t.Muted, remainder+" ").Add(style, label)
}
