package service

import (
	"context"

	"nbscout/analysis/refs"
	"nbscout/notebook"
	"nbscout/store/xref"
)

// NotebookLinks is a notebook's own parameters, mentions and calls, and the calls to it.
type NotebookLinks struct {
	Params   []notebook.Param
	Mentions map[refs.Access][]refs.Mention
	Callees  []Call
	Callers  []Call // the incoming calls from notebooks
	JobCalls []Call // the incoming calls from jobs and pipelines
	Coverage Coverage
}

// FindLinks returns the links of the notebook with id, or ErrNotFound.
func (r References) FindLinks(ctx context.Context, id ID) (NotebookLinks, error) {
	links, err := r.newReader().ListLinks(ctx, id)
	if err != nil {
		return NotebookLinks{}, err
	}
	result := NotebookLinks{Params: links.Params, Mentions: map[refs.Access][]refs.Mention{}, Callees: links.Callees}
	for _, mention := range links.Mentions {
		result.Mentions[mention.Access] = append(result.Mentions[mention.Access], mention)
	}
	for _, call := range links.Callers {
		if call.From.Job == nil {
			result.Callers = append(result.Callers, call)
		} else {
			result.JobCalls = append(result.JobCalls, call)
		}
	}
	result.Coverage, err = r.computeCoverage(ctx, xref.CoverageRequest{Topics: xref.TopicCalls})
	return result, err
}

// FindCellCalls returns the calls that a cell of the notebook with id makes, counting cells from 1.
// If that cell makes none, it returns all of the notebook's calls.
func (r References) FindCellCalls(ctx context.Context, id ID, cell int) ([]Call, error) {
	calls, err := r.newReader().ListCallees(ctx, id)
	var cellCalls []Call
	for _, call := range calls {
		if call.Cell == cell {
			cellCalls = append(cellCalls, call)
		}
	}
	if len(cellCalls) == 0 {
		return calls, err
	}
	return cellCalls, err
}
