package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/zeebo/xxh3"

	"nbscout/crawl/databricks/databrickstest"
	"nbscout/store"
)

// writeFutureManifest replaces the manifest with one of the next index format.
func writeFutureManifest(ts *testscript.TestScript, _ bool, _ []string) {
	body := fmt.Sprintf(" nbscout index %d\nunknown content\n", store.Format+1)
	manifest := fmt.Appendf(nil, "%016x%s", xxh3.HashString(body), body)
	ts.Check(os.WriteFile(ts.Getenv("NBSCOUT_HOME")+"/index/manifest", manifest, 0o600))
}

// assertExitStatusUnprivileged is assertExitStatus with file modes enforced. For root, it drops two capabilities.
func assertExitStatusUnprivileged(ts *testscript.TestScript, negated bool, args []string) {
	if os.Geteuid() == 0 {
		args = append([]string{args[0], "setpriv", dropCapabilitiesFlag}, args[1:]...)
	}
	assertExitStatus(ts, negated, args)
}

const dropCapabilitiesFlag = "--bounding-set=-dac_override,-dac_read_search"

func canDropPrivileges() bool {
	return os.Geteuid() != 0 || exec.Command("setpriv", dropCapabilitiesFlag, "true").Run() == nil
}

// A shell runs nbscout processes that share a home and a source directory.
type shell struct {
	*testing.T
	userDirectory, sourceDirectory string
}

func newShell(t *testing.T) shell { return shell{t, t.TempDir(), filepath.Join(t.TempDir(), "books")} }

func (sh shell) newCommand(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(sh.Context(), "nbscout", args...)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + sh.userDirectory, "NBSCOUT_HOME=" + sh.userDirectory + "/home",
		"GORACE=atexit_sleep_ms=0",
	}
	return cmd
}

func (sh shell) checkNoError(err error) {
	sh.Helper()
	if err != nil {
		sh.Fatal(err)
	}
}

func (sh shell) runCommand(args ...string) string {
	sh.Helper()
	output, err := sh.newCommand(args...).CombinedOutput()
	if err != nil {
		sh.Fatalf("nbscout %s returned error %v, want nil; output:\n%s", args, err, output)
	}
	return string(output)
}

func (sh shell) writeNotebook(name, cell string) {
	sh.checkNoError(os.MkdirAll(sh.sourceDirectory, 0o700))
	sh.checkNoError(os.WriteFile(filepath.Join(sh.sourceDirectory, name), []byte("# Databricks notebook source\n"+cell),
		0o600))
}

// startUntilStderr starts a command, and blocks until it has written the prefix text to stderr.
func (sh shell) startUntilStderr(text string, args ...string) *exec.Cmd {
	sh.Helper()
	cmd := sh.newCommand(args...)
	_, inErr := cmd.StdinPipe()
	stderr, err := cmd.StderrPipe()
	sh.checkNoError(errors.Join(inErr, err, cmd.Start()))
	prefix := make([]byte, len(text))
	_, _ = io.ReadFull(stderr, prefix)
	if string(prefix) != text {
		sh.Fatalf("nbscout %s: stderr prefix = %q, want %q", args, prefix, text)
	}
	return cmd
}

func (sh shell) expectExit(cmd *exec.Cmd, want exitStatus) {
	sh.Helper()
	_ = cmd.Wait()
	if cmd.ProcessState.ExitCode() != int(want) {
		sh.Errorf("%s: process state = %v, want %v", cmd.Args, cmd.ProcessState, want)
	}
}

func TestSecondSyncWaitsAndNamesLockHolder(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.writeNotebook("a.py", "first")
	sh.runCommand("add", sh.sourceDirectory)
	first, err := store.OpenWriter(t.Context(), sh.userDirectory+"/home/index", nil)
	sh.checkNoError(err)

	waiting := fmt.Sprintf("Waiting for process %d on ", os.Getpid())
	second, interrupted := sh.startUntilStderr(waiting, "sync"), sh.startUntilStderr(waiting, "sync")
	sh.checkNoError(interrupted.Process.Signal(os.Interrupt))
	sh.expectExit(interrupted, exitInterrupted)

	sh.runCommand("search", "first")
	sh.writeNotebook("a.py", "second")
	sh.checkNoError(first.Close())
	sh.expectExit(second, 0)
	sh.runCommand("search", "second")
}

func TestConcurrentAddsAreAllSaved(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	var adds []*exec.Cmd
	for _, name := range []string{"a.py", "b.py", "c.py", "d.py"} {
		sh.writeNotebook(name, "orders")
		adds = append(adds, sh.newCommand("add", filepath.Join(sh.sourceDirectory, name)))
		sh.checkNoError(adds[len(adds)-1].Start())
	}
	for _, add := range adds {
		sh.expectExit(add, 0)
	}
	if got := sh.runCommand("sync"); strings.Count(got, "1 unchanged") != len(adds) {
		t.Errorf("sync output = %q, want \"1 unchanged\" for each of %d sources", got, len(adds))
	}
}

