package databrickstest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The ID of the workspace's only cluster, and its log destination.
const (
	Cluster     = "0101-120000-shared"
	ClusterLogs = "dbfs:/cluster-logs"
)

// A Script defines the results of runs of a notebook, main class or Python file. The zero value succeeds.
type Script struct {
	// States contains one "LIFE_CYCLE" or "LIFE_CYCLE RESULT" per poll. The last state repeats, and has an end time if
	// it has a result.
	States    []string
	ExitValue string
	Error     string
}

// A Run records the request and state of one submitted run.
type Run struct {
	ID        int64
	Request   map[string]any // the body of runs/submit or run-now
	Cancelled bool

	tasks    []map[string]any
	settings map[string]any
	script   Script
}

// Runs implements the run endpoints of the Jobs API. Its methods are safe for concurrent use.
type Runs struct {
	workspace *Workspace

	mu              sync.Mutex
	scripts         map[string]Script
	runs            []*Run
	responsesToDrop int
	statusOnly      bool
}

// ServeRuns registers the run endpoints on the workspace.
func (w *Workspace) ServeRuns() *Runs {
	r := &Runs{workspace: w, scripts: map[string]Script{}}
	for pattern, serve := range map[string]func(*http.Request, map[string]any) (any, error){
		"POST /api/2.2/jobs/runs/submit":    r.handleSubmit,
		"POST /api/2.2/jobs/run-now":        r.handleRunNow,
		"POST /api/2.2/jobs/runs/cancel":    r.handleCancel,
		"GET /api/2.2/jobs/runs/get":        r.handleGetRun,
		"GET /api/2.2/jobs/runs/get-output": r.handleGetOutput,
		"GET /api/2.1/clusters/get":         getCluster,
	} {
		w.Handle(pattern, func(rw http.ResponseWriter, req *http.Request) {
			var body map[string]any
			decoder := json.NewDecoder(req.Body)
			decoder.UseNumber()
			_ = decoder.Decode(&body) // a GET has no body
			r.mu.Lock()
			defer r.mu.Unlock()
			if reply, err := serve(req, body); err != nil {
				Reply{Status: 400, Body: fmt.Sprintf(`{"error_code":"INVALID_PARAMETER_VALUE","message":%q}`, err)}.Write(rw)
			} else {
				WriteJSON(rw, reply)
			}
		})
	}
	return r
}

// SetScript sets the script for later runs of target.
func (r *Runs) SetScript(target string, script Script) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.scripts[target] = script
}

// DropResponses makes the next count submit requests start their run and then close the connection.
func (r *Runs) DropResponses(count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.responsesToDrop = count
}

// OmitDeprecatedState omits the deprecated "state" field from responses.
func (r *Runs) OmitDeprecatedState() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.statusOnly = true
}

// EndRuns makes every existing run report state at its next poll.
func (r *Runs) EndRuns(state string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, run := range r.runs {
		run.script.States = []string{state}
	}
}

// ListStartedRuns returns copies of all started runs.
func (r *Runs) ListStartedRuns() (runs []Run) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, run := range r.runs {
		runs = append(runs, *run)
	}
	return runs
}

func getJSONField(object any, key string) any {
	fields, _ := object.(map[string]any)
	return fields[key]
}

func (r *Runs) handleSubmit(_ *http.Request, body map[string]any) (any, error) {
	tasks, _ := body["tasks"].([]any)
	lacksKey := func(task any) bool { return getJSONField(task, "task_key") == nil }
	if len(tasks) == 0 || body["new_cluster"] != nil || slices.ContainsFunc(tasks, lacksKey) {
		return nil, errors.New("this version of the API requires tasks, each with a task_key")
	}
	return r.startRun(body, body, tasks), nil
}

func (r *Runs) handleRunNow(_ *http.Request, body map[string]any) (any, error) {
	r.workspace.mu.Lock()
	jobs := r.workspace.jobs
	r.workspace.mu.Unlock()
	for _, job := range jobs {
		switch {
		case strconv.FormatInt(job.ID, 10) != fmt.Sprint(body["job_id"]):
		case job.Settings["parameters"] != nil && (body["notebook_params"] != nil || body["jar_params"] != nil):
			return nil, errors.New("the job has job parameters, so legacy parameters are not accepted")
		default:
			return r.startRun(body, job.Settings, job.Tasks), nil
		}
	}
	return nil, fmt.Errorf("job %v does not exist", body["job_id"])
}

// runIDStep reserves the IDs after a run's ID for its tasks.
const runIDStep = 1000

func (r *Runs) startRun(body, settings map[string]any, tasks []any) any {
	token := body["idempotency_token"]
	hasToken := func(run *Run) bool { return token != nil && run.Request["idempotency_token"] == token }
	i := slices.IndexFunc(r.runs, hasToken)
	if i < 0 {
		i = len(r.runs)
		run := &Run{ID: firstID + 1 + int64(i)*runIDStep, Request: body, settings: settings}
		for _, task := range tasks {
			run.tasks = append(run.tasks, task.(map[string]any))
			if script, ok := r.scripts[getTaskTarget(task)]; ok {
				run.script = script
			}
		}
		if run.script.States == nil {
			run.script.States = []string{"PENDING", "RUNNING", "TERMINATED SUCCESS"}
		}
		r.runs = append(r.runs, run)
	}
	if r.responsesToDrop != 0 {
		r.responsesToDrop--
		panic(http.ErrAbortHandler)
	}
	return map[string]any{"run_id": r.runs[i].ID}
}

