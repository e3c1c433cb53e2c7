package render

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

const ellipsis = "…"

// A Span is a run of text in one style. Its control characters have been escaped by SanitizeLine.
type Span struct {
	Text  string
	Style Style
}

// A Line is one row of styled text. Its methods never modify the receiver, so lines can be cached
// and shared. Widths are in display cells.
type Line []Span

// JoinLines concatenates parts.
func JoinLines(parts ...Line) Line { return slices.Concat(parts...) }

// RepeatSpace returns a blank line of the given width.
func RepeatSpace(width int) Line { return Style{}.Repeat(" ", width) }

// Repeat returns n copies of text in this style, or an empty line if n is not positive.
func (s Style) Repeat(text string, n int) Line { return s.RenderText(strings.Repeat(text, max(n, 0))) }

// Add returns l followed by text in style, with the control characters of text escaped.
func (l Line) Add(style Style, text string) Line {
	if text == "" {
		return l
	}
	return append(slices.Clip(l), Span{SanitizeLine(text), style})
}

// ApplyStyle returns l with top applied to the style of every span; see Style.Merge.
func (l Line) ApplyStyle(top Style) Line {
	out := make(Line, len(l))
	for i, s := range l {
		out[i] = Span{s.Text, s.Style.Merge(top)}
	}
	return out
}

// PlainText returns the text without its styles.
func (l Line) PlainText() string {
	var b strings.Builder
	for _, s := range l {
		b.WriteString(s.Text)
	}
	return b.String()
}

// String returns the text with the escape sequences for its styles, ending in the plain style.
func (l Line) String() string { return string(l.AppendTo(nil)) }

// AppendTo appends the result of String to b.
func (l Line) AppendTo(b []byte) []byte {
	var current Style
	for _, s := range l {
		if s.Style != current {
			current = s.Style
			b = current.appendSGR(b)
		}
		b = append(b, SanitizeLine(s.Text)...) // a Span literal may bypass sanitization
	}
	if current != (Style{}) {
		b = Style{}.appendSGR(b)
	}
	return b
}

// Width returns the display width of l, in cells.
func (l Line) Width() int {
	width := 0
	for _, s := range l {
		width += Width(s.Text)
	}
	return width
}

// Width returns the display width of s, which must be sanitized. It measures by code point, as tmux does.
func Width(s string) int {
	_, width := measurePrefix(s, len(s)*2)
	return width
}

// measurePrefix returns the size in bytes and the width of the longest prefix of s that fits in limit cells.
func measurePrefix(s string, limit int) (size, width int) {
	for size < len(s) {
		n, w := 1, 1
		if s[size] >= utf8.RuneSelf {
			_, n = utf8.DecodeRuneInString(s[size:])
			w = ansi.StringWidthWc(s[size : size+n])
		}
		if width+w > limit {
			break
		}
		size, width = size+n, width+w
	}
	return size, width
}

// Split splits l after at most width cells. A wide character that would exceed width becomes the first character of
// rest.
func (l Line) Split(width int) (head, rest Line) {
	for i, s := range l {
		size, w := measurePrefix(s.Text, width)
		if size < len(s.Text) {
			return l[:i].Add(s.Style, s.Text[:size]), JoinLines(Line{{s.Text[size:], s.Style}}, l[i+1:])
		}
		width -= w
	}
	return l, nil
}

// splitAtByte splits l after size bytes of its text.
func (l Line) splitAtByte(size int) (head, rest Line) {
	for i, s := range l {
		if size < len(s.Text) {
			return l[:i].Add(s.Style, s.Text[:size]), JoinLines(Line{{s.Text[size:], s.Style}}, l[i+1:])
		}
		size -= len(s.Text)
	}
	return l, nil
}

// TrimToWidth truncates l to width cells, ending in an ellipsis if it was wider.
func (l Line) TrimToWidth(width int) Line {
	if width <= 0 {
		return nil
	}
	_, rest := l.Split(width)
	if rest == nil {
		return l
	}
	head, _ := l.Split(width - 1)
	return head.Add(Style{Attr: Faint}, ellipsis)
}

// TrimLeft is like TrimToWidth, but truncates the start of l.
func (l Line) TrimLeft(width int) Line {
	excessWidth := l.Width() - width
	if excessWidth <= 0 {
		return l
	}
	if width <= 0 {
		return nil
	}
	head, rest := l.Split(excessWidth + 1)
	if head.Width() <= excessWidth {
		_, rest = l.Split(excessWidth + 2)
	}
	return JoinLines(Style{Attr: Faint}.RenderText(ellipsis), rest)
}

// FitToWidth truncates l, or pads it with spaces, to exactly width cells.
func (l Line) FitToWidth(width int) Line {
	l = l.TrimToWidth(width)
	return JoinLines(l, RepeatSpace(width-l.Width()))
}

// WrapToWidth breaks l into rows of at most width cells, after a space or punctuation if one is in the last third of
// the row. It keeps all text, and returns one empty row for an empty line.
func (l Line) WrapToWidth(width int) []Line {
	width = max(width, 2) // the width of a wide character
	var rows []Line
	var span Span
	for rest := l.PlainText(); rest != "" || rows == nil; {
		size, _ := measurePrefix(rest, width)
		end := strings.LastIndexAny(rest[:size], " ,.(/") + 1
		if size < len(rest) && end*3 >= size*2 {
			size = end
		}
		var row Line
		rest = rest[size:]
		for size > 0 {
			for span.Text == "" {
				span, l = l[0], l[1:]
			}
			n := min(size, len(span.Text))
			row = append(row, Span{span.Text[:n], span.Style})
			span.Text, size = span.Text[n:], size-n
		}
		rows = append(rows, row)
	}
	return rows
}

// WrapParagraph wraps text at spaces into rows of at most width cells.
func (s Style) WrapParagraph(text string, width int) []Line {
	var rows []Line
	for row := range strings.SplitSeq(ansi.WrapWc(SanitizeText(text), max(width, 2), ""), "\n") {
		rows = append(rows, s.RenderText(row))
	}
	return rows
}

// AlignLeftRight returns exactly width cells with left left-aligned and right right-aligned. It truncates left first.
func AlignLeftRight(left, right Line, width int) Line {
	right = right.TrimToWidth(width)
	availableWidth := width - right.Width()
	if len(right) > 0 {
		left = left.TrimToWidth(availableWidth - 1)
	}
	return JoinLines(left.FitToWidth(availableWidth), right)
}
