package refs

// A tokenCursor is a position in the tokens of a Python, Scala or R cell.
type tokenCursor struct {
	text         string
	tokens       []token // the tokens without comments; the last is an endToken
	pos          int
	bracketDepth int // the number of open brackets in the enclosing block; if positive, a newline is white space
}

// reset tokenizes text, reusing the token buffer, and moves to the first token.
func (c *tokenCursor) reset(d dialect, text string) {
	*c = tokenCursor{text: text, tokens: c.tokens[:0]}
	l := newLexer(d, text) // l is declared outside the loop header to avoid a copy per iteration
	for {
		c.tokens = append(c.tokens, token{})
		t := &c.tokens[len(c.tokens)-1]
		l.readToken(t)
		switch t.kind {
		case commentToken:
			c.tokens = c.tokens[:len(c.tokens)-1]
		case endToken:
			return
		}
	}
}

// peekTokenBehind returns the token n positions before the current one, or the first token.
func (c *tokenCursor) peekTokenBehind(n int) *token { return &c.tokens[max(c.pos-n, 0)] }

func (c *tokenCursor) peekToken() *token { return &c.tokens[c.pos] }

func (c *tokenCursor) peekTokenAhead(n int) *token { return &c.tokens[min(c.pos+n, len(c.tokens)-1)] }

func (c *tokenCursor) getText(t *token) string { return c.text[t.start:t.end] }

func (c *tokenCursor) isAt(s string) bool { return c.getText(c.peekToken()) == s }

// consumeToken returns the text of the current token and advances, except at the endToken.
func (c *tokenCursor) consumeToken() string {
	s := c.getText(c.peekToken())
	c.pos = min(c.pos+1, len(c.tokens)-1)
	return s
}

func (c *tokenCursor) acceptToken(s string) bool {
	if !c.isAt(s) {
		return false
	}
	c.pos++
	return true
}

// isInStatement reports whether the current token belongs to the statement being parsed.
func (c *tokenCursor) isInStatement() bool {
	t := c.peekToken()
	return t.kind != endToken && (!t.startsLine || c.bracketDepth > 0)
}

// skipTokensUntil advances to the token stop outside brackets, or to the end of the statement.
func (c *tokenCursor) skipTokensUntil(stop string) {
	for depth := 0; c.peekToken().kind != endToken && (depth > 0 || c.isInStatement() && !c.isAt(stop)); c.consumeToken() {
		switch c.peekToken().char {
		case '{':
			if depth == 0 && stop == "=" {
				return
			}
			depth++
		case '(', '[':
			depth++
		case ')', ']', '}':
			depth--
			if depth < 0 {
				return
			}
		}
	}
}
