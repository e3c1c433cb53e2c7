package service

import (
	"context"
	"errors"
	"os/exec"
	"testing"

	"nbscout/crawl/signin"
	"nbscout/crawl/synapse/synapsetest"
	"nbscout/crawl/zeppelin"
	"nbscout/crawl/zeppelin/zeppelintest"
	"nbscout/notebook/format"
	"nbscout/service/sources"
)

func TestZeppelinPasswordIsAskedForAndNeverSaved(t *testing.T) {
	t.Setenv(zeppelin.PasswordVariable, "")
	const password = "opensesame"
	server := zeppelintest.Start(t, zeppelintest.Options{Shiro: true, User: "ann", Password: password},
		zeppelintest.Note{ID: "2A", Path: "/etl/load", Paragraphs: []string{"orders"}})
	svc, req := newService(t), sources.AddRequest{Spec: "zeppelin:" + server.URL, User: "ann"}
	_, err := svc.sources.AddSource(t.Context(), req)
	expectError(t, err, zeppelin.PasswordVariable)

	asked := 0
	req.AskPassword = func(context.Context, string) (string, error) { asked++; return password, nil }
	mustAdd(t, svc, req)
	if found, _ := exec.Command("grep", "-rl", password, svc.home.Dir).Output(); asked != 1 || len(found) > 0 {
		t.Errorf("password prompt count = %d, files containing the password = %q; want 1 and none", asked, found)
	}

	configured, err := svc.home.ReadSources()
	requireNoError(t, err)
	configured[0].PasswordCommand = []string{"echo", password}
	requireNoError(t, svc.home.SaveSources(configured))
	reports, err := svc.sources.SyncSources(t.Context(), nil, sources.SyncOptions{})
	if err != nil || reports[0].Incomplete || reports[0].Unchanged != 1 {
		t.Errorf("SyncSources with password_command = %+v, %v; want a complete report with Unchanged 1", reports, err)
	}
	expectResolvedAddresses(t, svc, server.URL+"/#/notebook/2A/paragraph/p1?asIframe", "zeppelin:/etl/load")
}

func TestSynapseSource(t *testing.T) {
	t.Setenv(signin.SynapseTokenVariable, synapsetest.Token)
	server := synapsetest.Start(t, synapsetest.Options{},
		synapsetest.Notebook{Name: "load all", Folder: "etl", Cells: []string{"orders"}})
	svc := newService(t)
	mustAdd(t, svc, sources.AddRequest{Spec: "synapse:" + server.URL, Folders: []string{"etl"}})
	snap, err := svc.OpenSnapshot()
	requireNoError(t, err)
	defer snap.Close()
	notebooks, err := snap.Notebooks().ResolveReference("load all", format.Encoding{})
	requireNoError(t, err)
	expectResolvedAddresses(t, svc, notebooks[0].URL, "synapse:/etl/load all")
}

func TestDecliningAChangeLeavesTheSource(t *testing.T) {
	svc := newService(t)
	mustAdd(t, svc, sources.AddRequest{Spec: "demo:legacy"})
	declined := errors.New("confirmation declined")
	var dropped int
	_, err := svc.sources.AddSource(t.Context(),
		sources.AddRequest{Spec: "demo:legacy", Folders: []string{"/etl"}, Confirm: func(c sources.Change) error {
			dropped = len(c.Dropped)
			return declined
		}})
	if configured, _ := svc.home.ReadSources(); !errors.Is(err, declined) || dropped != 3 || configured[0].Folders != nil {
		t.Errorf("AddSource error = %v, len(Dropped) = %d, sources = %+v; want %v, 3 and nil Folders",
			err, dropped, configured, declined)
	}
	expectResolvedAddresses(t, svc, "sessionize", "legacy:/web/sessionize")
}
