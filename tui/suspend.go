package tui

import (
	"io"
	"os"
	"os/signal"
	"syscall"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/sys/unix"
)

// handleSIGTSTP makes an external SIGTSTP restore the terminal before stopping, as ctrl+z does. The returned
// function removes the handler.
func (a *app) handleSIGTSTP() (stopHandling func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTSTP)
	go func() {
		for range signals {
			if a.external.isEditorOpen.Load() { // the editor owns the terminal, and has received the signal too
				_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
			} else {
				a.loader.postCallback(a.suspendProcess)
			}
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

// suspendProcess stops the process, unless no shell could resume it, as under `ssh -t host nbscout` or inside $(…).
func (a *app) suspendProcess() {
	sessionID, err := unix.Getsid(0)
	if err == nil && sessionID == syscall.Getpgrp() || a.options.Captured {
		a.status.setStatus("Cannot suspend: no shell with job control can resume nbscout. ^c quits.")
		return
	}
	a.queueCommand(tea.Exec(suspendCommand{}, nil))
}

// A suspendCommand sends SIGSTOP to the process group while Bubble Tea has released the terminal. tea.Suspend sends
// SIGTSTP, which no longer stops a Go process after signal.Notify.
type suspendCommand struct{}

func (suspendCommand) Run() error {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if err := syscall.Kill(0, syscall.SIGSTOP); err != nil {
		return err
	}
	<-continued
	return nil
}

func (suspendCommand) SetStdin(io.Reader)  {}
func (suspendCommand) SetStdout(io.Writer) {}
func (suspendCommand) SetStderr(io.Writer) {}
