package refs

import (
	"cmp"
	"slices"
	"strings"

	"nbscout/analysis/ascii"
)

// matchTableFormatCall matches readers and writers of the iceberg and bigquery formats,
// whose path argument is a table name.
func (r *callRecognizer) matchTableFormatCall(c *chain, name string, args arguments) bool {
	var target expr
	var found bool
	format := c.format
	switch {
	case name == "load" || name == "save" || name == "start":
		target, found = args.findArgument(0, "path")
		format = cmp.Or(args.findLiteral(1, "format"), format)
	case name == "option" && args.findLiteral(0, "key") == "path":
		target, found = args.findArgument(1, "value")
	}
	external := strings.EqualFold(format, "bigquery")
	if !found || !external && !strings.EqualFold(format, "iceberg") {
		return false
	}
	access := cmp.Or(c.access, inferFileAccess(name))
	r.out.emitStep(step{op: opAccess, kind: Table, access: access, value: target, tentative: true, external: external})
	if name != "option" {
		r.emitOptions(slices.DeleteFunc(slices.Clone(args), func(a expr) bool { return a.text == "path" }), c.access)
	}
	return true
}

func (r *callRecognizer) matchPathCall(c *chain, name string, args arguments) bool {
	if r.matchTableFormatCall(c, name, args) {
		return true
	}
	switch name {
	case "option":
		if value, ok := args.findArgument(1, "value"); ok {
			r.emitOption(args.findLiteral(0, "key"), value, c.access)
			r.out.emitNamedSecret(args.findLiteral(0, "key"), &value)
		}
	case "options":
		r.emitOptions(args, c.access)
	case "load", "save", "start", "csv", "json", "parquet", "orc", "text", "avro", "xml", "delta":
		s := step{op: opAccess, kind: Path, access: c.access, tentative: c.access == Unknown}
		if s.tentative {
			s.access = inferFileAccess(name)
			path, _ := args.findArgument(0, "path")
			s.tentative = !isSparkModelLoad(c.receiver, name, path)
		}
		r.emitArg(s, args, 0, "path")
		for n := 1; n < len(args) && (name == "parquet" || r.dialect == scala && c.access == Read); n++ {
			r.emitArg(s, args, n)
		}
		if !s.tentative {
			r.emitOptions(args, c.access)
		}
		return !s.tentative || c.called || c.receiver == "json"
	case "textFile", "wholeTextFiles", "binaryFiles", "sequenceFile", "objectFile", "pickleFile", "parquetFile",
		"jsonFile", "textFileStream", "newAPIHadoopFile", "hadoopFile", "read_delta":
		r.emitAccess(Path, Read, args, 0, "name", "path")
	case "saveAsTextFile", "saveAsObjectFile", "saveAsSequenceFile", "saveAsPickleFile", "saveAsParquetFile",
		"setCheckpointDir", "to_delta":
		r.emitAccess(Path, Write, args, 0, "path")
	case "isDeltaTable":
		r.emitAccess(Path, Unknown, args, len(args)-1)
	case "open":
		s := step{op: opAccess, kind: Path, access: Read, tentative: true}
		if strings.ContainsAny(args.findLiteral(1, "mode"), "wax") {
			s.access = Write
		}
		r.emitArg(s, args, 0, "file")
	default:
		access := inferFileAccess(name)
		if access != Unknown {
			s := step{op: opAccess, kind: Path, access: access, tentative: true}
			r.emitArg(s, args, 0, "path", "filepath_or_buffer", "path_or_buf")
		}
		return false
	}
	return true
}

// returnsBuilder reports whether member returns a Spark reader or writer.
// called distinguishes Spark's read property from a file's read() method.
func returnsBuilder(member string, called bool) bool {
	switch member {
	case "read", "readStream", "write", "writeStream":
		return !called
	case "format", "mode", "option", "options", "schema", "partitionBy", "bucketBy", "sortBy", "clusterBy",
		"outputMode", "trigger", "queryName":
		return true
	}
	return false
}

// isSparkModelLoad reports whether class.name(path) loads a Spark ML model, as PipelineModel.load does.
// A relative literal path is a local file.
func isSparkModelLoad(class, name string, path expr) bool {
	head := path.findHead()
	isModelClass := class != "Model" && strings.HasSuffix(class, "Model")
	return name == "load" && isModelClass && (head.form != literal || strings.HasPrefix(head.text, "/"))
}

// inferFileAccess infers from name whether a non-Spark function reads or writes its path argument.
func inferFileAccess(name string) Access {
	hasPrefix := func(verb string) bool { return ascii.PeekByte(name, 0) == verb[0] && strings.HasPrefix(name, verb) }
	for _, verb := range [...]string{"read", "load", "listdir", "fromFile", "glob", "imread"} {
		if hasPrefix(verb) {
			return Read
		}
	}
	for _, verb := range [...]string{
		"write", "save", "to_csv", "to_parquet", "to_json", "to_excel", "to_pickle",
		"makedirs", "mkdir", "rmtree", "start",
	} {
		if hasPrefix(verb) && name != "startswith" && name != "startsWith" {
			return Write
		}
	}
	return Unknown
}

func (r *callRecognizer) emitOptions(args []expr, access Access) {
	for _, a := range args {
		switch a.form {
		case pair:
			r.emitOption(a.text, a.args[0], access)
		case list:
			r.emitOptions(a.args, access)
		}
	}
}

func (r *callRecognizer) emitOption(key string, value expr, access Access) {
	if s, ok := buildOptionStep(key, value, access); ok {
		r.out.emitStep(s)
	}
}

// buildOptionStep returns the step for the option key of a reader, a writer or CREATE TABLE,
// if key names a table, query or path.
func buildOptionStep(key string, value expr, access Access) (step, bool) {
	isKey := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(key, name) })
	}
	switch {
	case isKey("dbtable", "table"):
		return step{op: opAccess, kind: Table, access: access, value: value, external: true}, true
	case isKey("query"):
		return step{op: opSQL, value: value, external: true}, true
	case isKey("path"):
		return step{op: opAccess, kind: Path, access: access, value: value}, true
	case isKey("checkpointLocation", "cloudFiles.schemaLocation", "badRecordsPath", "tempDir"):
		return step{op: opAccess, kind: Path, access: Write, value: value}, true
	}
	return step{}, false
}
