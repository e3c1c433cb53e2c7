// Package postings is the trigram index of a list of texts: its columns, how they are built, and how they are queried.
package postings

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sort"

	"nbscout/store/internal/bitset"
	"nbscout/store/internal/column"
	"nbscout/store/match"
)

// The postings map each trigram of folded text (match.FoldCase) to the texts that contain it. They store no positions:
// the median cell is under 200 bytes, so verifying a candidate is cheaper than reading positions.
//
// A posting list is stored as a bitmap over all texts if that is no larger than its gap encoding; the list's length
// identifies the encoding. Gaps are varint deltas between members, starting from -1: 4, 9, 10 is 05 05 01.
//
// Each text is followed by two padding bytes, so every byte starts a trigram, and the texts that contain a shorter
// string are the union of the lists whose trigrams have that prefix. An expensive union is precomputed, and stored
// under the prefix padded with wildcard. Neither byte value occurs in UTF-8.
const (
	padding  = 0xfe
	wildcard = 0xff
)

// An Index indexes a list of texts in valid UTF-8: a segment's cell texts, or its paths. The column NAME.grams
// has the sorted three-byte keys, the table NAME.lists a list for each, and the table NAME.sieves a Bloom filter for
// each text (bloom.go). A textCount parameter restricts a result to the first textCount texts.
type Index struct {
	grams               *column.Column
	lists, bloomFilters column.Table
}

// Open returns the index in the columns of set whose names start with name.
func Open(set *column.Set, name string) *Index {
	return &Index{
		grams:        set.Column(name + ".grams"),
		lists:        set.Table(name + ".lists"),
		bloomFilters: set.Table(name + ".sieves"),
	}
}

func (p *Index) countTexts() int { return p.bloomFilters.Len() }

// A GapList builds a gap-encoded posting list.
type GapList struct {
	Gaps []byte
	next uint32 // the last member plus 1
}

// Add appends member, unless it equals the last member. Members must be added in ascending order.
func (l *GapList) Add(member uint32) {
	gap := member + 1 - l.next
	if gap != 0 {
		l.Gaps, l.next = binary.AppendUvarint(l.Gaps, uint64(gap)), member+1
	}
}

// computeGramRange returns the least and the greatest gram that start with s, which has one to three bytes.
func computeGramRange(s string) (lo, hi int) {
	for _, c := range []byte(s) {
		lo = lo<<8 | int(c)
	}
	freeBits := 8 * (3 - len(s))
	return lo << freeBits, (lo+1)<<freeBits - 1
}

// findGram returns the index of the first stored trigram that is greater than or equal to gram.
func (p *Index) findGram(gram int) int {
	return sort.Search(p.grams.Len()/4, func(i int) bool { return p.grams.Uint32(i) >= gram })
}

// HasPrefix reports whether any gram starts with s, which has one to three bytes.
func (p *Index) HasPrefix(s string) bool {
	lo, hi := computeGramRange(s)
	first := p.findGram(lo)
	return 4*first < p.grams.Len() && p.grams.Uint32(first) <= hi
}

// FindContainingTexts returns exactly the texts whose folded form contains s, which has one to three bytes.
func (p *Index) FindContainingTexts(s string, textCount int) bitset.Set {
	lo, hi := computeGramRange(s)
	first, end := p.findGram(lo), p.findGram(hi+1)
	if end > first && p.grams.Uint32(end-1) == hi {
		first = end - 1
	}
	texts := bitset.New(textCount)
	for i := first; i < end; i++ {
		p.unionList(texts, p.getList(i))
	}
	return texts
}

// A gramList is the byte range of a trigram's posting list in the lists column.
type gramList struct{ lo, hi int }

func (p *Index) getList(i int) gramList {
	lo, hi := p.lists.Offsets.ReadOffsetRange(i)
	return gramList{lo, hi}
}

// isBitmap reports whether a list of size bytes is a bitmap.
func (p *Index) isBitmap(size int) bool { return size == 8*((p.countTexts()+63)/64) }

// unionList adds to texts the members of list that are within its capacity.
func (p *Index) unionList(texts bitset.Set, list gramList) {
	if p.isBitmap(list.hi - list.lo) {
		texts.UnionBytes(p.lists.Data.Slice(list.lo, list.lo+8*len(texts)))
		return
	}
	// A gap's value is at least its encoded length, so this bound includes the first gap that exceeds the capacity of
	// texts.
	texts.UnionGaps(p.lists.Data.Slice(list.lo, min(list.hi, list.lo+64*len(texts)+binary.MaxVarintLen32)))
}

