package diff

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"nbscout/notebook"
)

// newNotebook returns a Python notebook with cells. A cell's magic sets its language, and "title|text" sets its title.
func newNotebook(cells ...string) *notebook.Notebook {
	n := &notebook.Notebook{Lang: notebook.Python}
	for _, text := range cells {
		c := notebook.Cell{Lang: notebook.Python, Text: text}
		if title, rest, ok := strings.Cut(text, "|"); ok {
			c.Title, c.Text = title, rest
		}
		if magic, _ := notebook.SplitMagic(c.Text); strings.HasPrefix(magic, "%md") {
			c.Lang = notebook.Markdown
		} else if strings.HasPrefix(magic, "%jdbc") {
			c.Lang = notebook.SQL
		} else if magic != "" && !strings.HasPrefix(magic, "%%") {
			c.Lang = magic[1:]
		}
		n.Cells = append(n.Cells, c)
	}
	return n
}

// formatAlignment formats pairs as in "1=1 2~2 -3 +3 4>5 5>~6".
func formatAlignment(pairs []Pair) string {
	var words []string
	for _, p := range pairs {
		sign := map[Op]string{Same: "=", Changed: "~", Moved: ">"}[p.Op]
		switch {
		case p.Op == Added:
			words = append(words, fmt.Sprint("+", p.B))
		case p.Op == Removed:
			words = append(words, fmt.Sprint("-", p.A))
		case p.Op == Changed && p.Moved:
			words = append(words, fmt.Sprint(p.A, ">~", p.B))
		default:
			words = append(words, fmt.Sprint(p.A, sign, p.B))
		}
	}
	return strings.Join(words, " ")
}

const (
	loadCell   = "orders = spark.read.table('raw.orders')\norders = orders.filter('amount > 0')"
	cleanCell  = "tidy = orders.dropDuplicates(['id'])\ntidy = tidy.withColumn('day', to_date('placed_at'))"
	saveCell   = "tidy.write.mode('append').partitionBy('region').saveAsTable('sales.daily')"
	reportCell = "%sql\nSELECT region, sum(total) FROM summary GROUP BY region ORDER BY 2 DESC"
	introCell  = "%md # Nightly job\nThis notebook runs after midnight and feeds the dashboard."
	stubCell   = "# TODO\ntidy = orders.dropDuplicates(FILL_IN)"
	logLine    = "\nlog.info(step)"
)

func TestAlignPairsCorrespondingCells(t *testing.T) {
	for _, tc := range []struct {
		name string
		a, b *notebook.Notebook
		want string
	}{
		{"insertion", newNotebook(loadCell, saveCell), newNotebook(loadCell, cleanCell, saveCell), "1=1 +2 2=3"},
		{"edit beside an insertion", newNotebook(loadCell, saveCell),
			newNotebook(cleanCell, loadCell+logLine, saveCell), "+1 1~2 2=3"},
		{"split", newNotebook(introCell, loadCell+"\n"+cleanCell, saveCell),
			newNotebook(introCell, cleanCell, loadCell, saveCell), "1=1 2~2 +3 3=4"},
		{"move", newNotebook(reportCell, loadCell, cleanCell, saveCell),
			newNotebook(loadCell, cleanCell, saveCell, reportCell), "2=1 3=2 4=3 1>4"},
		{"moved and edited", newNotebook(saveCell, loadCell, cleanCell, reportCell),
			newNotebook(loadCell, cleanCell, reportCell, saveCell+logLine), "2=1 3=2 4=3 1>~4"},
		{"a moved identical cell does not anchor edited cells", newNotebook(introCell, loadCell, cleanCell, saveCell),
			newNotebook(loadCell+logLine, cleanCell+logLine, saveCell+logLine, introCell), "2~1 3~2 4~3 1>4"},
		{"horizontal rules do not anchor", newNotebook("%md ---", loadCell, cleanCell, "%md ---"),
			newNotebook(loadCell+logLine, cleanCell+logLine, "%md ---", "%md ---"), "2~1 3~2 1>3 4=4"},
		{"stub and solution", newNotebook(introCell, stubCell, saveCell),
			newNotebook(introCell, reportCell, "# ANSWER\n"+cleanCell, saveCell), "1=1 +2 2~3 3=4"},
		{"a stub swapped with the adjacent cell", newNotebook(loadCell, stubCell, introCell, saveCell),
			newNotebook(loadCell, introCell, "# ANSWER\n"+cleanCell, saveCell), "1=1 3=2 2>~3 4=4"},
		{"low similarity at a distant position", newNotebook(stubCell, loadCell, introCell, saveCell),
			newNotebook(loadCell, introCell, saveCell, "# ANSWER\n"+cleanCell), "-1 2=1 3=2 4=3 +4"},
		{"translation", newNotebook(introCell, loadCell, "%md Saving", saveCell),
			newNotebook("%md # 夜間ジョブ", loadCell, "%md 保存", saveCell), "1~1 2=2 3~3 4=4"},
		{"Markdown does not pair with code", newNotebook(loadCell, introCell, saveCell),
			newNotebook(loadCell, cleanCell, saveCell), "1=1 -2 +2 3=3"},
		{"empty cells keep their numbers", newNotebook("", loadCell, "%sql", saveCell),
			newNotebook(loadCell, " \n", "", saveCell), "2=1 4=4"},
		{"nothing on one side", newNotebook(), newNotebook(loadCell, saveCell), "+1 +2"},
	} {
		if got := formatAlignment(AlignNotebooks(tc.a, tc.b, Options{})); got != tc.want {
			t.Errorf("%s: AlignNotebooks = %s, want %s", tc.name, got, tc.want)
		}
	}
}

