package diff

import "nbscout/notebook"

// NewLoadedEntry returns the entry at path whose Load returns nb and err.
func NewLoadedEntry(path string, nb *notebook.Notebook, err error) Entry {
	return Entry{Path: path, Load: func() (*notebook.Notebook, error) { return nb, err }}
}
