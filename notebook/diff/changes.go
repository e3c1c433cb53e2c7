package diff

import (
	"slices"

	"nbscout/notebook"
)

// A Change is one contiguous difference: the lines Cells[Cell].Lines[From:To]. The range is empty if the change is a
// move or a metadata difference of the cell.
type Change struct{ Cell, From, To int }

// ListChanges lists the differences in order. A cell that only one side has is one change.
func (d *Diff) ListChanges() []Change {
	var changes []Change
	for k := range d.Cells {
		c := &d.Cells[k]
		if c.Op == Added || c.Op == Removed {
			changes = append(changes, Change{k, 0, len(c.Lines)})
			continue
		}
		if c.Moved || c.Notes != nil {
			changes = append(changes, Change{Cell: k})
		}
		for i := 0; i < len(c.Lines); i++ {
			from := i
			for i < len(c.Lines) && c.Lines[i].IsDifferent() {
				i++
			}
			if i > from {
				changes = append(changes, Change{k, from, i})
			}
		}
	}
	return changes
}

// A ChangeStatus classifies a third notebook with respect to a change from A to B.
type ChangeStatus uint8

// The values of ChangeStatus.
const (
	HasChange      ChangeStatus = iota // the changed lines equal B's
	LacksChange                        // the changed lines equal A's
	HasOtherChange                     // the changed lines equal neither side's, or the change is partly applied
	LacksCell                          // the cell exists in A and B, but not in the third notebook
)

// ClassifyChange reports whether nb contains change. It compares only the changed lines of the corresponding cell, so
// other edits to that cell do not affect the result. It is safe for concurrent use.
func (d *Diff) ClassifyChange(change Change, nb *notebook.Notebook) ChangeStatus {
	c, opts := &d.Cells[change.Cell], d.left.opts.adjustForFormats(d.A, nb).adjustForFormats(d.B, nb)
	left, right, other := d.left.prepareWithOptions(opts), d.right.prepareWithOptions(opts), PrepareSide(nb, opts)
	fromA, fromB := left.AlignCell(other, c.A), right.AlignCell(other, c.B)
	pair := fromB
	if fromB.B == 0 || fromB.Op == Changed && fromA.B != 0 && fromA.Op != Changed {
		pair = fromA
	}
	a, b, third := left.findCell(c.A), right.findCell(c.B), other.findCell(pair.B)
	switch {
	case a == nil && b == nil, third == nil && a != nil && b != nil:
		return LacksCell
	case a == nil:
		return classifyMatch(third != nil && third.key == b.key, third == nil)
	case b == nil:
		return classifyMatch(third == nil, third != nil && third.key == a.key)
	case change.From == change.To && c.Moved:
		return classifyMatch(!fromB.Moved, !fromA.Moved)
	case change.From == change.To:
		matchesA := describeMetadataChanges(left, other, a, third) == nil
		matchesB := describeMetadataChanges(right, other, b, third) == nil
		return classifyMatch(matchesB, matchesA)
	}
	return classifyLines(c.Lines[change.From:change.To], a, b, third, opts)
}

func classifyMatch(matchesB, matchesA bool) ChangeStatus {
	switch {
	case matchesB && !matchesA:
		return HasChange
	case matchesA && !matchesB:
		return LacksChange
	}
	return HasOtherChange
}

// AlignCell returns the pair that AlignCells computes for cell number of s. If s or other has no such cell, the pair's
// Op is Removed and its B is 0.
func (s *Side) AlignCell(other *Side, number int) Pair {
	if s.findCell(number) == nil {
		return Pair{Op: Removed}
	}
	pairs := s.AlignCells(other)
	return pairs[slices.IndexFunc(pairs, func(p Pair) bool { return p.A == number })]
}

// classifyLines compares how often each of lines occurs in the cells a, b and third. Unrelated edits add and remove
// blank lines and brackets, so those are compared only if no line with words distinguishes a from b.
func classifyLines(lines []Line, a, b, third *cell, opts Options) ChangeStatus {
	inA, inB, inThird := countLineKeys(a, opts), countLineKeys(b, opts), countLineKeys(third, opts)
	for _, wordsOnly := range [...]bool{true, false} {
		matchesA, matchesB, isDecisive := true, true, false
		for _, l := range lines {
			for _, line := range [...]string{l.Old, l.New} {
				key, _ := opts.normalizeLine(line)
				if inA[key] == inB[key] || wordsOnly && len(extractFeatures(line)) == 0 {
					continue
				}
				isDecisive = true
				matchesA = matchesA && inThird[key] == inA[key]
				matchesB = matchesB && inThird[key] == inB[key]
			}
		}
		if isDecisive {
			return classifyMatch(matchesB, matchesA)
		}
	}
	return classifyMatch(third.key == b.key, third.key == a.key) // the lines were only reordered
}

func countLineKeys(c *cell, opts Options) map[string]int {
	counts := map[string]int{}
	title := opts.normalizeTitle(c.title)
	if title != "" {
		counts[title]++
	}
	for _, key := range splitCellLines(c, opts).keys {
		counts[key]++
	}
	return counts
}
