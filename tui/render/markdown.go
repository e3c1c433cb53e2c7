package render

import (
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"charm.land/glamour/v2"
	glamouransi "charm.land/glamour/v2/ansi"
	"github.com/charmbracelet/x/ansi"

	"nbscout/notebook"
)

// Glamour takes milliseconds per kB, cannot be interrupted, and wraps the text again at every level
// of nesting. Markdown beyond these limits is shown as source.
const (
	maxMarkdownBytes = 32 << 10
	maxMarkdownDepth = 12
	minMarkdownWidth = 10
)

var (
	characterReference = newLazyRegexp(`&#?\w+;?`)
	unspacedHeading    = newLazyRegexp(`^( {0,3}#{1,6})([^#\s])`)
	imageTag           = newLazyRegexp(`(?i)<img\b(?:[^>]*?\balt=["']([^"'<>]+))?[^>]*>`)
	layoutTags         = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer("<br>", " ", "<br/>", " ", "<br />", " ",
			"<li>", "<li>• ", "</td>", "</td>  ", "</th>", "</th>  ")
	})
	deepNesting = sync.OnceValue(func() *regexp.Regexp {
		const blockMarker = `(?:[ \t]*(?:>|[-*+:][ \t]|\d+[.)][ \t]))`
		return regexp.MustCompile(`(?m)^` + blockMarker + `{` + strconv.Itoa(maxMarkdownDepth+1) + `}`)
	})
)

// newLazyRegexp defers compiling pattern to its first use, to reduce start-up time.
func newLazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// RenderMarkdown renders a Markdown cell as one unwrapped line per paragraph or list item; see WrapMarkdown. Only
// tables are fitted to width. It is too slow for the event loop. If the cell exceeds a limit or renders as empty, ok is
// false and the caller should show its source.
func (t *Theme) RenderMarkdown(text string, width int) (lines []Line, ok bool) {
	_, text = notebook.SplitMagic(text)
	if len(text) > maxMarkdownBytes || width < minMarkdownWidth || deepNesting().MatchString(text) {
		return nil, false
	}
	// Glamour's wrapping breaks only at spaces, which Japanese lacks, and has no hanging indent.
	text = prepareMarkdown(text)
	lines = renderWithGlamour(text, 0)
	isWideTableRule := func(l Line) bool { return l.Width() > width && strings.Contains(l.PlainText(), "─┼─") }
	if slices.ContainsFunc(lines, isWideTableRule) {
		lines = renderWithGlamour(text, width)
	}
	return lines, len(lines) > 0
}

// renderWithGlamour renders text, wrapped at width unless that is 0. It returns nil if glamour fails or panics.
func renderWithGlamour(text string, width int) []Line {
	renderer, err := glamour.NewTermRenderer(glamour.WithStyles(newMarkdownStyles()), glamour.WithWordWrap(width),
		glamour.WithHyperlinkMode(glamouransi.HyperlinkModeInline), glamour.WithInlineTableLinks(true))
	if err != nil {
		return nil
	}
	return parseGlamourOutput(callRenderer(renderer.Render, text))
}

// parseGlamourOutput is a variable so that a test can make it panic.
var parseGlamourOutput = func(output string) []Line { return trimBlankSpace(parseStyledText(output)) }

// callRenderer returns render(text), or "" if that fails or panics. The render function must not call into this
// package, so that the recover cannot mask a panic here.
func callRenderer(render func(string) (string, error), text string) string {
	defer func() { _ = recover() }()
	output, err := render(text)
	if err != nil {
		return ""
	}
	return output
}

// prepareMarkdown sanitizes text, and applies the non-standard rules of notebook editors: a common indent is
// removed, and "#Title" is a heading.
func prepareMarkdown(text string) string {
	// Glamour would decode "&#27;" into an ESC character.
	text = characterReference().ReplaceAllStringFunc(SanitizeText(text), func(ref string) string {
		decoded := html.UnescapeString(ref)
		if SanitizeText(decoded) != decoded {
			return SanitizeText(decoded)
		}
		return ref
	})
	lines := strings.Split(strings.TrimLeft(text, " \t"), "\n")
	indent := len(text)
	for _, line := range lines {
		rest := strings.TrimLeft(line, " ")
		if rest != "" {
			indent = min(indent, len(line)-len(rest))
		}
	}
	fenced := false
	for i, line := range lines {
		line = line[min(indent, len(line)):]
		trimmed := strings.TrimSpace(line)
		switch {
		case strings.Count(trimmed, "```") == 1 && trimmed[0] == '`':
			fenced = !fenced
		case !fenced && strings.HasPrefix(trimmed, "<"):
			line = trimmed // indented HTML is not a code block
		case !fenced && strings.HasPrefix(trimmed, "#"):
			line = unspacedHeading().ReplaceAllString(line, "$1 $2")
		}
		if !fenced && strings.Contains(line, "<") && !strings.Contains(line, "`") {
			line = convertHTMLToText(line)
		}
		lines[i] = line
	}
	return strings.Join(lines, "\n")
}

