package refs

import (
	"slices"
	"strings"
	"sync"

	"nbscout/analysis/ascii"
)

// maxNesting bounds the recursion depth for brackets and blocks. Deeper code is parsed without nesting.
const maxNesting = 100

// A parser converts Python, Scala or R to steps. This file parses statements; parse_expression.go parses expressions.
type parser struct {
	dialect      dialect
	cursor       tokenCursor
	calls        callRecognizer
	out          stepBuffer
	stack        []expr // the arguments of the calls being parsed
	nestingDepth int
	suppressText bool       // emit no opText: the strings are messages, or the enclosing call handles them
	class        string     // the class whose body is being parsed
	outer        outerNames // the notebook-level variables of the function being parsed
	builders     []builder  // the variables that store a Spark reader or writer
	lastBuilder  builder    // the last operand, if it was a reader or writer
}

// outerNames lists the notebook-level variables that a function declares global, and those that it assigns.
type outerNames struct {
	inFunction         bool
	declared, assigned []string
}

// A builder is a variable that stores a Spark reader or writer whose path is supplied by a later call.
type builder struct {
	name   string
	access Access
	format string
}

var parserPool = sync.Pool{New: func() any { return new(parser) }}

func newParser(d dialect, text string) *parser {
	p := parserPool.Get().(*parser)
	*p = parser{dialect: d, cursor: p.cursor, out: stepBuffer{dialect: d, steps: p.out.steps[:0]}, stack: p.stack[:0]}
	p.cursor.reset(d, text)
	p.calls = callRecognizer{dialect: d, out: &p.out}
	return p
}

func (p *parser) release() { parserPool.Put(p) }

func parseCode(d dialect, text string) []step {
	p := newParser(d, text)
	defer p.release()
	for p.cursor.peekToken().kind != endToken {
		p.parseStatement()
	}
	return slices.Clone(p.out.steps)
}

// parseStatement consumes at least one token. It returns the value of an expression statement.
func (p *parser) parseStatement() (value expr) {
	start, t := p.cursor.pos, p.cursor.peekToken()
	p.nestingDepth++
	switch {
	case p.nestingDepth > maxNesting:
	case t.kind == magicToken:
		p.out.steps = append(p.out.steps, parseMagicLine(p.cursor.consumeToken())...)
	case t.kind == wordToken && p.parseKeywordStatement(t):
	default:
		value = p.parseAssignment()
	}
	p.nestingDepth--
	if p.cursor.pos == start {
		p.cursor.consumeToken()
	}
	return value
}

func (p *parser) parseKeywordStatement(t *token) bool {
	word := p.cursor.getText(t)
	switch word {
	case "import", "from":
		if p.dialect == rlang || word == "from" && p.dialect != python {
			return false
		}
		p.cursor.consumeToken()
		p.cursor.skipTokensUntil(";")
	case "def":
		p.cursor.consumeToken()
		p.parseFunction(p.cursor.consumeToken(), t.indent)
	case "return":
		p.cursor.consumeToken()
		if p.cursor.isInStatement() {
			p.out.emitStep(step{op: opReturn, value: p.parseExpr()})
		}
	case "global":
		if p.dialect != python || !p.outer.inFunction {
			return false
		}
		p.cursor.consumeToken()
		for more := true; more && p.cursor.isInStatement(); more = p.cursor.acceptToken(",") {
			p.outer.declared = append(p.outer.declared[max(len(p.outer.declared)-maxLocals, 0):], p.cursor.consumeToken())
		}
	case "raise", "throw", "assert":
		p.cursor.consumeToken()
		p.parseMessage()
	case "val", "var":
		if p.dialect != scala {
			return false
		}
		p.cursor.consumeToken()
		p.parseAssignment()
	case "object":
		if p.dialect != scala {
			return false
		}
		p.cursor.consumeToken()
		p.parseScalaObject()
	case "for":
		p.cursor.consumeToken()
		p.parseLoop(t.indent)
	case "class", "if", "elif", "else", "while", "try", "except", "finally", "with":
		if p.dialect != python {
			return false
		}
		p.cursor.consumeToken()
		p.parsePythonCompound(word, t.indent)
	default:
		return false
	}
	return true
}

// parseMessage parses an expression whose strings are messages, so it emits no opText for them.
func (p *parser) parseMessage() {
	suppressed := p.suppressText
	p.suppressText = true
	p.parseExpr()
	p.suppressText = suppressed
}

