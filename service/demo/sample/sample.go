// Package sample provides the three workspaces of Larkspur, a fictional retailer, as sources to sync.
package sample

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"nbscout/crawl"
	"nbscout/notebook"
)

// Names lists the workspaces: two Databricks workspaces and a legacy Zeppelin server.
var Names = []string{"prod", "dev", "legacy"}

// A Workspace is a crawl.Source with permissions and jobs.
type Workspace struct {
	name      string
	notebooks map[string]*notebook.Notebook // the notebooks of all workspaces, keyed by address
}

// A sync detects these interfaces at run time, so a renamed method would otherwise disable its feature silently.
var (
	_ crawl.FlatSource       = (*Workspace)(nil)
	_ crawl.PermissionSource = (*Workspace)(nil)
	_ crawl.GroupSource      = (*Workspace)(nil)
	_ crawl.JobSource        = (*Workspace)(nil)
)

// New returns one of the workspaces, with dates relative to now.
func New(name string, now time.Time) (*Workspace, error) {
	if !slices.Contains(Names, name) {
		return nil, fmt.Errorf("unknown demo workspace %q", name)
	}
	notebooks, err := parseAllNotebooks(now.Truncate(time.Minute))
	return &Workspace{name, notebooks}, err
}

// Connect returns the workspace's fictional host.
func (w *Workspace) Connect(context.Context) (string, error) { return formatHostURL(w.name), nil }

// MarkFlat marks the source as one whose List returns every notebook in one call.
func (*Workspace) MarkFlat() {}

// List returns every notebook.
func (w *Workspace) List(context.Context, string) ([]crawl.Entry, error) {
	var entries []crawl.Entry
	for _, nb := range w.notebooks {
		if nb.Source == w.name {
			entries = append(entries, crawl.Entry{Path: nb.Path, ID: nb.ID, Version: "1"})
		}
	}
	return entries, nil
}

// Fetch returns a copy of a notebook.
func (w *Workspace) Fetch(_ context.Context, item crawl.Entry) (crawl.Content, error) {
	nb, ok := w.notebooks[w.name+":"+item.Path]
	if !ok {
		return crawl.Content{}, crawl.ErrNotFound
	}
	return crawl.Content{Notebooks: []*notebook.Notebook{new(*nb)}}, nil
}

// ListReaders restricts home folders to their owners, and /Shared/finance to the finance group.
func (*Workspace) ListReaders(_ context.Context, item crawl.Entry) ([]string, error) {
	owner := notebook.FindOwner(item.Path)
	if owner != "" {
		return []string{"admins", owner}, nil
	}
	if notebook.IsBelow(item.Path, "/Shared/finance") {
		return []string{"admins", "finance"}, nil
	}
	return []string{"admins", "users"}, nil
}

// ListGroups implements crawl.GroupSource.
func (*Workspace) ListGroups(context.Context) (map[string][]string, error) {
	return map[string][]string{
		"users": {
			"admins", "finance", "aiko@larkspur.example", "jonas@larkspur.example", "maya@larkspur.example",
			"noor@larkspur.example", "omar@larkspur.example", "sofia@larkspur.example", "tomas@larkspur.example",
		},
		"admins":  {"priya@larkspur.example"},
		"finance": {"lena@larkspur.example"},
	}, nil
}

// ListJobs returns the scheduled jobs, all of which are in prod.
func (w *Workspace) ListJobs(context.Context) ([]notebook.Job, error) {
	if w.name != "prod" {
		return nil, nil
	}
	return []notebook.Job{
		w.newJob("311", "Nightly load", "jobs/nightly", "etl/regions/orders_daily_emea", "etl/regions/orders_daily_apac"),
		w.newJob("348", "Hourly sessions", "web/sessionize", "web/sessionize_app"),
		w.newJob("402", "Weekly churn", "ml/churn_features", "ml/train_churn", "ml/score_churn"),
	}, nil
}

func (w *Workspace) newJob(id, name string, notebooks ...string) notebook.Job {
	job := notebook.Job{Platform: notebook.Databricks, ID: id, Name: name, URL: formatHostURL(w.name) + "/jobs/" + id}
	for _, p := range notebooks {
		job.Steps = append(job.Steps,
			notebook.Step{Name: path.Base(p), Kind: notebook.NotebookByPath, Target: "/Shared/" + p})
	}
	return job
}
