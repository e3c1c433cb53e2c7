package refs

import (
	"slices"
	"strings"

	"nbscout/analysis/ascii"
)

// maxItems is the maximum length of a list whose items are retained, and therefore of an unrolled loop.
const maxItems = 256

// A chain is the parse state of a member and call chain such as a.b(c).d.
type chain struct {
	value    expr
	root     string // the first identifier
	receiver string // the identifier before the method being called
	access   Access // Read or Write once the chain includes a Spark reader or writer
	format   string // the argument of the reader's or writer's format call
	called   bool
}

// parseExpr parses an expression and emits the steps for its calls and strings. It may consume no token.
func (p *parser) parseExpr() expr {
	p.nestingDepth++
	if p.nestingDepth > maxNesting {
		p.nestingDepth--
		return expr{}
	}
	e := p.parseBinary()
	if p.dialect == python && p.cursor.peekToken().kind == wordToken && p.cursor.isInStatement() &&
		p.cursor.acceptToken("if") {
		p.parseBinary()
		if p.cursor.acceptToken("else") {
			e = newExpr(list, "", e, p.parseExpr())
		}
	}
	p.nestingDepth--
	return e
}

func (p *parser) parseBinary() expr {
	e := p.parseOperand(nil)
operators:
	for p.cursor.isInStatement() {
		t := p.cursor.peekToken()
		op := p.cursor.getText(t)
		switch {
		case t.char == ',' || t.char == ')':
			break operators
		case op == "+":
			p.cursor.consumeToken()
			b := p.parseOperand(nil)
			if e.form != opaque || b.form != opaque {
				e = concatExprs(e, b)
			}
		case op == "%" && p.dialect == python:
			p.cursor.consumeToken()
			e = newExpr(method, "%", e, p.parseOperand(nil))
		// pathlib overloads the / operator to join paths.
		case t.char == '/' && p.dialect == python && (e.isString() || p.cursor.peekTokenAhead(1).kind == stringToken):
			p.cursor.consumeToken()
			e = newExpr(pathJoin, "", e, p.parseOperand(nil))
		case op == "%>%" || op == "|>":
			p.cursor.consumeToken()
			p.emitStringStep(&e)
			e = p.parseOperand([]expr{e})
		case op == "->" && p.dialect == scala:
			p.cursor.consumeToken()
			e = p.buildEntry(e, p.parseExpr())
		// The right operand is the default for an empty widget.
		case op == "or" && e.form == setting && len(e.args) == 1:
			p.cursor.consumeToken()
			e = newExpr(setting, "", e.args[0], p.parseOperand(nil))
		case isInfix(t, op):
			p.cursor.consumeToken()
			p.emitStringStep(&e)
			e = p.parseOperand(nil)
			p.emitStringStep(&e)
			e = expr{}
		default:
			break operators
		}
	}
	p.emitStringStep(&e)
	return e
}

func isInfix(t *token, op string) bool {
	switch op {
	case "-", "*", "/", "%", "**", "==", "!=", "<", ">", "<=", ">=", "&", "|", "^", "~", "and", "or", "in", "is", "not":
		return true
	}
	return t.kind == punctToken && op[0] == '%'
}

// emitStringStep emits an opText if e may be a path or SQL, or an opSecret if it may contain
// a secret, regardless of how e is used.
func (p *parser) emitStringStep(e *expr) {
	if e.form == opaque || e.form == variable || p.suppressText {
		return
	}
	head := e.findHead()
	switch {
	case head.form == literal && (mayBeStorage(head.text) || hasSQLPrefix(head.text)),
		head.form == variable && mayBuildName(e):
		p.out.emitStep(step{op: opText, value: *e})
	case mayJoinSecret(e):
		p.out.emitStep(step{op: opSecret, value: *e})
	}
}

// mayBuildName reports whether e is a path join, a format call, or a concatenation with a / or . literal.
func mayBuildName(e *expr) bool {
	if e.form == concat {
		hasSeparator := func(a expr) bool { return a.form == literal && strings.ContainsAny(a.text, "/.") }
		return slices.ContainsFunc(e.args, hasSeparator)
	}
	return e.form == pathJoin || e.form == method && e.text == "format"
}

