package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A table prints each row as it is measured, and the notes at the end.
type table struct {
	heading    string
	notes      []string
	checkCount int
	mismatches []string
}

const (
	peerHeading   = "Work|nbscout|Peer|Peer ÷ nbscout"
	singleHeading = "Work|nbscout"
)

func (t *table) printRow(heading string, cells ...string) {
	if t.heading != heading {
		t.heading = heading
		fmt.Printf("\n| %s |\n|%s\n", strings.ReplaceAll(heading, "|", " | "), strings.Repeat("---|", len(cells)))
	}
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	fmt.Printf("| %s |\n", strings.Join(cells, " | "))
}

// printComparison prints nbscout's durations next to a peer's, such as a median and a 99th percentile.
func (t *table) printComparison(work, peer string, ours, theirs []time.Duration) {
	ratios := make([]string, len(ours))
	for i := range ours {
		ratios[i] = formatRatio(float64(theirs[i]), float64(ours[i]))
	}
	t.printRow(peerHeading, work, formatDurations(ours...), peer+" "+formatDurations(theirs...),
		strings.Join(ratios, ", "))
}

func (t *table) printSingleComparison(work, peer string, ours, theirs time.Duration) {
	t.printComparison(work, peer, []time.Duration{ours}, []time.Duration{theirs})
}

func (t *table) addNote(format string, args ...any) {
	note := fmt.Sprintf(format, args...)
	if !slices.Contains(t.notes, note) {
		t.notes = append(t.notes, note)
	}
}

// recordCheck records whether a peer found the same notebooks. Both lists are sorted.
func (t *table) recordCheck(peer, query string, ours, theirs []string) {
	t.checkCount++
	if !slices.Equal(ours, theirs) {
		mismatch := fmt.Sprintf("query %q: nbscout found %d notebooks, %s %d", query, len(ours), peer, len(theirs))
		t.mismatches = append(t.mismatches, mismatch)
	}
}

func (t *table) printNotes() error {
	fmt.Println()
	if t.checkCount > 0 {
		t.addNote("The peers found the same notebooks as nbscout in %d of %d checks.", t.checkCount-len(t.mismatches),
			t.checkCount)
	}
	for _, note := range t.notes {
		fmt.Println("-", note)
	}
	if len(t.mismatches) > 0 {
		return fmt.Errorf("peer results differ from nbscout results:\n%s", strings.Join(t.mismatches, "\n"))
	}
	return nil
}

// formatNumber formats x with at least two significant digits.
func formatNumber(x float64) string {
	if x >= 10 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%#.2g", x)
}

func formatRatio(a, b float64) string {
	if b <= 0 {
		return "not measurable"
	}
	return formatNumber(a/b) + "x"
}

func formatDurations(times ...time.Duration) string {
	parts := make([]string, len(times))
	for i, d := range times {
		parts[i] = formatNumber(d.Seconds()*1000) + " ms"
		if d >= time.Second {
			parts[i] = formatNumber(d.Seconds()) + " s"
		}
	}
	return strings.Join(parts, ", ")
}

func formatMegabytes(size int64) string { return formatNumber(float64(size)/1e6) + " MB" }

type samples []time.Duration

func (s samples) computePercentile(p int) time.Duration {
	return slices.Sorted(slices.Values(s))[min(len(s)*p/100, len(s)-1)]
}

// computeP50AndP99 returns the median and the 99th percentile.
func (s samples) computeP50AndP99() []time.Duration {
	return []time.Duration{s.computePercentile(50), s.computePercentile(99)}
}

func timeCall(f func() error) (time.Duration, error) {
	start := time.Now()
	err := f()
	return time.Since(start), err
}
