package sources

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"nbscout/crawl"
	"nbscout/home"
)

func mustAdd(t *testing.T, m *Manager, req AddRequest) {
	t.Helper()
	reports, err := m.AddSource(t.Context(), req)
	checkNoError(t, err)
	checkNoError(t, reports[0].Err)
}

func TestDefaultNames(t *testing.T) {
	dir := t.TempDir()
	want := map[string]string{
		"zeppelin:https://notes.example.com/#/notebook/2A": "notes",
		"zeppelin:http://127.0.0.1:8080":                   "zeppelin",
		"synapse:lake":                                     "lake",
	}
	for folder, name := range map[string]string{
		"My Notebooks (2)": "My-Notebooks-2", "v1.2": "v1.2", ".hidden": "hidden", "月次": "月次", "$;": "local", "a:b": "a-b",
	} {
		checkNoError(t, os.Mkdir(filepath.Join(dir, folder), 0o700))
		want[filepath.Join(dir, folder)] = name
	}
	for spec, name := range want {
		if s, err := parseSpec(spec); err != nil || s.Name != name || home.CheckName(s.Name) != nil {
			t.Errorf("parseSpec(%q): Name = %q, error = %v; want the valid name %q and nil", spec, s.Name, err, name)
		}
	}
}

func TestOverlap(t *testing.T) {
	workspace := func(identity string, folders, exclude []string) home.Source {
		return home.Source{Kind: home.Databricks, Identity: identity, Folders: folders, Exclude: exclude}
	}
	type list = []string
	for _, c := range []struct {
		a, b    home.Source
		overlap bool
	}{
		{workspace("w", nil, nil), workspace("w", list{"/Shared"}, nil), true},
		{workspace("w", nil, nil), workspace("other", nil, nil), false},
		{workspace("w", list{"/Users/ann"}, nil), workspace("w", list{"/Users/anna"}, nil), false},
		{workspace("w", nil, list{"/Shared"}), workspace("w", list{"/Shared/etl"}, nil), false},
		{workspace("w", nil, list{"/Shared/etl"}), workspace("w", list{"/Shared"}, nil), true},
		{home.Source{Kind: home.Local, Location: "/srv"}, home.Source{Kind: home.Local, Location: "/srv/a.py"}, true},
		{
			home.Source{Kind: home.Local, Location: "/srv", Folders: list{"/a"}},
			home.Source{Kind: home.Local, Location: "/srv/b"}, false,
		},
		{home.Source{Kind: home.Local, Location: "/"}, home.Source{Kind: home.Local, Location: "/srv"}, true},
	} {
		c.a.Name, c.b.Name = "a", "b"
		ab, ba := checkOverlap([]home.Source{c.a}, c.b), checkOverlap([]home.Source{c.b}, c.a)
		if (ab != nil) != c.overlap || (ba != nil) != c.overlap {
			t.Errorf("checkOverlap(%+v, %+v) = %v, with swapped arguments = %v; want non-nil errors = %v",
				c.a, c.b, ab, ba, c.overlap)
		}
	}
}

func TestShellWord(t *testing.T) {
	for _, text := range []string{"", "plain/a.py", "a b", "it's", `$(echo x) "q" \ *`, "~", "a\nb", "#x"} {
		got, err := exec.Command("sh", "-c", "printf '[%s]' "+crawl.QuoteShellWord(text)).Output()
		if err != nil || string(got) != "["+text+"]" {
			t.Errorf("sh expansion of QuoteShellWord(%q) = %q, error = %v; want %q and nil", text, got, err, "["+text+"]")
		}
	}
}

// The first progress callback observes the files that would remain after a SIGKILL at that point.
func TestNarrowedScopeIsErasedBeforeSync(t *testing.T) {
	m := newManager(t)
	mustAdd(t, m, AddRequest{Spec: "demo:legacy"})
	holders := func() []byte {
		found, _ := exec.Command("grep", "-rl", "sessionize", m.home.Dir).Output()
		return found
	}
	if len(holders()) == 0 {
		t.Fatal("count of files containing the notebook text before the scope change = 0, want at least 1")
	}
	req := AddRequest{Spec: "demo:legacy", Folders: []string{"/etl"}, Confirm: func(Change) error { return nil }}
	req.Progress = func(crawl.Progress) {
		if found := holders(); len(found) > 0 {
			t.Errorf("files containing the excluded notebook = %s, want none", found)
		}
	}
	if reports, err := m.AddSource(t.Context(), req); err != nil || reports[0].Erased != 3 {
		t.Errorf("AddSource = %+v, %v; want Erased = 3 and no error", reports, err)
	}
}
