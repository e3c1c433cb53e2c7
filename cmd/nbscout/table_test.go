package main

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"nbscout/tui/render"
)

// padColumns is the reference implementation of formatTable.
func padColumns(rows [][]string) (lines []string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+columnGap))
		}
		lines = append(lines, strings.TrimRight(line.String(), " "))
	}
	return lines
}

func TestFormatTableOnlyPadsCells(t *testing.T) {
	fragments := []string{"", " ", "a", "two words", "a-b", "データ", "e\u0301", "👩‍💻", "\u00a0", "\u3000", "\t", "…"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		rows := make([][]string, random.IntN(4))
		for i := range rows {
			rows[i] = make([]string, 1+random.IntN(3))
			for j := range rows[i] {
				for range random.IntN(4) {
					rows[i][j] += render.SanitizeLine(fragments[random.IntN(len(fragments))])
				}
			}
		}
		if got, want := formatTable(rows), padColumns(rows); !slices.Equal(got, want) {
			t.Fatalf("formatTable(%q) = %q, want %q", rows, got, want)
		}
	}
}
