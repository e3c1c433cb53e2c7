package databricks

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"nbscout/run"
)

// A runState is the state of a run or task. The API reports both "status" and the deprecated "state".
type runState struct {
	State struct {
		LifeCycle string `json:"life_cycle_state"`
		Result    string `json:"result_state"`
		Message   string `json:"state_message"`
		Queue     string `json:"queue_reason"`
	}
	Status struct {
		State string
		End   struct{ Code, Message string } `json:"termination_details"`
	}
	Ended int64 `json:"end_time"`
}

type jobRun struct {
	runState
	Job      int64  `json:"job_id"`
	Page     string `json:"run_page_url"`
	Next     string `json:"next_page_token"`
	Tasks    []taskRun
	Clusters []struct {
		Key string  `json:"job_cluster_key"`
		New cluster `json:"new_cluster"`
	} `json:"job_clusters"`
}

type taskRun struct {
	runState
	ID         int64   `json:"run_id"`
	Key        string  `json:"task_key"`
	Attempt    int     `json:"attempt_number"`
	Existing   string  `json:"existing_cluster_id"`
	ClusterKey string  `json:"job_cluster_key"`
	New        cluster `json:"new_cluster"`
	Instance   struct {
		ID string `json:"cluster_id"`
	} `json:"cluster_instance"`
}

func (s runState) getLifeCycleState() string {
	return cmp.Or(s.State.LifeCycle, s.Status.State, "no state given")
}

func (s runState) getResultState() string { return cmp.Or(s.State.Result, s.Status.End.Code) }

// computeOutcome returns "" until the run terminates, and run.OK only if every reported field indicates success.
func (s runState) computeOutcome() run.Status {
	phase := s.getLifeCycleState()
	if s.Status.State == "TERMINATED" && phase == "TERMINATING" {
		phase = "TERMINATED"
	}
	switch phase {
	case "TERMINATED", "SKIPPED", "INTERNAL_ERROR":
	case "QUEUED", "PENDING", "RUNNING", "TERMINATING", "BLOCKED", "WAITING", "WAITING_FOR_RETRY":
		return ""
	default:
		if s.Ended == 0 && s.Status.State != "TERMINATED" {
			return ""
		}
	}
	result := s.getResultState()
	switch {
	case result == "SUCCESS" && phase == "TERMINATED" && cmp.Or(s.Status.End.Code, result) == result:
		return run.OK
	case result == "TIMEDOUT":
		return run.TimedOut
	case result == "CANCELED" || result == "USER_CANCELED":
		return run.Cancelled
	}
	return run.Failed
}

// Poll implements run.Runner.
func (r *Runner) Poll(ctx context.Context, h run.Handle) (run.State, error) {
	current, err := r.getRun(ctx, h.ID)
	if err != nil {
		return run.State{}, err
	}
	state := run.State{
		Name: current.getLifeCycleState(), Outcome: current.computeOutcome(), URL: current.Page,
		Detail: cmp.Or(current.State.Message, current.State.Queue, current.Status.End.Message),
	}
	if current.Job != 0 { // run_page_url can redirect a non-admin user to the home page
		state.URL = r.source.buildURL(fmt.Sprintf("/jobs/%d/runs/%s", current.Job, h.ID), "")
	}
	var clusters []string
	for _, task := range current.Tasks {
		id := task.Instance.ID
		if id != "" && !slices.Contains(clusters, id) {
			clusters = append(clusters, id)
		}
	}
	slices.Sort(clusters)
	state.Cluster = strings.Join(clusters, ", ")
	if state.Outcome != "" {
		r.fillTerminalState(ctx, current, &state)
	}
	return state, nil
}

