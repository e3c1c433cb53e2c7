package service

import (
	"context"

	"nbscout/notebook"
	"nbscout/store"
	"nbscout/store/query"
)

// ErrNotFound means that the index has no notebook with the requested address or ID.
var ErrNotFound = store.ErrNotFound

// SourceInfo contains the name, counts and last sync time of an indexed source.
type SourceInfo = store.SourceInfo

// Notebooks resolves names to notebooks, and lists and reads them.
type Notebooks struct{ snapshot *Snapshot }

// Notebooks returns the notebook lookup API of s.
func (s *Snapshot) Notebooks() Notebooks { return Notebooks{s} }

// CheckHasSources returns an error that explains how to add a source if none is indexed or configured.
func (n Notebooks) CheckHasSources() error {
	if len(n.ListSources()) > 0 {
		return nil
	}
	_, err := n.snapshot.service.home.SelectSources()
	return err
}

// ListSources returns the sources that the index contains.
func (n Notebooks) ListSources() []SourceInfo { return n.snapshot.index.ListSources() }

// ListNotebooks returns the notebooks of source, or of every source if it is empty.
func (n Notebooks) ListNotebooks(source string) ([]Info, error) {
	return n.snapshot.index.ListNotebooks(source)
}

// ListMatchingNotebooks returns the notebooks that match q, most recently modified first. unknownCount is the number of
// notebooks excluded because a date or a permission is unknown.
func (n Notebooks) ListMatchingNotebooks(
	ctx context.Context, q *query.Query,
) (infos []Info, unknownCount int, err error) {
	return n.snapshot.index.SearchNotebooks(ctx, q)
}

// LookupAddress returns the notebook at exactly address, or ErrNotFound.
func (n Notebooks) LookupAddress(address notebook.Address) (Info, error) {
	return n.snapshot.index.LookupAddress(address)
}

// Read returns the notebook with the given id, including its cells.
func (n Notebooks) Read(id ID) (*notebook.Notebook, error) { return n.snapshot.index.ReadNotebook(id) }

// ReadHeader returns the notebook with the given id, without its cells.
func (n Notebooks) ReadHeader(id ID) (*notebook.Notebook, error) {
	return n.snapshot.index.ReadHeader(id)
}
