package diff

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"nbscout/internal/parallel"

	"nbscout/notebook"
)

// minRenameScore is the minimum line set similarity for pairing two notebooks at different paths as a rename.
const minRenameScore score = 50

// An Entry is a notebook in a folder. Notebooks are loaded on demand and not retained, which bounds memory use.
type Entry struct {
	Path string // the path relative to the compared folder, without a leading slash
	Load func() (*notebook.Notebook, error)
}

// A NotebookPair is one row of a folder comparison. Its Op is Moved if the paths differ and the content is equal.
type NotebookPair struct {
	Op      Op
	A, B    *Entry // the two entries; nil on the side that lacks the notebook
	Renamed bool   // the entries were paired by content, not by path
	Stat    Stat
	Repeats []int // the numbers of the pair's repeated edits
	// OnlyRepeats is true if the pair has no difference other than its repeated edits.
	OnlyRepeats bool
	Err         error // the error from loading A or B; if non-nil, Op is Changed, Added or Removed

	editKeys []uint64
}

// Path returns the path under which the pair is listed: B's, or A's if B is nil.
func (p *NotebookPair) Path() string { return cmp.Or(p.B, p.A).Path }

// A FolderComparison is the result of CompareFolders.
type FolderComparison struct {
	Pairs []NotebookPair // the notebook pairs, sorted by path
	Edits []Edit         // the repeated edits, by descending pair count; edit number n is Edits[n-1]

	opts            Options
	editNumberByKey map[uint64]int
}

// CompareFolders pairs the notebooks of a and b by path without extension, and the remaining ones by content. The only
// error it returns is ctx's.
func CompareFolders(ctx context.Context, a, b []Entry, opts Options) (*FolderComparison, error) {
	p := matching{newUnmatchedIndexes(len(a)), newUnmatchedIndexes(len(b))}
	linkByName(&p, a, b, func(name string) string { return name })
	linkByName(&p, a, b, notebook.Normalize)
	linkByName(&p, a, b, notebook.TrimExt)
	linkByName(&p, a, b, func(name string) string { return notebook.TrimExt(notebook.Normalize(name)) })
	linkByName(&p, a, b, stripArchiveNames)
	byName := slices.Clone(p.matchOfA)
	if err := linkByContent(ctx, &p, a, b, opts); err != nil {
		return nil, err
	}
	f := &FolderComparison{opts: opts}
	for i, j := range p.matchOfA {
		if j == unmatched {
			f.Pairs = append(f.Pairs, NotebookPair{Op: Removed, A: &a[i]})
		} else {
			f.Pairs = append(f.Pairs, NotebookPair{Op: Changed, A: &a[i], B: &b[j], Renamed: byName[i] == unmatched})
		}
	}
	for _, j := range listUnmatchedItems(p.matchOfB, 0, len(b)) {
		f.Pairs = append(f.Pairs, NotebookPair{Op: Added, B: &b[j]})
	}
	slices.SortStableFunc(f.Pairs, func(x, y NotebookPair) int { return comparePaths(x.Path(), y.Path()) })
	err := parallel.For(ctx, len(f.Pairs), func(k int) error {
		f.computePairStat(&f.Pairs[k])
		return nil
	})
	if err != nil {
		return nil, err
	}
	if f.Edits, err = f.findRepeatedEdits(ctx); err != nil {
		return nil, err
	}
	f.numberEdits()
	return f, nil
}

// comparePaths orders paths by component, so that the entries of a folder are contiguous.
func comparePaths(a, b string) int {
	return strings.Compare(strings.ReplaceAll(a, "/", "\x00"), strings.ReplaceAll(b, "/", "\x00"))
}

// stripArchiveNames returns p without its extension and archive components: the path after extracting each archive
// into its parent directory.
func stripArchiveNames(p string) string {
	parts := slices.DeleteFunc(strings.Split(notebook.Normalize(p), "/"), func(part string) bool {
		return strings.EqualFold(path.Ext(part), ".dbc") || strings.EqualFold(path.Ext(part), ".zip")
	})
	return notebook.TrimExt(strings.Join(parts, "/"))
}

func linkByName(p *matching, a, b []Entry, name func(path string) string) {
	linkEqualElements(p, listUnmatchedItems(p.matchOfA, 0, len(a)), listUnmatchedItems(p.matchOfB, 0, len(b)),
		func(i int) string { return name(a[i].Path) }, func(j int) string { return name(b[j].Path) })
}

// linkEqualElements links the items of inA and inB that have equal keys, in order of occurrence.
func linkEqualElements[K comparable](p *matching, inA, inB []int, keyA, keyB func(int) K) {
	queueByKey := map[K][]int{}
	for _, i := range inA {
		queueByKey[keyA(i)] = append(queueByKey[keyA(i)], i)
	}
	for _, j := range inB {
		queue := queueByKey[keyB(j)]
		if len(queue) > 0 {
			p.addLink(link{queue[0], j})
			queueByKey[keyB(j)] = queue[1:]
		}
	}
}

// maxRenameCandidates is the maximum number of rename candidates stored per notebook.
const maxRenameCandidates = 32

