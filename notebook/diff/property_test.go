package diff

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"nbscout/notebook"
)

// generateNotebookPair returns a random notebook and a copy with cells inserted, removed, edited, split and moved. The
// alphabet is small, so that cells and lines repeat.
func generateNotebookPair(r *rand.Rand) (a, b *notebook.Notebook) {
	words := []string{"df", "x", "=", "load(t)", "select", "# note", "  ", "\t", "表", "é", ")"}
	generateLine := func() string {
		var s string
		for range r.IntN(5) {
			s += words[r.IntN(len(words))] + " "
		}
		return s
	}
	generateCell := func() string {
		lines := make([]string, r.IntN(1+r.IntN(9)*r.IntN(9)))
		for i := range lines {
			lines[i] = generateLine()
		}
		return []string{"", "", "%sql\n", "%md ", "T|", "# note|"}[r.IntN(6)] + strings.Join(lines, "\n")
	}
	var cells []string
	for range r.IntN(12) {
		cells = append(cells, generateCell())
	}
	a = newNotebook(cells...)
	for range r.IntN(6) {
		if len(cells) == 0 || r.IntN(5) == 0 {
			cells = slices.Insert(cells, r.IntN(len(cells)+1), generateCell())
			continue
		}
		i := r.IntN(len(cells))
		text, lines := cells[i], strings.Split(cells[i], "\n")
		k := r.IntN(len(lines))
		cells = slices.Delete(cells, i, i+1)
		switch r.IntN(4) {
		case 0:
			cells = slices.Insert(cells, r.IntN(len(cells)+1), text)
		case 1:
			cells = slices.Insert(cells, i, strings.Join(lines[:k], "\n"), strings.Join(lines[k:], "\n"))
		case 2:
			cells = slices.Insert(cells, i, strings.Join(slices.Replace(lines, k, k+r.IntN(2), generateLine()), "\n"))
		}
	}
	return a, newNotebook(cells...)
}

// normalizeCellsNaively is the reference implementation of the documented cell normalization. Its keys are cell
// numbers.
func normalizeCellsNaively(n *notebook.Notebook) map[int]string {
	cells := map[int]string{}
	for i, c := range n.Cells {
		text := regexp.MustCompile(`^\s*%(sql|md)[ \t]*`).ReplaceAllString(c.Text, "")
		text = strings.Trim(regexp.MustCompile(`(?m)[ \t]+$`).ReplaceAllString(text, ""), "\n")
		if title := strings.TrimSpace(c.Title); title != "" || text != "" {
			cells[i+1] = title + "|" + text
		}
	}
	return cells
}

// reconstructSide returns the cells of one side, using only the lines of d.
func reconstructSide(t *testing.T, d *Diff, right bool) map[int]string {
	cells := map[int]string{}
	for _, c := range d.Cells {
		number, title, lines := c.A, "", []string(nil)
		if right {
			number = c.B
		}
		for _, l := range c.Lines {
			text, absent := l.Old, l.Op == Added
			if right && l.Op != Same { // take the right side's unchanged lines from the left side
				text, absent = l.New, l.Op == Removed
			}
			if l.IsTitle() {
				title = text
			} else if !absent {
				lines = append(lines, text)
			}
		}
		if _, isDuplicate := cells[number]; isDuplicate {
			t.Fatalf("cell %d occurs in 2 pairs, expected 1", number)
		} else if number > 0 {
			cells[number] = title + "|" + strings.Join(lines, "\n")
		}
	}
	return cells
}

func checkDiff(t *testing.T, a, b *notebook.Notebook, opts Options) {
	t.Helper()
	d := CompareNotebooks(a, b, opts)
	lastA, lastB := 0, 0
	for _, c := range d.Cells {
		differs := slices.ContainsFunc(c.Lines, func(l Line) bool { return l.IsDifferent() }) || c.Notes != nil
		if differs != (c.Op != Same && c.Op != Moved) {
			t.Fatalf("cell = %+v, differs = %v; want Op Same or Moved if and only if differs is false", c, differs)
		}
		if c.A > 0 && !c.Moved && c.A <= lastA || c.B > 0 && c.B <= lastB {
			t.Fatalf("pair = %+v, want A > %d (unless Moved) and B > %d", c.Pair, lastA, lastB)
		}
		lastB = max(lastB, c.B)
		if !c.Moved {
			lastA = max(lastA, c.A)
		}
	}
	for right, n := range map[bool]*notebook.Notebook{false: a, true: b} {
		got, want := reconstructSide(t, d, right), normalizeCellsNaively(n)
		if ignoring := opts.IgnoreSpace || opts.IgnoreLines != nil; !ignoring && len(got) != len(want) {
			t.Fatalf("reconstructSide = %#v, want %#v", got, want)
		}
		for number, text := range got {
			if text != want[number] {
				t.Fatalf("reconstructed text of cell %d = %q, want %q", number, text, want[number])
			}
		}
	}
}

