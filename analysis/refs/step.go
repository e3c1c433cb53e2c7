package refs

import "strings"

// A step is one instruction extracted from a cell. Its op determines which fields are set.
type step struct {
	op      op
	dialect dialect // the language, which selects the variable namespace
	kind    Kind
	access  Access
	call    CallKind
	// tentative restricts a Path access to recognized storage paths, since open(p) usually opens a local file.
	// A tentative Table access is recorded as a Path if its value contains a slash.
	tentative     bool
	isConstructor bool // the function is a constructor; valid only if op is opDefine
	external      bool // the table is in an external (JDBC) database, so USE does not qualify it
	name          string
	value         expr
	*block        // the params and body, or nil if the step has neither
}

type block struct {
	params       []expr
	body         []step
	hasEffects   bool // body has a step other than calls, returns and local assignments
	returnsValue bool // body may return a non-opaque value
}

// mayReturnValue reports whether the last of steps may return a non-opaque value.
// Most helpers return a DataFrame, which is opaque.
func mayReturnValue(steps []step) bool {
	s := &steps[len(steps)-1]
	if s.op != opReturn {
		return s.op != opDefine && s.block != nil && s.returnsValue
	}
	for i := len(steps) - 2; s.value.form == variable && i >= max(len(steps)-maxItems, 0) && steps[i].block == nil; i-- {
		if steps[i].op == opAssign && steps[i].name == s.value.text {
			return steps[i].value.form != opaque
		}
	}
	return s.value.form != opaque
}

func newBlock(params ...expr) *block { return &block{params: params} }

func (s *step) hasEffect() bool {
	switch s.op {
	case opInvoke, opReturn:
		return false
	case opAssign:
		return strings.Contains(s.name, ".") // an attribute such as self.path persists after the call returns
	case opLoop, opBranch:
		return s.hasEffects
	}
	return true
}

type op uint8

const (
	opAssign     op = iota // assigns value to the variable name
	opAccess               // accesses the table or path that value specifies
	opHandle               // accesses the table or path of value, if value is a DeltaTable
	opText                 // classifies value, a string that may be a path, a setting or SQL
	opSQL                  // executes value as SQL, with params bound to its :name markers
	opView                 // creates the temporary view that value specifies
	opDropView             // drops the view that value specifies, which may be temporary
	opUseCatalog           // sets the current catalog to value
	opUseSchema            // sets the current schema to value
	opSet                  // assigns value to the setting params[0]
	opWidget               // assigns value to the setting params[0] if that setting is unset
	opCall                 // runs the notebook that value specifies, with the arguments params
	opDefine               // defines the function name, with params and body
	opInvoke               // calls the function that value specifies
	opReturn               // returns value from the current function
	opLoop                 // executes body with params bound to each item of value
	opBranch               // executes body conditionally
	opVolatile             // marks the notebook-level variable name as assigned by a function
	opSecret               // scans value for a secret; name, if set, is the argument or option that receives value
)

// An expr is the subset of an expression tree that can produce a string. The zero expr is opaque.
type expr struct {
	form form
	text string
	args []expr
}

type form uint8

const (
	opaque      form = iota // an unknown value; text is an optional label
	literal                 // the string literal text
	variable                // the variable named text, which may be a dotted name
	setting                 // the widget or Spark setting args[0], with the default args[1]
	concat                  // the concatenation of args
	pathJoin                // the path components args, joined with slashes
	list                    // a list of the items args; a dictionary is a list of pairs
	entries                 // the dictionary args[0] as a list of keys with their values
	pair                    // the binding text = args[0]: a keyword argument, dictionary entry or parameter default
	invoke                  // the function call text(args)
	method                  // the method call args[0].text(args[1:]), for a supported string method
	tableHandle             // the result of DeltaTable.forName(args[0])
	pathHandle              // the result of DeltaTable.forPath(args[0])
)

func newLiteral(s string) expr { return expr{form: literal, text: s} }

func newExpr(f form, text string, args ...expr) expr { return expr{form: f, text: text, args: args} }

// isString reports whether e is statically known to be a string.
func (e *expr) isString() bool {
	return e.form == literal || e.form == concat || e.form == pathJoin || e.form == method && e.args[0].isString()
}

// findHead returns the leftmost operand of the string that e builds.
func (e *expr) findHead() *expr {
	for (e.form == concat || e.form == pathJoin || e.form == method) && len(e.args) > 0 {
		e = &e.args[0]
	}
	return e
}

// concatExprs returns a + b. It may reuse the backing array of a.args.
func concatExprs(a, b expr) expr {
	if a.form == concat {
		a.args = append(a.args, b)
		return a
	}
	return newExpr(concat, "", a, b)
}

// joinExprs concatenates the positional items, delimited by separator.
func joinExprs(items []expr, separator string) expr {
	e := expr{form: concat}
	for _, a := range items {
		if a.form != pair {
			e.args = append(e.args, a, newLiteral(separator))
		}
	}
	e.args = e.args[:max(len(e.args)-1, 0)]
	return e
}

// arguments is the argument list of one call. Keyword arguments have the form pair.
type arguments []expr

// findArgument returns the argument named by one of keywords, or else the positional argument at index n.
// If n is -1, only keyword arguments match.
func (args arguments) findArgument(n int, keywords ...string) (expr, bool) {
	for _, a := range args {
		for _, k := range keywords {
			if a.form == pair && a.text == k {
				return a.args[0], true
			}
		}
	}
	for _, a := range args {
		if a.form == pair {
			continue
		}
		if n == 0 {
			return a, true
		}
		n--
	}
	return expr{}, false
}

// findLiteral returns the text of the argument that find selects, or "" if it is not a literal.
func (args arguments) findLiteral(n int, keywords ...string) string {
	e, _ := args.findArgument(n, keywords...)
	if e.form == literal {
		return e.text
	}
	return ""
}
