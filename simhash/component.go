package simhash

import (
	"cmp"
	"context"
	"slices"

	"github.com/zeebo/xxh3"
)

// centreSampleSize is the maximum number of family members that are candidates for its centre.
const centreSampleSize = 32

// A joinInput is a list of notebooks ordered for a join, which refers to them by index. It starts with one notebook per
// digest, settled notebooks before dirty ones. Their duplicates follow, and are excluded from the join.
type joinInput struct {
	docs         []int32
	sigs         []*Signature // the signatures of the notebooks included in the join
	settledCount int
	components   unionFind // each duplicate is connected to its original
}

// newJoinInput returns the joinInput for those docs that have shingles. isDirty receives an index into docs.
func (u *tableUpdate) newJoinInput(docs []int32, isDirty func(i int32) bool) *joinInput {
	input := &joinInput{docs: make([]int32, 0, len(docs))}
	var duplicates []int32
	originals := make(map[uint64]int32, len(docs))
	for _, selectDirty := range [...]bool{false, true} {
		input.settledCount = len(input.docs)
		for i, doc := range docs {
			digest := u.Digests[doc]
			if digest == 0 || isDirty(int32(i)) != selectDirty {
				continue
			}
			if _, ok := originals[digest]; ok {
				duplicates = append(duplicates, doc)
				continue
			}
			originals[digest] = int32(len(input.docs))
			input.docs, input.sigs = append(input.docs, doc), append(input.sigs, u.MinHashes[doc])
		}
	}
	input.docs = append(input.docs, duplicates...)
	input.components = newUnionFind(len(input.docs))
	for i := len(input.sigs); i < len(input.docs); i++ {
		input.components.mergeSets(int32(i), originals[u.Digests[input.docs[i]]])
	}
	return input
}

// splitComponent splits the component docs into families, and sets their table rows.
func (u *tableUpdate) splitComponent(ctx context.Context, docs []int32, sets *setCache) error {
	if len(docs) == 1 {
		u.Centres[docs[0]], u.Distances[docs[0]] = None, 0
		return nil
	}
	input := u.newJoinInput(docs, func(i int32) bool { return u.dirty[docs[i]] })
	firstOfFamily := map[int32]int32{}
	for i, doc := range input.docs {
		family := u.oldFamily[doc]
		if family != None && !u.dirty[doc] {
			if first, ok := firstOfFamily[family]; ok {
				input.components.mergeSets(first, int32(i))
			} else {
				firstOfFamily[family] = int32(i)
			}
		}
	}
	if err := u.connectClones(ctx, input, sets); err != nil {
		return err
	}
	for _, members := range input.components.listSets(func(int32) bool { return true }) {
		for i, index := range members {
			members[i] = input.docs[index]
		}
		u.assignCentre(members, sets)
	}
	return sets.err
}

// connectClones verifies the candidate pairs of input, and connects those that are clones.
func (u *tableUpdate) connectClones(ctx context.Context, input *joinInput, sets *setCache) error {
	if len(input.sigs) == 1 {
		return nil
	}
	failures := 0
	verify := func(x, y int32) {
		u.comparisonCount.Add(1)
		if sets.isWithinDistance(input.docs[x], input.docs[y], u.params.Distance) {
			input.components.mergeSets(x, y)
		} else {
			failures++
		}
	}
	maxFailures := prefixFilterThreshold * len(input.sigs)
	err := u.bands.joinCandidates(ctx, input.sigs, input.settledCount, input.components, func(x, y int32) bool {
		verify(x, y)
		return failures <= maxFailures
	})
	if err != nil || failures <= maxFailures {
		return err
	}
	if u.joinByPrefixFilter(ctx, input, sets, verify) {
		return ctx.Err()
	}
	return u.bands.joinCandidates(ctx, input.sigs, input.settledCount, input.components, func(x, y int32) bool {
		verify(x, y)
		return true
	})
}

// assignCentre sets the centre and distance in the table row of each member of a connected set.
func (u *tableUpdate) assignCentre(members []int32, sets *setCache) {
	if len(members) == 1 {
		u.Centres[members[0]], u.Distances[members[0]] = None, 0
		return
	}
	centre := u.chooseCentre(members, sets)
	for _, doc := range members {
		if u.Centres[doc] != centre {
			u.Centres[doc], u.Distances[doc] = centre, sets.computeDistance(centre, doc)
		}
	}
}

// chooseCentre returns the medoid of a sample of members, breaking ties by name. The sample is the names with the
// lowest hashes, so it is stable as a family grows.
func (u *tableUpdate) chooseCentre(members []int32, sets *setCache) int32 {
	type candidate struct {
		doc   int32
		name  string
		rank  uint64
		total int64 // the sum of distances, in fixed point so that summation order cannot affect a tie
	}
	sample := make([]candidate, len(members))
	for i, doc := range members {
		name, err := u.corpus.Name(int(doc))
		sets.err = cmp.Or(sets.err, err)
		sample[i] = candidate{doc: doc, name: name, rank: xxh3.HashString(name)}
	}
	if len(sample) > centreSampleSize {
		slices.SortFunc(sample, func(a, b candidate) int { return cmp.Compare(a.rank, b.rank) })
		sample = sample[:centreSampleSize]
	}
	// Sorting makes duplicates adjacent, so each pair of distinct notebooks is compared once.
	slices.SortFunc(sample, func(a, b candidate) int { return cmp.Compare(u.Digests[a.doc], u.Digests[b.doc]) })
	var row [centreSampleSize]int64
	for i := range sample {
		isDuplicate := func(j int) bool { return j > 0 && u.Digests[sample[j].doc] == u.Digests[sample[j-1].doc] }
		for j := i + 1; j < len(sample); j++ {
			switch {
			case isDuplicate(i):
			case isDuplicate(j) && j > i+1:
				row[j] = row[j-1]
			default:
				row[j] = int64(sets.computeDistance(sample[i].doc, sample[j].doc) * (1 << 40))
			}
			sample[i].total += row[j]
			sample[j].total += row[j]
		}
	}
	return slices.MinFunc(sample, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.total, b.total), cmp.Compare(a.name, b.name))
	}).doc
}
