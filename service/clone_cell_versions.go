package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"nbscout/internal/parallel"
	"nbscout/notebook"
	"nbscout/notebook/diff"
	"nbscout/store"
)

// These values of Member.Distance mean that there is no distance to show.
const (
	DistanceUnknown = -1 // the notebook is listed but is not a relative
	DistanceOfBase  = -2 // the other distances are relative to this notebook
)

// A CellVersionReport groups notebooks by their version of one cell, or by whether they have one change to it.
type CellVersionReport struct {
	Reference CellVersion        // the notebook that has the requested version or change
	Groups    []CellVersionGroup // no group is empty
	// FixCount excludes the NoCellCount notebooks without the cell, which need no fix.
	FixCount    FixCount
	NoCellCount int
}

// A CellVersionGroup contains the notebooks with one status. FindCellVersions returns a group per distinct text.
type CellVersionGroup struct {
	Status   diff.ChangeStatus
	Versions []CellVersion
}

// A CellVersion is a notebook and its version of the requested cell.
type CellVersion struct {
	Member
	Cell   int // the cell's number in this notebook; 0 if it has no such cell
	Status diff.ChangeStatus

	text       string // the cell's text, if it differs from the requested version
	isNameOnly bool   // the notebook is related only by name, so it is omitted if Cell is 0
}

// FindCellVersions groups base, its relatives, and every other notebook with an identical cell by their version of
// base's cell with that number. family is as in RelativesRequest.
func (c Clones) FindCellVersions(
	ctx context.Context, base *notebook.Notebook, number int, family map[notebook.Address]bool,
) (*CellVersionReport, error) {
	baseSide := diff.PrepareSide(base, diff.Options{})
	if baseSide.CellKey(number) == 0 {
		return nil, fmt.Errorf("cell %d of %s is empty; specify a non-empty cell", number, base.Address())
	}
	versions, err := c.listBaseAndRelatives(ctx, base, family)
	if err != nil {
		return nil, err
	}
	versions[0].Cell = number
	versions, err = c.addIdenticalCells(versions, &base.Cells[number-1])
	if err != nil {
		return nil, err
	}
	err = c.classifyUnresolvedVersions(ctx, versions, func(version *CellVersion, nb *notebook.Notebook) {
		side := diff.PrepareSide(nb, diff.Options{})
		pair := baseSide.AlignCell(side, number)
		version.Cell = pair.B
		switch pair.Op {
		case diff.Removed:
			version.Status = diff.LacksCell
		case diff.Changed:
			version.Status, version.text = diff.LacksChange, side.CellText(pair.B)
		default:
			version.Status = diff.HasChange
		}
	})
	if err != nil {
		return nil, err
	}
	return newCellVersionReport(versions[0], versions), nil
}

// FindChangeVersions groups the left notebook of d, its relatives and rights by whether they have change.
// rights[0] is the right notebook of d.
func (c Clones) FindChangeVersions(
	ctx context.Context, d *diff.Diff, change diff.Change, rights []Info,
) (*CellVersionReport, error) {
	versions, err := c.listBaseAndRelatives(ctx, d.A, nil)
	if err != nil {
		return nil, err
	}
	indexByAddress := indexVersions(versions)
	for _, right := range rights {
		if _, isListed := indexByAddress[right.Address]; isListed {
			continue
		}
		if info, err := c.snapshot.index.LookupAddress(right.Address); err == nil { // a sync may have removed the notebook
			versions = append(versions, CellVersion{Info: info, Distance: DistanceUnknown})
		}
	}
	cell := d.Cells[change.Cell]
	leftSide, rightSide := diff.PrepareSide(d.A, diff.Options{}), diff.PrepareSide(d.B, diff.Options{})
	err = c.classifyUnresolvedVersions(ctx, versions, func(version *CellVersion, nb *notebook.Notebook) {
		side := diff.PrepareSide(nb, diff.Options{})
		version.Cell = rightSide.AlignCell(side, cell.B).B
		if version.Cell == 0 {
			version.Cell = leftSide.AlignCell(side, cell.A).B
		}
		version.Status = d.ClassifyChange(change, nb)
		if version.Address == rights[0].Address {
			version.isNameOnly = false
		}
	})
	if err != nil {
		return nil, err
	}
	return newCellVersionReport(CellVersion{Info: rights[0], Cell: cell.B}, versions), nil
}

