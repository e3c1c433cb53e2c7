package service

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"nbscout/analysis/refs"
	"nbscout/notebook"
	"nbscout/store/query"
	"nbscout/store/xref"
)

// A Use is a mention of a table or of storage in a notebook.
type Use = xref.Use

// A UsesRequest selects mentions. The zero value selects all whose name is known at least in part.
type UsesRequest struct {
	Name string // a suffix of a table's qualified name or, if no table matches, a substring of a path
	// Kind is set if Name comes from an earlier result. The mentions with that kind and name are then in the result
	// even if Name alone does not select them: it may be masked, or be both a relative path and a table's name.
	Kind       refs.Kind
	Direct     bool         // selects only storage that is accessed without the metastore
	Unresolved bool         // selects only the accesses whose name is entirely unknown; Name is ignored
	Query      *query.Query // selects the notebooks to search; nil selects all
}

// A UsesResult lists the cells that use a table or storage path. Both lists are sorted by address and cell.
type UsesResult struct {
	Certain  []Use
	Possible []Use // the mentions that are less qualified than Name, or dynamic with matching constant parts
	Coverage Coverage
}

// A UseRow is a Use in JSON or CSV.
type UseRow struct {
	Source   string `json:"source"`
	Path     string `json:"path"`
	Cell     int    `json:"cell"`
	Kind     string `json:"kind"`
	Name     string `json:"name"`
	Access   string `json:"access"`
	Dynamic  bool   `json:"dynamic"`
	Via      string `json:"via,omitempty"`
	Through  string `json:"through,omitempty"` // the storage access method: path, client or setting
	Possible bool   `json:"possible,omitempty"`
	Vanished bool   `json:"vanished,omitempty" csv:"-"`
}

// FindUses returns the mentions that request selects.
func (r References) FindUses(ctx context.Context, request UsesRequest) (UsesResult, error) {
	options := xref.UsesOptions{
		Name: request.Name, Direct: request.Direct, Unresolved: request.Unresolved, Query: request.Query,
	}
	uses, err := r.newReader().FindUses(ctx, options)
	if err != nil {
		return UsesResult{}, err
	}
	result := UsesResult{Certain: uses.Found, Possible: uses.Possible}
	if request.Kind != 0 && !slices.ContainsFunc(result.Certain, request.isExactMatch) {
		if err := r.addExactMatches(ctx, &result, request); err != nil {
			return UsesResult{}, err
		}
	}
	coverageRequest := xref.CoverageRequest{Topics: xref.TopicAccesses, Query: request.Query, Uses: uses}
	result.Coverage, err = r.computeCoverage(ctx, coverageRequest)
	return result, err
}

func (request UsesRequest) isExactMatch(use Use) bool {
	return use.Kind == request.Kind && notebook.EqualNames(use.Name, request.Name)
}

// addExactMatches scans all mentions, as they are after masking, and adds those with request's kind and name to
// result.Certain.
func (r References) addExactMatches(ctx context.Context, result *UsesResult, request UsesRequest) error {
	all, err := r.newReader().FindUses(ctx, xref.UsesOptions{Direct: request.Direct, Query: request.Query})
	if err != nil {
		return err
	}
	for _, use := range all.Found {
		if request.isExactMatch(use) {
			result.Certain = append(result.Certain, use)
		}
	}
	slices.SortStableFunc(result.Certain, func(a, b Use) int {
		return cmp.Or(a.Notebook.Compare(b.Notebook.Address), cmp.Compare(a.Cell, b.Cell))
	})
	result.Possible = slices.DeleteFunc(result.Possible, request.isExactMatch)
	return nil
}

// ListRows yields the certain uses and then the possible ones, each with its notebook.
func (result UsesResult) ListRows() iter.Seq2[Info, UseRow] {
	return func(yield func(Info, UseRow) bool) {
		for _, use := range result.Certain {
			if !yield(use.Notebook, newUseRow(use, false)) {
				return
			}
		}
		for _, use := range result.Possible {
			if !yield(use.Notebook, newUseRow(use, true)) {
				return
			}
		}
	}
}

func newUseRow(use Use, isPossible bool) UseRow {
	row := UseRow{
		Source: use.Notebook.Source, Path: use.Notebook.Path, Cell: use.Cell,
		Kind: use.Kind.String(), Name: use.Name, Access: use.Access.String(), Dynamic: use.Dynamic, Via: use.Via,
		Possible: isPossible, Vanished: use.Notebook.Vanished,
	}
	if use.Kind != refs.Table {
		row.Kind, row.Through = "storage", use.Kind.String()
	}
	return row
}

// FilterCertainUses returns the certain uses whose access is access.
func (result UsesResult) FilterCertainUses(access refs.Access) (uses []Use) {
	for _, use := range result.Certain {
		if use.Access == access {
			uses = append(uses, use)
		}
	}
	return uses
}
