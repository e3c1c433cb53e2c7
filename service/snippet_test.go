package service

import (
	"testing"

	"nbscout/notebook"
)

func TestFilterOnlyHitShowsFirstContentLine(t *testing.T) {
	selector := newSnippetSelector(mustParseQuery(t, "source:prod"))
	for _, test := range []struct {
		text                          string
		expectedNumber                int
		expectedLine, expectedSnippet string
	}{
		{"  x = 1\ny = 2", 1, "  x = 1", "x = 1"},
		{"\n\t\nx = 1", 3, "x = 1", "x = 1"},
		{"%run ./config", 1, "%run ./config", "./config"},
		{"%sql\n\nSELECT 1", 3, "SELECT 1", "SELECT 1"},
		{"%sql\t\n\t\nSELECT 1", 3, "SELECT 1", "SELECT 1"},
		{"\n%sql\nSELECT 1", 3, "SELECT 1", "SELECT 1"},
		{"\n%sql SELECT 1", 2, "%sql SELECT 1", "SELECT 1"},
		{"%md\n", 1, "%md", "%md"},
	} {
		line := findFirstContentLine(test.text)
		if line.Number != test.expectedNumber || line.Text != test.expectedLine {
			t.Errorf("findFirstContentLine(%q) = line %d, %q; expected line %d, %q",
				test.text, line.Number, line.Text, test.expectedNumber, test.expectedLine)
		}
		snippet := selector.selectSnippet(notebook.Cell{Text: test.text})
		if snippet.Text != test.expectedSnippet {
			t.Errorf("selectSnippet(%q) = %q, expected %q", test.text, snippet.Text, test.expectedSnippet)
		}
	}
}