func TestAlignPairsTemplatedCellsBeyondMaxMatrixSize(t *testing.T) {
	var a, b []string
	for i := range 3000 { // 3000 cells per side exceed maxMatrixSize
		text := fmt.Sprintf("df_%d = spark.table('raw.t_%d').filter(is_current).select(wanted_columns)", i, i)
		a = append(a, text)
		if i != 7 {
			b = append(b, text+".cache()")
		}
	}
	for _, p := range AlignNotebooks(newNotebook(a...), newNotebook(b...), Options{}) {
		want := Pair{Op: Changed, A: p.A, B: p.A}
		if p.A == 8 {
			want = Pair{Op: Removed, A: 8}
		} else if p.A > 8 {
			want.B--
		}
		if p != want {
			t.Fatalf("aligned pair = %+v, want %+v", p, want)
		}
	}
}

func TestCompareIgnoresOnlyFormatAndOptionDifferences(t *testing.T) {
	ignoredPatterns := []*regexp.Regexp{regexp.MustCompile(`^# built`)}
	asSQL, asMarkdown, disabled, exported := newNotebook("select 1"), newNotebook("# Title"), newNotebook("x"),
		newNotebook("x")
	asSQL.Cells[0].Lang, asMarkdown.Cells[0].Lang = notebook.SQL, notebook.Markdown
	disabled.Cells[0].Disabled, exported.Format = true, "source"
	setFormat := func(format string, n *notebook.Notebook) *notebook.Notebook { n.Format = format; return n }
	recent := setFormat("ipynb", newNotebook("x"))
	recent.Platform, recent.Cells[0].ID = notebook.Databricks, "7f"
	for _, tc := range []struct {
		name  string
		a, b  *notebook.Notebook
		opts  Options
		equal bool
	}{
		{"language magic", newNotebook("%sql\nselect 1"), asSQL, Options{}, true},
		{"text on the magic's line", newNotebook("%md # Title"), asMarkdown, Options{}, true},
		{"outer and trailing space", newNotebook("  x = 1  \ny\t"), newNotebook("x = 1\ny"), Options{}, true},
		{"a flag that the format cannot store", disabled, exported, Options{}, true},
		{"a flag", disabled, newNotebook("x"), Options{}, false},
		{"language", newNotebook("%scala\nx"), newNotebook("x"), Options{}, false},
		{"connection", newNotebook("%jdbc(dev)\nselect 1"), newNotebook("%jdbc(prod)\nselect 1"), Options{}, false},
		{"other magic", newNotebook("%%time\nx"), newNotebook("x"), Options{}, false},
		{"title", newNotebook("Load|x"), newNotebook("x"), Options{}, false},
		{"a title that the format cannot store", setFormat("source", newNotebook("Load|x")),
			setFormat("ipynb", newNotebook("x")), Options{}, true},
		{"a title that the format can store", setFormat("source", newNotebook("Load|x")), recent, Options{}, false},
		{"cell boundaries in R Markdown", setFormat("ipynb", newNotebook("%md a", "%md b", "x")),
			setFormat("rmarkdown", newNotebook("%md a\n\n\nb", "x")), Options{}, true},
		{"edited text in R Markdown", setFormat("ipynb", newNotebook("%md a", "%md b")),
			setFormat("rmarkdown", newNotebook("%md a\n\nc")), Options{}, false},
		{"cell boundaries in other formats", setFormat("ipynb", newNotebook("%md a", "%md b")),
			setFormat("source", newNotebook("%md a\n\nb")), Options{}, false},
		{"a title alone", newNotebook("Load|"), newNotebook(), Options{}, false},
		{"case", newNotebook("x"), newNotebook("X"), Options{}, false},
		{"indentation", newNotebook("if a:\n  b\n  c"), newNotebook("if a:\n  b\nc"), Options{}, false},
		{"blank line", newNotebook("a\n\nb"), newNotebook("a\nb"), Options{}, false},
		{"ignored space", newNotebook("a = 1\n\n  b"), newNotebook("a=1\nb"), Options{IgnoreSpace: true}, true},
		{"ignored Markdown", newNotebook(introCell, loadCell), newNotebook(loadCell, "%md other"),
			Options{IgnoreMarkdown: true}, true},
		{"ignored lines", newNotebook("# built 1\nx", "# built 1"), newNotebook("x\n\n# built 2"),
			Options{IgnoreLines: ignoredPatterns}, true},
		{"an ignored line that became code", newNotebook("# built 1\nx"), newNotebook("drop()\nx"),
			Options{IgnoreLines: ignoredPatterns}, false},
	} {
		d := CompareNotebooks(tc.a, tc.b, tc.opts)
		if d.ComputeStat().IsEqual() != tc.equal || (len(d.ListChanges()) == 0) != tc.equal {
			t.Errorf("%s: IsEqual = %v, change count = %d, cells = %+v; want IsEqual %v, with changes only if false", tc.name,
				d.ComputeStat().IsEqual(), len(d.ListChanges()), d.Cells, tc.equal)
		}
	}
}

