package service

import (
	"errors"
	"slices"

	"nbscout/home"
	"nbscout/store"
)

// A SourceSummary contains the indexed counts of a source.
type SourceSummary struct {
	store.SourceInfo
	Spec string // the SOURCE argument of "add"; empty if the source is indexed but not in the config
}

// SummarizeSource returns the summary of the source called name. It keeps no snapshot open, so that
// removing the source afterwards frees its files.
func (svc *Service) SummarizeSource(name string) (SourceSummary, error) {
	snap, err := svc.OpenSnapshot()
	if err != nil {
		return SourceSummary{}, err
	}
	summaries, err := snap.summarizeSources(name)
	if err := errors.Join(err, snap.Close()); err != nil {
		return SourceSummary{}, err
	}
	return summaries[0], nil
}

// summarizeSources returns the summaries of the named sources, or of all if names is empty.
// The configured sources come first, then those that only the index has.
func (s *Snapshot) summarizeSources(names ...string) ([]SourceSummary, error) {
	sources, err := s.service.home.ReadSources()
	if err != nil {
		return nil, err
	}
	infoByName := map[string]store.SourceInfo{}
	for _, info := range s.index.ListSources() {
		infoByName[info.Name] = info
		if !slices.ContainsFunc(sources, func(source home.Source) bool { return source.Name == info.Name }) {
			sources = append(sources, home.Source{Name: info.Name, Kind: home.Local})
		}
	}
	sources, err = home.SelectSourcesByName(sources, names)
	summaries := make([]SourceSummary, len(sources))
	for i, source := range sources {
		summaries[i] = SourceSummary{infoByName[source.Name], source.Spec()}
		summaries[i].Name = source.Name
	}
	return summaries, err
}
