package simhash

import (
	"context"
	"encoding/binary"
	"math"
	"math/bits"
)

// maxMissRate is the false-negative probability for a pair at exactly the requested distance. It applies separately to
// the band test and to the minAgreement test. The probability is much lower at a smaller distance.
const maxMissRate = 2e-5

// bands are the LSH parameters. A pair is a candidate if its signatures are equal in one band of rows bytes and have at
// least minAgreement equal bytes. At distance 0.25 there are 40 bands of 5 bytes. If rows is 0, there is one empty
// band, which all notebooks share.
type bands struct {
	rows, count  int
	minAgreement int
}

// chooseBands returns the longest bands that satisfy maxMissRate, since they generate the fewest false positives.
func chooseBands(distance float64) bands {
	similarity := 1 - distance
	b := bands{count: 1, minAgreement: computeMinAgreement(similarity)}
	for rows := 8; rows >= 2 && similarity > 0; rows-- { // one-byte bands would match every pair
		count := math.Ceil(math.Log(maxMissRate) / math.Log1p(-math.Pow(similarity, float64(rows))))
		if count <= float64(SignatureSize/rows) {
			b.rows, b.count = rows, max(int(count), 1)
			break
		}
	}
	return b
}

// computeMinAgreement returns the number of equal bytes that a pair with this similarity reaches with probability
// 1-maxMissRate.
func computeMinAgreement(similarity float64) int {
	cumulativeProbability, combinations := 0.0, 1.0
	for k := range SignatureSize {
		probability := combinations * math.Pow(similarity, float64(k)) *
			math.Pow(1-similarity, float64(SignatureSize-k))
		cumulativeProbability += probability
		if cumulativeProbability > maxMissRate {
			return k
		}
		combinations *= float64(SignatureSize-k) / float64(k+1)
	}
	return SignatureSize
}

// extractKey returns the bytes of one band.
func (b bands) extractKey(sig *Signature, band int) uint64 {
	start := band * b.rows
	offset := min(start, SignatureSize-8)
	return binary.LittleEndian.Uint64(sig[offset:]) >> (8 * (start - offset)) & (1<<(8*b.rows) - 1)
}

// findFirstSharedBand returns the first band in which x and y are equal, or b.count.
func (b bands) findFirstSharedBand(x, y *Signature) int {
	for band := range b.count {
		if b.extractKey(x, band) == b.extractKey(y, band) {
			return band
		}
	}
	return b.count
}

func (b bands) isCandidatePair(x, y *Signature) bool {
	return x.countEqualBytes(y) >= b.minAgreement && b.findFirstSharedBand(x, y) < b.count
}

// joinCandidates calls visit once for each candidate pair of indexes into sigs that is not yet connected in components.
// The first settledCount signatures are not compared with each other. It stops if visit returns false.
func (b bands) joinCandidates(
	ctx context.Context, sigs []*Signature, settledCount int, components unionFind, visit func(x, y int32) bool,
) error {
	width := bits.Len(uint(len(sigs))) + 1
	heads := make([]int32, 1<<width)
	keys := make([]uint64, len(sigs))
	var buckets linkedLists
	for band := range b.count {
		clear(heads)
		buckets.reset()
		for x, sig := range sigs {
			keys[x] = b.extractKey(sig, band)
		}
		for x, key := range keys {
			slot := key * goldenRatio64 >> (64 - width)
			for heads[slot] != 0 && keys[buckets.getFirstMember(heads[slot])] != key {
				slot = (slot + 1) & (1<<width - 1)
			}
			if x >= settledCount && heads[slot] != 0 {
				for y := range buckets.iterateUnconnectedMembers(heads[slot], int32(x), components) {
					if sigs[x].countEqualBytes(sigs[y]) < b.minAgreement || b.findFirstSharedBand(sigs[x], sigs[y]) != band {
						continue
					}
					if !visit(int32(x), y) {
						return nil
					}
				}
				if x%64 == 0 && ctx.Err() != nil {
					break
				}
			}
			heads[slot] = buckets.push(heads[slot], int32(x))
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// A bandFilter is a Bloom filter that tests whether a signature shares a band with any added signature. It has false
// positives but no false negatives.
type bandFilter struct {
	bands
	shift  int
	bitmap []uint64
}

func (b bands) newBandFilter(signatureCount int) bandFilter {
	width := min(bits.Len(uint(signatureCount*b.count*b.count))+6, 26)
	return bandFilter{bands: b, shift: 64 - width, bitmap: make([]uint64, 1<<(width-6))}
}

func (s *bandFilter) computeBitIndex(sig *Signature, band int) uint64 {
	return (s.extractKey(sig, band) + uint64(band)*mixMultiplier) * goldenRatio64 >> s.shift
}

func (s *bandFilter) add(sig *Signature) {
	for band := range s.count {
		bit := s.computeBitIndex(sig, band)
		s.bitmap[bit/64] |= 1 << (bit % 64)
	}
}

func (s *bandFilter) mayShareBand(sig *Signature) bool {
	for band := range s.count {
		bit := s.computeBitIndex(sig, band)
		if s.bitmap[bit/64]>>(bit%64)&1 != 0 {
			return true
		}
	}
	return false
}
