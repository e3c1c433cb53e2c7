package databricks_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"nbscout/crawl"
	"nbscout/crawl/databricks"
	"nbscout/crawl/databricks/databrickstest"
	"nbscout/crawl/signin"
	"nbscout/notebook"
	"nbscout/store"
)

func TestSyncPreservesNotebookMetadata(t *testing.T) {
	m := newSyncFixture(t, databrickstest.Options{ID: "42"})
	ran := time.Date(2024, 3, 1, 9, 0, 0, 0, time.UTC)
	input := databrickstest.NewNotebook("/Repos/ann/etl/load.v2", "x = 1")
	input.Cells[0].Ran, input.Cells[0].Editor, input.Output = ran, "ann@example.com", []byte("a customer's row")
	m.AddEntry("/Repos/ann/etl", "REPO")
	m.AddEntry("/Repos/ann/etl/lib.py", "FILE")
	m.AddEntry("/Repos/ann/etl/data.csv", "FILE")
	m.AddEntry("/Repos/ann/etl/board", "SOMETHING_NEW")
	id := m.PutNotebook(input)
	m.target.Identity = m.URL + "#42"
	r := m.runSync()
	if r.FormatSummary() != "1 listed = 1 indexed + 0 unchanged + 0 excluded + 0 skipped; 1 code file passed over" {
		t.Errorf("summary = %q, want 1 notebook listed and indexed, and 1 code file", r.FormatSummary())
	}
	nb := m.readNotebook(input.Path)
	c := &nb.Cells[0]
	if nb.ID != id || nb.Name != "load.v2" || nb.Platform != notebook.Databricks || nb.Modified.IsZero() ||
		nb.BuildCellURL(c) != m.URL+"/#notebook/"+id+"/command/1001" || !c.Ran.Equal(ran) || c.Editor != "ann@example.com" {
		t.Errorf("notebook = %+v, want ID %s, Name load.v2, non-zero Modified, cell URL %s, Ran %v and Editor %s",
			nb, id, m.URL+"/#notebook/"+id+"/command/1001", ran, "ann@example.com")
	}

	m.MoveObject(input.Path, "/Shared/load")
	if r := m.runSync(); r.Moved != 1 || r.Gone != 0 {
		t.Errorf("after MoveObject: Moved = %d, Gone = %d; want 1 and 0", r.Moved, r.Gone)
	}
}

func TestNotebookURLIncludesWorkspaceID(t *testing.T) {
	m := newSyncFixture(t, databrickstest.Options{})
	id := m.PutNotebook(databrickstest.NewNotebook("/n", "x"))
	databrickstest.UseProfiles(t, m.FormatProfile("ws")+"workspace_id = 7\n")
	m.target.Source = must(databricks.New(t.Context(), must(signin.LoadDatabricksProfile("ws")), databricks.Options{}))
	m.mustSync(1)
	if got := m.readNotebook("/n").URL; got != m.URL+"/?w=7#notebook/"+id {
		t.Errorf("notebook URL = %q, want %q", got, m.URL+"/?w=7#notebook/"+id)
	}
}

func TestChangesAreDetectedWithoutTimestamps(t *testing.T) {
	m := newSyncFixture(t, databrickstest.Options{OmitTimestamps: true})
	m.addNotebooks(3, 0, "/p")
	m.mustSync(3)
	m.PutNotebook(databrickstest.NewNotebook("/p/n1", "edited"))
	if r := m.runSync(); r.Changed != 1 || r.Unchanged != 2 {
		t.Error(r.FormatSummary())
	}
}

func TestInvalidTokenIsSignInErrorNotDenial(t *testing.T) {
	for _, shape := range databrickstest.ListBadTokenReplies() {
		m := newSyncFixture(t, databrickstest.Options{BadToken: shape})
		m.addNotebooks(2, 0, "/p")
		m.target.Source = revokingSource{m.source, m.Workspace}
		for range 2 { // the token is revoked during the first sync, and before the second
			r := m.runSync()
			if !errors.Is(r.Err, crawl.ErrSignIn) || !strings.Contains(r.Err.Error(), "ws") ||
				len(must(m.openSnapshot().ReadState("ws")).Skipped) > 0 {
				t.Errorf("token rejection %+v: report = %+v, want ErrSignIn containing %q and no stored skips", shape, r, "ws")
			}
		}
	}
}

