package main

import (
	"os"
	"time"
)

// A build is the time, memory and disk size of one index build.
type build struct {
	resourceUsage
	size int64
}

// measureBuild builds the named index from scratch, up to three times within 30 s.
// It returns the minimum duration and the maximum memory.
func (b *bench) measureBuild(name string, p program) (best build, err error) {
	for round, start := 0, time.Now(); round < 3 && time.Since(start) < 30*time.Second; round++ {
		if err := os.RemoveAll(b.getWorkPath(name)); err != nil {
			return best, err
		}
		c, err := p.measureUsage()
		if err != nil {
			return best, err
		}
		best.peakRSS = max(best.peakRSS, c.peakRSS)
		best.anonymousRSS = max(best.anonymousRSS, c.anonymousRSS)
		if round == 0 || c.duration < best.duration {
			best.duration = c.duration
		}
	}
	best.size, err = sumFileSizes(b.getWorkPath(name))
	return best, err
}

// compareBuilds times nbscout on the source files, including outputs, and Zoekt on only the extracted text.
func (b *bench) compareBuilds() error {
	defer os.RemoveAll(b.getWorkPath("built"))
	ours, err := b.measureBuild("built", b.newAddCommand("built"))
	if err != nil {
		return err
	}
	theirs, err := b.measureBuild("zoekt", b.newZoektBuildCommand())
	if err != nil {
		return err
	}
	b.printSingleComparison("Building the index", "Zoekt", ours.duration, theirs.duration)
	b.printRow(peerHeading, "Its peak memory", formatMegabytes(ours.peakRSS), "Zoekt "+formatMegabytes(theirs.peakRSS),
		formatRatio(float64(theirs.peakRSS), float64(ours.peakRSS)))
	b.printRow(peerHeading, "The same without mapped files", formatMegabytes(ours.anonymousRSS), "Zoekt "+
		formatMegabytes(theirs.anonymousRSS), formatRatio(float64(theirs.anonymousRSS), float64(ours.anonymousRSS)))
	describeSize := func(size int64) string {
		return formatMegabytes(size) + ", " + formatRatio(float64(size), float64(b.bytes)) + " the text"
	}
	b.printRow(peerHeading, "Its size", describeSize(ours.size), "Zoekt "+describeSize(theirs.size),
		formatRatio(float64(theirs.size), float64(ours.size)))
	return nil
}
