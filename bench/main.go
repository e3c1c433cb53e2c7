// Bench compares nbscout with peer tools on a directory of notebooks, and prints a Markdown table.
// Run it from its own directory, on an idle Linux machine:
//
//	go run . [-grow 120000] [-seed N] [-only STAGE,…] DIRECTORY
//
// A peer that is not on PATH is reported and skipped. It exits 1 if a peer's results differ from nbscout's.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A bench is the state of one benchmark run: its settings, its work directory and the indexed corpus.
type bench struct {
	*corpus
	table
	ctx       context.Context
	seed      uint64
	wordCount int // the number of words to type
	corpusDir string
	workDir   string
}

type stage struct {
	name string
	run  func(*bench) error
}

var stages = []stage{
	{"build", (*bench).compareBuilds},
	{"search", (*bench).compareSearches},
	{"programs", (*bench).comparePrograms},
	{"families", (*bench).compareFamilies},
	{"diff", (*bench).compareDiffs},
	{"duckdb", (*bench).compareDuckDB},
	{"updates", (*bench).timeUpdates},
	{"commands", (*bench).timeCommands},
	{"screens", (*bench).timeScreens},
	{"readers", (*bench).timeReaders},
}

func main() {
	log.SetOutput(io.Discard) // Zoekt logs every shard
	var err error
	if len(os.Args) > 1 && childCommands[os.Args[1]] != nil {
		err = childCommands[os.Args[1]](os.Args[2:])
	} else {
		err = run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// childCommands maps a first argument to a task for which bench re-executes itself, to get a separate process.
var childCommands = map[string]func(args []string) error{"-child-cost": reportUsage, "-child-zoekt": buildZoekt}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	b := &bench{ctx: ctx}
	var names []string
	for _, s := range stages {
		names = append(names, s.name)
	}
	only := flag.String("only", strings.Join(names, ","), "the stages to run")
	size := flag.Int("grow", 0, "first grow the corpus to this many notebooks")
	flag.Uint64Var(&b.seed, "seed", 1, "seeds the queries and the growth")
	flag.IntVar(&b.wordCount, "words", 300, "how many words to type")
	flag.StringVar(&b.workDir, "work", "", "keep and reuse the indexes in this directory (default: a temporary one)")
	flag.Parse()
	chosen := strings.Split(*only, ",")
	if flag.NArg() != 1 || slices.ContainsFunc(chosen, func(name string) bool { return !slices.Contains(names, name) }) {
		flag.Usage()
		return fmt.Errorf("invalid arguments %q or -only %q: expected one directory and stage names from %q",
			flag.Args(), *only, names)
	}
	var err error
	if b.workDir == "" {
		b.workDir, err = os.MkdirTemp("", "nbscout-bench")
		if err != nil {
			return err
		}
		defer os.RemoveAll(b.workDir)
	}
	b.workDir, err = filepath.Abs(b.workDir)
	if err != nil {
		return err
	}
	if err := b.prepareWorkDir(flag.Arg(0), *size); err != nil {
		return err
	}
	fmt.Printf("%d notebooks, %s of cell text, %.0f%% of it distinct; %d cores; seed %d\n", len(b.notebooks),
		formatMegabytes(int64(b.bytes)), 100*float64(b.distinct)/float64(b.bytes), runtime.NumCPU(), b.seed)
	for _, s := range stages {
		if slices.Contains(chosen, s.name) {
			if err := s.run(b); err != nil {
				return fmt.Errorf("run stage %s: %w", s.name, err)
			}
		}
	}
	return b.printNotes()
}

func (b *bench) getWorkPath(name string) string { return filepath.Join(b.workDir, name) }

// createIfMissing calls create unless name exists in the work directory, and removes name if create fails.
func (b *bench) createIfMissing(name string, create func() error) error {
	if _, err := os.Stat(b.getWorkPath(name)); err == nil {
		return nil
	}
	err := create()
	if err != nil {
		_ = os.RemoveAll(b.getWorkPath(name))
	}
	return err
}

// prepareWorkDir builds the programs, indexes the corpus and extracts its text. If size > 0, it grows the corpus first.
func (b *bench) prepareWorkDir(corpusDir string, size int) (err error) {
	b.corpusDir = corpusDir
	for _, program := range [][2]string{{"..", "./cmd/nbscout"}, {".", "./floor"}} {
		build := b.newProgram("go", "build", "-C", program[0], "-trimpath", "-o", b.getWorkPath(filepath.Base(program[1])),
			program[1])
		if _, err := build.addEnv("CGO_ENABLED=0").captureOutput(); err != nil {
			return err
		}
	}
	if size > 0 {
		err = b.createIfMissing("grown", func() error {
			if err := b.loadCorpus("seed-home"); err != nil {
				return err
			}
			defer b.snap.Close()
			return growCorpus(b.corpus, b.getWorkPath("grown"), size, b.seed)
		})
		if err != nil {
			return err
		}
		b.corpusDir = b.getWorkPath("grown")
	}
	if err := b.loadCorpus("home"); err != nil {
		return err
	}
	return b.createIfMissing("text", func() error { return b.extractText(b.getWorkPath("text")) })
}

func (b *bench) loadCorpus(homeName string) error {
	err := b.createIfMissing(homeName, func() error {
		_, err := b.newAddCommand(homeName).captureOutput()
		return err
	})
	if err == nil {
		b.corpus, err = openCorpus(b.getWorkPath(homeName), b.seed)
	}
	return err
}

// newAddCommand returns the command that indexes the corpus directory into a new home.
func (b *bench) newAddCommand(homeName string) program {
	return b.newProgram(b.getWorkPath("nbscout"), "--home", b.getWorkPath(homeName), "add", b.corpusDir, "--name", "bench")
}

func (b *bench) newNbscoutCommand(args ...string) program {
	return b.newProgram(b.getWorkPath("nbscout"), args...).addEnv("NBSCOUT_HOME=" + b.getWorkPath("home"))
}
