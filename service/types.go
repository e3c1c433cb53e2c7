package service

import (
	"nbscout/store"
)

// Aliases of the store package's types that appear in this API.
type (
	// An ID identifies one stored version of a notebook.
	ID = store.ID
	// Info is the metadata of a notebook, without its cells.
	Info = store.Info
)
