package databricks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"nbscout/crawl"
	"nbscout/crawl/httpclient"
	"nbscout/run"
)

// A Runner runs notebooks, run specs and saved jobs through the Jobs API. It implements run.Runner.
type Runner struct {
	source             *Source
	compute            jsonObject // the compute fields of a notebook task
	computeDescription string
	clusters           map[string]cluster // the cache of existing clusters, keyed by cluster ID

	lookupCounts  map[string]int       // the findNotebook call counts, keyed by folder path
	modifiedTimes map[string]time.Time // the modification times from listings, keyed by notebook path
}

type cluster struct {
	Name  string `json:"cluster_name"`
	State string
	Logs  map[string]struct{ Destination string } `json:"cluster_log_conf"` // keyed by storage type; at most one entry
}

// NewRunner returns a runner for the workspace. It never defaults to the profile's cluster, because runs are billed.
func (s *Source) NewRunner(ctx context.Context, compute run.Compute) (run.Runner, error) {
	r := &Runner{
		source: s, clusters: map[string]cluster{}, lookupCounts: map[string]int{}, modifiedTimes: map[string]time.Time{},
	}
	var err error
	options := compute.ListOptions()
	switch {
	case compute.Pool != "":
		err = run.NewUnsupportedOptionError("Databricks", "--pool")
	case compute.Preset && len(options) > 0:
		err = fmt.Errorf("%s applies only to notebooks; a job or spec specifies its own compute", options[0])
	case compute.Preset: // Runner.Check sets computeDescription
	case len(options) != 1:
		err = errors.New("specify the compute: pass exactly one of --cluster ID, --cluster-spec FILE and --serverless")
	case compute.Serverless:
		r.computeDescription = "serverless compute"
	case compute.Cluster != "":
		err = r.useCluster(ctx, compute.Cluster)
	default:
		err = r.useClusterSpec(compute.ClusterSpec)
	}
	return r, err
}

func (r *Runner) useCluster(ctx context.Context, id string) error {
	r.compute, r.computeDescription = jsonObject{"existing_cluster_id": id}, "cluster "+id
	c, err := r.getCluster(ctx, id)
	switch {
	case httpclient.GetStatusCode(err) == http.StatusBadRequest: // the cluster ID does not exist
		return fmt.Errorf("get cluster %s: %w", id, err)
	case c.State == "": // the token or a gateway may deny the Clusters API
	case c.State == "TERMINATED":
		r.computeDescription += " (" + c.Name + ", which will be started)"
	default:
		r.computeDescription += " (" + c.Name + ")"
	}
	return nil
}

func (r *Runner) useClusterSpec(text []byte) error {
	spec, err := parseJSONObject(text)
	if err != nil {
		return fmt.Errorf("parse --cluster-spec: %w", err)
	}
	inner := spec.getObject("new_cluster")
	if inner != nil { // the spec was copied from a job's JSON
		spec = inner
	}
	r.compute, r.computeDescription = jsonObject{"new_cluster": spec}, "a new cluster for each notebook"
	about := strings.TrimSpace(spec.getString("spark_version") + " " + spec.getString("node_type_id"))
	if about != "" {
		r.computeDescription += " (" + about + ")"
	}
	return nil
}

func (r *Runner) getCluster(ctx context.Context, id string) (c cluster, err error) {
	if known, ok := r.clusters[id]; ok {
		return known, nil
	}
	req := httpclient.Request{Path: "/api/2.1/clusters/get", Query: url.Values{"cluster_id": {id}}}
	err = r.source.CallAPI(ctx, req, &c)
	r.clusters[id] = c // failures are cached too, because a retry would slow every poll
	return c, err
}

// DescribeTarget implements run.Runner.
func (r *Runner) DescribeTarget() string {
	return r.source.buildURL("", "") + ", on " + r.computeDescription
}

// Check implements run.Runner.
func (r *Runner) Check(ctx context.Context, task *run.Task) (err error) {
	switch {
	case task.Job != 0:
		return r.checkJob(ctx, task)
	case task.Spec != nil:
		return r.checkSpec(ctx, task)
	}
	task.Modified, err = r.findNotebook(ctx, task.Path)
	if err != nil {
		return err
	}
	settings := jsonObject{"notebook_path": toRequestPath(task.Path), "source": "WORKSPACE", "base_parameters": task.Args}
	step := jsonObject{"task_key": defaultTaskKey, "notebook_task": settings}
	if len(task.Args) == 0 {
		delete(step.getObject("notebook_task"), "base_parameters")
	}
	maps.Copy(step, r.compute)
	request := jsonObject{"run_name": "nbscout " + path.Base(task.Path), "tasks": []any{step}}
	task.Request = setTimeout(request, task.Timeout)
	return nil
}

// setTimeout adds timeout to request and returns it, so that the workspace enforces it after nbscout exits.
func setTimeout(request jsonObject, timeout time.Duration) jsonObject {
	if timeout > 0 {
		request["timeout_seconds"] = int64(math.Ceil(timeout.Seconds()))
	}
	return request
}

// findNotebook checks that p is a notebook and returns its modification time, or zero if unknown. The second lookup in
// a folder lists that folder, and later lookups use the listing.
func (r *Runner) findNotebook(ctx context.Context, p string) (time.Time, error) {
	folder := path.Dir(p)
	r.lookupCounts[folder]++
	if r.lookupCounts[folder] == 2 {
		entries, _ := r.source.List(ctx, folder) // on error, get-status below is the fallback
		for _, e := range entries {
			if e.Kind == crawl.Item {
				r.modifiedTimes[e.Path] = e.Modified
			}
		}
	}
	if modified, ok := r.modifiedTimes[p]; ok {
		return modified, nil
	}
	var found workspaceObject
	req := httpclient.Request{Path: "/api/2.0/workspace/get-status", Query: url.Values{"path": {toRequestPath(p)}}}
	if err := r.source.CallAPI(ctx, req, &found); err != nil {
		return time.Time{}, explainNotFound(err)
	}
	if found.Type != "NOTEBOOK" {
		return time.Time{}, fmt.Errorf("the object type is %s, not a notebook", strings.ToLower(found.Type))
	}
	var entry crawl.Entry
	found.fillEntry(&entry)
	return entry.Modified, nil
}

// Submit implements run.Runner. The idempotency token makes the request safe to retry.
func (r *Runner) Submit(ctx context.Context, task run.Task, token string) (run.Handle, error) {
	body, action := maps.Clone(task.Request), "runs/submit"
	if task.Job != 0 {
		action = "run-now"
	}
	body["idempotency_token"] = cmp.Or(jsonObject(body).getString("idempotency_token"), token)
	var reply struct {
		ID int64 `json:"run_id"`
	}
	err := r.source.CallAPI(ctx, newJobsRequest(action, nil, body), &reply)
	switch {
	case errors.Is(err, httpclient.ErrUncertain):
		return run.Handle{}, run.NewLostReplyError(err)
	case err != nil:
		return run.Handle{}, err
	case reply.ID == 0:
		return run.Handle{}, run.NewLostReplyError(errors.New("the submit response contains no run_id"))
	}
	return run.Handle{ID: strconv.FormatInt(reply.ID, 10)}, nil
}

// Cancel implements run.Runner.
func (r *Runner) Cancel(ctx context.Context, h run.Handle) error {
	id, err := strconv.ParseInt(h.ID, 10, 64)
	if err != nil {
		return err
	}
	return r.source.CallAPI(ctx, newJobsRequest("runs/cancel", nil, jsonObject{"run_id": id}), nil)
}
