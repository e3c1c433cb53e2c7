package tui

import (
	"slices"
	"testing"
	"time"

	"nbscout/notebook"
	"nbscout/store/query"
	"nbscout/tui/render"
)

func TestLayoutFindsMatchesWhenSyntaxHasMatchColor(t *testing.T) {
	cell := &notebook.Cell{Lang: notebook.Python, Text: "import os\nneedle = 1\nreturn 2"}
	q, err := query.Parse("needle", time.Now())
	if err != nil {
		t.Fatal(err)
	}
	theme := render.NewTheme(true)
	theme.Match.FG = render.Magenta // the match colour equals the keyword colour
	options := layoutOptions{theme: theme, query: q, width: 80}
	layout := options.layOutCell(cell, &highlight{syntax: render.TokenizeCode(t.Context(), cell.Text, cell.Lang)})
	if !slices.Equal(layout.matchRows, []int{1}) {
		t.Errorf("matchRows = %v, want [1]", layout.matchRows)
	}
}
