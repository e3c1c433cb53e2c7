package main

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"nbscout/crawl/databricks/databrickstest"
)

// serveWorkspace implements "workspace ID PROFILE,PROFILE PATH=CELL...". It serves a fake Databricks workspace, whose
// URL is then $URL_ID. A notebook whose cell is "denied" cannot be exported.
func serveWorkspace(ts *testscript.TestScript, _ bool, args []string) {
	workspace := databrickstest.New(databrickstest.Options{ID: args[0]})
	server := httptest.NewServer(workspace)
	ts.Defer(server.Close)
	workspace.URL = server.URL
	ts.Setenv("URL_"+args[0], server.URL)
	for _, arg := range args[2:] {
		path, cell, _ := strings.Cut(arg, "=")
		nb := databrickstest.NewNotebook(path, cell)
		nb.OmitFromArchive = cell == "denied"
		if nb.OmitFromArchive {
			workspace.InjectFault("export", path, databrickstest.Denied, databrickstest.Always)
		}
		workspace.PutNotebook(nb)
	}
	ts.Check(os.MkdirAll(ts.Getenv("HOME"), 0o700))
	config, err := os.OpenFile(filepath.Join(ts.Getenv("HOME"), ".databrickscfg"), os.O_APPEND|os.O_CREATE|os.O_WRONLY,
		0o600)
	ts.Check(err)
	defer config.Close()
	for profile := range strings.SplitSeq(args[1], ",") {
		_, err := config.WriteString(workspace.FormatProfile(profile))
		ts.Check(err)
	}
}
