package xref

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"nbscout/store"
	"nbscout/store/internal/column"
	"nbscout/store/query"
)

// A Leak is one hard-coded secret, with every cell that contains it.
type Leak struct {
	Kind   string
	Masked string
	Copies []LeakCopy // the cells that contain the secret, sorted by address and cell number
}

// A LeakCopy is a cell that contains a secret.
type LeakCopy struct {
	Notebook store.Info
	Cell     int // the 1-based cell number
}

// ListSecrets returns the secrets in the notebooks that match q, which may be nil, by descending number of copies.
func (rd Reader) ListSecrets(ctx context.Context, q *query.Query) ([]Leak, error) {
	return rd.queryReferences(ctx, func(f *referenceFile) ([]Leak, error) {
		scope, err := rd.computeScope(ctx, q)
		if err != nil {
			return nil, err
		}
		var leaks []Leak
		var hashes column.Interner[string]
		for r := range filterByScope(scope, f.findSecretReferences()) {
			fields := strings.Fields(strings.Clone(r.text()))
			i := int(hashes.Intern(fields[2]))
			if i == len(leaks) {
				leaks = append(leaks, Leak{Kind: fields[0], Masked: fields[1]})
			}
			leaks[i].Copies = append(leaks[i].Copies, LeakCopy{store.ReadInfo(f.locator.findDoc(r.id)), int(r.cell)})
		}
		compareCopies := func(a, b LeakCopy) int { return cmp.Or(a.Notebook.Compare(b.Notebook.Address), a.Cell-b.Cell) }
		for i := range leaks {
			slices.SortFunc(leaks[i].Copies, compareCopies)
			leaks[i].Copies = slices.Compact(leaks[i].Copies)
		}
		slices.SortStableFunc(leaks, func(a, b Leak) int {
			return cmp.Or(len(b.Copies)-len(a.Copies), compareCopies(a.Copies[0], b.Copies[0]))
		})
		return leaks, nil
	})
}
