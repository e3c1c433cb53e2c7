package service

import (
	"context"
	"time"

	"nbscout/store"
	"nbscout/store/xref"
)

// A SourceStatus contains the indexed counts of a source, and the items that its last sync could not read.
type SourceStatus struct {
	Source       string        `json:"source"`
	Location     string        `json:"location,omitempty"` // empty if the config no longer lists the source
	Notebooks    int           `json:"notebooks"`
	Cells        int           `json:"cells"`
	Gone         int           `json:"gone"`
	Synced       time.Time     `json:"synced,omitzero"`
	Skipped      []ItemProblem `json:"skipped" csv:"-"`
	SkippedCount int           `json:"-" csv:"skipped"`
	Flawed       []ItemProblem `json:"flawed,omitempty" csv:"-"` // the notebooks that were indexed despite a problem
	CodeFiles    int           `json:"code_files"`
	Incomplete   bool          `json:"incomplete"`
	Warnings     []string      `json:"warnings,omitempty"`
}

// An ItemProblem is a notebook or folder that a sync or an analysis could not read in full.
type ItemProblem struct {
	Source  string `json:"-" csv:"source"`
	Path    string `json:"path"`
	Reason  string `json:"reason"`
	Indexed bool   `json:"-" csv:"indexed"`
}

// ListSourceStatus returns the status of the named sources, or of all if names is empty.
// Analysis failures are optional, because listing them during a sync computes the references in memory.
func (s *Snapshot) ListSourceStatus(ctx context.Context, names []string, withAnalysis bool) ([]SourceStatus, error) {
	summaries, err := s.summarizeSources(names...)
	if err != nil {
		return nil, err
	}
	var analysisGaps []store.Gap
	if withAnalysis {
		analysisGaps, err = xref.NewReader(s.index).ListAnalysisGaps(ctx)
		if err != nil {
			return nil, err
		}
	}
	statuses := make([]SourceStatus, len(summaries))
	for i, summary := range summaries {
		state, err := s.index.ReadState(summary.Name)
		if err != nil {
			return nil, err
		}
		statuses[i] = newSourceStatus(summary, state, analysisGaps)
	}
	return statuses, nil
}

func newSourceStatus(summary SourceSummary, state *store.SourceState, analysisGaps []store.Gap) SourceStatus {
	status := SourceStatus{
		Source: summary.Name, Location: summary.Spec,
		Notebooks: summary.Notebooks, Cells: summary.Cells, Gone: summary.Gone,
		Synced: state.Synced.Truncate(time.Second), Skipped: []ItemProblem{},
		CodeFiles: state.CodeFiles, Incomplete: state.Incomplete, Warnings: state.Warnings,
	}
	for _, skip := range state.Skipped {
		problem := ItemProblem{Source: summary.Name, Path: skip.Path, Reason: skip.Reason, Indexed: skip.Indexed}
		if skip.Indexed {
			status.Flawed = append(status.Flawed, problem)
		} else {
			status.Skipped = append(status.Skipped, problem)
		}
	}
	for _, gap := range analysisGaps {
		if gap.Source == summary.Name {
			problem := ItemProblem{Source: gap.Source, Path: gap.Path, Reason: gap.Reason, Indexed: true}
			status.Flawed = append(status.Flawed, problem)
		}
	}
	status.SkippedCount = len(status.Skipped)
	return status
}