func (r *Runner) getRun(ctx context.Context, id string) (merged *jobRun, err error) {
	err = forEachPage(url.Values{"run_id": {id}}, func(query url.Values) (string, error) {
		page := &jobRun{}
		err := r.source.CallAPI(ctx, newJobsRequest("runs/get", query, nil), page)
		if merged == nil {
			merged = page
		} else {
			merged.Tasks, merged.Clusters = append(merged.Tasks, page.Tasks...), append(merged.Clusters, page.Clusters...)
		}
		return page.Next, err
	})
	return merged, err
}

// fillTerminalState adds the result, end time, error, output and log directory of a terminated run to state. A failed
// request does not change state.Outcome.
func (r *Runner) fillTerminalState(ctx context.Context, ended *jobRun, state *run.State) {
	result := ended.getResultState()
	if result != "" && result != state.Name {
		state.Name += " " + result
	}
	if ended.Ended > 0 {
		state.Ended = time.UnixMilli(ended.Ended)
	}
	if state.Outcome != run.OK {
		state.ErrorClass, state.Error = ended.getLifeCycleState(), state.Detail
		if state.ErrorClass == "TERMINATED" {
			state.ErrorClass = cmp.Or(ended.getResultState(), "NO_RESULT")
		}
	}
	task, hasMultipleTasks := ended.findRepresentativeTask()
	if task == nil {
		return
	}
	state.LogFolder = r.findLogDirectory(ctx, ended, task)
	var output struct {
		Notebook struct{ Result string } `json:"notebook_output"`
		Error    string
	}
	req := newJobsRequest("runs/get-output", url.Values{"run_id": {strconv.FormatInt(task.ID, 10)}}, nil)
	if err := r.source.CallAPI(ctx, req, &output); err != nil {
		state.Detail = strings.TrimSpace(state.Detail + " (its output could not be read: " + err.Error() + ")")
	}
	state.ExitValue = output.Notebook.Result
	message := cmp.Or(output.Error, task.State.Message)
	if state.Outcome != run.OK && message != "" {
		state.Error = message
		if hasMultipleTasks {
			state.Error = "task " + task.Key + ": " + message
		}
	}
}

// findRepresentativeTask returns the first task whose last attempt failed, or else the last task to end.
func (j *jobRun) findRepresentativeTask() (task *taskRun, hasMultipleTasks bool) {
	lastAttempt := map[string]int{}
	for _, t := range j.Tasks {
		lastAttempt[t.Key] = max(lastAttempt[t.Key], t.Attempt)
	}
	tasks := slices.DeleteFunc(slices.Clone(j.Tasks), func(t taskRun) bool { return t.Attempt < lastAttempt[t.Key] })
	if len(tasks) == 0 {
		return nil, false
	}
	slices.SortStableFunc(tasks, func(a, b taskRun) int { return cmp.Compare(a.Ended, b.Ended) })
	i := slices.IndexFunc(tasks, func(t taskRun) bool {
		skippedResults := []string{"UPSTREAM_FAILED", "UPSTREAM_CANCELED", "EXCLUDED", "DISABLED", "SKIPPED"}
		wasSkipped := slices.Contains(skippedResults, t.getResultState())
		return t.computeOutcome() != run.OK && !wasSkipped
	})
	if i < 0 {
		i = len(tasks) - 1
	}
	return &tasks[i], len(tasks) > 1
}

// findLogDirectory returns the destination of task's driver log, or "" if log delivery is not configured.
func (r *Runner) findLogDirectory(ctx context.Context, j *jobRun, task *taskRun) string {
	if task.Instance.ID == "" {
		return ""
	}
	taskCluster := task.New
	for _, shared := range j.Clusters {
		if shared.Key == task.ClusterKey {
			taskCluster = shared.New
		}
	}
	if task.Existing != "" {
		taskCluster, _ = r.getCluster(ctx, task.Existing) // the user may lack permission to read the cluster
	}
	for _, logs := range taskCluster.Logs {
		return strings.TrimSuffix(logs.Destination, "/") + "/" + task.Instance.ID + "/driver"
	}
	return ""
}
