package sources

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
)

func TestSummarizeReportsCountsChangesAndListsProblems(t *testing.T) {
	reports := []Report{
		{Source: "ok", Indexed: 5, Refreshed: 2, Gone: 1},
		{Source: "failed", Err: errors.New("HTTP 401")},
		{Source: "incomplete", Incomplete: true, Indexed: 1},
		{Source: "warned", Warnings: []string{"a warning"}},
		{Source: "cancelled", Incomplete: true, Err: fmt.Errorf("list: %w", context.Canceled)},
	}
	summary := SummarizeReports(reports)
	if summary.ChangedCount != 4 || summary.GoneCount != 1 || !summary.IsCancelled {
		t.Errorf("summary = %+v, want ChangedCount 4, GoneCount 1 and IsCancelled", summary)
	}
	var got []string
	for _, report := range summary.Problems {
		got = append(got, report.Source)
	}
	want := []string{"failed", "incomplete", "warned"}
	if !slices.Equal(got, want) {
		t.Errorf("sources in Problems = %q, want %q", got, want)
	}
}
