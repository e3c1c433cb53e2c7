package refs

import (
	"slices"
	"strings"
	"sync"

	"nbscout/analysis/ascii"
)

// A sqlParser finds the tables and paths in SQL. It has no full grammar, and matches only the contexts in which a name
// can occur. This file parses queries; sql_statement.go parses statement headers.
type sqlParser struct {
	text         string
	tokens       []sqlToken // the tokens of the current statement
	pos          int
	steps        []step
	ctes         []cte
	pendingSteps []step // the steps to emit at the end of the statement
}

// A cte is a common table expression. It shadows the table of the same name after the token index visibleFrom. Before
// visibleFrom, as in WITH t AS (SELECT * FROM t), the name refers to the table.
type cte struct {
	name        string
	visibleFrom int
}

type sqlToken struct {
	token
	keyword string // the upper-case keyword, or "" if the token is not a keyword
}

var sqlParserPool = sync.Pool{New: func() any { return new(sqlParser) }}

func parseSQL(text string) []step {
	p := sqlParserPool.Get().(*sqlParser)
	p.text, p.tokens, p.steps = text, p.tokens[:0], nil
	l := newSQLLexer(text)
	for {
		t := l.nextToken()
		switch {
		case t.kind == commentToken:
		case t.kind == endToken:
			p.parseStatement()
			steps := p.steps
			sqlParserPool.Put(p) // Put is not deferred, because p contains a partial statement after a panic
			return steps
		case t.char == ';':
			p.parseStatement()
		default:
			token := sqlToken{token: t}
			if t.kind == wordToken {
				token.keyword = lookupSQLKeyword(text[t.start:t.end])
			}
			if t.startsLine && startsUnmarkedStatement(token.keyword, p.tokens) {
				p.parseStatement()
			}
			p.tokens = append(p.tokens, token)
		}
	}
}

// startsUnmarkedStatement reports whether keyword, at the start of a line, begins a new statement although
// the tokens in before have no terminating semicolon.
func startsUnmarkedStatement(keyword string, before []sqlToken) bool {
	if len(before) == 0 {
		return false
	}
	first, last := before[0].keyword, before[len(before)-1]
	switch keyword {
	case "CREATE", "TRUNCATE", "DESCRIBE", "OPTIMIZE", "VACUUM", "USE":
		return first != "GRANT" && first != "REVOKE" && first != "SHOW" && last.char != ','
	case "DROP", "ALTER":
		return first != "ALTER" || len(before) > 3 && keyword == "ALTER" && last.char != ','
	}
	return false
}

func (p *sqlParser) peekTokenAt(i int) sqlToken {
	if i < 0 || i >= len(p.tokens) {
		return sqlToken{}
	}
	return p.tokens[i]
}

func (p *sqlParser) peekToken() sqlToken { return p.peekTokenAt(p.pos) }

func (p *sqlParser) getText(t sqlToken) string { return p.text[t.start:t.end] }

// acceptToken consumes the current token if it is one of keywords.
func (p *sqlParser) acceptToken(keywords ...string) bool {
	if !slices.Contains(keywords, p.peekToken().keyword) {
		return false
	}
	p.pos++
	return true
}

// skipKeywords consumes consecutive tokens that are in keywords.
func (p *sqlParser) skipKeywords(keywords ...string) {
	for slices.Contains(keywords, p.peekToken().keyword) {
		p.pos++
	}
}

// findKeyword returns the offset from p.pos of keyword within the next limit tokens, or -1.
func (p *sqlParser) findKeyword(keyword string, limit int) int {
	window := p.tokens[p.pos:min(p.pos+limit, len(p.tokens))]
	return slices.IndexFunc(window, func(t sqlToken) bool { return t.keyword == keyword })
}

func (p *sqlParser) emitAccess(s step) { p.steps = append(p.steps, s) }

// A sqlScope is the parse state of one bracket nesting level.
type sqlScope struct {
	isQuery     bool // FROM introduces tables, unlike in EXTRACT(x FROM y)
	inTableList bool // a comma introduces another table
}

