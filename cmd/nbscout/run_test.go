package main

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"nbscout/crawl/databricks/databrickstest"
	"nbscout/crawl/synapse/synapsetest"
	"nbscout/crawl/zeppelin/zeppelintest"
	"nbscout/run"
)

type scriptCleanup struct{ ts *testscript.TestScript }

func (d scriptCleanup) Cleanup(f func()) { d.ts.Defer(f) }

// servePlatforms starts a Zeppelin server at $ZEPPELIN and a Synapse workspace at $SYNAPSE.
func servePlatforms(ts *testscript.TestScript, _ bool, _ []string) {
	zeppelin := zeppelintest.Start(scriptCleanup{ts},
		zeppelintest.Options{Shiro: true, User: "ann", Password: "open-sesame"},
		zeppelintest.Note{ID: "2A", Path: "/etl/load", Paragraphs: []string{"%sql\ninsert into sales.orders select 1"}})
	synapse := synapsetest.Start(scriptCleanup{ts},
		synapsetest.Options{Pipelines: map[string][]string{"nightly": {"load"}}},
		synapsetest.Notebook{
			Name: "load", Folder: "etl", Cells: []string{"spark.table('sales.orders')"}, ExitValue: "=1+1\x1b[2J",
		})
	ts.Setenv("ZEPPELIN", zeppelin.URL)
	ts.Setenv("SYNAPSE", synapse.URL)
	ts.Setenv("NBSCOUT_SYNAPSE_TOKEN", synapsetest.Token)
}

// A runFixture is a home with the fake workspace "dev" as its source.
type runFixture struct {
	*databrickstest.Workspace
	*databrickstest.Runs
	t   *testing.T
	dir string
}

func newRunFixture(t *testing.T) *runFixture {
	t.Parallel()
	w := databrickstest.Start(t, databrickstest.Options{})
	r := &runFixture{Workspace: w, Runs: w.ServeRuns(), t: t, dir: t.TempDir()}
	const load = "df = spark.read.parquet('/mnt/raw/orders').filter('amount > 0').dropDuplicates(['id'])\n" +
		"df.write.saveAsTable('sales.orders')"
	w.PutNotebook(databrickstest.NewNotebook("/a", load))
	w.PutNotebook(databrickstest.NewNotebook("/copy", load))
	w.PutNotebook(databrickstest.NewNotebook("/b", "dbutils.notebook.run('./lib/audit', 60)"))
	w.PutNotebook(databrickstest.NewNotebook("/lib/audit", "spark.sql('insert into ops.audit select 1')"))
	r.writeFile("cfg", w.FormatProfile("dev"))
	r.expectOutput(0, "add databricks:dev")
	return r
}

func (r *runFixture) writeFile(name, text string) {
	if err := os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

func (r *runFixture) newCommand(args string) *exec.Cmd {
	cmd := exec.Command("nbscout", strings.Fields(args)...)
	cmd.Dir, cmd.Env = r.dir, []string{
		"HOME=" + r.dir, "NBSCOUT_HOME=home", "DATABRICKS_CONFIG_FILE=cfg", "GORACE=atexit_sleep_ms=0",
	}
	return cmd
}

// expectOutput runs args, and asserts that the exit status is status and that the output contains texts in order.
func (r *runFixture) expectOutput(status int, args string, texts ...string) string {
	r.t.Helper()
	cmd := r.newCommand(args)
	output, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != status {
		r.t.Fatalf("%s: exit status = %d, want %d; output:\n%s", args, got, status, output)
	}
	rest := string(output)
	for _, text := range texts {
		var found bool
		_, rest, found = strings.Cut(rest, text)
		if !found {
			r.t.Fatalf("%s: output does not contain %q at the expected position:\n%s", args, text, output)
		}
	}
	return string(output)
}

// expectLoggedStatuses checks the statuses of the only logged run, and the number of runs submitted to the workspace.
// It returns the run's id.
func (r *runFixture) expectLoggedStatuses(want string, started int) string {
	r.t.Helper()
	var summary run.Summary
	if err := json.Unmarshal([]byte(r.expectOutput(0, "runs --json")), &summary); err != nil {
		r.t.Fatal(err)
	}
	var got []string
	for line := range strings.Lines(r.expectOutput(0, "runs --json "+summary.RunID)) {
		if row := (run.Row{}); json.Unmarshal([]byte(line), &row) == nil {
			got = append(got, string(row.Status))
		}
	}
	if strings.Join(got, " ") != want || len(r.ListStartedRuns()) != started {
		r.t.Errorf("logged statuses = %q, started run count = %d; want %q and %d",
			got, len(r.ListStartedRuns()), want, started)
	}
	return summary.RunID
}

// signalAfterOutput starts a run, sends it signal once it has printed text, and returns its exit status.
func (r *runFixture) signalAfterOutput(text string, signal syscall.Signal, args string) int {
	cmd := r.newCommand(args)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		r.t.Fatal(err)
	}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if strings.Contains(lines.Text(), text) {
			_ = cmd.Process.Signal(signal)
		}
	}
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode()
}