// parseAssignment parses an expression and, if an assignment operator follows, the assigned value.
func (p *parser) parseAssignment() expr {
	target := p.parseExpr()
	if target.form == variable && p.cursor.peekToken().char == ',' && p.dialect == python {
		target = p.parseTuple(target)
	}
	// Skip the type annotation.
	if target.form == variable && p.cursor.peekToken().char == ':' && p.dialect != rlang {
		p.cursor.skipTokensUntil("=")
	}
	if !p.cursor.isInStatement() {
		return target
	}
	op := p.cursor.getText(p.cursor.peekToken())
	switch op {
	case "=", "<-", "<<-", "+=":
		indent := p.cursor.peekToken().indent
		p.cursor.consumeToken()
		if p.dialect == rlang && p.cursor.acceptToken("function") {
			p.parseFunction(target.text, indent)
			return expr{}
		}
		suppressed := p.suppressText
		p.suppressText = suppressed || isMessageName(target.text)
		value := p.parseExpr()
		p.suppressText = suppressed
		if p.dialect == python && p.cursor.peekToken().char == ',' {
			value = p.parseTuple(value)
		}
		if op == "+=" {
			value = newExpr(concat, "", target, value)
			if value.args[1].isString() {
				p.out.emitStep(step{op: opText, value: value})
			}
		}
		if op == "<<-" && p.outer.inFunction && target.form == variable {
			p.outer.assigned = append(p.outer.assigned, target.text)
		}
		p.emitAssignment(target, value)
		p.trackBuilder(target.text)
		return expr{}
	case "->":
		if p.dialect == rlang {
			p.cursor.consumeToken()
			p.emitAssignment(p.parseExpr(), target)
		}
	}
	return target
}

// trackBuilder records whether the last assignment stored a Spark reader or writer in the variable name.
func (p *parser) trackBuilder(name string) {
	p.builders = slices.DeleteFunc(p.builders, func(b builder) bool { return b.name == name })
	if p.lastBuilder.access != Unknown && len(p.builders) < maxAlternatives {
		p.builders = append(p.builders, builder{name, p.lastBuilder.access, p.lastBuilder.format})
	}
}

// isMessageName reports whether name denotes a message variable, whose text is never treated as SQL or a path.
func isMessageName(name string) bool {
	return strings.HasSuffix(name, "essage") || strings.HasSuffix(name, "msg") || strings.HasSuffix(name, "Msg")
}

func (p *parser) parseTuple(first expr) expr {
	items := []expr{first}
	for p.cursor.acceptToken(",") && p.cursor.isInStatement() {
		items = append(items, p.parseExpr())
	}
	return expr{form: list, args: items}
}

func (p *parser) emitAssignment(target, value expr) {
	switch target.form {
	case variable:
		if slices.Contains(p.outer.declared, target.text) {
			p.outer.assigned = append(p.outer.assigned, target.text)
		}
		p.out.emitStep(step{op: opAssign, name: target.text, value: value})
	case list:
		for i, t := range target.args {
			var v expr
			if value.form == list && len(value.args) == len(target.args) {
				v = value.args[i]
			}
			p.emitAssignment(t, v)
		}
	}
}

// parseBlock parses the body of a statement that began at column indent, and returns its last value.
func (p *parser) parseBlock(indent uint16) (last expr) {
	if p.dialect != python {
		if p.cursor.peekToken().char == '{' {
			return p.parseBraces()
		}
		return p.parseStatement()
	}
	for t := p.cursor.peekToken(); t.kind != endToken && (!t.startsLine || t.indent > indent); t = p.cursor.peekToken() {
		p.parseStatement()
	}
	return expr{}
}

// parseBraces parses a { block } of Scala or R.
func (p *parser) parseBraces() (last expr) {
	p.cursor.consumeToken()
	brackets, suppressed := p.cursor.bracketDepth, p.suppressText
	p.cursor.bracketDepth, p.suppressText = 0, false
	last = p.parseUntilBrace()
	p.cursor.acceptToken("}")
	p.cursor.bracketDepth, p.suppressText = brackets, suppressed
	return last
}

func (p *parser) parseUntilBrace() (last expr) {
	for t := p.cursor.peekToken(); t.kind != endToken && t.char != '}'; t = p.cursor.peekToken() {
		last = p.parseStatement()
	}
	return last
}

