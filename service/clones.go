package service

import (
	"context"
	"iter"
	"time"

	"nbscout/notebook"
	"nbscout/store/clones"
	"nbscout/store/query"
	"nbscout/store/xref"
)

// Aliases of the clones package's types that appear in this API.
type (
	// CloneOptions select the distance threshold and the notebooks to compare.
	CloneOptions = clones.Options
	// A Member is a notebook and its distance to a family's centre or to a base notebook.
	Member = clones.Member
	// A Relative is a Member and the reasons for which it is related to a base notebook.
	Relative = clones.Relative
)

// DefaultCloneOptions returns the options for which the index stores its families.
func DefaultCloneOptions() CloneOptions { return clones.DefaultOptions() }

// Clones provides the queries on clones and clone families.
type Clones struct{ snapshot *Snapshot }

// Clones returns the clone query API of s.
func (s *Snapshot) Clones() Clones { return Clones{s} }

func (c Clones) newReader() clones.Reader { return clones.NewReader(c.snapshot.index) }

// FindCoverage returns the notebooks that are missing from every family because tokenizing them failed.
func (c Clones) FindCoverage() (xref.Coverage, error) {
	gaps, err := c.newReader().ListTokenizerGaps()
	return xref.Coverage{Gaps: gaps}, err
}

// A PairRow is two notebooks that are clones of each other.
type PairRow struct {
	A        string  `json:"a"`
	B        string  `json:"b"`
	Distance float64 `json:"distance"`
	Vanished bool    `json:"vanished,omitempty" csv:"-"` // whether A or B has vanished
	Sides    [2]Info `json:"-"`
}

func newPairRow(a, b Info, distance float64) PairRow {
	return PairRow{
		A: a.String(), B: b.String(), Distance: distance, Vanished: a.Vanished || b.Vanished, Sides: [2]Info{a, b},
	}
}

// ListPairs yields each pair of clones once, family by family.
func (c Clones) ListPairs(ctx context.Context, opts CloneOptions) iter.Seq2[PairRow, error] {
	return func(yield func(PairRow, error) bool) {
		for pair, err := range c.newReader().ListPairs(ctx, opts) {
			if !yield(newPairRow(pair.A, pair.B, pair.Distance), err) {
				return
			}
		}
	}
}

// A FamilyRow is a family, or the relatives of one notebook. If a fix was specified, Members contains only the
// notebooks that lack it.
type FamilyRow struct {
	Family   string      `json:"family"` // the address of the centre, or of the base notebook
	Members  []MemberRow `json:"members" csv:"rows"`
	Drift    float64     `json:"-"` // the family's drift, or 0 in a row of relatives
	FixCount FixCount    `json:"-"`
}

// A MemberRow is one notebook of a FamilyRow. Related and SharedCells are set only for relatives.
type MemberRow struct {
	Source      string    `json:"source"`
	Path        string    `json:"path"`
	Distance    float64   `json:"distance"`
	Modified    time.Time `json:"modified,omitzero"`
	Owner       string    `json:"owner,omitempty"`
	Oldest      bool      `json:"oldest,omitempty"`
	Related     []string  `json:"related,omitempty"`
	SharedCells *int      `json:"shared_cells,omitempty"`
	Vanished    bool      `json:"vanished,omitempty" csv:"-"`
	Info        Info      `json:"-"`
}

func newMemberRow(m Member) MemberRow {
	return MemberRow{
		Source: m.Source, Path: m.Path, Distance: m.Distance, Modified: m.Modified, Owner: notebook.FindOwner(m.Path),
		Oldest: m.Oldest, Vanished: m.Vanished, Info: m.Info,
	}
}

// findMatchingIDs returns the set of notebooks that match q, or nil if q is nil.
func (c Clones) findMatchingIDs(ctx context.Context, q *query.Query) (map[ID]bool, error) {
	if q == nil {
		return nil, nil
	}
	return c.snapshot.index.FindMatchingIDs(ctx, q)
}
