// Package simhash finds near-duplicate notebooks. It is independent of storage.
//
// A notebook is represented by its set of shingles, and two notebooks are clones when the Jaccard distance of their
// sets is at most Params.Distance. Comparing every pair is quadratic, and the sets of a large index do not fit in
// memory. So each notebook is reduced to a 256-byte MinHash signature (signature.go), and there are two steps:
//
//  1. LSH on the signatures generates candidate pairs (bands.go), which partition the notebooks into connected
//     components.
//  2. For one component at a time, the sets are rebuilt from the text and each candidate pair's exact distance is
//     computed (component.go). The verified pairs form families. Only the sets in use are in memory.
//
// Both steps skip a pair that is already connected (union_find.go), so 10,000 copies need 10,000 comparisons.
// Whether a pair is a clone depends only on its two notebooks, so an incremental update equals a full build.
package simhash

import (
	"context"
	"fmt"
	"iter"
	"runtime"
	"sync/atomic"

	"nbscout/internal/parallel"
)

// MaxNGram is the maximum token count of a shingle. Much longer shingles could only match whole cells.
const MaxNGram = 100

// Params define when two notebooks are clones.
type Params struct {
	Distance   float64 // the maximum Jaccard distance of a clone pair
	NGram      int     // the number of tokens per shingle
	MinDocFreq int     // the minimum number of notebooks that must contain a shingle for it to be retained
}

// Defaults are the Params of the families that an index stores.
var Defaults = Params{Distance: 0.25, NGram: 5, MinDocFreq: 1}

// Validate returns an error if a field of p is out of range.
func (p Params) Validate() error {
	switch {
	case !(p.Distance >= 0 && p.Distance <= 1):
		return fmt.Errorf("distance %v is out of range: must be between 0 (identical) and 1 (disjoint)", p.Distance)
	case p.NGram < 1 || p.NGram > MaxNGram:
		return fmt.Errorf("ngram %d is out of range: must be between 1 and %d", p.NGram, MaxNGram)
	case p.MinDocFreq < 1:
		return fmt.Errorf("min-doc-freq %d is out of range: must be at least 1", p.MinDocFreq)
	}
	return nil
}

// A Corpus is a sequence of notebooks indexed from 0. Its methods are called concurrently.
type Corpus interface {
	Len() int
	// Cells calls visit for each cell of notebook doc, in order. visit does not retain the strings.
	Cells(doc int, visit func(lang, text string)) error
	// Name returns a unique name that is independent of doc's index. It determines sampling and breaks ties.
	Name(doc int) (string, error)
}

// An Isolator is a Corpus that wraps the tokenisation of each notebook, including every call of Cells.
type Isolator interface {
	// Isolate calls tokenize. If it recovers a panic and returns nil, notebook doc is treated as empty.
	Isolate(doc int, tokenize func() error) error
}

// A Finder compares the notebooks of one Corpus with fixed Params.
type Finder struct {
	corpus   Corpus
	params   Params
	bands    bands
	frequent *vocabulary // the shingles that satisfy MinDocFreq, or nil to retain every shingle
	progress func(done, total int)
	// comparisonCount is the number of candidate pairs verified, so that tests can assert on work instead of time.
	comparisonCount atomic.Int64
}

// NewFinder returns a Finder for c. If p.MinDocFreq is above 1, it reads every notebook. If progress is not nil,
// long-running methods call it, never concurrently.
func NewFinder(ctx context.Context, c Corpus, p Params, progress func(done, total int)) (*Finder, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	f := &Finder{corpus: c, params: p, bands: chooseBands(p.Distance), progress: progress}
	if p.MinDocFreq > 1 {
		frequent, err := f.findFrequentShingles(ctx, countingBatchSize)
		if err != nil {
			return nil, err
		}
		f.frequent = frequent
	}
	return f, nil
}

// maxWorkers bounds the total memory of the workers' buffers.
const maxWorkers = 8

func getWorkerCount() int { return min(runtime.GOMAXPROCS(0), maxWorkers) }

// forEachIndex calls do in parallel for each index below count. Each worker has its own shingler.
func (f *Finder) forEachIndex(ctx context.Context, count int, do func(s *shingler, index int) error) error {
	return parallel.RunWorkers(ctx, count, getWorkerCount(), func(indexes iter.Seq[int]) error {
		s := f.newShingler()
		for index := range indexes {
			if err := do(s, index); err != nil {
				return err
			}
		}
		return nil
	})
}
