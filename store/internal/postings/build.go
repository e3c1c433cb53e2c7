package postings

import (
	"runtime"

	"golang.org/x/sync/errgroup"

	"nbscout/store/internal/bitset"
	"nbscout/store/internal/column"
	"nbscout/store/match"
)

// BuildPostings indexes texts and adds the resulting columns to columns, with name as their prefix. Each goroutine runs
// under recoverPanic, which converts a panic to an error.
func BuildPostings(
	columns map[string][]byte, name string, texts []string, recoverPanic func(func() error) error,
) error {
	const minShardSize, maxWorkers = 1 << 20, 4 // each worker allocates its own gramTable
	totalSize := 0
	for _, text := range texts {
		totalSize += len(text)
	}
	shardSize := max(minShardSize, totalSize/min(runtime.GOMAXPROCS(0), maxWorkers)+1)
	filters := newBloomFilters(texts)
	var tables []*gramTable
	var workers errgroup.Group
	for next := 0; next < len(texts); {
		lo := next
		for byteCount := 0; next < len(texts) && byteCount < shardSize; next++ {
			byteCount += len(texts[next])
		}
		table, hi := &gramTable{}, next
		tables = append(tables, table)
		workers.Go(func() error {
			return recoverPanic(func() error {
				var folded []byte
				for i := lo; i < hi; i++ {
					folded = append(match.FoldCase(folded[:0], texts[i]), padding, padding)
					table.add(uint32(i), folded)
					fillBloomFilter(filters.Entry(i), folded)
				}
				table.flush()
				return nil
			})
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	w := listWriter{scratch: bitset.New(len(texts))}
	w.lists.Data = make([]byte, 0, totalSize/2)
	w.mergeTables(tables)
	columns[name+".grams"] = w.grams
	w.lists.AddColumns(columns, name+".lists")
	filters.AddColumns(columns, name+".sieves")
	return nil
}

type listWriter struct {
	grams   []byte
	lists   column.TableBuilder
	scratch bitset.Set
}

// mergeTables concatenates the posting lists of tables, which cover consecutive text ranges, and writes them in trigram
// order.
func (w *listWriter) mergeTables(tables []*gramTable) {
	var list GapList
	for first := range 256 {
		firstByteStart := len(w.grams) / 4
		for second := range 256 {
			pair, pairStart := first<<8|second, len(w.grams)/4
			var groups []*gramGroup
			for _, t := range tables {
				g := &t.groups[first]
				if g.pages[second] != nil {
					groups = append(groups, g)
				}
			}
			for third := 0; third < 256 && groups != nil; third++ {
				list = GapList{Gaps: list.Gaps[:0]}
				for _, g := range groups {
					g.appendList(&list, second, third)
				}
				w.addList(pair<<8|third, list.Gaps)
			}
			w.addUnion(pair<<8|wildcard, pairStart)
		}
		w.addUnion(first<<16|wildcard<<8|wildcard, firstByteStart)
	}
}

func (w *listWriter) addList(gram int, gaps []byte) {
	switch {
	case len(gaps) == 0:
		return
	case len(gaps) < 8*len(w.scratch):
		w.lists.Data = append(w.lists.Data, gaps...)
	default:
		clear(w.scratch)
		w.scratch.UnionGaps(gaps)
		w.lists.Data = w.scratch.AppendBytes(w.lists.Data)
	}
	w.endList(gram)
}

func (w *listWriter) endList(gram int) {
	w.grams = le.AppendUint32(w.grams, uint32(gram))
	w.lists.EndEntry()
}

// addUnion stores under gram the union of the lists at index first and later, if their total size exceeds
// minUnionSizeInBitmaps bitmaps.
func (w *listWriter) addUnion(gram, first int) {
	const minUnionSizeInBitmaps = 3
	getOffset := func(i int) int { return int(le.Uint32(w.lists.Offsets[4*i:])) }
	end := len(w.grams) / 4
	if first == end || getOffset(end)-getOffset(first) <= minUnionSizeInBitmaps*8*len(w.scratch) {
		return
	}
	clear(w.scratch)
	for i := end - 1; i >= first; i-- {
		list := w.lists.Entry(i)
		if len(list) == 8*len(w.scratch) {
			w.scratch.UnionBytes(list)
		} else {
			w.scratch.UnionGaps(list)
		}
		pair := le.Uint32(w.grams[4*i:])
		if pair&0xff == wildcard { // this union already includes the lists with the same two-byte prefix
			for i > first && le.Uint32(w.grams[4*(i-1):])>>8 == pair>>8 {
				i--
			}
		}
	}
	w.lists.Data = w.scratch.AppendBytes(w.lists.Data)
	w.endList(gram)
}
