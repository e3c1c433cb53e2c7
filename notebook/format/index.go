package format

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"nbscout/notebook"
)

// An indexReader streams the notebooks of a Parquet index. The index has one row per cell, and a Spark job may have
// shuffled a notebook's rows across all parts. Buffering every row would load the whole index into memory. So countRows
// first scans it, counting each notebook's rows and bytes. Then each pass buffers as many notebooks as fit in budget
// bytes, and emits and frees each one at its last row. Contiguous rows, as in an nbscout export, take one pass; a fully
// shuffled index takes one pass per budget bytes.
type indexReader struct {
	parts     []part
	budget    int
	summaries map[notebookKey]*notebookSummary
}

const indexBudgetBytes = 128 << 20

// A notebookKey identifies a notebook, even in an index that combines several workspaces.
type notebookKey struct {
	source, path, folder, name, url string
	id                              int64
}

func (r *IndexRow) getNotebookKey() notebookKey {
	return notebookKey{r.NbSource, r.NbPath, r.NbFolder, r.NbName, r.NbURL, r.NbOrigID}
}

// A notebookSummary is the result of countRows for one notebook.
type notebookSummary struct {
	header              *notebook.Notebook
	source              string
	rowCount, byteCount int
	cellCount           int // greater than rowCount if the export omitted cells
	limitErr            error
}

type numberedCell struct {
	number int64 // the exported cell number; 0 unless nbscout exported the index
	notebook.Cell
}

var errIndexChanged = errors.New("the Parquet index was modified between read passes")

// readIndex validates parts immediately. Result.Stream reads the notebooks lazily, with paths below prefix.
func readIndex(parts []part, prefix string, budget int) (Result, error) {
	ix := &indexReader{parts: parts, budget: budget, summaries: map[notebookKey]*notebookSummary{}}
	if err := ix.countRows(); errors.Is(err, errNoIndex) && len(ix.summaries) == 0 {
		return Result{}, nil
	} else if err != nil {
		return Result{}, err
	}
	return Result{Problems: ix.assignPaths(prefix), Stream: ix.streamNotebooks}, nil
}

// scanRows calls visit for each row of each part, until visit returns an error.
func (ix *indexReader) scanRows(visit func(*IndexRow) error) error {
	for _, p := range ix.parts {
		var visitErr error
		err := p.scanRows(func(r *IndexRow) bool { visitErr = visit(r); return visitErr == nil })
		if err != nil && len(ix.parts) > 1 {
			return fmt.Errorf("%s: %w", filepath.Base(p.file), err)
		}
		if err := cmp.Or(err, visitErr); err != nil {
			return err
		}
	}
	return nil
}

func (ix *indexReader) countRows() error {
	totalCells, totalTextBytes := 0, 0
	return ix.scanRows(func(r *IndexRow) error {
		summary := ix.summaries[r.getNotebookKey()]
		if summary == nil {
			summary = &notebookSummary{header: r.buildNotebookHeader(), source: r.NbSource}
			ix.summaries[r.getNotebookKey()] = summary
		}
		summary.rowCount++
		cellCount := max(summary.rowCount, summary.cellCount, int(min(r.CNumber, MaxCells)))
		totalCells += cellCount - summary.cellCount
		summary.cellCount = cellCount
		totalTextBytes += len(r.CText)
		summary.byteCount += cellOverhead + len(r.CText) + len(r.CTitle)
		switch {
		case summary.rowCount > MaxCells || r.CNumber > MaxCells:
			summary.limitErr = newCountLimitError("cells", MaxCells)
		case summary.byteCount > MaxNotebookBytes:
			summary.limitErr = newSizeLimitError("the notebook", MaxNotebookBytes)
		case len(r.CText) > MaxCellBytes:
			summary.limitErr = newSizeLimitError("a cell", MaxCellBytes)
		}
		if totalCells > MaxIndexRows {
			return newCountLimitError("cells in the index", MaxIndexRows)
		}
		if totalTextBytes > MaxIndexTextBytes {
			return newSizeLimitError("the text of the index", MaxIndexTextBytes)
		}
		if len(ix.summaries) > MaxIndexNotebooks {
			return newCountLimitError("notebooks", MaxIndexNotebooks)
		}
		return nil
	})
}

