package clones

import (
	"sync/atomic"

	"nbscout/notebook"
	"nbscout/store"
	"nbscout/store/internal/segment"
)

// A docCorpus implements simhash.Corpus for stored notebooks. simhash calls it from several goroutines.
type docCorpus struct {
	rd          Reader
	docs        []segment.DocRef
	mappedBytes atomic.Int64 // the estimated number of bytes that Cells has paged in
}

const (
	// pageReleaseInterval is the approximate number of bytes paged in between calls of View.ReleasePages.
	pageReleaseInterval = 128 << 20
	// faultAroundBytes estimates the mapping overhead per notebook: a page fault also maps the adjacent pages.
	faultAroundBytes = 32 << 10
)

func (c *docCorpus) Len() int { return len(c.docs) }

func (c *docCorpus) Name(doc int) (string, error) {
	ref := c.docs[doc]
	return c.rd.view.ReadValue(func() (string, error) { return ref.Segment.Address(ref.Index).String(), nil })
}

// Isolate calls tokenize inside View.Read, and records doc as failed if tokenize panics.
func (c *docCorpus) Isolate(doc int, tokenize func() error) error {
	return c.rd.view.Read(func() (err error) {
		if store.RecoverAnalysis(func() { err = tokenize() }) != "" {
			c.rd.view.LoadSharedValue[tokenizerFailures]().addID(c.docs[doc].ID())
		}
		return err
	})
}

// Cells calls visit for each cell of doc that is not Markdown. It must be called inside Isolate.
func (c *docCorpus) Cells(doc int, visit func(lang, text string)) error {
	seg, size := c.docs[doc].Segment, int64(faultAroundBytes)
	row := seg.Row(c.docs[doc].Index)
	for cell := row.FirstCell(); cell < row.FirstCell()+row.CellCount(); cell++ {
		// Markdown cells have no tokens and are a large fraction of the text, so skipping them avoids page faults.
		lang := seg.KindLang(seg.CellKind(cell))
		if lang != notebook.Markdown {
			text := seg.Text(int(seg.CellTexts(cell).Text))
			visit(lang, text)
			size += int64(len(text))
		}
	}
	total := c.mappedBytes.Add(size)
	if total/pageReleaseInterval != (total-size)/pageReleaseInterval {
		c.rd.view.ReleasePages()
	}
	return nil
}
