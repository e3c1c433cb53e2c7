package refs

import (
	"slices"
	"strings"

	"nbscout/analysis/ascii"
)

// parseStatement parses p.tokens as one statement, and clears them.
func (p *sqlParser) parseStatement() {
	if len(p.tokens) == 0 {
		return
	}
	p.pos, p.pendingSteps = 0, p.pendingSteps[:0]
	p.findCTEs()
	if p.acceptToken("EXPLAIN") {
		p.skipKeywords("EXTENDED", "FORMATTED", "COST", "CODEGEN")
		p.tokens, p.pos = p.tokens[:copy(p.tokens, p.tokens[p.pos:])], 0
	}
	first := p.peekToken()
	// The entire statement is one variable.
	if first.kind == wordToken && !ascii.IsWord(p.text[first.start]) && len(p.tokens) == 1 {
		p.emitAccess(step{op: opAccess, kind: Table, value: parseSQLTemplate(p.getText(first))})
	}
	p.pos++
	if !p.parseDefinition(first.keyword) && !p.parseMaintenance(first.keyword) && !p.parseSessionStatement(first.keyword) {
		p.pos = 0
	}
	p.parseClauses(first.keyword == "FROM" || first.keyword == "COPY")
	p.steps = append(p.steps, p.pendingSteps...)
	p.tokens = p.tokens[:0]
}

// parseDefinition parses the header of a statement that creates, loads, alters or drops a table.
func (p *sqlParser) parseDefinition(verb string) bool {
	switch verb {
	case "CREATE", "REPLACE":
		p.parseCreate()
	case "DROP", "ALTER", "UNDROP":
		p.skipKeywords("MATERIALIZED", "STREAMING", "LIVE", "EXTERNAL")
		object := p.peekToken().keyword
		if !p.acceptToken("TABLE", "VIEW") {
			break
		}
		p.skipKeywords("IF", "EXISTS")
		if name, ok := p.parseTableName(); ok && verb == "DROP" && object == "VIEW" {
			p.emitAccess(step{op: opDropView, kind: Table, access: Write, value: name})
		} else if ok {
			p.emitAccess(step{op: opAccess, kind: Table, access: Write, value: name})
		}
		if p.acceptToken("RENAME") && p.acceptToken("TO") {
			p.parseTableAccess(Write)
		}
	case "TRUNCATE", "RESTORE":
		p.acceptToken("TABLE")
		p.parseTableAccess(Write)
	case "COPY":
		if !p.acceptToken("INTO") { // in PostgreSQL's COPY, FROM specifies a file, not a table
			p.pos = len(p.tokens)
		}
		p.parseTableAccess(Write)
	case "LOAD":
		p.acceptToken("DATA")
		if p.acceptToken("LOCAL") {
			p.pos += 2
		} else if p.acceptToken("INPATH") {
			p.parsePathAccess(Read)
		}
		p.skipKeywords("OVERWRITE", "INTO")
		if p.acceptToken("TABLE") {
			p.parseTableAccess(Write)
		}
	case "SYNC":
		p.skipKeywords("AS", "EXTERNAL")
		if p.acceptToken("TABLE") {
			p.parseTableAccess(Write)
			if p.acceptToken("FROM") {
				p.parseTableAccess(Read)
			}
		}
	case "CONVERT":
		p.skipKeywords("TO", "DELTA")
		p.parseTableAccess(Write)
	default:
		return false
	}
	return true
}

func (p *sqlParser) parseCreate() {
	temporary, inPipeline := false, false
	for p.acceptToken("OR", "REPLACE", "REFRESH", "ALTER", "GLOBAL", "TEMP", "TEMPORARY", "EXTERNAL", "STREAMING", "LIVE",
		"INCREMENTAL", "MATERIALIZED", "PRIVATE") {
		switch p.peekTokenAt(p.pos - 1).keyword {
		case "TEMP", "TEMPORARY":
			temporary = true
		case "LIVE", "STREAMING":
			inPipeline = true
		}
	}
	if inPipeline { // a pipeline's views are never published, and its temporary tables are stored
		temporary = p.peekToken().keyword == "VIEW"
	}
	switch {
	case p.acceptToken("TABLE", "VIEW"):
		p.skipKeywords("IF", "NOT", "EXISTS")
		if !temporary {
			p.parseTableAccess(Write)
		} else if name, ok := p.parseTableName(); ok {
			p.pendingSteps = append(p.pendingSteps, step{op: opView, value: name})
		}
		if p.acceptToken("LIKE") {
			p.parseTableAccess(Read)
		}
	case p.acceptToken("WIDGET"):
		name, defaultValue := strings.Trim(p.getText(p.peekTokenAt(p.pos+1)), "`"), p.peekTokenAt(p.pos+3)
		if p.peekTokenAt(p.pos+2).keyword == "DEFAULT" && defaultValue.kind == stringToken {
			p.emitAccess(step{op: opWidget, block: newBlock(newLiteral(name)), value: newLiteral(p.unquoteToken(defaultValue))})
		}
	case p.acceptToken("BLOOMFILTER", "INDEX"):
		p.parseOnTable(Write)
	}
}

