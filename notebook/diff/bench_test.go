package diff

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nbscout/notebook"
	"nbscout/notebook/format"
)

type largeCase struct {
	name string
	a, b *notebook.Notebook
}

// generateLargeCases returns pairs of notebooks with size cells, and pairs of cells with 10*size lines.
func generateLargeCases(size int) []largeCase {
	r := rand.New(rand.NewPCG(5, 6))
	expandTemplate := func(n int, format string) []string {
		list := make([]string, n)
		for i := range list {
			list[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i))
		}
		return list
	}
	shuffleCopy := func(list []string) []string {
		list = slices.Clone(list)
		r.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
		return list
	}
	cellTemplate := strings.Join([]string{loadCell, "df_# = spark.table('t_#')", cleanCell, saveCell}, "\n")
	buildFromCells := func(cells []string) *notebook.Notebook { return newNotebook(cells...) }
	buildFromLines := func(lines []string) *notebook.Notebook { return newNotebook(strings.Join(lines, "\n")) }
	var cases []largeCase
	for _, kind := range []struct {
		name, item string
		n          int
		notebook   func([]string) *notebook.Notebook
	}{
		{"cells", cellTemplate, size, buildFromCells},
		{"lines", "insert into t values (#, 'name_#', now());", 10 * size, buildFromLines},
	} {
		add := func(name string, a, b []string) {
			cases = append(cases, largeCase{kind.name + "/" + name, kind.notebook(a), kind.notebook(b)})
		}
		n, base := kind.n, expandTemplate(kind.n, kind.item)
		edited, alternate := expandTemplate(n, kind.item+" ; done(#)"), slices.Clone(base)
		for i := 0; i < n; i += 2 {
			alternate[i] = edited[i]
		}
		repeated := slices.Repeat(base[:1], n)
		add("identical", base, base)
		add("all-edited", base, edited[1:])
		add("every-other-edited", base, alternate)
		add("unrelated", base, expandTemplate(n, "print(other_#)"))
		add("shuffled", base, shuffleCopy(base))
		add("shuffled-and-edited", base, shuffleCopy(edited))
		add("one-repeated", append([]string{"first"}, repeated...), append(repeated, "last"))
		add("one-repeated-and-edited", repeated, slices.Repeat(edited[:1], n))
		add("two-repeated", generateLines(r, n, 2), generateLines(r, n, 2))
		add("fifty-repeated", generateLines(r, n, 50), generateLines(r, n, 50))
	}
	return cases
}

func TestCompareOfLargeInputsReconstructsBothSides(t *testing.T) {
	for _, c := range generateLargeCases(150) {
		t.Run(c.name, func(t *testing.T) { checkDiff(t, c.a, c.b, Options{}) })
	}
}

func BenchmarkCompare(b *testing.B) {
	for _, c := range generateLargeCases(2000) {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				CompareNotebooks(c.a, c.b, Options{})
			}
		})
	}
}

// BenchmarkAlignFamily aligns one notebook of 60 cells with 500 copies that each differ in three.
func BenchmarkAlignFamily(b *testing.B) {
	base := generateLargeCases(60)[0].a
	members := make([]*notebook.Notebook, 500)
	for i := range members {
		members[i] = &notebook.Notebook{Cells: slices.Clone(base.Cells)}
		for k := range 3 {
			members[i].Cells[(i+20*k)%60].Text += logLine
		}
	}
	for b.Loop() {
		side := PrepareSide(base, Options{})
		for _, m := range members {
			side.AlignCells(PrepareSide(m, Options{}))
		}
	}
}

// BenchmarkCompareFolders compares the notebooks below $NBSCOUT_CORPUS with copies in which one word is replaced
// throughout and every tenth notebook is renamed.
func BenchmarkCompareFolders(b *testing.B) {
	root := os.Getenv("NBSCOUT_CORPUS")
	if root == "" {
		b.Skip("set NBSCOUT_CORPUS to a directory of notebooks")
	}
	var left, right []Entry
	err := filepath.WalkDir(root, func(file string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || !format.IsCandidate(file) {
			return err
		}
		result, _ := format.ReadFile(file, file)
		for _, original := range result.Notebooks {
			edited := *original
			edited.Cells = slices.Clone(original.Cells)
			for i, c := range edited.Cells {
				edited.Cells[i].Text = strings.ReplaceAll(c.Text, "spark", "session")
			}
			if len(right)%10 == 0 {
				edited.Path += " copy"
			}
			left = append(left, Entry{original.Path, func() (*notebook.Notebook, error) { return original, nil }})
			right = append(right, Entry{edited.Path, func() (*notebook.Notebook, error) { return &edited, nil }})
		}
		return nil
	})
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := CompareFolders(b.Context(), left, right, Options{}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(len(left)), "pairs")
}
