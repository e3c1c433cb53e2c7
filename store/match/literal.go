package match

import (
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A literal is a matcher that tests its two rarest bytes at 8 offsets at once, and then compares rune by rune. The two
// bytes must be a fixed distance apart in every match, so they are chosen from a substring without white space and
// without letters whose cases differ in length (k matches U+212A).
type literal struct {
	Options
	runes  []rune // the folded runes, with one space for each run of white space
	anchor int    // the index in runes at which the probed substring starts
	probes [2]probe
}

// A probe matches where the byte at offset, ORed with mask, equals expected.
type probe struct {
	offset         int
	mask, expected byte
	frequency      float64
}

var anyByte = probe{mask: 0xff, expected: 0xff, frequency: 1}

func newLiteral(text string, opts Options) *literal {
	l := &literal{Options: opts, probes: [2]probe{anyByte, anyByte}}
	for _, r := range text {
		r = l.foldRune(r)
		if r != ' ' || len(l.runes) == 0 || l.runes[len(l.runes)-1] != ' ' {
			l.runes = append(l.runes, r)
		}
	}
	start, offset, rarest := 0, 0, l.probes
	for i, r := range l.runes {
		masks, fixed := l.computeMasks(r)
		if !fixed {
			start, offset, rarest = i+1, 0, [2]probe{anyByte, anyByte}
			continue
		}
		for j, c := range []byte(string(r)) {
			p := probe{offset: offset, mask: masks[j], expected: c | masks[j], frequency: getByteFrequency(c)}
			offset++
			if p.frequency < rarest[0].frequency {
				rarest = [2]probe{p, rarest[0]}
			} else if p.frequency < rarest[1].frequency {
				rarest[1] = p
			}
		}
		if rarest[0].frequency*rarest[1].frequency < l.probes[0].frequency*l.probes[1].frequency {
			l.anchor, l.probes = start, rarest
		}
	}
	return l
}

// computeMasks returns the bits in which the UTF-8 encodings of the variants of r differ. fixed reports whether all
// variants have the same length.
func (l *literal) computeMasks(r rune) (masks [utf8.UTFMax]byte, fixed bool) {
	if r == '"' {
		masks[0] = '"' ^ '\''
	}
	encoded := string(r)
	for other := unicode.SimpleFold(r); other != r && !l.MatchCase; other = unicode.SimpleFold(other) {
		if utf8.RuneLen(other) != len(encoded) {
			return masks, false
		}
		for i, c := range []byte(string(other)) {
			masks[i] |= c ^ encoded[i]
		}
	}
	return masks, r != ' '
}

func (l *literal) foldRune(r rune) rune {
	switch {
	case l.MatchCase:
		return foldKeepingCase(r)
	case r < utf8.RuneSelf:
		return rune(asciiFold[r])
	}
	return foldRune(r)
}

// findMatch returns the first match that starts at or after offset from, or -1, -1.
func (l *literal) findMatch(text string, from int) (start, end int) {
	for offset := l.findCandidate(text, from); offset >= 0; offset = l.findCandidate(text, offset+1) {
		if !utf8.RuneStart(text[offset]) {
			continue
		}
		end = l.matchForward(text, offset)
		if end < 0 || composesWithNext(text, end) {
			continue
		}
		start = l.matchBackward(text[from:offset])
		if start < 0 {
			continue
		}
		start += from
		if !l.Word || !isInsideWord(text, start) && !isInsideWord(text, end) {
			return start, end
		}
	}
	return -1, -1
}

// findCandidate returns the first index in text at or after offset at which both probes match, or -1.
func (l *literal) findCandidate(text string, offset int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	p, q := &l.probes[0], &l.probes[1]
	n := len(text) - max(p.offset, q.offset)
	if offset >= n {
		return -1
	}
	a, b := text[p.offset:][:n], text[q.offset:][:n]
	maskA, expectedA := uint64(p.mask)*ones, uint64(p.expected)*ones
	maskB, expectedB := uint64(q.mask)*ones, uint64(q.expected)*ones
	matchProbes := func(a, b string) uint64 {
		differ := ((loadUint64(a) | maskA) ^ expectedA) | ((loadUint64(b) | maskB) ^ expectedB)
		return (differ - ones) &^ differ
	}
	for ; offset+32 <= n; offset += 32 {
		a, b := a[offset:offset+32], b[offset:offset+32]
		matches := matchProbes(a, b) | matchProbes(a[8:], b[8:]) | matchProbes(a[16:], b[16:]) | matchProbes(a[24:], b[24:])
		if matches&highs != 0 {
			break
		}
	}
	for ; offset+8 <= n; offset += 8 {
		zero := matchProbes(a[offset:offset+8], b[offset:offset+8]) & highs
		if zero != 0 {
			return offset + bits.TrailingZeros64(zero)/8
		}
	}
	for ; offset < n; offset++ {
		if a[offset]|p.mask == p.expected && b[offset]|q.mask == q.expected {
			return offset
		}
	}
	return -1
}

// loadUint64 returns the first 8 bytes of s in little-endian order. It compiles to one instruction.
func loadUint64(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// matchForward compares l.runes[l.anchor:] with text[offset:], and returns the end offset of the match or -1.
func (l *literal) matchForward(text string, offset int) int {
	for _, expected := range l.runes[l.anchor:] {
		start := offset
		for offset < len(text) && (offset == start || expected == ' ') {
			c := text[offset]
			if c < utf8.RuneSelf && !l.MatchCase {
				if rune(asciiFold[c]) != expected {
					break
				}
				offset++
				continue
			}
			r, size := utf8.DecodeRuneInString(text[offset:])
			if l.foldRune(r) != expected {
				break
			}
			offset += size
		}
		if offset == start {
			return -1
		}
	}
	return offset
}

// matchBackward compares l.runes[:l.anchor] with the end of text, and returns the start offset of the match or -1.
func (l *literal) matchBackward(text string) int {
	offset := len(text)
	for i := l.anchor - 1; i >= 0; i-- {
		end := offset
		for offset > 0 && (offset == end || l.runes[i] == ' ') {
			r, size := utf8.DecodeLastRuneInString(text[:offset])
			if l.foldRune(r) != l.runes[i] {
				break
			}
			offset -= size
		}
		if offset == end {
			return -1
		}
	}
	return offset
}

// isInsideWord reports whether offset is inside a word. Combining marks before it count as their base character.
func isInsideWord(text string, offset int) bool {
	before, _ := utf8.DecodeLastRuneInString(strings.TrimRightFunc(text[:offset], isMark))
	after, _ := utf8.DecodeRuneInString(text[offset:])
	return isWordRune(before) && isWordRune(after)
}

func isMark(r rune) bool { return r >= utf8.RuneSelf && unicode.IsMark(r) }

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
