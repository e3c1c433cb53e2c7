package home

import (
	"os"
	"strings"
	"testing"
)

func TestSaveKeepsComments(t *testing.T) {
	const previous = `# Team config
version = 1

# The main checkout
[[source]]
name = "a" # short
kind = 'local'
location = '~/a'

# Retired soon
[[source]]
name = 'b'
kind = 'local'
location = '/b'

# Shared with audit
[[source]]
name = 'c'
kind = 'local'
location = '/c' # NFS
exclude = [
  '/hr', # salaries
  '/#x',
]
# folders = ['/etl']
`
	const want = `# Team config
version = 1

# The main checkout
[[source]]
name = "a" # short
kind = 'local'
location = '~/a'

# Shared with audit
[[source]]
name = 'c'
kind = 'local'
location = '/c'
exclude = ['/hr']
# NFS
# salaries
# folders = ['/etl']

[[source]]
name = 'd'
kind = 'local'
location = '/d'
`
	for _, text := range []string{previous, "\ufeff" + strings.ReplaceAll(previous, "\n", "\r\n")} {
		h := newHome(t)
		checkNoError(t, os.WriteFile(h.ConfigFile, []byte(text), 0o600))
		sources, err := h.ReadSources()
		checkNoError(t, err)
		sources[2].Exclude = []string{"/hr"}
		checkNoError(t, h.SaveSources([]Source{sources[0], sources[2], {Name: "d", Kind: Local, Location: "/d"}}))
		if got, _ := os.ReadFile(h.ConfigFile); string(got) != want {
			t.Errorf("saved config:\n%s\nwant:\n%s", got, want)
		}
	}
}

func TestSaveRewritesInlineSources(t *testing.T) {
	got, err := encodeConfig("# mine\nsource = [{name = 'a', kind = 'local', location = '/a'}]\n", nil)
	checkNoError(t, err)
	if string(got) != "# mine\nversion = 1\n" {
		t.Errorf("encodeConfig = %q, want %q", got, "# mine\nversion = 1\n")
	}
}