func TestCompareNumbersAndCountsLines(t *testing.T) {
	d := CompareNotebooks(newNotebook("Old|%sql\nselect id, name\nfrom dev.users\nlimit 10"),
		newNotebook("New|%sql select id, name\n-- all of them\nfrom prod.users\nlimit 10"), Options{})
	want := []Line{
		{Op: Changed, Old: "Old", New: "New"},
		{Op: Same, A: 2, B: 1, Old: "select id, name", New: "select id, name"},
		{Op: Added, B: 2, New: "-- all of them"},
		{Op: Changed, A: 3, B: 3, Old: "from dev.users", New: "from prod.users"},
		{Op: Same, A: 4, B: 4, Old: "limit 10", New: "limit 10"},
	}
	if got := d.Cells[0].Lines; !reflect.DeepEqual(got, want) {
		t.Errorf("Cells[0].Lines = %+v, want %+v", got, want)
	}
	if s := d.ComputeStat(); s.LinesAdded != 3 || s.LinesRemoved != 2 {
		t.Errorf("ComputeStat = %+v, want 3 added and 2 removed lines", s)
	}
}

func TestComparePairsEditedLines(t *testing.T) {
	for _, tc := range [][4]string{
		{
			"a blank line does not split an edited paragraph",
			"We chose the best run.\n\nThis code was generated, and can be tuned.\n\nRun it twice.",
			"We took the best run.\n\nThat code was generated, and can be tuned.",
			"changed 1 1, same 2 2, changed 3 3, removed 4 0, removed 5 0",
		},
		{"assignments to one name", "go()\n\ncolumns = ['a', 'b', 'c']", "go()\ncolumns = ['x', 'y', 'z']",
			"same 1 1, removed 2 0, changed 3 2"},
	} {
		var got []string
		for _, l := range CompareNotebooks(newNotebook(tc[1]), newNotebook(tc[2]), Options{}).Cells[0].Lines {
			got = append(got, fmt.Sprint(l.Op, l.A, l.B))
		}
		if strings.Join(got, ", ") != tc[3] {
			t.Errorf("%s: lines = %q, want %q", tc[0], got, tc[3])
		}
	}
}

func TestComparePairsLinesBeyondMaxLinePairings(t *testing.T) {
	var oldLines, newLines []string
	for i := range 1200 { // 1200 lines per side exceed maxLinePairings
		oldLines = append(oldLines, fmt.Sprintf("insert into dev values (%d, 'n%d')", i, i))
		newLines = append(newLines, fmt.Sprintf("insert into prod values (%d, 'n%d')", i, i))
	}
	lines := CompareNotebooks(newNotebook(strings.Join(oldLines, "\n")), newNotebook(strings.Join(newLines[1:], "\n")),
		Options{}).Cells[0].Lines
	for _, l := range lines[1:] {
		if l.Op != Changed || l.A != l.B+1 {
			t.Fatalf("line = %+v, want Op Changed and A = B+1", l)
		}
	}
}

