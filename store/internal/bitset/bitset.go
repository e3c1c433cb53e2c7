// Package bitset is a fixed-size set of small integers, with atomic operations and two stored encodings.
package bitset

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
	"sync/atomic"
)

// A Set is a set of non-negative integers below a fixed size.
// Goroutines that share a Set may call only Has and the methods whose names end in Atomic.
type Set []uint64

// New returns an empty set with capacity for the integers below size.
func New(size int) Set { return make(Set, (size+63)/64) }

// Has reports whether i is a member of s.
func (s Set) Has(i int) bool { return atomic.LoadUint64(&s[i>>6])>>(i&63)&1 != 0 }

// Add inserts i into s.
func (s Set) Add(i int) { s[i>>6] |= 1 << (i & 63) }

// Remove deletes i from s.
func (s Set) Remove(i int) { s[i>>6] &^= 1 << (i & 63) }

// AddAtomic inserts i into s atomically.
func (s Set) AddAtomic(i int) { atomic.OrUint64(&s[i>>6], 1<<(i&63)) }

// AddAllAtomic inserts members, which must be in ascending order, with one atomic operation per word.
func (s Set) AddAllAtomic(members []int) {
	var word uint64
	for k, i := range members {
		word |= 1 << (i & 63)
		if k+1 == len(members) || members[k+1]>>6 != i>>6 {
			atomic.OrUint64(&s[i>>6], word)
			word = 0
		}
	}
}

// RemoveAtomic deletes i from s atomically.
func (s Set) RemoveAtomic(i int) { atomic.AndUint64(&s[i>>6], ^(1 << (i & 63))) }

// Intersect removes the members that are not in other. other must have the same size.
func (s Set) Intersect(other Set) {
	for i, word := range other {
		s[i] &= word
	}
}

// Union adds the members of other, whose capacity must not exceed that of s.
func (s Set) Union(other Set) {
	for i, word := range other {
		s[i] |= word
	}
}

// Count returns the number of members.
func (s Set) Count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// FindNext returns the smallest member greater than or equal to i, or a value beyond the capacity if there is none.
func (s Set) FindNext(i int) int {
	for ; i>>6 < len(s); i = i&^63 + 64 {
		word := s[i>>6] >> (i & 63)
		if word != 0 {
			return i + bits.TrailingZeros64(word)
		}
	}
	return i
}

// All yields the members in ascending order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i<<6 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// AppendBytes appends the set to dst as little-endian 64-bit words.
func (s Set) AppendBytes(dst []byte) []byte {
	for _, word := range s {
		dst = binary.LittleEndian.AppendUint64(dst, word)
	}
	return dst
}

// UnionBytes adds the members of encoded, which is the output of AppendBytes.
func (s Set) UnionBytes(encoded []byte) {
	for i := range min(len(s), len(encoded)/8) {
		s[i] |= binary.LittleEndian.Uint64(encoded[8*i:])
	}
}

// UnionGaps adds the members of the gap-encoded list gaps that are within the set's capacity.
func (s Set) UnionGaps(gaps []byte) {
	member := -1
	for i := 0; i < len(gaps); i++ {
		gap := int(gaps[i])
		if gap >= 0x80 {
			gap &= 0x7f
			for shift := 7; gaps[i] >= 0x80; shift += 7 {
				i++
				gap |= int(gaps[i]&0x7f) << shift
			}
		}
		member += gap
		if uint(member>>6) >= uint(len(s)) {
			return
		}
		s.Add(member)
	}
}

// Subtract returns a new set of the members of set that are not in other.
func Subtract(set, other Set) Set {
	difference := slices.Clone(set)
	for i, word := range other {
		difference[i] &^= word
	}
	return difference
}
