package store

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"time"

	"nbscout/store/internal/segment"
)

// A Facet is the number of hits that match one value of a filter.
type Facet struct {
	Value string // the filter value, in query syntax
	Cells int
}

// Facets are the counts for the filter panel. No count is zero.
type Facets struct {
	Sources []Facet // the values of source:, sorted by descending count
	Langs   []Facet // the values of lang:, sorted by descending count
	Dates   []Facet // the values of modified:, relative ranges such as 7d first, then years in descending order
}

// forEachNotebook calls f with every notebook that has hits, and its hit count.
func (r *Result) forEachNotebook(f func(doc segment.DocRef, hitCount int)) {
	for i, seg := range r.snapshot.segments {
		for n := range r.notebooks[i].All() {
			f(segment.DocRef{Segment: seg, Index: n}, int(r.counts[i][n]))
		}
	}
}

// CountFacets counts the hits by source, language and date.
func (r *Result) CountFacets() (Facets, error) {
	return r.snapshot.readValue(func() (Facets, error) {
		sources, langs := map[string]int{}, map[string]int{}
		for i, seg := range r.snapshot.segments {
			countsByWord, countsByKind := make([]int, len(seg.Words)), make([]int, seg.KindCount())
			for n := range r.notebooks[i].All() {
				countsByWord[seg.Row(n).Source()] += int(r.counts[i][n])
			}
			traits := seg.CellAttributes.Bytes()
			for cell := range r.cells[i].All() {
				countsByKind[binary.LittleEndian.Uint32(traits[8*cell:])]++
			}
			for word, count := range countsByWord {
				sources[seg.Words[word]] += count
			}
			for kind, count := range countsByKind {
				langs[seg.KindLang(kind)] += count
			}
		}
		return Facets{
			Sources: buildSortedFacets(sources), Langs: buildSortedFacets(langs), Dates: r.countByDate(time.Now()),
		}, nil
	})
}

func (r *Result) countByDate(now time.Time) []Facet {
	recent := []Facet{{Value: "1d"}, {Value: "7d"}, {Value: "30d"}, {Value: "90d"}}
	var cutoffs []int64
	for _, days := range []int{1, 7, 30, 90} {
		cutoffs = append(cutoffs, now.AddDate(0, 0, -days).Unix())
	}
	years := map[string]int{}
	var year string
	var yearStart, yearEnd int64 // the cached bounds of the current year, which rarely changes in date order
	r.forEachNotebook(func(doc segment.DocRef, hitCount int) {
		modified := doc.Segment.Row(doc.Index).Modified()
		if modified == 0 {
			return
		}
		for i := range recent {
			if modified > cutoffs[i] {
				recent[i].Cells += hitCount
			}
		}
		if modified < yearStart || modified >= yearEnd {
			start := time.Date(time.Unix(modified, 0).Year(), 1, 1, 0, 0, 0, 0, time.Local)
			year, yearStart, yearEnd = strconv.Itoa(start.Year()), start.Unix(), start.AddDate(1, 0, 0).Unix()
		}
		years[year] += hitCount
	})
	byYear := buildSortedFacets(years)
	slices.SortFunc(byYear, func(a, b Facet) int { return strings.Compare(b.Value, a.Value) })
	return append(slices.DeleteFunc(recent, func(f Facet) bool { return f.Cells == 0 }), byYear...)
}

// CountByFolder counts the hits under each direct subdirectory of parent, sorted by descending count. Each Value is a
// full path.
func (r *Result) CountByFolder(parent string) ([]Facet, error) {
	parent = strings.TrimSuffix(parent, "/") + "/"
	return r.snapshot.readValue(func() ([]Facet, error) {
		folders := map[string]int{}
		r.forEachNotebook(func(doc segment.DocRef, hitCount int) {
			path := doc.Segment.Paths.String(doc.Index)
			if rest, ok := strings.CutPrefix(path, parent); ok {
				end := strings.IndexByte(rest, '/')
				if end >= 0 {
					folders[path[:len(parent)+end]] += hitCount
				}
			}
		})
		return buildSortedFacets(folders), nil
	})
}

func buildSortedFacets(counts map[string]int) []Facet {
	var facets []Facet
	for value, cells := range counts {
		if cells > 0 && value != "" {
			facets = append(facets, Facet{Value: strings.Clone(value), Cells: cells})
		}
	}
	slices.SortFunc(facets, func(a, b Facet) int { return cmp.Or(b.Cells-a.Cells, strings.Compare(a.Value, b.Value)) })
	return facets
}
