// Package run executes notebooks sequentially on their platform, and logs the outcome of each. It is the only package
// that modifies remote state.
package run

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"nbscout/notebook"
)

// A Runner submits and polls runs on one platform. Its methods are called from one goroutine.
type Runner interface {
	// DescribeTarget describes the server and compute, for the user to confirm.
	DescribeTarget() string
	// Check validates that task exists and is supported, and sets the fields that Submit requires. It starts no run.
	Check(ctx context.Context, task *Task) error
	// Submit starts the task at most once. token is a UUID that is unique to this submission. If the task may have started
	// despite an error, the error is created by NewLostReplyError, and the Handle is set if available.
	Submit(ctx context.Context, task Task, token string) (Handle, error)
	// Poll returns the run's current state.
	Poll(ctx context.Context, h Handle) (State, error)
	// Cancel requests cancellation of the run, and does not wait for it to stop.
	Cancel(ctx context.Context, h Handle) error
}

// NewLostReplyError wraps err to indicate that a submit request received no response.
func NewLostReplyError(err error) error { return lostReplyError{err} }

type lostReplyError struct{ error }

// A Task is one unit of a run: a notebook or, on Databricks, a job or a run spec.
type Task struct {
	Path    string // the notebook's path; for a job or spec, a label
	ID      string // the platform's id of the notebook, if known
	Args    map[string]string
	Typed   map[string]json.RawMessage // the entries of Args that are JSON numbers or booleans in the plan
	Timeout time.Duration              // the maximum run time; zero disables the timeout

	Job   int64
	Spec  json.RawMessage
	Words []string // the unparsed parameters of a job or spec

	// Runner.Check sets the following fields where applicable.
	Request   map[string]any     // the request body that Submit sends
	Modified  time.Time          // the notebook's current modification time on the platform
	Current   *notebook.Notebook // the notebook's current content, if the platform reports no modification time
	Notebooks []string           // the notebooks that a job or spec runs
	Others    []string           // the tasks of the job or spec that are not workspace notebooks
	Values    []string           // the parameter values that the job or spec defines
}

// ParseNamedArgs returns Args together with Words, each of which must then be NAME=VALUE.
func (t Task) ParseNamedArgs() (map[string]string, error) {
	named, err := ParseArgs(t.Words)
	if err != nil {
		return nil, fmt.Errorf("parse named parameters after --: %w", err)
	}
	maps.Copy(named, t.Args)
	return named, nil
}

// IsNotebook reports whether the task is neither a job nor a spec.
func (t Task) IsNotebook() bool { return t.Job == 0 && t.Spec == nil }

// Compute selects the cluster or pool for notebooks. A Runner rejects fields that its platform does not support.
type Compute struct {
	Cluster     string
	ClusterSpec json.RawMessage
	Serverless  bool
	Pool        string
	// Preset is set for a job, a spec or an attach, which need no compute option.
	Preset bool
}

// ListOptions lists the command-line options that correspond to the fields set in c.
func (c Compute) ListOptions() (options []string) {
	for i, given := range []bool{c.Cluster != "", c.ClusterSpec != nil, c.Serverless, c.Pool != ""} {
		if given {
			options = append(options, [...]string{"--cluster", "--cluster-spec", "--serverless", "--pool"}[i])
		}
	}
	return options
}

// NewUnsupportedOptionError returns the error for an option that platform does not support.
func NewUnsupportedOptionError(platform, option string) error {
	return fmt.Errorf("%s does not apply to a %s source; see 'nbscout run --help'", option, platform)
}

// A Handle identifies a remote run, also from another process.
type Handle struct {
	ID   string `json:"remote_id,omitzero"`
	Memo string `json:"memo,omitzero"` // opaque Runner-specific data
}

// A State is the status of a run, as its platform reports it.
type State struct {
	Name string // the platform's name for the state
	// Outcome is empty until the run has ended. It is OK only for a state that is known to mean success.
	Outcome Status
	Detail  string

	URL, Cluster, LogFolder string
	Ended                   time.Time // zero if the platform does not report it

	ExitValue, ErrorClass, Error string
}

// A Status is the state of a task, as recorded in the log.
type Status string

// The values of Status.
const (
	OK        Status = "ok"
	Failed    Status = "failed"
	Skipped   Status = "skipped" // the task was not submitted
	TimedOut  Status = "timeout"
	Cancelled Status = "cancelled"
	Unknown   Status = "unknown" // the task may have run, or may still be running
	Pending   Status = "pending"
	Running   Status = "running"
)
