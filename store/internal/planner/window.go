package planner

import (
	"encoding/binary"

	"nbscout/store/internal/segment"
)

// A window is a prefix of a segment: its first textCount texts, and the first notebookCount notebooks, which contain
// only those texts. Such a prefix exists because texts are numbered in order of first occurrence. The first page of
// results is usually within a small window, and reading only that prefix of each posting list makes its cost
// independent of the index size.
type window struct {
	segment                  *segment.Segment
	textCount, notebookCount int
}

const (
	firstWindowDivisor = 256
	// WindowGrowth is the ratio of the text counts of successive windows.
	WindowGrowth = 8 // at this ratio, the narrower windows add 1/7 to the cost of the last window
)

func newFullWindow(g *segment.Segment) window {
	return window{segment: g, textCount: g.TextCount, notebookCount: g.NotebookCount}
}

func newFirstWindow(g *segment.Segment) window { return newWindow(g, 1+g.TextCount/firstWindowDivisor) }

func (w window) widen() window { return newWindow(w.segment, w.textCount*WindowGrowth) }

// newWindow returns a window of at least textCount texts, rounded up to a whole number of bitset words.
func newWindow(g *segment.Segment, textCount int) window {
	textCount = (textCount + 63) &^ 63
	if 2*textCount > g.TextCount {
		return newFullWindow(g)
	}
	firstGap, _ := binary.Uvarint(g.NotebooksByText.Bytes(textCount))
	return window{segment: g, textCount: textCount, notebookCount: int(firstGap) - 1}
}
