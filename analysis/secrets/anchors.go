package secrets

import (
	"encoding/binary"
	"strings"
	"sync"
)

// A secretRule matches a secret near its anchor, which starts at text[at]. It returns the
// zero Finding if there is no match.
type secretRule func(text string, at int) Finding

// An anchor is a four-byte, case-insensitive pattern that triggers its rule.
type anchor struct {
	text string
	rule secretRule
}

// An anchorSet is a chained hash table of anchors, so any number of them may share a hash or a text.
type anchorSet struct {
	buckets [1 << 10][]anchorEntry
	// trigrams is 1 at the hashTrigram of the first three and of the last three bytes of each anchor.
	trigrams [1 << 15]uint8
}

type anchorEntry struct {
	window uint32
	rule   secretRule
}

var loadAnchors = sync.OnceValue(func() *anchorSet { return newAnchorSet(listAnchors()) })

func newAnchorSet(anchors []anchor) *anchorSet {
	set := new(anchorSet)
	for _, a := range anchors {
		window := readWindow(a.text)
		set.buckets[hashWindow(window)] = append(set.buckets[hashWindow(window)], anchorEntry{window, a.rule})
		set.trigrams[hashTrigram(uint64(window))], set.trigrams[hashTrigram(uint64(window>>8))] = 1, 1
	}
	return set
}

// visitMatches calls visit for each occurrence of an anchor in text, in order. One of an anchor's two trigrams starts
// at an odd distance from any offset, so three lookups exclude six offsets.
func (set *anchorSet) visitMatches(text string, visit func(rule secretRule, at int)) {
	for at := 0; at+4 <= len(text); {
		for at+9 <= len(text) {
			w := binary.LittleEndian.Uint64([]byte(text[at+1:at+9])) | 0x2020202020202020
			if set.trigrams[hashTrigram(w)]|set.trigrams[hashTrigram(w>>16)]|set.trigrams[hashTrigram(w>>32)] != 0 {
				break
			}
			at += 6
		}
		for end := at + 6; at < end && at+4 <= len(text); at++ {
			window := readWindow(text[at : at+4])
			for _, entry := range set.buckets[hashWindow(window)] {
				if entry.window == window {
					visit(entry.rule, at)
				}
			}
		}
	}
}

// hashTrigram hashes the lowest three bytes of w.
func hashTrigram(w uint64) uint32 { return uint32(w) << 8 * 0x9E3779B1 >> 17 }

func hashWindow(window uint32) uint32 { return window * 0x9E3779B1 >> 22 }

// readWindow returns the first four bytes of text, with letters in lower case.
func readWindow(text string) uint32 { return binary.LittleEndian.Uint32([]byte(text[:4])) | 0x20202020 }

// expandAnchor returns an anchor for each byte of choices, which replaces the ? in pattern.
func expandAnchor(pattern, choices string, rule secretRule) (anchors []anchor) {
	for _, c := range choices {
		anchors = append(anchors, anchor{strings.Replace(pattern, "?", string(c), 1), rule})
	}
	return anchors
}
