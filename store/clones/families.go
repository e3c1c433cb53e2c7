package clones

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"nbscout/simhash"
	"nbscout/store"
	"nbscout/store/internal/column"
	"nbscout/store/internal/segment"
	"nbscout/store/query"
)

// Options set the clone criteria and the notebooks to compare. Gone notebooks are always excluded.
// The index stores the families for DefaultOptions; those for other options are computed on demand.
type Options struct {
	simhash.Params
	Query    *query.Query          // if not nil, only the notebooks that match Query are compared
	Progress func(done, total int) // an optional callback, called serially from worker goroutines
}

// DefaultOptions returns the options for which the index stores its families.
func DefaultOptions() Options { return Options{Params: simhash.Defaults} }

// A Family is a connected component of the graph of clone pairs.
type Family struct {
	Members []Member // the centre, then the other members sorted by distance and address
}

// A Member is a notebook in a family.
type Member struct {
	store.Info
	Distance float64 // the distance to the family's centre
	Oldest   bool    // Modified is earlier than that of every other member with a known timestamp
}

// Centre returns the Info of the family's centre, which is Members[0].
func (f Family) Centre() store.Info { return f.Members[0].Info }

// Drift returns the distance of the member that is furthest from the centre.
func (f Family) Drift() float64 { return f.Members[len(f.Members)-1].Distance }

// FindLatestModifiedTime returns the latest modification time of any member.
func (f Family) FindLatestModifiedTime() time.Time {
	return slices.MaxFunc(f.Members, func(a, b Member) int { return a.Modified.Compare(b.Modified) }).Modified
}

// A Pair is two notebooks that are clones, sorted by address.
type Pair struct {
	A, B     store.Info
	Distance float64
}

// ListFamilies returns every family, sorted by descending size and then by the address of the centre.
func (rd Reader) ListFamilies(ctx context.Context, opts Options) ([]Family, error) {
	return rd.view.ReadValue(func() ([]Family, error) {
		if opts.Params == simhash.Defaults && opts.Query == nil {
			stored, err := rd.loadFamilies(ctx)
			if err != nil {
				return nil, err
			}
			return rd.listStoredFamilies(stored), nil
		}
		c, err := rd.compareClones(ctx, opts, nil)
		if err != nil {
			return nil, err
		}
		return listFamilies(c.table, c.docs), nil
	})
}

// BuildFamilies computes the families at the default settings from the notebook text, ignoring the families file.
// It is for benchmarks and verification.
func (rd Reader) BuildFamilies(ctx context.Context) ([]Family, error) {
	return rd.view.ReadValue(func() ([]Family, error) {
		columns, err := updateFamilies(ctx, rd, nil)
		if err != nil {
			return nil, err
		}
		return rd.listStoredFamilies(rd.readFamilies(column.NewSetInMemory(columns))), nil
	})
}

// FindFamily returns a notebook's family at the default settings. It has no members if the notebook has no clones.
func (rd Reader) FindFamily(ctx context.Context, id store.ID) (Family, error) {
	return rd.view.ReadValue(func() (Family, error) {
		stored, err := rd.loadFamilies(ctx)
		if err != nil || id > rd.view.LastID || stored.findCentre(id) == 0 {
			return Family{}, err
		}
		familyCentre := stored.findCentre(id)
		var members []Member
		for _, row := range stored.selectRows(func(_, centre store.ID) bool { return centre == familyCentre }) {
			p, err := rd.view.Segments.FindByID(row.id())
			if err != nil {
				return Family{}, err
			}
			members = append(members, Member{Info: store.ReadInfo(p), Distance: row.distance()})
		}
		return newFamily(members, familyCentre), nil
	})
}

// ListPairs yields every pair of clones once, grouped by family. It does not buffer the pairs.
func (rd Reader) ListPairs(ctx context.Context, opts Options) iter.Seq2[Pair, error] {
	return func(yield func(Pair, error) bool) {
		infos := map[int32]store.Info{}
		c, err := rd.view.ReadValue(func() (*cloneComparison, error) {
			c, err := rd.compareClones(ctx, opts, nil)
			if err != nil {
				return nil, err
			}
			c.table.Signatures = c.table.Clone() // the caller's loop runs outside View.Read
			for doc, centre := range c.table.Centres {
				if centre != simhash.None {
					infos[int32(doc)] = store.ReadInfo(c.docs[doc])
				}
			}
			return c, nil
		})
		if err != nil {
			yield(Pair{}, err)
			return
		}
		byAddress := func(a, b int32) int { return infos[a].Compare(infos[b].Address) }
		families := c.table.ListFamilies()
		for _, members := range families {
			slices.SortFunc(members, byAddress)
		}
		slices.SortFunc(families, func(a, b []int32) int { return byAddress(a[0], b[0]) })
		for _, members := range families {
			for p, err := range c.finder.IteratePairs(ctx, c.table.Signatures, members) {
				if !yield(Pair{A: infos[p.A], B: infos[p.B], Distance: p.Distance}, err) || err != nil {
					return
				}
			}
		}
	}
}

