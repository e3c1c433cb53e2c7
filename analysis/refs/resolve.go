package refs

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"nbscout/notebook"
)

// Limits on the analysis of one notebook. Code skipped after workBudget is exhausted is reported as unresolved.
const (
	maxHelperDepth = 3  // the maximum depth of nested helper calls
	maxRunDepth    = 32 // the maximum depth of nested %run calls
	// workBudget is the maximum number of steps and expressions evaluated. Once it is exhausted, no loop is unrolled
	// and no call is interpreted.
	workBudget = 500_000
)

// A resolver interprets steps. Its only value types are strings and lists of strings.
type resolver struct {
	state    state
	findings findingList
	secrets  secretReporter

	frame            *frame
	runStack         []*Script // the active %run calls; index 0 is the root notebook
	callStack        []*step   // the active helper calls
	cell             int
	inParametersCell bool // the current cell is the parameters cell, whose assignments callers override
	via              string
	valueOnly        bool // evaluate a function's return value and skip its effects
	deferred         bool // the code is not executed at this point: it is a function body, or SQL in a string
	external         bool // the SQL runs in another database
	sqlFromRoot      bool // the SQL string being interpreted depends on a value from the root notebook
	hasRootValue     bool // the root notebook has defined a value that a callee could use
	uncacheableRuns  int  // the number of %run calls that formed a cycle or exceeded maxRunDepth/2
	sqlDepth         int
	budget           int
	limit            Limit

	calls          []Call
	params         []notebook.Param
	collectsParams bool
}

// resolverPool and framePool reuse maps and slices, whose reallocation per notebook costs a quarter of the run time.
var resolverPool = sync.Pool{New: func() any { return &resolver{state: newState()} }}

func newResolver() *resolver {
	r := resolverPool.Get().(*resolver)
	r.frame, r.budget = &frame{}, workBudget
	return r
}

// release clears r and returns it to the pool. Its strings may point into a file that is about to be closed.
func (r *resolver) release() {
	for d := range dialectCount {
		clear(r.state.globals[d])
		clear(r.state.functions[d])
	}
	clear(r.state.settings)
	clear(r.state.views)
	*r = resolver{
		state: state{
			globals: r.state.globals, functions: r.state.functions,
			settings: r.state.settings, views: r.state.views,
		},
		findings: findingList{found: r.findings.found[:0], kept: r.findings.kept[:0]},
	}
	resolverPool.Put(r)
}

func (r *resolver) isInCallee() bool { return len(r.runStack) > 1 }

// interpretScript interprets the cells of s. overrides replace the variables of its parameters cell.
func (r *resolver) interpretScript(s *Script, overrides []value) {
	r.runStack = append(r.runStack, s)
	for _, p := range s.Params {
		r.declareWidget(p.Name, newTextValue(p.Default, false))
	}
	for i, c := range s.Cells {
		if len(c.Facts) == 0 && !c.Parameters {
			continue
		}
		if !r.isInCallee() {
			r.cell = i + 1
		}
		r.inParametersCell = c.Parameters
		r.interpretSteps(c.Facts)
		if c.Parameters {
			for _, v := range overrides {
				r.assignVariable(v.key, v)
			}
		}
	}
	r.runStack = r.runStack[:len(r.runStack)-1]
}

func (r *resolver) declareWidget(widget string, v value) {
	r.recordParameter(widget, v)
	v = discardBlankValue(v)
	if v.isKnown() && !r.state.settings[widget].isKnown() {
		r.state.settings[widget] = r.markOrigin(v)
	}
}

func (r *resolver) markOrigin(v value) value {
	v.fromRoot = v.fromRoot || !r.isInCallee()
	r.hasRootValue = r.hasRootValue || v.fromRoot && v.isKnown()
	return v
}

func (r *resolver) interpretSteps(steps []step) {
	for i := range steps {
		s := &steps[i]
		r.budget--
		if !r.frame.isFunction {
			r.frame.dialect = s.dialect
		}
		switch s.op {
		case opInvoke:
			if !r.valueOnly {
				r.invokeHelper(&s.value, false)
			}
		case opAssign:
			v := r.evaluateExpr(&s.value)
			if r.inParametersCell {
				if !r.isInCallee() && !r.frame.isFunction {
					r.recordParameter(s.name, value{text: cmp.Or(v.text, extractNumber(&s.value))})
				}
				v = discardBlankValue(v)
			}
			r.assignVariable(s.name, r.markOrigin(v))
		case opDefine:
			r.defineFunction(s)
		case opVolatile:
			r.state.markVolatile(s.dialect, s.name)
		case opReturn:
			if r.valueOnly {
				r.frame.returned = append(r.frame.returned, r.evaluateExpr(&s.value))
			}
		case opLoop:
			r.interpretLoop(s)
		case opBranch:
			r.interpretBranch(s)
		default:
			if !r.valueOnly {
				r.interpretEffect(s)
			}
		}
	}
}

