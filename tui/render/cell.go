package render

import (
	"context"

	"nbscout/notebook"
)

// RenderCell draws c for printing: Markdown is rendered and wrapped at width; code is highlighted but not wrapped.
func (t *Theme) RenderCell(ctx context.Context, c *notebook.Cell, width int) []Line {
	if c.Lang == notebook.Markdown {
		if lines, ok := t.RenderMarkdown(c.Text, width); ok {
			return WrapMarkdown(lines, width)
		}
	}
	return t.HighlightCode(ctx, c.Text, c.Lang, nil)
}

// RenderRule returns a horizontal rule of exactly width cells that starts with label.
func (t *Theme) RenderRule(label Line, width int) Line {
	line := JoinLines(t.Muted.RenderText("── "), label.TrimToWidth(width-4), RepeatSpace(1))
	return JoinLines(line, t.Muted.Repeat("─", width-line.Width())).FitToWidth(width)
}
