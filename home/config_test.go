package home

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func checkNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error = %v, want an error containing %q", err, want)
	}
}

func newHome(t *testing.T) *Home {
	h, err := Open(t.TempDir())
	checkNoError(t, err)
	return h
}

func parseSources(t *testing.T, config string) ([]Source, error) {
	h := newHome(t)
	checkNoError(t, os.WriteFile(h.ConfigFile, []byte(config), 0o600))
	return h.ReadSources()
}

// testdata/config-1.toml is the output of a release. Never edit it: add a file for each new format.
func TestFormat1Opens(t *testing.T) {
	released, err := os.ReadFile("testdata/config-1.toml")
	checkNoError(t, err)
	const zeppelinURL, synapseURL = "https://old.example.com/zeppelin", "https://lake.dev.azuresynapse.net"
	want := []Source{
		{
			Name: "pipelines", Kind: Local, Location: "/srv/pipelines", Exclude: []string{"/**/private/**"},
			Mounts: []string{"/Repos/prod/pipelines"},
		},
		{
			Name: "prod", Kind: Databricks, Location: "prod", Identity: "https://prod.example.com",
			Folders: []string{"/Shared", "/Repos"}, Permissions: true, Parallel: 4, Rate: 2.5,
		},
		{
			Name: "old", Kind: Zeppelin, Location: zeppelinURL, Identity: zeppelinURL, User: "ann",
			PasswordCommand: []string{"pass", "show", "zeppelin"},
		},
		{Name: "lake", Kind: Synapse, Location: synapseURL, Identity: synapseURL},
	}
	for _, text := range []string{string(released), "\ufeff" + strings.ReplaceAll(string(released), "\n", "\r\n")} {
		if got, err := parseSources(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("parseSources = %+v, error = %v; want %+v", got, err, want)
		}
	}
	h := newHome(t)
	checkNoError(t, h.SaveSources(want))
	if written, _ := os.ReadFile(h.ConfigFile); !bytes.Equal(written, released) {
		t.Errorf("saved config:\n%s\nwant the content of config-1.toml:\n%s", written, released)
	}
}

func TestConfigErrorsNameLineAndSetting(t *testing.T) {
	const entry = "[[source]]\nname = 'a'\nkind = 'local'\nlocation = '/a'\n"
	for config, want := range map[string]string{
		entry + "exlude = ['/private']":                      "line 5: unknown setting source.exlude",
		entry + "exclude = '/private'":                       "line 5",
		entry + "folders = [":                                "line 5",
		entry + "rate = -1.0":                                "must be positive",
		entry + strings.Replace(entry, "'a'", "'A'", 1):      "duplicate source name A",
		strings.Replace(entry, "'a'", "'a b'", 1):            "invalid source name",
		strings.Replace(entry, "'/a'", "'notebooks'", 1):     "must start with / or ~/",
		"version = 2\nsource = 'elsewhere'":                  "newer nbscout",
		"source = 'elsewhere'\ncolour = true\nversion = 2\n": "newer nbscout",
	} {
		_, err := parseSources(t, config)
		expectError(t, err, want)
	}
}

func TestConfigExpandsTilde(t *testing.T) {
	t.Setenv("HOME", "/home/ann")
	sources, err := parseSources(t, "[[source]]\nname = 'a'\nkind = 'local'\nlocation = '~/src/'")
	checkNoError(t, err)
	if sources[0].Location != "/home/ann/src" {
		t.Errorf("location = %s, want /home/ann/src", sources[0].Location)
	}
}

func TestSavePreservesConfigSymlink(t *testing.T) {
	h, dotfile := newHome(t), filepath.Join(t.TempDir(), "nbscout.toml")
	checkNoError(t, os.WriteFile(dotfile, nil, 0o600))
	checkNoError(t, os.Symlink(dotfile, h.ConfigFile))
	checkNoError(t, h.SaveSources([]Source{{Name: "a", Kind: Local, Location: "/a"}}))
	if text, _ := os.ReadFile(dotfile); !bytes.Contains(text, []byte("'/a'")) {
		t.Errorf("symlink target content = %q, want it to contain the location '/a'", text)
	}
}
