package main

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"nbscout": main})
}

// scriptCommands are the custom commands, in addition to testscript's built-in ones.
var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	"exits":           assertExitStatus,
	"unprivileged":    assertExitStatusUnprivileged,
	"futureindex":     writeFutureManifest,
	"workspace":       serveWorkspace,
	"platforms":       servePlatforms,
	"demo":            installDemo,
	"fakekey":         setFakeKey,
	"expandfile":      expandFile,
	"printindex":      printIndexRows,
	"printsimilarity": printSimilarityRows,
	"printruns":       printRunExportRows,
}

// TestScripts runs testdata/script/*.txtar, each with an empty home directory and an index of its own.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/script",
		Cmds: scriptCommands,
		Condition: func(name string) (bool, error) {
			if name != "unprivileged" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return canDropPrivileges(), nil
		},
		Setup: func(env *testscript.Env) error {
			samples, err := filepath.Abs("../../testdata")
			env.Setenv("TESTDATA", samples)
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".user"))
			env.Setenv("NBSCOUT_HOME", filepath.Join(env.WorkDir, ".nbscout"))
			env.Setenv("TZ", "UTC")
			env.Setenv("GORACE", "atexit_sleep_ms=0") // otherwise each process of a race build takes a second to exit
			return err
		},
	})
}

// assertExitStatus runs a program and checks its status: "exits 1 nbscout search absent".
func assertExitStatus(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}