// findLists returns the lists of every gram of s, shortest first, or nil if one of the trigrams occurs in no text.
func (p *Index) findLists(s string) []gramList {
	const maxListCount = 48 // for a long s, a sample of its trigrams is as selective as the full set
	lists := make([]gramList, 0, min(len(s), maxListCount))
	for offset := 0; offset+3 <= len(s); offset += 1 + len(s)/maxListCount {
		gram, _ := computeGramRange(s[offset : offset+3])
		i := p.findGram(gram)
		if 4*i == p.grams.Len() || p.grams.Uint32(i) != gram {
			return nil
		}
		lists = append(lists, p.getList(i))
	}
	slices.SortFunc(lists, func(a, b gramList) int {
		return cmp.Or(cmp.Compare(a.hi-a.lo, b.hi-b.lo), cmp.Compare(a.lo, b.lo))
	})
	return slices.Compact(lists)
}

// MayMatch reports whether the grams in required are present. It reads no list and allocates no set.
func (p *Index) MayMatch(required match.RequiredLiterals) bool {
	switch {
	case len(required.Text) > 3 && p.findLists(required.Text) == nil:
		return false
	case required.Text != "" && len(required.Text) <= 3 && !p.HasPrefix(required.Text):
		return false
	}
	return !slices.ContainsFunc(required.All, func(part match.RequiredLiterals) bool { return !p.MayMatch(part) }) &&
		(len(required.Any) == 0 || slices.ContainsFunc(required.Any, p.MayMatch))
}

// A VerificationCost models the cost of verifying candidates, in text reads: Fraction per candidate, up to Limit.
type VerificationCost struct {
	Fraction float64
	Limit    int
}

// VerifyAll is the cost of a search that reads every candidate.
var VerifyAll = VerificationCost{Fraction: 1, Limit: math.MaxInt}

func (c VerificationCost) estimateReads(candidateCount int) int {
	return min(int(math.Ceil(c.Fraction*float64(candidateCount))), c.Limit)
}

// FindCandidates returns a superset of the texts that satisfy required. It skips posting lists that cost more to decode
// than the reads that they avoid, as estimated by verificationCost.
func (p *Index) FindCandidates(
	required match.RequiredLiterals, textCount int, verificationCost VerificationCost,
) bitset.Set {
	var texts bitset.Set
	intersect := func(other bitset.Set) {
		if texts == nil {
			texts = other
		} else {
			texts.Intersect(other)
		}
	}
	switch {
	case len(required.Text) > 3:
		intersect(p.intersectLists(p.findLists(required.Text), textCount, verificationCost))
		p.applyBloomFilter(texts, required.Text, verificationCost)
	case required.Text != "":
		intersect(p.FindContainingTexts(required.Text, textCount))
	}
	for _, part := range required.All {
		intersect(p.FindCandidates(part, textCount, verificationCost))
		if !slices.ContainsFunc(texts, func(word uint64) bool { return word != 0 }) {
			return texts
		}
	}
	if len(required.Any) > 0 {
		union := bitset.New(textCount)
		for _, part := range required.Any {
			union.Union(p.FindCandidates(part, textCount, verificationCost))
		}
		intersect(union)
	}
	if texts == nil {
		texts = bitset.New(textCount)
		for i := range texts {
			texts[i] = ^uint64(0)
		}
		texts[len(texts)-1] >>= -textCount & 63
	}
	return texts
}

func (p *Index) intersectLists(lists []gramList, textCount int, verificationCost VerificationCost) bitset.Set {
	// Verifying a candidate costs as much as decoding about 200 gaps, and an additional list removes only a fraction of
	// the candidates.
	const maxGapsPerCandidate = 40
	texts, other := bitset.New(textCount), bitset.Set(nil)
	candidateCount := 0
	for i, list := range lists {
		size := list.hi - list.lo
		cost := size * textCount / p.countTexts()
		if p.isBitmap(size) {
			cost = len(texts) / 2
		}
		if i > 0 && cost > verificationCost.estimateReads(candidateCount)*maxGapsPerCandidate {
			continue
		}
		if i == 0 {
			p.unionList(texts, list)
			candidateCount = texts.Count()
			continue
		}
		if other == nil {
			other = bitset.New(textCount)
		}
		p.unionList(other, list)
		candidateCount = 0
		for j, word := range other {
			texts[j], other[j] = texts[j]&word, 0
			candidateCount += bits.OnesCount64(texts[j])
		}
	}
	return texts
}

var le = binary.LittleEndian
