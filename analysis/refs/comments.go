package refs

import (
	"strings"

	"nbscout/analysis/ascii"
	"nbscout/notebook"
)

// FindComments returns the byte ranges of the comments in text, in order, including Python docstrings and an
// entire Markdown cell. It returns nil if lang has no lexer.
func FindComments(lang, text string) [][2]int {
	if d, ok := lookupDialect(lang); ok {
		l := newLexer(d, text)
		return collectCommentRanges(l.nextToken)
	}
	switch lang {
	case notebook.SQL:
		l := newSQLLexer(text)
		return collectCommentRanges(l.nextToken)
	case notebook.Markdown:
		return [][2]int{{0, len(text)}}
	case notebook.Shell, notebook.Pip:
		return findLineComments(text, "#")
	case notebook.Run, notebook.FS:
		return findLineComments(text, "#", "//", "-- ")
	case "csharp", "java", "javascript", "kotlin", "kql":
		return FindComments(notebook.Scala, text)
	}
	return nil
}

func collectCommentRanges(next func() token) (ranges [][2]int) {
	for t := next(); t.kind != endToken; t = next() {
		if t.kind == commentToken {
			ranges = append(ranges, [2]int{int(t.start), int(t.end)})
		}
	}
	return ranges
}

// findLineComments returns the ranges of the line comments in text.
// As in a shell, a marker must start a word outside quotes.
func findLineComments(text string, markers ...string) (ranges [][2]int) {
	for i := 0; i < len(text); i++ {
		if ascii.IsQuote(text[i]) {
			i += max(measureDelimitedText(text[i:], text[i])-1, 0)
			continue
		}
		if i > 0 && !ascii.IsSpace(text[i-1]) {
			continue
		}
		for _, marker := range markers {
			if strings.HasPrefix(text[i:], marker) {
				end := findLineEnd(text, i)
				ranges = append(ranges, [2]int{i, end})
				i = end
				break
			}
		}
	}
	return ranges
}
