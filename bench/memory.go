package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// A resourceUsage is the duration and memory of one run of a program.
type resourceUsage struct {
	duration     time.Duration
	peakRSS      int64 // maximum resident bytes, including mapped pages of the page cache
	anonymousRSS int64 // maximum anonymous resident bytes, sampled every 20 ms
}

// measureUsage runs p from a small helper process, since a child's maxrss starts at its parent's resident size.
func (p program) measureUsage() (c resourceUsage, err error) {
	self, err := os.Executable()
	if err != nil {
		return c, err
	}
	p.args = append([]string{self, "-child-cost"}, p.args...)
	out, err := p.captureOutput()
	if err == nil {
		_, err = fmt.Sscan(out, &c.duration, &c.peakRSS, &c.anonymousRSS)
	}
	return c, err
}

func reportUsage(args []string) error {
	cmd := exec.CommandContext(context.Background(), args[0], args[1:]...)
	cmd.Stderr = os.Stderr
	start, done := time.Now(), make(chan error)
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { done <- cmd.Wait() }()
	var anonymousRSS int64
	for tick := time.Tick(20 * time.Millisecond); ; {
		select {
		case <-tick:
			anonymousRSS = max(anonymousRSS, readAnonymousRSS(cmd.Process.Pid))
		case err := <-done:
			fmt.Println(int64(time.Since(start)), 1024*cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss, anonymousRSS)
			return err
		}
	}
}

// readAnonymousRSS returns 0 once the process has exited.
func readAnonymousRSS(pid int) (size int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "RssAnon:")
	_, _ = fmt.Sscan(rest, &size)
	return 1024 * size
}
