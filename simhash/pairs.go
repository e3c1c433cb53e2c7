package simhash

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"nbscout/notebook"
)

// A Pair is two notebooks and their exact distance.
type Pair struct {
	A, B     int32
	Distance float64
}

// IteratePairs yields each pair of clones among the members of a family once, in the order of members.
// It does not buffer pairs, since a family of 10,000 members has up to 50 million pairs.
func (f *Finder) IteratePairs(ctx context.Context, sigs Signatures, members []int32) iter.Seq2[Pair, error] {
	return func(yield func(Pair, error) bool) {
		sets := f.newSetCache(f.newShingler(), sigs)
		distanceByDigest := map[uint64]float64{} // the distance from a to each notebook, keyed by digest
		for i, a := range members {
			clear(distanceByDigest)
			for _, b := range members[i+1:] {
				if sigs.MinHashes[a].countEqualBytes(sigs.MinHashes[b]) < f.bands.minAgreement {
					continue
				}
				distance, ok := distanceByDigest[sigs.Digests[b]]
				if !ok {
					distance = sets.computeDistance(a, b)
					distanceByDigest[sigs.Digests[b]] = distance
				}
				if distance <= f.params.Distance && !yield(Pair{a, b, distance}, nil) {
					return
				}
			}
			if err := cmp.Or(sets.err, ctx.Err()); err != nil {
				yield(Pair{}, err)
				return
			}
		}
	}
}

// A Probe compares one notebook, which need not be in the corpus, with notebooks in the corpus.
type Probe struct {
	finder *Finder
	set    Set
	sig    Signature
}

// NewProbe computes the shingles and signature of nb.
func (f *Finder) NewProbe(nb *notebook.Notebook) *Probe {
	s := f.newShingler()
	p := &Probe{finder: f, set: s.buildSet(s.shingleNotebook(nb))}
	if len(p.set) > 0 {
		p.sig.computeMinHash(p.set)
	}
	return p
}

// IsEmpty reports whether the notebook has no shingles.
func (p *Probe) IsEmpty() bool { return len(p.set) == 0 }

// FindCandidates returns the indexes of all notebooks in sigs that may be clones of the probe, followed by up to
// extraCount others that may be within maxDistance, by descending signature agreement.
func (p *Probe) FindCandidates(sigs Signatures, maxDistance float64, extraCount int) []int32 {
	if p.IsEmpty() {
		return nil
	}
	var clones []int32
	var byAgreement [SignatureSize + 1][]int32
	minAgreement := computeMinAgreement(1 - maxDistance)
	for doc := range int32(len(sigs.Digests)) {
		agreement := p.sig.countEqualBytes(sigs.MinHashes[doc])
		switch {
		case sigs.Digests[doc] == 0:
		case agreement >= p.finder.bands.minAgreement:
			clones = append(clones, doc)
		case agreement >= minAgreement:
			byAgreement[agreement] = append(byAgreement[agreement], doc)
		}
	}
	for _, docs := range slices.Backward(byAgreement[:]) {
		docs = docs[:min(extraCount, len(docs))]
		clones, extraCount = append(clones, docs...), extraCount-len(docs)
	}
	return clones
}

// ComputeDistances returns the exact distance from the probe to each of docs.
func (p *Probe) ComputeDistances(ctx context.Context, docs []int32) ([]float64, error) {
	distances := make([]float64, len(docs))
	err := p.finder.forEachIndex(ctx, len(docs), func(s *shingler, i int) error {
		shingles, err := s.shingleDoc(p.finder.corpus, int(docs[i]))
		distances[i] = ComputeDistance(p.set, slices.Compact(s.sortHashes(shingles)))
		return err
	})
	return distances, err
}
