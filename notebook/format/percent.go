package format

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"
	"sync"

	"nbscout/notebook"
)

// readPercent parses a Jupytext, VS Code or Spyder script whose cells are delimited by "# %%" lines. It returns false
// if text has no such line.
func readPercent(nb *notebook.Notebook, s *readBuffers, text []byte) bool {
	if !bytes.Contains(text, []byte("%%")) {
		return false
	}
	nb.Platform, nb.Format = notebook.Jupyter, "percent"
	comment := getCommentPrefix(nb.Lang)
	front, text := cutFrontMatter(skipPreamble(text), comment+" ")
	addFrontMatter(nb, s.uncommentLines(front, comment))
	var marker, quote string
	found := false
	start, end := 0, 0
	flush := func() {
		body := text[start:end]
		if found || len(trimBlankLines(body)) > 0 {
			addCell(nb, parsePercentCell(s, nb.Lang, marker, body))
		}
	}
	for line := range bytes.Lines(text) {
		if next, ok := parsePercentMarker(line, comment); ok && quote == "" {
			flush()
			if !hasCellCapacity(nb) {
				break
			}
			marker, found, start = next, true, end+len(line)
		} else if nb.Lang == notebook.Python || nb.Lang == notebook.Scala {
			quote = findOpenQuote(line, comment, quote)
		}
		end += len(line)
	}
	flush()
	return found
}

// skipPreamble returns text without the shebang and encoding lines that precede the header.
func skipPreamble(text []byte) []byte {
	for hasPrefix(text, "#!") || hasPrefix(text, "# -*- coding") {
		_, text = cutLine(text)
	}
	return text
}

// parsePercentMarker returns the text after "# %%" in line. It returns false if a letter follows directly, since that
// is a commented magic.
func parsePercentMarker(line []byte, comment string) (string, bool) {
	line = bytes.TrimLeft(line, " \t")
	if !hasPrefix(line, comment) {
		return "", false
	}
	rest, ok := bytes.CutPrefix(bytes.TrimPrefix(line[len(comment):], []byte(" ")), []byte("%%"))
	if !ok {
		return "", false
	}
	subcell := bytes.TrimLeft(rest, "%")
	if len(subcell) > 0 && subcell[0] == ' ' && len(rest)-len(subcell) < 3 {
		rest = subcell // Spyder nests cells by adding percent signs
	}
	return string(bytes.TrimSpace(rest)), len(rest) == 0 || rest[0] <= ' '
}

// findOpenQuote returns the triple quote that is open after line. quote is the one that is open before it.
func findOpenQuote(line []byte, comment, quote string) string {
	for i := 0; i < len(line); i++ {
		rest := line[i:]
		switch {
		case quote != "" && rest[0] == '\\':
			i++
		case quote != "":
			if hasPrefix(rest, quote) {
				i, quote = i+len(quote)-1, ""
			}
		case hasPrefix(rest, comment):
			return ""
		case hasPrefix(rest, `"""`), hasPrefix(rest, `'''`):
			i, quote = i+2, string(rest[:3])
		case rest[0] == '"' || rest[0] == '\'':
			quote = string(rest[:1])
		}
	}
	if len(quote) == 1 {
		return ""
	}
	return quote
}

var getOptionsStartRegexp = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|\s)([\w.@/-]+=|\.[A-Za-z]\w*(\s|$)|\{")`)
})

// parsePercentCell builds a cell from marker and body. The marker has an optional title, bracketed cell type and
// options.
func parsePercentCell(s *readBuffers, lang, marker string, body []byte) notebook.Cell {
	comment, title := getCommentPrefix(lang), marker
	var options cellOptions
	optionsSpan := getOptionsStartRegexp().FindStringIndex(marker)
	if optionsSpan != nil {
		title, options = marker[:optionsSpan[0]], parseOptions(marker[optionsSpan[0]:])
	}
	var c notebook.Cell
	for _, kind := range [...]string{notebook.Markdown, "md", rawLang} {
		if before, after, ok := strings.Cut(title, "["+kind+"]"); ok {
			title, c.Lang = before+after, normalizeLang(kind)
		}
	}
	inner, quoted := cutTripleQuotes(body)
	cellLang := cmp.Or(normalizeLang(options.language), lang)
	switch {
	case c.Lang != "" && quoted:
		c.Text = normalizeCellText(inner, c.Lang)
	case c.Lang != "":
		c.Text = normalizeCellText(s.uncommentLines(body, comment), c.Lang)
	case cellLang != lang || options.disabled || options.raw: // Jupytext comments out cells that the script must not run
		c = options.buildCell(cellLang, s.uncommentLines(body, comment))
	default:
		c = options.buildCell(lang, s.uncommentMagics(body, lang))
	}
	c.Title = strings.TrimSpace(title)
	return c
}

func cutTripleQuotes(body []byte) ([]byte, bool) {
	body = bytes.TrimLeft(bytes.TrimSpace(body), "rR")
	for _, quote := range [...]string{`"""`, `'''`} {
		if hasPrefix(body, quote) {
			return bytes.CutSuffix(body[len(quote):], []byte(quote))
		}
	}
	return nil, false
}
