package tui

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCopyActionsSendSanitizedText(t *testing.T) {
	nb := newNotebook("prod:/a", "one\x1b[201~\ntwo")
	nb.URL = "https://example.com/#notebook/1"
	d := newDriver(t, nb)
	d.typeText("one")
	d.pressKeys("enter")
	for key, want := range map[string]string{"y": nb.URL, "Y": "one␛[201~\ntwo", "a": "prod:/a"} {
		d.pressKeys(key)
		got := fmt.Sprint(d.cmds[len(d.cmds)-1]())
		if got != want {
			t.Errorf("key %s copied %q, want %q", key, got, want)
		}
		d.expectText("to the clipboard")
	}
}

// installFakeTmux sets $TMUX and puts a script named tmux first on PATH. The script appends its arguments to the file
// "calls" in the returned directory, runs the shell command check, and if that succeeds writes stdin to "buffer".
func installFakeTmux(t *testing.T, check string) (directory string) {
	directory = t.TempDir()
	script := "#!/bin/sh\necho \"$*\" >>\"${0%/*}/calls\"\n" + check + " && cat >\"${0%/*}/buffer\"\n"
	if err := os.WriteFile(filepath.Join(directory, "tmux"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", directory+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("TMUX", filepath.Join(directory, "socket"))
	return directory
}

func readTextFile(t *testing.T, pathElements ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(pathElements...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestCopyInTmuxLoadsBuffer(t *testing.T) {
	largeCell := strings.Repeat("x = 1\n", maxOSC52Bytes/6) + "needle = 1"
	for _, tc := range []struct{ name, check, cell, wantBuffer, wantCalls string }{
		{"control characters", "true", "needle\x1b[2J\ntwo", "needle␛[2J\ntwo", "load-buffer -w -\n"},
		{"tmux without -w", `[ "$2" != -w ]`, "needle", "needle", "load-buffer -w -\nload-buffer -\n"},
		{"over the OSC 52 limit", "true", largeCell, largeCell, "load-buffer -w -\n"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			d := newDriver(t, newNotebook("prod:/a", tc.cell))
			directory := installFakeTmux(t, tc.check)
			d.pressKeys("enter", "Y")
			d.expectText("Sent the cell to the clipboard")
			buffer, calls := readTextFile(t, directory, "buffer"), readTextFile(t, directory, "calls")
			if buffer != tc.wantBuffer {
				t.Errorf("tmux buffer = %.40q (%d bytes), want %.40q", buffer, len(buffer), tc.wantBuffer)
			}
			if calls != tc.wantCalls {
				t.Errorf("tmux calls = %q, want %q", calls, tc.wantCalls)
			}
		})
	}
}

func TestCopyInTmuxReportsFailure(t *testing.T) {
	d := newDriver(t, newNotebook("prod:/a", "needle"))
	installFakeTmux(t, "false")
	d.pressKeys("enter", "a")
	d.expectText("error: tmux load-buffer failed", "prod:/a")
}

func TestCopyOutsideTmuxRejectsOversizedText(t *testing.T) {
	d := newDriver(t, newNotebook("prod:/a", strings.Repeat("x\n", maxOSC52Bytes)+"x"))
	d.pressKeys("enter", "Y")
	d.expectText(fmt.Sprintf("limit of %d", maxOSC52Bytes))
	if len(d.cmds) != 0 {
		t.Errorf("command count = %d, want 0 (no OSC 52 sequence)", len(d.cmds))
	}
}

func TestEditorGetsReadOnlyCopyThatIsRemoved(t *testing.T) {
	svc := newSampleHome(t)
	for name, exitStatus := range map[string]int{"editor succeeds": 0, "editor fails": 3} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			outputDirectory, tempDirectory := t.TempDir(), t.TempDir()
			editor := fmt.Sprintf("cp \"$1\" content\nls -l \"$1\" >listing\nexit %d\n", exitStatus)
			if err := os.WriteFile(filepath.Join(outputDirectory, "editor.sh"), []byte(editor), 0o600); err != nil {
				t.Fatal(err)
			}
			script := fmt.Sprintf(`cd %q; TMPDIR=%q EDITOR='sh editor.sh' "$0"`, outputDirectory, tempDirectory)
			s := runOnTerminal(t, svc, 80, 24, script)
			s.waitForText("9 cells in 4 notebooks")
			s.typeText("history\x0fe")
			s.waitUntil("the editor to exit", func() bool {
				return strings.Count(s.readOutput(), enterAlternateScreen) > 1
			})
			if exitStatus != 0 {
				s.waitForText("exit status 3; check $EDITOR")
			}
			s.typeText("\x11")
			s.waitForText(`ended with "prod:/Shared/etl/customers"`)

			content := readTextFile(t, outputDirectory, "content")
			if !strings.HasPrefix(content, "# Databricks notebook source") || !strings.Contains(content, "history") {
				t.Errorf(`editor file content = %q, want prefix "# Databricks notebook source" and substring "history"`, content)
			}
			listing := readTextFile(t, outputDirectory, "listing")
			if !strings.HasPrefix(listing, "-r--------") || !strings.Contains(listing, tempDirectory) {
				t.Errorf("ls -l output = %q, want mode 0400 and a path below %s", listing, tempDirectory)
			}
			entries, err := os.ReadDir(tempDirectory)
			if err != nil || len(entries) != 0 {
				t.Errorf("ReadDir($TMPDIR) = %v, %v; want no entries", entries, err)
			}
		})
	}
}
