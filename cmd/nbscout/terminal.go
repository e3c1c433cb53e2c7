package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"nbscout/tui/render"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func isSmartTerminal(f *os.File) bool { return isTerminal(f) && os.Getenv("TERM") != "dumb" }

// getTerminalWidth returns the column count of the terminal f, or 0 if f is a file or pipe.
func getTerminalWidth(f *os.File) int {
	columns, _, _ := term.GetSize(int(f.Fd()))
	return max(columns, 0)
}

func isColorEnabled() bool { return isSmartTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "" }

// A colorFlag is the value of --color.
type colorFlag struct {
	app  *app
	when string
}

func (f *colorFlag) String() string { return f.when }

func (*colorFlag) Type() string { return "when" }

func (f *colorFlag) Set(when string) error {
	if when != "auto" && when != "always" && when != "never" {
		return fmt.Errorf("--color is %q, expected auto, always or never", when)
	}
	f.when, f.app.color = when, when == "always" || when == "auto" && isColorEnabled()
	return nil
}

// confirmAction prompts with question on stderr, and returns nil for "y" or "yes". Every calling command has a --yes
// flag.
func (a *app) confirmAction(ctx context.Context, question string) error {
	_ = a.out.Flush()
	fmt.Fprint(os.Stderr, render.SanitizeText(question), " [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- line
	}()
	var answer string
	select {
	case answer = <-answers:
	case <-ctx.Done():
	}
	if !isTerminal(os.Stdin) || !strings.HasSuffix(answer, "\n") {
		fmt.Fprintln(os.Stderr) // the terminal echoed no newline
	}
	word := strings.ToLower(strings.TrimSpace(answer))
	switch {
	case word == "y" || word == "yes":
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case answer == "":
		return errors.New("aborted: no confirmation on stdin; pass --yes to skip the confirmation")
	}
	return errors.New(`aborted: the confirmation response was not "y" or "yes"`)
}

// askPassword reads a password without echo. It restores the terminal state even if ctx is cancelled.
func (a *app) askPassword(ctx context.Context, server string) (string, error) {
	a.progress.mu.Lock()
	defer a.progress.mu.Unlock()
	a.progress.drawLine("")
	fd := int(os.Stdin.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(fd, state) }()
	fmt.Fprintf(os.Stderr, "Password for %s: ", render.SanitizeLine(server))
	defer fmt.Fprintln(os.Stderr)
	typed := make(chan []byte, 1)
	go func() {
		password, _ := term.ReadPassword(fd) // on error, password is empty, which the server rejects
		typed <- password
	}()
	select {
	case password := <-typed:
		return string(password), nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
