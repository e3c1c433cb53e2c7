package service

import (
	"encoding/json"
	"strings"
	"testing"

	"nbscout/crawl/databricks/databrickstest"
	"nbscout/run"
	"nbscout/service/sources"
)

func TestPrepareRunDistinguishesWorkspaceFolderFromPrefix(t *testing.T) {
	w := databrickstest.Start(t, databrickstest.Options{})
	w.PutNotebook(databrickstest.NewNotebook("/load", "outer"))
	w.PutNotebook(databrickstest.NewNotebook("/other", "outer"))
	w.PutNotebook(databrickstest.NewNotebook("/Workspace/load", "inner"))
	databrickstest.UseProfiles(t, w.FormatProfile("ws"))
	h := newService(t)
	mustAdd(t, h, sources.AddRequest{Spec: "databricks:ws"})
	snap, err := h.OpenSnapshot()
	requireNoError(t, err)
	defer snap.Close()
	for address, want := range map[string]string{
		"ws:/load":                     "/load",
		"ws:/Workspace/other":          "/other",
		"ws:/Workspace/load":           "/Workspace/Workspace/load", // the nested notebook's indexed address
		"ws:/Workspace/Workspace/load": "/Workspace/Workspace/load",
	} {
		batch := run.Batch{Tasks: []run.Task{{Path: address}}}
		_, _, err := snap.PrepareRun(t.Context(), &batch, run.Compute{Serverless: true}, sources.SyncOptions{})
		requireNoError(t, err)
		request, _ := json.Marshal(batch.Tasks[0].Request)
		if !strings.Contains(string(request), `"notebook_path":"`+want+`"`) {
			t.Errorf("request for %s = %s, want notebook_path %s", address, request, want)
		}
	}
}
