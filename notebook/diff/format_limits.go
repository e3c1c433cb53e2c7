package diff

import (
	"slices"
	"strings"

	"nbscout/notebook"
)

// unsupportedFeatures lists what the format of either side cannot store. Those features are ignored on both sides.
type unsupportedFeatures struct {
	titles             bool
	markdownBoundaries bool // R Markdown has no boundary between two Markdown cells
}

// adjustForFormats returns o with the features added that the format of a or b cannot store.
func (o Options) adjustForFormats(a, b *notebook.Notebook) Options {
	if a.Format != b.Format && a.Format != "" && b.Format != "" {
		o.unsupported.titles = o.unsupported.titles || lacksTitleSupport(a) || lacksTitleSupport(b)
		hasRMarkdown := a.Format == "rmarkdown" || b.Format == "rmarkdown"
		o.unsupported.markdownBoundaries = o.unsupported.markdownBoundaries || hasRMarkdown
	}
	return o
}

// lacksTitleSupport reports whether nb has no titles because its format cannot store them. Databricks added titles and
// cell IDs to its ipynb exports in the same version.
func lacksTitleSupport(nb *notebook.Notebook) bool {
	if nb.Format != "ipynb" && nb.Platform != notebook.Synapse && nb.Platform != notebook.Fabric {
		return false
	}
	return !slices.ContainsFunc(nb.Cells, func(c notebook.Cell) bool {
		return c.Title != "" || c.ID != "" && nb.Platform == notebook.Databricks
	})
}

// prepareWithOptions returns s prepared with opts, which may differ from s.opts only in the unsupported features.
func (s *Side) prepareWithOptions(opts Options) *Side {
	if opts.unsupported == s.opts.unsupported {
		return s
	}
	return PrepareSide(s.nb, opts)
}

// mergeMarkdownCells merges each run of Markdown cells into its first cell, and collapses consecutive blank lines.
func mergeMarkdownCells(cells []*cell) []*cell {
	var joined []*cell
	for len(cells) > 0 {
		first, n := cells[0], 1
		if isMarkdown(first) {
			for n < len(cells) && isMarkdown(cells[n]) && cells[n].title == "" {
				n++
			}
			var lines []string
			for _, c := range cells[:n] {
				for line := range strings.SplitSeq(c.body+"\n", "\n") {
					line = trimEnd(line)
					if line != "" || len(lines) > 0 && lines[len(lines)-1] != "" {
						lines = append(lines, line)
					}
				}
			}
			first.body = trimEnd(strings.Join(lines, "\n"))
		}
		joined, cells = append(joined, first), cells[n:]
	}
	return joined
}
