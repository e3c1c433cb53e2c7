package service

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"nbscout/notebook"
	"nbscout/service/sources"
	"nbscout/store"
	"nbscout/store/query"
)

func expectResolvedAddresses(t *testing.T, svc *Service, ref string, want ...string) {
	t.Helper()
	snap, err := svc.OpenSnapshot()
	requireNoError(t, err)
	defer snap.Close()
	infos, err := snap.Notebooks().ResolveInIndex(ref)
	var got []string
	for _, info := range infos {
		got = append(got, info.String())
	}
	if !slices.Equal(got, want) || (err == nil) != (want != nil) {
		t.Errorf("reference %q: addresses = %q, error = %v; want %q, non-nil error = %t", ref, got, err, want, want == nil)
	}
}

func TestResolveIndexedAcceptsAddressesSuffixesAndURLs(t *testing.T) {
	svc := newService(t)
	requireNoError(t, svc.sources.WithWriter(t.Context(), nil, func(w *store.Writer) error {
		for text, url := range map[string]string{
			"prod:/Shared/etl/load":      "https://one.example.com/?o=1#notebook/7",
			"dev:/Shared/etl/load":       "https://one.example.com/?o=2#notebook/7",
			"prod:/Shared/reload":        "https://one.example.com/?o=1#notebook/70",
			"prod:/Shared/reload~9":      "",
			"prod:/Shared/Q1: 100% done": "https://one.example.com/?o=1#notebook/8",
			"prod:/old/report":           "",
			"prod:/new/report":           "",
			"git:/src/setup.py":          "",
			"git:/all.dbc/a":             "",
			"git:/all.dbc/sub/b":         "",
		} {
			address, _ := notebook.ParseAddress(text)
			requireNoError(t, w.Put(&notebook.Notebook{Source: address.Source, Path: address.Path, URL: url}, store.Origin{}))
		}
		w.SetGone(notebook.Address{Source: "prod", Path: "/old/report"}, true)
		return w.FinishSync(t.Context())
	}))
	for want, refs := range map[string][]string{
		"prod:/Shared/etl/load": {
			"prod:load", "PROD:/Shared/etl/load", "prod:/Workspace/Shared/etl/load",
			"https://one.example.com/?o=1#notebook/7/command/3",
			"https://ONE.example.com/editor/notebooks/7?o=1#command/3",
			"https://one.example.com/?o=1#workspace/Shared/etl/load",
		},
		"prod:/Shared/reload": {
			"reload", "/Shared/reload", "/Workspace/Shared/reload", "https://one.example.com/#notebook/70",
		},
		"prod:/Shared/reload~9": {"reload~9"},
		"prod:/Shared/Q1: 100% done": {
			"Q1: 100% done", "https://one.example.com/#workspace/Shared/Q1:%20100%25%20done",
		},
		"prod:/new/report":  {"report"},
		"prod:/old/report":  {"old/report"},
		"git:/src/setup.py": {"setup", "setup.py", "git:/src/setup"},
	} {
		for _, ref := range refs {
			expectResolvedAddresses(t, svc, ref, want)
		}
	}
	expectResolvedAddresses(t, svc, "all.dbc", "git:/all.dbc/a", "git:/all.dbc/sub/b")
	for _, ref := range []string{
		"", "/", "load", "oad", "prod:/etl/load", "prod:", "etl",
		"https://one.example.com/#notebook/7", "https://two.example.com/#notebook/70", "https://one.example.com/",
	} {
		expectResolvedAddresses(t, svc, ref)
	}
}

func TestFileRejectsPathsOutsideSource(t *testing.T) {
	svc, dir := newService(t), t.TempDir()
	for _, name := range []string{"a.py", "b.py"} {
		requireNoError(t, os.WriteFile(filepath.Join(dir, name), []byte("# Databricks notebook source\nx"), 0o600))
	}
	mustAdd(t, svc, sources.AddRequest{Spec: filepath.Join(dir, "a.py")})
	escapingPath := "/../" + filepath.Base(dir) + "/b.py"
	for p, want := range map[string]bool{"/a.py": true, "/b.py": false, escapingPath: false} {
		if file, ok := svc.home.FindFile(notebook.Address{Source: "a", Path: p}); ok != want {
			t.Errorf("FindFile(%q) = %q, %v; want ok = %v", p, file, ok, want)
		}
	}
}

func TestSuggestQueriesReturnsQueriesWithHits(t *testing.T) {
	svc := newService(t)
	mustAdd(t, svc, sources.AddRequest{Spec: "demo:prod"})
	snap, err := svc.OpenSnapshot()
	requireNoError(t, err)
	defer snap.Close()
	for text, want := range map[string]string{
		"dropDupilcates":                   "dropduplicates",
		"sales.*ders":                      "glob:sales.*ders",
		"writes:sales.ord":                 "sales.ord",
		"merge lang:cobol | lang:ada into": "merge into",
	} {
		q, parseErr := query.Parse(text, time.Now())
		suggestions, err := snap.Search().SuggestQueries(t.Context(), q, time.Now())
		requireNoError(t, errors.Join(parseErr, err))
		if len(suggestions) == 0 || !strings.EqualFold(suggestions[0].Query, want) || suggestions[0].Cells == 0 {
			t.Errorf("SuggestQueries(%q) = %v, want %q first", text, suggestions, want)
		}
	}
}

func TestCompletePathReturnsCommonPrefix(t *testing.T) {
	userHome := t.TempDir()
	t.Setenv("HOME", userHome)
	for _, dir := range []string{"src/.git", "src/etl", "売上", "売値", "pipe", "pipelines"} {
		requireNoError(t, os.MkdirAll(filepath.Join(userHome, dir), 0o700))
	}
	for prefix, want := range map[string]string{
		"~/s": "~/src/", "~/src/": "~/src/etl/", "~/p": "~/pipe", "~/売": "~/売", "~/x": "~/x",
		userHome + "/pipel": userHome + "/pipelines/",
	} {
		if got := CompletePath(prefix); got != want {
			t.Errorf("CompletePath(%q) = %s, want %s", prefix, got, want)
		}
	}
}
