package xref

import (
	"context"
	"fmt"
	"slices"

	"nbscout/analysis/refs"
	"nbscout/notebook"
	"nbscout/store"
	"nbscout/store/query"
)

// A Node is a notebook or a job. The zero Node identifies no notebook or job.
type Node struct {
	Notebook store.Info
	Job      *Job // the job, or nil if the node is a notebook
}

// A Job is a Databricks job or a pipeline, in its source.
type Job struct {
	Source string
	notebook.Job
}

// String returns a notebook's address, or a job's as SOURCE:job/NAME or SOURCE:pipeline/NAME.
func (n Node) String() string {
	switch {
	case n.Job == nil:
		return n.Notebook.String()
	case n.Job.Platform == notebook.Databricks:
		return n.Job.Source + ":job/" + n.Job.Name
	}
	return n.Job.Source + ":pipeline/" + n.Job.Name
}

// A Link is one call, by a notebook or by a step of a job.
type Link struct {
	From, To Node // To is zero unless the outcome is resolved
	Cell     int  // the 1-based cell number in From, or 0 if From is a job
	Kind     string
	Target   string // the call target as written in the source code
	Outcome  refs.Outcome
	Disabled bool // the job's step is disabled

	Depth    int  // the 1-based depth in a call tree
	Repeated bool // the child node's subtree is listed earlier in the call tree
	Cycle    bool // the child node is its own ancestor in the call tree
}

// IsBroken reports whether the target of l is a constant that resolves to no notebook or to multiple notebooks.
func (l Link) IsBroken() bool { return l.Outcome == refs.Missing || l.Outcome == refs.Ambiguous }

// These are the link kinds for a job. The link kinds for a notebook are the names of refs.CallKind.
const (
	JobLink       = "job"
	PipelineLink  = "pipeline"
	ParameterLink = "parameter" // the notebook is named among a step's arguments
)

func (f *referenceFile) readLink(r storedReference) Link {
	return Link{From: f.readNode(r.id), To: f.readNode(store.ID(r.link)), Cell: int(r.cell), Kind: r.callKind().String(),
		Target: f.maskName(r.text()), Outcome: r.outcome()}
}

func (f *referenceFile) readNode(id store.ID) Node {
	ref := f.locator.findDoc(id)
	if ref.Segment == nil {
		return Node{}
	}
	return Node{Notebook: store.ReadInfo(ref)}
}

// listCallees returns the calls of notebook n in cell order.
func (f *referenceFile) listCallees(n Node) (links []Link) {
	for r := range f.findByNotebook(n.Notebook.ID, callClass, callClass) {
		links = append(links, f.readLink(r))
	}
	return links
}

// newCallerLookup returns a function that lists the calls to a node: those from notebooks that are not gone,
// sorted by address, then those from jobs.
func (f *referenceFile) newCallerLookup() (func(Node) []Link, error) {
	steps, err := f.resolveJobLinks()
	stepsByTarget := map[Node][]Link{}
	for _, l := range steps {
		stepsByTarget[l.To] = append(stepsByTarget[l.To], l)
	}
	return func(n Node) (links []Link) {
		if n.Job != nil || n.Notebook.ID == 0 {
			return stepsByTarget[n]
		}
		for r := range f.findCallsTo(n.Notebook.ID) {
			l := f.readLink(r)
			if !l.From.Notebook.Gone {
				links = append(links, l)
			}
		}
		slices.SortStableFunc(links, compareCallers)
		return append(links, stepsByTarget[n]...)
	}, err
}

func compareCallers(a, b Link) int { return a.From.Notebook.Compare(b.From.Notebook.Address) }

// BuildCallTrees returns the depth-first tree of calls from each of roots or, if reverse is set, of calls to it.
// A tree expands each notebook once.
func (rd Reader) BuildCallTrees(ctx context.Context, roots []store.Info, reverse bool) ([][]Link, error) {
	return rd.queryReferences(ctx, func(f *referenceFile) (trees [][]Link, err error) {
		listLinks := f.listCallees
		if reverse {
			if listLinks, err = f.newCallerLookup(); err != nil {
				return nil, err
			}
		}
		for _, root := range roots {
			trees = append(trees, buildCallTree(f.readNode(root.ID), listLinks, reverse))
		}
		return trees, ctx.Err()
	})
}

// GetChild returns the child node of l in a call tree: From if reverse is set, otherwise To.
func (l Link) GetChild(reverse bool) Node {
	if reverse {
		return l.From
	}
	return l.To
}

func buildCallTree(root Node, listLinks func(Node) []Link, reverse bool) (tree []Link) {
	const unvisited, onStack, leaf, branch = 0, 1, 2, 3
	state := map[Node]int{{}: leaf}
	var expand func(n Node, depth int)
	expand = func(n Node, depth int) {
		state[n] = onStack
		links := listLinks(n)
		for _, l := range links {
			childState := state[l.GetChild(reverse)]
			l.Depth, l.Cycle, l.Repeated = depth, childState == onStack, childState == branch
			tree = append(tree, l)
			if childState == unvisited {
				expand(l.GetChild(reverse), depth+1)
			}
		}
		state[n] = leaf + min(len(links), 1)
	}
	expand(root, 1)
	return tree
}

