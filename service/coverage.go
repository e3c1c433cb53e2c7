package service

import (
	"context"

	"nbscout/store"
	"nbscout/store/query"
	"nbscout/store/xref"
)

// Aliases of the coverage types.
type (
	// Coverage lists the data that a query could not analyse. The zero value means that no gap is known.
	Coverage = xref.Coverage
	// A Gap is a source, directory or notebook that was not read or analysed in full.
	Gap = store.Gap
	// A GapKind is the cause of a Gap.
	GapKind = store.GapKind
)

// The kinds of gap.
const (
	GapNeverSynced       = store.GapNeverSynced
	GapIncompleteSync    = store.GapIncompleteSync
	GapUnlistedDirectory = store.GapUnlistedDirectory
	GapSkipped           = store.GapSkipped
	GapOutdated          = store.GapOutdated
	GapUndecoded         = store.GapUndecoded
	GapPartlyRead        = store.GapPartlyRead
	GapAnalysisFailed    = store.GapAnalysisFailed
	GapAnalysisLimited   = store.GapAnalysisLimited
	GapUnlistedJobs      = store.GapUnlistedJobs
	GapCodeFiles         = store.GapCodeFiles
)

// HasReferenceFilter reports whether q, which may be nil, filters by table, storage path, call or secret.
func HasReferenceFilter(q *query.Query) bool { return xref.GetQueryTopics(q) != 0 }

// ComputeQueryCoverage returns the gaps that may affect a search for q. If q is nil, no gap is excluded.
func (r References) ComputeQueryCoverage(ctx context.Context, q *query.Query) (Coverage, error) {
	return r.computeCoverage(ctx, xref.CoverageRequest{Query: q})
}

// ComputeIndexCoverage returns every gap and every unresolved name and call in the index.
func (r References) ComputeIndexCoverage(ctx context.Context) (Coverage, error) {
	const allTopics = xref.TopicAccesses | xref.TopicCalls | xref.TopicSecrets
	return r.computeCoverage(ctx, xref.CoverageRequest{Topics: allTopics})
}

// computeCoverage returns the coverage of the query result that request specifies.
// A configured source that is absent from the snapshot is a gap.
func (r References) computeCoverage(ctx context.Context, request xref.CoverageRequest) (Coverage, error) {
	sources, err := r.snapshot.service.home.ReadSources()
	if err != nil {
		return Coverage{}, err
	}
	for _, source := range sources {
		request.ConfiguredSources = append(request.ConfiguredSources, source.Name)
	}
	return r.newReader().ComputeCoverage(ctx, request)
}
