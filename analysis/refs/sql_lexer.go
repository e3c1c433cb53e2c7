package refs

import (
	"strings"

	"nbscout/analysis/ascii"
	"nbscout/notebook"
)

// A sqlLexer splits SQL into tokens. A whole dotted name is one word, with its quoted parts and its variables:
// `my db`.${prefix}_orders.
type sqlLexer struct {
	text string
	pos  int
}

func newSQLLexer(text string) sqlLexer {
	_, rest := notebook.SplitMagic(text)
	return sqlLexer{text: text, pos: len(text) - len(rest)}
}

func (l *sqlLexer) nextToken() token {
	s, i := l.text, l.pos
	var t token
	for ; i < len(s) && (s[i] == ' ' || s[i]-'\t' < 5); i++ {
		t.startsLine = t.startsLine || s[i] == '\n'
	}
	t.start = int32(i)
	c, after := ascii.PeekByte(s, i), ascii.PeekByte(s, i+1)
	switch {
	case i == len(s):
	case c == '-' && after == '-':
		t.kind, i = commentToken, findLineEnd(s, i)
	case c == '/' && after == '*':
		t.kind, i = commentToken, findBlockCommentEnd(s, i)
	case ascii.IsQuote(c):
		t.kind, i = stringToken, findStringEnd(s, i+1, s[i:i+1], true, false, true)
	case c == '$' && after == '$': // $$ delimits a function body in another language
		t.kind, i = stringToken, findStringEnd(s, i+2, "$$", true, false, true)
	default:
		n := measureSQLWord(s[i:])
		if n > 0 {
			t.kind, i = wordToken, i+n
		} else {
			t.kind, t.char, i = punctToken, c, i+1
		}
	}
	l.pos, t.end = i, int32(i)
	return t
}

func measureSQLWord(s string) int {
	i := 0
	for i < len(s) {
		n := 0
		c := s[i]
		switch {
		case ascii.IsWord(c), c == '.' && i > 0,
			c == '$' && (ascii.IsWord(ascii.PeekByte(s, i+1)) || ascii.PeekByte(s, i+1) == '{'):
			n = 1
		case c == '{':
			n = measureBraces(s[i:])
		case c == placeholderStart:
			n = strings.IndexByte(s[i:], placeholderEnd) + 1
		case c == '`', c == '"' && i > 0 && s[i-1] == '.':
			n = measureDelimitedText(s[i:], c)
		// T-SQL delimits identifiers with square brackets.
		case c == '[' && (i == 0 || s[i-1] == '.') && !ascii.IsQuote(ascii.PeekByte(s, i+1)):
			n = measureDelimitedText(s[i:], ']')
		}
		if n == 0 {
			break
		}
		i += n
	}
	return i
}

// maxQuotedName is the maximum length in bytes of a quoted name or path.
const maxQuotedName = 2048

// measureDelimitedText returns the length of s through the first closer after s[0], or 0 if the line contains no
// closer.
func measureDelimitedText(s string, closer byte) int {
	for i := 1; i < min(len(s), maxQuotedName) && s[i] != '\n'; i++ {
		if s[i] == closer {
			return i + 1
		}
	}
	return 0
}

// A placeholder is a substring that is unknown until run time.
// It is encoded as placeholderStart, a label, placeholderEnd.
const (
	placeholderStart = '\x01'
	placeholderEnd   = '\x02'
)
