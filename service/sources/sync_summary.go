package sources

import (
	"context"
	"errors"
)

// A SyncSummary aggregates the reports of one sync.
type SyncSummary struct {
	ChangedCount int      `json:"changed"` // the count of notebooks that are new or have new content
	GoneCount    int      `json:"gone"`
	IsCancelled  bool     `json:"cancelled"`
	Problems     []Report `json:"-"` // the reports that have an error or warnings, or are incomplete
}

// SummarizeReports aggregates reports. A cancelled source sets IsCancelled, and is not listed in Problems.
func SummarizeReports(reports []Report) SyncSummary {
	var summary SyncSummary
	for _, report := range reports {
		if errors.Is(report.Err, context.Canceled) {
			summary.IsCancelled = true
		} else if report.Err != nil || report.Incomplete || len(report.Warnings) > 0 {
			summary.Problems = append(summary.Problems, report)
		}
		summary.ChangedCount += report.Indexed - report.Refreshed
		summary.GoneCount += report.Gone
	}
	return summary
}