// buildEntry returns the dictionary entry key: value.
// A dbtable entry emits an access regardless of how the dictionary is used.
func (p *parser) buildEntry(key, value expr) expr {
	if key.form != literal {
		return value
	}
	if strings.EqualFold(key.text, "dbtable") {
		p.calls.emitOption(key.text, value, Unknown)
	}
	p.out.emitNamedSecret(key.text, &value)
	return newExpr(pair, key.text, value)
}

// isAtPrefixOperator reports whether the current token is an operator that parseOperand skips.
func (p *parser) isAtPrefixOperator() bool {
	switch p.cursor.peekToken().char {
	case '-', '!', '*', '~', '@', '&', '|':
		return true
	case '=':
		return p.cursor.bracketDepth > 0
	}
	return false
}

// parseOperand parses a primary expression and its member accesses, calls and subscripts.
// piped is the left operand of an R pipe, prepended to the arguments of the first call.
func (p *parser) parseOperand(piped []expr) expr {
	for p.isAtPrefixOperator() {
		p.cursor.consumeToken()
	}
	start := p.cursor.peekToken().start
	var c chain
	p.parsePrimary(&c)
	for _, b := range p.builders {
		if b.name == c.root {
			c.access, c.format = b.access, b.format
		}
	}
	name := c.root
	for {
		t := p.cursor.peekToken()
		switch {
		case t.char == '.' && p.cursor.peekTokenAhead(1).kind == wordToken,
			p.dialect == rlang && (t.char == '$' || p.cursor.isAt("::")):
			p.cursor.consumeToken()
			end := p.cursor.peekToken().end
			c.receiver, name = name, p.cursor.consumeToken()
			p.applyMember(&c, name, p.cursor.text[start:end])
		case !p.cursor.isInStatement() || t.startsLine && p.dialect == scala:
			return p.finishChain(&c, name)
		// The result of a call is itself called, as in spark.table("a")("id").
		case t.char == '(' && c.called && p.cursor.peekTokenBehind(1).char == ')':
			p.parseCall(&c, "", nil)
		case t.char == '(':
			p.parseCall(&c, name, piped)
			piped = nil
		case t.char == '[':
			p.parseSubscript(&c)
		case t.char == '{' && p.dialect == scala && name != "":
			p.parseClosure(c.value)
			c.value, c.called = expr{}, true
		default:
			return p.finishChain(&c, name)
		}
	}
}

// finishChain returns the value of c, whose final member is last, and records in
// p.lastBuilder whether it is a reader or writer.
func (p *parser) finishChain(c *chain, last string) expr {
	p.lastBuilder = (builder{})
	if c.access != Unknown && returnsBuilder(last, p.cursor.peekTokenBehind(1).char == ')') {
		p.lastBuilder = builder{access: c.access, format: c.format}
	}
	return c.value
}

func (p *parser) parsePrimary(c *chain) {
	t := p.cursor.peekToken()
	switch {
	case t.kind == stringToken:
		c.value = parseStringLiteral(p.dialect, p.cursor.consumeToken())
		for p.dialect == python && p.cursor.peekToken().kind == stringToken && p.cursor.isInStatement() {
			c.value = concatExprs(c.value, parseStringLiteral(python, p.cursor.consumeToken()))
		}
	case t.kind == numberToken:
		c.value.text = p.cursor.consumeToken()
	case t.kind == wordToken:
		p.parseIdentifier(c)
	case t.char == '\\' && p.dialect == rlang:
		p.cursor.consumeToken()
		c.value = p.parseLambda()
	case t.char == '{' && p.dialect != python:
		c.value = p.parseClosure(expr{})
	case t.char == '(' || t.char == '[' || t.char == '{':
		items := p.parseBracketedExpr(nil, false)
		if t.char == '(' && len(items) == 1 {
			c.value = items[0]
		} else {
			c.value = newList(items)
		}
	}
}

func newList(items []expr) expr {
	if !slices.ContainsFunc(items, func(e expr) bool { return e.form != opaque }) {
		return expr{}
	}
	if len(items) > maxItems {
		return expr{text: oversizedListLabel}
	}
	return expr{form: list, args: slices.Clone(items)}
}

