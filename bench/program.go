package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A program is a command line to be run or timed.
type program struct {
	ctx       context.Context
	args, env []string
}

func (b *bench) newProgram(name string, args ...string) program {
	return program{ctx: b.ctx, args: append([]string{name}, args...)}
}

func (p program) addEnv(variable string) program {
	p.env = append(slices.Clip(p.env), variable)
	return p
}

func (p program) newCmd() *exec.Cmd {
	cmd := exec.CommandContext(p.ctx, p.args[0], p.args[1:]...)
	cmd.Env = append(os.Environ(), p.env...)
	return cmd
}

// captureOutput runs p and returns its stdout. Exit status 1 means "no match" or "files differ", and is not an error
// unless a peer also wrote to stderr.
func (p program) captureOutput() (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := p.newCmd()
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	hasPeerMessage := stderr.Len() > 0 && filepath.Base(p.args[0]) != "nbscout"
	if err != nil && (cmd.ProcessState.ExitCode() != 1 || hasPeerMessage) {
		return "", fmt.Errorf("run %s: %w; stderr: %s", strings.Join(p.args, " "), err, &stderr)
	}
	return stdout.String(), nil
}

// measureDuration runs p and ignores errors, so check p with captureOutput first.
// Stdout is a pipe, since ripgrep stops early when writing to /dev/null.
func (p program) measureDuration() time.Duration {
	cmd := p.newCmd()
	cmd.Stdout = io.Discard
	start := time.Now()
	_ = cmd.Run()
	return time.Since(start)
}

// timeInterleaved runs the programs round-robin, and returns the median duration of each.
// It runs at least minRounds, and then stops at maxRounds or after timeout.
func timeInterleaved(programs ...program) []time.Duration {
	const minRounds, maxRounds, timeout = 3, 31, 4 * time.Second
	times := make([]samples, len(programs))
	start := time.Now()
	for round := 0; round < maxRounds && (round < minRounds || time.Since(start) < timeout); round++ {
		for i, p := range programs {
			times[i] = append(times[i], p.measureDuration())
		}
	}
	medians := make([]time.Duration, len(programs))
	for i := range times {
		medians[i] = times[i].computePercentile(50)
	}
	return medians
}

// isInstalled reports whether the program name is on PATH, and adds a note if not.
func (b *bench) isInstalled(name string) bool {
	_, err := exec.LookPath(name)
	if err != nil {
		b.addNote("%s is not on PATH, so it was skipped.", name)
	}
	return err == nil
}

// walkFiles visits the regular files at or below root.
func walkFiles(root string, visit func(name string, size int64) error) error {
	return filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return visit(name, info.Size())
	})
}

func sumFileSizes(root string) (total int64, err error) {
	err = walkFiles(root, func(_ string, size int64) error {
		total += size
		return nil
	})
	return total, err
}

// parseFileListing converts a peer's listing of extracted files to sorted notebook paths.
func (b *bench) parseFileListing(listing string) ([]string, error) {
	var paths []string
	for line := range strings.Lines(listing) {
		i, err := strconv.Atoi(filepath.Base(strings.TrimSpace(line)))
		if err != nil || i >= len(b.notebooks) {
			return nil, fmt.Errorf("peer output %q is not the name of an extracted file", line)
		}
		paths = append(paths, b.notebooks[i].Path)
	}
	slices.Sort(paths)
	return paths, nil
}

// parseAddressListing converts the output of `search -l` to sorted notebook paths.
func parseAddressListing(listing string) (paths []string) {
	for line := range strings.Lines(listing) {
		paths = append(paths, strings.TrimPrefix(strings.TrimSuffix(line, "\n"), "bench:"))
	}
	slices.Sort(paths)
	return paths
}
