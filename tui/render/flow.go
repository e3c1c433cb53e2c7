package render

import (
	"strings"
	"unicode/utf8"
)

// lineStartProhibited lists the characters that must not start a row of Japanese or Chinese text.
const lineStartProhibited = "、。，．）」』】！？：；ー"

// WrapMarkdown wraps rendered Markdown in rows of at most width cells. It breaks at spaces and next to wide characters,
// and gives list items and block quotes a hanging indent.
func WrapMarkdown(lines []Line, width int) []Line {
	width = max(width, minMarkdownWidth)
	var rows []Line
	for _, line := range lines {
		text := line.PlainText()
		hangingIndent := computeHangingIndent(text, width/2)
		var indent Line
		for {
			size := findRowBreak(text, width-indent.Width(), hangingIndent.Width()-indent.Width())
			var row Line
			row, line = line.splitAtByte(size)
			rows = append(rows, JoinLines(indent, row))
			rest := strings.TrimLeft(text[size:], " ")
			if rest == "" {
				break
			}
			_, line = line.splitAtByte(len(text) - size - len(rest))
			text, indent = rest, hangingIndent
		}
	}
	return rows
}

// computeHangingIndent returns the prefix of a line's continuation rows, in at most limit cells: its block quote
// bars, and spaces for its indent and list marker.
func computeHangingIndent(text string, limit int) Line {
	body := strings.TrimLeft(text, " │")
	marginText := text[:len(text)-len(body)]
	marker, _, hasSpace := strings.Cut(body, " ")
	isNumbered := len(marker) > 1 && strings.TrimLeft(marker, "0123456789") == "."
	if hasSpace && (marker == "•" || isNumbered) {
		marginText += strings.Repeat(" ", Width(marker)+1)
	}
	indent, _ := Style{}.RenderText(marginText).Split(limit)
	return indent
}

// findRowBreak returns the number of bytes of text that fit in a row of width cells. It does not break within the first
// marginWidth cells.
func findRowBreak(text string, width, marginWidth int) int {
	size, _ := measurePrefix(text, width)
	if size == len(text) {
		return size
	}
	minSize, _ := measurePrefix(text, marginWidth)
	for at := size; at > minSize; {
		before, n := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at:])
		wide := Width(string(after)) == 2 || Width(string(before)) == 2 && Width(string(after)) > 0
		if before != ' ' && (after == ' ' || wide && !strings.ContainsRune(lineStartProhibited, after)) {
			return at
		}
		at -= n
	}
	return size
}
