package store

import (
	"errors"

	"nbscout/store/internal/column"
	"nbscout/store/internal/segment"
)

var (
	// ErrNotFound means that the snapshot does not contain the requested notebook.
	ErrNotFound = segment.ErrNotFound
	// ErrClosed means that a snapshot or writer was used after Close.
	ErrClosed = errors.New("the index is closed")
	// ErrNewer means that a later version of nbscout wrote the index. The index was not modified.
	ErrNewer = errors.New("the index was written by a newer nbscout; upgrade nbscout, or use another --home")
)

// A CorruptionError reports a file of the index whose content is missing or invalid.
type CorruptionError = column.CorruptionError

// An InternalError reports a panic that was not caused by a corrupt file, which is a bug in nbscout.
type InternalError = column.InternalError