// parseClauses parses the rest of the statement. If isQuery is true, FROM introduces tables even before a SELECT.
func (p *sqlParser) parseClauses(isQuery bool) {
	scopes := append(make([]sqlScope, 0, 8), sqlScope{isQuery: isQuery})
	for p.pos < len(p.tokens) {
		t, before := p.peekToken(), p.peekTokenAt(p.pos-1)
		p.pos++
		scope := &scopes[len(scopes)-1]
		switch {
		case t.char == '(':
			nested := scope.inTableList && (before.keyword == "FROM" || before.keyword == "JOIN" || before.char == '(')
			scopes = append(scopes, sqlScope{isQuery: p.peekToken().keyword == "FROM", inTableList: nested})
			verb := p.peekToken().keyword
			if verb == "DESCRIBE" || verb == "DESC" || verb == "SHOW" {
				p.pos++
				p.parseMaintenance(verb)
			} else if nested {
				p.parseRelation(Read)
			}
		case t.char == ')':
			scopes = scopes[:max(len(scopes)-1, 1)]
		case t.char == ',' && scope.inTableList:
			p.parseRelation(Read)
		case t.kind == stringToken:
			p.emitStringStep(t, before)
		case t.keyword != "":
			p.parseKeywordClause(t.keyword, before, scope)
		}
	}
}

func (p *sqlParser) parseKeywordClause(keyword string, before sqlToken, scope *sqlScope) {
	switch keyword {
	case "SELECT":
		scope.isQuery, scope.inTableList = true, false
	case "FROM":
		next := p.peekToken()
		if next.kind == punctToken && next.char != '(' || next.keyword == "AS" || next.keyword == "FROM" {
			break // this FROM is a column name
		}
		if scope.isQuery && (before.keyword != "DISTINCT" || p.peekTokenAt(p.pos-3).keyword == "SELECT") {
			scope.inTableList = true
			p.parseRelation(Read)
		}
	case "JOIN":
		p.parseRelation(Read)
	case "WHERE", "GROUP", "ORDER", "HAVING", "LIMIT", "UNION", "EXCEPT", "INTERSECT", "WINDOW", "QUALIFY", "VIEW",
		"CLUSTER", "DISTRIBUTE", "SORT", "SET", "WHEN", "VALUES", "KEYS", "SEQUENCE", "COLUMNS":
		scope.inTableList = false
	case "INSERT", "MERGE", "UPDATE", "DELETE", "APPLY", "AUTO":
		p.parseDMLTarget(keyword, before, scope)
	case "USING":
		if p.tokens[0].keyword == "MERGE" && !scope.isQuery || before.kind == wordToken && p.tokens[0].keyword == "DELETE" {
			p.parseRelation(Read)
		}
	case "INTO": // T-SQL's SELECT … INTO writes a table
		if scope.isQuery && (p.tokens[0].keyword == "SELECT" || p.tokens[0].keyword == "WITH") && !scope.inTableList {
			p.parseTableAccess(Write)
		}
	case "CLONE":
		p.parseRelation(Read)
	case "REFERENCES":
		p.parseRelation(Unknown)
	case "TABLE":
		if before.char == '(' || slices.Contains([]string{"AS", "UNION", "ALL"}, before.keyword) ||
			p.tokens[0].keyword == "INSERT" {
			p.parseBracketedRelation(Read)
		} else if p.peekTokenAt(1).keyword == "SHARE" {
			p.parseTableAccess(Unknown)
		}
	case "LOCATION":
		p.parsePathAccess(Write)
	case "OPTIONS", "WITH":
		// In FROM (WITH a AS (…), b AS …) the comma introduces a CTE, not a table.
		scope.inTableList = scope.inTableList && before.char != '('
		p.parseOptions()
	}
}

