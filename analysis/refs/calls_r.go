package refs

import (
	"slices"
	"strings"
)

// recognizeRCall emits the steps for a call of name in SparkR, sparklyr or DBI, and returns the call's value. The first
// argument of these functions is the data frame or the connection.
func (r *callRecognizer) recognizeRCall(name string, args arguments) expr {
	if value, ok := matchRValueCall(name, args); ok {
		return value
	}
	if !r.matchRLoopCall(name, args) && !r.matchRTableCall(name, args) && !r.matchRPathCall(name, args) &&
		!isCommonCall(name) {
		return r.emitInvoke(name, args)
	}
	return expr{}
}

// matchParameter returns the argument bound to the last of parameters, which are the function's leading parameter
// names. R binds positional arguments, in order, to the parameters not matched by name.
func (args arguments) matchParameter(parameters ...string) (expr, bool) {
	n := 0
	for _, name := range parameters[:len(parameters)-1] {
		if _, named := args.findArgument(-1, name); !named {
			n++
		}
	}
	return args.findArgument(n, parameters[len(parameters)-1])
}

// emitParameter emits s for the argument that matchParameter selects, if any.
func (r *callRecognizer) emitParameter(s step, args arguments, parameters ...string) {
	if e, ok := args.matchParameter(parameters...); ok {
		r.emitArg(s, arguments{e}, 0)
	}
}

func matchRValueCall(name string, args arguments) (expr, bool) {
	first, _ := args.findArgument(0)
	switch name {
	case "paste":
		if _, given := args.findArgument(-1, "sep"); !given {
			return joinExprs(args, " "), true
		}
		return joinExprs(args, args.findLiteral(-1, "sep")), true
	case "paste0", "str_c", "I", "SQL", "as.character":
		return joinExprs(args, args.findLiteral(-1, "sep")), true
	case "file.path":
		return joinExprs(args, "/"), true
	case "in_schema", "in_catalog", "Id":
		return joinExprs(stripKeywords(args), "."), true
	case "glue", "str_glue", "glue_sql":
		return expandGlue(args), true
	case "sprintf":
		return expr{form: method, text: "%", args: slices.Clone(args)}, len(args) > 0
	case "tolower", "toupper":
		return newExpr(method, strings.TrimPrefix(name, "to"), first), true
	case "c", "list":
		return newList(args), true
	case "getArgument":
		return expr{form: setting, args: stripKeywords(args)}, len(args) > 0
	}
	return expr{}, false
}

// expandGlue concatenates the templates of a glue call. Each field is a keyword argument name or an R expression.
func expandGlue(args arguments) expr {
	parts := slices.Clone(args)
	for i, a := range parts {
		if a.form == literal {
			parts[i] = interpolateTemplate(a.text, scanBraceField, func(code string) expr {
				if e, ok := args.findArgument(-1, code); ok {
					return e
				}
				return parseEmbeddedCode(rlang, strings.Trim(code, "`"))
			})
		}
	}
	return joinExprs(parts, args.findLiteral(-1, ".sep"))
}

// matchRLoopCall matches lapply and its variants, and sets the iterated value of the opLoop
// just emitted for their function argument.
func (r *callRecognizer) matchRLoopCall(name string, args arguments) bool {
	switch name {
	case "lapply", "sapply", "map", "map_df", "map_dfr", "walk":
		f, _ := args.findArgument(1, "FUN", ".f")
		if f.form == opaque && f.text == lambdaLabel && len(args) == 2 && len(r.out.steps) > 0 {
			loop := &r.out.steps[len(r.out.steps)-1]
			if loop.op == opLoop {
				loop.value, _ = args.findArgument(0, "X", ".x")
			}
		}
		return true
	}
	return false
}

