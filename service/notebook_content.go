package service

import (
	"errors"
	"time"

	"nbscout/notebook"
	"nbscout/store/query"
)

// NotebookContent is a notebook with its numbered cells.
type NotebookContent struct {
	Info Info `json:"-"` // the zero Info if the notebook is not indexed

	Source   string        `json:"source,omitempty"`
	Path     string        `json:"path"`
	Name     string        `json:"name"`
	Lang     string        `json:"lang,omitempty" csv:"notebook_lang"`
	Format   string        `json:"format"`
	URL      string        `json:"url,omitempty"`
	Modified time.Time     `json:"modified,omitzero"`
	Gone     bool          `json:"gone,omitempty" csv:"-"`
	Vanished bool          `json:"vanished,omitempty" csv:"-"`
	Cells    []CellContent `json:"cells" csv:"rows"`
}

// CellContent is one cell of a NotebookContent.
type CellContent struct {
	Cell   int       `json:"cell"` // the 1-based cell number
	Lang   string    `json:"lang,omitempty"`
	Title  string    `json:"title,omitempty"`
	Text   string    `json:"text"`
	Ran    time.Time `json:"ran,omitzero"`
	Editor string    `json:"editor,omitempty"`
}

// BuildContent returns nb with its state in the index, and its cells numbered from firstCell.
func (n Notebooks) BuildContent(nb *notebook.Notebook, firstCell int) NotebookContent {
	content := NotebookContent{
		Source: nb.Source, Path: nb.Path, Name: nb.Name, Lang: nb.Lang, Format: nb.Format, URL: nb.URL,
		Modified: nb.Modified, Cells: make([]CellContent, len(nb.Cells)),
	}
	if info, err := n.LookupAddress(nb.Address()); err == nil {
		content.Info, content.Gone, content.Vanished = info, info.Gone, info.Vanished
	}
	for i, cell := range nb.Cells {
		content.Cells[i] = CellContent{
			Cell: firstCell + i, Lang: cell.Lang, Title: cell.Title, Text: cell.Text, Ran: cell.Ran, Editor: cell.Editor,
		}
	}
	return content
}

// A HitPreview is the notebook that contains a hit, with the indexed metadata of both.
type HitPreview struct {
	Notebook  *notebook.Notebook // nil if a sync has replaced this version
	Readers   []string           // the principals with read access, or nil if permissions are not recorded
	CopyCount int                // the number of cells in the index with the hit's text; 0 for a whole notebook
}

// ReadPreview returns the preview of hit. If cached is not nil, it is the hit's notebook, which is not read again.
func (n Notebooks) ReadPreview(hit HitSummary, cached *notebook.Notebook) (preview HitPreview, err error) {
	preview.Notebook = cached
	if cached == nil {
		preview.Notebook, err = n.Read(hit.Notebook.ID)
		if errors.Is(err, ErrNotFound) {
			return HitPreview{}, nil
		}
		if err != nil {
			return HitPreview{}, err
		}
	}
	preview.Readers, _, err = n.snapshot.index.LoadReaders(hit.Notebook.Address)
	if err == nil && hit.Cell > 0 {
		preview.CopyCount, err = n.snapshot.index.CountNotebooksByKey(hit.Key)
	}
	return preview, err
}

// FindHighlightedCells returns the ascending indexes of the cells of nb whose text or title a term of q matches.
func FindHighlightedCells(nb *notebook.Notebook, q *query.Query) []int {
	var indexes []int
	for i, cell := range nb.Cells {
		if len(q.FindSpans(cell.Text, cell.Lang)) > 0 || len(q.FindTitleSpans(cell.Title)) > 0 {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