// A cloneComparison contains the families of docs for one set of parameters. Its signatures may alias mapped memory.
type cloneComparison struct {
	docs   []segment.DocRef // the compared notebooks, indexed by simhash document number
	finder *simhash.Finder
	table  *simhash.Table
}

// compareClones groups the notebooks that opts select, reusing the stored families or signatures where opts allow.
// Notebooks for which alwaysInclude is true are compared even if they do not match opts.Query; it may be nil.
func (rd Reader) compareClones(
	ctx context.Context, opts Options, alwaysInclude func(segment.DocRef) bool,
) (*cloneComparison, error) {
	docs, rows, err := rd.selectDocs(ctx, opts.Query, alwaysInclude)
	if err != nil {
		return nil, err
	}
	c := &cloneComparison{docs: docs}
	if c.finder, err = simhash.NewFinder(ctx, &docCorpus{rd: rd, docs: docs}, opts.Params, opts.Progress); err != nil {
		return nil, err
	}
	if opts.NGram != simhash.Defaults.NGram || opts.MinDocFreq != simhash.Defaults.MinDocFreq {
		c.table, err = c.finder.BuildTable(ctx)
		return c, err
	}
	file, err := rd.loadFamilies(ctx)
	if err != nil {
		return nil, err
	}
	stored := rd.buildTableWithSignatures(file.selectRows(acceptAnyRow))
	isDefaultDistance := opts.Distance == simhash.Defaults.Distance
	switch {
	case opts.Query == nil && isDefaultDistance:
		c.table = stored
	case opts.Query == nil:
		c.table, err = c.finder.RegroupSignatures(ctx, stored.Signatures)
	case isDefaultDistance:
		c.table, err = c.finder.UpdateTable(ctx, stored, rows) // treats the unselected notebooks as deleted
	default:
		c.table, err = c.finder.RegroupSignatures(ctx, stored.SelectDocs(rows))
	}
	return c, err
}

// selectDocs returns the notebooks to compare and, if q is not nil, their row indexes in the families file.
func (rd Reader) selectDocs(
	ctx context.Context, q *query.Query, alwaysInclude func(segment.DocRef) bool,
) (docs []segment.DocRef, rows []int32, err error) {
	all := rd.view.Segments.ListDocsByID(false)
	if q == nil {
		return all, nil, nil
	}
	matchingIDs, err := rd.view.FindMatchingIDs(ctx, q)
	if err != nil {
		return nil, nil, err
	}
	for row, p := range all {
		if matchingIDs.Has(int(p.ID())) || alwaysInclude != nil && alwaysInclude(p) {
			docs, rows = append(docs, p), append(rows, int32(row))
		}
	}
	return docs, rows, nil
}

func (rd Reader) listStoredFamilies(stored storedFamilies) []Family {
	return listFamilies(rd.buildFamilyTable(stored.selectRows(acceptAnyRow)), rd.view.Segments.ListDocsByID(false))
}

func listFamilies(t *simhash.Table, docs []segment.DocRef) []Family {
	var families []Family
	for _, indexes := range t.ListFamilies() {
		members := make([]Member, len(indexes))
		for i, doc := range indexes {
			members[i] = Member{Info: store.ReadInfo(docs[doc]), Distance: t.Distances[doc]}
		}
		families = append(families, newFamily(members, docs[t.Centres[indexes[0]]].ID()))
	}
	slices.SortFunc(families, func(a, b Family) int {
		return cmp.Or(cmp.Compare(len(b.Members), len(a.Members)), a.Centre().Compare(b.Centre().Address))
	})
	return families
}

func newFamily(members []Member, centre store.ID) Family {
	centreIndex := slices.IndexFunc(members, func(m Member) bool { return m.ID == centre })
	members[0], members[centreIndex] = members[centreIndex], members[0]
	slices.SortFunc(members[1:], func(a, b Member) int {
		if a.Distance != b.Distance {
			return cmp.Compare(a.Distance, b.Distance)
		}
		return a.Compare(b.Address)
	})
	markOldestMember(members)
	return Family{Members: members}
}

// timestampTolerance is the expected spread of the modification times written by one checkout or import.
const timestampTolerance = time.Minute

// markOldestMember sets Oldest on the member with the earliest Modified. It marks none if another is within
// timestampTolerance, as in a fresh checkout, or if only one timestamp is known.
func markOldestMember(members []Member) {
	var oldest, secondOldest *Member
	for i := range members {
		m := &members[i]
		switch {
		case m.Modified.IsZero():
		case oldest == nil || m.Modified.Before(oldest.Modified):
			oldest, secondOldest = m, oldest
		case secondOldest == nil || m.Modified.Before(secondOldest.Modified):
			secondOldest = m
		}
	}
	if secondOldest != nil && secondOldest.Modified.Sub(oldest.Modified) >= timestampTolerance {
		oldest.Oldest = true
	}
}
