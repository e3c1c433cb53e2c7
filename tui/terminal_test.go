package tui

// These tests run the app in a child process, on a pseudo-terminal, and read its screen from an emulator.

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"charm.land/cvt"
	"github.com/creack/pty"
	"golang.org/x/term"

	"nbscout/service"
	"nbscout/service/sources"
)

// childHomeVariable is the environment variable that makes the test binary run the app on the home directory in its
// value.
const childHomeVariable = "NBSCOUT_TEST_TUI_HOME"

const enterAlternateScreen = "\x1b[?1049h"

func TestMain(m *testing.M) {
	dir := os.Getenv(childHomeVariable)
	if dir == "" {
		os.Exit(m.Run())
	}
	addActions := func(a *app) {
		table := a.keys.actions
		table.actions = append(table.actions, []action{
			{keys: "f10", run: func(selection) { _ = syscall.Kill(os.Getpid(), syscall.SIGTSTP) }},
			{keys: "f11", run: func(selection) { panic("injected event loop panic") }},
			{keys: "f12", run: func(selection) {
				a.loader.startWorker(func(context.Context) { panic("injected worker panic") })
			}},
		}...)
	}
	svc, err := service.Open(dir)
	addresses := ""
	if err == nil {
		addresses, err = runApp(context.Background(), svc, Options{}, addActions)
	}
	fmt.Printf("ended with %q, %v\n", addresses, err)
}

// A terminal is a pseudo-terminal with a shell command running on it.
type terminal struct {
	t         testing.TB
	cmd       *exec.Cmd
	ptyMaster *os.File
	tty       *os.File
	modes     *term.State // the terminal modes before the command started
	changed   chan struct{}

	mu       sync.Mutex
	emulator *cvt.Emulator
	output   []byte
}

// runOnTerminal runs the shell script on a pseudo-terminal. In script, "$0" is the app's executable.
func runOnTerminal(t testing.TB, svc *service.Service, width, height int, script string) *terminal {
	ptyMaster, tty, err := pty.Open()
	if err != nil {
		t.Skipf("pty.Open returned error %v; this test requires a pseudo-terminal", err)
	}
	s := &terminal{t: t, ptyMaster: ptyMaster, tty: tty, changed: make(chan struct{}, 1)}
	s.emulator = cvt.NewEmulator(width, height)
	s.modes, _ = term.GetState(int(ptyMaster.Fd()))
	_ = pty.Setsize(ptyMaster, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
	self, _ := os.Executable()
	s.cmd = exec.Command("sh", "-c", script, self)
	s.cmd.Env = []string{
		childHomeVariable + "=" + svc.Directory(), "TERM=xterm-256color", "PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(),
		"GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + t.TempDir(),
	}
	s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = tty, tty, tty
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := s.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() { _, _ = io.Copy(ptyMaster, s.emulator) }() // forwards the responses to terminal queries
	go func() { _, _ = io.Copy(s, ptyMaster) }()
	t.Cleanup(s.close)
	return s
}

func (s *terminal) close() {
	if s.cmd.ProcessState == nil {
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
		s.tty.Close()
		s.ptyMaster.Close()
	}
}

func (s *terminal) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.output = append(s.output, p...)
	select {
	case s.changed <- struct{}{}:
	default:
	}
	return s.emulator.Write(p)
}

func (s *terminal) typeText(text string) { _, _ = io.WriteString(s.ptyMaster, text) }

func (s *terminal) readScreen() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.emulator.String()
}

func (s *terminal) readOutput() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.output)
}

func (s *terminal) waitForText(text string) {
	s.t.Helper()
	s.waitUntil(strconv.Quote(text), func() bool { return strings.Contains(s.readScreen(), text) })
}

// waitUntil evaluates isDone after each write to the terminal, and fails the test after a timeout.
func (s *terminal) waitUntil(description string, isDone func() bool) {
	s.t.Helper()
	timeout := time.After(30 * time.Second)
	for !isDone() {
		select {
		case <-s.changed:
		case <-timeout:
			s.t.Fatalf("timed out waiting for %s; the screen is:\n%s", description, s.readScreen())
		}
	}
}

func (s *terminal) expectTerminalRestored() {
	s.t.Helper()
	modes, _ := term.GetState(int(s.ptyMaster.Fd()))
	if !reflect.DeepEqual(modes, s.modes) {
		s.t.Errorf("terminal modes = %v, want the initial %v", modes, s.modes)
	}
	output := s.readOutput()
	for name, mode := range map[string][2]string{
		"the alternate screen": {enterAlternateScreen, "\x1b[?1049l"},
		"bracketed paste":      {"\x1b[?2004h", "\x1b[?2004l"},
		"a hidden cursor":      {"\x1b[?25l", "\x1b[?25h"},
	} {
		if strings.LastIndex(output, mode[0]) > strings.LastIndex(output, mode[1]) {
			s.t.Errorf("terminal mode %q is enabled after exit, want disabled", name)
		}
	}
}

func newSampleHome(t *testing.T) *service.Service {
	svc := newEmptyHome(t)
	commitNotebooks(t, svc, newSampleNotebooks()...)
	return svc
}

