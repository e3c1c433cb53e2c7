package xref_test

import (
	"os"
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"nbscout/crawl"
	"nbscout/crawl/local"
	"nbscout/store"
	"nbscout/store/clones"
	"nbscout/store/xref"
)

// BenchmarkReferenceIndexOverhead syncs the directory $NBSCOUT_CORPUS into an empty index, alternately without and with
// the references index. It reports the relative increase in the minimum wall time and CPU time.
func BenchmarkReferenceIndexOverhead(b *testing.B) {
	corpus := os.Getenv("NBSCOUT_CORPUS")
	if corpus == "" {
		b.Skip("set NBSCOUT_CORPUS to a directory of notebooks")
	}
	baseline, withReferences := syncCost{time.Hour, time.Hour}, syncCost{time.Hour, time.Hour}
	for b.Loop() {
		baseline.measureSync(b, corpus, clones.Index{})
		withReferences.measureSync(b, corpus, clones.Index{}, xref.Index{})
	}
	b.ReportMetric(baseline.wall.Seconds(), "s-without")
	b.ReportMetric(withReferences.wall.Seconds(), "s-with")
	b.ReportMetric(100*(withReferences.wall.Seconds()/baseline.wall.Seconds()-1), "%-added")
	b.ReportMetric(100*(withReferences.cpu.Seconds()/baseline.cpu.Seconds()-1), "%-added-cpu")
}

type syncCost struct{ wall, cpu time.Duration }

// measureSync runs an initial sync of corpus, and updates the minimum wall time and CPU time.
func (minimum *syncCost) measureSync(b *testing.B, corpus string, derivedIndexes ...store.DerivedIndex) {
	dir := b.TempDir()
	defer os.RemoveAll(dir)
	debug.FreeOSMemory()
	startTime, startCPUTime := time.Now(), readCPUTime(b)
	w, err := store.OpenWriter(b.Context(), dir, nil, derivedIndexes...)
	if err != nil {
		b.Fatal(err)
	}
	defer w.Close()
	targets := []crawl.Target{{Name: "bench", Source: local.New(corpus)}}
	if _, err := crawl.SyncTargets(b.Context(), w, targets, crawl.Options{}); err != nil {
		b.Fatal(err)
	}
	minimum.wall, minimum.cpu = min(minimum.wall, time.Since(startTime)), min(minimum.cpu, readCPUTime(b)-startCPUTime)
}

func readCPUTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
