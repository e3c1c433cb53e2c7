package service

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"nbscout/notebook"
	"nbscout/store/clones"
	"nbscout/store/query"
)

// A FamiliesRequest is the input of ListFamilies.
type FamiliesRequest struct {
	Options CloneOptions
	// Filter, unless it is nil, selects the families in which some member matches. Unlike Options.Query it retains all of
	// their members, since a non-matching member may lack the fix.
	Filter *query.Query
	Fix    *query.Query // the query that matches the fix, or nil
}

// A FamilyList is the result of ListFamilies.
type FamilyList struct {
	Families    []*Family
	MemberCount int // the total member count of Families
	HasFix      FixSet
}

// A Family is a connected group of clones.
type Family struct {
	clones.Family
	LastModified time.Time // the latest modification time of any member
	FixCount     FixCount  // the zero value if FamiliesRequest.Fix is nil
}

// BuildAddressSet returns the addresses of the members of f, for RelativesRequest.Family.
func (f *Family) BuildAddressSet() map[notebook.Address]bool {
	addresses := make(map[notebook.Address]bool, len(f.Members))
	for _, m := range f.Members {
		addresses[m.Address] = true
	}
	return addresses
}

// ListFamilies returns the families that request selects, in the order FamiliesBySize.
func (c Clones) ListFamilies(ctx context.Context, request FamiliesRequest) (*FamilyList, error) {
	matching, err := c.findMatchingIDs(ctx, request.Filter)
	if err != nil {
		return nil, err
	}
	hasFix, err := c.findMatchingIDs(ctx, request.Fix)
	if err != nil {
		return nil, err
	}
	families, err := c.newReader().ListFamilies(ctx, request.Options)
	if err != nil {
		return nil, err
	}
	list := &FamilyList{HasFix: hasFix}
	for _, f := range families {
		if matching != nil && !slices.ContainsFunc(f.Members, func(m Member) bool { return matching[m.ID] }) {
			continue
		}
		family := &Family{Family: f, LastModified: f.FindLatestModifiedTime()}
		if hasFix != nil {
			for _, m := range f.Members {
				family.FixCount.addNotebook(hasFix[m.ID])
			}
		}
		list.Families = append(list.Families, family)
		list.MemberCount += len(f.Members)
	}
	return list, nil
}

// ListRows yields a row for each family. If a fix was given, it skips the families in which all members or none
// have it.
func (l *FamilyList) ListRows() iter.Seq[FamilyRow] {
	return func(yield func(FamilyRow) bool) {
		for _, f := range l.Families {
			if l.HasFix != nil && min(f.FixCount.Have, f.FixCount.Lack) == 0 {
				continue
			}
			row := FamilyRow{Family: f.Centre().String(), Drift: f.Drift(), FixCount: f.FixCount}
			row.Members = make([]MemberRow, 0, len(f.Members))
			for _, m := range f.Members {
				if !l.HasFix[m.ID] {
					row.Members = append(row.Members, newMemberRow(m))
				}
			}
			if !yield(row) {
				return
			}
		}
	}
}

// A FamilyOrder is a descending sort key for families.
type FamilyOrder int

// The sort keys.
const (
	FamiliesBySize FamilyOrder = iota
	FamiliesByDrift
	FamiliesByLastModified
	FamiliesByLackCount
)

// SortFamilies sorts l.Families by order, then by size, then by the address of the centre.
func (l *FamilyList) SortFamilies(order FamilyOrder) {
	slices.SortFunc(l.Families, func(a, b *Family) int {
		byKey := 0
		switch order {
		case FamiliesBySize:
		case FamiliesByDrift:
			byKey = cmp.Compare(b.Drift(), a.Drift())
		case FamiliesByLastModified:
			byKey = b.LastModified.Compare(a.LastModified)
		case FamiliesByLackCount:
			byKey = cmp.Compare(b.FixCount.Lack, a.FixCount.Lack)
		}
		result := cmp.Or(byKey, cmp.Compare(len(b.Members), len(a.Members)))
		if result != 0 {
			return result
		}
		return a.Members[0].Compare(b.Members[0].Address)
	})
}
