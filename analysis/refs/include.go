package refs

import (
	"slices"
	"strings"
)

// This file interprets the steps that run other notebooks.

func (r *resolver) interpretNotebookCall(s *step) {
	targets := []value{r.evaluateExpr(&s.value)}
	if targets[0].oversized {
		r.recordLimit(ListLimit)
	}
	if len(targets[0].items) > 0 {
		targets = appendNotebookNames(targets[0], nil)
	}
	if len(targets) == 0 || !targets[0].isText {
		targets = []value{r.evalText(&s.value)}
	}
	for _, t := range targets {
		if len(r.calls) >= maxFindings {
			r.recordLimit(FindingLimit)
		}
		if !r.isInCallee() && len(r.calls) < maxFindings {
			text := replaceUndecodedBytes(t.text)
			target := formatName(text[:min(len(text), maxNameBytes)])
			c := Call{Cell: r.cell, Kind: s.call, Target: target, Dynamic: hasPlaceholder(text)}
			if !slices.Contains(r.calls[max(len(r.calls)-maxItems, 0):], c) {
				r.calls = append(r.calls, c)
			}
		}
	}
	if s.call == Include && !hasPlaceholder(targets[0].text) {
		r.interpretInclude(targets[0].text, s.params)
	}
}

// appendNotebookNames appends the notebook names in v, the argument of runMultiple: a list of
// names, or of activities with a path or a name.
func appendNotebookNames(v value, names []value) []value {
	for _, key := range [...]string{"activities", "path", "name"} {
		i := slices.IndexFunc(v.items, func(item value) bool { return item.key == key })
		if i >= 0 {
			return appendNotebookNames(v.items[i], names)
		}
	}
	if len(v.items) == 0 {
		if !v.isText {
			v = newTextValue(newPlaceholder(v.key), false)
		}
		return append(names, v)
	}
	for _, item := range v.items {
		if item.key == "" && len(names) < maxItems {
			names = appendNotebookNames(item, names)
		}
	}
	return names
}

// interpretInclude interprets the notebook target of a %run, which adds its variables, functions and views to r.state.
func (r *resolver) interpretInclude(target string, args []expr) {
	caller := r.runStack[len(r.runStack)-1]
	if caller.ResolveCallee == nil || r.frame.isFunction || r.checkBudgetExhausted() {
		return
	}
	// A cached state is reused at depths up to maxRunDepth/2, so a run deeper than maxRunDepth/2 is not cacheable.
	if len(r.runStack) > maxRunDepth/2 {
		r.uncacheableRuns++
	}
	callee := caller.ResolveCallee(target)
	if callee == nil {
		return
	}
	if len(r.runStack) > maxRunDepth {
		r.recordLimit(RunDepthLimit)
	}
	isCallee := func(s *Script) bool { return s.Number == callee.Number }
	if len(r.runStack) > maxRunDepth || slices.ContainsFunc(r.runStack, isCallee) {
		r.uncacheableRuns++
		return
	}
	var overrides []value
	for i := range args {
		v := r.markOrigin(r.evaluateExpr(&args[i]))
		if widget, ok := strings.CutPrefix(args[i].text, "$"); !ok {
			overrides = append(overrides, v)
		} else if v.isKnown() {
			r.state.settings[widget] = v
		}
	}
	via, parameters := r.via, r.inParametersCell
	if via == "" {
		r.via = "%run " + target
	}
	isInitialState := len(args)+len(r.frame.locals) == 0 && r.state.isEmpty() && !r.hasRootValue
	if isInitialState && !r.collectsParams && len(r.runStack) <= maxRunDepth/2 {
		r.interpretWithCache(callee)
	} else {
		r.interpretScript(callee, overrides)
	}
	r.via, r.inParametersCell = via, parameters
}

// A cachedIncludeState is the interpreter state after a %run from an empty state.
// Most notebooks start with the same few %run calls, and copying the state is much faster than interpreting them again.
type cachedIncludeState struct {
	state state
	cost  int
}

// interpretWithCache interprets callee, using or populating callee.cachedState. r.state must be empty.
func (r *resolver) interpretWithCache(callee *Script) {
	cached := callee.cachedState.Load()
	if cached != nil && cached.cost < r.budget {
		r.state.copyStateFrom(&cached.state)
		r.budget -= cached.cost
		return
	}
	budget, uncacheableRuns := r.budget, r.uncacheableRuns
	r.interpretScript(callee, nil)
	// The state is not cached after a cycle or an exceeded limit, because it then depends on the caller. Caching starts
	// at the second run, since many callees run only once.
	if r.uncacheableRuns == uncacheableRuns && r.budget > 0 && callee.wasRun.Swap(true) {
		cached = &cachedIncludeState{state: newState(), cost: budget - r.budget}
		cached.state.copyStateFrom(&r.state)
		callee.cachedState.Store(cached)
	}
}
