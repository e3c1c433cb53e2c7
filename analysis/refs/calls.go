package refs

import (
	"slices"
	"strings"
)

// A callRecognizer emits the steps for calls to the APIs of Spark, Delta, Databricks and Synapse.
// It receives parsed arguments and reads no tokens.
type callRecognizer struct {
	dialect dialect
	out     *stepBuffer
	// decorated is the step of a decorator such as @dlt.table, pending until flushDecorator supplies the name.
	decorated *step
}

// recognizeCall emits the steps for a call of name on the chain c, and returns the call's value.
func (r *callRecognizer) recognizeCall(c *chain, name string, args arguments) expr {
	if r.dialect == rlang {
		if strings.HasPrefix(name, "dbutils.") || strings.HasPrefix(name, "mssparkutils.") ||
			strings.HasPrefix(name, "notebookutils.") {
			words := strings.Split(name, ".")
			c.receiver, name = words[len(words)-2], words[len(words)-1]
		} else {
			return r.recognizeRCall(name, args)
		}
	}
	if value, ok := r.matchValueCall(c, name, args); ok {
		return value
	}
	if r.matchUtilityCall(c, name, args) || r.matchPipelineCall(c, name, args) || r.matchTableCall(c, name, args) ||
		r.matchPathCall(c, name, args) {
		return expr{}
	}
	if c.called || name == "" || isCommonCall(name) || c.receiver != "" && isLibrary(c.root) {
		return expr{text: name}
	}
	if c.receiver != "" {
		name = "." + name
	}
	return r.emitInvoke(name, args)
}

// emitInvoke emits an opInvoke for name, which may be a user-defined helper function.
func (r *callRecognizer) emitInvoke(name string, args arguments) expr {
	e := expr{form: invoke, text: name}
	isKnown := func(a expr) bool { return a.form != opaque && (a.form != pair || a.args[0].form != opaque) }
	if slices.ContainsFunc(args, isKnown) {
		e.args = slices.Clone(args)
	}
	r.out.emitStep(step{op: opInvoke, value: e})
	return e
}

// emitAccess emits an opAccess for the argument that args.findArgument(n, keywords...) selects, if any.
func (r *callRecognizer) emitAccess(kind Kind, access Access, args arguments, n int, keywords ...string) {
	r.emitArg(step{op: opAccess, kind: kind, access: access}, args, n, keywords...)
}

func (r *callRecognizer) emitArg(s step, args arguments, n int, keywords ...string) {
	arg, ok := args.findArgument(n, keywords...)
	if !ok || s.tentative && arg.form == literal && !mayBeStorage(strings.TrimSpace(arg.text)) {
		return
	}
	s.value = arg
	r.out.emitStep(s)
}

// matchValueCall matches the calls that return a string, a list or a DeltaTable handle.
func (r *callRecognizer) matchValueCall(c *chain, name string, args arguments) (expr, bool) {
	first, _ := args.findArgument(0)
	switch name {
	case "format", "replace", "lower", "upper", "strip", "rstrip", "lstrip", "toLowerCase", "toUpperCase":
		if name == "format" {
			c.format = args.findLiteral(0, "source")
		}
		if c.value.form == opaque || c.access != Unknown || c.receiver == "" && c.root != "" {
			return expr{}, true
		}
		return expr{form: method, text: name, args: append([]expr{c.value}, args...)}, true
	case "concat":
		if c.value.isString() && len(args) == 1 {
			return newExpr(concat, "", c.value, first), true
		}
	case "stripMargin", "trim", "alias", "as":
		return c.value, true
	case "quote_plus", "quote", "encode":
		if len(args) > 0 && isURLEscapeCall(c.receiver, name) {
			return newExpr(method, name, first), true
		}
	case "str", "dedent", "Path", "sorted":
		return first, true
	case "join":
		if c.receiver == "path" || c.receiver == "posixpath" {
			return expr{form: pathJoin, args: slices.Clone(args)}, true
		}
		if c.value.form == literal && first.form == list {
			return joinExprs(first.args, c.value.text), true
		}
		return expr{}, true
	case "items":
		if c.value.form == variable || c.value.form == list {
			return newExpr(entries, "", c.value), true
		}
	case "List", "Seq", "Array", "Map", "Set", "dict":
		return newList(args), true
	case "get", "getArgument", "input", "textbox":
		if name == "getArgument" || c.receiver == "widgets" || c.receiver == "conf" || c.receiver == "z" && name != "get" {
			return expr{form: setting, args: stripKeywords(args)}, len(args) > 0
		}
		if c.receiver != "" && c.value.form == variable && first.form == literal {
			return expr{form: variable, text: c.value.text + "." + first.text}, true
		}
		return expr{}, c.receiver != ""
	case "forName", "forPath":
		if c.receiver != "DeltaTable" || len(args) == 0 {
			return expr{}, true
		}
		e, _ := args.findArgument(min(1, len(args)-1), "tableOrViewName", "path")
		c.value = newExpr(tableHandle, "", e)
		if name == "forPath" {
			c.value.form = pathHandle
		}
		r.emitHandleAccess(c, Unknown)
		return c.value, true
	}
	return expr{}, false
}

