package refs

import (
	"maps"
	"slices"
	"strings"

	"nbscout/analysis/ascii"
)

// A state is the interpreter's global environment: variables, functions, settings, views and the current schema.
type state struct {
	globals   [dialectCount]map[string]value
	functions [dialectCount]map[string]*step
	// volatile contains the globals that a function assigns, whose values are always unknown. Its maps are usually nil.
	volatile [dialectCount]map[string]bool
	assigned nameFilter       // the names in globals
	defined  nameFilter       // the names in functions
	settings map[string]value // the values of widgets, Spark settings and SQL variables
	views    map[string]bool  // the lower-case names of temporary views
	catalog  string
	schema   string
	created  []*step // the constructors that have run
}

func newState() state {
	s := state{settings: map[string]value{}, views: map[string]bool{}}
	for d := range dialectCount {
		s.globals[d], s.functions[d] = map[string]value{}, map[string]*step{}
	}
	return s
}

// markVolatile marks the global variable name as permanently unknown, because the function that assigns it may be
// called indirectly, for example by a thread pool.
func (s *state) markVolatile(d dialect, name string) {
	if s.volatile[d] == nil {
		s.volatile[d] = map[string]bool{}
	}
	s.volatile[d][name] = true
	delete(s.globals[d], name)
}

func (s *state) findFunction(d dialect, name string) *step {
	if !s.defined.mayContain(name) {
		return nil
	}
	fn := s.functions[d][name]
	if fn == nil && d == scala { // name may be a method of a Scala object
		fn = s.functions[d][strings.TrimPrefix(name, ".")]
	}
	return fn
}

func (s *state) isEmpty() bool {
	return s.assigned == nameFilter{} && s.defined == nameFilter{} && len(s.settings)+len(s.views) == 0 &&
		s.catalog == "" && s.schema == ""
}

// copyStateFrom copies other into s, which must be empty.
func (s *state) copyStateFrom(other *state) {
	for d := range dialectCount {
		maps.Copy(s.globals[d], other.globals[d])
		maps.Copy(s.functions[d], other.functions[d])
		s.volatile[d] = maps.Clone(other.volatile[d])
	}
	maps.Copy(s.settings, other.settings)
	maps.Copy(s.views, other.views)
	s.assigned, s.defined = other.assigned, other.defined
	s.catalog, s.schema = other.catalog, other.schema
	s.created = slices.Clone(other.created)
}

// A nameFilter is a Bloom filter over a name's length and three of its bytes.
// It avoids hashing the full name in the common case of a name that is neither a string variable nor a helper function.
type nameFilter [16]uint64

func hashName(name string) (word int, bit uint64) {
	name = strings.TrimPrefix(name, ".")
	first, middle, last := ascii.PeekByte(name, 0), ascii.PeekByte(name, len(name)/2), ascii.PeekByte(name, len(name)-1)
	h := (len(name)*131 + int(first)*37 + int(middle)*7 + int(last)) & 1023
	return h >> 6, 1 << (h & 63)
}

func (f *nameFilter) add(name string) {
	word, bit := hashName(name)
	f[word] |= bit
}

func (f *nameFilter) mayContain(name string) bool {
	word, bit := hashName(name)
	return f[word]&bit != 0
}
