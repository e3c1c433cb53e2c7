package service

import (
	"context"
	"slices"

	"nbscout/analysis/refs"
	"nbscout/store/query"
	"nbscout/store/xref"
)

// Aliases of the call graph types.
type (
	// A Call is one call of a notebook, by a notebook or by a step of a job.
	Call = xref.Link
	// A CallNode is an endpoint of a Call: a notebook or a job.
	CallNode = xref.Node
)

// A CallTree is the calls from or to Root, at any depth, in depth-first order.
type CallTree struct {
	Root  Info
	Calls []Call
}

// A DepsRequest selects call trees.
type DepsRequest struct {
	// Notebook names the root, in a form that Notebooks.ResolveIndexedOrFile accepts. If it is nil, every match of Query
	// is a root.
	Notebook *string
	// Query may be nil. If Notebook is set, Query prunes the branches that contain no match.
	Query   *query.Query
	Reverse bool // follow callers instead of callees
}

// A DepsResult has a tree for each root, even one without calls.
type DepsResult struct {
	Trees    []CallTree
	Coverage Coverage
}

// A BrokenCallsResult lists the calls whose constant target names no notebook, or several.
type BrokenCallsResult struct {
	Calls    []Call
	Coverage Coverage
}

// A CallRow is a Call in JSON or CSV.
type CallRow struct {
	From     string `json:"from"`
	To       string `json:"to,omitempty"`
	Cell     int    `json:"cell,omitempty"`
	Kind     string `json:"kind"`
	Resolved bool   `json:"resolved"`
	Guessed  bool   `json:"guessed"`
	Depth    int    `json:"depth"`
	Target   string `json:"target"`
	Problem  string `json:"problem,omitempty"`
	Cycle    bool   `json:"cycle,omitempty"`
	Disabled bool   `json:"disabled,omitempty"`
	Vanished bool   `json:"vanished,omitempty" csv:"-"` // whether the caller or the callee has vanished
}

// NewCallRow converts call for JSON or CSV.
func NewCallRow(call Call) CallRow {
	row := CallRow{
		From: call.From.String(), To: call.To.String(), Cell: call.Cell, Kind: call.Kind,
		Resolved: call.Outcome.IsResolved(), Guessed: call.Outcome == refs.Guessed,
		Depth: max(call.Depth, 1), Target: call.Target, Cycle: call.Cycle, Disabled: call.Disabled,
		Vanished: call.From.Notebook.Vanished || call.To.Notebook.Vanished,
	}
	if !row.Resolved {
		row.Problem = call.Outcome.String()
	}
	return row
}

// FindDeps returns the call trees that request selects.
func (r References) FindDeps(ctx context.Context, request DepsRequest) (DepsResult, error) {
	return r.findCallTrees(ctx, request, newCallCoverageRequest(request.Query))
}

// FindBrokenCalls returns the broken calls in the tree of request.Notebook. If that is nil, it returns those made by
// the matches of request.Query, or by all notebooks and jobs. It ignores request.Reverse.
func (r References) FindBrokenCalls(ctx context.Context, request DepsRequest) (BrokenCallsResult, error) {
	coverageRequest := newCallCoverageRequest(request.Query)
	coverageRequest.ListsBrokenCalls = true
	if request.Notebook == nil {
		calls, err := r.newReader().ListUnresolvedCalls(ctx, request.Query)
		if err != nil {
			return BrokenCallsResult{}, err
		}
		coverage, err := r.computeCoverage(ctx, coverageRequest)
		return BrokenCallsResult{Calls: appendBrokenCalls(nil, calls), Coverage: coverage}, err
	}
	request.Reverse = false
	deps, err := r.findCallTrees(ctx, request, coverageRequest)
	result := BrokenCallsResult{Coverage: deps.Coverage}
	for _, tree := range deps.Trees {
		result.Calls = appendBrokenCalls(result.Calls, tree.Calls)
	}
	return result, err
}

func newCallCoverageRequest(q *query.Query) xref.CoverageRequest {
	return xref.CoverageRequest{Topics: xref.TopicCalls, Query: q, FollowsCalls: true}
}

func appendBrokenCalls(broken, calls []Call) []Call {
	for _, call := range calls {
		if call.IsBroken() {
			broken = append(broken, call)
		}
	}
	return broken
}

func (r References) findCallTrees(
	ctx context.Context, request DepsRequest, coverageRequest xref.CoverageRequest,
) (DepsResult, error) {
	roots, err := r.findRoots(ctx, request)
	if err != nil {
		return DepsResult{}, err
	}
	callsByRoot, err := r.newReader().BuildCallTrees(ctx, roots, request.Reverse)
	if err != nil {
		return DepsResult{}, err
	}
	if !request.Reverse {
		// The coverage counts the trees before pruning: an unresolved call might lead to a match of the query.
		// The slice is not nil even without roots, since nil would mean all calls in the index.
		coverageRequest.CalleeTrees = append([][]Call{}, callsByRoot...)
	}
	var result DepsResult
	for i, calls := range callsByRoot {
		result.Trees = append(result.Trees, CallTree{Root: roots[i], Calls: calls})
	}
	if request.Notebook != nil && request.Query != nil {
		isMatch, err := r.snapshot.index.FindMatchingIDs(ctx, request.Query)
		if err != nil {
			return DepsResult{}, err
		}
		for i, tree := range result.Trees {
			result.Trees[i].Calls = pruneCalls(tree.Calls, isMatch, request.Reverse)
		}
	}
	result.Coverage, err = r.computeCoverage(ctx, coverageRequest)
	return result, err
}

func (r References) findRoots(ctx context.Context, request DepsRequest) ([]Info, error) {
	if request.Notebook != nil {
		return r.snapshot.Notebooks().ResolveIndexedOrFile(*request.Notebook)
	}
	roots, _, err := r.snapshot.Notebooks().ListMatchingNotebooks(ctx, request.Query)
	return roots, err
}

// pruneCalls returns the calls of a tree that lead, at any depth, to a notebook in isMatch.
func pruneCalls(calls []Call, isMatch map[ID]bool, reverse bool) (kept []Call) {
	lastKeptDepth := 0 // in reverse order, the next call with a smaller depth is the parent of the last retained call
	for _, call := range slices.Backward(calls) {
		if call.Depth < lastKeptDepth || isMatch[call.GetChild(reverse).Notebook.ID] {
			kept, lastKeptDepth = append(kept, call), call.Depth
		}
	}
	slices.Reverse(kept)
	return kept
}