func TestCompareReconstructsBothSides(t *testing.T) {
	ignoring := []Options{{}, {}, {IgnoreSpace: true}, {IgnoreLines: []*regexp.Regexp{regexp.MustCompile("^# note")}}}
	for seed := range uint64(2000) {
		a, b := generateNotebookPair(rand.New(rand.NewPCG(seed, 0)))
		opts := ignoring[seed%4]
		if !t.Run(fmt.Sprint(seed), func(t *testing.T) { checkDiff(t, a, b, opts) }) {
			break
		}
		if !CompareNotebooks(a, a, opts).ComputeStat().IsEqual() {
			t.Fatalf("seed %d: IsEqual of CompareNotebooks(a, a) = false, want true", seed)
		}
	}
}

func FuzzCompare(f *testing.F) {
	f.Add("a\n\nb;%sql c;T|d", "%md x;a\nb;d")
	f.Fuzz(func(t *testing.T, a, b string) {
		d := CompareNotebooks(newNotebook(strings.Split(a, ";")...), newNotebook(strings.Split(b, ";")...), Options{})
		if (len(d.ListChanges()) == 0) != d.ComputeStat().IsEqual() {
			t.Errorf("ListChanges = %v, ComputeStat = %+v; want no changes if and only if IsEqual", d.ListChanges(),
				d.ComputeStat())
		}
		oldSpans, newSpans := CompareWords(a, b)
		for k := len(oldSpans) - 1; k >= 0; k-- {
			a = a[:oldSpans[k][0]] + b[newSpans[k][0]:newSpans[k][1]] + a[oldSpans[k][1]:]
		}
		if oldSpans != nil && a != b {
			t.Errorf("text after applying the CompareWords spans = %q, want %q", a, b)
		}
	})
}

func TestLinkCommonItemsMatchesReferenceLCS(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for round := range 400 {
		size, alphabet := []int{maxExactItemCount / 2, 600}[round%20/19], 2+r.IntN(20)
		a, b := generateLines(r, r.IntN(size), alphabet), generateLines(r, r.IntN(size), alphabet)
		links := linkCommonItems(a, b)
		for k, l := range links {
			if a[l.a] != b[l.b] || k > 0 && (l.a <= links[k-1].a || l.b <= links[k-1].b) {
				t.Fatalf("linkCommonItems(%q, %q) contains link %v, want ascending links between equal items", a, b, l)
			}
		}
		best := block{0, len(a), 0, len(b)}.computeWeightedLCS(func(i, j int) int {
			if a[i] == b[j] {
				return 1
			}
			return 0
		})
		if exact := len(a)+len(b) <= maxExactItemCount; exact && len(links) != len(best) || len(links) < len(best)/2 {
			t.Errorf("link count for %d and %d items = %d, want the LCS length %d (at least half if inexact)", len(a), len(b),
				len(links), len(best))
		}
	}
}

func TestComputeSimilaritiesMatchesPairwiseScores(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	var sets [2][][]uint32
	for i := range 80 {
		sets[i%2] = append(sets[i%2], extractFeatures(strings.Join(generateLines(r, r.IntN(6), 30), " ")))
	}
	got := map[link]score{}
	computeSimilarities(sets[0], sets[1], func(i, j int, s score) { got[link{i, j}] = s })
	for i, a := range sets[0] {
		for j, b := range sets[1] {
			if want := computeSimilarity(a, b); got[link{i, j}] != want {
				t.Errorf("similarity of sets %d and %d = %d, want %d", i, j, got[link{i, j}], want)
			}
		}
	}
}

func generateLines(r *rand.Rand, n, alphabet int) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprint("v", r.IntN(alphabet))
	}
	return lines
}
