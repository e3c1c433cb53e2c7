package store

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func copyIndex(t testing.TB, sourceDir string) string {
	t.Helper()
	targetDir := t.TempDir()
	requireNoError(t, os.CopyFS(targetDir, os.DirFS(sourceDir)))
	return targetDir
}

// checkConsistency opens the index in dir for writing, and checks that it has no corrupt or unreferenced file.
func checkConsistency(t *testing.T, dir string) {
	t.Helper()
	w := openTestWriter(t, dir)
	entries, err := os.ReadDir(dir)
	requireNoError(t, err)
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == quarantineName })
	if len(entries) != len(w.manifest.listFiles())+3 {
		t.Errorf("directory entries = %v, want %d entries", entries, len(w.manifest.listFiles())+3)
	}
	requireNoError(t, w.FinishSync(t.Context()))
	requireNoError(t, w.Close())
	if report, err := CheckIndex(t.Context(), dir); err != nil || len(report.CorruptFiles) > 0 {
		t.Errorf("CheckIndex: CorruptFiles = %v, err = %v; want no corrupt files and no error", report.CorruptFiles, err)
	}
}

// At each step of a commit with a merge, the test copies the directory to simulate SIGKILL, and then fails the step
// with ENOSPC.
func TestCommitIsAtomicUnderFaultAtAnyStep(t *testing.T) {
	t.Parallel()
	const before, after = "p:/a#1 p:/b#1", "p:/a#2 p:/c#1"
	_, seed := buildTestIndex(t, newTestNotebook("p:/a", "cell one"), newTestNotebook("p:/b", "cell two"))
	faultCounts := map[string]int{}
	for faultIndex := 0; ; faultIndex++ {
		w := openTestWriter(t, copyIndex(t, seed.disk.dir))
		var mu sync.Mutex
		stepCount, crashDir := 0, ""
		w.disk.faultHook = func(step, _ string) error {
			mu.Lock()
			defer mu.Unlock()
			if step == "write" && faultCounts[step] > 3 && stepCount%7 != 0 { // sample the column writes, which are equivalent
				stepCount++
				if stepCount-1 == faultIndex {
					faultIndex++
				}
				return nil
			}
			stepCount++
			if stepCount-1 != faultIndex {
				return nil
			}
			faultCounts[step]++
			crashDir = t.TempDir()
			_ = os.CopyFS(crashDir, os.DirFS(w.disk.dir)) // the error is ignored because another goroutine may be writing
			return syscall.ENOSPC
		}
		requireNoError(t, w.Put(newTestNotebook("p:/a", "", "cell one"), Origin{}))
		requireNoError(t, w.Put(newTestNotebook("p:/c", "cell three"), Origin{}))
		w.Delete(newTestNotebook("p:/b").Address())
		w.SetState("p", &SourceState{Synced: time.Now()})
		err := w.EraseSupersededText(t.Context())
		requireNoError(t, w.Close())
		if crashDir == "" {
			requireNoError(t, err)
			break
		}
		if !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("fault at step %d: EraseSuperseded = %v, want ENOSPC", faultIndex, err)
		}
		for _, dir := range []string{crashDir, w.disk.dir} {
			s := openTestSnapshot(t, dir)
			want := before
			if !s.ListSources()[0].Synced.IsZero() {
				want = after
			}
			got := searchAndFormat(t, s, "cell")
			if got != want {
				t.Errorf("fault at step %d: hits = %q, want %q", faultIndex, got, want)
			}
			checkConsistency(t, dir)
		}
	}
	if len(faultCounts) != 6 {
		t.Errorf("faultCounts = %v, want 6 distinct step names", faultCounts)
	}
}

// childEnvVariable contains "MODE DIR" for TestChildProcess. In mode "write", each commit contains the ten notebooks of
// one round.
const childEnvVariable = "NBSCOUT_STORE_TEST_CHILD"

func startChild(t *testing.T, mode, dir string) (*exec.Cmd, *bufio.Scanner) {
	t.Helper()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestChildProcess$")
	child.Env, child.Stderr = append(os.Environ(), childEnvVariable+"="+mode+" "+dir), os.Stderr
	out, err := child.StdoutPipe()
	requireNoError(t, err)
	requireNoError(t, child.Start())
	lines := bufio.NewScanner(out)
	lines.Scan() // wait for the child's first line of output
	return child, lines
}

func writeRound(t *testing.T, w *Writer, round any) {
	for i := range 10 {
		requireNoError(t, w.Put(newTestNotebook(fmt.Sprint("p:/", i), fmt.Sprint("round ", round)), Origin{}))
	}
	requireNoError(t, w.FinishSync(t.Context()))
}

