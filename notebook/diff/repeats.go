package diff

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"nbscout/internal/parallel"
)

const (
	// minRepeatCount is the minimum number of notebook pairs that must contain an edit for it to be an Edit.
	minRepeatCount = 3
	// minReplacementLength is the minimum length at which a replacement identifies an edit independently of its line.
	// Shorter replacements, such as 1 for 0, are equal only if their lines are equal.
	minReplacementLength = 3
)

// An Edit is a difference that several pairs of notebooks share: the same words replaced within a line,
// or the same run of lines added, removed or rewritten.
type Edit struct {
	PairCount int
	Words     [2]string // the old and the new text; both are empty for an edit of whole lines
	Example   []Line    // the edit's lines in the first pair that contains it
	Lang      string    // the language of Example

	key uint64
}

// An editOccurrence is one occurrence of a candidate Edit.
type editOccurrence struct {
	key   uint64
	words [2]string
	lines []Line // a subslice of the diff's lines, not a copy
	lang  string
}

// iterateEdits yields edits that together cover every differing line of d. A line may have several replacements.
func (d *Diff) iterateEdits() iter.Seq[editOccurrence] {
	return func(yield func(editOccurrence) bool) {
		for k := range d.Cells {
			c := &d.Cells[k]
			for rest := c.Lines; len(rest) > 0; {
				if !rest[0].IsDifferent() {
					rest = rest[1:]
					continue
				}
				edits := findLeadingEdits(rest)
				for _, e := range edits {
					e.lang = cmp.Or(d.right.findCell(c.B), d.left.findCell(c.A)).Lang
					if !yield(e) {
						return
					}
				}
				rest = rest[len(edits[0].lines):]
			}
		}
	}
}

// findLeadingEdits returns the replacements in the first line, or else the one edit of whole lines that starts there.
func findLeadingEdits(lines []Line) []editOccurrence {
	var edits []editOccurrence
	for _, w := range findReplacedWords(&lines[0]) {
		edits = append(edits, editOccurrence{key: xxh3.HashString(w[0] + "\x00" + w[1]), words: w, lines: lines[:1]})
	}
	if edits != nil {
		return edits
	}
	n := 1
	for lines[0].Op != Changed && n < len(lines) && lines[n].IsDifferent() && lines[n].Op != Changed {
		n++
	}
	var text []byte
	for _, l := range lines[:n] {
		indent := l.Old[:len(l.Old)-len(trimStart(l.Old))]
		if strings.HasPrefix(l.New, indent) {
			l.Old, l.New = l.Old[len(indent):], l.New[len(indent):] // the key ignores shared indentation
		}
		text = append(append(append(append(text, l.Old...), '\n', byte(l.Op)), l.New...), '\n')
	}
	return []editOccurrence{{key: xxh3.Hash(text), lines: lines[:n]}}
}

// findReplacedWords returns the old and new text of each replacement in l, or nil if any is shorter than
// minReplacementLength.
func findReplacedWords(l *Line) [][2]string {
	if l.Op != Changed {
		return nil
	}
	var words [][2]string
	oldSpans, newSpans := CompareWords(l.Old, l.New)
	for k := range oldSpans {
		w := [2]string{strings.TrimSpace(l.Old[oldSpans[k][0]:oldSpans[k][1]]),
			strings.TrimSpace(l.New[newSpans[k][0]:newSpans[k][1]])}
		if w[0] == w[1] || min(len(w[0]), len(w[1])) < minReplacementLength {
			return nil
		}
		core := trimCommonSegments(w)
		if max(len(core[0]), len(core[1])) >= minReplacementLength {
			w = core
		}
		words = append(words, w)
	}
	return words
}

// trimCommonSegments removes the common leading and trailing segments of two snake_case names: sales_dev_db and
// sales_prod_db become dev and prod.
func trimCommonSegments(w [2]string) [2]string {
	a, b := strings.Split(w[0], "_"), strings.Split(w[1], "_")
	for min(len(a), len(b)) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for min(len(a), len(b)) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return [2]string{strings.Join(a, "_"), strings.Join(b, "_")}
}

// MarkRepeats sets Repeats and OnlyRepeats in the lines of a pair's diff.
func (f *FolderComparison) MarkRepeats(d *Diff) {
	var previous *Line
	for e := range d.iterateEdits() {
		number, first := f.editNumberByKey[e.key], &e.lines[0] != previous
		for i := range e.lines {
			l := &e.lines[i]
			l.OnlyRepeats = number > 0 && (first || l.OnlyRepeats)
			if number > 0 {
				l.Repeats = append(l.Repeats, number)
			}
		}
		previous = &e.lines[0]
	}
}

// nonTextEditKey is the key of a cell move or a metadata difference, which is never an Edit.
const nonTextEditKey uint64 = 0

func (d *Diff) listEditKeys() []uint64 {
	var keys []uint64
	if slices.ContainsFunc(d.Cells, func(c Cell) bool { return c.Moved || c.Notes != nil }) {
		keys = append(keys, nonTextEditKey)
	}
	for e := range d.iterateEdits() {
		keys = append(keys, e.key)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// findRepeatedEdits returns the edits that at least minRepeatCount pairs contain. Only edit keys are stored, so it
// compares the first pair with each edit again to obtain an example.
func (f *FolderComparison) findRepeatedEdits(ctx context.Context) ([]Edit, error) {
	counts := map[uint64]int{}
	for k := range f.Pairs {
		for _, key := range f.Pairs[k].editKeys {
			counts[key]++
		}
	}
	delete(counts, nonTextEditKey)
	firstIn := make([]map[uint64]int, len(f.Pairs))
	for k := range f.Pairs {
		for _, key := range f.Pairs[k].editKeys {
			if counts[key] >= minRepeatCount {
				if firstIn[k] == nil {
					firstIn[k] = map[uint64]int{}
				}
				firstIn[k][key], counts[key] = counts[key], 0
			}
		}
	}
	found := make([][]Edit, len(f.Pairs))
	err := parallel.For(ctx, len(f.Pairs), func(k int) error {
		if firstIn[k] == nil {
			return nil
		}
		d, err := f.ComparePair(&f.Pairs[k])
		if err != nil {
			return nil //nolint:nilerr // the pair's edits are then shown at each occurrence
		}
		for e := range d.iterateEdits() {
			pairs := firstIn[k][e.key]
			if pairs > 0 {
				found[k] = append(found[k], Edit{pairs, e.words, slices.Clone(e.lines), e.lang, e.key})
				delete(firstIn[k], e.key)
			}
		}
		return nil
	})
	return slices.Concat(found...), err
}

// numberEdits sorts f.Edits by descending pair count, and sets Repeats and OnlyRepeats in each pair.
func (f *FolderComparison) numberEdits() {
	slices.SortStableFunc(f.Edits, func(x, y Edit) int { return cmp.Compare(y.PairCount, x.PairCount) })
	f.editNumberByKey = make(map[uint64]int, len(f.Edits))
	for k, e := range f.Edits {
		f.editNumberByKey[e.key] = k + 1
	}
	for k := range f.Pairs {
		p := &f.Pairs[k]
		for _, key := range p.editKeys {
			n := f.editNumberByKey[key]
			if n > 0 {
				p.Repeats = append(p.Repeats, n)
			}
		}
		slices.Sort(p.Repeats)
		p.OnlyRepeats, p.editKeys = len(p.Repeats) > 0 && len(p.Repeats) == len(p.editKeys), nil
	}
}
