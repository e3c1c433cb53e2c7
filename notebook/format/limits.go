package format

import (
	"errors"
	"fmt"

	"nbscout/notebook"
)

// ErrTooLarge is wrapped by the error for input that exceeds a limit.
var ErrTooLarge = errors.New("too large")

// The limits are far above the sizes of real notebooks, and bound the time and memory used per file.
const (
	MaxFileBytes     = 1 << 30  // the size of a notebook file, including outputs
	MaxNotebookBytes = 64 << 20 // the size of a notebook without outputs, which is buffered in memory
	MaxCellBytes     = 16 << 20 // the size of a cell's text
	MaxCells         = 100_000  // the cell count of a notebook
	MaxParams        = 10_000   // the widget and form field count of a notebook
	MaxSteps         = 10_000   // the count of a pipeline's activities that start a notebook or a pipeline
	MaxArguments     = 500_000  // the word count of the activity arguments in one file
	MaxNesting       = 1000     // nesting depth of JSON arrays and objects

	MaxArchiveBytes       = 2 << 30   // uncompressed size of an archive's notebook files, including nested archives
	MaxArchiveTextBytes   = 256 << 20 // the total size of an archive's cells, which are buffered in memory
	MaxArchiveEntries     = 200_000   // the notebook file count of an archive
	MaxNestedArchiveBytes = 128 << 20 // the size of a nested archive, which is buffered in memory
	MaxArchiveDepth       = 3         // nesting depth of archives

	MaxIndexRows      = 50_000_000 // the cell count of a Parquet index, including cells that the export omitted
	MaxIndexTextBytes = 16 << 30   // the total size of the cell text in a Parquet index
	MaxIndexNotebooks = 1_000_000  // the notebook count of a Parquet index; all names are stored in memory
	// MaxCompressedPageBytes limits the uncompressed size of a Parquet page whose compression ratio exceeds
	// maxCompressionRatio. A page is loaded whole, and may be an entire column chunk. Real text has a ratio of about 5.
	MaxCompressedPageBytes = 128 << 20
	maxCompressionRatio    = 100
)

func newSizeLimitError(subject string, limit int64) error {
	return fmt.Errorf("%w: %s exceeds %d MiB", ErrTooLarge, subject, limit>>20)
}

func newCountLimitError(subject string, limit int) error {
	return fmt.Errorf("%w: more than %d %s", ErrTooLarge, limit, subject)
}

// hasCellCapacity is false once nb exceeds MaxCells, so that a reader can stop and checkLimits rejects the notebook.
func hasCellCapacity(nb *notebook.Notebook) bool { return len(nb.Cells) <= MaxCells }

func addCell(nb *notebook.Notebook, c notebook.Cell) {
	if hasCellCapacity(nb) {
		nb.Cells = append(nb.Cells, c)
	}
}

func addParam(nb *notebook.Notebook, p notebook.Param) {
	if len(nb.Params) <= MaxParams {
		nb.Params = append(nb.Params, p)
	}
}

func checkLimits(nb *notebook.Notebook) error {
	if len(nb.Params) > MaxParams {
		return newCountLimitError("widgets", MaxParams)
	}
	if len(nb.Cells) > MaxCells {
		return newCountLimitError("cells", MaxCells)
	}
	for i := range nb.Cells {
		if len(nb.Cells[i].Text) > MaxCellBytes {
			return newSizeLimitError(fmt.Sprintf("cell %d", i+1), MaxCellBytes)
		}
	}
	return nil
}

// cellOverhead is the approximate memory size of a cell in bytes, excluding its text.
const cellOverhead = 200

func estimateRetainedBytes(nb *notebook.Notebook) int {
	n := cellOverhead * (1 + len(nb.Cells) + len(nb.Params))
	for i := range nb.Cells {
		c := &nb.Cells[i]
		n += len(c.Text) + len(c.Title) + len(c.ID) + len(c.Editor)
	}
	return n
}
