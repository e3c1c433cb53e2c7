package databricks_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"nbscout/crawl/databricks"
	"nbscout/crawl/databricks/databrickstest"
	"nbscout/crawl/signin"
	"nbscout/run"
)

// A runFixture runs tasks on a fake workspace that contains the notebooks /a and /b.
type runFixture struct {
	*databrickstest.Workspace
	*databrickstest.Runs
	t *testing.T
}

func newRunFixture(t *testing.T) runFixture {
	w := databrickstest.Start(t, databrickstest.Options{})
	w.PutNotebook(databrickstest.NewNotebook("/a", "1"))
	w.PutNotebook(databrickstest.NewNotebook("/b", "2"))
	w.AddEntry("/folder", "DIRECTORY")
	databrickstest.UseProfiles(t, w.FormatProfile("ws"))
	return runFixture{w, w.ServeRuns(), t}
}

// runTask returns the task's row and last event, or the validation error.
func (l runFixture) runTask(compute run.Compute, task run.Task) (row run.Row, last run.Event, err error) {
	ctx := l.t.Context()
	source := must(databricks.New(ctx, must(signin.LoadDatabricksProfile("ws")),
		databricks.Options{Rate: 1e6, Backoff: time.Microsecond}))
	compute.Preset = !task.IsNotebook()
	runner, err := source.NewRunner(ctx, compute)
	batch := run.Batch{Source: "ws", Tasks: []run.Task{task}}
	if err == nil {
		err = batch.CheckTasks(ctx, runner)
	}
	if err != nil {
		return row, last, err
	}
	engine := run.Engine{
		Runner: runner, Log: run.Log{Dir: l.t.TempDir()}, Poll: time.Millisecond, Events: func(e run.Event) { last = e },
	}
	row = must(engine.RunBatch(ctx, batch))[0]
	return row, last, nil
}

var serverlessCompute = run.Compute{Serverless: true}

func TestRunMapsTerminalStates(t *testing.T) {
	for _, c := range []struct {
		state  string
		status run.Status
		class  string
	}{
		{"TERMINATED SUCCESS", run.OK, ""},
		{"TERMINATED FAILED", run.Failed, "FAILED"},
		{"TERMINATED TIMEDOUT", run.TimedOut, "TIMEDOUT"},
		{"TERMINATED CANCELED", run.Cancelled, "CANCELED"},
		{"TERMINATED SUCCESS_WITH_FAILURES", run.Failed, "SUCCESS_WITH_FAILURES"},
		{"TERMINATED MAXIMUM_CONCURRENT_RUNS_REACHED", run.Failed, "MAXIMUM_CONCURRENT_RUNS_REACHED"},
		{"TERMINATED EXCLUDED", run.Failed, "EXCLUDED"},
		{"TERMINATED DISABLED", run.Failed, "DISABLED"},
		{"TERMINATED UPSTREAM_FAILED", run.Failed, "UPSTREAM_FAILED"},
		{"TERMINATED UPSTREAM_CANCELED", run.Failed, "UPSTREAM_CANCELED"},
		{"TERMINATED SPLENDID", run.Failed, "SPLENDID"},
		{"SPLENDID SUCCESS", run.Failed, "SPLENDID"},
		{"SKIPPED", run.Failed, "SKIPPED"},
		{"INTERNAL_ERROR", run.Failed, "INTERNAL_ERROR"},
		{"INTERNAL_ERROR FAILED", run.Failed, "INTERNAL_ERROR"},
	} {
		l := newRunFixture(t)
		l.SetScript("/a", databrickstest.Script{
			States: []string{"QUEUED", "NOVEL", "WAITING_FOR_RETRY", "TERMINATING SUCCESS", c.state}, Error: "boom",
		})
		row, _, err := l.runTask(serverlessCompute, run.Task{Path: "/a"})
		if err != nil || row.Status != c.status || row.ErrorClass != c.class ||
			(row.Error == "boom") == (c.status == run.OK) {
			t.Errorf("state %s: row = %+v, error = %v; want Status %v, ErrorClass %q, and Error boom unless Status is OK",
				c.state, row, err, c.status, c.class)
		}
		l.OmitDeprecatedState()
		if row, _, _ := l.runTask(serverlessCompute, run.Task{Path: "/a"}); row.Status != c.status {
			t.Errorf("state %s without the deprecated field: Status = %v, want %v", c.state, row.Status, c.status)
		}
	}
}

