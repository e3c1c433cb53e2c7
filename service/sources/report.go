package sources

import "nbscout/crawl"

// Aliases of the crawl package's types that appear in this API.
type (
	// A Report is the result of syncing one source.
	Report = crawl.Report
	// Progress contains the progress counters of one source's sync.
	Progress = crawl.Progress
	// A Skip is an item that a sync could not read.
	Skip = crawl.Skip
)

// A SyncResult is the machine-readable subset of a Report.
type SyncResult struct {
	Source          string `json:"source"`
	Complete        bool   `json:"complete"`
	Listed          int    `json:"listed"`
	Indexed         int    `json:"indexed"`
	Unchanged       int    `json:"unchanged"`
	Excluded        int    `json:"excluded"`
	Skipped         int    `json:"skipped"`
	Gone            int    `json:"gone"`
	Erased          int    `json:"erased"`
	UnlistedFolders int    `json:"unlisted_folders"`
	Error           string `json:"error,omitempty"`
}

// NewSyncResult returns the result for report.
func NewSyncResult(report *Report) SyncResult {
	result := SyncResult{
		Source: report.Source, Complete: report.Err == nil && !report.Incomplete,
		Listed: report.Listed, Indexed: report.Indexed, Unchanged: report.Unchanged, Excluded: report.Excluded,
		Skipped: report.Skipped, Gone: report.Gone, Erased: report.Erased, UnlistedFolders: len(report.Unlisted),
	}
	if report.Err != nil {
		result.Error = report.Err.Error()
	}
	return result
}