// revokingSource revokes the token on the first List call.
type revokingSource struct {
	crawl.Source
	workspace *databrickstest.Workspace
}

func (s revokingSource) List(ctx context.Context, folder string) ([]crawl.Entry, error) {
	s.workspace.SetTokenRevoked(true)
	return s.Source.List(ctx, folder)
}

func TestSyncReportsDeniedRequestsAndOversizeListing(t *testing.T) {
	m := newSyncFixture(t, databrickstest.Options{})
	m.addNotebooks(2, 0, "/a", "/b")
	m.InjectFault("Me", "", databrickstest.Denied, databrickstest.Always) // simulates a token scoped to the workspace API
	m.InjectFault("jobs/list", "", databrickstest.Denied, databrickstest.Always)
	m.InjectFault("export", "/", databrickstest.Denied, databrickstest.Always)
	m.InjectFault("export", "/a", databrickstest.Denied, databrickstest.Always)
	echo := databrickstest.Reply{
		Status: 403,
		Body:   `{"error_code":"PERMISSION_DENIED","message":"Token is expired: not for ` + databrickstest.Token + `"}`,
	}
	m.InjectFault("export", "/a/n0", echo, databrickstest.Always)
	first, second := m.runSync(), m.runSync()
	if !first.Incomplete || first.Indexed != 3 || second.Incomplete || len(second.Skips) != 1 ||
		strings.Contains(fmt.Sprint(first), databrickstest.Token) {
		t.Errorf("first report = %+v, want Incomplete, 3 indexed and no token\n"+
			"second report = %+v, want a complete sync with 1 skip", first, second)
	}

	kept := must(m.openSnapshot().ReadState("ws")).Warnings
	if len(first.Warnings) != 1 || len(second.Warnings) != 0 || len(kept) != 1 {
		t.Errorf("job listing denied: first warnings = %q, second = %q, stored = %q; want 1, 0 and 1 warnings",
			first.Warnings, second.Warnings, kept)
	}

	m.InjectFault("list", "/b", databrickstest.Reply{
		Status: 200, Body: `{"objects":[` + strings.Repeat("{},", 200_000) + `{}]}`,
	}, 1)
	if r := m.runSync(); r.Gone != 0 || !strings.Contains(fmt.Sprint(r.Unlisted), "too large") {
		t.Errorf("oversize listing: Gone = %d, Unlisted = %v; want 0 and ErrTooLarge", r.Gone, r.Unlisted)
	}
}

func TestMalformedListingIsNotTreatedAsEmpty(t *testing.T) {
	const echo = `"not for ` + databrickstest.Token + `"`
	for body, empty := range map[string]bool{
		`{}`: true, `{"objects":[]}`: true, `{"objects":null}`: true,
		``: false, `null`: false, `[]`: false, `{"error":` + echo + `}`: false,
		`{"error_code":"INTERNAL_ERROR","message":` + echo + `}`: false,
		`{"objects":[{"object_type":"DIRECTORY","path":"/b"}]}`:  false,
	} {
		m := newSyncFixture(t, databrickstest.Options{})
		m.addNotebooks(2, 0, "/a", "/b")
		m.mustSync(4)
		m.InjectFault("list", "/b", databrickstest.Reply{Status: 200, Body: body}, databrickstest.Always)
		r := m.runSync()
		if (r.Gone == 2) != empty || r.Incomplete == empty || strings.Contains(fmt.Sprint(r), databrickstest.Token) {
			t.Errorf("listing body %q: report = %+v, want no token, Incomplete = %v, and Gone = 2 only if complete", body, r,
				!empty)
		}
	}
}

