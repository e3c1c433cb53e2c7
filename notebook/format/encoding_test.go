package format

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/klauspost/compress/zip"
)

// encodeDocuments returns file contents by file name, one for each text format, with one cell whose source is text.
func encodeDocuments(text string) map[string]string {
	files := map[string]string{
		"/a.py":    "# Databricks notebook source\n" + text,
		"/a.sql":   "-- %%\n" + text,
		"/a.ipynb": `{"cells":[{"source":"` + text + `"}]}`,
		"/a.zpln":  `{"paragraphs":[{"text":"` + text + `"}]}`,
	}
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	must(must(w.Create("a.ipynb")).Write([]byte(files["/a.ipynb"])))
	must(0, w.Close())
	files["/a.zip"] = archive.String()
	return files
}

func TestInvalidBytesStayDistinct(t *testing.T) {
	seen := map[string]bool{}
	for _, text := range []string{"K\xf6ln", "K\xfcln", "K\xf6\xf6ln", "K\x80ln", "K\xffln", "K\xc3ln"} {
		for name, file := range encodeDocuments(text) {
			nb := must(readText(name, file)).Notebooks[0]
			actual := nb.Cells[0].Text
			if !utf8.ValidString(actual) || !nb.HasUndecoded() || seen[name+actual] || restoreBytes(actual) != text {
				t.Errorf("%s: cell text = %q, want unique valid UTF-8 with escapes that restore to %q", name, actual, text)
			}
			seen[name+actual] = true
		}
	}
}

func TestEncodingDecodesOnlyInvalidUTF8(t *testing.T) {
	for _, tc := range []struct{ encoding, text, expected string }{
		{"windows-1252", "K\xf6ln \x80", "Köln €"},
		{"windows-1252", "Köln \uFFFD", "Köln \uFFFD"},
		{"shift_jis", "\x95\x5c", "表"}, // the trail byte is a backslash
		{"shift_jis", "a\xfd b", "a\U0010FEFD b"},
		{"utf-8", "K\xf6ln", "K\U0010FEF6ln"},
	} {
		for name, file := range encodeDocuments(tc.text) {
			result, err := must(ParseEncoding(tc.encoding)).Read(name, strings.NewReader(file), int64(len(file)))
			if err != nil || len(result.Notebooks) != 1 || result.Notebooks[0].Cells[0].Text != tc.expected {
				t.Errorf("Read(%s) with encoding %s: error = %v, result:\n%s\nwant one notebook with text %q", name, tc.encoding,
					err, formatResult(result), tc.expected)
			}
		}
	}
	for _, name := range []string{"klingon", "utf-16", "iso-2022-jp"} {
		if _, err := ParseEncoding(name); err == nil {
			t.Errorf("ParseEncoding(%q) error = nil, want non-nil", name)
		}
	}
}
