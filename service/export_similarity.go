package service

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"nbscout/analysis/secrets"
	"nbscout/notebook/format"
	"nbscout/store/clones"
)

// A SimilarityExportSummary contains the counts of one WriteSimilarity call.
type SimilarityExportSummary struct {
	Notebooks int `json:"notebooks"`
	Pairs     int `json:"pairs"`
}

// WriteSimilarity writes a row for each notebook that has clones. It returns ErrEmptyExport if options.Query
// matches no notebook; if the matches merely have no clones, it writes a file without rows.
func (e Exports) WriteSimilarity(
	ctx context.Context, target ExportFile, options CloneOptions,
) (SimilarityExportSummary, error) {
	masker, err := e.loadMasker(ctx)
	if err != nil {
		return SimilarityExportSummary{}, err
	}
	writer := similarityWriter{
		snapshot: e.snapshot, masker: masker, urls: map[ID]string{}, pending: map[ID][]similarNotebook{},
	}
	err = writeParquet(target, func(file *format.ParquetFile[format.SimilarityRow]) error {
		writer.file = file
		err := writer.writeRows(ctx, options)
		if err != nil || writer.pairCount > 0 || options.Query == nil {
			return err
		}
		matches, _, err := e.snapshot.Notebooks().ListMatchingNotebooks(ctx, options.Query)
		if err == nil && len(matches) == 0 {
			return ErrEmptyExport
		}
		return err
	})
	return SimilarityExportSummary{Notebooks: len(writer.urls), Pairs: writer.pairCount}, err
}

// A similarityWriter converts unordered pairs into a row for each notebook, so each pair appears in two rows.
// Pairs arrive grouped by A, and a notebook is in no pair after its own group, so its row is written then.
type similarityWriter struct {
	snapshot  *Snapshot
	masker    *secrets.Masker
	file      *format.ParquetFile[format.SimilarityRow]
	urls      map[ID]string            // the URL of each notebook, with secrets masked
	pending   map[ID][]similarNotebook // the rows that are not yet written
	pairCount int
}

type similarNotebook struct {
	id       ID
	distance float32
}

func (w *similarityWriter) writeRows(ctx context.Context, options CloneOptions) error {
	var groupID ID
	for pair, err := range clones.NewReader(w.snapshot.index).ListPairs(ctx, options) {
		if err != nil {
			return err
		}
		a, b := pair.A.ID, pair.B.ID
		if w.pairCount > 0 && a != groupID {
			if err := w.writeRow(groupID); err != nil {
				return err
			}
		}
		if err := cmp.Or(w.addClone(a, b, pair.Distance), w.addClone(b, a, pair.Distance)); err != nil {
			return err
		}
		groupID = a
		w.pairCount++
	}
	for _, id := range slices.Sorted(maps.Keys(w.pending)) {
		if err := w.writeRow(id); err != nil {
			return err
		}
	}
	return nil
}

// addClone adds cloneID to the pending row of rowID.
func (w *similarityWriter) addClone(rowID, cloneID ID, distance float64) error {
	if _, ok := w.urls[cloneID]; !ok {
		nb, err := w.snapshot.index.ReadHeader(cloneID)
		if err != nil {
			return err
		}
		w.urls[cloneID] = w.masker.MaskValues(format.GetRowURL(nb))
	}
	w.pending[rowID] = append(w.pending[rowID], similarNotebook{cloneID, float32(distance)})
	return nil
}

func (w *similarityWriter) writeRow(id ID) error {
	info, err := w.snapshot.index.ReadInfo(id)
	if err != nil {
		return err
	}
	row := format.SimilarityRow{
		NbURL: w.urls[id], NbSource: w.masker.MaskValues(info.Source), NbPath: w.masker.MaskValues(info.Path),
	}
	for _, clone := range w.pending[id] {
		row.Similar = append(row.Similar, format.Neighbour{JaccardDistance: clone.distance, NbURL: w.urls[clone.id]})
	}
	slices.SortFunc(row.Similar, func(a, b format.Neighbour) int {
		return cmp.Or(cmp.Compare(a.JaccardDistance, b.JaccardDistance), cmp.Compare(a.NbURL, b.NbURL))
	})
	delete(w.pending, id)
	return w.file.Write(row)
}