const runBoth = "run dev:/a dev:/b --yes --poll 0.001 --cluster " + databrickstest.Cluster

var neverEndingRun = databrickstest.Script{States: []string{"RUNNING"}}

func TestRunPrintsEventsAndLogs(t *testing.T) {
	r := newRunFixture(t)
	r.SetScript("/a", databrickstest.Script{ExitValue: "loaded hunter2"})
	r.expectOutput(0, runBoth+" --arg key=hunter2", "1/2  submitting dev:/a",
		"run id 9007199254740993  "+r.URL+"/jobs/77/runs/", "PENDING: Waiting for cluster",
		"cluster "+databrickstest.Cluster, "RUNNING", "TERMINATED SUCCESS", "ok after", "exit value: loaded",
		"logs: dbfs:/cluster-logs/", "2/2  submitting dev:/b", "2 ok.")
	id := r.expectLoggedStatuses("ok ok", 2)
	r.expectOutput(0, "runs", id, "dev", "ok", "a and 1 more", "2 ok")
	r.expectOutput(0, "runs "+id, "1  ok", "dev:/a", "exit value: loaded [argument]", "2  ok")
	r.expectOutput(0, "runs --csv "+id,
		"pipeline_run_id,pipeline_name,child_index,notebook_path,status,started_at,finished_at,"+
			"duration_ms,exit_value,error_class,error_message")
	r.expectOutput(0, "export runs runs.parquet", "2 rows of 1 run")
	r.expectOutput(2, "export runs runs.parquet", "--overwrite")
}

func TestRunFailures(t *testing.T) {
	for state, want := range map[string]string{
		"TERMINATED FAILED": "failed", "SKIPPED": "failed", "INTERNAL_ERROR": "failed", "TERMINATED SPLENDID": "failed",
		"TERMINATED TIMEDOUT": "timeout", "TERMINATED CANCELED": "cancelled",
	} {
		t.Run(state, func(t *testing.T) {
			r := newRunFixture(t)
			r.SetScript("/a", databrickstest.Script{States: []string{state}})
			r.expectOutput(1, runBoth+" --json", `"event":"submitting"`, `"status":"`+want, `"status":"skipped"`)
			r.expectLoggedStatuses(want+" skipped", 1)
		})
	}
}

func TestRunPlanTimesOutAndKeepsGoing(t *testing.T) {
	r := newRunFixture(t)
	r.SetScript("/a", neverEndingRun)
	r.writeFile("nightly.json", "\ufeff"+`[{"path": "dev:/a", "timeout_seconds": 0.05},`+"\r\n"+
		`{"path": "/Workspace/b", "args": {"day": 3}}]`)
	r.expectOutput(1, "run --plan nightly.json --source dev --serverless --keep-going --yes --poll 0.001", "cancelling",
		"timeout after", "ok after")
	r.expectLoggedStatuses("timeout ok", 2)
	r.expectOutput(0, "runs", "nightly")
	if !r.ListStartedRuns()[0].Cancelled {
		t.Error("Cancelled = false for the remote run that timed out, want true")
	}
}

func TestRunInterruptCancels(t *testing.T) {
	r := newRunFixture(t)
	r.SetScript("/a", neverEndingRun)
	status := r.signalAfterOutput("RUNNING", syscall.SIGINT, runBoth+" --keep-going")
	if status != 130 || !r.ListStartedRuns()[0].Cancelled {
		t.Errorf("exit status = %d, started runs = %+v; want 130 and Cancelled = true", status, r.ListStartedRuns())
	}
	r.expectLoggedStatuses("cancelled skipped", 1)
}

func TestRemoteRunContinuesAfterProcessExit(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			r := newRunFixture(t)
			r.SetScript("/b", neverEndingRun)
			r.signalAfterOutput("2/2  RUNNING", signal, runBoth)
			id := r.expectLoggedStatuses("ok unknown", 2)
			r.expectOutput(0, "runs "+id, "nbscout run --attach "+id)
			r.EndRuns("TERMINATED SUCCESS")
			r.expectOutput(0, "run --attach "+id, "ok after")
			r.expectLoggedStatuses("ok ok", 2)
			if r.ListStartedRuns()[1].Cancelled {
				t.Error("Cancelled = true for the detached remote run, want false")
			}
		})
	}
}

