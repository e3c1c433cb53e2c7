package clones

import (
	"cmp"
	"context"
	"path"
	"slices"

	"nbscout/notebook"
	"nbscout/simhash"
	"nbscout/store"
	"nbscout/store/internal/segment"
)

const (
	// maxNearest and maxNearestDistance limit the nearest neighbours reported outside the family.
	// At a greater distance, the shared shingles are mostly imports and set-up code.
	maxNearest         = 20
	maxNearestDistance = 0.8
	// boilerplateThreshold is the notebook count above which a shared cell, such as a licence header, is ignored.
	boilerplateThreshold = 100
)

// A Relative is a notebook that may be a copy of a base notebook, at any distance.
type Relative struct {
	Member           // Distance is to the base notebook; 1 if either has no shingles
	InFamily    bool // the notebook is a clone of the base notebook, or in the family of such a clone
	Near        bool // the notebook is among the nearest neighbours outside the family
	SharesCells bool // the result of sharedCellCount.isSignificant
	SameName    bool
	SharedCells int // the number of the base notebook's distinct cells that it contains unchanged
}

// MatchesOnlyByName reports whether r meets no criterion other than SameName.
func (r Relative) MatchesOnlyByName() bool { return !r.InFamily && !r.Near && !r.SharesCells }

// ListReasons returns the criteria that r meets: "family", "near", "cells" or "name".
func (r Relative) ListReasons() []string {
	var reasons []string
	for i, isMet := range [...]bool{r.InFamily, r.Near, r.SharesCells, r.SameName} {
		if isMet {
			reasons = append(reasons, [...]string{"family", "near", "cells", "name"}[i])
		}
	}
	return reasons
}

// RelatedNotebooks is the result of a search for the relatives of a base notebook.
type RelatedNotebooks struct {
	Relatives   []Relative // the family members, then the other relatives; each group is sorted by distance and address
	FamilyCount int        // the number of Relatives with InFamily set
	Oldest      bool       // the base notebook is the oldest of its family
	CellCount   int        // the number of distinct non-empty cells in the base notebook
	NoCode      bool       // the base notebook has no shingles, so the distances are undefined
}

// FindRelatives returns the family of nb, its nearest neighbours, and the notebooks that share many cells or its name.
// nb need not be in the index, and is never in the result.
func (rd Reader) FindRelatives(ctx context.Context, nb *notebook.Notebook, opts Options) (RelatedNotebooks, error) {
	return rd.findRelatives(ctx, nb, opts, func(s *relativeSearch) []int32 { return s.markFamily(opts.Distance) })
}

// FindRelativesInFamily is FindRelatives with a precomputed family, which avoids regrouping the index at another
// distance.
func (rd Reader) FindRelativesInFamily(
	ctx context.Context, nb *notebook.Notebook, family map[notebook.Address]bool,
) (RelatedNotebooks, error) {
	return rd.findRelatives(ctx, nb, DefaultOptions(), func(s *relativeSearch) []int32 {
		return s.markMembers(func(doc int) bool { return family[s.docs[doc].Segment.Address(s.docs[doc].Index)] })
	})
}

func (rd Reader) findRelatives(
	ctx context.Context, nb *notebook.Notebook, opts Options, markFamily func(*relativeSearch) []int32,
) (RelatedNotebooks, error) {
	return rd.view.ReadValue(func() (RelatedNotebooks, error) {
		self, _ := rd.view.Segments.FindByAddress(nb.Address()) // self is the zero DocRef if nb is not indexed
		c, err := rd.compareClones(ctx, opts, func(p segment.DocRef) bool { return p == self })
		if err != nil {
			return RelatedNotebooks{}, err
		}
		s := relativeSearch{cloneComparison: c, probe: c.finder.NewProbe(nb), self: self, candidates: map[int32]*Relative{}}
		shared, cellCount := rd.countSharedCells(nb)
		names := newNotebookNames(nb.Name, nb.Path)
		docs := s.probe.FindCandidates(c.table.Signatures, maxNearestDistance, 4*maxNearest)
		for doc, p := range c.docs {
			sharesCells := shared[p].isSignificant(cellCount, p.Segment.Row(p.Index).CellCount())
			hasSameName := names.hasCommonName(newNotebookNames(p.Segment.Names.String(p.Index),
				p.Segment.Paths.String(p.Index)))
			if (sharesCells || hasSameName) && p != self {
				s.candidates[int32(doc)] = &Relative{SharesCells: sharesCells, SameName: hasSameName}
				docs = append(docs, int32(doc))
			}
		}
		if err := s.measureDistances(ctx, docs); err != nil {
			return RelatedNotebooks{}, err
		}
		if err := s.measureDistances(ctx, markFamily(&s)); err != nil {
			return RelatedNotebooks{}, err
		}
		related := RelatedNotebooks{CellCount: cellCount, NoCode: s.probe.IsEmpty()}
		for doc, r := range s.candidates {
			r.Info, r.SharedCells = store.ReadInfo(c.docs[doc]), shared[c.docs[doc]].total
			related.Relatives = append(related.Relatives, *r)
		}
		related.rankRelatives(nb)
		return related, nil
	})
}

// A relativeSearch contains the candidate relatives of one notebook.
type relativeSearch struct {
	*cloneComparison
	probe      *simhash.Probe
	self       segment.DocRef
	candidates map[int32]*Relative
}

