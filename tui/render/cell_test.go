package render

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"nbscout/notebook"
)

// joinTextWithStyle returns the text of the spans that have the given style, separated by "|".
func joinTextWithStyle(lines []Line, style Style) string {
	var texts []string
	for _, span := range JoinLines(lines...) {
		if span.Style == style {
			texts = append(texts, span.Text)
		}
	}
	return strings.Join(texts, "|")
}

func joinPlainText(lines []Line) string {
	rows := make([]string, len(lines))
	for i, line := range lines {
		rows[i] = line.PlainText()
	}
	return strings.Join(rows, "\n")
}

func newWordMatcher(word string) func(string) [][2]int {
	pattern := regexp.MustCompile("(?i)" + regexp.QuoteMeta(word))
	return func(text string) (spans [][2]int) {
		for _, m := range pattern.FindAllStringIndex(text, -1) {
			spans = append(spans, [2]int(m))
		}
		return spans
	}
}

func TestCodeHighlightsKeywordsPerLanguage(t *testing.T) {
	theme := NewTheme(true)
	for _, tc := range []struct{ lang, text, keywords string }{
		{"sql", "%sql\nSELECT '売上' FROM t -- from", "SELECT|FROM"},
		{"sql", "merge into t when matched", "merge|into|when|matched"},
		{"python", "s = '\\\\'\r\nimport os", "import"},
		{"scala", "import a.b", "import"},
		{"r", "if (x) y", "if"},
		{"unheard-of", "import os", ""},
	} {
		got := joinTextWithStyle(theme.HighlightCode(t.Context(), tc.text, tc.lang, nil), theme.syntax[keywordClass])
		if got != tc.keywords {
			t.Errorf("HighlightCode(lang %s, text %q) keywords = %q, want %q", tc.lang, tc.text, got, tc.keywords)
		}
	}
}

func TestMatchesAreMarkedAcrossTokensAndLines(t *testing.T) {
	theme := NewTheme(true)
	const text = "\tMERGE\nINTO 注文 t"
	got := joinTextWithStyle(theme.HighlightCode(t.Context(), text, "sql", newWordMatcher("ge\ninto 注")(text)),
		theme.Match)
	if got != "GE|INTO| 注" {
		t.Errorf("marked text = %q, want GE|INTO| 注", got)
	}
}

func TestLexStopsAtOversizedLine(t *testing.T) {
	theme := NewTheme(true)
	text := strings.Repeat("x = 1\n", 10) + strings.Repeat("y", 2*maxLexLine) + "\nimport os"
	syntax := TokenizeCode(t.Context(), text, "python")
	end := syntax[len(syntax)-1].end
	if end != 60 {
		t.Errorf("TokenizeCode end offset = %d, want 60, the start of the oversized line", end)
	}
	if actual := joinPlainText(theme.RenderLines(text, syntax, nil, Style{})); actual != text {
		t.Errorf("RenderLines plain text = %q, want %q", actual, text)
	}
}

func TestMarkdownRendersOrFallsBackToSource(t *testing.T) {
	theme := NewTheme(true)
	for text, want := range map[string]string{
		"%md # Title\nSome **bold** text":                                "Title\n\nSome bold text",
		"%md\n    ##Tight\n    - one\n    - two":                         "Tight\n\n• one\n• two",
		"%md-sandbox\n<div>\n\n    <b>Note</b>\n</div>":                  "Note",
		"%md See [the docs](https://example.com/x).":                     "See the docs.",
		"%md\n```\n#comment\n```":                                        "  #comment",
		"%md &#27;[8m `&#x1b;[2J` &lt;":                                  "␛[8m ␛[2J <",
		"%md <div><img src='x.png' alt='Logo' width=3><img src=y></div>": "[image: Logo][image]",
		"%md `<br>`\n\nthree<br>four":                                    "<br>\n\nthree four",
		"%md <!-- nothing -->":                                           "",
		"%md " + strings.Repeat("> ", 50) + "deep":                       "",
		"%md " + strings.Repeat("long ", maxMarkdownBytes/4):             "",
	} {
		lines, ok := theme.RenderMarkdown(text, 40)
		if joinPlainText(lines) != want || ok != (want != "") {
			t.Errorf("RenderMarkdown(%.60q) = %q, %t; want %q, %t", text, joinPlainText(lines), ok, want, want != "")
		}
	}
}