// Every commit has the same 20 hits, so a search that reads a partial commit returns a different count.
func TestConcurrentSearchesDuringSyncsAndMerges(t *testing.T) {
	t.Parallel()
	const notebooks, searchers, syncs = 20, 20, 4
	sh := newShell(t)
	for i := range notebooks {
		sh.writeNotebook(fmt.Sprint(i, ".py"), fmt.Sprint("orders ", i))
	}
	sh.runCommand("add", sh.sourceDirectory)

	// Each sync triggers a fixed number of searches. An unbounded search loop would starve the sync of CPU.
	var wg sync.WaitGroup
	triggers := make(chan struct{}, searchers*syncs)
	for range searchers {
		wg.Go(func() {
			for range triggers {
				output, err := sh.newCommand("search", "orders").CombinedOutput()
				if err != nil || bytes.Count(output, []byte(":orders ")) != notebooks {
					t.Errorf("search returned error %v, want nil and %d hits; output:\n%s", err, notebooks, output)
				}
			}
		})
	}
	defer wg.Wait()
	defer close(triggers)
	for round := range syncs {
		for i := round % 3; i < notebooks; i += 3 {
			sh.writeNotebook(fmt.Sprint(i, ".py"), fmt.Sprint("orders ", i, " round ", round))
		}
		for range searchers {
			triggers <- struct{}{}
		}
		// --prune merges segments, and deletes files that the search processes have open.
		sh.runCommand("sync", fmt.Sprint("--prune=", round%2 == 1))
	}
}

func TestInterruptedSyncExits130AndResumes(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		sh := newShell(t)
		workspace := databrickstest.Start(t, databrickstest.Options{})
		sh.checkNoError(os.WriteFile(sh.userDirectory+"/.databrickscfg", []byte(workspace.FormatProfile("prod")), 0o600))
		workspace.PutNotebook(databrickstest.NewNotebook("/a", "first"))
		sh.runCommand("add", "databricks:prod")
		workspace.PutNotebook(databrickstest.NewNotebook("/b", "second"))
		workspace.Reset()
		workspace.InjectFault("export", "", databrickstest.Reply{Status: 429, RetryAfter: "30"}, databrickstest.Always)

		cmd := sh.newCommand("sync")
		var stderr bytes.Buffer
		cmd.Stderr = &stderr
		sh.checkNoError(cmd.Start())
		for len(workspace.ListRequests("export")) == 0 {
			time.Sleep(time.Millisecond)
		}
		sh.checkNoError(cmd.Process.Signal(signal))
		sh.expectExit(cmd, exitInterrupted)
		if !strings.Contains(stderr.String(), "resumes") || !strings.Contains(sh.runCommand("status"), "incomplete") {
			t.Errorf(`after signal %v: sync stderr = %q, status output = %q; want "resumes" and "incomplete" in them`,
				signal, &stderr, sh.runCommand("status"))
		}
		workspace.Reset()
		if got := sh.runCommand("sync"); !strings.Contains(got, "1 indexed + 1 unchanged") {
			t.Errorf(`resumed sync output = %q, want it to contain "1 indexed + 1 unchanged"`, got)
		}
	}
}

func TestLongOutputStopsCleanly(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.writeNotebook("a.py", strings.Repeat("orders = 'more than any pipe holds'\n\n# COMMAND ----------\n\n", 20_000))
	sh.runCommand("add", sh.sourceDirectory)
	for _, args := range [][]string{{"search", "--csv", "orders"}, {"show", "a.py"}} {
		for _, interrupt := range []bool{false, true} {
			cmd := sh.newCommand(args...)
			var stderr bytes.Buffer
			cmd.Stderr = &stderr
			stdout, err := cmd.StdoutPipe()
			sh.checkNoError(errors.Join(err, cmd.Start()))
			_, err = stdout.Read(make([]byte, 1))
			sh.checkNoError(err)
			if interrupt { // send SIGINT while the command is blocked on the full pipe
				sh.checkNoError(cmd.Process.Signal(os.Interrupt))
				sh.expectExit(cmd, exitInterrupted)
			} else {
				sh.checkNoError(stdout.Close())
				sh.expectExit(cmd, 0)
			}
			if stderr.Len() > 0 {
				t.Errorf("%s: stderr = %q, want empty", args, &stderr)
			}
		}
	}
}

func TestInterruptAtConfirmationPrompt(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.writeNotebook("a.py", "orders")
	sh.runCommand("add", sh.sourceDirectory)
	cmd := sh.startUntilStderr("Remove books", "remove", "books")
	sh.checkNoError(cmd.Process.Signal(os.Interrupt))
	sh.expectExit(cmd, exitInterrupted)
	sh.runCommand("search", "orders")
}
