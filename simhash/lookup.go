package simhash

import (
	"encoding/binary"
	"iter"
	"math/bits"
)

// A lookupLayout describes a lookup table, which finds the notebooks that share a band with a new one without reading
// every signature. The table is an array of little-endian 32-bit words, with one hash table per band:
//
//	the start offset of each bucket, and the end offset of the last
//	one entry per notebook: its index in the low bits, and a tag from the band's hash in the high bits
type lookupLayout struct {
	bucketCount, wordsPerBand int
	indexMask                 uint32
}

// entriesPerBucket is the mean bucket size, chosen so that a bucket occupies about one cache line.
const entriesPerBucket = 16

func newLookupLayout(notebookCount int) lookupLayout {
	buckets := notebookCount/entriesPerBucket + 1
	return lookupLayout{
		bucketCount:  buckets,
		wordsPerBand: buckets + 1 + notebookCount,
		indexMask:    1<<bits.Len(uint(notebookCount)) - 1,
	}
}

func (l lookupLayout) locateKey(key uint64) (bucket int, tag uint32) {
	hash := mixBits(key)
	return int(hash >> 32 * uint64(l.bucketCount) >> 32), uint32(hash) &^ l.indexMask
}

// BuildLookup returns the serialized lookup table of sigs. It is valid for any Finder with the same Params.Distance.
func (f *Finder) BuildLookup(sigs Signatures) []byte {
	layout := newLookupLayout(len(sigs.MinHashes))
	lookup := make([]byte, 0, 4*f.bands.count*layout.wordsPerBand)
	keys, words := make([]uint64, len(sigs.MinHashes)), make([]uint32, layout.wordsPerBand)
	starts, entries := words[:layout.bucketCount+1], words[layout.bucketCount+1:]
	for band := range f.bands.count {
		clear(starts)
		for doc, sig := range sigs.MinHashes {
			keys[doc] = f.bands.extractKey(sig, band)
		}
		for _, key := range keys {
			bucket, _ := layout.locateKey(key)
			starts[bucket]++
		}
		for i := 1; i < len(starts); i++ {
			starts[i] += starts[i-1]
		}
		for doc, key := range keys {
			bucket, tag := layout.locateKey(key)
			starts[bucket]--
			entries[starts[bucket]] = tag | uint32(doc)
		}
		for _, word := range words {
			lookup = binary.LittleEndian.AppendUint32(lookup, word)
		}
	}
	return lookup
}

// FindCandidates yields the index of each notebook in a lookup table that may be a clone of one in sigs, possibly more
// than once. The table has notebookCount notebooks, and readWord returns its word at index i.
func (f *Finder) FindCandidates(sigs Signatures, notebookCount int, readWord func(i int) int) iter.Seq[int] {
	return func(yield func(int) bool) {
		layout, visitedKeys := newLookupLayout(notebookCount), map[uint64]bool{}
		for band := range f.bands.count {
			clear(visitedKeys)
			starts := band * layout.wordsPerBand
			for doc, sig := range sigs.MinHashes {
				key := f.bands.extractKey(sig, band)
				if sigs.Digests[doc] == 0 || visitedKeys[key] {
					continue
				}
				visitedKeys[key] = true
				bucket, tag := layout.locateKey(key)
				for i, end := readWord(starts+bucket), readWord(starts+bucket+1); i < end; i++ {
					entry := uint32(readWord(starts + layout.bucketCount + 1 + i))
					if entry&^layout.indexMask == tag && !yield(int(entry&layout.indexMask)) {
						return
					}
				}
			}
		}
	}
}