// parseDMLTarget parses the target table of a DML statement, which may follow a WITH or FROM clause.
func (p *sqlParser) parseDMLTarget(keyword string, before sqlToken, scope *sqlScope) {
	// The THEN UPDATE SET of a MERGE has no table name, so it needs no check here.
	if before.keyword == "ON" || before.keyword == "FOR" {
		return
	}
	switch keyword {
	case "INSERT":
		scope.inTableList = false
		p.acceptToken("ONCE")
		if !p.acceptToken("INTO", "OVERWRITE") {
			return
		}
		p.skipKeywords("INTO", "TABLE")
		// A pipeline's CREATE FLOW statement may contain the ONCE modifier.
		if p.peekTokenAt(p.pos+1).kind == wordToken && p.tokens[0].keyword == "CREATE" {
			p.acceptToken("ONCE")
		}
		if p.acceptToken("LOCAL") {
			return
		}
		if p.acceptToken("DIRECTORY") {
			p.parsePathAccess(Write)
			return
		}
		ctes := p.ctes
		p.ctes = nil // a CTE cannot be an INSERT target
		p.parseTableAccess(Write)
		p.ctes = ctes
	case "MERGE":
		p.skipKeywords("WITH", "SCHEMA", "EVOLUTION")
		using := p.findKeyword("USING", maxItems)
		source := p.pos + using + 1
		if p.acceptToken("INTO") || using >= 0 {
			p.parseTableAccess(Write)
		}
		if using >= 0 {
			p.pos = source
			p.parseRelation(Read)
		}
	case "UPDATE":
		if p.findKeyword("SET", 12) >= 0 {
			scope.isQuery = true
			p.parseTableAccess(Write)
		}
	case "DELETE":
		if p.acceptToken("FROM") {
			p.parseTableAccess(Write)
		}
	default: // the statement may be APPLY CHANGES INTO or AUTO CDC INTO
		if p.acceptToken("CHANGES", "CDC") && p.acceptToken("INTO") {
			scope.isQuery = true
			p.parseTableAccess(Write)
		}
	}
}

// parseRelation parses the operand of FROM: a table, a path or a table-valued function.
func (p *sqlParser) parseRelation(access Access) {
	t, next := p.peekToken(), p.peekTokenAt(p.pos+1)
	switch {
	case t.keyword == "STREAM" && (next.char == '(' || next.kind == wordToken && !isReserved(next.keyword)):
		p.pos++
		if p.peekTokenAt(p.pos+1).keyword != "STREAM" && p.peekToken().keyword != "STREAM" {
			p.parseBracketedRelation(access)
		}
	case t.kind == stringToken && (p.tokens[0].keyword == "COPY" || p.text[t.start] == '\''):
		p.parsePathAccess(access)
	case t.kind == wordToken && next.char == '(' && t.keyword != "IDENTIFIER" && access == Read:
		p.parseTableFunction(strings.ToLower(p.getText(t)))
	default:
		p.parseTableAccess(access)
	}
}

// parseBracketedRelation parses x or (x). It does not consume the brackets, so that parseClauses tracks their depth.
func (p *sqlParser) parseBracketedRelation(access Access) {
	start := p.pos
	if p.peekToken().char != '(' {
		p.parseRelation(access)
		return
	}
	p.pos++
	p.parseRelation(access)
	p.pos = start
}

func (p *sqlParser) parseTableFunction(name string) {
	start := p.pos
	p.pos += 2
	switch name {
	case "read_files", "cloud_files", "read_parquet", "read_csv", "read_json", "openrowset", "read_statestore":
		if p.peekToken().kind == wordToken && p.peekTokenAt(p.pos+1).char == '=' { // skip the parameter name in path => '…'
			p.pos += 3
		}
		p.acceptToken("BULK")
		p.parsePathAccess(Read)
	case "table_changes":
		p.emitAccess(step{op: opAccess, kind: Table, access: Read, value: p.parseStringExpr()})
	}
	p.pos = start + 1
}

// parseTableAccess parses the name of a table, and emits an access to it.
func (p *sqlParser) parseTableAccess(access Access) {
	if name, ok := p.parseTableName(); ok {
		p.emitAccess(step{op: opAccess, kind: Table, access: access, value: name})
	}
}

