package service

// A drift map has a row for each relative of a notebook, the base, and a column for each slot. Odd slots are the
// base's cells: cell n is slot 2n-1. Even slots are the gaps between them, where a relative may have extra cells:
// slot 0 precedes the first cell, and slot 2n follows cell n.

import (
	"context"
	"slices"

	"nbscout/internal/parallel"
	"nbscout/notebook"
	"nbscout/notebook/diff"
	"nbscout/store/query"
)

// NoSlot is the slot of the cell number 0, which does not exist.
const NoSlot = -1

// maxExtraCount caps DriftMark.ExtraCount, which is displayed as one digit.
const maxExtraCount = 9

// ConvertCellToSlot returns the slot of the base's cell with that number.
func ConvertCellToSlot(number int) int { return 2*number - 1 }

// ConvertSlotToCell returns the number of the base's cell in slot, or 0 if slot is a gap.
func ConvertSlotToCell(slot int) int {
	if slot%2 == 0 {
		return 0
	}
	return (slot + 1) / 2
}

// A DriftMark describes a relative's cells in one slot. The zero value is an empty gap.
type DriftMark struct {
	Op                  diff.Op
	ExtraCount          uint8 // the relative's cell count in a gap, capped at maxExtraCount
	FirstCell, LastCell int32 // the relative's cell numbers; 0 if it has no cell in the slot
}

// A Drift is a base notebook and its relatives. Their marks are computed in batches, by ComputeDriftMarks.
type Drift struct {
	*RelativeList
	BaseMarks  []DriftMark // the marks of the base, indexed by slot
	IsCellSlot []bool      // whether the base has a non-empty cell, indexed by slot
	// FixSlot is the slot of the fix in the base or else in the nearest relative that has it, or NoSlot.
	FixSlot int

	base *diff.Side
}

// LoadDrift returns the notebook at address with its relatives.
func (c Clones) LoadDrift(ctx context.Context, address notebook.Address, request RelativesRequest) (*Drift, error) {
	_, nb, err := c.snapshot.Notebooks().ReadCurrentVersion(address)
	if err != nil {
		return nil, err
	}
	list, err := c.FindRelatives(ctx, nb, request)
	if err != nil {
		return nil, err
	}
	drift := &Drift{RelativeList: list, base: diff.PrepareSide(nb, diff.Options{})}
	drift.IsCellSlot = make([]bool, 2*len(nb.Cells)+1)
	for i := range nb.Cells {
		drift.IsCellSlot[ConvertCellToSlot(i+1)] = drift.base.CellKey(i+1) != 0
	}
	drift.BaseMarks = drift.computeMarks(nb)
	drift.FixSlot, err = c.findFixSlot(drift, request.Fix)
	return drift, err
}

func (c Clones) findFixSlot(drift *Drift, fix *query.Query) (int, error) {
	id := drift.Base.ID
	if !drift.HasFix[id] {
		nearest := slices.IndexFunc(drift.Relatives, func(r Relative) bool { return drift.HasFix[r.ID] })
		if nearest < 0 {
			return NoSlot, nil
		}
		id = drift.Relatives[nearest].ID
	}
	nb, err := c.snapshot.index.ReadNotebook(id)
	if err != nil {
		return NoSlot, err
	}
	index := slices.IndexFunc(nb.Cells, func(cell notebook.Cell) bool {
		return len(fix.FindSpans(cell.Text, cell.Lang)) > 0
	})
	if index < 0 { // fix matches a title or a reference, but no text
		return NoSlot, nil
	}
	number := int32(index + 1)
	return slices.IndexFunc(drift.computeMarks(nb), func(m DriftMark) bool {
		return m.FirstCell <= number && number <= m.LastCell
	}), nil
}

// ComputeDriftMarks aligns each notebook of ids with the base of drift, and returns its marks by slot.
// It returns ErrNotFound if drift is from an earlier snapshot and a sync has replaced one of ids.
func (c Clones) ComputeDriftMarks(ctx context.Context, drift *Drift, ids []ID) ([][]DriftMark, error) {
	marks := make([][]DriftMark, len(ids))
	err := parallel.For(ctx, len(ids), func(i int) error {
		nb, err := c.snapshot.index.ReadNotebook(ids[i])
		if err == nil {
			marks[i] = drift.computeMarks(nb)
		}
		return err
	})
	return marks, err
}

func (d *Drift) computeMarks(nb *notebook.Notebook) []DriftMark {
	marks := make([]DriftMark, len(d.IsCellSlot))
	gapSlot := 0
	for _, pair := range d.base.AlignCells(diff.PrepareSide(nb, diff.Options{})) {
		number := int32(pair.B)
		if pair.A == 0 {
			mark := &marks[gapSlot]
			if mark.ExtraCount == 0 {
				mark.Op, mark.FirstCell = diff.Added, number
			}
			mark.ExtraCount = min(mark.ExtraCount+1, maxExtraCount)
			mark.LastCell = number
			continue
		}
		marks[ConvertCellToSlot(pair.A)] = DriftMark{Op: pair.Op, FirstCell: number, LastCell: number}
		if !pair.Moved {
			gapSlot = ConvertCellToSlot(pair.A) + 1
		}
	}
	return marks
}
