package crawl

import "slices"

// A LinkSource has symbolic links, so one item can have several paths.
type LinkSource interface {
	// ResolveLinks returns the other paths in the source through which path resolves, the final target included.
	ResolveLinks(path string) []string
}

// findLinkExcludes returns the patterns that exclude a link target of path in source.
func (s *scope) findLinkExcludes(source Source, path string) (patterns []string) {
	linkSource, ok := source.(LinkSource)
	if !ok || len(s.excludes) == 0 {
		return nil
	}
	targets := linkSource.ResolveLinks(path)
	for _, e := range s.excludes {
		if slices.ContainsFunc(targets, e.matchesPath) {
			patterns = append(patterns, e.text)
		}
	}
	return patterns
}

// includesLinkTargets reports whether no exclude matches a link target of path, which is entry.Path or below it.
func (p *sourceSync) includesLinkTargets(entry Entry, path string) bool {
	if !entry.Linked {
		return true
	}
	patterns := p.scope.findLinkExcludes(p.Source, path)
	for _, pattern := range patterns {
		p.matchedExcludes[pattern] = true
	}
	return len(patterns) == 0
}