func TestRunLostConnectionAndLostReply(t *testing.T) {
	r := newRunFixture(t)
	r.DropResponses(1)
	r.InjectFault("jobs/runs/get", "", databrickstest.NotFound, databrickstest.Always)
	r.expectOutput(1, runBoth, "unknown", "may still be running")
	r.expectLoggedStatuses("unknown skipped", 1)
	r.Reset()
	r.expectOutput(1, "run --poll 0.001 --attach 9007199254740993", "ok after", "1 ok, 1 skipped")
	r.expectLoggedStatuses("ok skipped", 1)
}

func TestRunPreviewAndValidationErrors(t *testing.T) {
	r := newRunFixture(t)
	r.PutNotebook(databrickstest.NewNotebook("/new", "1"))
	r.PutNotebook(databrickstest.NewNotebook("/b", "edited"))
	r.expectOutput(0, "run --dry-run --yes --serverless --arg k=v dev:/a dev:/b dev:/copy dev:/new dev:/new",
		r.URL+", on serverless compute", "1  dev:/a", "with k; timeout 30m", "writes sales.orders", "2  dev:/b",
		"writes ops.audit in /lib/audit",
		"changed since the last sync", "4  dev:/new", "not in the index", "! 1 and 3 are clones",
		"! 1 and 3 write the same table, sales.orders", "may be incomplete")
	r.expectOutput(0, "run --dry-run --json --serverless dev:/a dev:/a",
		`"writes":[{"kind":"table","name":"sales.orders"}]`, "1 and 2 run the same notebook")
	r.expectOutput(0, "run --dry-run --serverless --arg dya=1 dev:/a", "! 1 may ignore dya")
	r.writeFile("x.py", "# Databricks notebook source\n1")
	r.expectOutput(0, "add x.py")
	for args, want := range map[string]string{
		"--serverless dev:/a":                  "pass --yes",
		"--serverless -y dev:/a dev:/absent":   "no run was started",
		"--serverless -y lib/audit":            "did you mean dev:/lib/audit?",
		"--serverless -y dev:/a x:/x.py":       "one source",
		"--serverless -y x:/x.py":              "does not support runs",
		"--serverless -y dev:/a -- k=v":        "only --spec and --job",
		"--serverless -y dev:/a --arg hunter2": "argument 1 is not",
		"--pool p -y dev:/a":                   "--pool does not apply",
		"--job 1 -y":                           "requires --source",
		"--job 1 --plan p":                     "are mutually exclusive",
		"--attach 1 --dry-run":                 "--attach and --dry-run are mutually exclusive",
		"--attach 123456":                      "no such run",
	} {
		r.expectOutput(2, "run "+args, want)
	}
	r.expectOutput(1, "run --serverless -y -", "task list is empty")
	r.expectOutput(1, "runs", "The run log is empty")
	if len(r.ListStartedRuns()) > 0 {
		t.Errorf("started runs = %+v, want none", r.ListStartedRuns())
	}
}

func TestRunSpecAndJob(t *testing.T) {
	r := newRunFixture(t)
	r.writeFile("jar.json", `{"existing_cluster_id": "c", "spark_jar_task": {"main_class_name": "Main"}}`)
	r.expectOutput(0, "run --source dev --spec jar.json -y --poll 0.001 -- --date today", "on cluster c:", "spec jar.json",
		"2 given after --", "runs spark_jar_task Main", "ok after")
	r.SetJobs(databrickstest.Job{
		ID: 7, Settings: map[string]any{"name": "nightly"},
		Tasks: []any{map[string]any{"notebook_task": map[string]any{"notebook_path": "/a"}}},
	})
	r.expectOutput(0, "run --source dev --job 7 -y --poll 0.001 -- day=3", "job 7 (nightly)", "writes sales.orders in /a",
		"ok after")
	if err := os.RemoveAll(filepath.Join(r.dir, "home", "runs")); err != nil {
		t.Fatal(err)
	}
	r.expectOutput(0, "run --source DEV --attach 9007199254740993", "TERMINATED SUCCESS")
	r.expectLoggedStatuses("ok", 2)
}

// Zeppelin lists no modification times, so the edit is detected by comparing the text.
func TestDryRunReportsEditsSinceSync(t *testing.T) {
	r := newRunFixture(t)
	note := zeppelintest.Note{ID: "A", Path: "/n", Paragraphs: []string{"%md # Load", "", "val x = 1"}}
	server := zeppelintest.Start(t, zeppelintest.Options{}, note)
	r.expectOutput(0, "add --name z zeppelin:"+server.URL)
	r.expectOutput(0, "run --dry-run z:/n", "no known writes")
	note.Paragraphs = []string{"%md # Load", "", "val x = 2"}
	server.SetNotes(note)
	r.expectOutput(0, "run --dry-run z:/n", "changed since the last sync")
}
