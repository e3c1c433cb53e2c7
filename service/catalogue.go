package service

import (
	"context"
	"strings"

	"nbscout/analysis/refs"
	"nbscout/notebook"
	"nbscout/store/query"
	"nbscout/store/xref"
)

// An Asset is a table or a storage name, with the number of notebooks that write, read and mention it.
type Asset = xref.Asset

// A Catalogue lists tables and then storage names, each in alphabetical order.
type Catalogue struct {
	Assets   []Asset
	Coverage Coverage

	foldedNames []string // the case-folded name of each of Assets, precomputed for FilterAssets
}

// An AssetClass selects assets by kind.
type AssetClass int

// The classes of asset.
const (
	AllAssets AssetClass = iota
	TableAssets
	DirectStorageAssets // storage that is accessed without the metastore
)

// ListAssets returns the tables and storage names in the notebooks that match q, or in all if q is nil.
func (r References) ListAssets(ctx context.Context, q *query.Query) (Catalogue, error) {
	assets, err := r.newReader().ListAssets(ctx, xref.UsesOptions{Query: q})
	if err != nil {
		return Catalogue{}, err
	}
	catalogue := Catalogue{Assets: assets, foldedNames: make([]string, len(assets))}
	for i, asset := range assets {
		catalogue.foldedNames[i] = notebook.FoldName(asset.Name)
	}
	catalogue.Coverage, err = r.computeCoverage(ctx, xref.CoverageRequest{Topics: xref.TopicAccesses, Query: q})
	return catalogue, err
}

// FilterAssets returns the assets of class whose name contains every word of text, ignoring case.
func (c Catalogue) FilterAssets(class AssetClass, text string) (assets []Asset) {
	words := strings.Fields(notebook.FoldName(text))
	for i, asset := range c.Assets {
		if class.includesAsset(asset) && containsAllWords(c.foldedNames[i], words) {
			assets = append(assets, asset)
		}
	}
	return assets
}

func (class AssetClass) includesAsset(asset Asset) bool {
	switch class {
	case TableAssets:
		return asset.Kind == refs.Table
	case DirectStorageAssets:
		return refs.Mention{Kind: asset.Kind, Name: asset.Name}.IsDirect()
	}
	return true
}

func containsAllWords(text string, words []string) bool {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}
