package main

import (
	"io"
	"os"
	"strings"
	"testing"
)

// runInProcess runs a command and discards its output.
func runInProcess(b *testing.B, args ...string) {
	a := newApp(b.Context())
	a.out.Reset(io.Discard)
	root := newRootCommand(a)
	root.SetArgs(args)
	if err := root.ExecuteContext(b.Context()); err != nil {
		b.Fatal(err)
	}
	if err := a.close(); err != nil {
		b.Fatal(err)
	}
}

func requireEnv(b *testing.B, variable string) string {
	if os.Getenv(variable) == "" {
		b.Skip(variable + " is not set")
	}
	return os.Getenv(variable)
}

// BenchmarkCommands excludes process start-up.
func BenchmarkCommands(b *testing.B) {
	home := requireEnv(b, "NBSCOUT_BENCH_HOME")
	for _, command := range []string{
		"search spark", "search spark --json", "search spark --csv", "search e", "search -l spark", "status",
	} {
		b.Run(command, func(b *testing.B) {
			for b.Loop() {
				runInProcess(b, append(strings.Fields(command), "--home", home)...)
			}
		})
	}
}

func BenchmarkAddFolder(b *testing.B) {
	corpus := requireEnv(b, "NBSCOUT_CORPUS")
	for b.Loop() {
		runInProcess(b, "add", corpus, "--home", b.TempDir())
	}
}

func BenchmarkSyncUnchangedFolder(b *testing.B) {
	home := b.TempDir()
	runInProcess(b, "add", requireEnv(b, "NBSCOUT_CORPUS"), "--home", home)
	for b.Loop() {
		runInProcess(b, "sync", "--home", home)
	}
}