func TestRunBuildsOrRejectsRequest(t *testing.T) {
	task := func(kind string, settings map[string]any) []any {
		return []any{map[string]any{"task_key": "t", kind: settings}}
	}
	notebook := task("notebook_task", map[string]any{"notebook_path": "/a"})
	jobs := []databrickstest.Job{
		{ID: 1, Tasks: notebook},
		{ID: 2, Tasks: task("spark_jar_task", map[string]any{"main_class_name": "M"})},
		{ID: 3, Tasks: task("spark_python_task", map[string]any{"python_file": "f.py"})},
		{ID: 4, Tasks: notebook, Settings: map[string]any{"parameters": []any{map[string]any{"name": "k", "default": "d"}}}},
	}
	const a = `"notebook_task":{"notebook_path":"/a","source":"WORKSPACE"}`
	for _, c := range []struct {
		compute run.Compute
		task    run.Task
		want    string // a substring of the expected request body or error
	}{
		{serverlessCompute, run.Task{Path: "/a", Args: map[string]string{"k": "v"}, Timeout: time.Hour},
			`{"run_name":"nbscout a","tasks":[{"notebook_task":{"base_parameters":{"k":"v"},` +
				`"notebook_path":"/a","source":"WORKSPACE"},"task_key":"main"}],"timeout_seconds":3600}`},
		{
			run.Compute{Cluster: databrickstest.Cluster}, run.Task{Path: "/a"},
			`"tasks":[{"existing_cluster_id":"` + databrickstest.Cluster + `",` + a,
		},
		{
			run.Compute{ClusterSpec: []byte(`{"new_cluster":{"num_workers":9007199254740993}}`)}, run.Task{Path: "/a"},
			`{"new_cluster":{"num_workers":9007199254740993},` + a,
		},
		{task: run.Task{
			Spec: []byte(`{"run_name":"old","new_cluster":{"x":1},"libraries":[{"jar":"j"}],` +
				`"spark_jar_task":{"parameters":["was"]}}`),
			Words: []string{"--n", "1"},
		},
			want: `{"run_name":"old","tasks":[{"libraries":[{"jar":"j"}],"new_cluster":{"x":1},` +
				`"spark_jar_task":{"parameters":["--n","1"]},"task_key":"main"}]}`},
		{
			task: run.Task{
				Spec: []byte(`{"tasks":[{"task_key":"p","spark_python_task":{}}]}`), Words: []string{"x"},
			}, want: `"spark_python_task":{"parameters":["x"]}`,
		},
		{
			task: run.Task{
				Spec:  []byte(`{"notebook_task":{"notebook_path":"/a","base_parameters":{"j":"1","k":"2"}}}`),
				Words: []string{"k=3"},
			}, want: `{"j":"1","k":"3"}`,
		},
		{task: run.Task{Spec: []byte(`{"git_source":{},"notebook_task":{"notebook_path":"in/git"}}`)}, want: `"in/git"`},
		{task: run.Task{Job: 1, Words: []string{"k=v"}}, want: `{"job_id":1,"notebook_params":{"k":"v"}}`},
		{task: run.Task{Job: 2, Words: []string{"k=v"}}, want: `{"jar_params":["k=v"],"job_id":2}`},
		{task: run.Task{Job: 3, Words: []string{"x"}}, want: `{"job_id":3,"python_params":["x"]}`},
		{task: run.Task{Job: 4, Args: map[string]string{"k": "v"}}, want: `{"job_id":4,"job_parameters":{"k":"v"}}`},

		{task: run.Task{Path: "/a"}, want: "specify the compute"},
		{run.Compute{Serverless: true, Cluster: "c"}, run.Task{Path: "/a"}, "one of"},
		{run.Compute{Pool: "p"}, run.Task{Path: "/a"}, "--pool does not apply"},
		{run.Compute{Cluster: "typo"}, run.Task{Path: "/a"}, "typo does not exist"},
		{serverlessCompute, run.Task{Path: "/absent"}, "does not exist"},
		{serverlessCompute, run.Task{Path: "/folder"}, "not a notebook"},
		{serverlessCompute, run.Task{Job: 1}, "specifies its own compute"},
		{task: run.Task{Job: 9}, want: "does not exist"},
		{task: run.Task{Job: 1, Words: []string{"bare"}}, want: "NAME=VALUE"},
		{task: run.Task{Job: 2, Args: map[string]string{"k": "v"}}, want: "--arg requires a notebook task"},
		{task: run.Task{Spec: []byte("{\n\"a\" 1}")}, want: "not JSON: line 2"},
		{task: run.Task{Spec: []byte{}}, want: "one non-empty JSON object"},
		{task: run.Task{Spec: []byte(`{"run_name":"x"}`)}, want: "no task"},
		{task: run.Task{Spec: []byte(`{"notebook_task":{"notebook_path":"/absent"}}`)}, want: "/absent: not found"},
		{
			task: run.Task{
				Spec: []byte(`{"tasks":[{"sql_task":{}}]}`), Words: []string{"x"},
			}, want: "no notebook, jar or Python task",
		},
		{task: run.Task{Spec: []byte(`{"tasks":[{},{}]}`), Words: []string{"x"}}, want: "2 tasks"},
	} {
		l := newRunFixture(t)
		l.SetJobs(jobs...)
		var got string
		if row, _, err := l.runTask(c.compute, c.task); err != nil {
			got = err.Error()
		} else if row.Status == run.OK {
			request := l.ListStartedRuns()[0].Request
			delete(request, "idempotency_token")
			got = string(must(json.Marshal(request)))
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("request body or error = %s, want substring %s", got, c.want)
		}
	}
}

