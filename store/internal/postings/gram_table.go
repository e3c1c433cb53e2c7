package postings

import "encoding/binary"

// A gramTable builds the posting lists for a range of texts. Appending to the lists in text order would cause a cache
// miss for most trigrams, so trigrams are queued by first byte: the lists of one queue fit in the CPU cache.
type gramTable struct {
	groups      [256]gramGroup
	queues      [256][]queuedGram
	queuedCount int
	base        uint32 // the index of the first queued text

	seen [1 << seenBits]uint64 // a direct-mapped cache of the last text and trigram per hash
}

const (
	seenBits = 12
	// goldenRatio is the multiplier for Fibonacci hashing, which uses the high bits of the product.
	goldenRatio = 0x9e3779b1
)

// A queuedGram packs a trigram's last two bytes (high 16 bits) and its text index relative to gramTable.base.
type queuedGram uint32

// A gramGroup contains the posting lists of the trigrams with the same first byte.
type gramGroup struct {
	pages [256]*[256]uint32 // maps the second and third byte to the index in lists plus 1, or to 0
	lists []GapList
}

func (t *gramTable) add(text uint32, folded []byte) {
	const maxQueued, maxTexts = 1 << 19, 1 << 16
	var buffer [256]uint32
	for len(folded) > 2 {
		if t.queuedCount >= maxQueued || text-t.base >= maxTexts {
			t.flush()
			t.base = text
		}
		n := min(len(buffer), len(folded)-2)
		grams := t.filterNewGrams(&buffer, text, folded[:n+2])
		for _, gram := range grams {
			queue := &t.queues[byte(gram>>16)]
			*queue = append(*queue, queuedGram(gram<<16|(text-t.base)))
		}
		t.queuedCount, folded = t.queuedCount+len(grams), folded[n:]
	}
}

// filterNewGrams returns the trigrams of folded in buffer, without most duplicates within text, which are over half of
// all trigrams. It records them in t.seen. It is branchless, because duplicates are unpredictable.
func (t *gramTable) filterNewGrams(buffer *[256]uint32, text uint32, folded []byte) []uint32 {
	var isNew [len(buffer)]uint8
	gram := uint32(folded[0])<<8 | uint32(folded[1])
	for i, third := range folded[2:] {
		gram = (gram<<8 | uint32(third)) & 0xffffff
		slot, key := &t.seen[gram*goldenRatio>>(32-seenBits)], uint64(text+1)<<24|uint64(gram)
		buffer[uint8(i)] = gram
		isNew[uint8(i)] = uint8(-(*slot ^ key) >> 63) // 1 if *slot != key
		*slot = key
	}
	keptCount := 0
	for i, step := range isNew[:len(folded)-2] {
		buffer[uint8(keptCount)] = buffer[i]
		keptCount += int(step)
	}
	return buffer[:keptCount]
}

// flush moves the queued trigrams to their lists.
func (t *gramTable) flush() {
	for first, queue := range &t.queues {
		t.groups[first].add(queue, t.base)
		t.queues[first] = queue[:0]
	}
	t.queuedCount = 0
}

func (g *gramGroup) add(queue []queuedGram, base uint32) {
	// Replace each trigram's two bytes with the index of its list. A separate loop lets the lookups' cache misses
	// overlap.
	for i, gram := range queue {
		page := g.pages[gram>>24]
		if page == nil || page[byte(gram>>16)] == 0 {
			page = g.createList(byte(gram>>24), byte(gram>>16))
		}
		queue[i] = queuedGram(page[byte(gram>>16)]-1)<<16 | gram&0xffff
	}
	lists := g.lists
	for _, gram := range queue {
		list, next := &lists[gram>>16], base+uint32(uint16(gram))+1
		gap, size := next-list.next, len(list.Gaps)
		if size+2 > cap(list.Gaps) {
			// Double the capacity: append would grow a long list by a smaller factor.
			list.Gaps = append(make([]byte, 0, 2*size+8), list.Gaps...)
		}
		if gap >= 1<<14 {
			list.Add(next - 1)
			continue
		}
		// The varint encoding is branchless, because its length (0, 1 or 2 bytes) is unpredictable.
		hasFirstByte, hasSecondByte := -gap>>31, (0x7f-gap)>>31
		le.PutUint16(list.Gaps[size:size+2], uint16(gap&0x7f|hasSecondByte<<7|gap>>7<<8))
		list.Gaps = list.Gaps[:size+int(hasFirstByte+hasSecondByte)]
		list.next = next
	}
}

// createList allocates the list of the trigram that ends in second and third, and returns its page.
func (g *gramGroup) createList(second, third byte) *[256]uint32 {
	if g.pages[second] == nil {
		g.pages[second] = new([256]uint32)
	}
	g.lists = append(g.lists, GapList{})
	g.pages[second][third] = uint32(len(g.lists))
	return g.pages[second]
}

// appendList appends to list the members of the list for second and third, which must all exceed those of list.
func (g *gramGroup) appendList(list *GapList, second, third int) {
	entry := g.pages[second][third]
	if entry != 0 {
		suffix := g.lists[entry-1]
		firstGap, width := binary.Uvarint(suffix.Gaps)
		list.Add(uint32(firstGap) - 1)
		list.Gaps, list.next = append(list.Gaps, suffix.Gaps[width:]...), suffix.next
	}
}