func TestFolderNamedWorkspaceKeepsItsPath(t *testing.T) {
	for _, prefix := range []bool{false, true} {
		m := newSyncFixture(t, databrickstest.Options{WorkspacePrefix: prefix})
		m.addNotebooks(2, 0, "/Users/ann", "/Workspace", "/Workspace/Users/ann", "/Workspace/Workspace")
		m.mustSync(8)
		got := m.readNotebook("/Workspace/Users/ann/n1").Cells[1].Text
		if got != `print("/Workspace/Users/ann", 1)` || !maps.Equal(dumpIndex(m.dir), m.buildReferenceIndex()) {
			t.Errorf("WorkspacePrefix = %v: cell text = %q, want %q and an index equal to the reference", prefix,
				got, `print("/Workspace/Users/ann", 1)`)
		}
	}
}

func TestRejectedDBCFormatFallsBackToSource(t *testing.T) {
	m := newSyncFixture(t, databrickstest.Options{})
	m.addNotebooks(1, 0, "/p")
	m.InjectFault("export", "", databrickstest.Reply{
		Status: 400, Body: `{"error_code":"BAD_REQUEST","message":"Cannot serialize it."}`,
	}, 1)
	expectEqualValues(t, "exported", m.mustSync(1), "/p/n0", "/p/n0")
}

func TestEveryTransientFailureIsRetried(t *testing.T) {
	for _, shape := range databrickstest.ListTransientReplies() {
		m := newSyncFixture(t, databrickstest.Options{})
		m.addNotebooks(1, 0, "/p")
		for _, endpoint := range []string{"Me", "list", "export", "jobs/list"} {
			m.InjectFault(endpoint, "", shape, 2)
		}
		expectEqualValues(t, fmt.Sprint(shape), m.mustSync(1), "/p/n0", "/p/n0", "/p/n0")
	}
}

func TestFailuresAndInterruptionsConverge(t *testing.T) {
	for seed := range uint64(4) {
		opts := databrickstest.Options{SizeLimit: 6000}
		clean := newSyncFixture(t, opts)
		opts.Seed, opts.FailureRate = seed, []float64{0.1, 0.6}[seed%2] // at 0.6, some requests exhaust their retries
		m := newSyncFixture(t, opts)
		for i := range 12 {
			for _, w := range []*syncFixture{clean, m} {
				w.addNotebooks(1+i%5, 500, fmt.Sprintf("/u%d/f%d", i%3, i))
			}
		}
		want := clean.buildReferenceIndex()
		for address, text := range want {
			want[address] = strings.ReplaceAll(text, clean.URL, m.URL)
		}
		random := rand.New(rand.NewPCG(seed, 1))
		for run := 0; ; run++ {
			ctx, cancel := context.WithCancel(t.Context())
			target := m.target
			target.Source = &cancellingSource{Source: m.source, cancel: cancel, after: int32(random.IntN(6 + 4*run))}
			reports, _ := syncIntoDirectory(ctx, m.dir, target)
			cancel()
			if !reports[0].Incomplete {
				break
			}
			if run == 100 {
				t.Fatalf("seed %d: report after 100 retries = %+v, want Incomplete = false", seed, reports[0])
			}
		}
		if got := dumpIndex(m.dir); !maps.Equal(got, want) {
			t.Errorf("seed %d: a complete sync differs from the reference: %d notebooks, want %d", seed, len(got), len(want))
		}
	}
}

// cancellingSource cancels the sync when the List call count exceeds its after field.
type cancellingSource struct {
	*databricks.Source
	cancel func()
	after  int32
	lists  atomic.Int32
}

func (s *cancellingSource) List(ctx context.Context, folder string) ([]crawl.Entry, error) {
	if s.lists.Add(1) > s.after {
		s.cancel()
	}
	return s.Source.List(ctx, folder)
}

