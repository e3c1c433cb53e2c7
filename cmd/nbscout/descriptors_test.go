package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"nbscout/crawl/zeppelin/zeppelintest"
)

// The source count exceeds the file descriptor limit, so the test fails if a file or connection stays open per source.
func TestCommandsWorkWithMoreSourcesThanDescriptors(t *testing.T) {
	const descriptorLimit, sourcesPerKind = 64, 70
	const code = "spark.table('orders')"
	sh := newShell(t)
	note := zeppelintest.Note{ID: "1", Path: "/a", Paragraphs: []string{code}}
	server := zeppelintest.Start(t, zeppelintest.Options{}, note)
	config := []byte("version = 1\n")
	for index := range sourcesPerKind {
		const source = "[[source]]\nname = '%s%d'\nkind = '%[1]s'\nlocation = '%[3]s'\n"
		config = fmt.Appendf(config, source, "local", index, sh.sourceDirectory)
		config = fmt.Appendf(config, source, "zeppelin", index, server.URL)
	}
	for path, content := range map[string][]byte{
		filepath.Join(sh.userDirectory, "home", "config.toml"): config,
		filepath.Join(sh.sourceDirectory, "a.py"):              []byte("# Databricks notebook source\n" + code),
	} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, command := range []string{"sync", "sync", "search -l orders", "status", "uses orders", "check"} {
		script := fmt.Sprintf("ulimit -n %d && nbscout %s", descriptorLimit, command)
		cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
		cmd.Env = sh.newCommand().Env
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("command %q returned error %v, want nil; output:\n%s", command, err, output)
		}
		if strings.HasPrefix(command, "search") && strings.Count(string(output), ":/a") != 2*sourcesPerKind {
			t.Errorf(`search output = %q, want %d occurrences of ":/a"`, output, 2*sourcesPerKind)
		}
	}
}
