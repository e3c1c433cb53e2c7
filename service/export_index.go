package service

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"nbscout/analysis/secrets"
	"nbscout/crawl/local"
	"nbscout/home"
	"nbscout/internal/parallel"
	"nbscout/notebook"
	"nbscout/notebook/format"
	"nbscout/store/query"
)

// An IndexExportRequest selects the cells to export.
type IndexExportRequest struct {
	File   ExportFile
	Query  *query.Query // selects the cells to export; nil selects all cells of notebooks that are not gone
	Reveal bool         // disables secret masking
}

// An IndexExportSummary contains the counts of one WriteIndex call.
type IndexExportSummary struct {
	Cells              int `json:"cells"`
	Notebooks          int `json:"notebooks"`
	MaskedCells        int `json:"masked_cells"`
	UndecodedNotebooks int `json:"undecoded_notebooks"` // the count of notebooks that are not valid UTF-8
}

// WriteIndex writes a row for each selected cell. It returns ErrEmptyExport if there is none.
func (e Exports) WriteIndex(ctx context.Context, request IndexExportRequest) (IndexExportSummary, error) {
	writer := indexExportWriter{snapshot: e.snapshot, request: request}
	if !request.Reveal {
		var err error
		writer.masker, err = e.loadMasker(ctx)
		if err != nil {
			return IndexExportSummary{}, err
		}
	}
	isInSource, err := e.isInLocalSource(request.File.Path)
	if err != nil {
		return IndexExportSummary{}, err
	}
	err = writeParquet(request.File, func(file *format.ParquetFile[format.IndexRow]) error {
		if isInSource {
			file.ExcludeFromDirectoryScan()
		}
		return writer.writeRows(ctx, file)
	})
	return writer.summary, err
}

// isInLocalSource reports whether a local source contains the directory of file.
func (e Exports) isInLocalSource(file string) (bool, error) {
	sources, err := e.snapshot.service.home.ReadSources()
	return slices.ContainsFunc(sources, func(source home.Source) bool {
		return source.Kind == home.Local && local.ContainsPath(source.Location, filepath.Dir(file))
	}), err
}

// An indexExportWriter is the state of one WriteIndex call.
type indexExportWriter struct {
	snapshot *Snapshot
	request  IndexExportRequest
	masker   *secrets.Masker // nil if request.Reveal is set
	summary  IndexExportSummary
}

// exportBatchSize is the number of notebooks whose rows are built concurrently. Two batches are in memory at a time.
const exportBatchSize = 32

// A notebookRows is the export of one notebook.
type notebookRows struct {
	rows         []format.IndexRow
	maskedCount  int
	hasUndecoded bool
}

// writeRows writes the selected cells. Masking costs about as much as encoding, so the next batch is masked while the
// previous one is written.
func (w *indexExportWriter) writeRows(ctx context.Context, file *format.ParquetFile[format.IndexRow]) error {
	infos, matchingCells, err := w.selectNotebooks(ctx)
	if err != nil {
		return err
	}
	// Sort the rows by address, so that a query on a folder can skip most row groups.
	slices.SortFunc(infos, func(a, b Info) int { return a.Compare(b.Address) })
	var previous []notebookRows
	for batch := range slices.Chunk(infos, exportBatchSize) {
		next := make([]notebookRows, len(batch))
		err := parallel.For(ctx, len(batch)+1, func(task int) (err error) {
			if task == 0 {
				return w.writeBatch(file, previous)
			}
			id := batch[task-1].ID
			next[task-1], err = w.buildRows(id, matchingCells[id])
			return err
		})
		if err != nil {
			return err
		}
		previous = next
	}
	if err := w.writeBatch(file, previous); err != nil {
		return err
	}
	if w.summary.Cells == 0 {
		return ErrEmptyExport
	}
	return nil
}

// selectNotebooks returns the notebooks to export and, if there is a query, the indexes of their matching cells.
func (w *indexExportWriter) selectNotebooks(ctx context.Context) ([]Info, map[ID][]int, error) {
	if w.request.Query == nil {
		infos, err := w.snapshot.index.ListNotebooks("")
		return slices.DeleteFunc(infos, func(info Info) bool { return info.Gone || info.Cells == 0 }), nil, err
	}
	result, err := w.snapshot.index.Search(ctx, w.request.Query)
	if err != nil {
		return nil, nil, err
	}
	var infos []Info
	matchingCells := map[ID][]int{}
	for hit, err := range result.IterateHits() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, nil, err
		}
		id := hit.Notebook.ID
		if matchingCells[id] == nil {
			infos = append(infos, hit.Notebook)
		}
		matchingCells[id] = append(matchingCells[id], hit.Number-1)
	}
	return infos, matchingCells, nil
}

// buildRows returns the rows of notebook id: those at cellIndexes if there is a query, and otherwise all.
// It is safe for concurrent use.
func (w *indexExportWriter) buildRows(id ID, cellIndexes []int) (notebookRows, error) {
	nb, err := w.snapshot.index.ReadNotebook(id)
	if err != nil {
		return notebookRows{}, err
	}
	if w.request.Query == nil {
		for i := range nb.Cells {
			cellIndexes = append(cellIndexes, i)
		}
	}
	result := notebookRows{rows: make([]format.IndexRow, len(cellIndexes)), hasUndecoded: nb.HasUndecoded()}
	for i, cellIndex := range cellIndexes {
		row := format.NewIndexRow(nb, cellIndex)
		result.rows[i] = row
		if !w.request.Reveal {
			result.rows[i] = maskIndexRow(w.masker, nb.Address(), row)
		}
		if result.rows[i] != row {
			result.maskedCount++
		}
	}
	return result, nil
}

// writeBatch writes the rows of batch to file, and adds them to the summary.
func (w *indexExportWriter) writeBatch(file *format.ParquetFile[format.IndexRow], batch []notebookRows) error {
	for _, nb := range batch {
		w.summary.Notebooks++
		w.summary.Cells += len(nb.rows)
		w.summary.MaskedCells += nb.maskedCount
		if nb.hasUndecoded {
			w.summary.UndecodedNotebooks++
		}
		if err := file.Write(nb.rows...); err != nil {
			return err
		}
	}
	return nil
}

// maskIndexRow masks every string column. A password that is a common word is not masked in metadata such as paths.
func maskIndexRow(masker *secrets.Masker, address notebook.Address, row format.IndexRow) format.IndexRow {
	row.CText = masker.MaskText(address, row.CText)
	row.CTitle = masker.MaskText(address, row.CTitle)
	for _, column := range [...]*string{
		&row.NbLang, &row.NbName, &row.NbFolder, &row.NbURL, &row.CLang, &row.CURL,
		&row.NbSource, &row.NbPath, &row.NbPlatform, &row.NbID, &row.CID, &row.CLanguage, &row.CEditor,
	} {
		*column = masker.MaskValues(*column)
	}
	return row
}
