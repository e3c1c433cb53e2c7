package tui

import (
	"context"

	"github.com/zeebo/xxh3"

	"nbscout/notebook"
	"nbscout/service"
	"nbscout/tui/render"
)

// maxHighlightedBytes is the maximum total size of the cell text whose highlights are cached. The highlights use a
// small multiple of that size in memory.
const maxHighlightedBytes = 2 << 20

// A highlight is the result of lexing or rendering a cell, which is expensive and independent of the query and theme.
type highlight struct {
	syntax   render.Syntax
	markdown []render.Line // the rendered lines; nil unless the cell is Markdown and was rendered
}

type highlightKey struct {
	textHash uint64
	lang     string
	width    int // the Markdown width; 0 for code, whose highlight is valid at every width
}

func newHighlightKey(c *notebook.Cell, width int) highlightKey {
	if c.Lang != notebook.Markdown {
		width = 0
	}
	return highlightKey{xxh3.HashString(c.Text), c.Lang, width}
}

// A highlightCache lexes and renders cells in a worker, one at a time, and caches the results.
type highlightCache struct {
	loader *loader
	theme  *render.Theme

	entries    map[highlightKey]*highlight
	textBytes  int
	task       task
	pendingKey highlightKey // the key of the cell that task is processing
}

// loadHighlight starts highlighting c, and cancels the work on any other cell.
func (h *highlightCache) loadHighlight(c notebook.Cell, key highlightKey) {
	if h.task.running && h.pendingKey == key {
		return
	}
	h.pendingKey = key
	theme := *h.theme
	h.loader.startLoad(&h.task, func(ctx context.Context, _ *service.Snapshot) (*highlight, error) {
		result := &highlight{syntax: render.TokenizeCode(ctx, c.Text, c.Lang)}
		if c.Lang == notebook.Markdown && ctx.Err() == nil {
			result.markdown, _ = theme.RenderMarkdown(c.Text, key.width)
		}
		return result, nil
	}, func(result *highlight) {
		if h.entries == nil || h.textBytes > maxHighlightedBytes {
			h.entries, h.textBytes = map[highlightKey]*highlight{}, 0
		}
		h.entries[key] = result
		h.textBytes += min(len(c.Text), maxHighlightedBytes/16) + 100 // only a prefix of a large cell is lexed
	})
}