func linkByContent(ctx context.Context, p *matching, a, b []Entry, opts Options) error {
	unmatchedA, unmatchedB := listUnmatchedItems(p.matchOfA, 0, len(a)), listUnmatchedItems(p.matchOfB, 0, len(b))
	if len(unmatchedA) == 0 || len(unmatchedB) == 0 {
		return nil
	}
	x, y := make([]fingerprint, len(a)), make([]fingerprint, len(b))
	err := parallel.For(ctx, len(unmatchedA)+len(unmatchedB), func(k int) error {
		if k < len(unmatchedA) {
			x[unmatchedA[k]] = computeFingerprint(a[unmatchedA[k]], opts)
		} else {
			y[unmatchedB[k-len(unmatchedA)]] = computeFingerprint(b[unmatchedB[k-len(unmatchedA)]], opts)
		}
		return nil
	})
	if err != nil {
		return err
	}
	dropMatched := func() {
		unmatchedA = slices.DeleteFunc(unmatchedA,
			func(i int) bool { return p.matchOfA[i] != unmatched || x[i].lineHashes == nil })
		unmatchedB = slices.DeleteFunc(unmatchedB,
			func(j int) bool { return p.matchOfB[j] != unmatched || y[j].lineHashes == nil })
	}
	dropMatched()
	linkEqualElements(p, unmatchedA, unmatchedB, func(i int) fingerprintKey { return x[i].fingerprintKey },
		func(j int) fingerprintKey { return y[j].fingerprintKey })
	dropMatched()
	linkEqualElements(p, unmatchedA, unmatchedB, func(i int) uint64 { return x[i].content },
		func(j int) uint64 { return y[j].content })
	dropMatched()
	linkByRank(findRenameCandidates(x, y, unmatchedA, unmatchedB), p.addLink)
	return nil
}

// findRenameCandidates returns the highest-ranked candidates of each unmatched notebook. An equal base name raises the
// rank.
func findRenameCandidates(x, y []fingerprint, unmatchedA, unmatchedB []int) []candidate {
	listLineSets := func(fingerprints []fingerprint, indexes []int) [][]uint32 {
		list := make([][]uint32, len(indexes))
		for k, i := range indexes {
			list[k] = fingerprints[i].lineHashes
		}
		return list
	}
	const sameNameBonus = 20
	rows := make([][]candidate, len(unmatchedA))
	computeSimilarities(listLineSets(x, unmatchedA), listLineSets(y, unmatchedB), func(k, l int, s score) {
		c := candidate{link{unmatchedA[k], unmatchedB[l]}, int(s)}
		if x[c.a].name == y[c.b].name {
			c.rank += sameNameBonus
		}
		if c.rank < int(minRenameScore) {
			return
		}
		position, _ := slices.BinarySearchFunc(rows[k], c, func(existing, c candidate) int {
			return cmp.Or(cmp.Compare(c.rank, existing.rank), -1)
		})
		if position < maxRenameCandidates {
			rows[k] = slices.Insert(rows[k][:min(len(rows[k]), maxRenameCandidates-1)], position, c)
		}
	})
	return slices.Concat(rows...)
}

type fingerprintKey struct {
	name    string
	content uint64
}

// A fingerprint stores the hashes by which a notebook is matched with one at another path.
type fingerprint struct {
	fingerprintKey
	lineHashes []uint32 // nil if the notebook is empty or unreadable
}

func computeFingerprint(e Entry, opts Options) fingerprint {
	f := fingerprint{name: path.Base(notebook.TrimExt(notebook.Normalize(e.Path)))}
	nb, err := e.Load()
	if err != nil {
		return f // computePairStat reports the error
	}
	for _, c := range PrepareSide(nb, opts).cells {
		f.content = f.content*0x100000001b3 + c.key
		for line := range strings.Lines(c.body) {
			line = strings.TrimSpace(line)
			if line != "" {
				f.lineHashes = append(f.lineHashes, uint32(xxh3.HashString(line)))
			}
		}
	}
	f.lineHashes = sortAndDeduplicate(f.lineHashes)
	return f
}

func (f *FolderComparison) computePairStat(p *NotebookPair) {
	d, err := f.ComparePair(p)
	if err != nil {
		p.Err = err
		return
	}
	p.Stat = d.ComputeStat()
	switch {
	case p.Op != Changed:
	case !p.Stat.IsEqual():
		p.editKeys = d.listEditKeys()
	case p.Renamed:
		p.Op = Moved
	default:
		p.Op = Same
	}
}

// ComparePair returns the diff of p. A nil p.A or p.B is treated as an empty notebook.
func (f *FolderComparison) ComparePair(p *NotebookPair) (*Diff, error) {
	sides := [2]*notebook.Notebook{{}, {}}
	for k, e := range [...]*Entry{p.A, p.B} {
		if e != nil {
			var err error
			if sides[k], err = e.Load(); err != nil {
				return nil, err
			}
		}
	}
	return CompareNotebooks(sides[0], sides[1], f.opts), nil
}

// CountByOp returns the pair count for each Op.
func (f *FolderComparison) CountByOp() (byOp [Moved + 1]int) {
	for i := range f.Pairs {
		byOp[f.Pairs[i].Op]++
	}
	return byOp
}
