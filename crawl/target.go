package crawl

import (
	"errors"
)

// A Target is a source and its sync settings.
type Target struct {
	Name   string
	Source Source
	// Identity is the value that Connect returned when the source was added. A different value stops the source's sync.
	// An empty Identity disables the check.
	Identity    string
	Folders     []string // the folder paths to sync; an empty list selects all folders
	Exclude     []string // the exclude globs; a glob without a leading "/" matches at any depth
	Mounts      []string // the --mount path prefixes, which are copied to the source state
	Encoding    string   // the name of the encoding that Source uses for invalid UTF-8, for messages
	Permissions bool
	Parallel    int // the maximum number of concurrent requests; 0 means DefaultParallel
}

// DefaultParallel is the default number of concurrent requests per source.
const DefaultParallel = 12

// ErrIdentityChanged stops the sync of a source whose workspace identity differs from Target.Identity.
var ErrIdentityChanged = errors.New("no longer leads to the workspace that was added")

// Options apply to every target of a sync.
type Options struct {
	Full   bool // if true, unchanged items are also fetched
	Prune  bool // if true, gone notebooks are erased; a bulk disappearance only if an earlier sync reported it
	Strict bool // known skips also make a sync incomplete
	// Progress is called from one goroutine, for each source every progressInterval and once when it finishes.
	Progress func(Progress)
}
