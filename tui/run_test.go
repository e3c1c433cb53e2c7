package tui

import (
	"encoding/json"
	"strings"
	"testing"

	"nbscout/crawl/databricks/databrickstest"
	"nbscout/crawl/zeppelin"
	"nbscout/crawl/zeppelin/zeppelintest"
	"nbscout/service/sources"
)

// newRunDriver starts the app on a fake workspace, marks its two notebooks, and opens the run form. The parameter first
// scripts the server's responses for /a. The run of /b fails.
func newRunDriver(t *testing.T, first databrickstest.Script) (*driver, *databrickstest.Runs) {
	svc, w := newEmptyHome(t), databrickstest.Start(t, databrickstest.Options{})
	databrickstest.UseProfiles(t, w.FormatProfile("dev"))
	w.PutNotebook(databrickstest.NewNotebook("/b", "df.write.saveAsTable('sales.orders')"))
	w.PutNotebook(databrickstest.NewNotebook("/a",
		"dbutils.widgets.text('day', 'today')\ndf.write.saveAsTable('sales.orders')"))
	runs := w.ServeRuns()
	runs.SetScript("/a", first)
	runs.SetScript("/b", databrickstest.Script{
		States: []string{"TERMINATED FAILED"},
		Error:  "boom\x1b[2J" + strings.Repeat("\n at Foo.bar", 30) + "\nthe cause",
	})
	if _, err := svc.SourceManager().AddSource(t.Context(), sources.AddRequest{Spec: "databricks:dev"}); err != nil {
		t.Fatal(err)
	}
	d := newHomeDriver(t, svc, Options{Query: "saveAsTable"})
	d.runOnLoop(func() { d.app.base.marks.notebooks, _ = d.app.loader.snapshot().Notebooks().ListNotebooks("dev") })
	d.pressKeys("ctrl+x")
	return d, runs
}

func TestRunFormSubmitsArgumentsAfterConfirmation(t *testing.T) {
	d, runs := newRunDriver(t, databrickstest.Script{States: []string{"TERMINATED SUCCESS"}})
	d.expectText("2 notebooks of dev", `default "today" · in 1 notebook`)
	d.pressKeys("enter")
	d.expectText("Cluster is required: enter its id")
	d.typeText("serverless")
	d.pressKeys("tab")
	d.typeText("last monday")
	d.pressKeys("tab")
	d.typeText(`city="New York"`)
	d.pressKeys("enter", "enter")
	d.expectText("Start 2 notebooks?", "1  dev:/a", "with city, day", "1 and 2 write the same table, sales.orders")
	if len(runs.ListStartedRuns()) > 0 {
		t.Fatalf("submitted run count before the confirmation key y = %d, want 0", len(runs.ListStartedRuns()))
	}
	d.pressKeys("y")
	d.expectText("1 ok, 1 failed", "error: FAILED: boom")
	d.expectNoText("\x1b", "the cause")
	d.pressKeys("pgdown", "pgdown")
	d.expectText("the cause")
	sent, _ := json.Marshal(runs.ListStartedRuns())
	if strings.Count(string(sent), `"day":"last monday"`) != 1 || strings.Count(string(sent), `"city":"New York"`) != 2 {
		t.Errorf(`submitted runs = %s, want "day":"last monday" once and "city":"New York" twice`, sent)
	}
	d.resize(1, 1)
	d.resize(80, 24)
	d.pressKeys("esc", "ctrl+x")
	d.expectText("Cluster")
}

func TestQuitDuringRunCancelsOrDetaches(t *testing.T) {
	for choice, cancelled := range map[string]bool{"c": true, "l": false} {
		d, runs := newRunDriver(t, databrickstest.Script{States: []string{"RUNNING"}})
		d.typeText("serverless")
		d.pressKeys("enter")
		d.sendMessage(parseKey("y"))
		d.waitForText("RUNNING")
		d.sendMessage(parseKey("esc"))
		d.expectText("The run continues")
		d.sendMessage(parseKey("ctrl+c"))
		d.expectText("A run is in progress")
		d.sendMessage(parseKey(choice))
		d.waitForText("1 skipped")
		started, suggestsAttach := runs.ListStartedRuns(), strings.Contains(d.app.exitErr.Error(), "--attach")
		if len(started) != 1 || started[0].Cancelled != cancelled || suggestsAttach == cancelled {
			t.Errorf("key %s: runs = %+v, exitErr = %v; want 1 run with Cancelled = %t, and --attach hint = %t",
				choice, started, d.app.exitErr, cancelled, !cancelled)
		}
	}
}

func TestCtrlCOnRunScreenCancelsRunWithoutQuitting(t *testing.T) {
	d, runs := newRunDriver(t, databrickstest.Script{States: []string{"RUNNING"}})
	d.typeText("serverless")
	d.pressKeys("enter")
	d.sendMessage(parseKey("y"))
	d.waitForText("RUNNING")
	d.expectText("^c cancel")
	d.sendMessage(parseKey("ctrl+c"))
	d.expectText("stopping…")
	d.waitForText("1 cancelled, 1 skipped")
	d.expectNoText("^c cancel")
	started := runs.ListStartedRuns()
	if len(started) != 1 || !started[0].Cancelled {
		t.Errorf("ListStartedRuns() = %+v, want 1 run with Cancelled = true", started)
	}
	if d.app.exitErr != nil {
		t.Errorf("exitErr = %v, want nil", d.app.exitErr)
	}
	logged, err := d.app.loader.service.Runs().ListRuns(0)
	if err != nil || len(logged.Summaries) != 1 || logged.Summaries[0].Cancelled != 1 {
		t.Errorf("Runs().ListRuns(0) = %+v, %v; want 1 run with Cancelled = 1 and a nil error", logged, err)
	}
	d.pressKeys("esc", "ctrl+x")
	d.expectText("Cluster")
}

func TestRunRejectsMixedSources(t *testing.T) {
	d := newDriver(t, newNotebook("a:/x", "needle"), newNotebook("b:/y", "needle 2"))
	d.runOnLoop(func() { d.app.base.marks.notebooks, _ = d.app.loader.snapshot().Notebooks().ListNotebooks("") })
	d.pressKeys("ctrl+x")
	d.expectText("one source")
}

func TestRunPromptsForPasswordAndListsMissingNotes(t *testing.T) {
	server := zeppelintest.Start(t, zeppelintest.Options{Shiro: true, User: "ann", Password: "pw"},
		zeppelintest.Note{ID: "A", Path: "/a", Paragraphs: []string{"one"}},
		zeppelintest.Note{ID: "B", Path: "/b", Paragraphs: []string{"two"}})
	svc := newEmptyHome(t)
	t.Setenv(zeppelin.PasswordVariable, "pw")
	request := sources.AddRequest{Spec: "zeppelin:" + server.URL, Name: "z", User: "ann"}
	if _, err := svc.SourceManager().AddSource(t.Context(), request); err != nil {
		t.Fatal(err)
	}
	t.Setenv(zeppelin.PasswordVariable, "")
	server.SetNotes()
	d := newHomeDriver(t, svc, Options{})
	d.runOnLoop(func() { d.app.base.marks.notebooks, _ = d.app.loader.snapshot().Notebooks().ListNotebooks("z") })
	d.pressKeys("ctrl+x")
	d.sendMessage(parseKey("enter"))
	d.waitForText("Password for")
	for _, k := range []string{"p", "w", "enter"} {
		d.sendMessage(parseKey(k))
	}
	d.waitForText("z:/b: no such note on the server")
	d.expectText("z:/a: no such note on the server")
}
