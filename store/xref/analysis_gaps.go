package xref

import (
	"context"
	"slices"
	"strings"

	"nbscout/store"
)

// newGapReference returns the row of the references file that records a gap in the analysis of notebook id.
func newGapReference(id store.ID, kind store.GapKind, reason string) namedReference {
	return namedReference{reference{id: id}, referenceName{gapClass, string(kind) + " " + reason}, ""}
}

var analysisReasonPrefixes = map[store.GapKind]string{
	store.GapAnalysisFailed:  "analysis failed, which is a bug in nbscout: ",
	store.GapAnalysisLimited: "analysis reached a limit: ",
}

// ListAnalysisGaps returns the notebooks whose analysis failed or reached a limit, sorted by kind and address.
func (rd Reader) ListAnalysisGaps(ctx context.Context) ([]store.Gap, error) {
	return rd.queryReferences(ctx, func(f *referenceFile) ([]store.Gap, error) { return f.listAnalysisGaps(false) })
}

// listAnalysisGaps returns at most one gap of each kind per notebook, sorted.
func (f *referenceFile) listAnalysisGaps(includeGone bool) ([]store.Gap, error) {
	var gaps []store.Gap
	for r := range f.findByName(gapClass.selectAllNames()) {
		info := f.readNode(r.id).Notebook
		if includeGone || !info.Gone {
			kind, reason, _ := strings.Cut(strings.Clone(r.text()), " ")
			reason = analysisReasonPrefixes[store.GapKind(kind)] + reason
			gaps = append(gaps, store.Gap{Kind: store.GapKind(kind), Source: info.Source, Path: info.Path, Reason: reason})
		}
	}
	reportedGaps, err := f.rd.view.ListReportedGaps()
	gaps = append(gaps, reportedGaps...)
	store.SortGaps(gaps)
	return slices.CompactFunc(gaps, func(a, b store.Gap) bool {
		return a.Kind == b.Kind && a.Source == b.Source && a.Path == b.Path
	}), err
}
