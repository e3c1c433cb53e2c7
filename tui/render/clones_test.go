package render

import (
	"strings"
	"testing"

	"nbscout/notebook"
	"nbscout/service"
)

func TestFormatFixCountAgreesInNumber(t *testing.T) {
	for counts, want := range map[[2]int]string{
		{4, 9}: "4 copies have it, 9 do not", {1, 1}: "1 copy has it, 1 does not",
		{0, 3}: "no copy has it", {2, 0}: "both copies have it", {1200, 0}: "all 1,200 copies have it",
	} {
		if got := FormatFixCount(service.FixCount{Have: counts[0], Lack: counts[1]}, "it"); got != want {
			t.Errorf("FormatFixCount(Have: %d, Lack: %d) = %q, want %q", counts[0], counts[1], got, want)
		}
	}
}

func TestAbbreviatedAddressKeepsDistinguishingComponent(t *testing.T) {
	theme, others := NewTheme(true), &PathFrequencies{}
	paths := []string{"/teams/emea/pipelines/nightly/ingestion/load", "/teams/apac/pipelines/nightly/ingestion/load",
		"/表表表表表表表表表表/a\x1b[2J//load", "/load"}
	for _, path := range paths {
		others.Add(notebook.Address{Source: "p", Path: path})
	}
	got := theme.RenderDistinctAddress(others, notebook.Address{Source: "p", Path: paths[0]}, 18).PlainText()
	if want := "p:…/emea/…/load"; got != want {
		t.Errorf("RenderDistinctAddress(%q, width 18) = %q, want %q", paths[0], got, want)
	}
	course := &PathFrequencies{}
	coursePaths := []string{
		"/course-of-2023/Solutions/week/lab", "/course-of-2023/week/lab", "/x/Solutions/lab", "/y/z/Solutions/lab",
	}
	for _, path := range coursePaths {
		course.Add(notebook.Address{Source: "p", Path: path})
	}
	got = theme.RenderDistinctAddress(course, notebook.Address{Source: "p", Path: coursePaths[0]}, 22).PlainText()
	if want := "p:…/Solutions/week/lab"; got != want {
		t.Errorf("RenderDistinctAddress(%q, width 22) = %q, want %q", coursePaths[0], got, want)
	}
	copies := &PathFrequencies{}
	second := notebook.Address{Source: "a-long-source-name", Path: "/Users/bob/work/load the daily orders"}
	copies.Add(notebook.Address{Source: second.Source, Path: "/Users/ann/work/load the daily orders"})
	copies.Add(second)
	got = theme.RenderDistinctAddress(copies, second, 40).PlainText()
	if want := "a-long-sour…:/Users/bob/work/(same name)"; got != want {
		t.Errorf("RenderDistinctAddress(%q, width 40) = %q, want %q", second.Path, got, want)
	}
	for _, path := range paths {
		for width := -1; width < 60; width++ {
			line := theme.RenderDistinctAddress(others, notebook.Address{Source: "prod", Path: path}, width)
			if line.Width() > max(width, 0) || strings.Contains(line.PlainText(), "\x1b") {
				t.Errorf("RenderDistinctAddress(%q, width %d) = %q, want at most %d columns and no ESC character",
					path, width, line.PlainText(), max(width, 0))
			}
		}
	}
}
