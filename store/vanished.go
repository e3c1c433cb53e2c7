package store

// loadVanishedPaths sets VanishedPaths in each segment. It decodes only the states that have vanished paths.
func (s *Snapshot) loadVanishedPaths() error {
	pathsBySource := map[string][]string{}
	for source, entry := range s.manifest.Sources {
		if entry.Vanished == 0 {
			continue
		}
		state, err := s.ReadState(source)
		if err != nil {
			return err
		}
		pathsBySource[source] = state.Vanished
	}
	for _, seg := range s.segments {
		seg.VanishedPaths = pathsBySource
	}
	return nil
}