func TestPermissionsAreReadOnEverySync(t *testing.T) {
	m := newSyncFixture(t, databrickstest.Options{})
	m.target.Permissions = true
	shared, open := databrickstest.NewNotebook("/shared", "x"), databrickstest.NewNotebook("/open", "y")
	shared.Readers, open.Readers = []string{"data", "ann@x"}, []string{"users"}
	m.PutNotebook(shared)
	m.PutNotebook(open)
	m.PutNotebook(databrickstest.NewNotebook("/unknown", "z"))
	withheld := databrickstest.NewNotebook("/withheld", "w")
	withheld.Readers = []string{}
	m.PutNotebook(withheld)
	m.SetGroups(map[string][]string{"data": {"bo@x", "interns"}, "interns": {"cy@x"}, "ops": {"di@x", "app-7"}})
	r := m.runSync()
	state := must(m.openSnapshot().ReadState("ws"))
	if r.Incomplete || r.UnknownReaders != 2 || len(state.Readers) != 2 {
		t.Errorf("Incomplete = %v, UnknownReaders = %d, Readers = %v; want false, 2 and 2 entries", r.Incomplete,
			r.UnknownReaders, state.Readers)
	}
	expectEqualValues(t, "readers", state.Readers["/shared"], "ann@x", "data")
	expectEqualValues(t, "readers", state.Readers["/open"], store.Everyone, "users")
	expectEqualValues(t, "members", state.Groups["data"], "bo@x", "interns")
	expectEqualValues(t, "members", state.Groups["ops"], "di@x", "app-7")

	m.InjectFault("permissions", "", databrickstest.Unavailable, databrickstest.Always)
	if r := m.runSync(); !r.Incomplete || r.Unchanged != 4 || len(must(m.openSnapshot().ReadState("ws")).Readers) != 0 {
		t.Errorf("permissions endpoint unavailable: report = %+v, want Incomplete, 4 unchanged and no stored readers", r)
	}
}

func TestSyncStoresJobSteps(t *testing.T) {
	m := newSyncFixture(t, databrickstest.Options{})
	type object = map[string]any
	task := func(key string, notebook object) object { return object{"task_key": key, "notebook_task": notebook} }
	m.SetJobs(
		databrickstest.Job{ID: 1, Settings: object{"name": "jar only"}, Tasks: []any{object{"spark_jar_task": object{}}}},
		databrickstest.Job{ID: 2, Settings: object{"name": "git", "git_source": object{}}, Tasks: []any{
			task("a", object{"notebook_path": "etl/load"}),
			task("b", object{"notebook_path": "/Shared/x", "source": "WORKSPACE"}),
		}},
		databrickstest.Job{ID: 1<<53 + 1, Settings: object{"name": "long"}, Tasks: []any{
			task("c", object{
				"notebook_path": "/Workspace/Shared/y", "base_parameters": object{"child": "./z", "password": "hunter"},
			}),
			object{
				"task_key": "d", "disabled": true, "for_each_task": object{
					"task": task("inner", object{"notebook_path": "/Shared/{{input}}"}),
				},
			},
			object{"task_key": "e", "run_job_task": object{"job_id": 2}},
		}},
	)
	m.mustSync(0)
	m.InjectFault("jobs/list", "", databrickstest.Denied, databrickstest.Always)
	m.mustSync(0) // previously listed jobs are retained
	var got []string
	for _, job := range must(m.openSnapshot().ReadState("ws")).Jobs {
		got = append(got, fmt.Sprintf("%s %s %v", job.Name, strings.TrimPrefix(job.URL, m.URL), job.Steps))
	}
	expectEqualValues(t, "jobs", got,
		"git /jobs/2 [{a notebook-git-path etl/load false false []} {b notebook-path /Shared/x false false []}]",
		"long /jobs/9007199254740993 [{c notebook-path /Shared/y false false [./z]} {d notebook-path "+
			"/Shared/{{input}} true true []} {e pipeline-id 2 false false []}]")
}

func TestCleanPath(t *testing.T) {
	for input, want := range map[string]string{
		"/Workspace": "/", "/Workspace/Users/*": "/Users/*", "/Workspaces/x": "/Workspaces/x",
	} {
		if got := databricks.CleanPath(input); got != want {
			t.Errorf("CleanPath(%q) = %q, want %q", input, got, want)
		}
	}
}