func getTaskTarget(task any) string {
	return fmt.Sprint(cmp.Or(getJSONField(getJSONField(task, "notebook_task"), "notebook_path"),
		getJSONField(getJSONField(task, "spark_jar_task"), "main_class_name"),
		getJSONField(getJSONField(task, "spark_python_task"), "python_file")))
}

// findRun returns the run with a run or task ID, and the 1-based task number, or 0 for the run itself.
func (r *Runs) findRun(id string) (*Run, int, error) {
	n, _ := strconv.ParseInt(id, 10, 64)
	for _, run := range r.runs {
		task := n - run.ID
		if 0 <= task && task <= int64(len(run.tasks)) {
			return run, int(task), nil
		}
	}
	return nil, 0, fmt.Errorf("run %s does not exist", id)
}

func (r *Runs) handleGetRun(req *http.Request, _ map[string]any) (any, error) {
	run, _, err := r.findRun(req.FormValue("run_id"))
	if err != nil {
		return nil, err
	}
	state := run.script.States[0]
	var tasks []any
	for i, settings := range run.tasks {
		task := r.buildStateJSON(state)
		if _, scripted := r.scripts[getTaskTarget(settings)]; !scripted && len(run.tasks) > 1 {
			task = r.buildStateJSON("TERMINATED SUCCESS")
		}
		maps.Copy(task, settings)
		task["run_id"] = run.ID + int64(i) + 1
		onCluster := settings["existing_cluster_id"] != nil || settings["new_cluster"] != nil ||
			settings["job_cluster_key"] != nil
		if onCluster && state != "PENDING" && state != "QUEUED" {
			task["cluster_instance"] = map[string]any{
				"cluster_id": cmp.Or[any](settings["existing_cluster_id"], "0101-120000-new"),
			}
		}
		tasks = append(tasks, task)
	}
	reply := r.buildStateJSON(state)
	reply["job_id"], reply["job_clusters"] = cmp.Or[any](run.Request["job_id"], 77), run.settings["job_clusters"]
	reply["tasks"], reply["next_page_token"] = selectPage(req, tasks)
	if reply["next_page_token"] == "" && len(run.script.States) > 1 {
		run.script.States = run.script.States[1:]
	}
	return reply, nil
}

func (r *Runs) buildStateJSON(state string) map[string]any {
	lifeCycle, result, _ := strings.Cut(state, " ")
	status := map[string]any{"state": lifeCycle}
	fields := map[string]any{"status": status}
	if result != "" {
		fields["end_time"] = time.Now().UnixMilli()
	}
	if lifeCycle == "TERMINATED" || lifeCycle == "SKIPPED" || lifeCycle == "INTERNAL_ERROR" {
		codes := map[string]string{"FAILED": "RUN_EXECUTION_ERROR", "CANCELED": "USER_CANCELED"}
		code := cmp.Or(codes[result], result, lifeCycle)
		status["state"], status["termination_details"] = "TERMINATED", map[string]any{"code": code}
	}
	if !r.statusOnly {
		message := map[string]string{
			"PENDING": "Waiting for cluster", "SKIPPED": "Another run is active.", "INTERNAL_ERROR": "The cluster was lost.",
		}[state]
		fields["state"] = map[string]any{"life_cycle_state": lifeCycle, "result_state": result, "state_message": message}
	}
	return fields
}

func (r *Runs) handleGetOutput(req *http.Request, _ map[string]any) (any, error) {
	run, task, err := r.findRun(req.FormValue("run_id"))
	if err != nil {
		return nil, err
	}
	if task == 0 {
		return nil, errors.New("retrieving the output of runs with multiple tasks is not supported")
	}
	script := r.scripts[getTaskTarget(run.tasks[task-1])]
	return map[string]any{"notebook_output": map[string]any{"result": script.ExitValue}, "error": script.Error}, nil
}

func (r *Runs) handleCancel(_ *http.Request, body map[string]any) (any, error) {
	run, _, err := r.findRun(fmt.Sprint(body["run_id"]))
	if err == nil && !strings.HasPrefix(run.script.States[0], "TERMINATED") {
		run.Cancelled, run.script.States = true, []string{"TERMINATING", "TERMINATED CANCELED"}
	}
	return struct{}{}, err
}

func getCluster(req *http.Request, _ map[string]any) (any, error) {
	id := req.FormValue("cluster_id")
	if id != Cluster {
		return nil, fmt.Errorf("cluster %s does not exist", id)
	}
	logs := map[string]any{"dbfs": map[string]any{"destination": ClusterLogs}}
	return map[string]any{"cluster_name": "shared", "state": "RUNNING", "cluster_log_conf": logs}, nil
}
