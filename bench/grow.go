package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"nbscout/notebook"
	"nbscout/notebook/format"
)

// distinctFraction is the fraction of cell text that is distinct in real workspaces.
const distinctFraction = 0.45

var wordPattern = regexp.MustCompile(`[\pL\pN_]{3,}`)

var sourceExtensions = map[string]string{
	notebook.Python: ".py", notebook.Scala: ".scala", notebook.SQL: ".sql", notebook.R: ".r",
}

// A mutator edits copies of notebooks so that the distinct fraction of their total text stays near distinctFraction.
type mutator struct {
	rng             *rand.Rand
	seen            map[uint64]bool
	total, distinct int
}

// growCorpus writes count notebooks into dir: repeated copies of the corpus, each a separately edited workspace.
func growCorpus(c *corpus, dir string, count int, seed uint64) error {
	m := &mutator{rng: rand.New(rand.NewPCG(seed, 1)), seen: map[uint64]bool{}}
	newest := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for i := range count {
		nb, err := c.snap.ReadNotebook(c.notebooks[i%len(c.notebooks)].ID)
		if err != nil {
			return err
		}
		m.mutateNotebook(nb, c.vocabulary)
		formatName, ext := "ipynb", ".ipynb"
		if sourceExt, ok := sourceExtensions[nb.Lang]; ok {
			formatName, ext = "source", sourceExt
		}
		var file bytes.Buffer
		if _, err := format.Write(&file, nb, formatName); err != nil {
			return err
		}
		name := filepath.Join(dir, fmt.Sprintf("workspace%02d", i/len(c.notebooks)), filepath.Clean(nb.Path))
		if filepath.Ext(name) != ext {
			name += ext
		}
		if err := writeFile(name, file.Bytes()); err != nil {
			return err
		}
		modified := newest.Add(-time.Duration(m.rng.Int64N(int64(5 * 365 * 24 * time.Hour))))
		if err := os.Chtimes(name, modified, modified); err != nil {
			return err
		}
	}
	return nil
}

// mutateNotebook mutates some cells of nb. The rate is random per notebook, so only some copies remain clones.
func (m *mutator) mutateNotebook(nb *notebook.Notebook, words []string) {
	editRate := m.rng.Float64() * distinctFraction
	if float64(m.distinct) < distinctFraction*float64(m.total) {
		editRate += distinctFraction
	}
	wordFraction := 0.3 * editRate * m.rng.Float64()
	for i := range nb.Cells {
		c := &nb.Cells[i]
		if m.seen[xxh3.HashString(c.Text)] && m.rng.Float64() < editRate {
			c.Text = m.replaceWords(c.Text, wordFraction, words)
		}
		key := xxh3.HashString(c.Text)
		if !m.seen[key] {
			m.seen[key], m.distinct = true, m.distinct+len(c.Text)
		}
		m.total += len(c.Text)
	}
}

// replaceWords replaces fraction of the words in text, and at least one, by random elements of words, some with a
// numeric suffix. It keeps a leading magic.
func (m *mutator) replaceWords(text string, fraction float64, words []string) string {
	spans := slices.DeleteFunc(wordPattern.FindAllStringIndex(text, -1), func(span []int) bool { return span[0] <= 1 })
	if len(spans) == 0 {
		return text
	}
	var out []byte
	offset, forcedIndex := 0, m.rng.IntN(len(spans))
	for i, span := range spans {
		if i != forcedIndex && m.rng.Float64() >= fraction {
			continue
		}
		out = append(out, text[offset:span[0]]...)
		out = append(out, words[m.rng.IntN(len(words))]...)
		offset = span[1]
		if m.rng.IntN(4) == 0 {
			out = fmt.Appendf(out, "_%d", m.rng.IntN(1000))
		}
	}
	return string(out) + text[offset:]
}
