package format

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zip"
)

// buildZip returns an uncompressed archive. entries alternates between file names and contents.
func buildZip(entries ...string) string {
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	for entry := range slices.Chunk(entries, 2) {
		must(must(z.CreateHeader(&zip.FileHeader{Name: entry[0]})).Write([]byte(entry[1])))
	}
	must(0, z.Close())
	return b.String()
}

func TestArchiveEntriesGetUniqueCleanPaths(t *testing.T) {
	const source, model = "# Databricks notebook source\nx", `{"version":"NotebookV1","origId":7,"commands":[]}`
	r := must(readText("/all.zip", buildZip(
		"etl/load.py", source, "etl/load.r", source, "etl/load.scala", model, "etl/load.sql", model,
		"../../out.py", source, `win\v1.2: x.py`, source, "__MACOSX/etl/._load.py", source,
		"broken.ipynb", "{", "old.dbc", buildZip("a/b.python", model), "n.ipynb", `{"cells":[]}`,
		"S.Notebook/notebook-content.py", "# Fabric notebook source\n",
		"S.Notebook/.platform", `{"metadata":{"displayName":"Shown"}}`,
	)))
	var paths []string
	for _, nb := range r.Notebooks {
		paths = append(paths, strings.TrimPrefix(nb.Path, "/all.zip"))
	}
	want := []string{
		"/etl/load", "/etl/load~r", "/etl/load~7", "/etl/load~2", "/out", "/win/v1.2: x",
		"/old.dbc/a/b", "/n.ipynb", "/S.Notebook/notebook-content",
	}
	if !slices.Equal(paths, want) || r.Notebooks[8].Name != "Shown" {
		t.Errorf("result:\n%s\nwant paths %q, and Name \"Shown\" at index 8", formatResult(r), want)
	}
	if len(r.Problems) != 1 || r.Problems[0].Path != "/all.zip/broken.ipynb" || r.Problems[0].Indexed {
		t.Errorf("Problems = %+v, want one unindexed problem for broken.ipynb", r.Problems)
	}
}

func TestInvalidDBCEntryIsReported(t *testing.T) {
	r := must(readText("/x.dbc", buildZip("a.python", "garbage")))
	if len(r.Problems) != 1 || r.Problems[0].Path != "/x.dbc/a" {
		t.Errorf("Problems = %+v, want one problem with Path /x.dbc/a", r.Problems)
	}
}

func TestCorruptEntryIsNotIndexed(t *testing.T) {
	archive := buildZip("a.ipynb", `{"cells":[{"source":"right"}]}`, "b.ipynb", `{"cells":[]}`)
	r := must(readText("/x.zip", strings.Replace(archive, "right", "wrong", 1)))
	if len(r.Notebooks) != 1 || len(r.Problems) != 1 || !strings.Contains(r.Problems[0].Reason, "checksum") {
		t.Errorf("notebook count = %d, Problems = %+v; want 1 and one checksum problem", len(r.Notebooks), r.Problems)
	}
}
