package render

import (
	"context"
	"runtime"
	"strings"
	"time"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"

	"nbscout/notebook"
)

// Lexer throughput is a few hundred kB/s, and much lower if a rule backtracks, so text size, line length and duration
// are limited. Text beyond a limit is not highlighted.
const (
	maxLexBytes = 64 << 10
	maxLexLine  = 2000 // the maximum line length in bytes; a longer line is assumed to be data
	maxLexTime  = time.Second
)

// A class is a token category. Each has a style in the theme.
type class uint8

const (
	plainClass class = iota
	keywordClass
	stringClass
	numberClass
	functionClass
	commentClass
	magicClass
	classCount
)

// Syntax stores the token classes of one text. It is independent of theme, width and query, so it can be cached.
// The zero value highlights nothing.
type Syntax []token

type token struct {
	end   int32 // the token's end offset in bytes; it starts at the previous token's end
	class class
}

// TokenizeCode tokenizes text in the language lang. It is too slow for the event loop. If ctx is cancelled, it returns
// the tokens found so far.
func TokenizeCode(ctx context.Context, text, lang string) (syntax Syntax) {
	end := 0
	magic, rest := notebook.SplitMagic(text)
	if magic != "" {
		end = len(text) - len(rest)
		syntax = append(syntax, token{int32(end), magicClass})
	}
	lexer := findLexer(lang)
	if lexer == nil {
		return syntax
	}
	// Converting CRLF to LF would shift every offset.
	tokens, err := lexer.Tokenise(prepareLexerInput(text[end:]), chroma.WithEnsureLF(false))
	if err != nil {
		return syntax
	}
	deadline := time.Now().Add(maxLexTime)
	// Chroma panics when a rule times out; the remaining text then stays plain. Runtime errors are propagated.
	defer func() {
		if runtimeErr, ok := recover().(runtime.Error); ok {
			panic(runtimeErr)
		}
	}()
	for t := range tokens {
		if ctx.Err() != nil || time.Now().After(deadline) {
			break
		}
		end = min(end+len(t.Value), len(text))
		if lang == notebook.SQL && t.Type == chroma.Name && isSparkKeyword(t.Value) {
			t.Type = chroma.Keyword
		}
		c, last := classifyToken(t.Type), len(syntax)-1
		if last >= 0 && syntax[last].class == c {
			syntax[last].end = int32(end)
		} else {
			syntax = append(syntax, token{int32(end), c})
		}
	}
	return syntax
}

// prepareLexerInput returns the prefix of text that is within the limits, converted to ASCII of the same length,
// because chroma decodes runes and would expand invalid bytes.
func prepareLexerInput(text string) string {
	b := make([]byte, 0, min(len(text), maxLexBytes))
	for line := range strings.Lines(text) {
		if len(line) > maxLexLine || len(b)+len(line) > maxLexBytes {
			break
		}
		b = append(b, line...)
	}
	for i, c := range b {
		// An escaped backslash does not affect token boundaries, and a run of them makes string rules backtrack.
		if c == '\\' && i+1 < len(b) && b[i+1] == '\\' {
			b[i], b[i+1] = '_', '_'
		} else if c >= 0x80 {
			b[i] = '_'
		}
	}
	return string(b)
}

// findLexer returns the lexer for lang, or nil. The supported languages are enumerated, because chroma takes
// milliseconds to reject an unknown name.
func findLexer(lang string) chroma.Lexer {
	switch lang {
	case notebook.Python, notebook.Scala, notebook.SQL, notebook.R,
		"csharp", "java", "kotlin", "groovy", "julia", "javascript", "json", "yaml", "html", "powershell":
		return lexers.Get(lang)
	case notebook.Shell, notebook.FS, notebook.Pip:
		return lexers.Get("bash")
	}
	return nil
}

