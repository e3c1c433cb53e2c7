package service

import "nbscout/notebook/diff"

// An AlignedCellRow is one pair of corresponding cells, or a cell that only one side has.
type AlignedCellRow struct {
	Op           string        `json:"op"`
	A            *int          `json:"a,omitzero"`
	B            *int          `json:"b,omitzero"`
	Moved        bool          `json:"moved,omitzero"`
	LinesAdded   int           `json:"lines_added,omitzero"`
	LinesRemoved int           `json:"lines_removed,omitzero"`
	Notes        []string      `json:"notes,omitzero"`
	Lines        []DiffLineRow `json:"lines,omitzero" csv:"-"`
}

// A DiffLineRow is one line that differs. Line 0 is the cell's title.
type DiffLineRow struct {
	Op  string  `json:"op"`
	A   *int    `json:"a,omitzero"`
	B   *int    `json:"b,omitzero"`
	Old *string `json:"old,omitzero"`
	New *string `json:"new,omitzero"`
}

// ListRows returns a row for each aligned cell. Lines is set only if includeLines is true.
func (d *NotebookDiff) ListRows(includeLines bool) []AlignedCellRow {
	rows := make([]AlignedCellRow, len(d.Diff.Cells))
	for i := range rows {
		cell := &d.Diff.Cells[i]
		row := AlignedCellRow{Op: cell.Op.String(), Moved: cell.Moved, Notes: cell.Notes}
		row.LinesAdded, row.LinesRemoved = cell.CountLines()
		if cell.A > 0 {
			row.A = &cell.A
		}
		if cell.B > 0 {
			row.B = &cell.B
		}
		if includeLines {
			row.Lines = listDiffLineRows(cell.Lines)
		}
		rows[i] = row
	}
	return rows
}

func listDiffLineRows(lines []diff.Line) []DiffLineRow {
	var rows []DiffLineRow
	for i := range lines {
		line := &lines[i]
		if !line.IsDifferent() {
			continue
		}
		row := DiffLineRow{Op: line.Op.String()}
		if line.Op != diff.Added {
			row.A, row.Old = &line.A, &line.Old
		}
		if line.Op != diff.Removed {
			row.B, row.New = &line.B, &line.New
		}
		rows = append(rows, row)
	}
	return rows
}

// A NotebookPairRow is one pair of corresponding notebooks, or a notebook that only one folder has.
type NotebookPairRow struct {
	Op           string `json:"op"`
	A            string `json:"a,omitzero"`
	B            string `json:"b,omitzero"`
	Renamed      bool   `json:"renamed,omitzero"`
	LinesAdded   int    `json:"lines_added,omitzero"`
	LinesRemoved int    `json:"lines_removed,omitzero"`
	Edits        []int  `json:"edits,omitzero"`
	Error        string `json:"error,omitzero"`
}

// ListRows returns a row for each of d.Pairs.
func (d *FolderDiff) ListRows() []NotebookPairRow {
	rows := make([]NotebookPairRow, len(d.Pairs))
	for i, pair := range d.Pairs {
		rows[i] = NotebookPairRow{
			Op: pair.Op.String(), A: d.Sides[0].FormatEntry(pair.A), B: d.Sides[1].FormatEntry(pair.B),
			Renamed: pair.Renamed, LinesAdded: pair.Stat.LinesAdded, LinesRemoved: pair.Stat.LinesRemoved,
			Edits: pair.Repeats,
		}
		if pair.Err != nil {
			rows[i].Error = pair.Err.Error()
		}
	}
	return rows
}
