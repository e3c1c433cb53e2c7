package databricks

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"nbscout/crawl/httpclient"
	"nbscout/notebook"
	"nbscout/notebook/format"
)

// maxPages limits a paginated listing. A workspace has at most a few hundred pages of jobs.
const maxPages = 2000

var errEndlessPagination = errors.New("pagination does not terminate")

type savedJob struct {
	ID       int64  `json:"job_id"`
	HasMore  bool   `json:"has_more"`
	Next     string `json:"next_page_token"`
	Settings struct {
		Name       string
		Tasks      []savedTask
		GitSource  *struct{} `json:"git_source"`
		Parameters []struct{ Name, Default string }
	}
}

type savedTask struct {
	Key      string `json:"task_key"`
	Disabled bool
	Notebook *struct {
		Path       string `json:"notebook_path"`
		Source     string
		Parameters map[string]string `json:"base_parameters"`
	} `json:"notebook_task"`
	RunJob *struct {
		ID int64 `json:"job_id"`
	} `json:"run_job_task"`
	ForEach *struct{ Task savedTask } `json:"for_each_task"`
}

// ListJobs returns the jobs that are visible to the user and run a notebook or another job.
func (s *Source) ListJobs(ctx context.Context) ([]notebook.Job, error) {
	var jobs []notebook.Job
	err := forEachPage(url.Values{"expand_tasks": {"true"}, "limit": {"100"}}, func(query url.Values) (string, error) {
		var page struct {
			Jobs []savedJob
			Next string `json:"next_page_token"`
		}
		if err := s.CallAPI(ctx, newJobsRequest("list", query, nil), &page); err != nil {
			return "", err
		}
		for _, saved := range page.Jobs {
			if err := s.fetchAllTasks(ctx, &saved); err != nil {
				return "", err
			}
			steps := saved.buildSteps()
			if len(steps) > 0 {
				id := strconv.FormatInt(saved.ID, 10)
				jobs = append(jobs, notebook.Job{
					Platform: notebook.Databricks, ID: id, Name: saved.Settings.Name, URL: s.buildURL("/jobs/"+id, ""), Steps: steps,
				})
			}
		}
		return page.Next, nil
	})
	return jobs, err
}

// fetchAllTasks fetches the complete task list of job if the listing truncated it.
func (s *Source) fetchAllTasks(ctx context.Context, job *savedJob) error {
	if !job.HasMore {
		return nil
	}
	job.Settings.Tasks = nil
	return forEachPage(url.Values{"job_id": {strconv.FormatInt(job.ID, 10)}}, func(query url.Values) (string, error) {
		var page savedJob
		err := s.CallAPI(ctx, newJobsRequest("get", query, nil), &page)
		job.Settings.Tasks = append(job.Settings.Tasks, page.Settings.Tasks...)
		return page.Next, err
	})
}

// newJobsRequest returns a Jobs API request: a POST if body is not nil, else a GET.
func newJobsRequest(action string, query url.Values, body jsonObject) httpclient.Request {
	req := httpclient.Request{Path: "/api/2.2/jobs/" + action, Query: query, Endpoint: "jobs/" + action}
	if body != nil {
		req.Method, req.JSON = http.MethodPost, body
	}
	return req
}

// forEachPage calls fetchPage with query, then with each page token that it returns, until the token is empty.
func forEachPage(query url.Values, fetchPage func(url.Values) (next string, err error)) error {
	for range maxPages {
		next, err := fetchPage(query)
		if err != nil || next == "" {
			return err
		}
		if next == query.Get("page_token") {
			break
		}
		query.Set("page_token", next)
	}
	return errEndlessPagination
}

func (job *savedJob) buildSteps() []notebook.Step {
	var steps []notebook.Step
	for _, task := range job.Settings.Tasks {
		step := notebook.Step{Name: task.Key, Disabled: task.Disabled}
		if task.ForEach != nil {
			task = task.ForEach.Task
		}
		switch {
		case task.RunJob != nil:
			step.Kind, step.Target = notebook.PipelineByID, strconv.FormatInt(task.RunJob.ID, 10)
		case task.Notebook == nil:
			continue
		case task.Notebook.Source == "GIT" || task.Notebook.Source == "" && job.Settings.GitSource != nil:
			step.Kind, step.Target = notebook.NotebookByGitPath, task.Notebook.Path
		default:
			step.Kind, step.Target = notebook.NotebookByPath, CleanPath(task.Notebook.Path)
		}
		if task.Notebook != nil {
			step.Dynamic, step.Args = strings.Contains(step.Target, "{{"), job.collectArgumentWords(task.Notebook.Parameters)
		}
		steps = append(steps, step)
	}
	return steps
}

// collectArgumentWords returns the words in the task and job parameters that could identify a child notebook.
func (job *savedJob) collectArgumentWords(parameters map[string]string) []string {
	var words []string
	for name, value := range parameters {
		words = append(words, format.ExtractArgumentWords(name, value)...)
	}
	for _, p := range job.Settings.Parameters {
		words = append(words, format.ExtractArgumentWords(p.Name, p.Default)...)
	}
	slices.Sort(words)
	return slices.Compact(words)
}
