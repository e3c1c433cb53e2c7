package planner

import "nbscout/store/internal/segment"

// A Merger performs a k-way merge of the selected notebooks of several segments, in result order.
type Merger struct {
	segments      []*segment.Segment
	findNext      func(segment, n int) int // returns the first selected notebook at index n or later
	heads         []int                    // the current notebook index of each segment
	modifiedTimes []int64                  // the modification time of each head
}

// NewMerger returns a Merger. findNext returns the first selected notebook of a segment at index n or later.
func NewMerger(segments []*segment.Segment, findNext func(segment, n int) int) *Merger {
	m := &Merger{
		segments:      segments,
		findNext:      findNext,
		heads:         make([]int, len(segments)),
		modifiedTimes: make([]int64, len(segments)),
	}
	for i := range segments {
		m.advanceCursor(i, 0)
	}
	return m
}

func (m *Merger) advanceCursor(i, n int) {
	m.heads[i] = m.findNext(i, n)
	if m.heads[i] < m.segments[i].NotebookCount && len(m.segments) > 1 {
		m.modifiedTimes[i] = m.segments[i].Row(m.heads[i]).Modified()
	}
}

// peek returns the next notebook and the index of its segment.
func (m *Merger) peek() (best int, doc segment.DocRef, ok bool) {
	for i, g := range m.segments {
		head := segment.DocRef{Segment: g, Index: m.heads[i]}
		if head.Index >= g.NotebookCount {
			continue
		}
		if !ok || m.modifiedTimes[i] > m.modifiedTimes[best] ||
			m.modifiedTimes[i] == m.modifiedTimes[best] && g.Address(head.Index).Compare(doc.Segment.Address(doc.Index)) < 0 {
			best, doc, ok = i, head, true
		}
	}
	return best, doc, ok
}

// Next returns the next notebook and the index of its segment, and advances past it. ok is false at the end.
func (m *Merger) Next() (segmentIndex int, doc segment.DocRef, ok bool) {
	segmentIndex, doc, ok = m.peek()
	if ok {
		m.advanceCursor(segmentIndex, doc.Index+1)
	}
	return segmentIndex, doc, ok
}