func stripKeywords(args arguments) []expr {
	values := slices.Clone(args)
	for i, a := range values {
		if a.form == pair {
			values[i] = a.args[0]
		}
	}
	return values
}

func (r *callRecognizer) emitHandleAccess(c *chain, access Access) {
	f := c.value.form
	if f == variable || f == tableHandle || f == pathHandle {
		r.out.emitStep(step{op: opHandle, access: access, value: c.value})
	}
}

// matchUtilityCall matches calls on dbutils, its Synapse and Fabric equivalents, Zeppelin's z, and spark.conf.
func (r *callRecognizer) matchUtilityCall(c *chain, name string, args arguments) bool {
	first, _ := args.findArgument(0, "name", "key")
	switch c.receiver {
	case "fs":
		steps := buildFSSteps(name, args)
		if steps != nil {
			for _, s := range steps {
				r.out.emitStep(s)
			}
			return true
		}
	case "widgets":
		if name == "text" || name == "dropdown" || name == "combobox" || name == "multiselect" {
			r.emitArg(step{op: opWidget, block: newBlock(first)}, args, 1, "defaultValue")
		}
		return true
	case "conf":
		if name == "set" {
			r.emitArg(step{op: opSet, block: newBlock(first)}, args, 1, "value")
			return true
		}
	case "notebook":
		switch name {
		case "run":
			r.emitArg(step{op: opCall, call: Child}, args, 0, "path", "name", "notebook")
		case "runMultiple":
			r.emitArg(step{op: opCall, call: Child}, args, 0, "dag", "DAG")
		}
		return true
	case "z":
		if name == "runNote" || name == "run" && len(args) == 2 && args[1].form != opaque {
			r.emitArg(step{op: opCall, call: Note}, args, 0)
		}
		return true
	}
	client := inferClient(c.receiver, name, args)
	if client != "" {
		r.out.emitStep(step{op: opAccess, kind: Client, value: newLiteral(client)})
	}
	return false
}

// buildFSSteps returns the access steps for a dbutils.fs or %fs command.
func buildFSSteps(command string, args arguments) (steps []step) {
	add := func(access Access, n int, keywords ...string) {
		if e, ok := args.findArgument(n, keywords...); ok {
			steps = append(steps, step{op: opAccess, kind: Path, access: access, value: e})
		}
	}
	switch command {
	case "ls", "head", "exists":
		add(Read, 0, "dir", "path", "file")
	case "rm", "put", "mkdirs", "append":
		add(Write, 0, "dir", "path", "file")
	case "cp", "fastcp", "mv":
		add(Read, 0, "from_", "source", "src")
		add(Write, 1, "to", "dest")
		if command == "mv" {
			add(Write, 0, "from_", "source", "src")
		}
	case "mount", "updateMount":
		add(Unknown, 0, "source")
		add(Unknown, 1, "mount_point", "mountPoint")
	case "unmount", "getMountPath":
		add(Unknown, 0, "mount_point", "mountPoint")
	}
	return steps
}

// suppressesTextArguments reports whether no opText is emitted for the string arguments of the function name: they are
// messages, comparison operands, templates, or SQL that the call's own step executes.
func suppressesTextArguments(name string) bool {
	switch name {
	case "print", "println", "printf", "displayHTML", "info", "debug", "warn", "warning", "error", "exception",
		"cat", "message", "stop", "startswith", "startsWith", "endswith", "endsWith", "contains", "replace",
		"replaceAll", "regexp_replace", "split", "sql", "exit", "glue", "str_glue", "glue_sql":
		return true
	}
	// isLog is true for a logging function such as logInfo, and false for logArtifact.
	isLog := strings.HasPrefix(name, "log") && (len(name) == 3 || name[3] <= 'Z') && !strings.HasPrefix(name, "logA")
	return isLog || strings.HasSuffix(name, "Error") || strings.HasSuffix(name, "Exception")
}

// isLibrary reports whether name is a conventional module alias, whose functions are never user-defined helpers.
func isLibrary(name string) bool {
	switch name {
	case "np", "pd", "plt", "sns", "px", "tf", "keras", "torch", "nn", "F", "os", "sys", "re", "json", "math",
		"Math", "random", "time", "datetime", "mlflow", "spark", "sc", "requests", "logging":
		return true
	}
	return false
}

// isCommonCall reports whether name is excluded from helper lookup: it is called too frequently, and is
// likely to collide with a user-defined method name.
func isCommonCall(name string) bool {
	switch name {
	case "print", "println", "display", "displayHTML", "len", "range", "int", "float", "list", "type",
		"isinstance", "enumerate", "zip", "col", "lit", "when", "expr", "sum", "min", "max", "avg", "count", "round",
		"StructField", "StructType", "StringType", "IntegerType", "select", "selectExpr", "filter", "where",
		"withColumn", "withColumnRenamed", "groupBy", "agg", "orderBy", "drop", "show", "collect", "map", "append",
		"add", "split", "fit", "transform", "predict", "head", "take", "first", "cache", "toDF", "toPandas",
		"printSchema", "createDataFrame", "items", "keys", "values", "close", "stop", "plot", "limit", "sort", "time",
		"sleep":
		return true
	}
	return false
}
