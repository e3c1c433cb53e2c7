package main

import (
	"slices"
	"strings"
)

// compareDuckDB searches the Parquet export with SQL, which is the Notebook Discovery workflow.
func (b *bench) compareDuckDB() error {
	if !b.isInstalled("duckdb") {
		return nil
	}
	file := b.getWorkPath("index.parquet")
	export, err := b.newNbscoutCommand("export", "index", "--reveal", "--overwrite", file).measureUsage()
	if err != nil {
		return err
	}
	size, err := sumFileSizes(file)
	if err != nil {
		return err
	}
	b.addNote("`export index` wrote %s in %s, with %s of memory besides mapped files.", formatMegabytes(size),
		formatDurations(export.duration), formatMegabytes(export.anonymousRSS))
	word, err := b.findRareWord()
	if err != nil {
		return err
	}
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
	lowerWord := quote(strings.ToLower(word))
	ours := b.newNbscoutCommand("search", "-l", word)
	theirs := b.newProgram("duckdb", "-noheader", "-list", "-c",
		"SELECT DISTINCT nbPath FROM "+quote(file)+" WHERE contains(lower(cText), "+lowerWord+") OR contains(lower(cTitle), "+
			lowerWord+")")
	var found [2][]string
	for i, p := range []program{ours, theirs} {
		listing, err := p.captureOutput()
		if err != nil {
			return err
		}
		found[i] = slices.Compact(parseAddressListing(listing))
	}
	b.recordCheck("DuckDB", word, found[0], found[1])
	times := timeInterleaved(ours, theirs)
	b.printSingleComparison("`search -l` for a rare word", "DuckDB over our Parquet", times[0], times[1])
	return nil
}