// parseTableName parses a table name. It returns false for a CTE and for __THIS__, the input of a SQLTransformer.
func (p *sqlParser) parseTableName() (expr, bool) {
	t := p.peekToken()
	text := p.getText(t)
	switch {
	case t.keyword == "IDENTIFIER" && p.peekTokenAt(p.pos+1).char == '(':
		start := p.pos
		p.pos += 2
		value := p.parseStringExpr()
		p.pos = start + 1
		return value, true
	case t.kind == stringToken && text[0] == '"':
		for p.pos++; p.peekToken().char == '.' && p.peekTokenAt(p.pos+1).kind != punctToken; p.pos += 2 {
			text += "." + p.getText(p.peekTokenAt(p.pos+1))
		}
		return parseSQLTemplate(text), true
	case t.kind != wordToken || isReserved(t.keyword):
		return expr{}, false
	}
	// A name may contain hyphens, as in BigQuery, and a path may be in string quotes: json."/a/b".
	end := t.end
	p.pos++
	for p.peekToken().start == end && p.isAtHyphenatedPart() {
		end = p.peekToken().end
		p.pos++
	}
	if strings.HasSuffix(text, ".") && p.peekToken().kind == stringToken {
		p.pos++
		return parseSQLTemplate(text + "`" + p.unquoteToken(p.peekTokenAt(p.pos-1)) + "`"), true
	}
	text = p.text[t.start:end]
	// White space may precede a dot: sales .orders
	for p.peekToken().char == '.' && p.peekTokenAt(p.pos+1).kind == wordToken && len(text) < maxNameBytes {
		text += "." + p.getText(p.peekTokenAt(p.pos+1))
		p.pos += 2
	}
	unquoted := strings.Trim(text, "`")
	isVisibleCTE := func(c cte) bool { return p.pos > c.visibleFrom && strings.EqualFold(c.name, unquoted) }
	if unquoted == "__THIS__" || slices.ContainsFunc(p.ctes, isVisibleCTE) {
		return expr{}, false
	}
	return parseSQLTemplate(text), true
}

// isAtHyphenatedPart reports whether the current token is a hyphen before a word, or follows a hyphen.
func (p *sqlParser) isAtHyphenatedPart() bool {
	return p.peekToken().char == '-' && p.peekTokenAt(p.pos+1).kind == wordToken || p.peekTokenAt(p.pos-1).char == '-'
}

func (p *sqlParser) unquoteToken(t sqlToken) string {
	text := p.getText(t)
	return strings.TrimSuffix(text[1:], text[:1])
}

// parseStringExpr parses a string expression up to its terminating bracket or comma.
func (p *sqlParser) parseStringExpr() expr {
	value := expr{form: concat}
	for depth := 0; p.pos < len(p.tokens) && len(value.args) < maxItems; p.pos++ {
		t := p.peekToken()
		switch {
		case t.kind == stringToken:
			value.args = append(value.args, parseSQLTemplate(p.unquoteToken(t)))
		case t.kind == wordToken && p.peekTokenAt(p.pos+1).char == '(':
			function := strings.ToLower(p.getText(t))
			if function != "concat" && function != "getargument" {
				value.args = append(value.args, expr{text: function})
				p.skipBrackets()
			} else if function == "getargument" && p.peekTokenAt(p.pos+2).kind == stringToken {
				value.args = append(value.args, newExpr(setting, "", newLiteral(p.unquoteToken(p.peekTokenAt(p.pos+2)))))
				p.skipBrackets()
			}
		case t.kind == wordToken && ascii.IsWord(p.text[t.start]): // t is a :parameter marker or a session variable
			value.args = append(value.args, newExpr(setting, "", newLiteral(strings.TrimPrefix(p.getText(t), "session."))))
		case t.kind == wordToken:
			value.args = append(value.args, parseSQLTemplate(p.getText(t)))
		case t.char == ',' && depth == 0, t.char == ')' && depth == 0:
			return value
		default:
			depth += ascii.ComputeDepthDelta(t.char)
		}
	}
	return value
}

