package refs

import "strings"

// matchPipelineCall matches Delta Live Tables calls, whose tables are in the pipeline's target schema.
func (r *callRecognizer) matchPipelineCall(c *chain, name string, args arguments) bool {
	if !isPipelineModule(c.receiver) {
		return false
	}
	reads, writes := step{op: opAccess, kind: Table, access: Read}, step{op: opAccess, kind: Table, access: Write}
	switch name {
	case "read", "read_stream", "readStream":
		r.emitArg(reads, args, 0, "name")
	case "create_streaming_table", "create_streaming_live_table", "create_target_table":
		r.emitArg(writes, args, 0, "name")
	case "apply_changes", "apply_changes_from_snapshot", "create_auto_cdc_flow",
		"create_auto_cdc_from_snapshot_flow", "append_flow":
		r.emitArg(writes, args, 0, "target")
		r.emitArg(reads, args, 1, "source")
	default:
		r.matchDecorator(name, args)
	}
	return true
}

func isPipelineModule(name string) bool { return name == "dlt" || name == "dp" || name == "pipelines" }

// matchDecorator matches @dlt.table and @dlt.view. The table or view name defaults to the decorated function's name.
func (r *callRecognizer) matchDecorator(name string, args arguments) {
	s := step{op: opAccess, kind: Table, access: Write}
	switch name {
	case "table", "create_table", "materialized_view":
	case "view", "create_view", "temporary_view":
		s = step{op: opView}
	default:
		return
	}
	if _, named := args.findArgument(0, "name"); named {
		r.emitArg(s, args, 0, "name")
	} else {
		pending := s
		r.decorated = &pending
	}
}

// flushDecorator emits the pending decorator step, if any, with functionName as the table or view name.
func (r *callRecognizer) flushDecorator(functionName string) {
	if r.decorated != nil {
		r.decorated.value = newLiteral(functionName)
		r.out.emitStep(*r.decorated)
		r.decorated = nil
	}
}

func (r *callRecognizer) matchTableCall(c *chain, name string, args arguments) bool {
	first, _ := args.findArgument(0)
	switch name {
	case "sql", "executeSql", "sqlQuery", "execute_sql", "sql_query":
		if query, ok := args.findArgument(0, "sqlQuery", "query"); ok {
			s := step{op: opSQL, value: query}
			named, _ := args.findArgument(1, "args")
			if named.form == list {
				s.block = newBlock(named.args...)
			}
			r.out.emitStep(s)
		}
	case "table":
		if c.access != Unknown || isSession(c.root) || isSession(c.receiver) || first.isString() && c.receiver == "" {
			r.emitAccess(Table, max(c.access, Read), args, 0, "tableName")
		}
	case "saveAsTable", "insertInto", "writeTo", "toTable", "mergeInto", "to_table":
		r.emitAccess(Table, Write, args, 0, "name", "tableName", "table")
	case "read_table", "write_table", "create_table", "create_feature_table", "drop_table", "get_table", "FeatureLookup":
		return r.matchFeatureStoreCall(c, name, args)
	case "tableName":
		if c.root == "DeltaTable" {
			r.emitAccess(Table, Write, args, 0, "identifier")
		}
	case "location":
		if c.root == "DeltaTable" {
			r.emitAccess(Path, Write, args, 0, "location")
		}
	case "convertToDelta":
		r.emitAccess(Table, Write, args, 1, "identifier")
	case "to_sql":
		r.emitArg(step{op: opAccess, kind: Table, access: Write, external: true}, qualifyWithSchema(args, "name"), 0)
	case "read_sql_table":
		r.emitArg(step{op: opAccess, kind: Table, access: Read, external: true}, qualifyWithSchema(args, "table_name"), 0)
	case "merge", "update", "updateExpr", "delete", "vacuum", "optimize", "restoreToVersion", "restoreToTimestamp":
		r.emitHandleAccess(c, Write)
		return false // a user-defined helper function may have the same name
	case "history", "detail":
		r.emitHandleAccess(c, Read)
		return false
	case "jdbc", "synapsesql", "sqlanalytics":
		n := 0
		if name == "jdbc" {
			n = 1
		}
		r.emitArg(step{op: opAccess, kind: Table, access: c.access, external: true}, args, n, "table")
	case "createOrReplaceTempView", "createTempView", "registerTempTable", "queryName", "createTemporaryView",
		"create_temporary_view":
		r.emitArg(step{op: opView}, args, 0, "name")
	case "registerDataFrameAsTable":
		r.emitArg(step{op: opView}, args, 1, "tableName")
	default:
		// The Databricks SDK calls for monitors, online tables and vector indexes take table names.
		if c.receiver == "quality_monitors" || c.receiver == "lakehouse_monitors" {
			r.emitAccess(Table, Read, args, -1, "table_name", "full_name")
		}
		r.emitAccess(Table, Read, args, -1, "source_table_full_name")
		if strings.HasPrefix(name, "create_delta_sync_index") {
			r.emitAccess(Table, Read, args, -1, "source_table_name")
		}
		return (c.receiver == "catalog" || c.receiver == "sqlContext") && r.matchCatalogCall(c, name, args)
	}
	return true
}

// qualifyWithSchema returns the table argument of a pandas call, prefixed with its schema argument if present.
func qualifyWithSchema(args arguments, keyword string) arguments {
	table, ok := args.findArgument(0, keyword)
	if !ok {
		return nil
	}
	schema, _ := args.findArgument(-1, "schema")
	if schema.form != opaque {
		table = newExpr(concat, "", schema, newLiteral("."), table)
	}
	return arguments{table}
}

func isSession(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "spark") || strings.HasSuffix(name, "context") || strings.HasSuffix(name, "session") ||
		name == "ss" || name == "hc" || name == "sqlc" || name == "sqlctx"
}

// matchFeatureStoreCall matches feature store and pandas-on-Spark calls, and rejects the
// pandas and Arrow file functions of the same names.
func (r *callRecognizer) matchFeatureStoreCall(c *chain, name string, args arguments) bool {
	switch strings.ToLower(c.receiver) {
	case "fs", "fe", "ps", "ks", "feature_store", "fs_client", "fe_client":
	default:
		if _, named := args.findArgument(-1, "name"); name != "FeatureLookup" && (!named || c.receiver == "") {
			return false
		}
	}
	access := Write
	if name == "read_table" || name == "get_table" || name == "FeatureLookup" {
		access = Read
	}
	r.emitAccess(Table, access, args, 0, "name", "table_name")
	return true
}

func (r *callRecognizer) matchCatalogCall(c *chain, name string, args arguments) bool {
	switch name {
	case "createTable", "createExternalTable":
		r.emitAccess(Table, Write, args, 0, "tableName")
		r.emitAccess(Path, Read, args, -1, "path")
	case "tableExists", "refreshTable", "cacheTable", "uncacheTable", "isCached", "listColumns", "getTable",
		"recoverPartitions":
		if len(args) == 2 && name != "cacheTable" {
			schema, table := stripKeywords(args)[0], stripKeywords(args)[1]
			if r.dialect == python && !c.called { // PySpark's argument order is the reverse of the JVM API's
				schema, table = table, schema
			}
			args = arguments{newExpr(concat, "", schema, newLiteral("."), table)}
		}
		r.emitAccess(Table, Unknown, args, 0, "tableName")
	case "setCurrentDatabase":
		r.emitArg(step{op: opUseSchema}, args, 0, "dbName")
	case "setCurrentCatalog":
		r.emitArg(step{op: opUseCatalog}, args, 0, "catalogName")
	default:
		return false
	}
	return true
}
