package xref

import (
	"cmp"
	"context"
	"slices"

	"nbscout/store"
	"nbscout/store/query"
)

// Coverage lists the known reasons why a result may be incomplete. The zero value means that no gap is known.
type Coverage struct {
	Gaps       []store.Gap `json:"gaps,omitempty"` // the gaps, sorted by kind, source and path
	Unresolved Unresolved  `json:"unresolved,omitzero"`
	// TextMatches counts the notebooks that are not in the result but contain the requested name as text.
	// They match TextQuery.
	TextMatches int    `json:"text_matches,omitempty"`
	TextQuery   string `json:"text_query,omitempty"`
}

// IsComplete reports whether no gap is known.
func (c Coverage) IsComplete() bool {
	return len(c.Gaps) == 0 && c.Unresolved == Unresolved{} && c.TextMatches == 0
}

// Unresolved counts the names and call targets that are known only at run time.
type Unresolved struct {
	Accesses     int `json:"accesses,omitempty"`      // the count of accesses with an unknown name
	Notebooks    int `json:"notebooks,omitempty"`     // the count of notebooks with such an access
	PartialNames int `json:"partial_names,omitempty"` // the count of partly known names that may match
	Includes     int `json:"includes,omitempty"`      // the count of %run calls with an unknown target
	Calls        int `json:"calls,omitempty"`         // the count of calls and job steps with an unknown target
}

// A Topic is a bit set of the kinds of reference that a result depends on.
type Topic uint8

// The values of Topic.
const (
	TopicAccesses Topic = 1 << iota // table and storage accesses
	TopicCalls
	TopicSecrets
)

// GetQueryTopics returns the topics of the reference filters in q, which may be nil.
func GetQueryTopics(q *query.Query) (topics Topic) {
	if q == nil {
		return 0
	}
	for _, term := range slices.Concat(q.Clauses...) {
		switch {
		case term.Field == query.Has:
			topics |= TopicSecrets
		case term.Field == query.Calls:
			topics |= TopicCalls
		case term.Field.IsReference():
			topics |= TopicAccesses
		}
	}
	return topics
}

// A CoverageRequest describes the result whose coverage is computed.
type CoverageRequest struct {
	Topics Topic        // the result's topics, in addition to the topics of Query
	Query  *query.Query // if not nil, gaps that cannot match Query are omitted
	// FollowsCalls means that the result includes the callers or callees of the notebooks that match Query.
	FollowsCalls bool
	// CalleeTrees, if not nil, is the result as forward call trees. Only their calls count as unresolved.
	CalleeTrees [][]Link
	// ListsBrokenCalls means that the result lists the broken calls, so they do not count as unresolved.
	ListsBrokenCalls bool
	// Uses, if not nil, is the result, and supplies the counts that depend on the requested name.
	Uses *Uses
	// ConfiguredSources lists the configured source names. A source that is not in the index has never been synced.
	ConfiguredSources []string
}

// ComputeCoverage returns the gaps and unresolved counts that affect the query result that request specifies.
func (rd Reader) ComputeCoverage(ctx context.Context, request CoverageRequest) (Coverage, error) {
	request.Topics |= GetQueryTopics(request.Query)
	if request.FollowsCalls { // a caller and its callee are always in the same source
		request.Query = filterClauses(request.Query, func(t query.Term) bool { return t.Field == query.Source })
	}
	return rd.queryReferences(ctx, func(f *referenceFile) (coverage Coverage, _ error) {
		syncGaps, err := rd.listSyncGaps(request.ConfiguredSources)
		if err != nil {
			return coverage, err
		}
		analysisGaps, err := f.listAnalysisGaps(request.Query != nil && request.Query.IncludesGone())
		if err != nil {
			return coverage, err
		}
		gaps := slices.Concat(syncGaps, analysisGaps)
		coverage.Gaps = slices.DeleteFunc(gaps, func(gap store.Gap) bool { return !f.affectsResult(gap, request) })
		store.SortGaps(coverage.Gaps)
		if request.Uses != nil && request.Uses.TextMatches > 0 {
			coverage.TextMatches, coverage.TextQuery = request.Uses.TextMatches, request.Uses.TextQuery
		}
		coverage.Unresolved, err = f.countUnresolvedReferences(ctx, request)
		return coverage, err
	})
}

func (f *referenceFile) countUnresolvedReferences(
	ctx context.Context, request CoverageRequest,
) (counts Unresolved, _ error) {
	if request.Topics&(TopicAccesses|TopicCalls) == 0 {
		return counts, nil
	}
	// An unresolved name might satisfy a reference filter, so such filters exclude no notebook.
	q := filterClauses(request.Query, func(t query.Term) bool { return !t.Field.IsReference() })
	scope, err := f.rd.computeScope(ctx, q)
	if err != nil {
		return counts, err
	}
	if request.Topics&TopicAccesses != 0 {
		uses := cmp.Or(request.Uses, &Uses{})
		counts = f.countUnresolvedAccesses(uses.class, scope)
		counts.PartialNames = uses.PartialNames
	}
	if request.Topics&TopicCalls == 0 {
		return counts, nil
	}
	counts.Includes = 0 // unresolved includes are counted in Calls instead
	calls := slices.Concat(request.CalleeTrees...)
	if request.CalleeTrees == nil {
		for r := range filterByScope(scope, f.findCallsTo(0)) {
			calls = append(calls, Link{Outcome: r.outcome()})
		}
		steps, err := f.resolveJobLinks()
		if err != nil {
			return counts, err
		}
		calls = append(calls, slices.DeleteFunc(steps, func(step Link) bool {
			return excludesSource(q, step.From.Job.Source)
		})...)
	}
	for _, call := range calls {
		if !call.Outcome.IsResolved() && (!request.ListsBrokenCalls || !call.IsBroken()) {
			counts.Calls++
		}
	}
	return counts, nil
}

// filterClauses returns q with only the clauses whose terms all satisfy predicate, or nil if no clause remains.
// The result matches at least the notebooks that q matches.
func filterClauses(q *query.Query, predicate func(query.Term) bool) *query.Query {
	if q == nil {
		return nil
	}
	relaxed := *q
	relaxed.Clauses = slices.DeleteFunc(slices.Clone(q.Clauses), func(clause query.Clause) bool {
		return slices.ContainsFunc(clause, func(t query.Term) bool { return !predicate(t) })
	})
	if len(relaxed.Clauses) == 0 {
		return nil
	}
	return &relaxed
}
