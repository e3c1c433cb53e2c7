package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"

	"nbscout/notebook"
	"nbscout/notebook/format"
	"nbscout/service"
	"nbscout/tui/render"
)

const (
	// maxOSC52Bytes is the maximum text size, before base64 encoding, that terminals reliably accept in an OSC 52
	// sequence.
	maxOSC52Bytes = 74_000
	tmuxTimeout   = 2 * time.Second
)

// externalActions passes the selection to other programs: the clipboard, a browser or an editor.
type externalActions struct {
	loader       *loader
	status       *statusLine
	queueCommand func(tea.Cmd)
	isEditorOpen atomic.Bool // atomic because the SIGTSTP handler reads it
}

// loadSelection reads the notebook of sel and calls onDone. The cell is a zero value if sel has none.
func (e *externalActions) loadSelection(sel selection, onDone func(*notebook.Notebook, *notebook.Cell)) {
	e.loader.startLoad(new(task), func(_ context.Context, snap *service.Snapshot) (*notebook.Notebook, error) {
		return snap.Notebooks().Read(sel.notebook.ID)
	}, func(nb *notebook.Notebook) {
		cell := &notebook.Cell{}
		if 0 < sel.cell && sel.cell <= len(nb.Cells) {
			cell = &nb.Cells[sel.cell-1]
		}
		onDone(nb, cell)
	})
}

func (e *externalActions) copyAddress(sel selection) { e.copyText("address", sel.notebook.String()) }

func (e *externalActions) copyCell(sel selection) {
	e.loadSelection(sel, func(_ *notebook.Notebook, c *notebook.Cell) { e.copyText("cell", c.Text) })
}

func (e *externalActions) copyLink(sel selection) {
	e.loadSelection(sel, func(nb *notebook.Notebook, c *notebook.Cell) {
		link := nb.BuildCellURL(c)
		if link == "" {
			e.copyText("address (no URL is available)", nb.Address().String())
			return
		}
		e.copyText("link", link)
	})
}

// copyText sends text to the terminal's clipboard with OSC 52, which also works over SSH. The terminal sends no
// acknowledgement, so the status line also shows a single-line text for manual copying.
func (e *externalActions) copyText(description, text string) {
	text = render.SanitizeText(text) // the clipboard text may be pasted into a terminal
	isInTmux := os.Getenv("TMUX") != ""
	if len(text) <= maxOSC52Bytes {
		e.queueCommand(tea.SetClipboard(text))
	} else if !isInTmux {
		e.status.setStatus("The %d-byte %s exceeds the OSC 52 limit of %d. Use `nbscout show`.",
			len(text), description, maxOSC52Bytes)
		return
	}
	summary := text
	lineCount := strings.Count(text, "\n") + 1
	if lineCount > 1 {
		summary = render.FormatCount(lineCount, "line")
	}
	t := e.status.theme
	e.status.message = t.Strong.RenderText("Sent the "+description+" to the clipboard: ").Add(t.Plain, summary)
	if !isInTmux {
		return
	}
	e.loader.startWorker(func(ctx context.Context) {
		if err := loadTmuxBuffer(ctx, text); err != nil {
			err = fmt.Errorf("tmux load-buffer failed (%w); copy the %s manually: %s", err, description, summary)
			e.loader.postCallback(func() { e.status.showError(err) })
		}
	})
}

// loadTmuxBuffer copies text with the tmux command, because tmux ignores OSC 52 from programs by default.
func loadTmuxBuffer(ctx context.Context, text string) (err error) {
	// Users often quit right after copying, so cancelling ctx must not kill the command.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tmuxTimeout)
	defer cancel()
	for _, args := range [][]string{{"load-buffer", "-w", "-"}, {"load-buffer", "-"}} { // -w needs tmux 3.2
		cmd := exec.CommandContext(ctx, "tmux", args...)
		cmd.Stdin = strings.NewReader(text)
		err = cmd.Run()
		if err == nil {
			break
		}
	}
	return err
}

func (e *externalActions) openInBrowser(sel selection) {
	e.loadSelection(sel, func(nb *notebook.Notebook, c *notebook.Cell) { e.openURL(nb.BuildCellURL(c)) })
}

func (e *externalActions) openURL(link string) {
	parsed, err := url.Parse(link)
	if err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" {
		e.status.setStatus("The notebook has no HTTP or HTTPS URL. Press ^o e to open it in $EDITOR.")
		return
	}
	program := findBrowserCommand()
	if program == "" {
		e.copyText("link (no browser is available)", link)
		return
	}
	cmd := exec.Command(program, link)
	if err := cmd.Start(); err != nil {
		e.status.showError(fmt.Errorf("start browser: %w; open the URL manually: %s", err, link))
		return
	}
	go func() { _ = cmd.Wait() }() // reaps the child, which may outlive this process
	e.status.setStatus("Opened %s", link)
}

// findBrowserCommand returns the program that opens a URL, or "" in an SSH session or without a display.
func findBrowserCommand() string {
	switch {
	case os.Getenv("SSH_CONNECTION") != "" || os.Getenv("SSH_TTY") != "":
		return ""
	case runtime.GOOS == "darwin":
		return "open"
	case os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "":
		return "xdg-open"
	}
	return ""
}

func (e *externalActions) openInEditor(sel selection) {
	e.loadSelection(sel, func(nb *notebook.Notebook, _ *notebook.Cell) { e.runEditor(nb) })
}

// runEditor opens the source file of nb if it has one, and otherwise a read-only temporary copy.
func (e *externalActions) runEditor(nb *notebook.Notebook) {
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	if editor == "" {
		e.status.setStatus("$VISUAL and $EDITOR are unset. Set either to open notebooks in an editor.")
		return
	}
	file, removeCopy, err := e.prepareEditorFile(nb)
	if err != nil {
		e.status.showError(err)
		return
	}
	// The shell expands editor, which the user controls. The file name is untrusted, so it is passed as $1.
	cmd := exec.Command("sh", "-c", editor+` "$1"`, "sh", file)
	e.isEditorOpen.Store(true)
	e.queueCommand(tea.ExecProcess(cmd, func(err error) tea.Msg {
		e.isEditorOpen.Store(false)
		err = errors.Join(err, removeCopy())
		return callbackMsg(func() {
			if err != nil {
				e.status.showError(fmt.Errorf("run editor %s: %w; check $EDITOR", editor, err))
			} else if nb.HasUndecoded() {
				e.status.setStatus("Invalid UTF-8: the editor received the original bytes. See add --encoding.")
			}
		})
	}))
}

// prepareEditorFile returns the file to open for nb, and a function that removes it if it is a temporary copy.
func (e *externalActions) prepareEditorFile(nb *notebook.Notebook) (file string, removeCopy func() error, err error) {
	if file, ok := e.loader.service.FindSourceFile(nb.Address()); ok {
		return file, func() error { return nil }, nil
	}
	directory, err := os.MkdirTemp("", "nbscout-")
	if err != nil {
		return "", nil, err
	}
	removeCopy = func() error { return os.RemoveAll(directory) }
	file = filepath.Join(directory, "read-only-copy"+chooseSourceExtension(nb.Lang))
	var text strings.Builder
	_, err = format.Write(&text, nb, "source")
	if err == nil {
		err = os.WriteFile(file, []byte(text.String()), 0o400)
	}
	if err != nil {
		return "", nil, errors.Join(err, removeCopy())
	}
	return file, removeCopy, nil
}

func chooseSourceExtension(lang string) string {
	if lang == notebook.Scala || lang == notebook.SQL || lang == notebook.R {
		return "." + lang
	}
	return ".py"
}
