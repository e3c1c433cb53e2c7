package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"nbscout/crawl/httpclient"
)

// A Password lists the sources of a password. The first field that provides one is used.
type Password struct {
	Command  []string // the argv of a command, run without a shell; the first line of its stdout is the password
	Variable string
	Prompt   func() (string, error) // the interactive prompt, or nil without a terminal
}

// GetPassword returns the password.
func (p Password) GetPassword(ctx context.Context) (string, error) {
	if len(p.Command) > 0 {
		ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
		defer cancel()
		out, err := runCredentialCommand(ctx, p.Command, nil)
		if err != nil {
			return "", fmt.Errorf("password_command: %w", err)
		}
		line, _, _ := strings.Cut(string(out), "\n")
		line = strings.TrimSuffix(line, "\r")
		if line == "" {
			return "", errors.New("password_command returned an empty first line on stdout, expected a password")
		}
		return line, nil
	}
	password := os.Getenv(p.Variable)
	if password != "" {
		return password, nil
	}
	if p.Prompt != nil {
		return p.Prompt()
	}
	return "", fmt.Errorf("a password is required: set %s, set password_command in the config file, "+
		"or run the command on a terminal", p.Variable)
}

// runCredentialCommand runs args and returns its stdout, which is a secret. Errors quote only stderr.
func runCredentialCommand(ctx context.Context, args, env []string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env = env
	cmd.WaitDelay = time.Second // az is a shell script, whose child would keep the pipes open
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("`%s` is not installed", args[0])
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		stderr := httpclient.RedactSecrets(string(exit.Stderr), strings.TrimSpace(string(out)))
		return nil, fmt.Errorf("`%s` failed: %s", args[0], cmp.Or(httpclient.TruncateToLine(stderr), exit.String()))
	}
	if errors.Is(err, exec.ErrWaitDelay) { // the command succeeded, but a child process still has the pipes open
		return out, nil
	}
	return out, err
}
