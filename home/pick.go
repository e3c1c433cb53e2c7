package home

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"nbscout/notebook"
)

// FindSource returns the index of the source called name, or -1. It ignores case, as the source: filter does.
func FindSource(sources []Source, name string) int {
	return slices.IndexFunc(sources, func(s Source) bool { return notebook.EqualNames(s.Name, name) })
}

// ErrNoSources is returned if the config contains no sources.
var ErrNoSources = errors.New("no sources are configured. " +
	"Add one with 'nbscout add DIRECTORY' or 'nbscout add databricks:PROFILE', or try 'nbscout demo'")

// SelectSources returns the sources named in names, without duplicates, or all sources if names is empty.
func (h *Home) SelectSources(names ...string) ([]Source, error) {
	sources, err := h.ReadSources()
	if err != nil {
		return nil, err
	}
	return SelectSourcesByName(sources, names)
}

// SelectSourcesByName is SelectSources for a given list of sources.
func SelectSourcesByName(sources []Source, names []string) ([]Source, error) {
	switch {
	case len(sources) == 0:
		return nil, ErrNoSources
	case len(names) == 0:
		return sources, nil
	}
	var picked []Source
	for _, name := range names {
		i := slices.IndexFunc(sources, func(s Source) bool { return s.Name == name })
		if i < 0 {
			i = FindSource(sources, name)
		}
		if i < 0 {
			return nil, fmt.Errorf("unknown source %q; the sources are %s", name, strings.Join(ListNames(sources), ", "))
		}
		if FindSource(picked, name) < 0 {
			picked = append(picked, sources[i])
		}
	}
	return picked, nil
}

// ListNames returns the name of each source.
func ListNames(sources []Source) []string {
	names := make([]string, len(sources))
	for i, s := range sources {
		names[i] = s.Name
	}
	return names
}
