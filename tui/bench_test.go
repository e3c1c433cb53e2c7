package tui

// These benchmarks send keys to the app at 160x45. They read, and never modify, the home directory $NBSCOUT_BENCH_HOME:
//
//	NBSCOUT_BENCH_HOME=DIR go test ./tui -run '^$' -bench . -benchtime 200x

import (
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"nbscout/service"
)

const benchWidth, benchHeight = 160, 45

func openBenchHome(b *testing.B) *service.Service {
	dir := os.Getenv("NBSCOUT_BENCH_HOME")
	if dir == "" {
		b.Skip("NBSCOUT_BENCH_HOME is unset; set it to an nbscout home directory")
	}
	svc, err := service.Open(dir)
	if err != nil {
		b.Fatal(err)
	}
	return svc
}

// newQueryGenerator returns a function that cycles through queries of one word (75%) or two words, each sampled from a
// random cell.
func newQueryGenerator(b *testing.B, svc *service.Service) func() string {
	snap, err := svc.OpenSnapshot()
	if err != nil {
		b.Fatal(err)
	}
	defer snap.Close()
	var infos []service.Info
	for _, source := range snap.Notebooks().ListSources() {
		listed, _ := snap.Notebooks().ListNotebooks(source.Name)
		infos = append(infos, listed...)
	}
	random, word := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`[\pL_][\pL\d_]{2,19}`)
	var queries []string
	for len(queries) < 1000 {
		n, err := snap.Notebooks().Read(infos[random.IntN(len(infos))].ID)
		if err != nil || len(n.Cells) == 0 {
			continue
		}
		words := word.FindAllString(n.Cells[random.IntN(len(n.Cells))].Text, 500)
		if len(words) > 0 {
			random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
			wordCount := min(len(words), 1+random.IntN(4)/3)
			queries = append(queries, strings.Clone(strings.Join(words[:wordCount], " ")))
		}
	}
	next := -1
	return func() string {
		next++
		return queries[next%len(queries)]
	}
}

// samples maps a metric unit to its measurements. A benchmark reports their median and 99th percentile.
type samples map[string][]float64

func (s samples) recordElapsedTime(name string, start time.Time) {
	s[name+"-ms"] = append(s[name+"-ms"], time.Since(start).Seconds()*1000)
}

func (s samples) reportPercentiles(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for unit, values := range s {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], "p50-"+unit)
		b.ReportMetric(values[len(values)*99/100], "p99-"+unit)
	}
}

// measureKeystroke sends the key name to the search screen, and records in s the latency of each stage: "view" when the
// list and the preview show the new hits, "totals" when the hits are counted, and "painted" when the preview is
// highlighted.
func (d *driver) measureKeystroke(name string, s samples) {
	search := d.app.search
	r, p := &search.results, &search.preview
	isViewLoaded := func() bool {
		return !r.pageTask.running && !p.task.running && (p.doc == nil || !p.doc.layoutTask.running)
	}
	stages := map[string]func() bool{
		"view":    isViewLoaded,
		"totals":  func() bool { return !r.pageTask.running && !r.totalsTask.running },
		"painted": func() bool { return isViewLoaded() && !d.app.highlights.task.running },
	}
	start := time.Now()
	d.sendMessage(parseKey(name))
	d.waitUntil(func() bool {
		for stage, isReached := range stages {
			if isReached() {
				s.recordElapsedTime(stage, start)
				delete(stages, stage)
			}
		}
		return false
	})
}

// BenchmarkKeystroke measures keystroke latency. Each iteration types one query, one character at a time.
func BenchmarkKeystroke(b *testing.B) {
	svc := openBenchHome(b)
	nextQuery, s := newQueryGenerator(b, svc), samples{}
	runtime.GC()
	d := newHomeDriver(b, svc, Options{})
	d.resize(benchWidth, benchHeight)
	var memory runtime.MemStats
	var peak uint64
	for b.Loop() {
		for _, r := range nextQuery() {
			d.measureKeystroke(string(r), s)
		}
		runtime.ReadMemStats(&memory)
		peak = max(peak, memory.HeapInuse)
		d.pressKeys("ctrl+u")
	}
	s.reportPercentiles(b)
	b.ReportMetric(float64(peak)/1e6, "peak-heap-MB")
}

// BenchmarkFilterCounts measures opening the filter panel for an empty, a one-character and a complete query.
func BenchmarkFilterCounts(b *testing.B) {
	svc := openBenchHome(b)
	nextQuery, s := newQueryGenerator(b, svc), samples{}
	d := newHomeDriver(b, svc, Options{})
	d.resize(benchWidth, benchHeight)
	for b.Loop() {
		text := nextQuery()
		for name, text := range map[string]string{"empty": "", "letter": string([]rune(text)[0]), "query": text} {
			d.runOnLoop(func() { d.app.search.setQuery(text) })
			start := time.Now()
			d.pressKeys("ctrl+g")
			s.recordElapsedTime(name, start)
			d.pressKeys("esc")
		}
	}
	s.reportPercentiles(b)
}

// BenchmarkFirstFrame measures the time from process start until the terminal shows the most recent notebooks.
func BenchmarkFirstFrame(b *testing.B) {
	svc, s := openBenchHome(b), samples{}
	for b.Loop() {
		t := runOnTerminal(b, svc, benchWidth, benchHeight, `exec "$0"`)
		start := time.Now()
		t.waitForText("Latest notebooks")
		s.recordElapsedTime("frame", start)
		t.close()
	}
	s.reportPercentiles(b)
}

// BenchmarkTerminalBytes counts the bytes written to the terminal per typed character and per cursor movement.
func BenchmarkTerminalBytes(b *testing.B) {
	for name, size := range map[string][2]int{"80x24": {80, 24}, "160x45": {benchWidth, benchHeight}} {
		b.Run(name, func(b *testing.B) {
			svc := openBenchHome(b)
			nextQuery, s := newQueryGenerator(b, svc), samples{}
			t := runOnTerminal(b, svc, size[0], size[1], `exec "$0"`)
			t.waitForText("Latest notebooks")
			countBytes := func(unit, keys string) {
				before := len(t.readOutput())
				t.typeText(keys)
				for isIdle := false; !isIdle; {
					select {
					case <-t.changed:
					case <-time.After(100 * time.Millisecond):
						isIdle = true
					}
				}
				s[unit] = append(s[unit], float64(len(t.readOutput())-before))
			}
			for b.Loop() {
				for _, r := range nextQuery() {
					countBytes("typed-B", string(r))
				}
				countBytes("down-B", "\x0e")
				countBytes("cleared-B", "\x15")
			}
			s.reportPercentiles(b)
		})
	}
}

// BenchmarkHugeCell searches a 500 kB cell for a word that occurs on every line, and for one that occurs near its end.
func BenchmarkHugeCell(b *testing.B) {
	const line = `df = spark.read.table("sales.orders").where("day > 7")  # recent` + "\n"
	cell := strings.Repeat(line, 500_000/len(line)) + "needle()"
	d, s := newDriver(b, newNotebook("prod:/huge", cell)), samples{}
	d.resize(benchWidth, benchHeight)
	for b.Loop() {
		for _, word := range []string{"spark", "needle"} {
			for _, r := range word {
				d.measureKeystroke(string(r), s)
			}
			d.pressKeys("ctrl+u")
		}
	}
	delete(s, "totals-ms")
	s.reportPercentiles(b)
}
