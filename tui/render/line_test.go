package render

import (
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"nbscout/notebook"
)

func TestCleanEscapesControlCharacters(t *testing.T) {
	for text, want := range map[string]string{
		"plain 日本語":          "plain 日本語",
		"\x1b]52;c;eA==\a":   "␛]52;c;eA==␇",
		"a\tb\r\n\x7f":       "a    b␍␊␡",
		"\u009b2J\u202eevil": "<U+009B>2J<U+202E>evil",
		"\x9b\xff":           "\ufffd\ufffd",
	} {
		got := SanitizeLine(text)
		if got != want {
			t.Errorf("SanitizeLine(%q) = %q, want %q", text, got, want)
		}
	}
	got, want := SanitizeText("a\n\tb\x1b"), "a\n\tb␛"
	if got != want {
		t.Errorf("SanitizeText result = %q, want %q", got, want)
	}
}

func TestLineStringEmitsSGRSequences(t *testing.T) {
	line := Style{FG: Red, Attr: Bold}.RenderText("a").Add(Style{}, "b").Add(Style{FG: Cyan}, "c")
	got, want := line.String(), "\x1b[0;1;31ma\x1b[0mb\x1b[0;36mc\x1b[0m"
	if got != want {
		t.Errorf("Line.String() = %q, want %q", got, want)
	}
}

func TestTrimFitsLinesAndAddressesToWidth(t *testing.T) {
	theme := NewTheme(true)
	line := theme.Plain.RenderText("売上").Add(theme.Strong, "/orders")
	const pathSuffix = "@example.com/projects/2024/q3/etl/orders"
	formatAddress := func(path string, width int) string {
		return theme.RenderAddress(notebook.Address{Source: "prod", Path: path}, width).PlainText()
	}
	for got, want := range map[string]string{
		line.FitToWidth(4).PlainText():                                     "売… ",
		line.FitToWidth(12).PlainText():                                    "売上/orders ",
		line.TrimLeft(9).PlainText():                                       "…/orders",
		line.TrimLeft(10).PlainText():                                      "…上/orders",
		AlignLeftRight(line, theme.Plain.RenderText("×6"), 10).PlainText(): "売上/o… ×6",
		formatAddress("/Shared/etl/orders", 17):                            "prod:…/etl/orders",
		formatAddress("/Users/ann"+pathSuffix, 44):                         "prod:/Users/ann@example.…/2024/q3/etl/orders",
		formatAddress("/Users/bob"+pathSuffix, 24):                         "prod:/Users/bob@…/orders",
	} {
		if got != want {
			t.Errorf("truncated or padded line = %q, want %q", got, want)
		}
	}
}

func TestWrapBreaksAfterPunctuation(t *testing.T) {
	got := joinPlainText(Style{}.RenderText("df.groupBy(day).agg(countDistinct(id))").WrapToWidth(24))
	const want = "df.groupBy(day).agg(\ncountDistinct(id))"
	if got != want {
		t.Errorf("WrapToWidth(24) = %q, want %q", got, want)
	}
}

// TestLineWidthsMatchANSIPackage uses the ansi package, with which Bubble Tea measures text, as the reference.
func TestLineWidthsMatchANSIPackage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var line Line
		spanText := rapid.StringOf(rapid.RuneFrom([]rune("a 日ｱ😀\u0301\t\x1b")))
		for i, text := range rapid.SliceOf(spanText).Draw(t, "spans") {
			line = line.Add(Style{FG: Color(i % 3)}, text)
		}
		width := rapid.IntRange(0, 30).Draw(t, "width")
		measure := func(l Line) int { return ansi.StringWidthWc(l.String()) }
		if line.Width() != measure(line) || measure(line.FitToWidth(width)) != width ||
			measure(line.TrimLeft(width)) > width {
			t.Fatalf("line %q, width %d: widths of Width, FitToWidth, TrimLeft = %d, %d, %d; want %d, %d, at most %d",
				line.PlainText(), width, line.Width(), measure(line.FitToWidth(width)), measure(line.TrimLeft(width)),
				measure(line), width, width)
		}
		var joined strings.Builder
		for _, row := range line.WrapToWidth(width) {
			if measure(row) > max(width, 2) {
				t.Fatalf("WrapToWidth(%d) row %q has width %d, want at most %d",
					width, row.PlainText(), measure(row), max(width, 2))
			}
			joined.WriteString(row.PlainText())
		}
		if joined.String() != line.PlainText() {
			t.Fatalf("concatenated rows of WrapToWidth(%d) = %q, want %q", width, joined.String(), line.PlainText())
		}
	})
}

func TestFormatAgeAndFormatCount(t *testing.T) {
	now := time.Date(2025, 6, 1, 12, 0, 0, 0, time.Local)
	for got, want := range map[string]string{
		FormatAge(time.Time{}, now):              "",
		FormatAge(now.Add(-12*time.Minute), now): "12m ago",
		FormatAge(now.AddDate(0, 0, -3), now):    "3d ago",
		FormatAge(now.AddDate(-1, 0, 0), now):    "2024-06-01",
		FormatCount(1, "copy"):                   "1 copy",
		FormatCount(1234567, "copy"):             "1,234,567 copies",
		FormatCount(2, "key"):                    "2 keys",
		FormatCount(0, "match"):                  "0 matches",
	} {
		if got != want {
			t.Errorf("FormatAge or FormatCount result = %q, want %q", got, want)
		}
	}
}
