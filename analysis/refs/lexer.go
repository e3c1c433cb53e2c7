package refs

import (
	"slices"
	"strings"

	"nbscout/analysis/ascii"
	"nbscout/notebook"
)

// A dialect is one of the three languages that share a tokenizer and a parser.
type dialect uint8

const (
	python dialect = iota
	scala
	rlang
	dialectCount // the number of dialects
)

func lookupDialect(lang string) (dialect, bool) {
	switch lang {
	case notebook.Python:
		return python, true
	case notebook.Scala:
		return scala, true
	case notebook.R:
		return rlang, true
	}
	return 0, false
}

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	numberToken
	stringToken // a string literal, including its prefix and quotes
	punctToken  // a bracket, separator or operator
	magicToken  // a whole IPython line such as "!ls" or "%run x"
	commentToken
)

// A token contains no pointer, so the garbage collector does not scan token buffers.
type token struct {
	kind       tokenKind
	char       byte   // the punctuation character, if the token is one byte long
	startsLine bool   // the token is the first on a line that is not a backslash continuation
	indent     uint16 // the token's column, if startsLine is true
	start, end int32
}

// A lexer splits Python, Scala or R into tokens. It never fails, because cells often have incomplete syntax.
type lexer struct {
	text        string
	dialect     dialect
	pos         int
	depth       int // the number of open brackets
	lineStart   int
	atLineStart bool
}

func newLexer(d dialect, text string) lexer {
	magic, rest := notebook.SplitMagic(text)
	if magic == "%run" {
		rest = text
	}
	pos := len(text) - len(rest)
	return lexer{text: text, dialect: d, pos: pos, lineStart: pos, atLineStart: true}
}

func (l *lexer) nextToken() (t token) {
	l.readToken(&t)
	return t
}

// readToken writes the next token to *t, which must be zero. Returning a copy would cause a store-forwarding stall.
func (l *lexer) readToken(t *token) {
	l.skipSpace()
	t.startsLine, t.start = l.atLineStart, int32(l.pos)
	if l.atLineStart {
		t.indent = uint16(min(l.pos-l.lineStart, 1<<16-1))
	}
	if l.pos < len(l.text) {
		t.kind = l.scanToken()
	} else {
		t.startsLine, t.indent = true, 0
	}
	t.end = int32(l.pos)
	if t.kind == punctToken && t.end-t.start == 1 {
		t.char = l.text[t.start]
	}
	l.atLineStart = l.atLineStart && t.kind == commentToken
}

func (l *lexer) skipSpace() {
	s, i := l.text, l.pos
	for ; i < len(s); i++ {
		c := s[i]
		switch {
		case c == '\n':
			l.atLineStart, l.lineStart = true, i+1
		case c == '\\' && ascii.PeekByte(s, i+1) == '\n':
			i++
		case c > ' ':
			l.pos = i
			return
		}
	}
	l.pos = i
}

// scanToken advances past the token at l.pos and returns its kind.
func (l *lexer) scanToken() tokenKind {
	s, i := l.text, l.pos
	c := s[i]
	if l.atLineStart && l.depth == 0 && l.dialect == python && isCommandLine(s[i:]) {
		for l.pos = findLineEnd(s, i); l.pos < len(s) && s[l.pos-1] == '\\'; {
			l.pos = findLineEnd(s, l.pos+1)
		}
		return magicToken
	}
	if ascii.IsWord(c) || c == '.' && l.dialect == rlang && ascii.IsLetter(ascii.PeekByte(s, i+1)) {
		return l.scanWord()
	}
	after := ascii.PeekByte(s, i+1)
	switch {
	case c == ',' || c == '.':
		l.pos++
		return punctToken
	case c == '"' || c == '\'':
		return l.scanString(i)
	case c == '#' && l.dialect != scala, c == '/' && after == '/' && l.dialect == scala:
		l.pos = findLineEnd(s, i)
		return commentToken
	case c == '/' && after == '*' && l.dialect == scala:
		l.pos = findBlockCommentEnd(s, i)
		return commentToken
	case c == '`', c == '%' && l.dialect == rlang: // c opens a quoted name or an operator such as %>%
		n := strings.IndexAny(s[i+1:], s[i:i+1]+"\n")
		if n >= 0 && s[i+1+n] == c {
			l.pos = i + n + 2
			if c == '`' {
				return wordToken
			}
			return punctToken
		}
	case c == '(' || c == '[' || c == '{':
		l.depth, l.pos = l.depth+1, i+1
		return punctToken
	case c == ')' || c == ']' || c == '}':
		l.depth, l.pos = max(l.depth-1, 0), i+1
		return punctToken
	}
	l.pos += measureOperator(s[i:])
	return punctToken
}

// isCommandLine reports whether s starts with an IPython command: a magic, a shell escape, or an alias such
// as "ls /dbfs". The argument of %time is Python code.
func isCommandLine(s string) bool {
	switch s[0] {
	case '!':
		return true
	case '%':
		return !strings.HasPrefix(s, "%time")
	}
	n := ascii.CountPrefix(s[:min(len(s), len("mkdir"))], ascii.IsLetter)
	if ascii.PeekByte(s, n) != ' ' || ascii.PeekByte(s, n+1) != '/' && ascii.PeekByte(s, n+1) != '-' ||
		!ascii.IsLetter(ascii.PeekByte(s, n+2)) {
		return false
	}
	return slices.Contains([]string{"ls", "cd", "cp", "mv", "rm", "cat", "mkdir"}, s[:n])
}

