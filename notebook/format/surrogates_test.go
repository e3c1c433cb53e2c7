package format

import (
	"fmt"
	"strings"
	"testing"

	"nbscout/notebook"
)

func TestLoneSurrogatesStayDistinct(t *testing.T) {
	for source, expected := range map[string]string{
		`K\udcf6ln`:          "K<F6>ln",
		`K\uDCFCln`:          "K<FC>ln",
		`\udcf6\udcfc`:       "<F6><FC>",
		`\ud83d`:             "<ED><A0><BD>",
		`\ud83e\u0041`:       "<ED><A0><BE>A",
		`\ude00\ud83d`:       "<ED><B8><80><ED><A0><BD>",
		`\ud83d\ud83d\ude00`: "<ED><A0><BD>😀",
		`\ud83d\udcf6`:       "📶",
		`\\udcf6`:            `\udcf6`,
		`\\\udcf6`:           `\<F6>`,
		`\\ud83d\udcf6`:      `\ud83d<F6>`,
		`\u00f6\ufffd`:       "ö\uFFFD",
	} {
		files := encodeDocuments(source)
		for _, name := range []string{"/a.ipynb", "/a.zpln", "/a.zip"} {
			result := must(Read(name, strings.NewReader(files[name]), int64(len(files[name]))))
			actual := notebook.ReplaceUndecodedBytes(result.Notebooks[0].Cells[0].Text, func(value byte) string {
				return fmt.Sprintf("<%X>", value)
			})
			if actual != expected {
				t.Errorf("%s: cell text for source %s = %q, want %q", name, source, actual, expected)
			}
		}
	}
}

func TestArchiveEntryNamesQuoteInvalidBytes(t *testing.T) {
	const content = "# Databricks notebook source\nx = 1"
	archive := buildZip("K\xf6ln.py", content, "K\xfcln.py", content)
	result := must(Read("/a.zip", strings.NewReader(archive), int64(len(archive))))
	for i, expected := range []string{`/a.zip/K\xf6ln`, `/a.zip/K\xfcln`} {
		if actual := result.Notebooks[i].Path; actual != expected {
			t.Errorf("Notebooks[%d].Path = %q, want %q", i, actual, expected)
		}
	}
}

func TestArchiveCountsCodeFiles(t *testing.T) {
	archive := buildZip("a.py", "x = 1", "inner.zip", buildZip("b.sql", "select 1"), "README.md", "text")
	result := must(Read("/a.zip", strings.NewReader(archive), int64(len(archive))))
	if result.ArchivedCodeFiles != 2 {
		t.Errorf("ArchivedCodeFiles = %d, want 2", result.ArchivedCodeFiles)
	}
}
