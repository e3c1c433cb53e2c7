package tui

import (
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"nbscout/notebook"
	"nbscout/service"
	"nbscout/store"
)

// A driver runs the app without a terminal, at 80x24. Its input methods, except sendMessage, block until no worker is
// running.
type driver struct {
	t        testing.TB
	app      *app
	messages chan tea.Msg
	cmds     []tea.Cmd // the commands that Update has returned
}

// newNotebook returns a Python notebook. A cell's magic, if it has one, sets its language.
func newNotebook(address string, cells ...string) *notebook.Notebook {
	parsed, _ := notebook.ParseAddress(address)
	nb := &notebook.Notebook{
		Source: parsed.Source, Path: parsed.Path, Name: path.Base(parsed.Path),
		Lang: notebook.Python, Platform: notebook.Databricks,
	}
	for _, text := range cells {
		lang := notebook.Python
		magic, _ := notebook.SplitMagic(text)
		if magic == "%md" {
			lang = notebook.Markdown
		} else if magic != "" {
			lang = magic[1:]
		}
		nb.Cells = append(nb.Cells, notebook.Cell{Lang: lang, Text: text})
	}
	return nb
}

func newEmptyHome(t testing.TB) *service.Service {
	t.Setenv("DATABRICKS_CONFIG_FILE", filepath.Join(t.TempDir(), "none"))
	svc, err := service.Open(filepath.Join(t.TempDir(), "home"))
	if err != nil {
		t.Fatal(err)
	}
	return svc
}

// commitNotebooks commits notebooks to the index of svc, to simulate a sync in another process.
func commitNotebooks(t testing.TB, svc *service.Service, notebooks ...*notebook.Notebook) {
	t.Helper()
	if err := svc.SourceManager().WithWriter(t.Context(), nil, func(w *store.Writer) error {
		for _, n := range notebooks {
			w.SetState(n.Source, &store.SourceState{Synced: time.Now()})
			if err := w.Put(n, store.Origin{Item: n.Path}); err != nil {
				return err
			}
		}
		return w.FinishSync(t.Context())
	}); err != nil {
		t.Fatal(err)
	}
}

// newDriver starts the app on a new home directory that contains notebooks.
func newDriver(t testing.TB, notebooks ...*notebook.Notebook) *driver {
	svc := newEmptyHome(t)
	commitNotebooks(t, svc, notebooks...)
	return newHomeDriver(t, svc, Options{})
}

func newHomeDriver(t testing.TB, svc *service.Service, options Options) *driver {
	t.Setenv("TMUX", "") // otherwise a clipboard action would run tmux against the enclosing session
	a, err := newApp(t.Context(), svc, options)
	if err != nil {
		t.Fatal(err)
	}
	a.loader.indicatorDelay = time.Hour // under CPU load, a task marked slow would release the queued keys
	d := &driver{t: t, app: a, messages: make(chan tea.Msg)}
	a.loader.send = func(msg tea.Msg) {
		select {
		case d.messages <- msg:
		case <-a.loader.ctx.Done():
		}
	}
	t.Cleanup(a.close)
	a.Init()
	d.resize(80, 24)
	return d
}

// sendMessage calls Update with msg, without waiting for the workers that it starts.
func (d *driver) sendMessage(msg tea.Msg) {
	_, cmd := d.app.Update(msg)
	if cmd != nil {
		d.cmds = append(d.cmds, cmd)
	}
}

// waitUntil delivers worker messages until isDone returns true or no worker is running.
func (d *driver) waitUntil(isDone func() bool) {
	for !isDone() && d.app.loader.workerCount > 0 {
		d.sendMessage(<-d.messages)
	}
}

func (d *driver) sendAndWait(msg tea.Msg) {
	d.sendMessage(msg)
	d.waitUntil(func() bool { return false })
}

// runOnLoop calls f on the event loop.
func (d *driver) runOnLoop(f func()) { d.sendAndWait(callbackMsg(f)) }

func (d *driver) resize(width, height int) {
	d.sendAndWait(tea.WindowSizeMsg{Width: width, Height: height})
}

// commitNotebooks commits notebooks to the index, and makes the app reopen its snapshot.
func (d *driver) commitNotebooks(notebooks ...*notebook.Notebook) {
	commitNotebooks(d.t, d.app.loader.service, notebooks...)
	d.runOnLoop(d.app.loader.reopenIfStale)
}

func (d *driver) typeText(text string) {
	for _, r := range text {
		d.sendAndWait(tea.KeyPressMsg{Code: r, Text: string(r)})
	}
}

// pressKeys sends keys by their Bubble Tea names, such as "enter", "ctrl+d" and "N".
func (d *driver) pressKeys(keys ...string) {
	for _, name := range keys {
		d.sendAndWait(parseKey(name))
	}
}

func parseKey(name string) tea.KeyPressMsg {
	var msg tea.KeyPressMsg
	modifiers := map[string]tea.KeyMod{"ctrl+": tea.ModCtrl, "alt+": tea.ModAlt, "shift+": tea.ModShift}
	for prefix, mod := range modifiers {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			name, msg.Mod = rest, mod
		}
	}
	named := map[string]rune{
		"enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab,
		"backspace": tea.KeyBackspace, "delete": tea.KeyDelete,
		"up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight, "space": tea.KeySpace,
		"pgup": tea.KeyPgUp, "pgdown": tea.KeyPgDown, "home": tea.KeyHome, "end": tea.KeyEnd, "f1": tea.KeyF1,
	}
	code, isNamed := named[name]
	if !isNamed {
		code = []rune(name)[0]
	}
	msg.Code = code
	if msg.Mod == 0 && (!isNamed || name == "space") {
		msg.Text = string(msg.Code)
	}
	return msg
}

// renderText returns the last frame as plain text.
func (d *driver) renderText() string {
	rows := make([]string, len(d.app.frame))
	for i, row := range d.app.frame {
		rows[i] = strings.TrimRight(row.PlainText(), " ")
	}
	return strings.Join(rows, "\n")
}

func (d *driver) expectText(texts ...string) {
	d.t.Helper()
	for _, text := range texts {
		if !strings.Contains(d.renderText(), text) {
			d.t.Fatalf("frame does not contain the expected text %q:\n%s", text, d.renderText())
		}
	}
}

func (d *driver) expectNoText(texts ...string) {
	d.t.Helper()
	for _, text := range texts {
		if strings.Contains(d.renderText(), text) {
			d.t.Fatalf("frame contains %q, want no occurrence:\n%s", text, d.renderText())
		}
	}
}

// waitForText delivers worker messages until the frame contains text. Use it while a run or sync is in progress.
func (d *driver) waitForText(text string) {
	d.t.Helper()
	d.waitUntil(func() bool { return strings.Contains(d.renderText(), text) })
	d.expectText(text)
}
