package main

import (
	"nbscout/service"
	"nbscout/tui/render"
)

// printCoverageAndCheckMatches prints coverage, and returns exitNoMatch if rowCount is 0.
func (a *app) printCoverageAndCheckMatches(coverage service.Coverage, rowCount int) error {
	a.printCoverage(coverage)
	if rowCount == 0 {
		return exitNoMatch
	}
	return nil
}

// printCoverage writes to stderr in every output format, so that stdout contains only rows.
func (a *app) printCoverage(coverage service.Coverage) {
	a.printVanishedNote()
	if coverage.IsComplete() {
		a.printNote("%s %s", render.CoverageHeading, render.NoGaps)
		return
	}
	a.printNote("%s", render.CoverageHeading)
	for _, item := range render.DescribeCoverage(coverage, service.QuoteShellWord) {
		for _, line := range item.FormatLines() {
			a.printNote("  %s", line)
		}
	}
}
