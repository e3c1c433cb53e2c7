// Package synapse reads the published notebooks and pipelines of an Azure Synapse workspace, and runs its notebooks.
package synapse

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"nbscout/crawl"
	"nbscout/crawl/httpclient"
	"nbscout/crawl/signin"
	"nbscout/notebook"
	"nbscout/notebook/format"
)

const (
	// MaxPageBytes limits the size of one listing page, which contains complete notebooks with outputs.
	MaxPageBytes = 192 << 20
	// MaxPages limits the page count of a listing, in case nextLink never becomes empty.
	MaxPages = 10_000

	apiVersion     = "2020-12-01"
	endpointDomain = ".dev.azuresynapse.net"
	studioURL      = "https://web.azuresynapse.net/en/authoring"
)

// Config identifies a workspace and configures its client.
type Config struct {
	Workspace string        // the workspace name or URL, in any form that ParseWorkspace accepts
	Rate      float64       // requests per second; zero for the default
	Backoff   time.Duration // initial retry delay; zero for the default
}

// A Source is one workspace. It is a crawl.Source, FlatSource and JobSource.
type Source struct {
	client *httpclient.Client
	remedy string

	mu sync.Mutex
	// listed caches the notebooks of the last listing by name, without outputs, until Fetch removes them.
	listed map[string]*notebook.Notebook
}

// The engine detects optional interfaces at run time, so check them at compile time.
var (
	_ crawl.FlatSource   = (*Source)(nil)
	_ crawl.JobSource    = (*Source)(nil)
	_ crawl.PooledSource = (*Source)(nil)
)

// ParseWorkspace returns the development endpoint for a workspace's name, that endpoint, or a Synapse Studio link.
func ParseWorkspace(text string) (string, error) {
	if u, err := url.Parse(text); err == nil && strings.HasSuffix(u.Host, "web.azuresynapse.net") {
		_, name, ok := strings.Cut(u.Query().Get("workspace"), "/workspaces/")
		if !ok {
			return "", errors.New("the Studio URL has no workspace parameter; pass the workspace name")
		}
		text = name
	}
	if !strings.ContainsAny(text, ".:/") {
		if text == "" {
			return "", errors.New("the workspace name is empty; use synapse:NAME")
		}
		text += endpointDomain
	}
	base, err := httpclient.ParseBaseURL(text)
	if err != nil {
		return "", err
	}
	return base.String(), nil
}

// New returns the source for a workspace. It makes no request. Cancelling ctx aborts later token renewals.
func New(ctx context.Context, config Config) (*Source, error) {
	endpoint, err := ParseWorkspace(config.Workspace)
	if err != nil {
		return nil, err
	}
	base, _ := url.Parse(endpoint) // ParseWorkspace has already validated endpoint
	tokens, remedy, err := signin.NewSynapseTokenSource(ctx, base)
	if err != nil {
		return nil, err
	}
	client, err := httpclient.New(httpclient.Options{
		BaseURL: endpoint, Tokens: tokens, Rate: config.Rate, Backoff: config.Backoff,
	})
	if err != nil {
		return nil, err
	}
	return &Source{client: client, remedy: remedy}, nil
}

// MarkFlat implements crawl.FlatSource: a notebook's folder is only a label.
func (s *Source) MarkFlat() {}

// Connect implements crawl.Source.
func (s *Source) Connect(ctx context.Context) (string, error) {
	err := s.callAPI(ctx, newGetRequest("/notebooksSummary"), nil)
	switch {
	case errors.Is(err, crawl.ErrDenied):
		return "", fmt.Errorf("%w for %s (%v); access requires the Synapse Artifact User role "+
			"and a client IP address that the workspace firewall allows",
			crawl.ErrSignIn, s.client.BaseURL(), err.Error()) // err is not wrapped, so the result does not match ErrDenied
	case err != nil && !errors.Is(err, crawl.ErrNotFound): // HTTP 404 still confirms the sign-in
		return "", err
	}
	return s.client.BaseURL(), nil
}

// An artifact is the metadata of a notebook or pipeline resource.
type artifact struct {
	ID, Name, ETag string
	Properties     struct{ Folder struct{ Name string } }
}

func (it artifact) buildPath() string { return path.Join("/", it.Properties.Folder.Name, it.Name) }

// buildStudioURL returns the artifact's URL in a section of Synapse Studio, or "" if its ID contains no workspace.
func (it artifact) buildStudioURL(section string) string {
	before, after, ok := strings.Cut(it.ID, "/Microsoft.Synapse/workspaces/")
	if !ok {
		return ""
	}
	name, _, _ := strings.Cut(after, "/")
	workspaceID := before + "/Microsoft.Synapse/workspaces/" + name
	return studioURL + section + url.PathEscape(it.Name) + "?workspace=" + url.QueryEscape(workspaceID)
}

const (
	notebookSection = "/analyze/notebooks/"
	pipelineSection = "/orchestrate/pipeline/"
)

