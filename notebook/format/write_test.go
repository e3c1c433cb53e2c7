package format

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"nbscout/notebook"
)

func writeAndRead(t *testing.T, nb *notebook.Notebook, format string) *notebook.Notebook {
	t.Helper()
	var b strings.Builder
	must(Write(&b, nb, format))
	name := "/back.ipynb"
	if format == "source" && nb.Lang == notebook.R {
		name = "/back.r"
	} else if format == "source" {
		name = "/back.py"
	}
	r, err := readText(name, b.String())
	if err != nil || len(r.Notebooks) != 1 {
		t.Fatalf("read %s output: error = %v, notebook count = %d; want nil and 1. Output:\n%s", format, err,
			len(r.Notebooks), &b)
	}
	return r.Notebooks[0]
}

func TestWrittenNotebooksRoundTrip(t *testing.T) {
	extractBody := func(c notebook.Cell) string {
		_, rest := notebook.SplitMagic(strings.TrimPrefix(c.Text, "%skip\n"))
		if prefixed, ok := strings.CutPrefix(rest, "\n-- %"); ok { // a Zeppelin interpreter prefix is written as a comment
			_, rest = notebook.SplitMagic("%" + prefixed)
		}
		return strings.TrimSpace(rest)
	}
	for _, file := range listCandidateFiles(t, samplesDirectory) {
		for _, nb := range must(ReadFile(file, "/x")).Notebooks {
			for _, format := range []string{"ipynb", "source"} {
				roundTripped := writeAndRead(t, nb, format)
				if !slices.EqualFunc(nb.Cells, roundTripped.Cells, func(a, b notebook.Cell) bool {
					sameLang := a.Lang == b.Lang || a.Lang == rawLang
					return sameLang && a.Title == b.Title && a.Disabled == b.Disabled && extractBody(a) == extractBody(b)
				}) {
					t.Errorf("%s: cells after a %s round trip = %+v, want %+v", file, format, roundTripped.Cells, nb.Cells)
				}
			}
		}
	}
}

func TestSourceWriterEscapesMarkers(t *testing.T) {
	nb := &notebook.Notebook{Lang: notebook.Python}
	for _, text := range []string{
		"# /// script\n# ///", "a\n# COMMAND ----------\nb", "# DBTITLE 1,x", "# MAGIC number\n\n x", "",
	} {
		nb.Cells = append(nb.Cells, notebook.Cell{Lang: notebook.Python, Text: text})
	}
	if roundTripped := writeAndRead(t, nb, "source"); !slices.Equal(roundTripped.Cells, nb.Cells) {
		t.Errorf("cells after round trip = %q, want %q", formatCells(roundTripped), formatCells(nb))
	}
}

func TestWriteListsOmittedContent(t *testing.T) {
	nb := readSample("jupyter/churn.ipynb")
	want := []string{"outputs", "embedded images", "run times", "the type of raw cells", "parameter tags"}
	if lost := must(Write(&strings.Builder{}, nb, "source")); !slices.Equal(lost, want) {
		t.Errorf("lost = %q, want %q", lost, want)
	}
	if _, err := Write(&strings.Builder{}, nb, "pdf"); err == nil {
		t.Error("Write error for format pdf = nil, want non-nil")
	}
}

func TestDBCRoundTripIsLossless(t *testing.T) {
	nb := readSample("databricks/orders.dbc")
	nb.Path = "/etl/orders"
	var b strings.Builder
	must(0, WriteDBC(&b, []*notebook.Notebook{nb}))
	if roundTripped := must(readText("", b.String())); !reflect.DeepEqual(roundTripped, newSingleResult(nb)) {
		t.Errorf("result after a DBC round trip:\n%s\nwant:\n%s", formatResult(roundTripped),
			formatResult(newSingleResult(nb)))
	}
}

func TestZeppelinPrefixesAreTranslatedOrKept(t *testing.T) {
	note := must(readText("/a.zpln", `{"paragraphs":[{"text":"%spark x"},{"text":"%livy2.pyspark y"},`+
		`{"text":"%jdbc(prod) z"},{"text":"%flink.conf a b"}]}`))
	want := []string{"scala: x", "python: %python\ny", "sql: %sql\n-- %jdbc(prod)\nz", "scala: %flink.conf a b"}
	if got := formatCells(writeAndRead(t, note.Notebooks[0], "source")); !slices.Equal(got, want) {
		t.Errorf("cells = %q, want %q", got, want)
	}
}
