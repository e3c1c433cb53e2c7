package refs

import "fmt"

// A Limit is a bound on the analysis of one notebook. If it is exceeded, mentions or calls may be missing.
type Limit uint8

// The values of Limit.
const (
	NoLimit Limit = iota
	StepLimit
	FindingLimit
	NameLimit
	HelperDepthLimit
	RunDepthLimit
	ListLimit
)

// String describes how the notebook exceeds the limit.
func (l Limit) String() string {
	return [...]string{
		NoLimit:          "",
		StepLimit:        fmt.Sprintf("more than %d steps", workBudget),
		FindingLimit:     fmt.Sprintf("more than %d mentions or calls", maxFindings),
		NameLimit:        fmt.Sprintf("a name of more than %d bytes", maxNameBytes),
		HelperDepthLimit: fmt.Sprintf("helper functions or SQL strings nested more than %d deep", maxHelperDepth),
		RunDepthLimit:    fmt.Sprintf("%%run nested more than %d deep", maxRunDepth),
		ListLimit:        fmt.Sprintf("a loop or call over more than %d items", maxItems),
	}[l]
}

// oversizedListLabel is the text of the opaque expression that replaces a list of more than maxItems items.
// It is not an identifier, so its placeholder is formatted as ${?}.
const oversizedListLabel = "[...]"

// recordLimit stores limit unless one is already stored. A limit reached in a callee is ignored until the root notebook
// has supplied a value, since until then the findings belong to the callee.
func (r *resolver) recordLimit(limit Limit) {
	if r.limit == NoLimit && (!r.isInCallee() || r.hasRootValue || limit == RunDepthLimit) {
		r.limit = limit
	}
}

// checkHelperDepth records HelperDepthLimit if fn, which exceeds maxHelperDepth, has an effect at any call depth.
func (r *resolver) checkHelperDepth(fn *step) {
	if fn == nil || r.limit != NoLimit || r.isInCallee() && !r.hasRootValue || r.valueOnly {
		return
	}
	if r.reachesEffect(fn.block, fn.dialect, map[*block]bool{}) {
		r.recordLimit(HelperDepthLimit)
	}
}

// reachesEffect reports whether b, or a function at any call depth from it, has a side effect. It skips the blocks in
// visited.
func (r *resolver) reachesEffect(b *block, d dialect, visited map[*block]bool) bool {
	if b.hasEffects || visited[b] {
		return b.hasEffects
	}
	visited[b] = true
	r.budget -= 1 + len(b.body)/4
	for i := range b.body {
		nested := b.body[i].block
		if b.body[i].op == opInvoke {
			fn := r.state.findFunction(d, b.body[i].value.text)
			if fn != nil {
				nested = fn.block
			}
		}
		if nested != nil && r.reachesEffect(nested, d, visited) {
			return true
		}
	}
	return false
}
