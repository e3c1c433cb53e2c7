package render

import (
	"strings"
	"unicode/utf8"

	"nbscout/notebook/diff"
)

const (
	// maxContextRows is the maximum number of rows that an unchanged line wraps to.
	maxContextRows = 3
	// longLineRows is the row count above which long unchanged spans of a changed line are elided.
	longLineRows = 8
	// elisionContextBytes is the number of bytes kept at each end of an elided span.
	elisionContextBytes = 60
)

// A lineVersion is one side of a line as it is shown, with the spans of its changed words.
type lineVersion struct {
	text  string
	marks [][2]int
}

// buildLineVersions returns both sides of l. Layout passes needsMarks = false, since the height of most lines does not
// depend on the word diff.
func (v *DiffView) buildLineVersions(l *diff.Line, needsMarks bool) (sides [newSide + 1]lineVersion) {
	oldVersion, newVersion := &sides[oldSide], &sides[newSide]
	oldVersion.text, newVersion.text = formatLineText(l, oldSide), formatLineText(l, newSide)
	isLong := v.Width > 0 && !v.Unfolded &&
		max(len(oldVersion.text), len(newVersion.text)) > longLineRows*v.computeTextWidth()
	if l.Op != diff.Changed || l.Ignored || !needsMarks && !isLong {
		return sides
	}
	oldVersion.marks, newVersion.marks = diff.CompareWords(oldVersion.text, newVersion.text)
	if isLong && oldVersion.marks != nil {
		*oldVersion, *newVersion = oldVersion.elideUnchangedText(), newVersion.elideUnchangedText()
	}
	return sides
}

// formatLineText returns the text of l on side s. It labels a title, and makes tabs visible if only they differ.
func formatLineText(l *diff.Line, s diffSide) string {
	text := getTextOnSide(l, s)
	if l.Op == diff.Changed && SanitizeLine(l.Old) == SanitizeLine(l.New) {
		text = strings.ReplaceAll(text, "\t", "␉")
	}
	if l.IsTitle() && existsOnSide(l, s) {
		return "title: " + text
	}
	return text
}

// elideUnchangedText elides the long spans between v.marks. They are equal on both sides, so both results align.
func (v lineVersion) elideUnchangedText() lineVersion {
	var text strings.Builder
	marks, offset := make([][2]int, len(v.marks)), 0
	for i, mark := range v.marks {
		text.WriteString(elideMiddle(v.text[offset:mark[0]]))
		marks[i], offset = [2]int{text.Len(), text.Len() + mark[1] - mark[0]}, mark[1]
		text.WriteString(v.text[mark[0]:offset])
	}
	return lineVersion{text.String() + elideMiddle(v.text[offset:]), marks}
}

func elideMiddle(s string) string {
	if len(s) < 4*elisionContextBytes {
		return s
	}
	from, to := elisionContextBytes, len(s)-elisionContextBytes
	for from < to && !utf8.RuneStart(s[from]) {
		from++
	}
	for to > from && !utf8.RuneStart(s[to]) {
		to--
	}
	return s[:from] + " ⋯ " + FormatCount(utf8.RuneCountInString(s[from:to]), "unchanged character") + " ⋯ " + s[to:]
}

func (v *DiffView) wrapLine(text Line, l *diff.Line) []Line {
	if v.Width == 0 {
		return []Line{text}
	}
	if l.Op == diff.Same && !v.Unfolded {
		text = text.TrimToWidth(maxContextRows * v.computeTextWidth())
	}
	return text.WrapToWidth(v.computeTextWidth())
}
