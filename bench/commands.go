package main

import "path"

// timeCommands times the commands that have no peer, with a warm page cache and with the home evicted from it.
func (b *bench) timeCommands() error {
	pair, err := b.findLargestPair()
	if err != nil {
		return err
	}
	word, err := b.findRareWord()
	if err != nil {
		return err
	}
	first, second := pair[0].String(), pair[1].String()
	// Close the snapshot first, since memory-mapped pages cannot be evicted from the page cache.
	if err := b.snap.Close(); err != nil {
		return err
	}
	for _, c := range []struct {
		name string
		args []string
	}{
		{"`search -l` for a rare word", []string{"search", "-l", word}},
		{"`search --limit 50 select`", []string{"search", "--limit", "50", "select"}},
		{"`search -c select`", []string{"search", "-c", "select"}},
		{"`search select`", []string{"search", "select"}},
		{"`search -l table:sales`", []string{"search", "-l", "table:sales"}},
		{"`status`", []string{"status"}},
		{"`show` of a large notebook", []string{"show", first}},
		{"`diff` of two large notebooks", []string{"diff", first, second}},
		{"`diff --stat` of their folders", []string{"diff", "--stat", path.Dir(first), path.Dir(second)}},
		{"`clones`", []string{"clones"}},
		{"`clones NOTEBOOK`", []string{"clones", first}},
		{"`uses`", []string{"uses"}},
		{"`uses sales`", []string{"uses", "sales"}},
		{"`deps NOTEBOOK --reverse`", []string{"deps", "--reverse", first}},
		{"`secrets`", []string{"secrets"}},
		{"`export similarity`", []string{"export", "similarity", "--overwrite", b.getWorkPath("similarity.parquet")}},
		{"`sync` with nothing changed", []string{"sync"}},
		{"`check`", []string{"check"}},
	} {
		p := b.newNbscoutCommand(c.args...)
		if _, err := p.captureOutput(); err != nil {
			return err
		}
		warm := timeInterleaved(p)[0]
		var cold samples
		for range 3 {
			if err := walkFiles(b.getWorkPath("home"), evictFromPageCache); err != nil {
				return err
			}
			cold = append(cold, p.measureDuration())
		}
		b.printRow("Command|Warm|Cold", c.name, formatDurations(warm), formatDurations(cold.computePercentile(50)))
	}
	b.snap, err = openSnapshot(b.getWorkPath("home"))
	return err
}
