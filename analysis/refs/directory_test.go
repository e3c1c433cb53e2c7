package refs

import (
	"path"
	"slices"
	"testing"

	"nbscout/notebook"
)

func newTestListing(address string) Listing {
	at, _ := notebook.ParseAddress(address)
	name := path.Base(notebook.TrimExt(at.Path))
	platform := map[string]string{"syn": notebook.Synapse, "zep": notebook.Zeppelin, "lab": notebook.Jupyter}[at.Source]
	if platform == "" {
		platform = notebook.Databricks
	}
	return Listing{Number: 1, Address: at, Name: name, ID: "id-" + name, Platform: platform, Checkout: at.Source != "prod"}
}

func newTestDirectory(mounts []string, addresses ...string) *Directory {
	listByKey := func(key string) (found []Listing) {
		for _, address := range addresses {
			if l := newTestListing(address); slices.Contains(l.ListKeys(), key) {
				found = append(found, l)
			}
		}
		return found
	}
	return &Directory{
		ListByKey:    listByKey,
		ListInFolder: func(key string, _ notebook.Address) []Listing { return listByKey(key) },
		ListMounts:   func(string) []string { return mounts },
	}
}

func TestDirectoryResolvesCallTargets(t *testing.T) {
	d := newTestDirectory([]string{"/Workspace/Repos/ann/app"},
		"prod:/lib/common", "prod:/etl/v1.2", "git:/lib/common.py", "git:/lib/common.scala",
		"git:/a/util.py", "git:/b/util.py", "syn:/one/notebook/tools.json", "syn:/two/notebook/tools.json",
		"zep:/note", "lab:/x/helper.ipynb")
	for _, c := range [][3]string{
		{"prod:/etl/load", "../lib/common", "prod:/lib/common found"},
		{"prod:/etl/load", "v1.2", "prod:/etl/v1.2 found"},
		{"prod:/etl/load", "/Workspace/lib/common", "prod:/lib/common found"},
		{"prod:/etl/load", "/lib/Common", "prod:/lib/common guessed"},
		{"prod:/etl/load", "/old/lib/common", " missing"},
		{"prod:/etl/load", "./common", " missing"},
		{"prod:/etl/load", "lib/common", "prod:/lib/common guessed"},
		{"git:/etl/load.scala", "../lib/common", "git:/lib/common.scala found"},
		{"git:/etl/load.scala", "../lib/common.py", "git:/lib/common.py found"},
		{"git:/etl/load.py", "../../lib/common", " missing"},
		{"git:/load.py", "/Repos/ann/app/lib/common", "git:/lib/common.py found"},
		{"git:/load.py", "/Repos/ann/app/old/common", " missing"},
		{"git:/load.py", "/Shared/b/util", "git:/b/util.py guessed"},
		{"git:/load.py", "/Shared/util", " ambiguous"},
		{"syn:/two/notebook/load.json", "/stale/Tools", "syn:/two/notebook/tools.json found"},
		{"lab:/y/main.ipynb", "train.py", " code file"},
		{"lab:/y/main.ipynb", "utils/helper", "lab:/x/helper.ipynb guessed"},
	} {
		to, outcome := d.ResolveCall(newTestListing(c[0]), Call{Target: c[1]})
		if got := to.String() + " " + outcome.String(); got != c[2] {
			t.Errorf("ResolveCall(%s, %q) target and outcome = %q, expected %q", c[0], c[1], got, c[2])
		}
	}
	if to, _ := d.ResolveCall(newTestListing("zep:/other"), Call{Kind: Note, Target: "id-note"}); to.Path != "/note" {
		t.Errorf("ResolveCall(runNote id-note) target = %v, expected zep:/note", to)
	}
	to, outcome := d.ResolveCall(newTestListing("prod:/lib/setup"), Call{Kind: Child, Target: "./lib/common"})
	if to.Path != "/lib/common" || outcome != Guessed {
		t.Errorf("ResolveCall(./lib/common) target = %v, outcome = %v; expected prod:/lib/common, guessed", to, outcome)
	}
	factory := Listing{Source: "adf", Path: "/pipeline/p.json", Platform: notebook.Synapse, Checkout: true}
	to, outcome = d.ResolveStep(factory, notebook.Step{Kind: notebook.NotebookByPath, Target: "/etl/v1.2"})
	if to.Source != "prod" || outcome != Guessed {
		t.Errorf("ResolveStep(/etl/v1.2) target = %v, outcome = %v; expected prod:/etl/v1.2, guessed", to, outcome)
	}
}
