package zeppelin

import (
	"strings"
	"testing"
	"time"

	"nbscout/crawl/zeppelin/zeppelintest"
	"nbscout/run"
)

func newEngine(t *testing.T, server *zeppelintest.Server) *run.Engine {
	runner, err := openSource(t, server.URL, "", "").NewRunner(t.Context(), run.Compute{})
	if err != nil {
		t.Fatal(err)
	}
	return &run.Engine{Runner: runner, Log: run.Log{Dir: t.TempDir()}, Poll: time.Millisecond, KeepGoing: true}
}

func runTasks(t *testing.T, engine *run.Engine, tasks ...run.Task) []run.Row {
	t.Helper()
	batch := run.Batch{Source: "z", Tasks: tasks}
	if err := batch.CheckTasks(t.Context(), engine.Runner); err != nil {
		t.Fatal(err)
	}
	rows, err := engine.RunBatch(t.Context(), batch)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// Every paragraph is initially FINISHED from an earlier run, which must not be reported as this run's success.
func TestRunReportsSuccessFailureAndTimeout(t *testing.T) {
	for _, version := range versions {
		t.Run(version, func(t *testing.T) {
			server := zeppelintest.Start(t, options{Version: version},
				note{ID: "A", Path: "/good", Paragraphs: []string{"a", "", "b"}},
				note{ID: "B", Path: "/bad", Paragraphs: []string{"a", "raise", "b"}},
				note{ID: "C", Path: "/slow", Paragraphs: []string{"forever"}})
			rows := runTasks(t, newEngine(t, server), run.Task{Path: "/good"}, run.Task{Path: "/bad"},
				run.Task{Path: "/slow", Timeout: 20 * time.Millisecond})
			if rows[0].Status != run.OK || rows[1].Status != run.Failed || rows[2].Status != run.TimedOut ||
				len(server.Submissions()) != 3 {
				t.Errorf("rows = %+v, want OK, Failed and TimedOut from 3 submits", rows)
			}
			if rows[1].Error != "paragraph 2: ValueError: raised" || rows[0].URL != server.URL+"/#/notebook/A" {
				t.Errorf("rows[1].Error = %q, rows[0].URL = %q; want %q and %q",
					rows[1].Error, rows[0].URL, "paragraph 2: ValueError: raised", server.URL+"/#/notebook/A")
			}
		})
	}
}

func TestCancelBetweenParagraphsIsRepeated(t *testing.T) {
	server := zeppelintest.Start(t, options{}, note{ID: "A", Path: "/slow", Paragraphs: []string{"", "", "", "forever"}})
	engine := newEngine(t, server)
	engine.Poll = 10 * time.Millisecond
	if rows := runTasks(t, engine, run.Task{Path: "/slow", Timeout: time.Nanosecond}); rows[0].Status != run.TimedOut {
		t.Errorf("rows = %+v, want status TimedOut", rows)
	}
}

func TestSubmitIsNotRetriedAfterLostResponse(t *testing.T) {
	server := zeppelintest.Start(t, options{LoseSubmitReply: true}, generateNotes(2)...)
	engine := newEngine(t, server)
	rows := runTasks(t, engine, run.Task{
		Path: "/etl/n0", Args: map[string]string{"day": "monday"},
	}, run.Task{Path: "/etl/n1"})
	submits := server.Submissions()
	if rows[0].Status != run.Unknown || rows[1].Status != run.Skipped || len(submits) != 1 ||
		submits[0].Params["day"] != "monday" {
		t.Fatalf("rows = %+v, submits = %+v; want Unknown and Skipped from one submit", rows, submits)
	}
	later := newEngine(t, server)
	later.Log = engine.Log
	if rows, err := later.AttachToRun(t.Context(), rows[0].RunID); err != nil || rows[0].Status != run.OK {
		t.Errorf("AttachToRun = %+v, error = %v; want status OK", rows, err)
	}
}

func TestRunnerRejectsInvalidTasksAndCompute(t *testing.T) {
	server := zeppelintest.Start(t, options{Version: "0.7.3"},
		note{ID: "A", Path: "/twin"}, note{ID: "B", Path: "/twin"}, note{
			ID: "C", Path: "/busy", Paragraphs: []string{"forever"},
		})
	engine := newEngine(t, server)
	busy, err := engine.Runner.Submit(t.Context(), run.Task{ID: "C"}, "")
	if err == nil {
		_, err = engine.Runner.Poll(t.Context(), busy)
	}
	if err != nil {
		t.Fatal(err)
	}
	for want, task := range map[string]run.Task{
		"no such note":    {Path: "/absent"},
		"2 notes":         {Path: "/twin"},
		"already running": {Path: "/busy"},
		"0.9 or later":    {Path: "/twin~A", Args: map[string]string{"a": "b"}},
		"does not apply":  {Job: 1},
	} {
		if err := engine.Runner.Check(t.Context(), &task); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Check(%+v) error = %v, want substring %q", task, err, want)
		}
	}
	if _, err := engine.ImportRemoteRun(t.Context(), "z", "A"); err == nil {
		t.Error("ImportRemoteRun of an idle note: error = nil, want an error")
	}
	if _, err := openSource(t, server.URL, "", "").NewRunner(t.Context(), run.Compute{Pool: "p"}); err == nil {
		t.Error("NewRunner with Compute.Pool set: error = nil, want an error")
	}
}

// HTTP 412 is returned after the first paragraph was queued, so the next note must wait for that paragraph.
func TestRunWithMissingInterpreterIsPolledUntilFailure(t *testing.T) {
	server := zeppelintest.Start(t, options{Version: "0.7.3"}, note{
		ID: "A", Path: "/n", Paragraphs: []string{"a", "%unbound b"},
	})
	rows := runTasks(t, newEngine(t, server), run.Task{Path: "/n"})
	if rows[0].Status != run.Failed || !strings.HasPrefix(rows[0].Error, "paragraph 2") || rows[0].URL == "" {
		t.Errorf("rows = %+v, want status Failed, Error prefix %q and a non-empty URL", rows, "paragraph 2")
	}
}

func TestNoteFormArgumentIsRejected(t *testing.T) {
	server := zeppelintest.Start(t, options{}, note{
		ID: "A", Path: "/n", JSON: []byte(`{"id":"A","noteForms":{"day":{}},"paragraphs":[{"text":"$${day} ${n}"}]}`),
	})
	for name, rejected := range map[string]bool{"day": true, "n": false} {
		task := run.Task{Path: "/n", Args: map[string]string{name: "1"}}
		if err := newEngine(t, server).Runner.Check(t.Context(), &task); (err != nil) != rejected {
			t.Errorf("argument %s: error = %v, want rejected = %v", name, err, rejected)
		}
	}
}
