package service

import (
	"fmt"
	"slices"
	"strings"

	"nbscout/crawl/local"
	"nbscout/notebook"
	"nbscout/notebook/format"
	"nbscout/store"
)

// FindEncoding returns the encoding of the local source that contains file, or the zero Encoding.
func (svc *Service) FindEncoding(file string) format.Encoding {
	sources, _ := svc.home.ReadSources() // reading a file does not require a valid config
	for _, source := range sources {
		if source.Encoding != "" && local.ContainsPath(source.Location, file) {
			encoding, _ := format.ParseEncoding(source.Encoding) // ReadSources has validated source.Encoding
			return encoding
		}
	}
	return format.Encoding{}
}

// FindSourceEncoding returns the argument of "nbscout add" for the named source, and its configured encoding.
// ok is false if the config has no such source.
func (svc *Service) FindSourceEncoding(name string) (spec, encoding string, ok bool) {
	sources, err := svc.home.SelectSources(name)
	if err != nil {
		return "", "", false
	}
	return sources[0].Spec(), sources[0].Encoding, true
}

// CheckLossless returns an error if nb was stored with U+FFFD for its invalid bytes, which then compare equal.
func (n Notebooks) CheckLossless(nb *notebook.Notebook) error {
	hasReplacement := func(c notebook.Cell) bool {
		return strings.Contains(c.Text, "\uFFFD") || strings.Contains(c.Title, "\uFFFD")
	}
	if nb.Source == "" || !slices.ContainsFunc(nb.Cells, hasReplacement) {
		return nil
	}
	state, err := n.snapshot.index.ReadState(nb.Source)
	if err != nil {
		return err
	}
	isLossy := func(skip store.Skip) bool { return skip.Path == nb.Path && skip.IsLossy() }
	if slices.ContainsFunc(state.Skipped, isLossy) {
		return fmt.Errorf("%s is not valid UTF-8, and an older nbscout version replaced its invalid bytes with U+FFFD. "+
			"Reread it with 'nbscout sync %s', or add the source again with --encoding NAME", nb.Address(), nb.Source)
	}
	return nil
}
