package run

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Summary aggregates the rows of one run.
type Summary struct {
	RunID      string    `json:"pipeline_run_id"`
	Name       string    `json:"pipeline_name"`
	Source     string    `json:"source"`
	Status     Status    `json:"status"`
	Started    time.Time `json:"started_at,omitzero"`
	Finished   time.Time `json:"finished_at,omitzero"`
	DurationMS int64     `json:"duration_ms"` // the sum of the rows' durations
	Notebooks  int       `json:"notebooks"`
	OK         int       `json:"ok"`
	Failed     int       `json:"failed"`
	TimedOut   int       `json:"timeout"`
	Cancelled  int       `json:"cancelled"`
	Skipped    int       `json:"skipped"`
	Unknown    int       `json:"unknown"`
}

// SummarizeRows aggregates the rows of one run. Its status is OK only if every row's is.
func SummarizeRows(rows []Row) Summary {
	s := Summary{Notebooks: len(rows), Status: OK}
	count := map[Status]int{}
	for _, r := range rows {
		s.RunID, s.Name, s.Source = r.RunID, r.Name, r.Source
		count[r.Status]++
		s.DurationMS += r.Duration().Milliseconds()
		if s.Started.IsZero() {
			s.Started = r.Started
		}
		if r.Finished.After(s.Finished) {
			s.Finished = r.Finished
		}
	}
	s.OK, s.Failed, s.TimedOut = count[OK], count[Failed], count[TimedOut]
	s.Cancelled, s.Skipped, s.Unknown = count[Cancelled], count[Skipped], count[Unknown]
	switch {
	case count[Running]+count[Pending] > 0:
		s.Status, s.Finished = Running, time.Time{}
	case s.Unknown > 0:
		s.Status, s.Finished = Unknown, time.Time{}
	case s.Failed > 0:
		s.Status = Failed
	case s.TimedOut > 0:
		s.Status = TimedOut
	case s.OK < len(rows):
		s.Status = Cancelled
	}
	return s
}

// FormatCounts formats the number of rows with each status, as in "2 ok, 1 failed, 3 skipped".
func (s Summary) FormatCounts() string {
	var parts []string
	remaining := s.Notebooks
	for i, n := range []int{s.OK, s.Failed, s.TimedOut, s.Cancelled, s.Unknown, s.Skipped} {
		remaining -= n
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ",
				[...]string{"ok", "failed", "timed out", "cancelled", "unknown", "skipped"}[i]))
		}
	}
	if remaining > 0 {
		parts = append(parts, fmt.Sprint(remaining, " to go"))
	}
	return strings.Join(parts, ", ")
}

// IsAttachable reports whether a task of the run may still be running, and has a remote id to poll.
func IsAttachable(rows []Row) bool {
	return slices.ContainsFunc(rows, func(r Row) bool {
		return r.Status == Running || r.Status == Unknown && r.RemoteID != ""
	})
}

// SuggestNextAction returns the next action for a run with a task of unknown outcome, or "" for any other run.
func SuggestNextAction(rows []Row) string {
	i := slices.IndexFunc(rows, func(r Row) bool { return r.Status == Unknown })
	switch {
	case i < 0:
		return ""
	case rows[i].RemoteID == "":
		return rows[i].Path + " may have started. Check its status on the platform before you run it again."
	default:
		return rows[i].Path + " may still be running. Attach to it with: nbscout run --attach " + rows[i].RunID
	}
}