// interpretEffect interprets s, a step that has a side effect.
func (r *resolver) interpretEffect(s *step) {
	onlyRecords := s.op == opAccess || s.op == opText || s.op == opHandle || s.op == opDropView
	if onlyRecords && r.isInCallee() && !r.hasRootValue {
		return // the finding belongs to the callee
	}
	switch s.op {
	case opAccess, opDropView:
		r.visitStrings(&s.value, func(v value) { r.recordAccess(s, v) })
	case opHandle:
		v := r.evaluateExpr(&s.value)
		if v.handle != 0 {
			r.recordAccess(&step{kind: v.handle, access: s.access}, v)
		}
	case opText:
		r.classifyText(r.evaluateExpr(&s.value))
	case opSecret:
		r.evaluateSecret(s)
	case opSQL:
		r.interpretQuery(s)
	case opView:
		r.visitStrings(&s.value, func(v value) { r.state.views[strings.ToLower(strings.Trim(v.text, "`"))] = true })
	case opUseCatalog, opUseSchema:
		r.interpretUse(s)
	case opSet:
		if !r.deferred {
			name, v := r.evalText(&s.params[0]).text, r.evaluateExpr(&s.value)
			r.reportSettingSecrets(name, v)
			r.state.settings[name] = r.markOrigin(v)
		}
	case opWidget:
		r.declareWidget(r.evalText(&s.params[0]).text, r.evaluateExpr(&s.value))
	case opCall:
		r.interpretNotebookCall(s)
	}
}

func (r *resolver) interpretQuery(s *step) {
	for i := 0; s.block != nil && i < len(s.params); i++ {
		v := r.markOrigin(r.evaluateExpr(&s.params[i]))
		before := r.state.settings[v.key]
		defer func() { r.state.settings[v.key] = before }()
		r.state.settings[v.key] = v
	}
	r.visitStrings(&s.value, func(v value) { r.interpretSQL(v, s.external) })
}

// visitStrings calls visit for the value of e or, if it is a list or a set of alternatives, for each item.
func (r *resolver) visitStrings(e *expr, visit func(value)) {
	v := r.evaluateExpr(e)
	items := v.items
	if len(items) == 0 {
		items = []value{v}
	}
	for _, item := range items {
		if !item.isText {
			item = newTextValue(newPlaceholder(deriveLabel(e)), false)
		}
		item.fromRoot = item.fromRoot || v.fromRoot
		visit(item)
	}
}

func (r *resolver) interpretUse(s *step) {
	if r.deferred || r.external {
		return
	}
	parts := splitTableName(strings.TrimSpace(r.evalText(&s.value).text))
	switch {
	case len(parts) == 1 && s.op == opUseCatalog:
		r.state.catalog, r.state.schema = parts[0], ""
	case len(parts) == 1:
		r.state.schema = parts[0]
	case len(parts) == 2:
		r.state.catalog, r.state.schema = parts[0], parts[1]
	}
}

// defineFunction registers the function s and interprets its body once with unknown parameter values.
func (r *resolver) defineFunction(s *step) {
	r.state.functions[s.dialect][s.name] = s
	r.state.defined.add(s.name)
	if r.isInCallee() || r.valueOnly || len(r.callStack) > 0 || !r.mayHaveEffect(s.block, s.dialect, maxHelperDepth) {
		return
	}
	outer, deferred := r.frame, r.deferred
	r.frame, r.deferred = newFrame(s.dialect), true
	defer r.frame.release()
	r.frame.locals = append(r.frame.locals, outer.locals...)
	for _, p := range s.params {
		r.assignVariable(p.text, value{})
	}
	r.interpretSteps(s.body)
	r.frame, r.deferred = outer, deferred
}

// mayHaveEffect reports whether b, or a function within depth calls of it, has a side effect.
// Most blocks have none and are skipped.
func (r *resolver) mayHaveEffect(b *block, d dialect, depth int) bool {
	r.budget -= len(b.body) / 4
	if b.hasEffects || r.budget <= 0 {
		return true
	}
	for i := range b.body {
		s := &b.body[i]
		switch {
		case s.op == opInvoke && depth > 0:
			fn := r.state.findFunction(d, s.value.text)
			if fn != nil && r.mayHaveEffect(fn.block, d, depth-1) {
				return true
			}
		case s.op == opInvoke:
			r.checkHelperDepth(r.state.findFunction(d, s.value.text))
		case s.block != nil && r.mayHaveEffect(s.block, d, depth):
			return true
		}
	}
	return false
}