func TestCompareMarksSplitAndMergedCells(t *testing.T) {
	whole, parts := newNotebook(loadCell+"\n\n"+saveCell), newNotebook(loadCell, saveCell, reportCell)
	if c := CompareNotebooks(whole, parts, Options{}).Cells; c[0].Op != Changed || c[1].PartOf != 1 || c[2].PartOf != 0 {
		t.Errorf("cells = %+v, want Op Changed at index 0, PartOf 1 at index 1 and PartOf 0 at index 2", c)
	}
	if c := CompareNotebooks(parts, whole, Options{}).Cells; c[1].Op != Removed || c[1].PartOf != 1 {
		t.Errorf("cells = %+v, want Op Removed and PartOf 1 at index 1", c)
	}
}

func TestCompareWordsReturnsChangedSpans(t *testing.T) {
	markSpans := func(s string, spans [][2]int) string {
		for _, span := range slices.Backward(spans) {
			s = s[:span[0]] + "‹" + s[span[0]:span[1]] + "›" + s[span[1]:]
		}
		return s
	}
	for _, tc := range [][2]string{
		{`df.write.mode("‹append›").save(path)`, `df.write.mode("‹overwrite›").save(path)`},
		{"select a‹› from t", "select a‹, b› from t"},
		{"from ‹dev.raw›.orders o", "from ‹prod.clean›.orders o"},
		{"pip install ‹›lib-b", "pip install ‹lib-a ›lib-b"},
		{"テーブルを‹作成›します", "テーブルを‹削除›します"},
		{"for row in rows: print(row.total)", "result = compute(frame, 12) + offset"},
	} {
		plain := strings.NewReplacer("‹", "", "›", "")
		oldLine, newLine := plain.Replace(tc[0]), plain.Replace(tc[1])
		oldSpans, newSpans := CompareWords(oldLine, newLine)
		gotOld, gotNew := markSpans(oldLine, oldSpans), markSpans(newLine, newSpans)
		if gotOld != tc[0] || gotNew != tc[1] {
			t.Errorf("CompareWords spans = %q, %q; want %q, %q", gotOld, gotNew, tc[0], tc[1])
		}
	}
}

func TestClassifyChangeReturnsStatusOfThirdNotebook(t *testing.T) {
	fixed := strings.Replace(loadCell, "> 0", ">= 0", 1)
	for _, tc := range []struct {
		name        string
		a, b, other *notebook.Notebook
		want        ChangeStatus
	}{
		{"the fix", newNotebook(loadCell, saveCell), newNotebook(fixed, saveCell),
			newNotebook(introCell, fixed, saveCell), HasChange},
		{"the fix among other edits", newNotebook(loadCell, saveCell), newNotebook(fixed, saveCell),
			newNotebook(fixed+logLine, saveCell), HasChange},
		{"no fix", newNotebook(loadCell, saveCell), newNotebook(fixed, saveCell),
			newNotebook(loadCell+logLine, saveCell), LacksChange},
		{"another fix", newNotebook(loadCell, saveCell), newNotebook(fixed, saveCell),
			newNotebook(strings.Replace(loadCell, "> 0", "> 9", 1), saveCell), HasOtherChange},
		{"the fix in another cell", newNotebook(loadCell, saveCell), newNotebook(loadCell+logLine, saveCell),
			newNotebook(loadCell, saveCell+logLine), LacksChange},
		{"no such cell", newNotebook(loadCell, saveCell), newNotebook(fixed, saveCell), newNotebook(saveCell),
			LacksCell},
		{"an added cell", newNotebook(loadCell), newNotebook(loadCell, saveCell),
			newNotebook(introCell, loadCell, saveCell), HasChange},
		{"without the added cell", newNotebook(loadCell), newNotebook(loadCell, saveCell),
			newNotebook(introCell, loadCell), LacksChange},
		{"a removed cell that is still present", newNotebook(loadCell, saveCell), newNotebook(loadCell),
			newNotebook(loadCell, saveCell), LacksChange},
		{"a move", newNotebook(saveCell, loadCell, cleanCell), newNotebook(loadCell, cleanCell, saveCell),
			newNotebook(introCell, loadCell, cleanCell, saveCell), HasChange},
		{"a language", newNotebook("x = 1"), newNotebook("%scala x = 1"), newNotebook("x = 1"), LacksChange},
	} {
		d := CompareNotebooks(tc.a, tc.b, Options{})
		if got := d.ClassifyChange(d.ListChanges()[0], tc.other); got != tc.want {
			t.Errorf("%s: ClassifyChange = %d, want %d", tc.name, got, tc.want)
		}
	}
}
