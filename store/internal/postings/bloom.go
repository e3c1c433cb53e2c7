package postings

import (
	"math/bits"

	"nbscout/store/internal/bitset"
	"nbscout/store/internal/column"
)

// A long text contains most common trigrams, so it is a frequent false positive, and it is the most expensive to
// verify. It therefore has a Bloom filter of about one bit per byte, in which each 4-gram of the folded text sets the
// bit that locateBloomBit returns. About a third of the bits are set. A short text has no filter.

// MinBloomTextSize is the minimum length in bytes of a text with a Bloom filter.
const MinBloomTextSize = 768

// locateBloomBit returns the byte index and bit mask in filter for the first four bytes of gram.
func locateBloomBit(gram, filter []byte) (byteIndex uint64, mask byte) {
	bit := uint64(le.Uint32(gram)*goldenRatio) * uint64(8*len(filter)) >> 32
	return bit / 8, 1 << (bit % 8)
}

func newBloomFilters(texts []string) *column.TableBuilder {
	offsets := make([]uint32, len(texts)+1)
	for i, text := range texts {
		offsets[i+1] = offsets[i]
		if len(text) >= MinBloomTextSize {
			offsets[i+1] += uint32(len(text) / 8)
		}
	}
	return &column.TableBuilder{Offsets: column.AppendUint32s(nil, offsets...), Data: make([]byte, offsets[len(texts)])}
}

func fillBloomFilter(filter, folded []byte) {
	for ; len(filter) > 0 && len(folded) >= 4; folded = folded[1:] {
		byteIndex, mask := locateBloomBit(folded, filter)
		filter[byteIndex] |= mask
	}
}

// applyBloomFilter removes from texts those whose Bloom filter excludes s, until its budget is exhausted. Each filter
// probe costs one unit of budget, and each removed text adds the cost of the avoided read.
func (p *Index) applyBloomFilter(texts bitset.Set, s string, verificationCost VerificationCost) {
	const (
		maxNeedleLength = 32
		probesPerRead   = 8 // the number of probes that cost as much as one text read
		initialBudget   = 12
	)
	count := texts.Count()
	gain, budget := probesPerRead*verificationCost.estimateReads(count)/max(count, 1), initialBudget
	needle := []byte(s[:min(len(s), maxNeedleLength)])
	for i := 0; i < len(texts) && budget > 0 && gain > 1; i++ {
		for word := texts[i]; word != 0; word &= word - 1 {
			bit := bits.TrailingZeros64(word)
			filter := p.bloomFilters.Bytes(64*i + bit)
			if len(filter) == 0 {
				continue
			}
			// This loop is branchless, so that the cache misses of several texts overlap.
			var missing uint64
			for rest := needle; len(rest) >= 4; rest = rest[1:] {
				byteIndex, mask := locateBloomBit(rest, filter)
				missing |= uint64(mask &^ filter[byteIndex])
			}
			missing = -missing >> 63
			texts[i] &^= missing << bit
			budget += gain*int(missing) - 1
		}
	}
}
