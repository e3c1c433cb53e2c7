package xref

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"nbscout/analysis/refs"
	"nbscout/notebook"
	"nbscout/store"
)

// An Asset is a table or a storage location, with the number of notebooks for each kind of access.
type Asset struct {
	Kind                        refs.Kind
	Name                        string // the table name or path, with secrets masked
	Writers, Readers, Notebooks int
}

// ListAssets aggregates the mentions that opts select by name, sorted by kind (tables first) and name.
// Table names are compared case-insensitively.
func (rd Reader) ListAssets(ctx context.Context, opts UsesOptions) ([]Asset, error) {
	return rd.queryReferences(ctx, func(f *referenceFile) ([]Asset, error) {
		scope, err := rd.computeScope(ctx, opts.Query)
		if err != nil {
			return nil, err
		}
		names, _ := f.selectNames(opts)
		return f.aggregateAssets(filterByScope(scope, f.findByName(names...))), nil
	})
}

// An assetCounter counts the notebooks that use an asset.
type assetCounter struct {
	Asset
	foldedName string
	lastIDs    [3]store.ID // the last counted ID per refs.Access; index refs.Unknown is for any access
}

func (t *assetCounter) addReference(r reference) {
	if t.lastIDs[refs.Unknown] != r.id {
		t.Notebooks++
	}
	access := r.access()
	switch {
	case t.lastIDs[access] == r.id:
	case access == refs.Read:
		t.Readers++
	case access == refs.Write:
		t.Writers++
	}
	t.lastIDs[refs.Unknown], t.lastIDs[r.access()] = r.id, r.id
}

func (t *assetCounter) compare(other *assetCounter) int {
	if t.Kind != other.Kind {
		return cmp.Compare(t.Kind, other.Kind)
	}
	// Names that start with a placeholder are the least informative, so they sort last.
	isDynamic, isOtherDynamic := t.Name[0] == '$', other.Name[0] == '$'
	if isDynamic != isOtherDynamic {
		if isDynamic {
			return 1
		}
		return -1
	}
	c := strings.Compare(t.foldedName, other.foldedName)
	if c != 0 {
		return c
	}
	return strings.Compare(t.Name, other.Name)
}

func (f *referenceFile) aggregateAssets(references iter.Seq[storedReference]) []Asset {
	var counters, byNameIndex []*assetCounter
	var layer *referenceLayer
	byName := map[referenceName]*assetCounter{}
	for r := range references {
		if r.layer != layer {
			layer, byNameIndex = r.layer, make([]*assetCounter, r.layer.names.Len())
		}
		if byNameIndex[r.name] == nil {
			name, foldedName := referenceName{r.class(), notebook.Normalize(r.text())}, notebook.FoldName(r.text())
			if name.class == tableClass {
				name.text = foldedName
			}
			t := byName[name]
			if t == nil {
				t = &assetCounter{Kind: name.class.getKind(), Name: strings.Clone(r.text()), foldedName: foldedName}
				byName[name], counters = t, append(counters, t)
			}
			if r.text() < t.Name { // otherwise the displayed case would depend on the order of notebook IDs
				t.Name = strings.Clone(r.text())
			}
			byNameIndex[r.name] = t
		}
		byNameIndex[r.name].addReference(r.reference)
	}
	slices.SortFunc(counters, (*assetCounter).compare)
	assets := make([]Asset, len(counters))
	for i, t := range counters {
		assets[i] = t.Asset
		assets[i].Name = f.loadMasker().MaskValues(t.Name)
	}
	return assets
}