// convertHTMLToText replaces the image and layout tags that glamour would discard with plain text.
func convertHTMLToText(line string) string {
	line = imageTag().ReplaceAllString(layoutTags().Replace(line), "[image: $1]")
	return strings.ReplaceAll(line, "[image: ]", "[image]")
}

func newMarkdownStyles() glamouransi.StyleConfig {
	type (
		text  = glamouransi.StylePrimitive
		block = glamouransi.StyleBlock
	)
	on := new(true)
	codeBlock := block{StylePrimitive: text{Color: new("6")}, Margin: new(uint(2))}
	return glamouransi.StyleConfig{
		BlockQuote:            block{Indent: new(uint(1)), IndentToken: new("│ ")},
		List:                  glamouransi.StyleList{LevelIndent: 2},
		Heading:               block{StylePrimitive: text{BlockSuffix: "\n", Color: new("4"), Bold: on}},
		Strikethrough:         text{CrossedOut: on},
		Emph:                  text{Italic: on},
		Strong:                text{Bold: on},
		HorizontalRule:        text{Format: "\n────────\n"},
		Item:                  text{BlockPrefix: "• "},
		Enumeration:           text{BlockPrefix: ". "},
		Task:                  glamouransi.StyleTask{Ticked: "[x] ", Unticked: "[ ] "},
		LinkText:              text{Underline: on},
		Link:                  text{Underline: on},
		Image:                 text{Format: `{{""}}`},
		ImageText:             text{Format: "[image: {{.text}}]"},
		Code:                  block{StylePrimitive: text{Color: new("6")}},
		CodeBlock:             glamouransi.StyleCodeBlock{StyleBlock: codeBlock},
		HTMLBlock:             block{StylePrimitive: text{BlockPrefix: "\n", BlockSuffix: "\n"}},
		DefinitionDescription: text{BlockPrefix: "\n  "},
	}
}

// parseStyledText converts glamour's output to lines. It keeps the sanitized text and the styles that newMarkdownStyles
// uses, and discards every other escape sequence.
func parseStyledText(out string) []Line {
	var lines []Line
	var style Style
	for row := range strings.SplitSeq(out, "\n") {
		var line Line
		for row != "" {
			text, _, _ := strings.Cut(row, "\x1b")
			if text != "" {
				line, row = append(line, Span{SanitizeLine(text), style}), row[len(text):]
				continue
			}
			seq, _, n, _ := ansi.DecodeSequence(row, ansi.NormalState, nil)
			if params, ok := strings.CutPrefix(seq, "\x1b["); ok && strings.HasSuffix(params, "m") {
				style = applySGR(style, params[:len(params)-1])
			}
			row = row[max(n, 1):]
		}
		lines = append(lines, line)
	}
	return lines
}

func applySGR(style Style, params string) Style {
	for p := range strings.SplitSeq(params, ";") {
		switch p {
		case "", "0":
			style = Style{}
		case "1", "3", "4", "9":
			style.Attr |= 1 << strings.Index(attrCodes, p)
		case "34":
			style.FG = Blue
		case "36":
			style.FG = Cyan
		}
	}
	return style
}

// trimBlankSpace removes trailing spaces and leading and trailing blank lines, and merges consecutive blank lines.
func trimBlankSpace(lines []Line) []Line {
	var out []Line
	hasPendingBlank := false
	for _, line := range lines {
		line, _ = line.Split(Width(strings.TrimRight(line.PlainText(), " ")))
		if len(line) == 0 {
			hasPendingBlank = len(out) > 0
			continue
		}
		if hasPendingBlank {
			out, hasPendingBlank = append(out, nil), false
		}
		out = append(out, line)
	}
	return out
}

// MarkRenderedText applies the match style to the ranges that find returns for lines, the rendering of source. It
// returns false if a match in source is not visible, as in a link URL; the caller should then show source.
func (t *Theme) MarkRenderedText(lines []Line, source string, find func(text string) [][2]int) ([]Line, bool) {
	rows := make([]string, len(lines))
	for i, line := range lines {
		rows[i] = line.PlainText()
	}
	text := strings.Join(rows, "\n")
	marks := find(text)
	visible := map[string]bool{}
	for _, m := range marks {
		visible[normalizeMatch(text[m[0]:m[1]])] = true
	}
	isHidden := func(m [2]int) bool { return !visible[normalizeMatch(source[m[0]:m[1]])] }
	if slices.ContainsFunc(find(source), isHidden) {
		return nil, false
	}
	out := make([]Line, len(lines))
	pos := 0
	for i, line := range lines {
		out[i], marks = applyMarks(line, pos, marks, t.Match)
		pos += len(rows[i]) + 1
	}
	return out, true
}

func normalizeMatch(s string) string { return strings.ToLower(strings.Join(strings.Fields(s), " ")) }
