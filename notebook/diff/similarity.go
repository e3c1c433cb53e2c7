package diff

import (
	"cmp"
	"math"
	"slices"
	"unicode"
	"unicode/utf8"
)

// A score is the cosine similarity of two feature sets, in percent. Unlike Jaccard similarity, it stays high when one
// set is a subset of the other, as for a split cell or a stub and its solution.
type score = uint8

const identicalScore score = 100

// extractFeatures returns the sorted, distinct hashes of the word unigrams and bigrams of texts. With unigrams alone,
// any two English paragraphs would score high.
func extractFeatures(texts ...string) []uint32 {
	size := 0
	for _, text := range texts {
		size += len(text)
	}
	set := make([]uint32, 0, size/3+2)
	for _, text := range texts {
		var previous uint32
		for text != "" {
			n, word := scanToken(text)
			if word {
				h := hashCaseFolded(text[:n])
				set = append(set, h)
				if previous != 0 {
					set = append(set, previous*0x9e3779b1+h)
				}
				previous = h
			}
			text = text[n:]
		}
	}
	return sortAndDeduplicate(set)
}

func sortAndDeduplicate(set []uint32) []uint32 {
	slices.Sort(set)
	return slices.Compact(set)
}

// hashCaseFolded returns the FNV-1a hash of word, ignoring ASCII case.
func hashCaseFolded(word string) uint32 {
	h := uint32(2166136261)
	for i := range len(word) {
		h = (h ^ uint32(word[i]|0x20)) * 16777619
	}
	return h
}

// scanToken returns the byte length of the word, or else the single character, at the start of s. Chinese and Japanese
// have no spaces, so each of their characters is a word.
func scanToken(s string) (n int, word bool) {
	for n < len(s) {
		c := s[n]
		if 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' {
			n++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[n:])
		letter := r >= utf8.RuneSelf && unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
		if letter && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) {
			n += size
			continue
		}
		if n == 0 {
			return size, letter
		}
		break
	}
	return n, true
}

func computeCosine(shared, sizeA, sizeB int) score {
	if shared == 0 {
		return 0
	}
	return score(float64(shared) * float64(identicalScore) / math.Sqrt(float64(sizeA)*float64(sizeB)))
}

// computeSimilarity scores two sorted sets.
func computeSimilarity(a, b []uint32) score {
	shared := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] < b[j]:
			i++
		case a[i] > b[j]:
			j++
		default:
			shared, i, j = shared+1, i+1, j+1
		}
	}
	return computeCosine(shared, len(a), len(b))
}

// maxSharedFeatures bounds the counter increments in computeSimilarities, to about 100 ms.
const maxSharedFeatures = 60_000_000

// computeSimilarities calls report with the score of each set of a and each set of b that share a feature, row by row.
// Beyond maxSharedFeatures it omits the most frequent features, which are the least discriminating.
func computeSimilarities(a, b [][]uint32, report func(i, j int, s score)) {
	inA, inB := buildPostings(a), buildPostings(b)
	type feature struct{ a, b []uint64 }
	var both []feature
	work := 0
	for len(inA) > 0 && len(inB) > 0 {
		h := min(inA[0], inB[0]) >> 32
		var f feature
		f.a, inA = cutFeature(inA, h)
		f.b, inB = cutFeature(inB, h)
		cost := len(f.a) * len(f.b)
		if cost > 0 {
			both, work = append(both, f), work+cost
		}
	}
	omittedA, omittedB := make([]int, len(a)), make([]int, len(b))
	if work > maxSharedFeatures {
		slices.SortStableFunc(both, func(f, g feature) int { return cmp.Compare(len(g.a)*len(g.b), len(f.a)*len(f.b)) })
		for ; work > maxSharedFeatures; both = both[1:] {
			work -= len(both[0].a) * len(both[0].b)
			countPostings(omittedA, both[0].a)
			countPostings(omittedB, both[0].b)
		}
	}
	byRow := make([][]int32, len(a))
	for k, f := range both {
		for _, posting := range f.a {
			byRow[uint32(posting)] = append(byRow[uint32(posting)], int32(k))
		}
	}
	shared := make([]int, len(b))
	for i, row := range byRow {
		for _, k := range row {
			countPostings(shared, both[k].b)
		}
		for j, n := range shared {
			if n > 0 {
				report(i, j, computeCosine(n, len(a[i])-omittedA[i], len(b[j])-omittedB[j]))
				shared[j] = 0
			}
		}
	}
}

// buildPostings returns feature<<32 | setIndex for every feature of every set, sorted.
func buildPostings(sets [][]uint32) []uint64 {
	size := 0
	for _, set := range sets {
		size += len(set)
	}
	list := make([]uint64, 0, size)
	for i, set := range sets {
		for _, h := range set {
			list = append(list, uint64(h)<<32|uint64(i))
		}
	}
	slices.Sort(list)
	return list
}

func cutFeature(list []uint64, feature uint64) (postings, rest []uint64) {
	n := 0
	for n < len(list) && list[n]>>32 == feature {
		n++
	}
	return list[:n], list[n:]
}

func countPostings(counts []int, list []uint64) {
	for _, posting := range list {
		counts[uint32(posting)]++
	}
}

// A candidate is a link that may be made out of order.
type candidate struct {
	link
	rank int // higher ranks are linked first
}

// linkByRank passes the candidates to addLink by descending rank, and then by ascending index distance.
func linkByRank(candidates []candidate, addLink func(link)) {
	distance := func(c candidate) int { return max(c.a-c.b, c.b-c.a) }
	slices.SortStableFunc(candidates, func(x, y candidate) int {
		return cmp.Or(cmp.Compare(y.rank, x.rank), cmp.Compare(distance(x), distance(y)))
	})
	for _, c := range candidates {
		addLink(c.link)
	}
}
