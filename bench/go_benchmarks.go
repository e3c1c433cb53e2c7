package main

import (
	"path/filepath"
	"strings"
)

// timeScreens runs the benchmarks that drive the TUI.
func (b *bench) timeScreens() error {
	const heading = "Screen|Result"
	home := "NBSCOUT_BENCH_HOME=" + b.getWorkPath("home")
	// The default -benchtime of 1s yields too few keystroke samples on a large index to compute a p99.
	if err := b.runGoBenchmarks("./tui", home, heading, "-bench", "Keystroke", "-benchtime", "100x"); err != nil {
		return err
	}
	return b.runGoBenchmarks("./tui", home, heading, "-bench", ".", "-skip", "Keystroke")
}

// timeReaders times the reader of each format in the corpus directory.
func (b *bench) timeReaders() error {
	corpusDir, err := filepath.Abs(b.corpusDir)
	if err != nil {
		return err
	}
	return b.runGoBenchmarks("./notebook/format", "NBSCOUT_CORPUS="+corpusDir, "Reader|Result", "-bench",
		"Read$|LargeOutput")
}

// runGoBenchmarks runs the go test benchmarks of pkg with the environment entry variable, and adds a row for each.
func (b *bench) runGoBenchmarks(pkg, variable, heading string, flags ...string) error {
	args := append([]string{"test", "-C", "..", pkg, "-run", "^$"}, flags...)
	out, err := b.newProgram("go", args...).addEnv(variable).captureOutput()
	for line := range strings.Lines(out) {
		fields := strings.Fields(line)
		if len(fields) > 2 && strings.HasPrefix(line, "Benchmark") {
			b.printRow(heading, strings.TrimPrefix(fields[0], "Benchmark"), strings.Join(fields[2:], " "))
		}
	}
	return err
}