func TestRunSubmitIsIdempotentAfterLostResponse(t *testing.T) {
	for lost, want := range map[int]run.Status{2: run.OK, databrickstest.Always: run.Unknown} {
		l := newRunFixture(t)
		l.DropResponses(lost)
		row, _, _ := l.runTask(serverlessCompute, run.Task{Path: "/a"})
		if row.Status != want || len(l.ListStartedRuns()) != 1 {
			t.Errorf("DropResponses(%d): run count = %d, Status = %v; want 1 and %v", lost, len(l.ListStartedRuns()), row.Status,
				want)
		}
	}
}

func TestRunReportsOutputAndLogDirectory(t *testing.T) {
	l := newRunFixture(t)
	l.SetScript("/a", databrickstest.Script{ExitValue: "42 rows"})
	row, last, _ := l.runTask(run.Compute{Cluster: databrickstest.Cluster}, run.Task{Path: "/a"})
	if row.ExitValue != "42 rows" || row.URL != l.URL+"/jobs/77/runs/9007199254740993" ||
		last.LogFolder != "dbfs:/cluster-logs/"+databrickstest.Cluster+"/driver" {
		t.Errorf("ExitValue = %q, URL = %q, LogFolder = %q; want %q, %q and %q",
			row.ExitValue, row.URL, last.LogFolder, "42 rows", l.URL+"/jobs/77/runs/9007199254740993",
			"dbfs:/cluster-logs/"+databrickstest.Cluster+"/driver")
	}
	l.InjectFault("jobs/runs/get-output", "", databrickstest.Denied, databrickstest.Always)
	if row, _, _ := l.runTask(serverlessCompute, run.Task{Path: "/a"}); row.Status != run.OK {
		t.Errorf("get-output denied: row = %+v, want status OK", row)
	}
}

func TestRunNamesTheFailedTaskOnALaterPage(t *testing.T) {
	l := newRunFixture(t)
	var tasks []any
	for _, name := range []string{"x", "y", "b", "z"} {
		tasks = append(tasks, map[string]any{"task_key": name, "job_cluster_key": "c", "notebook_task": map[string]any{
			"notebook_path": "/" + name, "base_parameters": map[string]any{"key": "hunter2"},
		}})
	}
	logs := map[string]any{"cluster_log_conf": map[string]any{"s3": map[string]any{"destination": "s3://logs/"}}}
	l.SetJobs(databrickstest.Job{
		ID: 1, Tasks: tasks, Settings: map[string]any{
			"job_clusters": []any{map[string]any{"job_cluster_key": "c", "new_cluster": logs}},
		},
	})
	l.SetScript("/b", databrickstest.Script{States: []string{"TERMINATED FAILED"}, Error: "bad key hunter2"})
	row, last, _ := l.runTask(run.Compute{}, run.Task{Job: 1})
	if row.Error != "task b: bad key [argument]" || last.LogFolder != "s3://logs/0101-120000-new/driver" {
		t.Errorf("Error = %q, LogFolder = %q; want %q and %q", row.Error, last.LogFolder,
			"task b: bad key [argument]", "s3://logs/0101-120000-new/driver")
	}
}

func TestRunChecksAFolderWithOneListing(t *testing.T) {
	l, batch := newRunFixture(t), run.Batch{Source: "ws"}
	for name := range strings.FieldsSeq("a b c d e f absent") {
		if name != "absent" {
			l.PutNotebook(databrickstest.NewNotebook("/folder/"+name, "1"))
		}
		batch.Tasks = append(batch.Tasks, run.Task{Path: "/folder/" + name})
	}
	source := must(databricks.New(t.Context(), must(signin.LoadDatabricksProfile("ws")), databricks.Options{Rate: 1e6}))
	err := batch.CheckTasks(t.Context(), must(source.NewRunner(t.Context(), serverlessCompute)))
	if err == nil || strings.Count(err.Error(), "ws:") != 1 || !strings.Contains(err.Error(), "/folder/absent") ||
		batch.Tasks[5].Modified.IsZero() {
		t.Errorf("CheckTasks error = %v with tasks %+v, want one error for /folder/absent", err, batch.Tasks)
	}
	if requested := l.ListRequests("get-status"); len(requested) != 2 {
		t.Errorf("get-status requests = %q, want 2", requested)
	}
}
