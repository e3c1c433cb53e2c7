package xref

import (
	"path"
	"slices"
	"strings"
	"time"

	"nbscout/analysis/refs"
	"nbscout/notebook"
	"nbscout/store"
	"nbscout/store/internal/segment"
	"nbscout/store/query"
)

// listSyncGaps returns the gaps recorded by the last sync of each indexed or configured source.
func (rd Reader) listSyncGaps(configuredSources []string) (gaps []store.Gap, _ error) {
	indexed := rd.view.Snapshot.ListSources()
	for _, source := range configuredSources {
		if !slices.ContainsFunc(indexed, func(info store.SourceInfo) bool { return info.Name == source }) {
			gaps = append(gaps, store.Gap{Kind: store.GapNeverSynced, Source: source})
		}
	}
	for _, source := range indexed {
		state, err := rd.view.Snapshot.ReadState(source.Name)
		if err != nil {
			return nil, err
		}
		switch {
		case state.Synced.IsZero() && source.Notebooks == 0:
			gaps = append(gaps, store.Gap{Kind: store.GapNeverSynced, Source: source.Name})
		case state.Synced.IsZero() || state.Incomplete:
			gaps = append(gaps, store.Gap{Kind: store.GapIncompleteSync, Source: source.Name})
		}
		for _, skip := range state.Skipped {
			gaps = append(gaps, store.Gap{
				Kind: rd.classifySkip(source.Name, skip), Source: source.Name, Path: skip.Path, Reason: skip.Reason,
			})
		}
		if state.JobsError != "" {
			gaps = append(gaps, store.Gap{Kind: store.GapUnlistedJobs, Source: source.Name, Reason: state.JobsError})
		}
		if state.CodeFiles > 0 {
			gaps = append(gaps, store.Gap{Kind: store.GapCodeFiles, Source: source.Name, Count: state.CodeFiles})
		}
	}
	return gaps, nil
}

func (rd Reader) classifySkip(source string, skip store.Skip) store.GapKind {
	switch {
	case skip.Folder:
		return store.GapUnlistedDirectory
	case skip.Undecoded:
		return store.GapUndecoded
	case skip.Indexed:
		return store.GapPartlyRead
	}
	ref, err := rd.view.Segments.FindByAddress(notebook.Address{Source: source, Path: skip.Path})
	if err == nil && !ref.Segment.Gone.Has(ref.Index) {
		return store.GapOutdated
	}
	return store.GapSkipped
}

// affectsResult reports whether gap could affect the query result that request specifies.
func (f *referenceFile) affectsResult(gap store.Gap, request CoverageRequest) bool {
	switch {
	case gap.Kind == store.GapUnlistedJobs && (request.Topics&TopicCalls == 0 || request.CalleeTrees != nil),
		gap.Kind == store.GapAnalysisLimited && request.Topics == TopicSecrets,
		excludesSource(request.Query, gap.Source):
		return false
	case gap.Path == "":
		return true
	}
	ref, err := f.rd.view.Segments.FindByAddress(notebook.Address{Source: gap.Source, Path: gap.Path})
	isIndexed := err == nil
	if isIndexed && request.Topics != TopicSecrets {
		for call := range f.findCallsTo(ref.ID()) {
			if call.callKind() == refs.Include { // the caller inherits its definitions, in any directory
				return true
			}
		}
	}
	isNotebook := isIndexed && gap.Kind != store.GapUnlistedDirectory
	return !hasFalseClause(request.Query, func(t query.Term) (value, known bool) {
		if t.Field == query.Source {
			return matchesSource(t, gap.Source), true
		}
		return evaluatePathTerm(t, gap.Path, isNotebook, gap.Kind == store.GapUnlistedDirectory)
	})
}

// hasFalseClause reports whether q, which may be nil, has a clause whose terms are all known to be false.
// evaluate returns the value of a term before any negation.
func hasFalseClause(q *query.Query, evaluate func(query.Term) (value, known bool)) bool {
	return q != nil && slices.ContainsFunc(q.Clauses, func(clause query.Clause) bool {
		return !slices.ContainsFunc(clause, func(t query.Term) bool {
			value, known := evaluate(t)
			return !known || value != t.Not
		})
	})
}

func matchesSource(t query.Term, source string) bool {
	return slices.Contains(t.Values, strings.ToLower(source))
}

// excludesSource reports whether q, which may be nil, cannot match any notebook in source.
func excludesSource(q *query.Query, source string) bool {
	return hasFalseClause(q, func(t query.Term) (value, known bool) {
		return matchesSource(t, source), t.Field == query.Source
	})
}

// evaluatePathTerm returns the value of a folder: or path: term for every path at or below gapPath.
// Unless isNotebook, gapPath may be a directory or an archive, whose notebooks have longer paths.
func evaluatePathTerm(t query.Term, gapPath string, isNotebook, isDirectory bool) (value, known bool) {
	switch t.Field {
	case query.Path:
		value = t.Pattern.Match(gapPath)
		return value, value || isNotebook
	case query.Folder:
		directory := segment.GetFolder(gapPath)
		if isDirectory {
			directory = strings.TrimSuffix(gapPath, "/") + "/"
		}
		value = t.Pattern.Match(directory)
		if value || isNotebook {
			return value, true
		}
		// Only an absolute directory without wildcards can be proved not to be a descendant of gapPath.
		if !strings.HasPrefix(t.Value, "/") || strings.ContainsAny(t.Value, "*?") {
			return false, false
		}
		ancestor, err := query.Parse(query.FormatFilter(string(query.Folder), gapPath), time.Time{})
		if err != nil {
			return false, false
		}
		isBelow := ancestor.Clauses[0][0].Pattern.Match
		directory = path.Clean(t.Value) + "/"
		return false, !isBelow(directory) && !isBelow(strings.TrimPrefix(directory, "/Workspace"))
	}
	return false, false
}
