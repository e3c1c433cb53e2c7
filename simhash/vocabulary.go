package simhash

import (
	"context"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
)

// countingBatchSize is the approximate number of shingles counted per pass over the corpus: 64 MB, plus 64 MB for
// sorting.
const countingBatchSize = 8 << 20

// A vocabulary is a sorted set of shingles, with an index from their high bits to a start offset.
type vocabulary struct {
	shingles Set
	starts   []uint32
	shift    int
}

func newVocabulary(shingles Set) *vocabulary {
	width := bits.Len(uint(len(shingles) / 8))
	v := &vocabulary{shingles: shingles, starts: make([]uint32, 1<<width+1), shift: 64 - width}
	for _, h := range shingles {
		v.starts[h>>v.shift+1]++
	}
	for i := 1; i < len(v.starts); i++ {
		v.starts[i] += v.starts[i-1]
	}
	return v
}

func (v *vocabulary) contains(shingle uint64) bool {
	top := shingle >> v.shift
	return slices.Contains(v.shingles[v.starts[top]:v.starts[top+1]], shingle)
}

// findFrequentShingles finds the shingles that are in at least MinDocFreq notebooks. The counts are exact.
// To bound memory, each pass over the corpus counts one partition of the hash range, of about batchSize shingles.
func (f *Finder) findFrequentShingles(ctx context.Context, batchSize int) (*vocabulary, error) {
	n := f.corpus.Len()
	var total atomic.Int64
	err := f.forEachIndex(ctx, n, func(s *shingler, doc int) error {
		shingles, err := s.shingleDoc(f.corpus, doc)
		total.Add(int64(len(shingles)))
		return err
	})
	if err != nil {
		return nil, err
	}
	passCount := int(total.Load())/batchSize + 1
	progress := &progressMeter{report: f.progress, total: n * passCount}
	found := make([]uint64, 0, int(total.Load())/passCount)
	var frequent Set
	var sorter shingler
	var mu sync.Mutex
	for pass := range uint64(passCount) {
		found = found[:0]
		err := f.forEachIndex(ctx, n, func(s *shingler, doc int) error {
			shingles, err := s.shingleDoc(f.corpus, doc)
			isInOtherPass := func(h uint64) bool { return uint64(uint32(h))*uint64(passCount)>>32 != pass }
			shingles = slices.DeleteFunc(shingles, isInOtherPass)
			shingles = slices.Compact(s.sortHashes(shingles))
			progress.addCompletedCount(1)
			mu.Lock()
			defer mu.Unlock()
			found = append(found, shingles...)
			return err
		})
		if err != nil {
			return nil, err
		}
		frequent = appendRepeatedValues(frequent, sorter.sortHashes(found), f.params.MinDocFreq)
	}
	slices.Sort(frequent)
	return newVocabulary(frequent), nil
}

// appendRepeatedValues appends to dst each distinct value that occurs at least n times in sorted.
func appendRepeatedValues(dst, sorted []uint64, n int) []uint64 {
	for i := 0; i <= len(sorted)-n; i++ {
		h := sorted[i]
		if h == sorted[i+n-1] && (i == 0 || h != sorted[i-1]) {
			dst = append(dst, h)
		}
	}
	return dst
}