// measureDistances adds docs to s.candidates and sets their distances to the probe.
func (s *relativeSearch) measureDistances(ctx context.Context, docs []int32) error {
	slices.Sort(docs)
	docs = slices.DeleteFunc(slices.Compact(docs), func(doc int32) bool { return s.docs[doc] == s.self })
	distances, err := s.probe.ComputeDistances(ctx, docs)
	for i, doc := range docs {
		if s.candidates[doc] == nil {
			s.candidates[doc] = &Relative{}
		}
		s.candidates[doc].Distance = distances[i]
	}
	return err
}

// markFamily sets InFamily on the candidates within maxDistance and on the other members of their families.
// It returns the members that were not yet candidates.
func (s *relativeSearch) markFamily(maxDistance float64) (unmeasured []int32) {
	centres := map[int32]bool{}
	for doc, r := range s.candidates {
		r.InFamily = r.Distance <= maxDistance && !s.probe.IsEmpty() && s.table.Digests[doc] != 0
		if r.InFamily {
			centres[s.table.Centres[doc]] = true
		}
	}
	delete(centres, simhash.None)
	return s.markMembers(func(doc int) bool { return centres[s.table.Centres[doc]] })
}

// markMembers sets InFamily on the notebooks that satisfy inFamily, and returns those that were not yet candidates.
func (s *relativeSearch) markMembers(inFamily func(doc int) bool) (unmeasured []int32) {
	for doc, p := range s.docs {
		if p == s.self || !inFamily(doc) {
			continue
		}
		r := s.candidates[int32(doc)]
		if r != nil {
			r.InFamily = true
		} else {
			s.candidates[int32(doc)] = &Relative{InFamily: true}
			unmeasured = append(unmeasured, int32(doc))
		}
	}
	return unmeasured
}

// rankRelatives sorts the candidates, sets Near and Oldest, and removes those that meet no criterion.
func (related *RelatedNotebooks) rankRelatives(nb *notebook.Notebook) {
	slices.SortFunc(related.Relatives, func(a, b Relative) int {
		switch {
		case a.InFamily && !b.InFamily:
			return -1
		case b.InFamily && !a.InFamily:
			return 1
		}
		return cmp.Or(cmp.Compare(a.Distance, b.Distance), cmp.Compare(b.SharedCells, a.SharedCells), a.Compare(b.Address))
	})
	family := []Member{{Modified: nb.Modified}}
	for i := range related.Relatives {
		r := &related.Relatives[i]
		if r.InFamily {
			family = append(family, r.Member)
		} else {
			r.Near = r.Distance <= maxNearestDistance && i < len(family)-1+maxNearest
		}
	}
	markOldestMember(family)
	related.FamilyCount, related.Oldest = len(family)-1, family[0].Oldest
	for i, m := range family[1:] {
		related.Relatives[i].Oldest = m.Oldest
	}
	related.Relatives = slices.DeleteFunc(related.Relatives, func(r Relative) bool {
		return r.MatchesOnlyByName() && !r.SameName
	})
}

// A sharedCellCount counts the distinct cells that two notebooks have in common.
type sharedCellCount struct {
	total          int
	nonBoilerplate int // the count without cells that occur in more than boilerplateThreshold notebooks
}

// isSignificant reports whether the shared cells are at least a third of cellCount, or half of otherCellCount,
// since the other notebook may be an excerpt.
func (c sharedCellCount) isSignificant(cellCount, otherCellCount int) bool {
	count := c.nonBoilerplate
	return count >= 2 && 3*count >= cellCount || count >= 4 && 2*count >= otherCellCount || count == 1 && cellCount == 1
}

// countSharedCells returns the number of cells that each notebook shares with nb, and nb's distinct cell count.
func (rd Reader) countSharedCells(nb *notebook.Notebook) (map[segment.DocRef]sharedCellCount, int) {
	counts, seen := map[segment.DocRef]sharedCellCount{}, map[string]bool{}
	for i := range nb.Cells {
		text := nb.Cells[i].Text
		if text == "" || seen[text] {
			continue
		}
		seen[text] = true
		var containingDocs []segment.DocRef
		for c := range rd.view.Segments.FindCellsByKey(store.ComputeCellKey(&nb.Cells[i])) {
			containingDocs = append(containingDocs, c.DocRef)
		}
		containingDocs = slices.Compact(containingDocs)
		for _, p := range containingDocs {
			count := counts[p]
			count.total++
			if len(containingDocs) <= boilerplateThreshold {
				count.nonBoilerplate++
			}
			counts[p] = count
		}
	}
	return counts, len(seen)
}

// notebookNames are a notebook's stored name and its file's base name, which differ once an export is renamed.
type notebookNames [2]string

func newNotebookNames(name, file string) notebookNames {
	base := path.Base(file)
	// Zeppelin and Fabric use one fixed file name for every notebook.
	if base == "note.json" || notebook.TrimExt(base) == "notebook-content" {
		return notebookNames{name, name}
	}
	return notebookNames{name, notebook.TrimExt(base)}
}

func (n notebookNames) hasCommonName(other notebookNames) bool {
	return slices.ContainsFunc(n[:], func(name string) bool {
		return name != "" && (notebook.EqualNames(name, other[0]) || notebook.EqualNames(name, other[1]))
	})
}
