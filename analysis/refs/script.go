package refs

import (
	"sync/atomic"

	"nbscout/notebook"
)

// A Script is a notebook whose cells have been parsed by ExtractFacts.
type Script struct {
	Number uint32 // an identifier for cycle detection, unique among the root and its callees
	Params []notebook.Param
	Cells  []ScriptCell
	// ResolveCallee resolves the target of a %run in this notebook, and returns nil if it is not found. The field may be
	// nil.
	ResolveCallee func(target string) *Script
	// OnSecret, if not nil, is called for each secret in a string that ResolveReferences evaluates, possibly with
	// duplicates.
	OnSecret func(cell int, kind, value string)

	wasRun      atomic.Bool
	cachedState atomic.Pointer[cachedIncludeState]
}

// A ScriptCell is one cell of a Script.
type ScriptCell struct {
	Facts      Facts // the cell's steps, or nil if the cell is disabled
	Parameters bool
}

// NewScript extracts the cells of nb.
func NewScript(nb *notebook.Notebook) *Script {
	s := &Script{Params: nb.Params, Cells: make([]ScriptCell, len(nb.Cells))}
	for i, c := range nb.Cells {
		if !c.Disabled {
			s.Cells[i] = ScriptCell{ExtractFacts(c.Lang, c.Text), c.Parameters}
		}
	}
	return s
}

// ResolveReferences returns the mentions and calls of s in cell order. A mention in a callee is included only if s
// supplied part of its name. The Limit is the first one that truncated the analysis, or NoLimit.
func (s *Script) ResolveReferences() ([]Mention, []Call, Limit) {
	r := newResolver()
	defer r.release()
	r.secrets.onSecret = s.OnSecret
	r.interpretScript(s, nil)
	if r.budget <= 0 {
		r.recordLimit(StepLimit)
	}
	return r.findings.buildMentions(r.state.views), r.calls, r.limit
}
