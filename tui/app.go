// Package tui is nbscout's full-screen interface.
//
// The app constructs the components and passes Bubble Tea's messages to them: a stack of screens with the search
// screen at the bottom, a status line, a key dispatcher, and a loader that owns the current snapshot. A screen has no
// reference to the app; see screenBase for its dependencies, and registry.go for the table of screens and actions.
//
// Key handlers, views and load callbacks all run on the event loop, so screens need no locks. Work that can take
// longer than a frame goes through loader.startLoad.
package tui

import (
	"context"
	"strings"

	tea "charm.land/bubbletea/v2"

	"nbscout/service"
	"nbscout/tui/render"
)

// An app is the Bubble Tea model.
type app struct {
	options    Options
	theme      render.Theme
	base       screenBase
	stack      screenStack
	status     statusLine
	keys       keyDispatcher
	loader     *loader
	highlights *highlightCache
	search     *searchScreen
	sync       *syncController
	runs       *runController
	firstRun   *firstRunController
	external   *externalActions

	frame    []render.Line
	view     tea.View  // the frame field, encoded for Bubble Tea
	commands []tea.Cmd // the commands that the current Update call returns

	output  string // the addresses that Run returns
	exitErr error  // the error that Run returns
}

func newApp(ctx context.Context, svc *service.Service, options Options) (*app, error) {
	a := &app{options: options, theme: render.DetectTheme(), view: tea.View{AltScreen: true}}
	var err error
	a.loader, err = newLoader(ctx, svc, a.status.showError, a.handleNewSnapshot)
	if err != nil {
		return nil, err
	}
	a.status.theme = &a.theme
	a.stack.onPopLast = func() { a.quit(ErrCancelled) }
	nav := &router{screenStack: &a.stack, statusLine: &a.status, onQuit: a.quit}
	a.base = screenBase{loader: a.loader, nav: nav, theme: &a.theme, marks: &markSet{theme: &a.theme}}
	a.highlights = &highlightCache{loader: a.loader, theme: &a.theme}
	a.external = &externalActions{loader: a.loader, status: &a.status, queueCommand: a.queueCommand}
	a.runs = &runController{screenBase: a.base, stack: &a.stack, copyText: a.external.copyText}
	a.sync = &syncController{screenBase: a.base, status: &a.status}
	a.search = newSearchScreen(a.base, a.highlights, a.sync, options.Suggestions)
	a.firstRun = &firstRunController{screenBase: a.base, sync: a.sync, search: a.search}
	a.sync.onFinish = a.firstRun.openIfEmpty // reopens the screen if the first source could not be added
	nav.search = a.search
	a.keys = keyDispatcher{
		stack: &a.stack, status: &a.status, loader: a.loader, listGlobalBindings: a.listGlobalBindings,
		actions: &actionTable{actions: a.listActions(), nav: nav, beforeRun: a.search.saveToHistory},
	}
	a.stack.push(a.search)
	return a, nil
}

func (a *app) close() {
	a.loader.close()
	a.firstRun.removeDemoHome()
}

// Init implements tea.Model.
func (a *app) Init() tea.Cmd {
	a.search.setQuery(a.options.Query)
	a.firstRun.openIfEmpty()
	warning := a.loader.service.DescribeWarning()
	if warning != "" {
		a.status.showWarning(warning)
	}
	return tea.Batch(tea.RequestBackgroundColor, scheduleIndexPoll())
}

// Update implements tea.Model.
func (a *app) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if _, ok := msg.(workerDoneMsg); ok {
		a.loader.workerCount--
		return a, nil
	}
	if a.keys.bufferPastedKey(msg) {
		return a, nil
	}
	switch msg := msg.(type) {
	case callbackMsg:
		msg()
	case tea.KeyPressMsg:
		a.status.message = nil
		a.keys.handleKey(msg)
	case tea.PasteMsg:
		a.status.message = nil
		a.keys.handlePaste(msg.Content)
	case tea.WindowSizeMsg:
		a.stack.width, a.stack.height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		a.theme = render.SelectTheme(msg.IsDark())
	case pollIndexMsg:
		a.loader.reopenIfStale()
		a.queueCommand(scheduleIndexPoll())
	}
	a.keys.drainQueue()
	a.stack.updateTopScreen()
	a.updateView()
	if s, ok := a.stack.top().(lazyScreen); ok {
		s.loadVisibleContent()
	}
	cmd := tea.Batch(a.commands...)
	a.commands = nil
	return a, cmd
}

// View implements tea.Model.
func (a *app) View() tea.View { return a.view }

func (a *app) updateView() {
	width, height := a.stack.width, a.stack.height
	a.frame = a.renderFrame(width, height)
	content := make([]byte, 0, len(a.view.Content)+256)
	for i, row := range a.frame {
		if i > 0 {
			content = append(content, '\n')
		}
		content = row.AppendTo(content)
	}
	a.view = tea.View{Content: string(content), AltScreen: true}
	input := a.keys.findFocusedInput()
	if input != nil && width > 0 && height > 0 {
		x, y := input.CursorPosition()
		a.view.Cursor = tea.NewCursor(min(x, width-1), min(y, height-1))
	}
}

// renderFrame returns exactly height rows, each truncated to width.
func (a *app) renderFrame(width, height int) []render.Line {
	rows := make([]render.Line, height)
	bodyWidth, bodyHeight := a.stack.bodySize()
	copy(rows, a.stack.top().renderView(bodyWidth, bodyHeight))
	if height > 1 {
		footer := a.status.renderView(height-1, bodyWidth)
		if footer == nil {
			footer = []render.Line{a.keys.renderFooter(&a.theme, bodyWidth)}
		}
		footer = footer[:min(len(footer), height-1)]
		copy(rows[height-len(footer):], footer)
	}
	for i, row := range rows {
		rows[i] = row.TrimToWidth(width)
	}
	return rows
}

func (a *app) handleNewSnapshot() {
	a.stack.invalidateScreens()
	a.base.marks.refreshMarks(a.loader.snapshot())
}

func (a *app) queueCommand(cmd tea.Cmd) { a.commands = append(a.commands, cmd) }

func (a *app) quit(err error) {
	if a.runs.interceptQuit() {
		return
	}
	a.search.saveToHistory()
	a.exitErr = err
	a.queueCommand(tea.Quit)
}

// printAddresses sets a.output to the addresses of the marked notebooks, or else of sel, and quits.
func (a *app) printAddresses(sel selection) {
	var lines []string
	for _, info := range a.base.marks.listMarkedOrSelected(sel) {
		lines = append(lines, render.SanitizeLine(info.String()))
	}
	a.output = strings.Join(lines, "\n")
	a.quit(nil)
}

func (a *app) toggleMark(sel selection) {
	isMarked := a.base.marks.toggleMark(sel.notebook)
	if isMarked && len(a.base.marks.notebooks) == 1 {
		a.status.setStatus("Notebook marked. ^d compares it with the selection; ^o M clears all marks.")
	}
	if isOnTop[*searchScreen](&a.stack) {
		a.search.results.selectNextNotebook()
	}
}

func (a *app) openActionMenu() {
	helpItem := menuItem{keys: "f1 ?", text: a.theme.Plain.RenderText("Show the keys"), run: a.openHelp}
	a.base.nav.openMenu("Actions", append(a.keys.actions.listMenuItems(a.theme.Plain), helpItem))
}

func (a *app) openHelp() {
	a.stack.push(&helpScreen{screenBase: a.base, title: "Help", subject: "^ is Ctrl", sections: a.keys.buildHelp()})
}
