package sources

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"nbscout/crawl"
	"nbscout/crawl/signin"
	"nbscout/home"
)

// addProfiles signs in to every profile concurrently, and adds the first profile of each workspace.
func (m *Manager) addProfiles(ctx context.Context, known []home.Source, req AddRequest) ([]crawl.Report, error) {
	profiles, err := listWorkspaceProfiles(req.Notice)
	if err != nil {
		return nil, err
	}
	prepared, errs := make([]*pendingSource, len(profiles)), make([]error, len(profiles))
	var workers sync.WaitGroup
	for i, profile := range profiles {
		one := req
		one.Spec = string(home.Databricks) + ":" + profile.Name
		workers.Go(func() { prepared[i], errs[i] = prepareSource(ctx, nil, one) })
	}
	workers.Wait()

	var additions []*pendingSource
	var failures []crawl.Report
	for i, add := range prepared {
		if errs[i] != nil {
			failures = append(failures, crawl.Report{Source: profiles[i].Name, Err: errs[i]})
			continue
		}
		duplicate := slices.IndexFunc(known, func(s home.Source) bool {
			return s.Kind == home.Databricks && s.Identity == add.Identity
		})
		switch {
		case duplicate >= 0:
			req.Notice(fmt.Sprintf("Profile %s was skipped: its workspace is already configured as source %s.",
				add.Location, known[duplicate].Name))
		case home.FindSource(known, add.Name) >= 0:
			err := fmt.Errorf("source name %s is already in use; run: nbscout add %s --name NAME",
				add.Name, crawl.QuoteShellWord(add.Spec()))
			failures = append(failures, crawl.Report{Source: add.Name, Err: err})
		default:
			additions, known = append(additions, add), append(known, add.Source)
		}
	}
	if len(additions) == 0 {
		return failures, ctx.Err()
	}
	reports, err := m.saveAndSync(ctx, additions, req.SyncOptions)
	return append(reports, failures...), err
}

// listWorkspaceProfiles sorts DEFAULT last, since it often duplicates a profile that has a more specific name.
func listWorkspaceProfiles(notice func(string)) ([]signin.Profile, error) {
	all, err := signin.ListDatabricksProfiles()
	if err != nil {
		return nil, err
	}
	var named, fallback []signin.Profile
	for _, profile := range all {
		switch {
		case profile.IsAccount():
			notice(fmt.Sprintf("Profile %s is left out: it is for an account, which has no notebooks.", profile.Name))
		case strings.EqualFold(profile.Name, "DEFAULT"):
			fallback = append(fallback, profile)
		default:
			named = append(named, profile)
		}
	}
	named = append(named, fallback...)
	if len(named) == 0 {
		return nil, errors.New(signin.GetProfileFilePath() +
			" has no workspace profiles. Create one with 'databricks auth login --host URL'")
	}
	return named, nil
}