// ListUnresolvedCalls returns the calls without a resolved target in the notebooks that match q, sorted by address.
// If q is nil, it returns those of all notebooks, followed by those of jobs.
func (rd Reader) ListUnresolvedCalls(ctx context.Context, q *query.Query) ([]Link, error) {
	return rd.queryReferences(ctx, func(f *referenceFile) (links []Link, _ error) {
		scope, err := rd.computeScope(ctx, q)
		if err != nil {
			return nil, err
		}
		for r := range filterByScope(scope, f.findCallsTo(0)) {
			links = append(links, f.readLink(r))
		}
		slices.SortStableFunc(links, compareCallers)
		if q != nil {
			return links, nil
		}
		steps, err := f.resolveJobLinks()
		return append(links, slices.DeleteFunc(steps, func(l Link) bool { return l.Outcome.IsResolved() })...), err
	})
}

// Effects contains the parameters and writes of a notebook run, as found by static analysis.
type Effects struct {
	Params     []notebook.Param // the notebook's parameters, with secrets masked
	Writes     []Use            // the notebook's writes, then those of its transitive callees
	Unresolved int              // the count of unresolved writes, unresolved calls and incomplete analyses
}

// ComputeEffects returns the parameters and known writes of notebook id, or ErrNotFound.
func (rd Reader) ComputeEffects(ctx context.Context, id store.ID) (Effects, error) {
	return rd.queryReferences(ctx, func(f *referenceFile) (effects Effects, err error) {
		if effects.Params, err = f.readParameters(id); err != nil {
			return effects, err
		}
		nodes, seen := []Node{f.readNode(id)}, map[store.ID]bool{id: true}
		for _, l := range buildCallTree(nodes[0], f.listCallees, false) {
			if !l.Outcome.IsResolved() {
				effects.Unresolved++
			} else if !seen[l.To.Notebook.ID] {
				nodes = append(nodes, l.To)
				seen[l.To.Notebook.ID] = true
			}
		}
		for _, n := range nodes {
			for range f.findByNotebook(n.Notebook.ID, gapClass, gapClass) {
				effects.Unresolved++
			}
			for r := range f.findByNotebook(n.Notebook.ID, tableClass, pathClass) {
				m := f.readMention(r)
				if m.Access == refs.Write && m.IsUnresolved() {
					effects.Unresolved++
				} else if m.Access == refs.Write {
					effects.Writes = append(effects.Writes, Use{n.Notebook, m})
				}
			}
		}
		return effects, nil
	})
}

func (f *referenceFile) readParameters(id store.ID) ([]notebook.Param, error) {
	ref, err := f.rd.view.Segments.FindByID(id)
	if err != nil {
		return nil, err
	}
	var params []notebook.Param
	failure := store.RecoverAnalysis(func() {
		params = f.rd.newScriptReader(f.rd.newDirectory(f.layers), 1).readScript(ref).ListParameters()
	})
	// A failure that is stored as a gap is reported by ComputeCoverage instead.
	if failure != "" && len(slices.Collect(f.findByNotebook(id, gapClass, gapClass))) == 0 {
		return nil, fmt.Errorf("analyse parameters of %s: %s", store.ReadInfo(ref).Address, failure)
	}
	for i := range params {
		params[i].Default = f.maskName(params[i].Default)
	}
	return params, nil
}

// Links contains the parameters, mentions, and outgoing and incoming calls of one notebook.
type Links struct {
	Params   []notebook.Param
	Mentions []refs.Mention
	Callees  []Link
	Callers  []Link // the calls from notebooks, then the calls from jobs
}

// ListLinks returns a notebook's own parameters, mentions and calls, and the calls to it, or ErrNotFound.
func (rd Reader) ListLinks(ctx context.Context, id store.ID) (Links, error) {
	return rd.queryReferences(ctx, func(f *referenceFile) (l Links, err error) {
		if l.Params, err = f.readParameters(id); err != nil {
			return l, err
		}
		for r := range f.findByNotebook(id, tableClass, settingClass) {
			l.Mentions = append(l.Mentions, f.readMention(r))
		}
		listCallers, err := f.newCallerLookup()
		if err != nil {
			return l, err
		}
		l.Callees, l.Callers = f.listCallees(f.readNode(id)), listCallers(f.readNode(id))
		return l, nil
	})
}

// ListCallees returns a notebook's own calls, in the order of its cells.
func (rd Reader) ListCallees(ctx context.Context, id store.ID) ([]Link, error) {
	return rd.queryReferences(ctx, func(f *referenceFile) ([]Link, error) {
		return f.listCallees(f.readNode(id)), nil
	})
}