func (p *parser) parseIdentifier(c *chain) {
	word := p.cursor.consumeToken()
	switch word {
	case "None", "null", "NULL", "True", "False", "true", "false", "TRUE", "FALSE":
		return
	case "not", "new", "await":
		if p.dialect != rlang && p.cursor.peekToken().kind == wordToken && !p.cursor.isAt(word) {
			p.parseIdentifier(c)
			return
		}
	case "lambda", "function":
		if p.dialect == python && word == "lambda" || p.dialect == rlang && word == "function" {
			c.value = p.parseLambda()
			return
		}
	case "if":
		if p.dialect != python && p.cursor.peekToken().char == '(' {
			c.value = p.parseConditional()
			return
		}
	}
	if isClient(word) {
		p.out.emitStep(step{op: opAccess, kind: Client, value: newLiteral(word)})
	}
	c.value.form, c.value.text, c.root = variable, word, word
}

// lambdaLabel is the text of the opaque expression for an anonymous function whose body is the last emitted step.
const lambdaLabel = "function"

// parseLambda parses an anonymous function as an opLoop over unknown values, so that its
// parameters shadow outer variables.
func (p *parser) parseLambda() expr {
	s := step{op: opLoop, block: &block{}}
	if p.dialect == rlang {
		s.params = p.parseParameters()
	} else {
		for p.cursor.isInStatement() && !p.cursor.acceptToken(":") {
			s.params = append(s.params, expr{form: variable, text: p.cursor.consumeToken()})
		}
	}
	mark := len(p.out.steps)
	p.parseExpr()
	p.out.wrapSteps(mark, s)
	if len(p.out.steps) == mark {
		return expr{}
	}
	return expr{text: lambdaLabel}
}

// parseConditional parses the "if (c) a else b" of Scala and R.
func (p *parser) parseConditional() expr {
	p.parseBracketedExpr(nil, false)
	var values []expr
	for more := true; more; more = len(values) == 1 && p.cursor.acceptToken("else") {
		mark := len(p.out.steps)
		values = append(values, p.parseBlock(0))
		p.out.wrapSteps(mark, step{op: opBranch})
	}
	return newList(values)
}

// isAtArrowFunction reports whether the current token, a bracket, is followed by "x =>".
func (p *parser) isAtArrowFunction() bool {
	return p.cursor.peekTokenAhead(1).kind == wordToken && p.cursor.getText(p.cursor.peekTokenAhead(2)) == "=>"
}

// buildArrowLoop returns an opLoop that binds the arrow function's parameter to each of items.
func (p *parser) buildArrowLoop(items expr) step {
	parameter := expr{form: variable, text: p.cursor.getText(p.cursor.peekTokenAhead(1))}
	return step{op: opLoop, value: items, block: newBlock(parameter)}
}

// parseClosure parses a { block }, which may be "{ x => … }" applied to each of items.
func (p *parser) parseClosure(items expr) expr {
	s := step{op: opBranch}
	if p.isAtArrowFunction() {
		s = p.buildArrowLoop(items)
	}
	mark := len(p.out.steps)
	last := p.parseBraces()
	p.out.wrapSteps(mark, s)
	return last
}

// applyMember updates c for the member access .name. chainText is the source text of the chain through name.
func (p *parser) applyMember(c *chain, name, chainText string) {
	switch name {
	case "read", "readStream":
		c.access = Read
	case "write", "writeStream":
		c.access, c.format = Write, ""
	case "stripMargin":
		c.value = newExpr(method, name, c.value)
		return
	case "toDF":
		p.calls.emitHandleAccess(c, Read)
	}
	if isPipelineModule(c.receiver) && p.cursor.peekToken().startsLine &&
		p.cursor.text[p.cursor.peekTokenBehind(4).start] == '@' {
		p.calls.matchDecorator(name, nil)
	}
	if isClient(name) {
		p.out.emitStep(step{op: opAccess, kind: Client, value: newLiteral(name)})
	}
	t := p.cursor.peekToken()
	switch {
	case t.char == '(' || t.char == '{' && p.dialect == scala: // a method call: c.value remains the receiver
	case name == "trim" || name == "toString" || name == "par":
	case c.value.form != variable:
		c.value = expr{text: name}
	case len(chainText) == len(c.value.text)+1+len(name) && p.dialect != rlang:
		c.value.text = chainText
	case len(c.value.text) < maxFieldBytes:
		c.value.text += "." + name
	}
}

