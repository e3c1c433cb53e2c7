package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"nbscout/home"
	"nbscout/notebook"
	"nbscout/service/sources"
	"nbscout/store"
)

// A corpus is the notebooks of a home. The peers index text extracted from it, so all search the same cell text.
type corpus struct {
	snap            *store.Snapshot
	notebooks       []store.Info
	bytes, distinct int      // the total and the deduplicated size of the cell text, in bytes
	vocabulary      []string // a sample of words, weighted by frequency
}

// cellSeparator prevents a peer's phrase or pattern from matching across two cells.
const cellSeparator = "\n\x1f\n"

func openSnapshot(homeDir string) (*store.Snapshot, error) {
	h, err := home.Open(homeDir)
	if err != nil {
		return nil, err
	}
	return sources.NewManager(h).OpenIndex()
}

func openCorpus(homeDir string, seed uint64) (*corpus, error) {
	snap, err := openSnapshot(homeDir)
	if err != nil {
		return nil, err
	}
	c := &corpus{snap: snap}
	c.notebooks, err = snap.ListNotebooks("")
	if err != nil {
		return nil, err
	}
	// Sort by address: modification times change with each checkout, and the sample must depend only on the seed.
	slices.SortFunc(c.notebooks, func(a, b store.Info) int { return a.Compare(b.Address) })
	rng, seen := rand.New(rand.NewPCG(seed, 0)), map[uint64]bool{}
	err = c.forEachNotebook(func(_ int, nb *notebook.Notebook) error {
		for _, cell := range nb.Cells {
			c.bytes += len(cell.Text)
			key := xxh3.HashString(cell.Text)
			if !seen[key] {
				seen[key], c.distinct = true, c.distinct+len(cell.Text)
			}
			if rng.IntN(len(c.notebooks)) < 2000 {
				c.vocabulary = append(c.vocabulary, pickRandomWord(rng, cell.Text)...)
			}
		}
		return nil
	})
	if err == nil && len(c.vocabulary) == 0 {
		err = fmt.Errorf("found no notebook with text in home %s", homeDir)
	}
	return c, err
}

// pickRandomWord returns a slice with one random word of text, or nil if text has no words.
func pickRandomWord(rng *rand.Rand, text string) []string {
	words := wordPattern.FindAllString(text, -1)
	if len(words) == 0 {
		return nil
	}
	const maxRuneCount = 24 // Japanese text has no spaces, so a match can be a whole sentence
	word := []rune(words[rng.IntN(len(words))])
	return []string{string(word[:min(len(word), maxRuneCount)])}
}

func (c *corpus) forEachNotebook(visit func(i int, nb *notebook.Notebook) error) error {
	for i, info := range c.notebooks {
		nb, err := c.snap.ReadNotebook(info.ID)
		if err != nil {
			return err
		}
		if err := visit(i, nb); err != nil {
			return err
		}
	}
	return nil
}

func getTextFilePath(dir string, i int) string {
	return filepath.Join(dir, fmt.Sprintf("%03d/%d", i/1000, i))
}

// extractText writes each notebook's titles and cells to a text file named by its index, and the paths to dir.list.
func (c *corpus) extractText(dir string) error {
	var paths []string
	err := c.forEachNotebook(func(i int, nb *notebook.Notebook) error {
		var text []byte
		for _, cell := range nb.Cells {
			if cell.Title != "" {
				text = append(append(text, cell.Title...), cellSeparator...)
			}
			text = append(append(text, cell.Text...), cellSeparator...)
		}
		paths = append(paths, nb.Path)
		text = bytes.ReplaceAll(text, []byte{0}, []byte{1}) // the peers skip files that contain a NUL
		return writeFile(getTextFilePath(dir, i), text)
	})
	return errors.Join(err, writeFile(dir+".list", []byte(strings.Join(paths, "\x00"))))
}

func writeFile(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return os.WriteFile(name, data, 0o600)
}
