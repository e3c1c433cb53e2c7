package tui

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nbscout/service"
	"nbscout/service/sources"
)

func TestNotebookScreenNavigatesHitsAndCells(t *testing.T) {
	long := "needle = 1\n" + strings.Repeat("pass\n", 60) + "needle = 2"
	d := newDriver(t, newNotebook("prod:/a", "%md A **needle**", "other", long, "last needle"))
	d.typeText("needle")
	d.pressKeys("enter")
	d.expectText("hit 1 of 3", "A needle")
	d.pressKeys("v")
	d.expectText("A **needle**")
	d.pressKeys("n")
	d.expectText("hit 2 of 3", "needle = 1")
	d.pressKeys("n")
	d.expectText("hit 2 of 3", "needle = 2", "3 python ↑")
	d.pressKeys("N")
	d.expectText("hit 2 of 3", "needle = 1")
	d.pressKeys("n", "n", "n")
	d.expectText("hit 1 of 3", "wrapped around")
	d.typeText("/other")
	d.pressKeys("enter")
	d.expectSelectedRow("prod:/a", 2)
	d.commitNotebooks(newNotebook("prod:/a", "new", "%md A **needle**", "other"))
	d.expectSelectedRow("prod:/a", 3)
	d.typeText(":9")
	d.pressKeys("enter")
	d.expectText("from 1 to 3")
}

func TestFirstRunAddsAndSyncsDirectory(t *testing.T) {
	directory := t.TempDir()
	d := newHomeDriver(t, newEmptyHome(t), Options{})
	addSource := func(directory string) {
		d.expectText("A folder or file", "The demo")
		d.pressKeys("enter")
		d.typeText(directory)
		d.pressKeys("enter")
	}
	addSource(filepath.Join(directory, "missing"))
	d.expectText("error: ")
	writeNotebook(t, directory, "first")
	addSource(directory)
	d.expectText("1 cell in 1 notebook", "1 notebook new or changed")
	d.typeText("needle")
	writeNotebook(t, directory, "second")
	d.pressKeys("ctrl+r")
	d.expectText("2 cells in 2 notebooks")
	if err := os.RemoveAll(directory); err != nil {
		t.Fatal(err)
	}
	d.pressKeys("ctrl+r")
	d.expectText("had problems", "2 cells in 2 notebooks")
	d.pressKeys("ctrl+r", "w")
	d.expectText("Last sync")
}

func TestFirstRunDemoDoesNotCreateHome(t *testing.T) {
	svc := newEmptyHome(t)
	d := newHomeDriver(t, svc, Options{})
	d.pressKeys("down", "enter")
	d.expectText("try one of these")
	d.pressKeys("enter", "enter")
	d.expectText("MERGE INTO")
	if _, err := os.Stat(svc.Directory()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("os.Stat(svc.Directory()) error = %v, want ErrNotExist", err)
	}
}

func TestSearchWorksDuringSync(t *testing.T) {
	d := newDriver(t, newSampleNotebooks()...)
	passwords := make(chan string, 1)
	d.sendMessage(callbackMsg(func() {
		d.app.sync.startSync(func(ctx context.Context, opts sources.SyncOptions) ([]sources.Report, error) {
			password, _ := opts.AskPassword(ctx, "https://zeppelin.example")
			passwords <- password
			opts.Progress(sources.Progress{Source: "prod", Found: 40, Done: 10})
			opts.Progress(sources.Progress{Source: "dev", Finished: true})
			<-ctx.Done()
			return nil, ctx.Err()
		})
	}))
	d.waitForText("Password for https://zeppelin.example")
	for _, name := range []string{"x", "y", "z"} {
		d.sendMessage(parseKey(name))
	}
	d.expectNoText("xyz")
	d.sendMessage(parseKey("enter"))
	got := <-passwords
	if got != "xyz" {
		t.Errorf("AskPassword returned %q, want xyz", got)
	}
	d.waitForText("finished")
	d.sendMessage(parseKey("売"))
	d.waitForText("1 cell in 1 notebook")
	d.expectText("10 of 40", "syncing…")
	d.sendMessage(parseKey("ctrl+r"))
	d.pressKeys("s")
	d.expectText("The sync was cancelled")
}

func TestEscPopsScreenWithSlowLoad(t *testing.T) {
	d := newDriver(t, newSampleNotebooks()...)
	d.pressKeys("enter")
	d.sendMessage(callbackMsg(func() {
		loadTask := &d.app.stack.top().(*notebookScreen).task
		d.app.loader.startLoad(loadTask, func(ctx context.Context, _ *service.Snapshot) (int, error) {
			<-ctx.Done()
			return 0, nil
		}, func(int) {})
	}))
	d.sendMessage(parseKey("down"))
	d.app.keys.queuedAt = d.app.keys.queuedAt.Add(-2 * d.app.loader.indicatorDelay)
	d.pressKeys("esc")
	d.expectText("Latest notebooks")
}

// writeNotebook writes directory/name.py, a notebook with one cell that contains "needle".
func writeNotebook(t *testing.T, directory, name string) {
	source := "# Databricks notebook source\nneedle('" + name + "')\n"
	if err := os.WriteFile(filepath.Join(directory, name+".py"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
}
