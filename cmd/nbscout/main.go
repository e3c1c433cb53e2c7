// Command nbscout searches, cross-references and compares notebooks from a terminal.
//
// Each command has a file, with its flags and its output formatting. root.go lists the commands.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"strconv"
	"syscall"
)

// An exitStatus is an error that terminates the program with that status and no message.
type exitStatus int

const (
	exitNoMatch     exitStatus = 1 // diff returns this status if the sides differ
	exitError       exitStatus = 2
	exitIncomplete  exitStatus = 3
	exitInterrupted exitStatus = 130
)

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// softMemoryLimit triggers garbage collection before a large sync's heap doubles, to limit memory use on shared hosts.
const softMemoryLimit = 640 << 20

func main() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}
	os.Exit(int(executeCommandLine(os.Args[1:])))
}

func executeCommandLine(args []string) exitStatus {
	ctx, stop := cancelOnSignal()
	defer stop()
	a := newApp(ctx)
	root := newRootCommand(a)
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	a.printVanishedNote()
	closeErr := a.close()

	var status exitStatus
	reported := err == nil || errors.As(err, &status)
	if reported && !errors.Is(closeErr, errClosedPipe) && closeErr != nil {
		err, reported = closeErr, false
	}
	switch {
	case reported:
		return status
	case errors.Is(err, errClosedPipe):
		return 0
	case ctx.Err() != nil || errors.Is(err, context.Canceled):
		return exitInterrupted
	}
	a.printNote("nbscout: %v", err)
	return exitError
}

// cancelOnSignal returns a context that the first SIGINT, SIGTERM or SIGHUP cancels. A second signal terminates the
// process.
func cancelOnSignal() (context.Context, context.CancelFunc) {
	// With a handler, a closed pipe is an error from Write and does not terminate the process during a sync.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // nohup sets SIGHUP to be ignored
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
