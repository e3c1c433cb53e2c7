package render

import (
	"fmt"
	"strings"
	"testing"

	"nbscout/notebook"
	"nbscout/notebook/diff"
)

func comparePythonCells(oldCells, newCells []string) *diff.Diff {
	var sides [2]notebook.Notebook
	for i, texts := range [...][]string{oldCells, newCells} {
		for _, text := range texts {
			sides[i].Cells = append(sides[i].Cells, notebook.Cell{Lang: notebook.Python, Text: text})
		}
	}
	return diff.CompareNotebooks(&sides[0], &sides[1], diff.Options{})
}

func drawDiff(v *DiffView) (lines []Line, plain string) {
	v.Theme = new(NewTheme(true))
	for _, row := range v.Layout() {
		lines = append(lines, v.DrawRow(row))
		plain += strings.TrimRight(lines[len(lines)-1].PlainText(), " ") + "\n"
	}
	return lines, plain
}

func TestDiffViewDrawsPipedUnifiedAndSplitLayouts(t *testing.T) {
	d := comparePythonCells([]string{"setup()", "a\nb\nc\nd\nmode = 'append'\ne"},
		[]string{"setup()", "a\nb\nc\nd\nmode = 'merge'\ne", "done()"})
	for _, tc := range []struct {
		view DiffView
		want string
	}{
		{DiffView{}, `
 ⋯ 1 unchanged cell
@@ cell 2 python · changed @@
 ⋯ 3 unchanged lines
 d
-mode = 'append'
+mode = 'merge'
 e
@@ cell 3 python · added @@
+done()
`},
		{DiffView{Width: 32, Toggled: map[DiffFold]bool{{WholeCells, 0, 1}: true}}, `
── cell 1 python ───────────────
 1  1   setup()
── cell 2 python · changed ─────
   ⋯ 3 unchanged lines
 4  4   d
 5    - mode = 'append'
    5 + mode = 'merge'
 6  6   e
── cell 3 python · added ───────
    1 + done()
`},
		{DiffView{Width: 51, Split: true}, `
   ⋯ 1 unchanged cell    │
── 2 python ─────────────┼── 2 python · changed ───
   ⋯ 3 unchanged lines   │
 4   d                   │ 4   d
 5 - mode = 'append'     │ 5 + mode = 'merge'
 6   e                   │ 6   e
─────────────────────────┼── 3 python · added ─────
                         │ 1 + done()
`},
	} {
		tc.view.Diff, tc.view.Context = d, 1
		if _, got := drawDiff(&tc.view); got != tc.want[1:] {
			t.Errorf("drawDiff output at width %d:\n%s\nwant:%s", tc.view.Width, got, tc.want)
		}
	}
}

func TestDiffViewAlignsRemovedAndAddedLines(t *testing.T) {
	short, long := "start()\nTODO\nend()", "start()\nx = 1\ny = 2\nend()"
	for want, d := range map[string]*diff.Diff{
		" 2 - TODO        │ 2 + x = 1\n                 │ 3 + y = 2\n 3   end()": comparePythonCells([]string{short},
			[]string{long}),
		" 2 - x = 1       │ 2 + TODO\n 3 - y = 2       │\n 4   end()": comparePythonCells([]string{long},
			[]string{short}),
	} {
		if _, got := drawDiff(&DiffView{Diff: d, Width: 35, Split: true, Context: 3}); !strings.Contains(got, want) {
			t.Errorf("drawDiff output in the split layout:\n%s\nwant substring:\n%s", got, want)
		}
	}
}

func TestDiffViewWordHighlightOverridesSyntaxStyle(t *testing.T) {
	d := comparePythonCells([]string{"x = '''\nimport a\n'''\nimport dev"},
		[]string{"x = '''\nimport a\n'''\nimport prod"})
	v := DiffView{Diff: d, Context: 3, Syntax: map[int]*DiffSyntax{0: LexDiffCell(t.Context(), d, 0)}}
	lines, _ := drawDiff(&v)
	styles := map[string]Style{}
	for _, span := range JoinLines(lines...) {
		styles[span.Text] = span.Style
	}
	for text, want := range map[string]Style{
		"import a": v.Theme.syntax[stringClass], "import": v.Theme.syntax[keywordClass],
		"dev": {FG: Red, Attr: Reverse}, "prod": {FG: Green, Attr: Reverse},
	} {
		if styles[text] != want {
			t.Errorf("style of span %q = %v, want %v", text, styles[text], want)
		}
	}
}

func TestDiffViewShowsEveryDifferenceAtAnyWidth(t *testing.T) {
	long := strings.Repeat("表 x\t", 150)
	d := comparePythonCells([]string{long + "\n" + long + "§\nif a:\n\tb"},
		[]string{long + "\n" + long + "¶\x1b[2J\nif a:\n    b"})
	for width := 19; width < 140; width += 7 {
		for _, split := range []bool{false, true} {
			lines, plain := drawDiff(&DiffView{Diff: d, Width: width, Split: split, Context: 3})
			for _, want := range []string{"§", "¶", "␛", "␉"} {
				if !strings.Contains(plain, want) {
					t.Fatalf("drawDiff(Width: %d, Split: %t) output lacks the expected character %q:\n%s",
						width, split, want, plain)
				}
			}
			for _, line := range lines {
				if line.Width() > width {
					t.Fatalf("drawDiff(Width: %d, Split: %t) row %q has width %d, want at most %d",
						width, split, line.PlainText(), line.Width(), width)
				}
			}
		}
	}
}

func TestDiffViewElidesUnchangedTextOfLongLine(t *testing.T) {
	filler := strings.Repeat("é padding ", 5000)
	v := DiffView{Diff: comparePythonCells([]string{filler + "dev " + filler}, []string{filler + "prod " + filler}),
		Width: 160, Split: true}
	lines, plain := drawDiff(&v)
	if len(lines) > 8 || !strings.Contains(plain, "dev") || !strings.Contains(plain, "prod") ||
		!strings.Contains(plain, "49,89") {
		t.Errorf("drawDiff returned %d rows, want at most 8 that contain \"dev\", \"prod\" and \"49,89\":\n%s",
			len(lines), plain)
	}
	v.Unfolded = true
	if _, plain := drawDiff(&v); strings.Count(plain, "padding") != 20_000 {
		t.Errorf("word count with Unfolded set = %d, want 20000", strings.Count(plain, "padding"))
	}
}

// BenchmarkDiffView draws all of two 20,000-line cells in which every line was edited.
func BenchmarkDiffView(b *testing.B) {
	var oldCells, newCells strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&oldCells, "total_%d = frame.select('amount_%d').sum()\n", i, i)
		fmt.Fprintf(&newCells, "total_%d = table.select('amount_%d').sum() + 1\n", i, i)
	}
	v := DiffView{Theme: new(NewTheme(true)),
		Diff: comparePythonCells([]string{oldCells.String()}, []string{newCells.String()}), Width: 160, Split: true}
	for b.Loop() {
		for _, row := range v.Layout() {
			v.DrawRow(row)
		}
	}
}
