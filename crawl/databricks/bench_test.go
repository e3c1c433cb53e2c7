package databricks_test

import (
	"bytes"
	"context"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"nbscout/crawl"
	"nbscout/crawl/databricks"
	"nbscout/crawl/databricks/databrickstest"
	"nbscout/crawl/httpclient"
	"nbscout/crawl/signin"
	"nbscout/store"
)

// These benchmarks run the nbscout binary against fake workspaces that serve the notebooks in $NBSCOUT_CORPUS with
// realistic rate limits and latency. The fakes run in another process, so cpu-s and peak-MB exclude them.
//
//	NBSCOUT_CORPUS=DIRECTORY go test ./crawl/databricks -run '^$' -bench FirstSync -benchtime 1x

// A benchFixture is the built binary and its fake workspaces, configured as the profiles w1, w2 and so on.
type benchFixture struct {
	*testing.B
	program     string
	firstSource *databricks.Source
}

func buildProgram(b *testing.B, pkg string) string {
	program := filepath.Join(b.TempDir(), filepath.Base(pkg))
	if out, err := exec.Command("go", "build", "-o", program, pkg).CombinedOutput(); err != nil {
		b.Fatalf("go build %s returned error %v; output: %s", pkg, err, out)
	}
	return program
}

func newBenchFixture(b *testing.B, workspaces int, flags ...string) *benchFixture {
	corpus := os.Getenv("NBSCOUT_CORPUS")
	if corpus == "" {
		b.Skip("set NBSCOUT_CORPUS to a directory of notebooks")
	}
	flags = append(flags, "-workspaces", strconv.Itoa(workspaces), corpus)
	server := exec.CommandContext(b.Context(), buildProgram(b, "./databrickstest/serve"), flags...)
	server.Stderr = os.Stderr
	profiles := must(server.StdoutPipe())
	must(0, server.Start())
	b.Cleanup(func() { _ = server.Wait() })
	databrickstest.UseProfiles(b, string(must(io.ReadAll(profiles))))
	first := must(databricks.New(b.Context(), must(signin.LoadDatabricksProfile("w1")), databricks.Options{}))
	return &benchFixture{B: b, program: buildProgram(b, "nbscout/cmd/nbscout"), firstSource: first}
}

// A resourceUsage is the exit status, time and peak memory of one process.
type resourceUsage struct {
	status          int // the exit status, or -1 if the process was killed
	wall, cpu, peak float64
}

// runProgram runs nbscout, and sends it SIGKILL when ctx is done.
func (s *benchFixture) runProgram(ctx context.Context, home string, args ...string) resourceUsage {
	cmd := exec.CommandContext(ctx, s.program, append(args, "--home", home)...)
	began := time.Now()
	out, err := cmd.CombinedOutput()
	state := cmd.ProcessState
	if state == nil || state.ExitCode() == 2 || bytes.Contains(out, []byte(databrickstest.Token)) {
		s.Fatalf("run nbscout %s: %v; output:\n%s", args, err, out)
	}
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1e3
	if runtime.GOOS == "darwin" {
		peak /= 1e3
	}
	return resourceUsage{
		state.ExitCode(), time.Since(began).Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), peak,
	}
}

func (s *benchFixture) mustRunProgram(home string, args ...string) resourceUsage {
	c := s.runProgram(s.Context(), home, args...)
	if c.status != 0 {
		s.Fatalf("nbscout %s: exit status = %d, want 0", args, c.status)
	}
	return c
}

// fetchCounts returns the first fake's request counts since the previous call, and the CPU time of all fakes.
func (s *benchFixture) fetchCounts() (counts map[string]float64) {
	must(0, s.firstSource.CallAPI(s.Context(), httpclient.Request{Path: "/counts"}, &counts))
	return counts
}

func (s *benchFixture) reportMetrics(metrics map[string]float64) {
	for unit, value := range metrics {
		s.ReportMetric(value, unit)
	}
}

// measureListing returns the seconds needed to list the first workspace with its client alone, without the engine.
func (s *benchFixture) measureListing() float64 {
	began := time.Now()
	var walking sync.WaitGroup
	slots := make(chan struct{}, crawl.DefaultParallel)
	var walk func(folder string)
	walk = func(folder string) {
		slots <- struct{}{}
		entries := must(s.firstSource.List(s.Context(), folder))
		<-slots
		for _, e := range entries {
			if e.Kind == crawl.Folder {
				walking.Go(func() { walk(e.Path) })
			}
		}
	}
	walk("/")
	walking.Wait()
	return time.Since(began).Seconds()
}

