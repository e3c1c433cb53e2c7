// Package databricks reads the notebooks, permissions and jobs of a Databricks workspace through its REST API.
package databricks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"nbscout/crawl"
	"nbscout/crawl/httpclient"
	"nbscout/crawl/signin"
)

// The endpoints that have separate rate limits.
const (
	listEndpoint        = "list"
	exportEndpoint      = "export"
	permissionsEndpoint = "permissions"
	identityEndpoint    = "scim"
)

const (
	// maxAttempts is sufficient for an outage of about 25 seconds, such as a VPN reconnection.
	maxAttempts = 8
	// maxArchiveAttempts is lower because an archive timeout usually recurs, and the items can be fetched separately.
	maxArchiveAttempts = 3
)

// Options configure concurrency, rate limits and retries. The zero value matches the documented API limits.
type Options struct {
	Parallel int           // the maximum number of concurrent requests
	Rate     float64       // the maximum requests per second per endpoint
	Backoff  time.Duration // the initial retry delay
}

// A Source is one workspace. It is safe for concurrent use.
type Source struct {
	profile signin.Profile
	client  *httpclient.Client
	sizes   sizeEstimator
}

// The engine detects optional interfaces at run time, so check them at compile time.
var (
	_ crawl.ArchiveSource    = (*Source)(nil)
	_ crawl.PermissionSource = (*Source)(nil)
	_ crawl.GroupSource      = (*Source)(nil)
	_ crawl.JobSource        = (*Source)(nil)
	_ crawl.PooledSource     = (*Source)(nil)
)

// New returns the source for profile's workspace. It makes no request. Cancelling ctx aborts later token renewals.
func New(ctx context.Context, profile signin.Profile, opts Options) (*Source, error) {
	tokens, err := profile.NewTokenSource(ctx)
	if err != nil {
		return nil, err
	}
	header := http.Header{}
	if profile.WorkspaceID != "" {
		header.Set("X-Databricks-Workspace-Id", profile.WorkspaceID)
	}
	client, err := httpclient.New(httpclient.Options{
		BaseURL: profile.Host, Tokens: tokens, Header: header,
		Parallel: opts.Parallel, Backoff: opts.Backoff, Attempts: maxAttempts, Rate: opts.Rate,
		Rates: map[string]float64{
			listEndpoint:        cmp.Or(opts.Rate, 50),
			exportEndpoint:      cmp.Or(opts.Rate, 60),
			permissionsEndpoint: cmp.Or(opts.Rate, 100),
			identityEndpoint:    cmp.Or(opts.Rate, 4),
		},
		Transient: isTransient, Throttled: isThrottled, TokenExpired: isTokenExpired, Permanent: isTooLarge,
	})
	if err != nil {
		return nil, fmt.Errorf("create the HTTP client for %s: %w", profile, err)
	}
	return &Source{profile: profile, client: client}, nil
}

// Connect signs in, and returns the host and the workspace ID as HOST#ID.
func (s *Source) Connect(ctx context.Context) (string, error) {
	workspace := s.profile.WorkspaceID
	identify := func(reply *httpclient.Reply) error {
		workspace = cmp.Or(reply.Header.Get("X-Databricks-Org-Id"), workspace)
		return decodeReply(reply, &struct{}{})
	}
	req := httpclient.Request{Path: "/api/2.0/preview/scim/v2/Me", Endpoint: identityEndpoint}
	err := s.sendRequest(ctx, req, identify)
	if errors.Is(err, crawl.ErrDenied) || errors.Is(err, crawl.ErrNotFound) {
		// A token can be scoped to the workspace API alone.
		req = httpclient.Request{Path: "/api/2.0/workspace/get-status", Query: url.Values{"path": {"/"}}}
		err = s.sendRequest(ctx, req, identify)
	}
	switch {
	case errors.Is(err, crawl.ErrDenied):
		return "", s.newSignInError(err)
	case errors.Is(err, crawl.ErrNotFound) || errors.Is(err, httpclient.ErrNotJSON):
		return "", fmt.Errorf("%w: %s: %s does not respond as a Databricks workspace; "+
			"check host and workspace_id in the profile",
			crawl.ErrSignIn, s.profile, s.profile.Host)
	case err != nil:
		return "", err
	}
	return s.profile.Host + "#" + workspace, nil
}

// CallAPI sends req and decodes the JSON response into out. Errors wrap the corresponding crawl sentinel.
func (s *Source) CallAPI(ctx context.Context, req httpclient.Request, out any) error {
	return s.sendRequest(ctx, req, func(reply *httpclient.Reply) error { return decodeReply(reply, out) })
}

func (s *Source) sendRequest(ctx context.Context, req httpclient.Request, read func(*httpclient.Reply) error) error {
	return s.classifyError(s.client.Do(ctx, req, read))
}

// buildURL returns the browser URL of path and fragment, with the workspace ID if the profile sets one.
func (s *Source) buildURL(path, fragment string) string {
	if s.profile.WorkspaceID != "" {
		path += "?w=" + url.QueryEscape(s.profile.WorkspaceID)
	}
	return s.profile.Host + path + fragment
}
