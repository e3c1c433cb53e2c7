package clones

import (
	"testing"

	"nbscout/simhash"
	"nbscout/store"
	"nbscout/store/internal/column"
	"nbscout/store/internal/storetest"
)

// A panickingCorpus panics in the tokenisation of its first notebook.
type panickingCorpus struct{ *docCorpus }

func (c panickingCorpus) Cells(doc int, visit func(lang, text string)) error {
	if doc == 0 {
		panic("injected panic in the tokenizer")
	}
	return c.docCorpus.Cells(doc, visit)
}

func TestTokenizerPanicAffectsOnlyItsNotebook(t *testing.T) {
	s, w := buildIndex(t,
		storetest.NewNotebook("a:/first", "a = b + c * d"), storetest.NewNotebook("a:/second", "e = f(g, h)"))
	docs, err := NewReader(s).findDocs(s.View().CollectLiveIDs())
	storetest.Must(t, err)
	corpus := panickingCorpus{&docCorpus{rd: NewReader(s), docs: docs}}
	finder, err := simhash.NewFinder(t.Context(), corpus, simhash.Defaults, nil)
	storetest.Must(t, err)
	_, err = finder.ComputeSignatures(t.Context())
	storetest.Must(t, err)
	gaps, err := s.View().ListReportedGaps()
	storetest.Must(t, err)
	if len(gaps) != 1 || gaps[0].Path != store.ReadInfo(docs[0]).Path {
		t.Errorf("ListReportedGaps() = %v, expected one gap with path %q", gaps, store.ReadInfo(docs[0]).Path)
	}
	columns, err := updateFamilies(t.Context(), NewReader(s), nil)
	storetest.Must(t, err)
	if !NewReader(w.OpenSnapshot(t)).getFailedIDs(column.NewSetInMemory(columns)).Has(int(docs[0].ID())) {
		t.Errorf("getFailedIDs() omits notebook ID %d, expected it in column %q", docs[0].ID(), failedColumn)
	}
}
