package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"syscall"
	"time"
)

// An app is the state that every command shares: the global flags, the standard streams and the resources to close at
// exit.
type app struct {
	homeDir string
	out     *bufio.Writer // stdout; its first error is retained, and is reported at exit
	color   bool          // whether output to stdout is coloured
	closers []io.Closer

	encoding encodingFlag // the value of --encoding, for commands that read files
	progress progressBar

	vanishedAddresses map[string]bool // the addresses of vanished notebooks in the output; see trackVanished
}

func newApp(ctx context.Context) *app {
	return &app{out: bufio.NewWriterSize(stdout{ctx.Done()}, 64<<10), color: isColorEnabled()}
}

func (a *app) close() error {
	err := a.out.Flush()
	for _, c := range a.closers {
		err = errors.Join(err, c.Close())
	}
	return err
}

// errClosedPipe means that the reader of stdout has closed the pipe, which is not a failure.
var errClosedPipe = errors.New("stdout is closed")

// stdout distinguishes its own EPIPE from that of a server connection. Closing interrupted aborts a blocked write, such
// as one to a pager.
type stdout struct{ interrupted <-chan struct{} }

func (s stdout) Write(p []byte) (int, error) {
	const grace = 500 * time.Millisecond // the timeout for the final write after an interrupt
	written := make(chan error, 1)
	go func() {
		_, err := os.Stdout.Write(p)
		written <- err
	}()
	var err error
	select {
	case err = <-written:
	case <-s.interrupted:
		select {
		case err = <-written:
		case <-time.After(grace):
			err = context.Canceled
		}
	}
	switch {
	case errors.Is(err, syscall.EPIPE):
		return 0, errClosedPipe
	case err != nil:
		return 0, err
	}
	return len(p), nil
}