// readRound returns the round stored in the index in dir, and fails unless all ten notebooks have that round.
func readRound(t *testing.T, dir string) string {
	s, err := Open(dir)
	requireNoError(t, err)
	defer s.Close()
	hits, err := s.SearchPage(t.Context(), parseTestQuery(t, "round"), PageOptions{})
	requireNoError(t, err)
	if len(hits) != 10 || slices.ContainsFunc(hits, func(hit Hit) bool { return hit.Key != hits[0].Key }) {
		t.Fatalf("partial commit: hits = %v, want 10 with equal keys", hits)
	}
	return hits[0].Cell.Text
}

func TestChildProcess(t *testing.T) {
	mode, dir, _ := strings.Cut(os.Getenv(childEnvVariable), " ")
	switch mode {
	case "write":
		w := openTestWriter(t, dir)
		for round := range 10_000 {
			writeRound(t, w, round)
			fmt.Println(round)
		}
	case "read":
		fmt.Println(readRound(t, dir))
		for readRound(t, dir) != "round last" {
			time.Sleep(5 * time.Millisecond)
		}
	default:
		t.Skip("runs only as a subprocess of other tests")
	}
}

func TestKilledWriterLeavesACompleteCommit(t *testing.T) {
	t.Parallel()
	dir, r := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	for range 8 {
		child, _ := startChild(t, "write", dir)
		time.Sleep(time.Duration(r.IntN(30_000)) * time.Microsecond)
		requireNoError(t, child.Process.Kill())
		_ = child.Wait()
		readRound(t, dir)
		checkConsistency(t, dir)
	}
}

func TestConcurrentReadersSeeCompleteCommitsDuringMerges(t *testing.T) {
	t.Parallel()
	w := newTestWriter(t)
	writeRound(t, w, 0)
	readers := map[*exec.Cmd]*bufio.Scanner{}
	for range 20 {
		child, lines := startChild(t, "read", w.disk.dir)
		readers[child] = lines
	}
	for round := range 15 {
		writeRound(t, w, round)
	}
	writeRound(t, w, "last")
	for child, lines := range readers {
		var output []string
		for lines.Scan() {
			output = append(output, lines.Text())
		}
		if err := child.Wait(); err != nil {
			t.Errorf("reader process: err = %v, output = %q; want exit status 0", err, output)
		}
	}
}

func readDirectoryContents(t *testing.T, dir string) map[string]string {
	t.Helper()
	contents := map[string]string{}
	entries, err := os.ReadDir(dir)
	requireNoError(t, err)
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		requireNoError(t, err)
		info, err := entry.Info()
		requireNoError(t, err)
		contents[entry.Name()] = fmt.Sprint(info.ModTime(), string(data))
	}
	return contents
}

func TestNewerFormatIsRejectedWithoutModification(t *testing.T) {
	t.Parallel()
	_, w := buildTestIndex(t, newTestNotebook("p:/a", "x"))
	requireNoError(t, w.Close())
	dir := w.disk.dir
	currentHeader, newerHeader := fmt.Append(nil, "index ", Format), fmt.Append(nil, "index ", Format+1)
	payload := bytes.Replace(w.manifest.encode()[checksumLength:], currentHeader, newerHeader, 1)
	encoded := append([]byte(computeManifestChecksum(payload)), payload...)
	requireNoError(t, os.WriteFile(filepath.Join(dir, manifestName), encoded, 0o600))
	before := fmt.Sprint(readDirectoryContents(t, dir))
	_, openErr := Open(dir)
	_, writerErr := OpenWriter(context.Background(), dir, nil)
	_, checkErr := CheckIndex(t.Context(), dir)
	_, repairErr := RepairIndex(t.Context(), dir, nil)
	for function, err := range map[string]error{
		"Open": openErr, "OpenWriter": writerErr, "CheckIndex": checkErr, "RepairIndex": repairErr,
	} {
		if !errors.Is(err, ErrNewer) {
			t.Errorf("%s on a newer format: err = %v, expected ErrNewer", function, err)
		}
	}
	if after := fmt.Sprint(readDirectoryContents(t, dir)); after != before {
		t.Errorf("contents of %s = %.200q, expected %.200q", dir, after, before)
	}
}

func TestSearchDoesNotModifyTheIndexDirectory(t *testing.T) {
	t.Parallel()
	_, w := buildTestIndex(t, newTestNotebook("p:/a", "x"))
	before := fmt.Sprint(readDirectoryContents(t, w.disk.dir))
	got := searchAndFormat(t, openTestSnapshot(t, w.disk.dir), "x")
	isModified := fmt.Sprint(readDirectoryContents(t, w.disk.dir)) != before
	if got != "p:/a#1" || isModified {
		t.Errorf("hits = %q, isModified = %t; want p:/a#1 and false", got, isModified)
	}
}
