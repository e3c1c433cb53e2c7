package service

import (
	"nbscout/crawl/signin"
)

// IsFirstRun reports whether neither the config nor the index has a source. It is false if the config is invalid.
func (s *Snapshot) IsFirstRun() bool {
	configured, err := s.service.home.ReadSources()
	return err == nil && len(configured) == 0 && len(s.index.ListSources()) == 0
}

// A DatabricksProfile is a workspace profile in the Databricks CLI's config.
type DatabricksProfile struct {
	Name string `json:"name"`
	Host string `json:"host"`
	Spec string `json:"spec"` // the sources.AddRequest.Spec that adds it
}

// ListDatabricksProfiles returns the profiles that can be added as sources. It omits account-level profiles, which
// have no notebooks.
func ListDatabricksProfiles() ([]DatabricksProfile, error) {
	all, err := signin.ListDatabricksProfiles()
	var profiles []DatabricksProfile
	for _, profile := range all {
		if !profile.IsAccount() {
			spec := string(DatabricksSource) + ":" + profile.Name
			profiles = append(profiles, DatabricksProfile{Name: profile.Name, Host: profile.Host, Spec: spec})
		}
	}
	return profiles, err
}