// parseMaintenance parses the header of a metadata, permission or maintenance statement.
func (p *sqlParser) parseMaintenance(verb string) bool {
	switch verb {
	case "OPTIMIZE", "VACUUM", "REORG", "MSCK", "FSCK", "REPAIR":
		p.skipKeywords("REPAIR", "TABLE")
		p.parseTableOrPath(Write)
	case "DESCRIBE", "DESC":
		p.skipKeywords("TABLE", "EXTENDED", "FORMATTED")
		if p.peekTokenAt(p.pos+1).kind != endToken {
			p.acceptToken("HISTORY", "DETAIL")
		}
		if !isNonTableObject(p.peekToken().keyword) || p.peekTokenAt(p.pos+1).kind == endToken {
			p.parseTableOrPath(Read)
		}
	case "ANALYZE", "REFRESH", "CACHE", "UNCACHE":
		p.skipKeywords("LAZY", "TABLE", "MATERIALIZED", "VIEW", "STREAMING", "IF", "EXISTS")
		next := p.peekTokenAt(p.pos + 1).keyword
		if verb == "CACHE" && (next == "AS" || next == "SELECT") {
			name, _ := p.parseTableName()
			p.pendingSteps = append(p.pendingSteps, step{op: opView, value: name})
		} else if !isNonTableObject(p.peekToken().keyword) {
			p.parseTableOrPath(Unknown)
		}
	case "SHOW":
		if p.acceptToken("GRANT", "GRANTS") {
			p.parseOnTable(Unknown)
		} else if p.acceptToken("PARTITIONS", "TBLPROPERTIES", "COLUMNS", "CREATE") {
			p.skipKeywords("TABLE", "IN", "FROM")
			p.parseTableAccess(Read)
		}
	case "GRANT", "REVOKE", "DENY":
		p.parseOnTable(Unknown)
		p.pos = len(p.tokens)
	case "COMMENT":
		p.parseOnTable(Write)
	case "LIST":
		p.parsePathAccess(Read)
	default:
		return false
	}
	return true
}

func (p *sqlParser) parseTableOrPath(access Access) {
	if p.peekToken().kind == stringToken {
		p.parsePathAccess(access)
	} else {
		p.parseTableAccess(access)
	}
}

// parseOnTable parses "… ON [TABLE] name", and ignores objects other than tables and views.
func (p *sqlParser) parseOnTable(access Access) {
	i := slices.IndexFunc(p.tokens, func(t sqlToken) bool { return t.keyword == "ON" })
	if i < 0 {
		return
	}
	p.pos = i + 1
	p.acceptToken("MATERIALIZED")
	next := p.peekTokenAt(p.pos + 1)
	endsAfterName := next.kind != wordToken || next.keyword == "TO" || next.keyword == "FROM"
	if p.acceptToken("TABLE", "VIEW") || !isNonTableObject(p.peekToken().keyword) && endsAfterName {
		p.parseTableAccess(access)
	}
}

func isNonTableObject(keyword string) bool {
	switch keyword {
	case "DATABASE", "SCHEMA", "CATALOG", "FUNCTION", "QUERY", "VOLUME", "EXTERNAL", "STORAGE", "SHARE",
		"RECIPIENT", "PROVIDER", "CONNECTION", "METASTORE", "NAMESPACE", "FOREIGN", "TABLES", "LOCATION",
		"CREDENTIAL", "PROCEDURE":
		return true
	}
	return false
}

// parseSessionStatement parses USE, SET and DECLARE, which affect later name resolution, and EXECUTE IMMEDIATE.
func (p *sqlParser) parseSessionStatement(verb string) bool {
	if verb == "SET" && p.peekToken().keyword == "CATALOG" && p.peekTokenAt(p.pos+1).char == 0 {
		verb = "USE"
	}
	switch verb {
	case "USE":
		op := opUseSchema
		if p.peekTokenAt(p.pos+1).kind != endToken && p.acceptToken("CATALOG", "DATABASE", "SCHEMA", "NAMESPACE") &&
			p.peekTokenAt(p.pos-1).keyword == "CATALOG" {
			op = opUseCatalog
		}
		if p.peekToken().kind == stringToken {
			p.emitAccess(step{op: op, value: p.parseStringExpr()})
		} else if name, ok := p.parseTableName(); ok {
			p.emitAccess(step{op: op, value: name})
		}
	case "SET", "DECLARE":
		p.parseSet(verb == "DECLARE" || p.acceptToken("VAR", "VARIABLE"))
	case "EXECUTE":
		if p.acceptToken("IMMEDIATE") {
			p.emitAccess(step{op: opSQL, value: p.parseStringExpr()})
		}
	default:
		return false
	}
	return true
}

// parseSet parses SET key = text, or the assignment of an expression to a session variable.
func (p *sqlParser) parseSet(isVariable bool) {
	p.skipKeywords("OR", "REPLACE", "VARIABLE")
	if p.peekTokenAt(p.pos+1).char == ':' { // skip the namespace in hivevar:name
		p.pos += 2
	}
	key := newLiteral(p.getText(p.peekToken()))
	i := slices.IndexFunc(p.tokens, func(t sqlToken) bool { return t.char == '=' || t.keyword == "DEFAULT" })
	if i < 0 || i == len(p.tokens)-1 {
		return
	}
	p.pos = i + 1
	s := step{op: opSet, block: newBlock(key)}
	if !isVariable {
		s.value = parseSQLTemplate(strings.Trim(p.text[p.peekToken().start:p.peekTokenAt(len(p.tokens)-1).end], `'"`))
		p.pos = len(p.tokens)
		p.emitAccess(step{op: opText, value: key})
	} else if p.peekToken().char != '(' {
		s.value = p.parseStringExpr()
	}
	p.emitAccess(step{op: opText, value: s.value})
	p.emitAccess(s)
}
