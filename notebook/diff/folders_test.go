package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"nbscout/notebook"
)

type testFolder map[string]*notebook.Notebook

func (f testFolder) listEntries() []Entry {
	var list []Entry
	for _, path := range slices.Sorted(maps.Keys(f)) {
		list = append(list, Entry{path, func() (*notebook.Notebook, error) {
			if f[path] == nil {
				return nil, errors.New("broken")
			}
			return f[path], nil
		}})
	}
	return list
}

func mustCompareFolders(t *testing.T, a, b testFolder) *FolderComparison {
	t.Helper()
	f, err := CompareFolders(t.Context(), a.listEntries(), b.listEntries(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestCompareFoldersPairsByPathThenContent(t *testing.T) {
	f := mustCompareFolders(t,
		testFolder{"load.py": newNotebook(loadCell), "both.py": newNotebook(saveCell),
			"both.sql": newNotebook(reportCell), "old/tidy": newNotebook(cleanCell, saveCell, introCell),
			"old/intro": newNotebook(introCell), "gone": newNotebook("x"), "bad": nil, "empty": newNotebook()},
		testFolder{"load.ipynb": newNotebook(loadCell), "both.sql": newNotebook(reportCell + logLine),
			"new/tidied": newNotebook(cleanCell+logLine, saveCell, introCell), "new-intro": newNotebook(introCell),
			"fresh": newNotebook("y"), "bad": newNotebook(loadCell), "void": newNotebook()})
	var got []string
	for _, p := range f.Pairs {
		got = append(got, fmt.Sprint(p.Op, " ", cmp.Or(p.A, &Entry{}).Path, ">", cmp.Or(p.B, &Entry{}).Path, " ",
			p.Renamed, " ", p.Err))
	}
	want := []string{
		"changed bad>bad false broken", "removed both.py> false <nil>", "changed both.sql>both.sql false <nil>",
		"removed empty> false <nil>",
		"added >fresh false <nil>", "removed gone> false <nil>", "same load.py>load.ipynb false <nil>",
		"changed old/tidy>new/tidied true <nil>", "moved old/intro>new-intro true <nil>", "added >void false <nil>",
	}
	if !slices.Equal(got, want) {
		t.Errorf("CompareFolders pairs = %q\nwant %q", got, want)
	}
}

func TestCompareFoldersFindsRepeatedEdits(t *testing.T) {
	a, b := testFolder{}, testFolder{}
	for i := range 5 {
		name := fmt.Sprint("n", i)
		a[name] = newNotebook(fmt.Sprintf("df%d = spark.table('dev.t%d')\nlimit%d = 1", i, i, i), saveCell)
		b[name] = newNotebook(fmt.Sprintf("df%d = spark.table('prod.t%d')\nlimit%d = 1", i, i, i), saveCell)
	}
	for _, name := range []string{"n0", "n1", "n2"} {
		b[name].Cells[1].Text += logLine
		b[name].Cells[0].Text += "0" // replaces 1 with 10, in a line that differs between notebooks
	}
	b["n3"].Cells[1].Lang = notebook.Scala
	f := mustCompareFolders(t, a, b)
	if len(f.Edits) != 2 || f.Edits[0].PairCount != 5 || f.Edits[0].Words != [2]string{"dev", "prod"} ||
		f.Edits[1].PairCount != 3 || f.Edits[1].Example[0].New != "log.info(step)" {
		t.Fatalf("Edits = %+v, want dev → prod in 5 pairs and the log line in 3", f.Edits)
	}
	for k, p := range f.Pairs {
		if p.OnlyRepeats != (k == 4) || len(p.Repeats) != 2-k/3 {
			t.Errorf("%s: Repeats = %v, OnlyRepeats = %v; want length %d and %v", p.Path(), p.Repeats, p.OnlyRepeats, 2-k/3,
				k == 4)
		}
	}
	d, _ := f.ComparePair(&f.Pairs[0])
	f.MarkRepeats(d)
	first, second := d.Cells[0].Lines, d.Cells[1].Lines
	if fmt.Sprint(first[0].Repeats, first[1].Repeats, second[1].Repeats) != "[1] [] [2]" {
		t.Errorf("cells = %+v, want lines with Repeats [1], [] and [2]", d.Cells)
	}
}

func TestCompareFoldersFindsReplacementsInsideIdentifiers(t *testing.T) {
	a, b := testFolder{}, testFolder{}
	for i, line := range []string{
		"copy(orders_ENV, path, mode)", "copy(ENV_users, path, FORMAT)", "copy(raw_ENV_logs, path, FORMAT)",
		"copy(ENV, path, OWN, mode, FORMAT)",
	} {
		a[fmt.Sprint(i)] = newNotebook(strings.NewReplacer("ENV", "dev", "FORMAT", "csv", "OWN", "mine").Replace(line))
		b[fmt.Sprint(i)] = newNotebook(strings.NewReplacer("ENV", "prod", "FORMAT", "delta", "OWN",
			"yours").Replace(line))
	}
	f := mustCompareFolders(t, a, b)
	var got []string
	for _, e := range f.Edits {
		got = append(got, fmt.Sprint(e.Words, e.PairCount))
	}
	for k := range f.Pairs {
		d, _ := f.ComparePair(&f.Pairs[k])
		f.MarkRepeats(d)
		got = append(got, fmt.Sprint(d.Cells[0].Lines[0].Repeats, d.Cells[0].Lines[0].OnlyRepeats,
			f.Pairs[k].OnlyRepeats))
	}
	want := []string{"[dev prod] 4", "[csv delta] 3", "[1] true true", "[1 2] true true", "[1 2] true true",
		"[1 2] false false"}
	if !slices.Equal(got, want) {
		t.Errorf("edits and pair repeats = %q\nwant %q", got, want)
	}
}

func TestCompareFoldersStopsOnCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := CompareFolders(ctx, testFolder{"a": newNotebook(loadCell)}.listEntries(), nil, Options{})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("CompareFolders error = %v, want context.Canceled", err)
	}
}