// assignPaths gives each notebook a unique path below prefix, independent of row order. In an export of several
// sources, each source becomes a top-level folder. It returns a Problem for each notebook that exceeds a limit.
func (ix *indexReader) assignPaths(prefix string) (problems []Problem) {
	sorted := make([]*notebookSummary, 0, len(ix.summaries))
	for _, summary := range ix.summaries {
		sorted = append(sorted, summary)
	}
	slices.SortFunc(sorted, func(a, b *notebookSummary) int {
		x, y := a.header, b.header
		return cmp.Or(
			cmp.Compare(a.source, b.source),
			cmp.Compare(x.Path, y.Path),
			cmp.Compare(x.URL, y.URL),
			cmp.Compare(x.ID, y.ID),
		)
	})
	usedPaths := pathSet{}
	for _, summary := range sorted {
		folder := "/"
		if sorted[0].source != sorted[len(sorted)-1].source {
			folder = path.Join("/", summary.source)
		}
		fullPath := path.Join("/", prefix, folder, summary.header.Path)
		summary.header.Path = usedPaths.reserveUniquePath(fullPath, summary.header.ID)
		if summary.limitErr != nil {
			problems = append(problems, Problem{Path: summary.header.Path, Reason: summary.limitErr.Error()})
		}
	}
	return problems
}

func (ix *indexReader) streamNotebooks(yield func(*notebook.Notebook, error) bool) {
	pending := make(map[*notebookSummary]bool, len(ix.summaries))
	for _, summary := range ix.summaries {
		if summary.limitErr == nil {
			pending[summary] = true
		}
	}
	errStopped := errors.New("iteration stopped by the consumer")
	for len(pending) > 0 {
		err := ix.runPass(pending, func(nb *notebook.Notebook) error {
			if !yield(nb, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil {
			if !errors.Is(err, errStopped) {
				yield(nil, err)
			}
			return
		}
	}
}

// runPass scans the index once, calls emit for each notebook that it completes, and removes that notebook from pending.
func (ix *indexReader) runPass(pending map[*notebookSummary]bool, emit func(*notebook.Notebook) error) error {
	buffered := map[*notebookSummary][]numberedCell{}
	deferred := map[*notebookSummary]bool{}
	bufferedBytes, pendingCount := 0, len(pending)
	err := ix.scanRows(func(r *IndexRow) error {
		summary := ix.summaries[r.getNotebookKey()]
		if summary == nil {
			return errIndexChanged
		}
		if !pending[summary] || deferred[summary] {
			return nil
		}
		cells := buffered[summary]
		if cells == nil {
			if bufferedBytes > 0 && bufferedBytes+summary.byteCount > ix.budget {
				deferred[summary] = true
				return nil
			}
			bufferedBytes, cells = bufferedBytes+summary.byteCount, make([]numberedCell, 0, summary.rowCount)
		}
		cells = append(cells, numberedCell{min(r.CNumber, MaxCells), r.buildCell()})
		if len(cells) < summary.rowCount {
			buffered[summary] = cells
			return nil
		}
		bufferedBytes -= summary.byteCount
		delete(buffered, summary)
		delete(pending, summary)
		return emit(assembleNotebook(*summary.header, cells))
	})
	if err == nil && (len(buffered) > 0 || len(pending) == pendingCount) {
		return errIndexChanged
	}
	return err
}

// assembleNotebook returns nb with cells in sorted order. It inserts an empty cell for each one that the export
// omitted, to preserve cell numbers.
func assembleNotebook(nb notebook.Notebook, cells []numberedCell) *notebook.Notebook {
	slices.SortFunc(cells, func(a, b numberedCell) int {
		return cmp.Or(
			cmp.Compare(a.number, b.number),
			cmp.Compare(a.Position, b.Position),
			cmp.Compare(a.ID, b.ID),
			cmp.Compare(a.Text, b.Text),
		)
	})
	nb.Cells = make([]notebook.Cell, 0, len(cells))
	for _, c := range slices.Compact(cells) { // a crawl of overlapping folders produces duplicate rows
		for int64(len(nb.Cells)) < c.number-1 {
			nb.Cells = append(nb.Cells, notebook.Cell{})
		}
		nb.Cells = append(nb.Cells, c.Cell)
	}
	applyDefaultLang(&nb, nb.Lang)
	return &nb
}