// List implements crawl.Source. Listings include the cells, so a sync needs one request per page, not per notebook.
func (s *Source) List(ctx context.Context, _ string) ([]crawl.Entry, error) {
	var entries []crawl.Entry
	listed := map[string]*notebook.Notebook{}
	err := s.visitArtifacts(ctx, "/notebooks", func(it artifact, raw []byte) {
		entries = append(entries, crawl.Entry{Path: it.buildPath(), ID: it.Name, Version: it.ETag})
		if nb, err := parseNotebook(it, raw); err == nil && len(nb.Cells) > 0 { // otherwise Fetch requests it individually
			listed[it.Name] = nb
		}
	})
	if err != nil {
		return nil, fmt.Errorf("list notebooks: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listed = listed
	return entries, nil
}

// Fetch implements crawl.Source.
func (s *Source) Fetch(ctx context.Context, entry crawl.Entry) (crawl.Content, error) {
	s.mu.Lock()
	nb := s.listed[entry.ID]
	delete(s.listed, entry.ID)
	s.mu.Unlock()
	if nb == nil {
		it, raw, err := s.fetchNotebook(ctx, entry.ID)
		if err != nil {
			return crawl.Content{}, err
		}
		if nb, err = parseNotebook(it, raw); err != nil {
			return crawl.Content{}, fmt.Errorf("%w: %w", crawl.ErrMalformed, err)
		}
	}
	nb.Path = entry.Path
	return crawl.Content{Notebooks: []*notebook.Notebook{nb}}, nil
}

func (s *Source) fetchNotebook(ctx context.Context, name string) (artifact, json.RawMessage, error) {
	var raw json.RawMessage
	if err := s.callAPI(ctx, newGetRequest("/notebooks/"+url.PathEscape(name)), &raw); err != nil {
		return artifact{}, nil, err
	}
	return parseArtifact(raw), raw, nil
}

func parseArtifact(raw []byte) (it artifact) {
	_ = json.Unmarshal(raw, &it) // other fields are still decoded, and parseNotebook reports the error
	return it
}

func parseNotebook(it artifact, raw []byte) (*notebook.Notebook, error) {
	nb, err := format.ReadSynapseNotebook(bytes.NewReader(raw))
	if err != nil {
		return nil, err
	}
	nb.URL = it.buildStudioURL(notebookSection)
	return nb, nil
}

// ListJobs implements crawl.JobSource with the workspace's pipelines.
func (s *Source) ListJobs(ctx context.Context) ([]notebook.Job, error) {
	var jobs []notebook.Job
	err := s.visitArtifacts(ctx, "/pipelines", func(it artifact, raw []byte) {
		job, err := format.ReadPipeline(bytes.NewReader(raw))
		if err != nil { // an invalid pipeline, such as one without activities, must not fail the listing
			job = notebook.Job{Platform: notebook.Synapse}
		}
		job.Name, job.URL = cmp.Or(job.Name, it.Name), it.buildStudioURL(pipelineSection)
		jobs = append(jobs, job)
	})
	if err != nil {
		return nil, fmt.Errorf("list pipelines: %w", err)
	}
	return jobs, nil
}

// visitArtifacts calls visit once for each distinct artifact in all pages of collection.
func (s *Source) visitArtifacts(ctx context.Context, collection string, visit func(artifact, []byte)) error {
	req := newGetRequest(collection)
	links, names := map[string]bool{}, map[string]bool{}
	for {
		var page struct {
			Value    []json.RawMessage
			NextLink string
		}
		req.MaxReply = MaxPageBytes
		if err := s.callAPI(ctx, req, &page); err != nil {
			return err
		}
		if page.Value == nil {
			return fmt.Errorf(`the response has no "value" array; check that %s is a Synapse development endpoint`,
				s.client.BaseURL())
		}
		for _, raw := range page.Value {
			it := parseArtifact(raw)
			if it.Name != "" && !names[it.Name] { // a concurrent publish can duplicate an entry
				names[it.Name] = true
				visit(it, raw)
			}
		}
		if page.NextLink == "" {
			return nil
		}
		if links[page.NextLink] || len(links) == MaxPages {
			return fmt.Errorf("pagination does not terminate: nextLink repeats or exceeds %d pages", MaxPages)
		}
		links[page.NextLink] = true
		req = httpclient.Request{Path: page.NextLink}
	}
}

func newGetRequest(apiPath string) httpclient.Request {
	return httpclient.Request{Path: apiPath, Query: url.Values{"api-version": {apiVersion}}}
}

func (s *Source) callAPI(ctx context.Context, req httpclient.Request, out any) error {
	err := httpclient.ClassifyError(s.client.DoJSON(ctx, req, out))
	if httpclient.GetStatusCode(err) != 0 && errors.Is(err, crawl.ErrSignIn) {
		return fmt.Errorf("%s: %w; %s", s.client.BaseURL(), err, s.remedy)
	}
	return err
}
