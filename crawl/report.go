package crawl

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Progress is the current state of the sync of one source.
type Progress struct {
	Source     string
	Folders    int  // the count of folders listed
	Found      int  // the count of items listed; each counts twice if its permissions are read
	Done       int  // the count of processed items, in the same unit as Found
	Listing    bool // true while listing is in progress, so Found may increase
	Finished   bool
	Incomplete bool // true if the sync finished with Report.Incomplete set
}

// A Report is the result of syncing one source. Its counters count notebooks, and unless Err is set, Listed = Indexed +
// Unchanged + Excluded + Skipped. An item that could not be read counts as one notebook.
type Report struct {
	Source string
	// Err is the cause of an early stop: a failed sign-in, a changed identity, cancellation or a write error. Notebooks
	// fetched before it are kept, and none is marked gone.
	Err error
	// Incomplete is true if data is missing because of a transient error or one not reported before.
	Incomplete bool

	Listed, Indexed, Unchanged, Excluded, Skipped int

	New, Changed, Moved, Returned, Refreshed int // these sum to Indexed; Returned counts previously gone notebooks

	Gone     int // the notebooks that this sync marked as gone
	Vanished int // the notebooks kept visible after a bulk disappearance; Prune erases them
	Erased   int // the notebooks erased by Prune, or as out of scope before the sync

	Folders         int // the count of listed folders
	ExcludedFolders int // the count of excluded folders, whose notebooks are not counted
	CodeFiles       int // plain code files, which are not indexed
	Undecoded       int // the indexed notebooks, unchanged ones included, with bytes invalid in their encoding
	Jobs            int
	UnknownReaders  int // items whose permissions could not be read

	Skips    []Skip   // the skipped notebooks, sorted by path
	Unlisted []Skip   // the folders whose listing failed, sorted by path
	Warnings []string // complete sentences with a remedy; they may quote paths and server messages
	Elapsed  time.Duration
}

// A Skip is an item or folder that a sync could not read.
type Skip struct {
	Path      string
	Reason    string
	Transient bool // a retry may succeed
	Known     bool // the last sync already reported it
}

// FormatSummary formats the notebook counts as an equation, followed by the other non-zero counts, on one line.
func (r *Report) FormatSummary() string {
	indexed := fmt.Sprintf("%d indexed", r.Indexed)
	if r.New != r.Indexed {
		indexed += " (" + joinCounts(labelledCount{r.New, "new"}, labelledCount{r.Changed, "changed"},
			labelledCount{r.Moved, "moved"}, labelledCount{r.Returned, "back"}, labelledCount{r.Refreshed, "refreshed"}) + ")"
	}
	line := fmt.Sprintf("%d listed = %s + %d unchanged + %d excluded + %d skipped",
		r.Listed, indexed, r.Unchanged, r.Excluded, r.Skipped)
	remaining := r.Listed - r.Indexed - r.Unchanged - r.Excluded - r.Skipped
	if remaining > 0 {
		line += fmt.Sprintf(" + %d not reached", remaining)
	}
	rest := joinCounts(labelledCount{r.Gone, "gone"}, labelledCount{r.Vanished, "vanished but kept"},
		labelledCount{r.Erased, "erased"},
		labelledCount{len(r.Unlisted), "folder(s) could not be listed"},
		labelledCount{r.ExcludedFolders, "folder(s) excluded"},
		labelledCount{r.CodeFiles, "code file(s) passed over"}, labelledCount{r.UnknownReaders, "with unknown permissions"},
		labelledCount{r.Undecoded, "not valid UTF-8 (see 'add --encoding')"})
	if rest != "" {
		line += "; " + rest
	}
	return line
}

type labelledCount struct {
	value int
	label string
}

// joinCounts formats the non-zero counts as a comma-separated list.
func joinCounts(counts ...labelledCount) string {
	var parts []string
	for _, c := range slices.DeleteFunc(counts, func(c labelledCount) bool { return c.value == 0 }) {
		plural := "s"
		if c.value == 1 {
			plural = ""
		}
		parts = append(parts, fmt.Sprintf("%d %s", c.value, strings.Replace(c.label, "(s)", plural, 1)))
	}
	return strings.Join(parts, ", ")
}