func TestFlowWrapsMarkdownWithHangingIndent(t *testing.T) {
	theme := NewTheme(true)
	for text, want := range map[string]string{
		"- one two three four five\n  - six seven eight nine": "• one two three four\n  five\n  • six seven eight\n    nine",
		"10. one two three four five":                         "10. one two three\n    four five",
		"> one two three four five":                           "│ one two three four\n│ five",
		"- SQLとPythonを使用し、表を作成します。":                           "• SQLとPythonを使用\n  し、表を作成しま\n  す。",
		"- " + strings.Repeat("x", 25):                        "• xxxxxxxxxxxxxxxxxx\n  xxxxxxx",
	} {
		got := joinPlainText(theme.RenderCell(t.Context(), &notebook.Cell{Lang: notebook.Markdown, Text: text}, 20))
		if got != want {
			t.Errorf("RenderCell(%q) =\n%s\nwant\n%s", text, got, want)
		}
	}
	table, _ := theme.RenderMarkdown("|a|b|\n|-|-|\n|one two three four|five six seven|", 20)
	rows := WrapMarkdown(table, 20)
	if len(rows) != len(table) || !strings.Contains(joinPlainText(rows), "seven") {
		t.Errorf("WrapMarkdown(table, 20) returned %d rows, want %d that contain \"seven\":\n%s",
			len(rows), len(table), joinPlainText(rows))
	}
}

func TestMarkRenderedRejectsHiddenMatch(t *testing.T) {
	theme := NewTheme(true)
	const source = "Load **Orders** from [here](https://lake.example.com)"
	lines, _ := theme.RenderMarkdown(source, 40)
	marked, ok := theme.MarkRenderedText(lines, source, newWordMatcher("orders"))
	if !ok || joinTextWithStyle(marked, theme.Match) != "Orders" {
		t.Errorf("MarkRendered marked %q, ok = %v; want Orders, true", joinTextWithStyle(marked, theme.Match), ok)
	}
	if _, ok := theme.MarkRenderedText(lines, source, newWordMatcher("lake")); ok {
		t.Error("MarkRendered returned true for a match in a link URL, want false")
	}
}

// FuzzCellToScreen checks that the output for any cell contains only printable text and this package's SGR sequences.
func FuzzCellToScreen(f *testing.F) {
	for _, seed := range []string{
		"\x1b]52;c;eA==\a\x1b[2J", "&#27;[8m &amp;#27;]0;x&#7; `&#x9b;`",
		"<div>&amp;#27;[2J &amp;amp;#x202e;</div>",
		"[a](http://x/\x1b\\) ![b](c)", "| a | 日本 |\n|---|---|\n| \t | \u202e |",
		"%sql \"\\\\\\\xff\r\n", "> - 1. ```\n\x00",
	} {
		f.Add(seed, "a", uint8(30))
	}
	ownStyle := regexp.MustCompile(`\x1b\[0(;[123479]|;3[1-6])*m`)
	theme := NewTheme(true)
	f.Fuzz(func(t *testing.T, text, word string, width uint8) {
		find := newWordMatcher(strings.ToValidUTF8(word, ""))
		lines, _ := theme.RenderMarkdown(text, int(width))
		marked, _ := theme.MarkRenderedText(lines, text, find)
		lang := []string{notebook.Python, notebook.SQL, notebook.Scala, notebook.R, notebook.Shell}[width%5]
		code := theme.HighlightCode(t.Context(), text, lang, find(text))
		want := strings.ReplaceAll(SanitizeText(text), "\t", tab)
		if joinPlainText(code) != want {
			t.Fatalf("HighlightCode plain text = %q, want %q", joinPlainText(code), want)
		}
		for _, line := range slices.Concat(WrapMarkdown(lines, int(width)), WrapMarkdown(marked, int(width)), code) {
			visible := ownStyle.ReplaceAllString(line.FitToWidth(int(width)).String(), "")
			unsafe := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
			if strings.ContainsFunc(visible, unsafe) || !utf8.ValidString(visible) || Width(visible) != int(width) {
				t.Fatalf("row = %q, want valid UTF-8 of width %d without control characters", visible, width)
			}
		}
	})
}
