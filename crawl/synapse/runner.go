package synapse

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"nbscout/crawl"
	"nbscout/crawl/httpclient"
	"nbscout/run"
)

// runAPIVersion is the only API version that runs a notebook outside a pipeline.
const runAPIVersion = "2022-03-01-preview"

// A Runner runs published notebooks on a Spark pool. It implements run.Runner.
type Runner struct {
	source *Source
	pool   string
	links  map[string]string // the Synapse Studio URLs, keyed by notebook name
}

// NewRunner returns a runner for the workspace. Compute must name a pool.
func (s *Source) NewRunner(_ context.Context, compute run.Compute) (run.Runner, error) {
	for _, option := range compute.ListOptions() {
		if option != "--pool" {
			return nil, run.NewUnsupportedOptionError("Synapse", option)
		}
	}
	if compute.Pool == "" && !compute.Preset {
		return nil, errors.New("no Spark pool specified: pass --pool NAME")
	}
	return &Runner{source: s, pool: compute.Pool, links: map[string]string{}}, nil
}

// DescribeTarget implements run.Runner.
func (r *Runner) DescribeTarget() string {
	return r.source.client.BaseURL() + ", on Spark pool " + r.pool
}

// Check implements run.Runner.
func (r *Runner) Check(ctx context.Context, task *run.Task) error {
	if !task.IsNotebook() {
		return run.NewUnsupportedOptionError("Synapse", "--job or --spec")
	}
	task.ID = path.Base(task.Path)
	it, raw, err := r.source.fetchNotebook(ctx, task.ID)
	switch {
	case errors.Is(err, crawl.ErrNotFound):
		return fmt.Errorf("published notebook %q does not exist in the workspace", task.ID)
	case err != nil:
		return err
	// the API ignores folders, so check that the path is not, for example, under /archive
	case it.buildPath() != task.Path:
		return fmt.Errorf("the published notebook is at %s; pass that path to run it", it.buildPath())
	}
	r.links[task.ID] = it.buildStudioURL(notebookSection)
	task.Current, _ = parseNotebook(it, raw) // an unparsable notebook may still run
	return nil
}

// Submit implements run.Runner. The client chooses the run ID, but the API does not guarantee idempotency, so the
// request is never retried.
func (r *Runner) Submit(ctx context.Context, task run.Task, token string) (run.Handle, error) {
	parameters := map[string]any{}
	for name, value := range task.Args {
		parameters[name] = map[string]any{"type": "String", "value": value}
	}
	for name, value := range task.Typed { // each value becomes a Python assignment, where the string "false" is truthy
		parameters[name] = map[string]any{"type": inferParameterType(value), "value": value}
	}
	req := newRunRequest(http.MethodPut, token, "")
	req.JSON, req.Once = map[string]any{"notebook": task.ID, "sparkPool": r.pool, "parameters": parameters}, true
	err := r.source.callAPI(ctx, req, nil)
	if errors.Is(err, httpclient.ErrUncertain) {
		err = run.NewLostReplyError(err)
	}
	return run.Handle{ID: token, Memo: r.links[task.ID]}, err
}

// inferParameterType returns the pipeline parameter type of a JSON number or boolean.
func inferParameterType(value json.RawMessage) string {
	text := string(value)
	switch {
	case text == "true" || text == "false":
		return "Bool"
	case strings.ContainsAny(text, ".eE"):
		return "Float"
	}
	return "Int"
}

// Poll implements run.Runner.
func (r *Runner) Poll(ctx context.Context, h run.Handle) (run.State, error) {
	var reply struct {
		Message string
		Result  struct {
			RunStatus, ExitValue string
			Error                struct{ EName, EValue string }
		}
	}
	if err := r.source.callAPI(ctx, newRunRequest(http.MethodGet, h.ID, ""), &reply); err != nil {
		return run.State{}, err
	}
	result := reply.Result
	state := run.State{Name: cmp.Or(result.RunStatus, "no state given"), URL: h.Memo, ExitValue: result.ExitValue}
	switch strings.ToLower(result.RunStatus) {
	case "succeeded":
		state.Outcome = run.OK
		return state, nil
	case "failed":
		state.Outcome = run.Failed
	case "cancelled", "canceled":
		state.Outcome = run.Cancelled
	case "timedout":
		state.Outcome = run.TimedOut
	default: // the states are undocumented, so any other state is treated as non-terminal
		return state, nil
	}
	state.ErrorClass = cmp.Or(result.Error.EName, result.RunStatus)
	state.Error = cmp.Or(result.Error.EValue, reply.Message)
	return state, nil
}

// Cancel implements run.Runner.
func (r *Runner) Cancel(ctx context.Context, h run.Handle) error {
	err := r.source.callAPI(ctx, newRunRequest(http.MethodPost, h.ID, "/cancel"), nil)
	if httpclient.GetStatusCode(err) == http.StatusConflict { // the run is already terminated or terminating
		return nil
	}
	return err
}

func newRunRequest(method, id, action string) httpclient.Request {
	return httpclient.Request{
		Method: method, Path: "/notebooks/runs/" + url.PathEscape(id) + action,
		Query: url.Values{"api-version": {runAPIVersion}},
	}
}