func TestExitRestoresTerminal(t *testing.T) {
	svc := newSampleHome(t)
	for _, tc := range []struct {
		name, keys string
		signal     os.Signal
		want       string
	}{
		{name: "esc", keys: "\x1b", want: `ended with "", cancelled`},
		{name: "ctrl+c", keys: "\x03", want: `ended with "", context canceled`},
		{name: "print", keys: "history\x11", want: `ended with "prod:/Shared/etl/customers", <nil>`},
		{name: "panic on the loop", keys: "\x1b[23~", want: "experienced a panic"},
		{name: "panic in a worker", keys: "\x1b[24~", want: "experienced a panic"},
		{name: "SIGTERM", signal: syscall.SIGTERM, want: "context canceled"},
		{name: "SIGQUIT", signal: syscall.SIGQUIT, want: "context canceled"},
		{name: "SIGHUP", signal: syscall.SIGHUP, want: "context canceled"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			s := runOnTerminal(t, svc, 100, 24, `exec "$0"`)
			s.waitForText("9 cells in 4 notebooks")
			s.typeText(tc.keys)
			if tc.signal != nil {
				_ = s.cmd.Process.Signal(tc.signal)
			}
			s.waitForText(tc.want)
			s.expectTerminalRestored()
		})
	}
}

func TestSuspendRestoresTerminalAndResumes(t *testing.T) {
	svc := newSampleHome(t)
	for name, keys := range map[string]string{"ctrl+z": "\x1a", "SIGTSTP": "\x1b[21~", "in the editor": "\x0fe"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const script = `set -m; EDITOR='kill -TSTP 0; :' "$0"; echo in the shell; read line; fg`
			s := runOnTerminal(t, svc, 80, 24, script)
			s.waitForText("9 cells in 4 notebooks")
			s.typeText("staged")
			s.waitForText("2 cells in 2 notebooks")
			s.typeText(keys)
			s.waitForText("in the shell")
			s.expectTerminalRestored()
			s.typeText("\n")
			s.waitForText("> staged")
			s.typeText("\x15history\x11")
			s.waitForText(`ended with "prod:/Shared/etl/customers"`)
		})
	}
}

func TestSuspendIsRefusedWithoutJobControl(t *testing.T) {
	s := runOnTerminal(t, newSampleHome(t), 80, 24, `exec "$0"`)
	s.waitForText("9 cells in 4 notebooks")
	s.typeText("\x1a")
	s.waitForText("no shell")
}

func TestOversizedPasteAndZeroSizeWindowDoNotCrash(t *testing.T) {
	s := runOnTerminal(t, newSampleHome(t), 80, 24, `exec "$0"`)
	s.waitForText("9 cells in 4 notebooks")
	s.typeText("\x1b[200~" + strings.Repeat("select 1\n", 1<<20/9) + "\x1b[201~")
	s.waitForText("exceeds the input limit")
	_ = pty.Setsize(s.ptyMaster, &pty.Winsize{})
	s.typeText("history\x11")
	s.waitForText(`ended with "prod:/Shared/etl/customers"`)
}

func TestCommitByAnotherProcessRefreshesResults(t *testing.T) {
	svc, directory := newEmptyHome(t), t.TempDir()
	writeNotebook(t, directory, "first")
	writeNotebook(t, directory, "second")
	request := sources.AddRequest{Spec: directory, Name: "etl"}
	if _, err := svc.SourceManager().AddSource(t.Context(), request); err != nil {
		t.Fatal(err)
	}
	s := runOnTerminal(t, svc, 80, 24, `exec "$0"`)
	s.waitForText("2 cells in 2 notebooks")
	s.typeText("needle\x0e\t")
	s.waitForText("1 marked")
	_, marked, _ := strings.Cut(s.readScreen(), "✓ ")
	writeNotebook(t, directory, "a_third")
	reports, err := svc.SourceManager().SyncSources(t.Context(), nil, sources.SyncOptions{})
	if err != nil || reports[0].Err != nil {
		t.Fatalf("SyncSources = %+v, %v; want a nil error and a nil reports[0].Err", reports, err)
	}
	s.waitForText("3 cells in 3 notebooks")
	s.typeText("\x11")
	s.waitForText(fmt.Sprintf("ended with %q", strings.Fields(marked)[0]))
}

func TestEscapeSequencesInNotebooksAreSanitized(t *testing.T) {
	const escapes = "\x1b]0;PWNED\a\x1b[8mPWNED\u009b2J\u202e"
	n := newNotebook("prod:/dir"+escapes+"/name"+escapes, "needle "+escapes,
		"%md needle &#27;]0;PWNED&#7; <b>&#x1b;[8m</b> [a](http://x/"+escapes+")", "last")
	n.Cells[0].Title, n.Cells[0].Editor, n.Cells[2].Lang, n.Lang = escapes, escapes, "x"+escapes, escapes
	svc := newEmptyHome(t)
	commitNotebooks(t, svc, n)
	s := runOnTerminal(t, svc, 160, 40, `exec "$0"`)
	for _, step := range [][2]string{
		{"", "Latest notebooks"}, {"needle", "2 cells"}, {"\r", "hit 1 of 2"}, {"nv", "rendered"},
		{"a", "Sent the address"},
		{"q\x15\x07", "Language"}, {"\t\r", "folder:"}, {"q\x15\x1b[200~" + escapes + "\x1b[201~", "> PWNED"},
	} {
		s.typeText(step[0])
		s.waitForText(step[1])
	}
	for _, sequence := range []string{"\x1b]0;PWNED", "\x1b[8m", "\u009b", "\u202e"} {
		if strings.Contains(s.readOutput(), sequence) {
			t.Errorf("terminal output contains the control sequence %q, want it escaped", sequence)
		}
	}
}
