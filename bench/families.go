package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"nbscout/notebook"
	"nbscout/store"
	"nbscout/store/clones"
)

//go:embed families.py
var datasketchScript string

var leadingMagic = regexp.MustCompile(`\A%\S+`)

// compareFamilies times the family build. For datasketch it excludes reading the code, verifying the candidate
// pairs and joining them.
func (b *bench) compareFamilies() error {
	if _, err := b.newProgram("python3", "-c", "import datasketch").captureOutput(); err != nil {
		b.addNote("python3 cannot import datasketch, so it was skipped.")
		return nil //nolint:nilerr // the missing peer is reported by addNote
	}
	var code bytes.Buffer
	err := b.forEachNotebook(func(_ int, nb *notebook.Notebook) error {
		var cells []string
		for _, cell := range nb.Cells {
			if cell.Lang != notebook.Markdown {
				cells = append(cells, leadingMagic.ReplaceAllString(cell.Text, ""))
			}
		}
		return json.NewEncoder(&code).Encode(strings.Join(cells, "\n"))
	})
	if err == nil {
		err = writeFile(b.getWorkPath("code.jsonl"), code.Bytes())
	}
	if err != nil {
		return err
	}
	var ours samples
	for range 3 {
		duration, err := timeCall(func() error {
			_, err := clones.NewReader(b.snap).BuildFamilies(b.ctx)
			return err
		})
		if err != nil {
			return err
		}
		ours = append(ours, duration)
	}
	out, err := b.newProgram("python3", "-c", datasketchScript, b.getWorkPath("code.jsonl")).captureOutput()
	if err != nil {
		return err
	}
	lines := strings.Split(strings.TrimSpace(out), "\n")
	theirs, err := time.ParseDuration(lines[0] + "s")
	if err != nil {
		return err
	}
	b.printSingleComparison("Families from scratch", "datasketch", ours.computePercentile(50), theirs)
	return b.comparePairs(lines[1:])
}

func (b *bench) comparePairs(lines []string) error {
	proposed, indexByID := map[string]bool{}, map[store.ID]int{}
	for _, line := range lines {
		proposed[line] = true
	}
	for i, info := range b.notebooks {
		indexByID[info.ID] = i
	}
	pairCount, sharedCount := 0, 0
	for pair, err := range clones.NewReader(b.snap).ListPairs(b.ctx, clones.DefaultOptions()) {
		if err != nil {
			return err
		}
		i, j := indexByID[pair.A.ID], indexByID[pair.B.ID]
		pairCount++
		if proposed[fmt.Sprint(min(i, j), max(i, j))] {
			sharedCount++
		}
	}
	b.addNote("nbscout found %d pairs of clones, each measured exactly. datasketch proposed %d of them, and %d others.",
		pairCount, sharedCount, len(lines)-sharedCount)
	return nil
}