// invokeHelper interprets the helper call e, for its return value if forValue is true and
// otherwise for its side effects.
func (r *resolver) invokeHelper(e *expr, forValue bool) value {
	fn := r.state.findFunction(r.frame.dialect, e.text)
	if !forValue && len(r.callStack) >= maxHelperDepth && !slices.Contains(r.callStack, fn) {
		r.checkHelperDepth(fn)
	}
	if fn == nil || len(fn.body) == 0 {
		return value{}
	}
	if len(r.callStack) >= maxHelperDepth || slices.Contains(r.callStack, fn) || r.checkBudgetExhausted() {
		return value{}
	}
	remainingDepth := maxHelperDepth - len(r.callStack) - 1
	if forValue && !fn.returnsValue || !forValue && !r.mayHaveEffect(fn.block, fn.dialect, remainingDepth) {
		return value{}
	}
	// Attributes are not tracked per instance, so they become unknown when a class is instantiated again.
	isRepeatInstance := fn.isConstructor && slices.Contains(r.state.created, fn)
	if fn.isConstructor && !isRepeatInstance && !r.deferred {
		r.state.created = append(r.state.created, fn)
	}
	inner := newFrame(fn.dialect)
	defer inner.release()
	for i := range fn.params {
		p := &fn.params[i]
		arg, given := arguments(e.args).findArgument(i, p.text)
		if !given && p.form == pair && e.args != nil {
			arg = p.args[0]
		}
		if isRepeatInstance {
			arg = expr{}
		}
		inner.locals = append(inner.locals, binding{p.text, r.markOrigin(r.evaluateExpr(&arg))})
	}
	outer, via, valueOnly, parameters := r.frame, r.via, r.valueOnly, r.inParametersCell
	if via == "" {
		r.via = strings.TrimPrefix(e.text, ".")
	}
	r.frame, r.valueOnly, r.inParametersCell = inner, valueOnly || forValue, false
	r.callStack = append(r.callStack, fn)
	r.interpretSteps(fn.body)
	r.callStack = r.callStack[:len(r.callStack)-1]
	r.frame, r.via, r.valueOnly, r.inParametersCell = outer, via, valueOnly, parameters
	if len(inner.returned) == 1 {
		return inner.returned[0]
	}
	return value{}
}

// checkBudgetExhausted reports whether r.budget is exhausted.
// If so, it records a ${not-followed} finding for the current cell.
func (r *resolver) checkBudgetExhausted() bool {
	if r.budget > 0 {
		return false
	}
	found, name := r.findings.found, newPlaceholder("not-followed")
	n := len(found)
	if n == 0 || found[n-1].Cell != r.cell || found[n-1].Name != name {
		r.findings.found = append(r.findings.found, finding{Cell: r.cell, Kind: Table, Name: name})
	}
	return true
}

// interpretLoop interprets s.body for each item of a known list, and otherwise once with an unknown item.
func (r *resolver) interpretLoop(s *step) {
	iterable := r.evaluateExpr(&s.value)
	items := iterable.items
	if iterable.oversized && r.reachesEffect(s.block, r.frame.dialect, map[*block]bool{}) {
		r.recordLimit(ListLimit)
	}
	if !slices.ContainsFunc(items, value.isKnown) || r.checkBudgetExhausted() {
		items = []value{{}}
	}
	f := r.frame
	for _, item := range items {
		// Iteration yields the keys of a dictionary, but the values of an R named list.
		if item.key != "" && f.dialect != rlang {
			item = newTextValue(item.key, false)
		}
		base := len(f.locals)
		for i, p := range s.params {
			v := item
			if len(s.params) > 1 {
				v = (value{})
				if len(item.items) == len(s.params) {
					v = item.items[i]
				}
			}
			v.fromRoot = v.fromRoot || iterable.fromRoot
			f.locals = append(f.locals, binding{p.text, v})
		}
		r.interpretSteps(s.body)
		f.locals = slices.Delete(f.locals, min(base, len(f.locals)), min(base+len(s.params), len(f.locals)))
		if len(items) > 1 && r.checkBudgetExhausted() {
			return
		}
	}
}

// maxAlternatives is the maximum number of possible values tracked for a variable after branches.
const maxAlternatives = 8

// interpretBranch interprets a conditional block.
// After the block, a variable that it reassigns stores the old and new values as alternatives.
func (r *resolver) interpretBranch(s *step) {
	before := make([]binding, 0, 4)
	for i := range s.body {
		a := &s.body[i]
		if a.op == opAssign {
			v := r.lookupVariable(a.name)
			if v.isKnown() {
				before = append(before, binding{a.name, v})
			}
		}
	}
	r.interpretSteps(s.body)
	for _, b := range before {
		old, current := b.value, r.lookupVariable(b.name)
		if old.isText && current.isText {
			isExtendedQuery := strings.HasPrefix(current.text, old.text) && old.text != "" && hasSQLPrefix(old.text)
			if isExtendedQuery || current.text == old.text {
				continue
			}
		}
		merged := value{fromRoot: old.fromRoot || current.fromRoot}
		for _, v := range [...]value{old, current} {
			if len(v.items) == 0 {
				v.items = []value{v}
			}
			merged.items = append(merged.items, v.items...)
		}
		if len(merged.items) > maxAlternatives {
			merged = value{}
		}
		r.assignVariable(b.name, merged)
	}
}