func (c Clones) listBaseAndRelatives(
	ctx context.Context, base *notebook.Notebook, family map[notebook.Address]bool,
) ([]CellVersion, error) {
	list, err := c.FindRelatives(ctx, base, RelativesRequest{Options: DefaultCloneOptions(), Family: family})
	if err != nil {
		return nil, err
	}
	versions := []CellVersion{{Info: list.Base, Distance: DistanceOfBase, Oldest: list.IsBaseOldest}}
	for _, r := range list.Relatives {
		versions = append(versions, CellVersion{Member: r.Member, isNameOnly: r.MatchesOnlyByName()})
	}
	return versions, nil
}

func indexVersions(versions []CellVersion) map[notebook.Address]int {
	indexByAddress := make(map[notebook.Address]int, len(versions))
	for i, version := range versions {
		indexByAddress[version.Address] = i
	}
	return indexByAddress
}

// addIdenticalCells sets Cell in each of versions that has the exact text of cell, and appends the other notebooks
// that have it. Their Status stays diff.HasChange, the zero value.
func (c Clones) addIdenticalCells(versions []CellVersion, cell *notebook.Cell) ([]CellVersion, error) {
	hits, err := c.snapshot.index.FindCellsByKey(store.ComputeCellKey(cell))
	if err != nil {
		return nil, err
	}
	indexByAddress := indexVersions(versions)
	for _, hit := range hits {
		if i, isListed := indexByAddress[hit.Notebook.Address]; isListed {
			versions[i].Cell = cmp.Or(versions[i].Cell, hit.Number)
			continue
		}
		indexByAddress[hit.Notebook.Address] = len(versions)
		versions = append(versions, CellVersion{Info: hit.Notebook, Distance: DistanceUnknown, Cell: hit.Number})
	}
	return versions, nil
}

// classifyUnresolvedVersions reads the notebook of each of versions whose Cell is 0 and calls classify, in parallel.
func (c Clones) classifyUnresolvedVersions(
	ctx context.Context, versions []CellVersion, classify func(*CellVersion, *notebook.Notebook),
) error {
	return parallel.For(ctx, len(versions), func(i int) error {
		if versions[i].Cell != 0 {
			return nil
		}
		nb, err := c.snapshot.index.ReadNotebook(versions[i].ID)
		if err == nil {
			classify(&versions[i], nb)
		}
		return err
	})
}

// newCellVersionReport groups versions by status and text. The groups are sorted by status, and then by the
// position of their first notebook in versions.
func newCellVersionReport(reference CellVersion, versions []CellVersion) *CellVersionReport {
	type groupKey struct {
		status diff.ChangeStatus
		text   string
	}
	report := &CellVersionReport{Reference: reference}
	groupIndexes := map[groupKey]int{}
	for _, version := range versions {
		if version.Cell == 0 && version.isNameOnly {
			continue
		}
		key := groupKey{version.Status, version.text}
		if _, exists := groupIndexes[key]; !exists {
			groupIndexes[key] = len(report.Groups)
			report.Groups = append(report.Groups, CellVersionGroup{Status: version.Status})
		}
		group := &report.Groups[groupIndexes[key]]
		group.Versions = append(group.Versions, version)
		if version.Status == diff.LacksCell {
			report.NoCellCount++
		} else {
			report.FixCount.addNotebook(version.Status == diff.HasChange)
		}
	}
	slices.SortStableFunc(report.Groups, func(a, b CellVersionGroup) int { return cmp.Compare(a.Status, b.Status) })
	return report
}
