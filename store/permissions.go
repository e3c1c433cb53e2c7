package store

import (
	"slices"

	"nbscout/notebook"
	"nbscout/store/internal/planner"
	"nbscout/store/internal/segment"
)

// Everyone is the entry in SourceState.Readers that grants read permission to all users.
const Everyone = "everyone"

// permissions is the part of a source's state that contains the readers by path and the members by group.
type permissions struct{ readers, groups map[string][]string }

// LoadReaders returns the users and groups with read permission on the notebook at address, and whether they are known.
func (s *Snapshot) LoadReaders(address notebook.Address) (readers []string, known bool, err error) {
	p, err := s.loadPermissions(address.Source)
	readers, known = p.readers[address.Path]
	return slices.Clone(readers), known, err
}

// loadPermissions returns the permissions of source, and caches them.
func (s *Snapshot) loadPermissions(source string) (permissions, error) {
	s.permissionsMu.Lock()
	defer s.permissionsMu.Unlock()
	if p, ok := s.permissionsBySource[source]; ok {
		return p, nil
	}
	state, err := s.ReadState(source)
	if err != nil {
		return permissions{}, err
	}
	if s.permissionsBySource == nil {
		s.permissionsBySource = map[string]permissions{}
	}
	s.permissionsBySource[source] = permissions{readers: state.Readers, groups: state.Groups}
	return s.permissionsBySource[source], nil
}

// expandIdentities returns Everyone, principal, and every group that contains either, directly or transitively.
func (p permissions) expandIdentities(principal string) []string {
	identities := []string{Everyone, principal}
	for changed := true; changed; {
		changed = false
		for group, members := range p.groups {
			if !containsAnyIdentity([]string{group}, identities) && containsAnyIdentity(members, identities) {
				identities, changed = append(identities, group), true
			}
		}
	}
	return identities
}

func containsAnyIdentity(names, identities []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return slices.ContainsFunc(identities, func(identity string) bool { return notebook.EqualNames(name, identity) })
	})
}

// newPermissionPredicate returns the predicate of the filter readable-by:principal for seg.
func (s *Snapshot) newPermissionPredicate(seg *segment.Segment, principal string) (planner.Predicate, error) {
	sources, identities := make([]permissions, len(seg.Words)), make([][]string, len(seg.Words))
	for i, word := range seg.Words {
		if _, isSource := s.manifest.Sources[word]; isSource {
			p, err := s.loadPermissions(word)
			if err != nil {
				return nil, err
			}
			sources[i], identities[i] = p, p.expandIdentities(principal)
		}
	}
	return func(position planner.CellPosition) planner.TriState {
		source := seg.Row(position.Notebook).Source()
		names, known := sources[source].readers[seg.Paths.String(position.Notebook)]
		switch {
		case containsAnyIdentity(names, identities[source]):
			return planner.True
		case !known || sources[source].groups == nil: // any reader may be a group that contains principal
			return planner.Unknown
		}
		return planner.False
	}, nil
}
