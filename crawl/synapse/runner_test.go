package synapse

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"nbscout/crawl/synapse/synapsetest"
	"nbscout/run"
)

func runTask(t *testing.T, server *synapsetest.Server, task run.Task) (*run.Engine, run.Row, error) {
	runner, err := openSource(t, server, synapsetest.Token).NewRunner(t.Context(), run.Compute{Pool: "small"})
	if err != nil {
		t.Fatal(err)
	}
	engine := &run.Engine{Runner: runner, Log: run.Log{Dir: t.TempDir()}, Poll: time.Millisecond}
	batch := run.Batch{Source: "s", Tasks: []run.Task{task}}
	if err := batch.CheckTasks(t.Context(), runner); err != nil {
		return engine, run.Row{}, err
	}
	rows, err := engine.RunBatch(t.Context(), batch)
	if err != nil {
		t.Fatal(err)
	}
	return engine, rows[0], nil
}

func TestPollMapsTerminalStates(t *testing.T) {
	for state, want := range map[string]run.Status{
		"Succeeded": run.OK, "Failed": run.Failed, "Cancelled": run.Cancelled, "TimedOut": run.TimedOut,
		"Splendid": run.TimedOut,
	} {
		server := synapsetest.Start(t, options{}, fakeNotebook{
			Name: "n", States: []string{"Starting", state}, ExitValue: "42", Error: "boom",
		})
		task := run.Task{Path: "/n", Args: map[string]string{"day": "monday"}}
		if state == "Splendid" {
			task.Timeout = 20 * time.Millisecond
		}
		_, row, err := runTask(t, server, task)
		if err != nil || row.Status != want || want == run.OK && row.ExitValue != "42" ||
			want == run.Failed && row.ErrorClass+row.Error != "ValueErrorboom" {
			t.Errorf("state %s: row = %+v, error = %v; want status %v", state, row, err, want)
		}
		if submit := server.Submissions()[0]; submit.SparkPool != "small" || submit.Parameters["day"].Value != "monday" {
			t.Errorf("submit request = %+v, want SparkPool small and parameter day = monday", submit)
		}
	}
}

func TestSubmitIsNotRetriedAfterLostResponse(t *testing.T) {
	server := synapsetest.Start(t, options{LoseSubmitReply: true}, fakeNotebook{Name: "n"})
	engine, row, err := runTask(t, server, run.Task{Path: "/n"})
	if err != nil || row.Status != run.Unknown || len(server.Submissions()) != 1 {
		t.Fatalf("Status = %v, submit count = %d, error = %v; want Unknown, 1 and nil", row.Status, len(server.Submissions()),
			err)
	}
	if rows, err := engine.AttachToRun(t.Context(), row.RunID); err != nil || rows[0].Status != run.OK {
		t.Errorf("AttachToRun = %+v, error = %v; want status OK", rows, err)
	}
}

func TestRunnerRejectsInvalidTasksAndCompute(t *testing.T) {
	server := synapsetest.Start(t, options{}, fakeNotebook{Name: "n", Folder: "archive"})
	for path, want := range map[string]string{"/absent": "does not exist", "/etl/n": "at /archive/n"} {
		if _, _, err := runTask(t, server, run.Task{Path: path}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("runTask(%q) error = %v, want substring %q", path, err, want)
		}
	}
	for _, compute := range []run.Compute{{}, {Pool: "p", Serverless: true}} {
		if _, err := openSource(t, server, synapsetest.Token).NewRunner(t.Context(), compute); err == nil {
			t.Errorf("NewRunner(%+v) error = nil, want an error", compute)
		}
	}
}

func TestPlanValuesKeepTheirTypes(t *testing.T) {
	server := synapsetest.Start(t, options{}, fakeNotebook{Name: "n"})
	tasks, err := run.ParsePlan([]byte(`[{"path":"/n","args":{"b":false,"f":1.5,"i":3,"l":[1],"s":"3"}}]`), 0)
	if err == nil {
		_, _, err = runTask(t, server, tasks[0])
	}
	if err != nil {
		t.Fatal(err)
	}
	sent, _ := json.Marshal(server.Submissions()[0].Parameters)
	const want = `{"b":{"Type":"Bool","Value":false},"f":{"Type":"Float","Value":1.5},"i":{"Type":"Int","Value":3},` +
		`"l":{"Type":"String","Value":"[1]"},"s":{"Type":"String","Value":"3"}}`
	if string(sent) != want {
		t.Errorf("parameters = %s, want %s", sent, want)
	}
}
