package simhash

import (
	"context"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// SignatureSize is the number of bytes in a signature.
const SignatureSize = 256

// A Signature contains one byte from each of 256 MinHashes. The probability that two signatures are equal at a byte is
// the Jaccard similarity of their sets, plus 1/256 for collisions.
type Signature [SignatureSize]byte

// computeMinHash fills sig from shingles, which may have duplicates but must not be empty, and returns their non-zero
// digest.
//
// Classic MinHash hashes each shingle 256 times. This function hashes it once, into one of 256 bins, and each bin
// stores its minimum. A short notebook produces empty bins, and filling them from adjacent bins would correlate the
// bytes of a band and reduce recall. The shingles are therefore rehashed in further rounds until no bin is empty, which
// requires about 1,500 hashes for any short notebook.
func (sig *Signature) computeMinHash(shingles []uint64) (digest uint64) {
	const empty = math.MaxUint64
	var minimums [SignatureSize]uint64
	for i := range minimums {
		minimums[i] = empty
	}
	for _, h := range shingles {
		minimums[byte(h)] = min(minimums[byte(h)], h>>24)
		digest = (bits.RotateLeft64(digest, 23) ^ h) * goldenRatio64
	}
	for round, bin := uint64(1), 0; ; round++ {
		for bin < len(minimums) && minimums[bin] != empty {
			bin++
		}
		if bin == len(minimums) {
			break
		}
		for _, h := range shingles {
			h = mixBits(h + round*goldenRatio64)
			minimums[byte(h)] = min(minimums[byte(h)], round<<40|h>>24) // an earlier round takes precedence
		}
	}
	for i, h := range minimums {
		sig[i] = byte(h)
	}
	return max(digest, 1)
}

// countEqualBytes returns the number of indexes at which sig and other are equal, comparing 8 bytes at a time.
func (sig *Signature) countEqualBytes(other *Signature) int {
	var counters uint64 // 8 one-byte counters of differing bytes, each at most 32
	for i := 0; i < SignatureSize; i += 8 {
		x := binary.LittleEndian.Uint64(sig[i:]) ^ binary.LittleEndian.Uint64(other[i:])
		counters += maskNonZero(x) >> 7
	}
	counters = (counters + counters>>8) & 0x00ff00ff00ff00ff
	return SignatureSize - int(counters*0x0001000100010001>>48)
}

// Signatures are the per-notebook data that is stored instead of shingles. They depend on NGram and MinDocFreq, but not
// on Distance.
type Signatures struct {
	MinHashes []*Signature // the signatures; they are immutable, so they can be shared or memory-mapped
	Digests   []uint64     // the hash of each notebook's shingle sequence, or 0 if it has no shingles
}

// NewSignatures allocates Signatures for n notebooks.
func NewSignatures(n int) Signatures {
	return Signatures{MinHashes: make([]*Signature, n), Digests: make([]uint64, n)}
}

// SelectDocs returns the signatures of docs, indexed in that order. An element that is None yields a zero entry.
func (s Signatures) SelectDocs(docs []int32) Signatures {
	selected := NewSignatures(len(docs))
	for i, doc := range docs {
		if doc != None {
			selected.MinHashes[i], selected.Digests[i] = s.MinHashes[doc], s.Digests[doc]
		}
	}
	return selected
}

// Clone returns a copy that shares no memory with s.
func (s Signatures) Clone() Signatures {
	clone := Signatures{MinHashes: make([]*Signature, len(s.MinHashes)), Digests: slices.Clone(s.Digests)}
	copies := make([]Signature, len(s.MinHashes))
	for doc, sig := range s.MinHashes {
		copies[doc], clone.MinHashes[doc] = *sig, &copies[doc]
	}
	return clone
}

// ComputeSignatures returns the signatures of the whole corpus.
func (f *Finder) ComputeSignatures(ctx context.Context) (Signatures, error) {
	n := f.corpus.Len()
	sigs, docs := NewSignatures(n), make([]int32, n)
	for i := range docs {
		docs[i] = int32(i)
	}
	return sigs, f.signDocs(ctx, sigs, docs, &progressMeter{report: f.progress, total: n})
}

// signDocs computes the signatures of docs and stores them in sigs.
func (f *Finder) signDocs(ctx context.Context, sigs Signatures, docs []int32, progress *progressMeter) error {
	computed := make([]Signature, len(docs))
	return f.forEachIndex(ctx, len(docs), func(s *shingler, i int) error {
		doc := docs[i]
		shingles, err := s.shingleDoc(f.corpus, int(doc))
		sigs.MinHashes[doc] = &computed[i]
		if len(shingles) > 0 {
			sigs.Digests[doc] = computed[i].computeMinHash(shingles)
		}
		progress.addCompletedCount(1)
		return err
	})
}
