package refs

import (
	"slices"
	"strings"

	"nbscout/analysis/ascii"
)

// This file converts the strings that a resolver evaluates to findings.

// maxFindings is the maximum number of mentions, and separately of calls, in one notebook.
const maxFindings = 20_000

// A finding is a candidate Mention whose Name contains unformatted placeholders.
type finding struct {
	Mention
	unqualifiedName string // the table name before USE qualified it
	deferred        bool   // Name may refer to a temporary view that a later cell creates
	standalone      bool   // Name is a path with no known access, and may be a prefix of another path
}

// recordFinding appends f, unless it belongs to a callee because v does not depend on the root notebook.
func (r *resolver) recordFinding(f finding, v value) {
	if r.isInCallee() && !v.fromRoot && !r.sqlFromRoot {
		return
	}
	if len(f.Name) > maxNameBytes {
		r.recordLimit(NameLimit)
		return
	}
	if len(r.findings.found) >= maxFindings {
		r.recordLimit(FindingLimit)
		r.budget = 0
		r.checkBudgetExhausted()
		return
	}
	f.Cell, f.Via = r.cell, r.via
	if f.Kind == Path {
		f.Name = collapseSlashes(f.Name)
	}
	r.findings.found = append(r.findings.found, f)
}

func (r *resolver) recordAccess(s *step, v value) {
	name := strings.TrimSpace(v.text)
	if name == "" {
		name = newPlaceholder(deriveLabel(&s.value))
	}
	switch s.kind {
	case Table:
		r.recordTable(s, name, v)
	case Path:
		if s.tentative && isStoragePath(name) || !s.tentative && !isNonStoragePath(name) && !strings.Contains(name, "\n") {
			r.recordFinding(finding{Kind: Path, Access: s.access, Name: name}, v)
		}
	default:
		r.recordFinding(finding{Kind: s.kind, Name: name}, v)
	}
}

// isPathQuery reports whether name, split into two parts, is a file query such as parquet.`/mnt/x`.
func isPathQuery(name string, parts []string) bool {
	format, path := parts[0], parts[1]
	if strings.Contains(path, "/") {
		return true
	}
	return isFileFormat(format) && strings.HasSuffix(name, "`") && (hasPlaceholder(path) || format != "delta")
}

func (r *resolver) recordTable(s *step, name string, v value) {
	parts := splitTableName(name)
	switch {
	case s.tentative && strings.Contains(name, "/"):
		r.recordAccess(&step{kind: Path, access: s.access}, v)
		return
	case parts == nil && hasSQLPrefix(name): // JDBC accepts a query as the table name
		r.interpretSQL(v, true)
		return
	case len(parts) == 2 && isPathQuery(name, parts):
		r.recordAccess(&step{kind: Path, access: s.access}, newTextValue(parts[1], v.fromRoot))
		return
	case len(parts) == 1 && strings.Contains(parts[0], "/"):
		r.recordAccess(&step{kind: Path, access: s.access}, newTextValue(parts[0], v.fromRoot))
		return
	case parts == nil || len(parts) > 4 || parts[len(parts)-1] == "" || strings.EqualFold(parts[0], "global_temp") ||
		ascii.CountPrefix(name, ascii.IsDigit) == len(name),
		strings.Contains(name, "||"):
		return
	}
	external := s.external || r.external
	if len(parts) == 2 && strings.EqualFold(parts[0], "live") { // LIVE is a pipeline's alias for its target schema
		parts = parts[1:]
	}
	f := finding{Kind: Table, Access: s.access, unqualifiedName: strings.Join(parts, ".")}
	if len(parts) == 1 && !external && !isPlaceholder(parts[0]) {
		// A write creates a table even if a temporary view has the same name.
		mayBeView := s.access != Write || s.op == opDropView
		if mayBeView && r.state.views[strings.ToLower(parts[0])] {
			return
		}
		f.deferred = mayBeView && (r.deferred || s.op == opDropView)
	} else if len(parts) == 1 && r.state.views[strings.ToLower(parts[0])] && s.access != Write {
		return
	}
	f.Name = f.unqualifiedName
	if !external && ascii.PeekByte(f.Name, 0) != placeholderStart {
		if len(parts) == 1 && r.state.schema != "" {
			f.Name = r.state.schema + "." + f.Name
		}
		if r.state.catalog != "" && (len(parts) == 2 || len(parts) == 1 && r.state.schema != "") {
			f.Name = r.state.catalog + "." + f.Name
		}
	}
	r.recordFinding(f, v)
}

// interpretSQL parses v.text as SQL and interprets its steps.
func (r *resolver) interpretSQL(v value, external bool) {
	if r.sqlDepth >= maxHelperDepth {
		r.recordLimit(HelperDepthLimit)
		return
	}
	r.budget -= len(v.text) / 16
	wasExternal, dialect, sqlFromRoot := r.external, r.frame.dialect, r.sqlFromRoot
	r.external, r.sqlFromRoot = wasExternal || external, v.fromRoot
	r.sqlDepth++
	r.interpretSteps(parseSQL(v.text))
	r.sqlDepth--
	r.external, r.frame.dialect, r.sqlFromRoot = wasExternal, dialect, sqlFromRoot
}

// classifyText records v, a string that no recognized call consumes, if it is a storage path, a storage setting or SQL.
func (r *resolver) classifyText(v value) {
	switch {
	case !v.isText || r.isInCallee() && !v.fromRoot:
	case isStoragePath(v.text):
		r.recordFinding(finding{Kind: Path, Name: strings.TrimSpace(v.text), standalone: true}, v)
	case isStorageSetting(v.text):
		name, _, _ := strings.Cut(v.text, " ")
		r.recordFinding(finding{Kind: Setting, Name: name}, v)
	case isProbablySQL(v.text) && r.budget > 0:
		mark, deferred := len(r.findings.found), r.deferred
		r.deferred = true
		r.interpretSQL(v, false)
		r.deferred = deferred
		// Delete findings with no literal part: v may be a template, which is recorded when it is formatted and
		// executed.
		kept := slices.DeleteFunc(r.findings.found[mark:], func(f finding) bool { return !hasLiteral(formatName(f.Name)) })
		r.findings.found = r.findings.found[:mark+len(kept)]
	}
}
