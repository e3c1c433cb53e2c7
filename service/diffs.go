package service

import (
	"nbscout/notebook"
	"nbscout/notebook/diff"
)

// Diffs compares indexed notebooks and folders. A DiffResolver also accepts sides on disk.
type Diffs struct{ snapshot *Snapshot }

// Diffs returns the comparison API of s.
func (s *Snapshot) Diffs() Diffs { return Diffs{s} }

// A NotebookDiff is the comparison of two notebooks.
type NotebookDiff struct {
	Sides   [2]Info // an element is the zero Info if that side is absent or on disk
	Diff    *diff.Diff
	Stat    diff.Stat
	Changes []diff.Change
}

// CompareNotebooks compares the notebooks at addresses. An address without a Path is an empty notebook.
func (d Diffs) CompareNotebooks(addresses [2]notebook.Address, opts diff.Options) (*NotebookDiff, error) {
	sides, infos, err := d.readSides(addresses)
	if err != nil {
		return nil, err
	}
	result, err := sides.CompareNotebooks(opts)
	if err == nil {
		result.Sides = infos
	}
	return result, err
}

// A CellRange is the cells First to Last of a notebook, numbered from 1. It is empty if Last is 0.
type CellRange struct {
	Address     notebook.Address
	First, Last int
}

// CompareCells compares two ranges of cells. The cells keep their numbers.
func (d Diffs) CompareCells(ranges [2]CellRange) (*NotebookDiff, error) {
	sides, _, err := d.readSides([2]notebook.Address{ranges[0].Address, ranges[1].Address})
	if err != nil {
		return nil, err
	}
	for i, side := range sides {
		cells := side.notebook.Cells
		for k := range cells {
			if k+1 < ranges[i].First || k+1 > ranges[i].Last {
				cells[k] = notebook.Cell{} // a diff omits empty cells
			}
		}
	}
	return sides.CompareNotebooks(diff.Options{})
}

func (d Diffs) readSides(addresses [2]notebook.Address) (sides DiffSides, infos [2]Info, err error) {
	for i, address := range addresses {
		sides[i] = &DiffSide{Label: address.String(), snapshot: d.snapshot, notebook: &notebook.Notebook{}}
		if address.Path == "" {
			continue
		}
		infos[i], sides[i].notebook, err = d.snapshot.Notebooks().ReadCurrentVersion(address)
		if err != nil {
			return sides, infos, err
		}
	}
	return sides, infos, nil
}

// CompareNotebooks compares sides, which must not be folders. It returns an error if either fails CheckLossless.
func (sides DiffSides) CompareNotebooks(opts diff.Options) (*NotebookDiff, error) {
	for _, side := range sides {
		if err := side.checkEncoding(side.notebook, side.Label); err != nil {
			return nil, err
		}
	}
	d := diff.CompareNotebooks(sides[0].notebook, sides[1].notebook, opts)
	return &NotebookDiff{Diff: d, Stat: d.ComputeStat(), Changes: d.ListChanges()}, nil
}
