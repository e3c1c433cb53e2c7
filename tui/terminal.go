package tui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"nbscout/service"
)

// Options configures the initial state of the interface.
type Options struct {
	Query       string
	Suggestions []Suggestion // the example queries listed while the query is empty
	Captured    bool         // whether another program reads stdout; if so, the footer shows the print key
}

// A Suggestion is an example query and its description.
type Suggestion = struct{ Query, About string }

// ErrCancelled is returned by Run when the user quits without printing an address.
var ErrCancelled = errors.New("cancelled")

// frameRate is twice Bubble Tea's default. A keystroke's results arrive just after the frame that echoes it, so the
// frame interval adds to their latency.
const frameRate = 120

// Run shows the interface on the controlling terminal until the user quits, and returns the addresses to print, one
// per line. If ctx is cancelled or a signal arrives, the error is context.Canceled. It always restores the terminal.
func Run(ctx context.Context, svc *service.Service, options Options) (addresses string, err error) {
	return runApp(ctx, svc, options, func(*app) {})
}

// runApp implements Run. It calls configure before the event loop starts.
func runApp(ctx context.Context, svc *service.Service, options Options, configure func(*app)) (string, error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return "", fmt.Errorf("the interface requires a controlling terminal (%w); use `nbscout search QUERY`", err)
	}
	defer tty.Close()
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGTERM, syscall.SIGINT, syscall.SIGQUIT)
	defer stop()
	a, err := newApp(ctx, svc, options)
	if err != nil {
		return "", err
	}
	defer a.close()
	configure(a)
	program := a.newProgram(tea.WithInput(tty), tea.WithOutput(tty))
	defer context.AfterFunc(ctx, func() { program.Send(tea.Quit()) })()
	defer a.handleSIGTSTP()()
	_, err = program.Run()
	switch {
	case ctx.Err() != nil:
		return "", context.Canceled
	case err != nil:
		return "", err
	}
	return a.output, a.exitErr
}

func (a *app) newProgram(options ...tea.ProgramOption) *tea.Program {
	program := tea.NewProgram(a, append(options, tea.WithoutSignalHandler(), tea.WithFPS(frameRate),
		tea.WithColorProfile(detectColorProfile()), tea.WithFilter(dropUnicodeCoreReport))...)
	a.loader.send = program.Send
	return program
}

// detectColorProfile replaces Bubble Tea's detection, which parses NO_COLOR as a boolean and blocks the first frame
// on `tmux info`.
func detectColorProfile() colorprofile.Profile {
	term := os.Getenv("TERM")
	switch {
	case os.Getenv("NO_COLOR") != "", term == "dumb", strings.HasPrefix(term, "vt"):
		return colorprofile.ASCII
	case strings.Contains(term, "256color"), os.Getenv("COLORTERM") != "":
		return colorprofile.ANSI256
	}
	return colorprofile.ANSI
}

// dropUnicodeCoreReport prevents Bubble Tea from enabling grapheme-cluster widths in the terminal. In that mode, the
// width of a row with a ZWJ emoji sequence would differ from render.Width.
func dropUnicodeCoreReport(_ tea.Model, msg tea.Msg) tea.Msg {
	if report, ok := msg.(tea.ModeReportMsg); ok && report.Mode == ansi.ModeUnicodeCore {
		return nil
	}
	return msg
}
