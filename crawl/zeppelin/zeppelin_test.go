package zeppelin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"nbscout/crawl"
	"nbscout/crawl/crawltest"
	"nbscout/crawl/zeppelin/zeppelintest"
	"nbscout/notebook"
	"nbscout/store"
)

type (
	note    = zeppelintest.Note
	options = zeppelintest.Options
)

var versions = []string{"0.7.3", "0.8.2", "0.9.0", "0.12.0"}

func openSource(t testing.TB, url, user, password string) *Source {
	t.Setenv(UserVariable, "")
	source, err := New(Config{
		URL: url, User: user, Rate: 1e6, Backoff: time.Microsecond,
		Password: func(context.Context) (string, error) { return password, nil },
	})
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func generateNotes(count int) (notes []note) {
	for i := range count {
		notes = append(notes, note{
			ID: fmt.Sprint("N", i), Path: fmt.Sprint("/etl/n", i), Paragraphs: []string{fmt.Sprint("val x = ", i)},
		})
	}
	return notes
}

func TestSyncSupportsEachVersionAndAuthMethod(t *testing.T) {
	logins := map[string]options{
		"open": {}, "shiro": {Shiro: true}, "basic": {Basic: true, Prefix: "/zeppelin"},
		"both": {Basic: true, Shiro: true, Prefix: "/zeppelin"},
	}
	for _, version := range versions {
		for name, opts := range logins {
			t.Run(version+" "+name, func(t *testing.T) {
				opts.Version, opts.Password = version, "p&ss wörd"
				if name != "open" {
					opts.User = "ann"
				}
				server := zeppelintest.Start(t, opts,
					note{ID: "2A", Path: "/etl/load", Paragraphs: []string{"%md\n# Load", "%livy2.pyspark\nprint(1)"}},
					note{ID: "2B", Path: "/~Trash/old", Paragraphs: []string{"x"}})
				index := crawltest.NewIndex(t, openSource(t, server.URL, opts.User, opts.Password))
				index.MustSync()
				index.ExpectPaths("/etl/load")
				nb := index.ReadNotebook("/etl/load")
				cell := &nb.Cells[1]
				if want := server.URL + "/#/notebook/2A?paragraph=paragraph_1700000000000_2"; nb.BuildCellURL(cell) != want {
					t.Errorf("BuildCellURL = %s, want %s", nb.BuildCellURL(cell), want)
				}
				if nb.Name != "load" || nb.Cells[0].Lang != notebook.Markdown || cell.Lang != notebook.Python ||
					cell.Editor != "ann" || nb.Modified.Year() != 2024 {
					t.Errorf("notebook = %+v, want Name load, a Markdown cell, a Python cell with Editor ann, and Modified in 2024",
						nb)
				}
				index.ExpectNoText("private output", opts.Password)
			})
		}
	}
}

func TestSyncDetectsEditsMovesAndDeletions(t *testing.T) {
	notes := generateNotes(4)
	server := zeppelintest.Start(t, options{}, notes...)
	index := crawltest.NewIndex(t, openSource(t, server.URL, "", ""))
	index.MustSync()
	if r := index.MustSync(); r.Unchanged != 4 {
		t.Errorf("second sync: report = %+v, want 4 unchanged", r)
	}
	notes = generateNotes(4)
	notes[0].Paragraphs, notes[1].Path, notes[2].Path = []string{"edited"}, "/moved", "/~Trash/etl/n2"
	server.SetNotes(notes...)
	index.MustSync()
	index.ExpectPaths("/etl/n0", "/etl/n2 (gone)", "/etl/n3", "/moved")
	if text := index.ReadNotebook("/etl/n0").Cells[0].Text; text != "edited" {
		t.Errorf("cell text = %q, want %q", text, "edited")
	}
}

func TestNotesWithDuplicatePathsAreIndexed(t *testing.T) {
	server := zeppelintest.Start(t, options{Version: "0.8.2"},
		note{ID: "A", Path: "/Untitled", Paragraphs: []string{"one"}},
		note{ID: "B", Path: "/Untitled", Paragraphs: []string{"two"}})
	index := crawltest.NewIndex(t, openSource(t, server.URL, "", ""))
	index.MustSync()
	index.ExpectPaths("/Untitled", "/Untitled~B")
}

func TestEmptyOrUnreachableServerKeepsIndexedNotes(t *testing.T) {
	server := zeppelintest.Start(t, options{}, generateNotes(2)...)
	index := crawltest.NewIndex(t, openSource(t, server.URL, "", ""))
	index.MustSync()

	server.SetNotes()
	if r := index.Sync(); !r.Incomplete {
		t.Errorf("empty server: report = %+v, want Incomplete", r)
	}
	index.ExpectPaths("/etl/n0", "/etl/n1")

	server.Close()
	if r := index.Sync(); r.Err == nil && !r.Incomplete {
		t.Errorf("stopped server: report = %+v, want Err or Incomplete", r)
	}
	index.ExpectPaths("/etl/n0", "/etl/n1")
}

// A rebuilt cluster assigns new IDs, and users reuse note names.
func TestReusedPathKeepsPreviousNoteAsGone(t *testing.T) {
	server := zeppelintest.Start(t, options{}, note{ID: "A", Path: "/Untitled", Paragraphs: []string{"the last copy"}})
	index := crawltest.NewIndex(t, openSource(t, server.URL, "", ""))
	index.MustSync()
	server.SetNotes(note{ID: "B", Path: "/Untitled", Paragraphs: []string{"new"}})
	index.MustSync()
	index.ExpectPaths("/Untitled", "/Untitled~A (gone)")
}

func TestSyncSkipsFailedNotesAndContinues(t *testing.T) {
	notes := generateNotes(4)
	notes[1].Status, notes[2].Status = http.StatusForbidden, http.StatusInternalServerError
	notes[3].JSON = []byte(`"text"`)
	index := crawltest.NewIndex(t, openSource(t, zeppelintest.Start(t, options{}, notes...).URL, "", ""))
	if r := index.Sync(); r.Err != nil || !r.Incomplete || r.Skipped != 3 {
		t.Errorf("report = %+v, want Incomplete with 3 skipped", r)
	}
	index.ExpectPaths("/etl/n0")
}

func TestExpiredSessionLogsInOnce(t *testing.T) {
	server := zeppelintest.Start(t, options{Shiro: true, User: "ann", Password: "pw"}, generateNotes(20)...)
	index := crawltest.NewIndex(t, openSource(t, server.URL, "ann", "pw"))
	index.MustSync()
	server.ExpireSession()
	index.MustSync()
	if server.LoginCount() != 2 {
		t.Errorf("login count = %d, want 2", server.LoginCount())
	}
}

func TestWrongPasswordIsTriedOnce(t *testing.T) {
	server := zeppelintest.Start(t, options{Shiro: true, User: "ann", Password: "right"}, generateNotes(3)...)
	index := crawltest.NewIndex(t, openSource(t, server.URL, "ann", "wrong-one"))
	index.Sync()
	err := index.Sync().Err
	if !errors.Is(err, crawl.ErrSignIn) || strings.Contains(err.Error(), "wrong-one") || server.LoginCount() != 1 {
		t.Errorf("login count = %d, error = %v; want 1 and ErrSignIn without the password", server.LoginCount(), err)
	}
}

func TestConnectErrorNamesMissingUserOrAPI(t *testing.T) {
	server := zeppelintest.Start(t, options{Shiro: true, Prefix: "/zeppelin"})
	for url, want := range map[string]string{
		server.URL: "--user", strings.TrimSuffix(server.URL, "/zeppelin"): "no Zeppelin API",
	} {
		if _, err := openSource(t, url, "", "").Connect(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("URL %s: Connect error = %v, want substring %q", url, err, want)
		}
	}
}

func TestReadersCombinesAllRoles(t *testing.T) {
	for _, version := range []string{"0.7.3", "0.12.0"} {
		source := openSource(t, zeppelintest.Start(t, options{Version: version}, note{ID: "A"},
			note{ID: "B", Readers: []string{"bob"}}).URL, "", "")
		for id, want := range map[string][]string{"A": {"admin", store.Everyone}, "B": {"admin", "bob"}} {
			if got, err := source.ListReaders(t.Context(), crawl.Entry{ID: id}); !slices.Equal(got, want) {
				t.Errorf("version %s: ListReaders(%q) = %q, error = %v; want %q", version, id, got, err, want)
			}
		}
	}
}

func TestParseURL(t *testing.T) {
	for input, want := range map[string]string{
		"http://localhost:8080/#/notebook/2A?paragraph=p": "http://localhost:8080",
		"http://localhost:8080/classic/#/":                "http://localhost:8080",
		"http://localhost/gateway/zeppelin/api/":          "http://localhost/gateway/zeppelin",
		"c.azurehdinsight.net":                            "https://c.azurehdinsight.net/zeppelin",
		"https://ann:pw@localhost":                        "",
	} {
		if got, _ := ParseURL(input); got != want {
			t.Errorf("ParseURL(%q) = %q, want %q", input, got, want)
		}
	}
}
