package service

import (
	"maps"
	"slices"
	"strings"

	"nbscout/crawl/signin"
	"nbscout/notebook"
)

// CompleteAddress returns the completions of prefix by one path component, sorted. A folder ends in "/".
// Each source that prefix does not name is returned as "SOURCE:/", for the shell to filter.
func (n Notebooks) CompleteAddress(prefix string) []string {
	candidates := map[string]bool{}
	for _, source := range n.ListSources() {
		root := source.Name + ":/"
		if _, ok := notebook.CutEquivalentPrefix(prefix, root); !ok {
			candidates[root] = true
			continue
		}
		infos, _ := n.ListNotebooks(source.Name) // an unreadable source has no completions
		for _, info := range infos {
			if suffix, ok := notebook.CutEquivalentPrefix(info.String(), prefix); ok {
				candidates[prefix+strings.SplitAfterN(suffix, "/", 2)[0]] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(candidates))
}

// CompleteSourceName returns the names of the configured sources, except those in excluded.
func (svc *Service) CompleteSourceName(excluded []string) []string {
	sources, _ := svc.home.ReadSources() // an invalid config has no completions
	var names []string
	for _, source := range sources {
		if !slices.Contains(excluded, source.Name) {
			names = append(names, source.Name)
		}
	}
	return names
}

// CompleteDatabricksSpec returns "databricks:PROFILE" for each profile in the Databricks config file.
func CompleteDatabricksSpec() []string {
	profiles, _ := signin.ListDatabricksProfiles() // an invalid file has no completions
	var specs []string
	for _, profile := range profiles {
		specs = append(specs, "databricks:"+profile.Name)
	}
	return specs
}