func getIndexDirectory(home string) string { return filepath.Join(home, "index") }

func BenchmarkFirstSync(b *testing.B) {
	s := newBenchFixture(b, 1)
	for b.Loop() {
		home, listing := b.TempDir(), s.measureListing()
		first, requests := s.mustRunProgram(home, "add", "databricks:w1"), s.fetchCounts()
		again := s.mustRunProgram(home, "sync")
		s.reportMetrics(map[string]float64{
			"listing-s": listing, "sync-s": first.wall, "x-listing": first.wall / listing, "cpu-s": first.cpu,
			"peak-MB": first.peak,
			"exports": requests["export"], "oversize": requests["oversize"], "throttled": requests["throttled"],
			"again-s": again.wall, "again-cpu-s": again.cpu, "again-exports": s.fetchCounts()["export"],
		})
	}
}

// BenchmarkSingleExports is the baseline for archive exports. It also checks that both produce the same index.
func BenchmarkSingleExports(b *testing.B) {
	s := newBenchFixture(b, 1)
	for b.Loop() {
		singly, home, began := b.TempDir(), b.TempDir(), time.Now()
		must(syncIntoDirectory(b.Context(), singly, crawl.Target{Name: "w1", Source: singleExportSource{s.firstSource}}))
		b.ReportMetric(time.Since(began).Seconds(), "singly-s")
		b.ReportMetric(s.mustRunProgram(home, "add", "databricks:w1").wall, "archived-s")
		if !maps.Equal(dumpIndex(singly), dumpIndex(getIndexDirectory(home))) {
			b.Errorf("index %s (archive exports) differs from index %s (single exports), want equal",
				getIndexDirectory(home), singly)
		}
	}
}

func BenchmarkTenWorkspaces(b *testing.B) {
	s := newBenchFixture(b, 10, "-outputs=false")
	for b.Loop() {
		one, before := s.mustRunProgram(b.TempDir(), "add", "databricks:w1"), s.fetchCounts()
		ten := s.mustRunProgram(b.TempDir(), "add", "--all-profiles")
		s.reportMetrics(map[string]float64{
			"one-s": one.wall, "ten-s": ten.wall, "x-one": ten.wall / one.wall, "peak-MB": ten.peak,
			"cpu-s": ten.cpu, "fakes-cpu-s": (s.fetchCounts()["cpu-ms"] - before["cpu-ms"]) / 1e3,
		})
	}
}

// BenchmarkFailuresAndKills fails 10% of responses and kills each sync after a random, increasing delay until one
// succeeds. The index must be valid after every kill, and finally equal that of a sync without failures.
func BenchmarkFailuresAndKills(b *testing.B) {
	s := newBenchFixture(b, 1, "-latency=10ms", "-lists=500", "-exports=600")
	clean := b.TempDir()
	s.mustRunProgram(clean, "add", "databricks:w1", "--rate=500")
	want := dumpIndex(getIndexDirectory(clean))
	must(0, s.firstSource.CallAPI(b.Context(), httpclient.Request{Path: "/fail?share=0.1"}, nil))
	for b.Loop() {
		home, runs := b.TempDir(), 0
		must(0, os.WriteFile(filepath.Join(home, "config.toml"), must(os.ReadFile(filepath.Join(clean, "config.toml"))),
			0o600))
		for done := false; !done; runs++ {
			ctx, cancel := context.WithTimeout(b.Context(), time.Second/10+rand.N(time.Duration(runs+2)*2*time.Second))
			done = s.runProgram(ctx, home, "sync").status == 0
			cancel()
			s.mustRunProgram(home, "check")
			claimsComplete := done || isComplete(getIndexDirectory(home))
			if claimsComplete && !maps.Equal(dumpIndex(getIndexDirectory(home)), want) {
				b.Fatalf("sync %d is reported complete, but its index differs from the reference index; want equal", runs+1)
			}
		}
		for _, file := range must(filepath.Glob(filepath.Join(getIndexDirectory(home), "*"))) {
			if strings.Contains(string(must(os.ReadFile(file))), databrickstest.Token) {
				b.Errorf("index file %s contains the access token, want no occurrence", file)
			}
		}
		b.ReportMetric(float64(runs), "syncs")
	}
}

func isComplete(dir string) bool {
	snap := must(store.Open(dir))
	defer snap.Close()
	state := must(snap.ReadState("w1"))
	return !state.Incomplete && !state.Synced.IsZero()
}
