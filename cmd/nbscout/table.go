package main

import (
	"strings"

	"charm.land/lipgloss/v2"
	"charm.land/lipgloss/v2/table"
)

// columnGap is the number of spaces between the columns of a table.
const columnGap = 2

// formatTable returns a line for each of rows, with the cells left-aligned in columns and no trailing spaces.
// A cell may be styled, and must be sanitized with render.SanitizeLine.
func formatTable(rows [][]string) []string {
	if len(rows) == 0 {
		return nil
	}
	cellStyle := lipgloss.NewStyle().PaddingRight(columnGap)
	text := table.New().Rows(rows...).Wrap(false).
		BorderTop(false).BorderBottom(false).BorderLeft(false).BorderRight(false).BorderColumn(false).
		StyleFunc(func(_, _ int) lipgloss.Style { return cellStyle }).
		String()
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return lines
}

// printTable writes the lines of formatTable to stdout.
func (a *app) printTable(rows [][]string) {
	for _, line := range formatTable(rows) {
		a.println(line)
	}
}

// formatHeadings styles names in place as the header row of a table, and returns them.
func (a *app) formatHeadings(names ...string) []string {
	for i, name := range names {
		names[i] = a.styleText(headingStyle, name)
	}
	return names
}
