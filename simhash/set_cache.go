package simhash

// maxCachedShingles is the total cache capacity of all workers: 96 MB.
const maxCachedShingles = 12 << 20

// A setCache builds shingle sets from the text on demand, and caches them up to one worker's share of
// maxCachedShingles. It is not safe for concurrent use. A read error sets err and yields an empty set.
type setCache struct {
	corpus       Corpus
	shingler     *shingler
	digests      []uint64
	byDigest     map[uint64]Set
	freeCapacity int
	err          error
}

func (f *Finder) newSetCache(s *shingler, sigs Signatures) *setCache {
	return &setCache{
		corpus:       f.corpus,
		shingler:     s,
		digests:      sigs.Digests,
		byDigest:     map[uint64]Set{},
		freeCapacity: maxCachedShingles / getWorkerCount(),
	}
}

func (s *setCache) loadSet(doc int32) Set {
	if set, ok := s.byDigest[s.digests[doc]]; ok {
		return set
	}
	shingles, err := s.shingler.shingleDoc(s.corpus, int(doc))
	if err != nil {
		s.err = err
	}
	set := s.shingler.buildSet(shingles)
	s.freeCapacity -= len(set)
	for digest, old := range s.byDigest { // random eviction: a scan of a large family would thrash an LRU cache
		if s.freeCapacity >= 0 {
			break
		}
		s.freeCapacity += len(old)
		delete(s.byDigest, digest)
	}
	s.byDigest[s.digests[doc]] = set
	return set
}

// computeDistance returns the distance between notebooks a and b, which must have shingles.
func (s *setCache) computeDistance(a, b int32) float64 {
	if s.digests[a] == s.digests[b] {
		return 0
	}
	return ComputeDistance(s.loadSet(a), s.loadSet(b))
}

// isWithinDistance reports whether the distance between a and b is at most limit. It first tests a lower bound from the
// set sizes.
func (s *setCache) isWithinDistance(a, b int32, limit float64) bool {
	x, y := s.loadSet(a), s.loadSet(b)
	return computeJaccardDistance(min(len(x), len(y)), len(x), len(y)) <= limit && ComputeDistance(x, y) <= limit
}
