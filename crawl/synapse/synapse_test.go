package synapse

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"nbscout/crawl"
	"nbscout/crawl/crawltest"
	"nbscout/crawl/signin"
	"nbscout/crawl/synapse/synapsetest"
)

type (
	fakeNotebook = synapsetest.Notebook
	options      = synapsetest.Options
)

func openSource(t testing.TB, server *synapsetest.Server, token string) *Source {
	t.Setenv(signin.SynapseTokenVariable, token)
	source, err := New(t.Context(), Config{Workspace: server.URL, Rate: 1e6, Backoff: time.Microsecond})
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func generateNotebooks(count int) (notebooks []fakeNotebook) {
	for i := range count {
		notebooks = append(notebooks, fakeNotebook{
			Name: fmt.Sprint("n", i), Folder: "etl", Cells: []string{fmt.Sprint("x = ", i)},
		})
	}
	return notebooks
}

func TestSyncReadsPagesFoldersURLsAndPipelines(t *testing.T) {
	for _, bare := range []bool{false, true} {
		server := synapsetest.Start(t, options{OmitCells: bare, Pipelines: map[string][]string{"nightly": {"n0"}}},
			append(generateNotebooks(4), fakeNotebook{
				Name: "Load 100%", Folder: "a/b", Cells: []string{"import os\nprint(1)", "%%sql\nselect 1"},
			})...)
		index := crawltest.NewIndex(t, openSource(t, server, synapsetest.Token))
		index.MustSync()
		index.ExpectPaths("/a/b/Load 100%", "/etl/n0", "/etl/n1", "/etl/n2", "/etl/n3")
		index.ExpectNoText("private output", synapsetest.Token)
		nb := index.ReadNotebook("/a/b/Load 100%")
		const link = "https://web.azuresynapse.net/en/authoring/analyze/notebooks/Load%20100%25?workspace=" +
			"%2Fsubscriptions%2Fs%2FresourceGroups%2Fg%2Fproviders%2FMicrosoft.Synapse%2Fworkspaces%2Fw"
		if nb.URL != link || nb.Cells[0].Text != "import os\nprint(1)" || nb.Cells[1].Lang != "sql" {
			t.Errorf("notebook = %+v, want URL %q, Cells[0].Text %q and Cells[1].Lang sql", nb, link, "import os\nprint(1)")
		}
		if jobs := index.ReadJobs(); len(jobs) != 1 || jobs[0].Name != "nightly" || jobs[0].Steps[0].Target != "n0" {
			t.Errorf("jobs = %+v, want nightly with target n0", jobs)
		}
	}
}

func TestUnchangedETagSkipsFetch(t *testing.T) {
	var fetches atomic.Int32
	server := synapsetest.Start(t, options{OmitCells: true, InjectStatus: func(r *http.Request) int {
		if strings.HasPrefix(r.URL.Path, "/notebooks/") {
			fetches.Add(1)
		}
		return 0
	}}, generateNotebooks(5)...)
	index := crawltest.NewIndex(t, openSource(t, server, synapsetest.Token))
	index.MustSync()
	fetches.Store(0)
	changed := generateNotebooks(4)
	changed[0].Cells, changed[1].Folder = []string{"edited"}, "moved"
	server.SetNotebooks(changed...)
	index.MustSync()
	index.ExpectPaths("/etl/n0", "/etl/n2", "/etl/n3", "/etl/n4 (gone)", "/moved/n1")
	if text := index.ReadNotebook("/etl/n0").Cells[0].Text; text != "edited" || fetches.Load() != 2 {
		t.Errorf("cell text = %q, fetch count = %d; want edited and 2", text, fetches.Load())
	}
}

func TestSyncFiltersByFolder(t *testing.T) {
	server := synapsetest.Start(t, options{}, append(generateNotebooks(1),
		fakeNotebook{Name: "other", Cells: []string{"x"}})...)
	index := crawltest.NewIndex(t, openSource(t, server, synapsetest.Token), "/etl")
	index.MustSync()
	index.ExpectPaths("/etl/n0")
}

func TestFailedPageLeavesIndexUnchanged(t *testing.T) {
	var failing atomic.Bool
	server := synapsetest.Start(t, options{InjectStatus: func(r *http.Request) int {
		if failing.Load() && r.URL.Query().Has("skip") {
			return http.StatusServiceUnavailable
		}
		return 0
	}}, generateNotebooks(3)...)
	index := crawltest.NewIndex(t, openSource(t, server, synapsetest.Token))
	index.MustSync()
	failing.Store(true)
	if r := index.Sync(); !r.Incomplete {
		t.Errorf("report = %+v, want Incomplete", r)
	}
	index.ExpectPaths("/etl/n0", "/etl/n1", "/etl/n2")
}

func TestListRejectsCrossOriginAndCyclicNextLinks(t *testing.T) {
	otherServer := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the cross-origin server received %s %s, want no request", r.Method, r.URL)
	}))
	defer otherServer.Close()
	for link, want := range map[string]string{
		otherServer.URL + "/notebooks": "cross-origin link", "/notebooks?api-version=2020-12-01": "does not terminate",
	} {
		server := synapsetest.Start(t, options{NextLink: link}, generateNotebooks(3)...)
		_, err := openSource(t, server, synapsetest.Token).List(t.Context(), "/")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("nextLink %q: List error = %v, want substring %q", link, err, want)
		}
	}
}

func TestConnectReportsRejectedCredentials(t *testing.T) {
	server := synapsetest.Start(t, options{InjectStatus: func(*http.Request) int { return http.StatusForbidden }})
	for token, want := range map[string]string{"stale": signin.SynapseTokenVariable, synapsetest.Token: "Artifact User"} {
		_, err := openSource(t, server, token).Connect(t.Context())
		if !errors.Is(err, crawl.ErrSignIn) || !strings.Contains(err.Error(), want) {
			t.Errorf("Connect error = %v, want ErrSignIn with substring %q", err, want)
		}
	}
}

func TestParseWorkspace(t *testing.T) {
	const endpoint = "https://w.dev.azuresynapse.net"
	for input, want := range map[string]string{
		"w": endpoint, "W.dev.azuresynapse.net/": endpoint, "": "", "https://web.azuresynapse.net/en/home": "",
		"https://web.azuresynapse.net/en/home?workspace=%2Fsubscriptions%2Fs%2Fproviders" +
			"%2FMicrosoft.Synapse%2Fworkspaces%2Fw": endpoint,
	} {
		if got, _ := ParseWorkspace(input); got != want {
			t.Errorf("ParseWorkspace(%q) = %q, want %q", input, got, want)
		}
	}
}
