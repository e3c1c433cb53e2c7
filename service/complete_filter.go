package service

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"nbscout/analysis/refs"
	"nbscout/notebook"
	"nbscout/store/query"
	"nbscout/store/xref"
)

// CompleteFilterName returns the filters whose name starts with prefix.
func CompleteFilterName(prefix string) []query.FilterInfo {
	var filters []query.FilterInfo
	for _, filter := range query.Filters {
		if strings.HasPrefix(filter.Name, prefix) {
			filters = append(filters, filter)
		}
	}
	return filters
}

// FindFilter returns the filter with exactly the given name.
func FindFilter(name string) (query.FilterInfo, bool) {
	i := slices.IndexFunc(query.Filters, func(filter query.FilterInfo) bool { return filter.Name == name })
	if i < 0 {
		return query.FilterInfo{}, false
	}
	return query.Filters[i], true
}

// A FilterCompletionRequest describes a partially typed filter.
type FilterCompletionRequest struct {
	Filter query.FilterInfo
	Prefix string       // the text after the colon
	Scope  *query.Query // the rest of the query, never nil; indexed values are limited to its hits
	// IncludeExact also returns a value that equals Prefix. Without it, a shell would replace that value by a longer one.
	IncludeExact bool
}

// A FilterCompletion is a candidate value for a partially typed filter.
type FilterCompletion struct {
	Text      string // the complete filter term, quoted if necessary
	Value     string
	CellCount int // the matching cell count, or 0 if it is not computed
}

// CompleteFilterValue returns the values of request.Filter that start with request.Prefix.
func (s Search) CompleteFilterValue(ctx context.Context, request FilterCompletionRequest) ([]FilterCompletion, error) {
	field := query.Field(request.Filter.Name)
	head := "" // for a filter that takes a list, the text up to and including the last comma
	if field == query.Lang || field == query.NotebookLang || field == query.Source {
		head = request.Prefix[:strings.LastIndexByte(request.Prefix, ',')+1]
		request.Prefix = request.Prefix[len(head):]
	}
	values, err := s.listFilterValues(ctx, request)
	if err != nil {
		return nil, err
	}
	earlierValues := strings.Split(head, ",")
	var completions []FilterCompletion
	for _, facet := range values {
		if request.matchesValue(facet.Value) && !slices.Contains(earlierValues, facet.Value) {
			text := query.FormatFilter(request.Filter.Name, head+facet.Value)
			completions = append(completions, FilterCompletion{Text: text, Value: facet.Value, CellCount: facet.Cells})
		}
	}
	return completions, nil
}

// matchesValue reports whether value starts with r.Prefix, ignoring case. For a reference filter, the prefix may
// also start after any dot of value.
func (r FilterCompletionRequest) matchesValue(value string) bool {
	value, prefix := notebook.Normalize(value), notebook.Normalize(r.Prefix)
	if len(value) < len(prefix) || len(value) == len(prefix) && !r.IncludeExact {
		return false
	}
	if strings.EqualFold(value[:len(prefix)], prefix) {
		return true
	}
	_, unqualified, isQualified := strings.Cut(value, ".")
	return isQualified && query.Field(r.Filter.Name).IsReference() && r.matchesValue(unqualified)
}

// listFilterValues returns the candidate values of request.Filter. Cells is 0 for values that are not counted.
func (s Search) listFilterValues(ctx context.Context, request FilterCompletionRequest) ([]Facet, error) {
	field := query.Field(request.Filter.Name)
	switch field {
	case query.Source, query.Lang, query.Modified, query.Folder:
		parent := request.Prefix[:strings.LastIndexByte(request.Prefix, '/')+1]
		return newFacetCounter(s, nil).countValues(ctx, request.Scope, field, parent)
	case query.Table, query.Reads, query.Writes, query.Storage:
		return s.listAssetNames(ctx, request)
	case query.User:
		folders, err := newFacetCounter(s, nil).countValues(ctx, request.Scope, query.Folder, "/Users")
		for i := range folders {
			folders[i] = Facet{Value: strings.TrimPrefix(folders[i].Value, "/Users/")}
		}
		return folders, err
	case query.NotebookLang:
		return newUncountedFacets(notebook.Python, notebook.SQL, notebook.Scala, notebook.R), nil
	case query.Ran, query.After, query.Before:
		return newUncountedFacets("7d", "30d", "90d", "1y"), nil
	}
	return newUncountedFacets(request.Filter.Values...), nil
}

func newUncountedFacets(values ...string) []Facet {
	facets := make([]Facet, len(values))
	for i, value := range values {
		facets[i].Value = value
	}
	return facets
}

// listAssetNames returns the table names or storage paths that match request, by descending notebook count.
func (s Search) listAssetNames(ctx context.Context, request FilterCompletionRequest) ([]Facet, error) {
	var opts xref.UsesOptions
	if len(request.Scope.Clauses) > 0 {
		opts.Query = request.Scope
	}
	assets, err := xref.NewReader(s.snapshot.index).ListAssets(ctx, opts)
	if err != nil {
		return nil, err
	}
	field := query.Field(request.Filter.Name)
	listsTables := field == query.Table || field != query.Storage && !refs.IsPathLike(request.Prefix)
	notebookCounts := map[string]int{}
	for _, asset := range assets {
		name, count := asset.Name, asset.Notebooks
		switch field {
		case query.Reads:
			count = asset.Readers
		case query.Writes:
			count = asset.Writers
		}
		placeholderEnd := strings.LastIndexByte(name, '}')
		if listsTables && placeholderEnd >= 0 { // table:orders matches ${db}.orders
			_, name, _ = strings.Cut(name[placeholderEnd:], ".")
		}
		if count > 0 && listsTables == (asset.Kind == refs.Table) && request.matchesValue(name) {
			notebookCounts[name] += count
		}
	}
	names := slices.SortedFunc(maps.Keys(notebookCounts), func(a, b string) int {
		return cmp.Or(notebookCounts[b]-notebookCounts[a], strings.Compare(a, b))
	})
	return newUncountedFacets(names...), nil
}
