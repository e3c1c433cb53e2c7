// Package crawl is the sync engine: it lists a source, compares it with the index, fetches what changed and commits.
package crawl

import (
	"context"
	"errors"
	"iter"
	"time"

	"nbscout/notebook"
	"nbscout/notebook/format"
)

// A Source is a tree of folders that contain notebooks. Its methods are called concurrently. An error that wraps none
// of this package's sentinels is treated as transient.
type Source interface {
	// Connect signs in and returns the workspace's identity, to which a source can be pinned. The engine calls it again
	// to distinguish a denied item from an expired sign-in.
	Connect(ctx context.Context) (identity string, err error)
	// List returns the direct children of folder.
	List(ctx context.Context, folder string) ([]Entry, error)
	// Fetch reads one listed item.
	Fetch(ctx context.Context, item Entry) (Content, error)
}

// A FlatSource has no folder hierarchy. The engine lists only "/", which returns every item, and applies a target's
// folders and excludes to the returned paths.
type FlatSource interface {
	MarkFlat()
}

// An ArchiveSource can fetch a folder's whole subtree in one request.
type ArchiveSource interface {
	// FetchFolder calls found with the index and content of each of items that is in the folder's archive. found blocks
	// while the index is busy, which lets a source limit its memory use.
	FetchFolder(ctx context.Context, folder string, items []Entry, found func(int, Content)) error
	// EstimateArchiveCapacity estimates how many of the folder's items fit in one archive, from earlier response sizes.
	EstimateArchiveCapacity(folder string) int
}

// A PermissionSource can list the principals that can read an item.
type PermissionSource interface {
	// ListReaders returns the names of users and groups.
	ListReaders(ctx context.Context, item Entry) ([]string, error)
}

// A GroupSource can list the members of the groups that a PermissionSource returns.
type GroupSource interface {
	// ListGroups returns the direct members, users or groups, of each group whose membership is visible.
	ListGroups(ctx context.Context) (map[string][]string, error)
}

// A JobSource can list the jobs or pipelines that run its notebooks.
type JobSource interface {
	ListJobs(ctx context.Context) ([]notebook.Job, error)
}

// An Entry is one element of a folder listing.
type Entry struct {
	Kind Kind
	Path string
	ID   string // an identifier that is stable across moves; if empty, moves are detected by content
	// Version changes whenever the item does. If it is empty the item is fetched on every sync.
	Version string
	// NeedsRefresh is true if a run can change the item without changing Version, so it is refetched periodically.
	NeedsRefresh bool
	// Linked is true if Path, or one of its ancestors, is a symbolic link of a LinkSource.
	Linked   bool
	Modified time.Time // the default for notebooks without a modification time
	Lang     string
}

// Kind is the type of an entry.
type Kind int

// The kinds of entry.
const (
	Item     Kind = iota // an entry that may contain notebooks or a pipeline
	Folder               // an entry that can be listed
	CodeFile             // plain code, not a notebook: counted but never fetched
	Trash                // a folder that is never listed or included in an archive
)

// Content is the result of fetching an item. An item without notebooks or jobs is ignored without a warning.
type Content struct {
	Notebooks []*notebook.Notebook // the notebooks, each with Path set; the engine sets Source
	// Stream yields additional notebooks that may not fit in memory. An error ends it and marks the item as malformed.
	Stream   iter.Seq2[*notebook.Notebook, error]
	Jobs     []notebook.Job
	Problems []format.Problem // permanent errors in parts of the item
	CodeFile bool             // the item is plain code

	ArchivedCodeFiles int // the count of archive entries that are plain code
}

// Sentinel errors that a Source wraps, so that the engine can distinguish permanent from transient failures.
var (
	ErrSignIn    = errors.New("sign-in failed") // this error stops the sync of the source
	ErrDenied    = errors.New("access denied")
	ErrNotFound  = errors.New("not found")
	ErrTooLarge  = errors.New("too large")
	ErrMalformed = errors.New("unreadable") // the item was fetched but is not a valid notebook
)
