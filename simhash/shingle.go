package simhash

import (
	"math/bits"
	"slices"

	"nbscout/notebook"
)

// A Set contains the distinct 64-bit hashes of a notebook's shingles, in ascending order.
type Set []uint64

// ComputeShingles returns the set of all sequences of ngram tokens in the code of nb.
func ComputeShingles(nb *notebook.Notebook, ngram int) Set {
	s := shingler{ngram: ngram}
	return s.buildSet(s.shingleNotebook(nb))
}

// ComputeDistance returns 1 minus the Jaccard similarity of a and b, or 1 if either is empty.
func ComputeDistance(a, b Set) float64 {
	if len(a) == 0 || len(b) == 0 {
		return 1
	}
	shared := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		x, y := a[i], b[j]
		if x == y { // this branch is predictable, since most compared sets are similar
			shared++
			i++
			j++
			continue
		}
		_, less := bits.Sub64(x, y, 0)
		i += int(less)
		j += 1 - int(less)
	}
	return computeJaccardDistance(shared, len(a), len(b))
}

// computeJaccardDistance returns the distance between sets of sizes a and b whose intersection has size shared. It
// rounds only once, so that a pair at exactly 1/10 is a clone at distance 0.1.
func computeJaccardDistance(shared, a, b int) float64 {
	union := a + b - shared
	return float64(union-shared) / float64(union)
}

// A shingler converts notebooks to shingles, reusing its buffers. It is not safe for concurrent use.
type shingler struct {
	ngram    int
	frequent *vocabulary
	folded   []byte
	tokens   []uint64
	sorted   []uint64
	starts   []uint32
}

func (f *Finder) newShingler() *shingler {
	return &shingler{ngram: f.params.NGram, frequent: f.frequent}
}

// shingleDoc returns the shingles of notebook doc in text order, with duplicates. They are valid until the next call.
func (s *shingler) shingleDoc(c Corpus, doc int) (shingles []uint64, err error) {
	tokenize := func() error {
		s.folded = s.folded[:0]
		if err := c.Cells(doc, s.addCell); err != nil {
			return err
		}
		shingles = s.computeShingles()
		return nil
	}
	if isolator, ok := c.(Isolator); ok {
		err = isolator.Isolate(doc, tokenize)
	} else {
		err = tokenize()
	}
	return shingles, err
}

// shingleNotebook returns the shingles of nb in text order, with duplicates. They are valid until the next call.
func (s *shingler) shingleNotebook(nb *notebook.Notebook) []uint64 {
	s.folded = s.folded[:0]
	for i := range nb.Cells {
		s.addCell(nb.Cells[i].Lang, nb.Cells[i].Text)
	}
	return s.computeShingles()
}

// Odd multipliers for hashing, with evenly distributed bits.
const (
	goldenRatio64 = 0x9e3779b97f4a7c15
	mixMultiplier = 0xd6e8feb86659fd93
)

// mixBits is a bijection in which every bit of x affects every bit of the result.
func mixBits(x uint64) uint64 {
	x = (x ^ x>>32) * mixMultiplier
	x = (x ^ x>>32) * mixMultiplier
	return x ^ x>>32
}

func (s *shingler) addCell(lang, text string) {
	if lang != notebook.Markdown {
		_, text = notebook.SplitMagic(text)
		s.folded = appendFoldedText(s.folded, text)
	}
}

// computeShingles returns the shingles of the cells that were added, with a rolling polynomial hash over their tokens.
func (s *shingler) computeShingles() []uint64 {
	s.folded = append(s.folded, make([]byte, foldedPadding)...)
	s.tokens = appendTokens(s.tokens[:0], s.folded)
	tokens, n := s.tokens, s.ngram
	if len(tokens) < n {
		return nil
	}
	var window uint64
	leading := uint64(1) // the weight of a window's first token
	for _, t := range tokens[:n-1] {
		window = window*goldenRatio64 + t
		leading *= goldenRatio64
	}
	shingles := tokens[:len(tokens)-n+1]
	for i, first := range shingles {
		window = window*goldenRatio64 + tokens[i+n-1]
		shingles[i] = mixBits(window)
		window -= first * leading
	}
	if s.frequent != nil {
		return slices.DeleteFunc(shingles, func(h uint64) bool { return !s.frequent.contains(h) })
	}
	return shingles
}

// buildSet returns shingles as a newly allocated Set.
func (s *shingler) buildSet(shingles []uint64) Set {
	return slices.Clone(slices.Compact(s.sortHashes(shingles)))
}

// sortHashes returns hashes in ascending order, valid until the next call. Hashes are uniformly distributed, so a
// bucket sort on the high bits yields about one hash per bucket, and the input of the comparison sort is nearly sorted.
func (s *shingler) sortHashes(hashes []uint64) []uint64 {
	width := min(bits.Len(uint(len(hashes))), 20)
	shift := 64 - width
	s.starts = append(s.starts[:0], make([]uint32, 1<<width+1)...)
	s.sorted = slices.Grow(s.sorted[:0], len(hashes))[:len(hashes)]
	starts, sorted := s.starts, s.sorted
	for _, h := range hashes {
		starts[h>>shift]++
	}
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	for _, h := range hashes {
		starts[h>>shift]--
		sorted[starts[h>>shift]] = h
	}
	for i := 1; i < len(sorted); i++ {
		h := sorted[i]
		if h < sorted[i-1] {
			end := int(starts[h>>shift+1])
			slices.Sort(sorted[starts[h>>shift]:end])
			i = end - 1
		}
	}
	return sorted
}