func measureOperator(s string) int {
	if strings.HasPrefix(s, "<<-") {
		return 3
	}
	if len(s) > 1 {
		switch s[:2] {
		case "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "<-", "->", "=>", "::", "|>", "**", ":=":
			return 2
		}
	}
	return 1
}

func (l *lexer) scanWord() tokenKind {
	s, start := l.text, l.pos
	number := ascii.IsDigit(s[start])
	dots := l.dialect == rlang || number
	i := start + 1
	for i < len(s) && (ascii.IsWord(s[i]) || dots && s[i] == '.') {
		i++
	}
	l.pos = i
	if number {
		return numberToken
	}
	c := ascii.PeekByte(s, i)
	if c == '"' && l.dialect == scala ||
		(c == '"' || c == '\'') && i-start <= 2 && strings.Trim(s[start:i], "rRfFbBuU") == "" {
		return l.scanString(start)
	}
	return wordToken
}

// scanString advances past the string whose prefix is at offset start and whose opening quote is at l.pos.
func (l *lexer) scanString(start int) tokenKind {
	s, i := l.text, l.pos
	if l.dialect == scala && s[i] == '\'' { // the quote starts a character or symbol literal
		switch {
		case ascii.PeekByte(s, i+1) == '\\' && ascii.PeekByte(s, i+3) == '\'':
			l.pos += 4
		case ascii.PeekByte(s, i+2) == '\'':
			l.pos += 3
		default:
			l.pos++
		}
		return numberToken
	}
	if l.dialect == rlang && i > start {
		_, n := scanRawString(s[i:])
		if n > 0 {
			l.pos += n
			return stringToken
		}
	}
	quote := findOpeningQuote(l.dialect, s[i:])
	escapes := l.dialect != scala || len(quote) == 1
	code := l.dialect == scala && i > start
	l.pos = findStringEnd(s, i+len(quote), quote, escapes, code, len(quote) == 3 || l.dialect == rlang)
	if l.dialect == python && len(quote) == 3 && l.atLineStart && l.depth == 0 {
		// A string statement is a docstring or commented-out code.
		rest := strings.TrimSpace(s[l.pos:findLineEnd(s, l.pos)])
		if rest == "" || rest[0] == '#' {
			return commentToken
		}
	}
	return stringToken
}

// scanRawString scans s, the text after the r of R's r"(…)" or r"--[…]--". n is the
// literal's length, or 0 if s is not a raw string.
func scanRawString(s string) (body string, n int) {
	open := 1 + ascii.CountPrefix(s[1:min(len(s), maxFieldBytes)], func(c byte) bool { return c == '-' })
	bracket := strings.IndexByte("([{", ascii.PeekByte(s, open))
	if bracket < 0 {
		return "", 0
	}
	body, rest, _ := strings.Cut(s[open+1:], ")]}"[bracket:bracket+1]+s[1:open]+s[:1])
	return body, len(s) - len(rest)
}

func findOpeningQuote(d dialect, s string) string {
	if d != rlang && len(s) >= 3 && s[1] == s[0] && s[2] == s[0] {
		return s[:3]
	}
	return s[:1]
}

// findStringEnd returns the offset after the closing quote.
// If code is true, a quote inside ${…} does not close the string.
func findStringEnd(s string, i int, quote string, escapes, code, multiline bool) int {
	for q := quote[0]; i < len(s); i++ {
		c := s[i]
		switch {
		case c == q && strings.HasPrefix(s[i:], quote):
			i += len(quote)
			for !escapes && ascii.PeekByte(s, i) == q { // in Scala's """a"""", the extra quote is part of the string
				i++
			}
			return i
		case c == '\\' && escapes:
			i++
		case c == '\n' && !multiline:
			return i
		case c == '$' && code && ascii.PeekByte(s, i+1) == '{':
			i += max(measureBraces(s[i+1:]), 1)
		}
	}
	return len(s)
}

// maxFieldBytes bounds the search for a template field's closing brace, which keeps the lexers linear.
const maxFieldBytes = 256

// measureBraces returns the length of the {…} that starts s, or 0 if it is not closed on its line.
func measureBraces(s string) int {
	depth := 0
	for i := 0; i < min(len(s), maxFieldBytes) && s[i] != '\n'; i++ {
		switch s[i] {
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

// findBlockCommentEnd returns the end of the comment at s[i:]. Such comments nest in Scala and in Spark SQL.
func findBlockCommentEnd(s string, i int) int {
	for depth := 0; i+1 < len(s); i++ {
		switch {
		// A nested comment must follow white space, which excludes a glob such as "/mnt/*".
		case s[i] == '/' && s[i+1] == '*' && (depth == 0 || s[i-1] <= ' '):
			depth++
			i++
		case s[i] == '*' && s[i+1] == '/':
			i++
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(s)
}

func findLineEnd(s string, i int) int {
	n := strings.IndexByte(s[i:], '\n')
	if n >= 0 {
		return i + n
	}
	return len(s)
}