// skipBrackets advances from the token before an opening bracket to the matching closing bracket.
func (p *sqlParser) skipBrackets() {
	for depth := 0; p.pos+1 < len(p.tokens); {
		p.pos++
		depth += ascii.ComputeDepthDelta(p.peekToken().char)
		if depth <= 0 {
			return
		}
	}
}

// parsePathAccess parses a quoted path.
func (p *sqlParser) parsePathAccess(access Access) {
	if p.peekToken().char == '=' {
		p.pos++
	}
	t := p.peekToken()
	if t.kind == stringToken {
		p.emitAccess(step{op: opAccess, kind: Path, access: access, value: parseSQLTemplate(p.unquoteToken(t))})
		p.pos++
	}
}

// parseOptions parses OPTIONS (path '…', dbtable = '…').
func (p *sqlParser) parseOptions() {
	if p.peekToken().char != '(' {
		return
	}
	for i := p.pos + 1; i < len(p.tokens) && ascii.ComputeDepthDelta(p.tokens[i].char) == 0; i++ {
		key := p.peekTokenAt(i - 1)
		if key.char == '=' {
			key = p.peekTokenAt(i - 2)
		}
		if p.tokens[i].kind != stringToken || key.kind == punctToken {
			continue
		}
		name := strings.Trim(p.getText(key), "'\"`")
		if s, ok := buildOptionStep(name, parseSQLTemplate(p.unquoteToken(p.tokens[i])), Read); ok {
			p.emitAccess(s)
		}
	}
}

// emitStringStep emits an opText for the string token t if it may be a storage path, unless before is LIKE or COMMENT.
func (p *sqlParser) emitStringStep(t, before sqlToken) {
	text := p.unquoteToken(t)
	if mayBeStorage(text) && before.keyword != "LIKE" && before.keyword != "COMMENT" {
		p.emitAccess(step{op: opText, value: parseSQLTemplate(text)})
	}
}

// findCTEs stores in p.ctes each "name AS (" and "name (columns) AS (" that follows WITH or a comma.
func (p *sqlParser) findCTEs() {
	p.ctes = p.ctes[:0]
	for i := 1; i < len(p.tokens) && len(p.ctes) < maxItems; i++ {
		before := p.tokens[i-1]
		startsCTE := before.keyword == "WITH" || before.keyword == "RECURSIVE" || before.char == ',' && len(p.ctes) > 0
		if p.tokens[i].kind != wordToken || !startsCTE {
			continue
		}
		j := i + 1
		if p.peekTokenAt(j).char == '(' && p.peekTokenAt(j+1).keyword != "SELECT" {
			for j++; p.peekTokenAt(j).kind == wordToken || p.peekTokenAt(j).char == ','; {
				j++
			}
			j++
		}
		hasAS := p.peekTokenAt(j).keyword == "AS" && p.peekTokenAt(j+1).char == '('
		omitsAS := p.peekTokenAt(j).char == '(' && p.peekTokenAt(j+1).keyword == "SELECT" && p.tokens[i].keyword == ""
		if hasAS || omitsAS && (before.char != ',' || p.peekTokenAt(i-2).char != 0) {
			p.ctes = append(p.ctes, cte{strings.Trim(p.getText(p.tokens[i]), "`"), p.findAnchorEnd(j)})
		}
	}
}

// findAnchorEnd returns the index of the token that ends the anchor member of the CTE body at index i: its
// closing bracket, or the UNION after which it may be recursive.
func (p *sqlParser) findAnchorEnd(i int) int {
	for depth := 0; i < len(p.tokens); i++ {
		t := &p.tokens[i]
		depth += ascii.ComputeDepthDelta(t.char)
		if t.char == ')' && depth <= 0 || t.keyword == "UNION" && depth == 1 {
			break
		}
	}
	return i
}
