package store

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
)

// A Gap is a source, directory or notebook that was not read or analysed in full.
type Gap struct {
	Kind   GapKind `json:"kind"`
	Source string  `json:"source"`
	Path   string  `json:"path,omitempty"` // the path, or "" if the gap applies to the whole source
	Reason string  `json:"reason,omitempty"`
	Count  int     `json:"count,omitempty"` // the file count if Kind is GapCodeFiles
}

// A GapKind is the cause of a Gap.
type GapKind string

// The values of GapKind.
const (
	GapNeverSynced       GapKind = "never_synced"
	GapIncompleteSync    GapKind = "incomplete_sync"
	GapUnlistedDirectory GapKind = "unlisted_directory"
	GapSkipped           GapKind = "skipped"
	GapOutdated          GapKind = "outdated" // the notebook was skipped, and an older version is indexed
	GapUndecoded         GapKind = "undecoded"
	GapPartlyRead        GapKind = "partly_read"
	GapAnalysisFailed    GapKind = "analysis_failed"
	GapAnalysisLimited   GapKind = "analysis_limited"
	GapUnlistedJobs      GapKind = "unlisted_jobs"
	GapCodeFiles         GapKind = "code_files"
)

var gapKindOrder = []GapKind{
	GapNeverSynced, GapIncompleteSync, GapUnlistedDirectory, GapSkipped, GapOutdated, GapUndecoded, GapPartlyRead,
	GapAnalysisFailed, GapAnalysisLimited, GapUnlistedJobs, GapCodeFiles,
}

// SortGaps sorts gaps by kind, source and path.
func SortGaps(gaps []Gap) {
	slices.SortStableFunc(gaps, func(a, b Gap) int {
		return cmp.Or(slices.Index(gapKindOrder, a.Kind)-slices.Index(gapKindOrder, b.Kind),
			cmp.Compare(a.Source, b.Source), cmp.Compare(a.Path, b.Path))
	})
}

// RecoverAnalysis runs analyze, and returns a description of its panic, or "" if it does not panic.
// A panic that reports a corrupt index file propagates.
func RecoverAnalysis(analyze func()) (failure string) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *CorruptionError, interface{ Addr() uintptr }:
			panic(cause)
		case runtime.Error:
			failure = cause.Error()
		default: // the panic value is not stored, since it may contain a secret from the notebook
			failure = fmt.Sprintf("panic of type %T", cause)
		}
	}()
	analyze()
	return ""
}

// A GapReporter is a DerivedIndex whose gaps also affect the coverage of other indexes' results.
type GapReporter interface {
	ListGaps(view *View) ([]Gap, error)
}

// ListReportedGaps returns the gaps of every GapReporter that the snapshot was opened with.
func (v *View) ListReportedGaps() (gaps []Gap, _ error) {
	for _, index := range v.Snapshot.derivedIndexes {
		if reporter, ok := index.(GapReporter); ok {
			reported, err := reporter.ListGaps(v)
			if err != nil {
				return nil, err
			}
			gaps = append(gaps, reported...)
		}
	}
	return gaps, nil
}