func (p *parser) parsePythonCompound(keyword string, indent uint16) {
	class := p.class
	if keyword == "class" {
		p.class = p.cursor.consumeToken()
	}
	for p.cursor.isInStatement() && p.cursor.peekToken().char != ':' {
		start := p.cursor.pos
		if p.cursor.acceptToken("as") {
			p.emitAssignment(p.parseExpr(), expr{})
			continue
		}
		p.parseExpr()
		if p.cursor.pos == start {
			p.cursor.consumeToken()
		}
	}
	mark := len(p.out.steps)
	p.parseBlock(indent)
	if keyword == "class" {
		p.out.qualifyMembers(mark, p.class)
	}
	p.class = class
	if keyword != "class" && keyword != "with" && keyword != "finally" {
		p.out.wrapSteps(mark, step{op: opBranch})
	}
}

// parseScalaObject parses a Scala object declaration, starting at its name.
func (p *parser) parseScalaObject() {
	name := p.cursor.consumeToken()
	p.cursor.skipTokensUntil("=")
	if p.cursor.peekToken().char == '{' {
		mark := len(p.out.steps)
		p.parseBraces()
		p.out.qualifyMembers(mark, name)
	}
}

// parseLoop parses "for x in xs:", "for (x <- xs)" or "for (x in xs)", and its body.
func (p *parser) parseLoop(indent uint16) {
	bracketed := p.dialect != python && (p.cursor.acceptToken("(") || p.cursor.acceptToken("{"))
	if bracketed {
		p.cursor.bracketDepth++
	}
	s := p.parseLoopHeader()
	if bracketed {
		p.cursor.skipTokensUntil(")")
		p.cursor.consumeToken()
		p.cursor.acceptToken("yield")
		p.cursor.bracketDepth--
	}
	mark := len(p.out.steps)
	p.parseBlock(indent)
	p.out.wrapSteps(mark, s)
}

func (p *parser) parseLoopHeader() step {
	s := step{op: opLoop, block: &block{}}
	for p.cursor.isInStatement() && p.cursor.peekToken().char != ':' && !p.cursor.acceptToken("in") &&
		!p.cursor.acceptToken("<-") {
		if p.cursor.peekToken().kind == wordToken {
			s.params = append(s.params, expr{form: variable, text: p.cursor.getText(p.cursor.peekToken())})
		}
		p.cursor.consumeToken()
	}
	s.value = p.parseBinary()
	return s
}

// parseFunction parses a function definition, starting at its parameters.
// A method is registered as ".name", and a constructor under its class name.
func (p *parser) parseFunction(name string, indent uint16) {
	p.calls.flushDecorator(name)
	s := step{op: opDefine, name: name, block: newBlock(p.parseParameters()...)}
	if len(s.params) > 0 && p.dialect == python && (s.params[0].text == "self" || s.params[0].text == "cls") {
		s.name, s.params = "."+name, s.params[1:]
	} else if p.class != "" {
		s.name = "." + name
	}
	if name == "__init__" && p.class != "" {
		s.name, s.isConstructor = p.class, true
	}
	switch p.dialect {
	case python:
		p.cursor.skipTokensUntil(":")
	case scala:
		p.cursor.skipTokensUntil("=")
		if !p.cursor.acceptToken("=") && p.cursor.peekToken().char != '{' {
			return // an abstract method has no body
		}
	}
	mark, class, outer := len(p.out.steps), p.class, p.outer
	p.class, p.outer = "", outerNames{inFunction: true}
	last := p.parseBlock(indent)
	if last.form != opaque {
		p.out.emitStep(step{op: opReturn, value: last})
	}
	p.out.wrapSteps(mark, s)
	for _, name := range p.outer.assigned {
		p.out.emitStep(step{op: opVolatile, name: name})
	}
	p.class, p.outer = class, outer
}

// parseParameters parses a parameter list such as (a, b: T = default).
func (p *parser) parseParameters() (params []expr) {
	if p.cursor.acceptToken("[") {
		p.cursor.skipTokensUntil("]")
		p.cursor.consumeToken()
	}
	if !p.cursor.acceptToken("(") {
		return nil
	}
	p.cursor.bracketDepth++
	for depth, expectName := 0, true; p.cursor.isInStatement() && (depth > 0 || !p.cursor.acceptToken(")")); {
		t := p.cursor.peekToken()
		switch {
		case t.kind == wordToken && expectName:
			params = append(params, expr{form: variable, text: p.cursor.consumeToken()})
			expectName = false
		case t.char == '=' && depth == 0 && len(params) > 0:
			p.cursor.consumeToken()
			last := &params[len(params)-1]
			*last = newExpr(pair, last.text, p.parseExpr())
		default:
			expectName = expectName || t.char == ',' && depth == 0
			depth += ascii.ComputeDepthDelta(t.char)
			p.cursor.consumeToken()
		}
	}
	p.cursor.bracketDepth--
	return params
}
