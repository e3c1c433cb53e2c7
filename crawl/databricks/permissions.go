package databricks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"nbscout/crawl"
	"nbscout/crawl/httpclient"
	"nbscout/store"
)

// scimPageSize is the requested count of users or groups per page. The server may return fewer.
const scimPageSize = 1000

// ListReaders returns the users, groups and service principals with any direct or inherited permission on the notebook.
func (s *Source) ListReaders(ctx context.Context, item crawl.Entry) ([]string, error) {
	var reply struct {
		Grants []struct {
			User      string `json:"user_name"`
			Group     string `json:"group_name"`
			Principal string `json:"service_principal_name"`
		} `json:"access_control_list"`
	}
	req := httpclient.Request{Path: "/api/2.0/permissions/notebooks/" + item.ID, Endpoint: permissionsEndpoint}
	err := s.CallAPI(ctx, req, &reply)
	if err == nil && len(reply.Grants) == 0 { // admins always have a grant, so the caller cannot see the ACL
		return nil, fmt.Errorf("%w: access_control_list is empty", crawl.ErrDenied)
	}
	var readers []string
	for _, grant := range reply.Grants {
		readers = append(readers, cmp.Or(grant.User, grant.Group, grant.Principal))
	}
	if slices.Contains(readers, "users") { // "users" is the built-in group of all workspace users
		readers = append(readers, store.Everyone)
	}
	slices.Sort(readers)
	return slices.Compact(readers), err
}

type principal struct {
	ID, UserName, ApplicationID, DisplayName string
	Members                                  []struct{ Value string }
}

// ListGroups returns the users, service principals and groups in each group. It requires admin rights.
func (s *Source) ListGroups(ctx context.Context) (map[string][]string, error) {
	groups, err := s.listPrincipals(ctx, "Groups", "id,displayName,members")
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(groups, func(g principal) bool { return len(g.Members) > 0 }) {
		return nil, fmt.Errorf("%w: listing group members requires the workspace admin role", crawl.ErrDenied)
	}
	users, err := s.listPrincipals(ctx, "Users", "id,userName")
	if err != nil {
		return nil, err
	}
	services, err := s.listPrincipals(ctx, "ServicePrincipals", "id,applicationId")
	if err != nil && !errors.Is(err, crawl.ErrNotFound) { // some workspaces lack this endpoint
		return nil, err
	}
	names := map[string]string{}
	for _, p := range slices.Concat(groups, users, services) {
		names[p.ID] = cmp.Or(p.UserName, p.ApplicationID, p.DisplayName)
	}
	members := map[string][]string{}
	for _, group := range groups {
		for _, member := range group.Members {
			name := names[member.Value]
			if name != "" {
				members[group.DisplayName] = append(members[group.DisplayName], name)
			}
		}
	}
	return members, nil
}

func (s *Source) listPrincipals(ctx context.Context, kind, attributes string) ([]principal, error) {
	var all []principal
	for range maxPages {
		var page struct {
			Resources    []principal
			TotalResults int
		}
		query := url.Values{
			"attributes": {attributes}, "startIndex": {strconv.Itoa(len(all) + 1)}, "count": {strconv.Itoa(scimPageSize)},
		}
		req := httpclient.Request{Path: "/api/2.0/preview/scim/v2/" + kind, Query: query, Endpoint: identityEndpoint}
		if err := s.CallAPI(ctx, req, &page); err != nil {
			return nil, err
		}
		all = append(all, page.Resources...)
		if len(page.Resources) == 0 || len(all) >= page.TotalResults {
			return all, nil
		}
	}
	return nil, errEndlessPagination
}
