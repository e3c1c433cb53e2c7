package main

import (
	"context"

	"github.com/rogpeppe/go-internal/testscript"

	"nbscout/service/demo"
)

// installDemo adds the sample workspaces to the script's home.
func installDemo(ts *testscript.TestScript, _ bool, _ []string) {
	_, err := demo.InstallDemo(context.Background(), ts.Getenv("NBSCOUT_HOME"))
	ts.Check(err)
}