func (r *callRecognizer) matchRTableCall(name string, args arguments) bool {
	last := len(args) - 1 // in Spark 1 the first argument is the SQL context
	newTableStep := func(access Access) step { return step{op: opAccess, kind: Table, access: access} }
	newExternalStep := func(access Access) step { return step{op: opAccess, kind: Table, access: access, external: true} }
	switch name {
	case "sql":
		r.emitArg(step{op: opSQL}, args, last, "sqlQuery")
	case "sdf_sql":
		r.emitParameter(step{op: opSQL}, args, "sc", "sql")
	case "dbGetQuery", "dbSendQuery", "dbExecute", "dbSendStatement":
		r.emitParameter(step{op: opSQL}, args, "conn", "statement")
	case "table":
		first, _ := args.findArgument(0)
		if len(args) == 2 && isSession(first.text) {
			r.emitAccess(Table, Read, args, 1)
		}
	case "tableToDF":
		r.emitAccess(Table, Read, args, last, "tableName")
	case "tbl":
		e, _ := args.matchParameter("src", "from")
		if e.form != opaque { // the form is opaque for tbl(sc, sql(…))
			r.emitParameter(newTableStep(Read), args, "src", "from")
		}
	case "spark_read_table", "stream_read_table", "sdf_load_table":
		r.emitParameter(newTableStep(Read), args, "sc", "name")
	case "dbReadTable":
		r.emitParameter(newTableStep(Read), args, "conn", "name")
	case "saveAsTable":
		r.emitParameter(newTableStep(Write), args, "df", "tableName")
		r.emitOptions(args, Write)
	case "insertInto":
		r.emitParameter(newTableStep(Write), args, "x", "tableName")
	case "spark_write_table", "spark_insert_table", "stream_write_table", "sdf_save_table":
		r.emitParameter(newTableStep(Write), args, "x", "name")
	case "dbWriteTable", "dbAppendTable", "dbCreateTable", "dbRemoveTable":
		r.emitParameter(newTableStep(Write), args, "conn", "name")
	case "db_drop_table":
		r.emitParameter(newTableStep(Write), args, "con", "table")
	case "createTable", "createExternalTable":
		r.emitParameter(newTableStep(Write), args, "tableName")
		r.emitAccess(Path, Read, args, -1, "path")
	case "tableExists", "cacheTable", "uncacheTable", "refreshTable", "recoverPartitions":
		r.emitAccess(Table, Unknown, args, last, "tableName")
	case "tbl_cache", "tbl_uncache", "dbExistsTable", "dbListFields":
		r.emitAccess(Table, Unknown, args, 1, "name")
	case "read.jdbc":
		r.emitParameter(newExternalStep(Read), args, "url", "tableName")
	case "write.jdbc":
		r.emitParameter(newExternalStep(Write), args, "x", "url", "tableName")
	case "spark_read_jdbc":
		r.emitOptions(stripKeywords(args), Read)
		r.emitParameter(step{op: opView}, args, "sc", "name")
	case "spark_write_jdbc": // a dbtable option overrides the name argument
		mark := len(r.out.steps)
		r.emitOptions(stripKeywords(args), Write)
		if len(r.out.steps) == mark {
			r.emitParameter(newExternalStep(Write), args, "x", "name")
		}
	case "createOrReplaceTempView", "registerTempTable", "sdf_register", "compute":
		r.emitArg(step{op: opView}, args, 1, "viewName", "tableName", "name")
	case "copy_to", "sdf_copy_to":
		data, _ := args.findArgument(1, "df", "x")
		if data.form == variable && args.findLiteral(2, "name") == "" {
			r.out.emitStep(step{op: opView, value: newLiteral(data.text)})
		}
		r.emitArg(step{op: opView}, args, 2, "name")
	case "setCurrentDatabase", "tbl_change_db":
		r.emitArg(step{op: opUseSchema}, args, last, "databaseName", "name")
	case "setCurrentCatalog":
		r.emitArg(step{op: opUseCatalog}, args, 0, "catalogName")
	default:
		return false
	}
	return true
}

func (r *callRecognizer) matchRPathCall(name string, args arguments) bool {
	reads, writes := step{op: opAccess, kind: Path, access: Read}, step{op: opAccess, kind: Path, access: Write}
	switch name {
	case "read.df", "loadDF", "read.parquet", "read.json", "read.orc", "read.text", "read.ml":
		first, _ := args.findArgument(0)
		if first.form == variable && isSession(first.text) {
			r.emitParameter(reads, args, "sqlContext", "path")
		} else {
			r.emitParameter(reads, args, "path")
		}
		r.emitOptions(args, Read)
	case "write.df", "saveDF":
		r.emitParameter(writes, args, "df", "path")
		r.emitOptions(args, Write)
	case "write.parquet", "write.json", "write.orc", "write.text", "write.ml", "ml_save", "spark_save_table":
		r.emitParameter(writes, args, "x", "path")
	case "read.stream":
		r.emitOptions(args, Read)
	case "write.stream":
		r.emitOptions(args, Write)
	case "ml_load":
		r.emitParameter(reads, args, "sc", "path")
	case "spark_read_delta":
		r.emitParameter(reads, args, "sc", "path")
		r.emitParameter(step{op: opView}, args, "sc", "path", "name")
	case "storage_endpoint", "blob_endpoint", "adls_endpoint", "storage_container":
		r.out.emitStep(step{op: opAccess, kind: Client, value: newLiteral("AzureStor")})
	default:
		return r.matchRFormatCall(name, args, reads, writes)
	}
	return true
}

// matchRFormatCall matches sparklyr's per-format readers and writers, and infers the access
// of other packages' functions from name.
func (r *callRecognizer) matchRFormatCall(name string, args arguments, reads, writes step) bool {
	options, _ := args.findArgument(-1, "options")
	switch {
	// The parameters are (sc, name, path) or (sc, path).
	case strings.HasPrefix(name, "spark_read_"), name == "spark_load_table":
		_, hasPath := args.matchParameter("sc", "name", "path")
		if _, named := args.findArgument(-1, "name"); hasPath || named {
			r.emitParameter(reads, args, "sc", "name", "path")
			r.emitParameter(step{op: opView}, args, "sc", "name")
		} else {
			r.emitParameter(reads, args, "sc", "name")
		}
		r.emitOptions(options.args, Read)
	case strings.HasPrefix(name, "stream_read_") && name != "stream_read_kafka" && name != "stream_read_socket":
		r.emitParameter(reads, args, "sc", "path")
	case name == "spark_write_source":
		r.emitOptions(options.args, Write)
	case strings.HasPrefix(name, "spark_write_"),
		strings.HasPrefix(name, "stream_write_") && name != "stream_write_memory":
		r.emitParameter(writes, args, "x", "path")
	default:
		access := inferRFileAccess(name)
		if access != Unknown {
			for n := range 2 {
				r.emitArg(step{op: opAccess, kind: Path, access: access, tentative: true}, args, n, "file", "path", "destfile")
			}
		}
		return false
	}
	return true
}

func inferRFileAccess(name string) Access {
	switch name {
	case "fread", "vroom", "list.files", "open_dataset", "source":
		return Read
	case "fwrite", "ggsave", "download.file", "dir.create", "file.remove", "unlink":
		return Write
	}
	return inferFileAccess(name)
}
