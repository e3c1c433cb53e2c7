package service

import (
	"context"
	"iter"
	"slices"

	"nbscout/notebook"
	"nbscout/store/clones"
	"nbscout/store/query"
)

// A RelativesRequest is the input of FindRelatives.
type RelativesRequest struct {
	Options CloneOptions
	// Family, unless it is nil, is the base's family from an earlier ListFamilies. It replaces Options, and avoids
	// regrouping the index at another distance.
	Family map[notebook.Address]bool
	File   string       // the file that the base was read from; required if the base has no Source
	Fix    *query.Query // the query that matches the fix, or nil
}

// A RelativeList contains the relatives of one notebook, the base.
type RelativeList struct {
	Base              Info       // only the Address is set for a base that is not from the index
	Relatives         []Relative // family members, then the others, each sorted by distance and address
	FamilyCount       int        // the number of Relatives in the base's family
	DistinctCellCount int        // the number of distinct non-empty cells in the base
	IsBaseOldest      bool       // whether the base is the oldest member of its family
	HasNoCode         bool       // whether the base has no shingles, so that the distances are undefined

	HasFix         FixSet
	FamilyFixCount FixCount // the counts for the family, including the base if it is indexed
	OtherFixCount  FixCount // the counts for the relatives outside the family

	maxDistance float64
}

// FindRelatives returns the family of base, its nearest notebooks, those that share many of its cells, and those
// with its name.
func (c Clones) FindRelatives(
	ctx context.Context, base *notebook.Notebook, request RelativesRequest,
) (*RelativeList, error) {
	list := &RelativeList{Base: Info{Address: base.Address()}, maxDistance: request.Options.Distance}
	var err error
	if base.Source == "" {
		base, err = c.copyWithIndexedAddress(base, request.File)
	} else {
		list.Base, err = c.snapshot.Notebooks().LookupCurrentVersion(base.Address())
	}
	if err != nil {
		return nil, err
	}
	if err := c.fillRelatives(ctx, list, base, request); err != nil {
		return nil, err
	}
	list.HasFix, err = c.findMatchingIDs(ctx, request.Fix)
	if err != nil {
		return nil, err
	}
	list.countFix()
	return list, nil
}

// copyWithIndexedAddress returns nb with the address under which file is indexed, if any, so that the indexed
// version is not reported as a relative of the file.
func (c Clones) copyWithIndexedAddress(nb *notebook.Notebook, file string) (*notebook.Notebook, error) {
	indexed, err := c.snapshot.Notebooks().FindIndexedFile(file)
	if err != nil || len(indexed) == 0 {
		return nb, err
	}
	addressed := *nb
	addressed.Source, addressed.Path = indexed[0].Source, indexed[0].Path
	return &addressed, nil
}

func (c Clones) fillRelatives(
	ctx context.Context, list *RelativeList, base *notebook.Notebook, request RelativesRequest,
) error {
	var related clones.RelatedNotebooks
	var err error
	if request.Family == nil {
		related, err = c.newReader().FindRelatives(ctx, base, request.Options)
	} else {
		related, err = c.newReader().FindRelativesInFamily(ctx, base, request.Family)
	}
	list.Relatives, list.FamilyCount = related.Relatives, related.FamilyCount
	list.DistinctCellCount, list.IsBaseOldest, list.HasNoCode = related.CellCount, related.Oldest, related.NoCode
	return err
}

func (l *RelativeList) countFix() {
	if l.HasFix == nil {
		return
	}
	if l.Base.Source != "" {
		l.FamilyFixCount.addNotebook(l.HasFix[l.Base.ID])
	}
	for _, r := range l.Relatives {
		if r.InFamily {
			l.FamilyFixCount.addNotebook(l.HasFix[r.ID])
		} else {
			l.OtherFixCount.addNotebook(l.HasFix[r.ID])
		}
	}
}

// BaseLacksFix reports whether a fix was given, and the base is from the index and does not contain it.
func (l *RelativeList) BaseLacksFix() bool {
	return l.HasFix != nil && l.Base.Source != "" && !l.HasFix[l.Base.ID]
}

// BuildRow returns the relatives as one row. Its FixCount excludes the base.
func (l *RelativeList) BuildRow() FamilyRow {
	row := FamilyRow{Family: l.Base.String()}
	for _, r := range l.Relatives {
		if l.HasFix != nil {
			row.FixCount.addNotebook(l.HasFix[r.ID])
		}
		if !l.HasFix[r.ID] {
			member := newMemberRow(r.Member)
			member.Related, member.SharedCells = r.ListReasons(), &r.SharedCells
			row.Members = append(row.Members, member)
		}
	}
	return row
}

// ListPairs yields a pair of the base with each of its direct clones; its family may have more distant members.
// It has the type of Clones.ListPairs, but yields no error.
func (l *RelativeList) ListPairs() iter.Seq2[PairRow, error] {
	return func(yield func(PairRow, error) bool) {
		base := Info{Address: l.Base.Address}
		for _, r := range l.Relatives {
			isClone := r.InFamily && r.Distance <= l.maxDistance
			if isClone && !yield(newPairRow(base, r.Info, r.Distance), nil) {
				return
			}
		}
	}
}

// AppendRelatives returns a copy of infos, followed by the relatives of the notebook id that are not in infos.
func (c Clones) AppendRelatives(ctx context.Context, infos []Info, id ID) ([]Info, error) {
	nb, err := c.snapshot.index.ReadNotebook(id)
	if err != nil {
		return nil, err
	}
	list, err := c.FindRelatives(ctx, nb, RelativesRequest{Options: DefaultCloneOptions()})
	if err != nil {
		return nil, err
	}
	extended := slices.Clone(infos)
	for _, r := range list.Relatives {
		if !slices.ContainsFunc(infos, func(info Info) bool { return info.Address == r.Address }) {
			extended = append(extended, r.Info)
		}
	}
	return extended, nil
}