// isSparkKeyword reports whether word is a Spark SQL keyword that chroma's lexer lacks. Keywords that are common
// column names are omitted.
func isSparkKeyword(word string) bool {
	switch strings.ToUpper(word) {
	case "MERGE", "MATCHED", "OPTIMIZE", "ZORDER", "OVERWRITE", "PARTITION", "PARTITIONED",
		"TBLPROPERTIES", "REFRESH",
		"STREAMING", "MATERIALIZED", "OVER", "QUALIFY", "PIVOT", "UNPIVOT", "RLIKE", "RETAIN", "USE":
		return true
	}
	return false
}

func classifyToken(t chroma.TokenType) class {
	switch {
	case t.InCategory(chroma.Comment):
		return commentClass
	case t.InSubCategory(chroma.LiteralString):
		return stringClass
	case t.InSubCategory(chroma.LiteralNumber), t == chroma.KeywordConstant:
		return numberClass
	case t.InCategory(chroma.Keyword), t == chroma.OperatorWord:
		return keywordClass
	case t == chroma.NameFunction, t == chroma.NameClass, t == chroma.NameDecorator, t == chroma.NameBuiltin:
		return functionClass
	}
	return plainClass
}

// HighlightCode returns text as highlighted lines, with the query's matches marked. It calls TokenizeCode, which is
// slow.
func (t *Theme) HighlightCode(ctx context.Context, text, lang string, matches [][2]int) []Line {
	return t.RenderLines(text, TokenizeCode(ctx, text, lang), matches, t.Match)
}

// RenderLines returns one Line per line of text, highlighted by syntax, which may be nil. It applies the style mark to
// marks, which are ascending byte ranges of text. It takes time linear in the length of text.
func (t *Theme) RenderLines(text string, syntax Syntax, marks [][2]int, mark Style) []Line {
	lines := make([]Line, 0, strings.Count(text, "\n")+1)
	start := 0
	for raw := range strings.SplitSeq(text, "\n") {
		var line Line
		for pos, stop := start, start+len(raw); pos < stop; {
			for len(syntax) > 0 && int(syntax[0].end) <= pos {
				syntax = syntax[1:]
			}
			end, style := stop, Style{}
			if len(syntax) > 0 {
				end, style = min(end, int(syntax[0].end)), t.syntax[syntax[0].class]
			}
			var marked bool
			marks, end, marked = clipToMark(marks, pos, end)
			if marked {
				style = style.Merge(mark)
			}
			line, pos = append(line, Span{SanitizeLine(text[pos:end]), style}), end
		}
		lines, start = append(lines, line), start+len(raw)+1
	}
	return lines
}

// clipToMark drops the marks that end at or before pos, and shortens [pos, end) so that it is entirely inside or
// outside a mark.
func clipToMark(marks [][2]int, pos, end int) (rest [][2]int, newEnd int, marked bool) {
	for len(marks) > 0 && (marks[0][1] <= pos || marks[0][0] >= marks[0][1]) {
		marks = marks[1:]
	}
	switch {
	case len(marks) == 0:
		return nil, end, false
	case marks[0][0] <= pos:
		return marks, min(end, marks[0][1]), true
	}
	return marks, min(end, marks[0][0]), false
}

// MarkRanges returns text as one line in style s, with the style mark applied to marks, as in Theme.RenderLines.
func (s Style) MarkRanges(text string, marks [][2]int, mark Style) Line {
	line, _ := applyMarks(Line{{text, s}}, 0, marks, mark)
	return line
}

// applyMarks applies the style mark to the parts of l within marks. The line starts at byte offset pos of the text
// that marks index. It also returns the marks that may extend beyond l.
func applyMarks(l Line, pos int, marks [][2]int, mark Style) (Line, [][2]int) {
	var out Line
	for _, s := range l {
		for start, stop := pos, pos+len(s.Text); pos < stop; {
			rest, end, marked := clipToMark(marks, pos, stop)
			style := s.Style
			if marked {
				style = style.Merge(mark)
			}
			out = append(out, Span{SanitizeLine(s.Text[pos-start : end-start]), style})
			pos, marks = end, rest
		}
	}
	return out, marks
}