// parseSubscript parses x["key"] as x.key.
func (p *parser) parseSubscript(c *chain) {
	items := p.parseBracketedExpr(nil, false)
	if p.dialect == rlang && len(items) == 1 && items[0].form == list { // unwrap R's double subscript x[["key"]]
		items = items[0].args
	}
	switch {
	case p.dialect == scala: // Scala's square brackets contain type arguments
	case c.value.form == variable && len(items) == 1 && items[0].form == literal && len(c.value.text) < maxFieldBytes:
		c.value.text += "." + items[0].text
	case c.value.form == variable:
		c.value = expr{text: c.value.text}
	default:
		c.value = expr{}
	}
}

func (p *parser) parseCall(c *chain, name string, piped []expr) {
	if p.dialect == scala && p.isAtArrowFunction() { // the argument is a lambda, as in xs.foreach(x => …)
		s := p.buildArrowLoop(c.value)
		mark := len(p.out.steps)
		p.parseBracketedExpr(nil, true)
		p.out.wrapSteps(mark, s)
		c.value, c.called = expr{}, true
		return
	}
	suppressed := p.suppressText
	p.suppressText = suppressesTextArguments(name)
	args := p.parseBracketedExpr(piped, true)
	p.suppressText = suppressed
	base := len(p.stack)
	p.stack = p.stack[:base+len(args)] // prevent nested parsing from overwriting args
	c.value = p.calls.recognizeCall(c, name, args)
	p.stack, c.called = p.stack[:base], true
}

// parseBracketedExpr parses the items between a pair of brackets.
// The result aliases p.stack and is valid until the next parse call.
func (p *parser) parseBracketedExpr(piped []expr, keywords bool) []expr {
	p.cursor.consumeToken()
	p.cursor.bracketDepth++
	base := len(p.stack)
	p.stack = append(p.stack, piped...)
	for p.cursor.isInStatement() && ascii.ComputeDepthDelta(p.cursor.peekToken().char) >= 0 {
		item := p.parseItem(keywords)
		p.stack = append(p.stack, item)
		if p.cursor.peekToken().char == ',' {
			p.cursor.pos++
		}
	}
	p.cursor.consumeToken()
	p.cursor.bracketDepth--
	items := p.stack[base:]
	p.stack = p.stack[:base]
	return items
}

// parseItem parses one argument or list item, up to the next comma or closing bracket.
func (p *parser) parseItem(keywords bool) expr {
	keyword := ""
	if keywords && p.cursor.peekTokenAhead(1).char == '=' && p.cursor.peekToken().kind == wordToken {
		keyword = p.cursor.consumeToken()
		p.cursor.consumeToken()
	}
	after := p.cursor.peekTokenAhead(1).char
	if after == ',' || after == ')' || after == ']' { // this is the fast path for a single-token item
		kind := p.cursor.peekToken().kind
		if kind == wordToken || kind == numberToken || kind == stringToken {
			var c chain
			p.parsePrimary(&c)
			p.emitStringStep(&c.value)
			p.out.emitNamedSecret(keyword, &c.value)
			return attachKeyword(keyword, c.value)
		}
	}
	mark := len(p.out.steps)
	e := p.parseExpr()
	if p.dialect == python && p.cursor.acceptToken(":") {
		e = p.buildEntry(e, p.parseExpr())
	}
	for !p.isAtItemEnd() {
		start := p.cursor.pos
		if p.dialect == python && p.cursor.acceptToken("for") { // the item is a comprehension
			p.out.wrapSteps(mark, p.parseLoopHeader())
		} else {
			p.parseExpr()
			if p.cursor.pos == start {
				p.cursor.consumeToken()
			}
		}
		e = expr{}
	}
	p.out.emitNamedSecret(keyword, &e)
	return attachKeyword(keyword, e)
}

func (p *parser) isAtItemEnd() bool {
	t := p.cursor.peekToken()
	return t.kind == endToken || t.char == ',' || ascii.ComputeDepthDelta(t.char) < 0
}

func attachKeyword(keyword string, e expr) expr {
	if keyword != "" {
		return newExpr(pair, keyword, e)
	}
	return e
}
