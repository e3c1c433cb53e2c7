package local

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

type repo struct {
	*testing.T
	dir  string
	year int // the year of the next commit's date
}

func newRepo(t *testing.T, dir string, args ...string) *repo {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	t.Setenv("HOME", t.TempDir())
	requireNoError(t, os.MkdirAll(dir, 0o700))
	r := &repo{T: t, dir: dir, year: 2001}
	r.runGit(append([]string{"init", "-b", "main"}, args...)...)
	return r
}

func (r *repo) runGit(args ...string) string {
	r.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...)
	cmd.Dir = r.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), fmt.Sprintf("GIT_COMMITTER_DATE=%d-06-01T00:00:00Z", r.year)}
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("git %s returned error %v; output:\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// commitFiles writes files, each given as NAME=CELL, and commits them with a date in year.
func (r *repo) commitFiles(year int, files ...string) {
	r.Helper()
	for _, file := range files {
		name, cell, _ := strings.Cut(file, "=")
		writeNotebook(r, r.dir, name, cell)
	}
	r.year = year
	r.runGit("add", "-A")
	r.runGit("add", "--renormalize", ".") // all mtimes are equal, so force Git to rehash the files
	r.runGit("commit", "--allow-empty", "-m", "change")
}

func expectYears(t *testing.T, location string, want map[string]int) {
	t.Helper()
	notebooks, _ := readAll(t, location)
	for p, year := range want {
		if nb := notebooks[p]; nb == nil {
			t.Errorf("notebook %s was not found, want one with Modified in %d", p, year)
		} else if nb.Modified.Year() != year {
			t.Errorf("notebook %s: Modified.Year() = %d, want %d", p, nb.Modified.Year(), year)
		}
	}
}

func TestModifiedIsLastCommitTime(t *testing.T) {
	for _, hash := range []string{"sha1", "sha256"} {
		r := newRepo(t, filepath.Join(t.TempDir(), "repo"), "--object-format="+hash)
		r.commitFiles(2001, "old.py=1", "etl/twice.py=1", "etl/[odd] \"näme\"\t.py=1", "edited.py=1", "crlf.py=1",
			"reverted.py=1")
		r.commitFiles(2002, "etl/twice.py=2", "reverted.py=2")
		r.commitFiles(2003, "reverted.py=1")
		writeNotebook(t, r.dir, "edited.py", "2")
		writeNotebook(t, r.dir, "untracked.py", "1")
		requireNoError(t, os.WriteFile(filepath.Join(r.dir, "crlf.py"), []byte("# Databricks notebook source\r\n1\r\n"),
			0o600))
		t.Setenv("GIT_DIR", "/nowhere") // simulates the environment of a Git hook

		expectYears(t, r.dir, map[string]int{
			"/old.py": 2001, "/etl/twice.py": 2002, "/reverted.py": 2003, "/crlf.py": 2001, "/edited.py": 2021,
			"/untracked.py": 2021,
		})
		expectYears(t, filepath.Dir(r.dir), map[string]int{"/repo/etl/twice.py": 2002})
		expectYears(t, filepath.Join(r.dir, "etl"), map[string]int{"/twice.py": 2002, "/[odd] \"näme\"\t.py": 2001})
		expectYears(t, filepath.Join(r.dir, "etl/twice.py"), map[string]int{"/twice.py": 2002})
	}
}

func TestModifiedFollowsMergeCommits(t *testing.T) {
	r := newRepo(t, t.TempDir())
	r.commitFiles(2001, "side.py=1", "both.py=1", "kept.py=1")
	r.runGit("checkout", "-b", "side")
	r.commitFiles(2003, "side.py=2", "both.py=side", "kept.py=discarded")
	r.runGit("checkout", "main")
	r.commitFiles(2002, "both.py=main", "kept.py=2")
	r.runGit("merge", "--no-commit", "-X", "ours", "side")
	r.commitFiles(2004, "both.py=resolved")
	expectYears(t, r.dir, map[string]int{"/side.py": 2003, "/kept.py": 2002, "/both.py": 2004})
}

func TestCommittingChangesTheVersion(t *testing.T) {
	r := newRepo(t, t.TempDir())
	writeNotebook(t, r.dir, "a.py", "1")
	expectYears(t, r.dir, map[string]int{"/a.py": 2021}) // HEAD does not exist before the first commit
	before := listItems(t, New(r.dir), "/")["/a.py"].Version
	r.commitFiles(2001)
	if listItems(t, New(r.dir), "/")["/a.py"].Version == before {
		t.Errorf("Version after the commit = %q, want a different value than before it", before)
	}
}

func TestGitConfigProgramsAreNotExecuted(t *testing.T) {
	r := newRepo(t, t.TempDir())
	r.commitFiles(2001, "etl/a.py=1")
	oldTree := r.runGit("rev-parse", "HEAD:etl")
	r.commitFiles(2002, "etl/b.py=1")

	program := filepath.Join(t.TempDir(), "program")
	requireNoError(t, os.WriteFile(program, []byte("#!/bin/sh\necho \"$@\" >> \"$0.ran\"\nexit 1\n"), 0o700))
	requireNoError(t, os.WriteFile(filepath.Join(r.dir, ".gitattributes"), []byte("* filter=x diff=x\n"), 0o600))
	for _, key := range []string{
		"core.fsmonitor", "core.pager", "pager.log", "filter.x.clean", "diff.x.textconv", "diff.external",
		"gpg.program", "remote.origin.uploadpack",
	} {
		r.runGit("config", key, program)
	}
	for key, value := range map[string]string{
		"log.showSignature": "true", "log.showRoot": "false", "log.follow": "true", "color.ui": "always",
		"i18n.logOutputEncoding": "UTF-16",
		"remote.origin.url":      r.dir, "remote.origin.promisor": "true", "protocol.allow": "always",
	} {
		r.runGit("config", key, value)
	}
	expectYears(t, r.dir, map[string]int{"/etl/a.py": 2001, "/etl/b.py": 2002})

	// A partial clone would now fetch the missing tree.
	requireNoError(t, os.Remove(filepath.Join(r.dir, ".git/objects", oldTree[:2], oldTree[2:])))
	expectYears(t, r.dir, map[string]int{"/etl/a.py": 2021})
	if arguments, err := os.ReadFile(program + ".ran"); err == nil {
		t.Errorf("the program in .git/config was executed with arguments %q, want no execution", arguments)
	}
}
