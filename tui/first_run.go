package tui

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"nbscout/service"
	"nbscout/service/demo"
	"nbscout/service/sources"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

// A firstRunController opens the first-run screen, and owns the demo's temporary home directory, which outlives that
// screen.
type firstRunController struct {
	screenBase
	sync          *syncController
	search        *searchScreen
	demoDirectory string // the demo's home directory; empty unless the user selected the demo
}

// openIfEmpty opens the first-run screen if the search screen is on top and no source is configured.
func (c *firstRunController) openIfEmpty() {
	if isOnTop[*searchScreen](c.nav) && c.loader.snapshot().IsFirstRun() {
		c.nav.push(newFirstRunScreen(c))
	}
}

// installDemo starts a load on t that builds the demo in a temporary home directory, and switches the loader to it.
func (c *firstRunController) installDemo(t *task) {
	if c.demoDirectory == "" {
		directory, err := os.MkdirTemp("", "nbscout-demo-")
		if err != nil {
			c.nav.showError(err)
			return
		}
		c.demoDirectory = directory
	}
	directory := c.demoDirectory
	c.loader.startLoad(t, func(ctx context.Context, _ *service.Snapshot) (*service.Service, error) {
		return demo.InstallDemo(ctx, directory)
	}, func(svc *service.Service) {
		c.loader.service, c.search.suggestions = svc, demo.Queries
		c.loader.reopenIfStale()
	})
}

func (c *firstRunController) removeDemoHome() {
	if c.demoDirectory != "" {
		_ = os.RemoveAll(c.demoDirectory) // the error is ignored: the directory is temporary and has only samples
	}
}

// A firstRunScreen lists the options for adding the first source.
type firstRunScreen struct {
	screenBase
	sync       *syncController
	items      []menuItem
	profileErr error // the error from reading the Databricks CLI configuration
	list       widget.List
	demoTask   task
}

func newFirstRunScreen(c *firstRunController) *firstRunScreen {
	profiles, err := service.ListDatabricksProfiles()
	s := &firstRunScreen{screenBase: c.screenBase, sync: c.sync, profileErr: err}
	for _, profile := range profiles {
		request := sources.AddRequest{Spec: profile.Spec}
		s.addItem("Databricks profile "+profile.Name, profile.Host, func() { s.addSource(request) })
	}
	if len(profiles) > 1 {
		request := sources.AddRequest{AllProfiles: true}
		s.addItem("All of these profiles", "each workspace once", func() { s.addSource(request) })
	}
	s.addItem("A folder or file…", "a Git checkout, exports, a .dbc archive", s.promptForPath)
	s.addItem("The demo", "a sample company's notebooks; nothing is saved", func() { c.installDemo(&s.demoTask) })
	return s
}

func (s *firstRunScreen) addItem(label, description string, run func()) {
	text := s.theme.Plain.RenderText(" "+label).Add(s.theme.Muted, "  "+description)
	s.items = append(s.items, menuItem{text: text, run: run})
	s.list.SetCount(len(s.items))
}

func (s *firstRunScreen) name() string { return "First run" }

func (s *firstRunScreen) isBusy() bool { return s.demoTask.running }

// reloadData pops the screen once the index has a source, from the demo or from another process.
func (s *firstRunScreen) reloadData() {
	if len(s.loader.snapshot().Notebooks().ListSources()) > 0 {
		s.nav.pop()
	}
}

func (s *firstRunScreen) listBindings() []widget.Binding {
	return append([]widget.Binding{
		{
			Keys: "enter", Label: "choose", Help: "Add the source and start searching",
			Run: func() { s.items[s.list.Cursor].run() },
		},
		{Keys: "esc q", Label: "quit", Help: "Quit", Run: func() { s.nav.quit(ErrCancelled) }},
	}, s.list.ListBindings()...)
}

func (s *firstRunScreen) promptForPath() {
	p := s.nav.showPrompt("Folder (tab completes; empty for this one)", "", func(text string) {
		s.addSource(sources.AddRequest{Spec: cmp.Or(strings.TrimSpace(text), ".")})
	})
	p.complete = service.CompletePath
}

func (s *firstRunScreen) addSource(request sources.AddRequest) {
	manager := s.loader.service.SourceManager()
	s.nav.pop()
	s.sync.startSync(func(ctx context.Context, opts sources.SyncOptions) ([]sources.Report, error) {
		request.SyncOptions = opts
		return manager.AddSource(ctx, request)
	})
}

func (s *firstRunScreen) renderView(width, height int) []render.Line {
	const introduction = "Search every cell of your notebooks as you type. They are copied to an index on this " +
		"machine; the originals are not changed. Choose the first source:"
	const hint = "`nbscout add --help` shows how to add Zeppelin, Synapse, or part of a workspace. " +
		"For a new Databricks profile, run `databricks auth login --host URL`."
	t := s.theme
	header := slices.Concat(
		widget.RenderNotice(t.Accent.Merge(t.Strong), "nbscout", width),
		widget.RenderNotice(t.Plain, introduction, width),
		[]render.Line{nil})
	if height < len(header)+3 {
		header = nil
	}
	footer := widget.RenderNotice(t.Muted, hint, width)
	if s.demoTask.slow {
		footer = s.demoTask.renderPlaceholder(t, "Setting up the demo", width)
	} else if s.profileErr != nil {
		footer = widget.RenderNotice(t.Warn, s.profileErr.Error(), width)
	}
	rows := s.list.View(t, min(width, 78), height-len(header), func(i, _ int) render.Line { return s.items[i].text })
	return slices.Concat(header, rows, footer)
}
