package format

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"nbscout/notebook"
)

var update = flag.Bool("update", false, "rewrite the golden file")

const samplesDirectory = "../../testdata/notebooks"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func listCandidateFiles(tb testing.TB, root string) (files []string) {
	tb.Helper()
	err := filepath.WalkDir(root, func(file string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() && IsCandidate(file) {
			files = append(files, file)
		}
		return err
	})
	if err != nil {
		tb.Fatal(err)
	}
	return files
}

func readText(name, text string) (Result, error) {
	return Read(name, strings.NewReader(text), int64(len(text)))
}

func readSample(name string) *notebook.Notebook {
	return must(ReadFile(filepath.Join(samplesDirectory, name), "/"+name)).Notebooks[0]
}

// formatCells returns each cell of nb as "lang: text".
func formatCells(nb *notebook.Notebook) (cells []string) {
	for _, c := range nb.Cells {
		cells = append(cells, c.Lang+": "+c.Text)
	}
	return cells
}

func formatResult(r Result) string {
	var b strings.Builder
	for _, nb := range r.Notebooks {
		fmt.Fprintf(&b, "== %s: %s %s %s name=%q folder=%q id=%q params=%v\n",
			nb.Path, nb.Platform, nb.Format, nb.Lang, nb.Name, nb.Folder, nb.ID, nb.Params)
		for _, c := range nb.Cells {
			fmt.Fprintf(&b, "%s %q", c.Lang, c.Text)
			for name, value := range reflect.ValueOf(c).Fields() {
				if t, ok := value.Interface().(time.Time); ok && !t.IsZero() {
					fmt.Fprintf(&b, " Ran=%s", t.Format(time.RFC3339Nano))
				} else if !value.IsZero() && name.Name != "Lang" && name.Name != "Text" {
					fmt.Fprintf(&b, " %s=%v", name.Name, value)
				}
			}
			b.WriteByte('\n')
		}
	}
	for _, job := range r.Jobs {
		fmt.Fprintf(&b, "== %s: %s pipeline name=%q\n", job.Path, job.Platform, job.Name)
		for _, step := range job.Steps {
			fmt.Fprintf(&b, "%s\n", must(json.Marshal(step)))
		}
	}
	for _, p := range r.Problems {
		fmt.Fprintf(&b, "problem: %+v\n", p)
	}
	return b.String()
}

func TestSamplesMatchGoldenFile(t *testing.T) {
	var got string
	for _, file := range listCandidateFiles(t, samplesDirectory) {
		got += formatResult(must(ReadFile(file, strings.TrimPrefix(file, samplesDirectory))))
	}
	const golden = "testdata/samples.golden"
	if *update {
		if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want := string(must(os.ReadFile(golden))); got != want {
		t.Errorf("output:\n%s\nwant the content of %s; run with -update and inspect git diff", got, golden)
	}
	if strings.Contains(got, "PRIVATE") {
		t.Errorf("formatted result = %q, expected no occurrence of %q", got, "PRIVATE")
	}
}

func TestDatabricksFormatsYieldEqualCells(t *testing.T) {
	want := formatCells(readSample("databricks/orders.py"))
	for _, name := range []string{"orders.dbc", "orders.html", "orders-2016.html", "orders.ipynb"} {
		got := formatCells(readSample("databricks/" + name))
		if name == "orders.ipynb" {
			got[0] = strings.Replace(got[0], ": ", ": %md\n", 1)
		}
		if !slices.Equal(got, want) {
			t.Errorf("cells of %s = %q, want %q as in orders.py", name, got, want)
		}
	}
}

func TestReadIgnoresBOMLineEndingsAndExtensionCase(t *testing.T) {
	newUTF16Encoder := func(order unicode.Endianness) func(string) string {
		return func(s string) string { return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)) }
	}
	changes := map[string]func(string) string{
		"BOM":              func(s string) string { return "\uFEFF" + s },
		"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":               func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"UTF-16LE":         newUTF16Encoder(unicode.LittleEndian),
		"UTF-16BE":         newUTF16Encoder(unicode.BigEndian),
		"no final newline": func(s string) string { return strings.TrimRight(s, "\n") },
		"blank lines":      func(s string) string { return "\n\n" + s + "\n\n" },
	}
	for _, file := range listCandidateFiles(t, samplesDirectory) {
		ext := filepath.Ext(file)
		if ext == ".dbc" {
			continue
		}
		text := string(must(os.ReadFile(file)))
		want := formatResult(must(readText(file, text)))
		for name, change := range changes {
			if got, err := readText(file, change(text)); err != nil || formatResult(got) != want {
				t.Errorf("readText(%s) with %s: error = %v, result:\n%s\nwant:\n%s", file, name, err, formatResult(got), want)
			}
		}
		upper := strings.TrimSuffix(file, ext) + strings.ToUpper(ext)
		got := formatResult(must(readText(upper, text)))
		if !IsCandidate(upper) || strings.Replace(got, upper, file, 1) != want {
			t.Errorf("result for %s =\n%s\nwant\n%s", upper, got, want)
		}
	}
}

func TestReadHandlesEdgeCases(t *testing.T) {
	const header, next = "# Databricks notebook source\n", "\n# COMMAND ----------\n"
	ipynb := func(cells string) string { return `{"cells":[` + cells + `],"nbformat":4}` }
	for _, tc := range []struct {
		name, text string
		want       []string
	}{
		{"header only.py", header, []string{"python: "}},
		{"conflict.py", "<<<<<<< HEAD\n" + header + "x", []string{"python: x"}},
		{"unprefixed magic.py", header + "%sql\n# MAGIC select 1", []string{"sql: %sql\nselect 1"}},
		{"quoted separator.py", header + `s = "# COMMAND ----------"`,
			[]string{`python: s = "# COMMAND ----------"`}},
		{"indented.py", header + "\n \n  x  \n\t\n" + next + "# MAGICAL",
			[]string{"python:   x  ", "python: # MAGICAL"}},
		{
			"whole tokens.py",
			header + strings.Join([]string{
				"%r x", "%run x", "%md-sandbox x", "%SQL x", "%conda x", "%ruff x", "# c\n%sql x",
			}, next),
			[]string{
				"r: %r x", "run: %run x", "markdown: %md-sandbox x", "sql: %SQL x", "pip: %conda x",
				"python: %ruff x", "python: # c\n%sql x",
			},
		},
		{"prefix overrides extension.py", "-- Databricks notebook source\nx", []string{"sql: x"}},
		{"licence.ipynb", "/** licence */\n" + ipynb(`{"source":"x"}`), []string{"python: x"}},
		{"NaN.ipynb", ipynb(`{"outputs":[{"data":[NaN,-Infinity]}],"source":"x"}`), []string{"python: x"}},
		{"wrong types.ipynb", `{"metadata":{"kernelspec":"x"},` +
			`"cells":[{"metadata":{"tags":"a"}},{"cell_type":"future","source":[1,"x"]}]}`, []string{"python: ", "raw: x"}},
		{"sandbox.ipynb", ipynb(`{"cell_type":"markdown","source":["-sandbox\n","x"]}`),
			[]string{"markdown: %md-sandbox\nx"}},
		{"version 2.ipynb", `{"worksheets":[{"cells":[{"input":["a","","b"]}]}],"nbformat":2}`,
			[]string{"python: a\n\nb"}},
		{"papermill.ipynb", `{"metadata":{"parameters":[NaN,Infinity,-Infinity]},"cells":[{"source":"NaN"}]}`,
			[]string{"python: NaN"}},
		{"lone surrogate.ipynb", ipynb(`{"source":"a\ud83db"}`),
			[]string{"python: a\U0010feed\U0010fea0\U0010febdb"}},
		{"no cells.ipynb", ipynb(""), nil},
		{"sql default.ipynb", `{"cells":[{"source":"x"}],"metadata":{"` + databricksNotebookKey +
			`":{"language":"sql"},"language_info":{"name":"python"}}}`, []string{"sql: x"}},
		{"sage.ipynb", `{"cells":[{"source":"x"}],` +
			`"metadata":{"kernelspec":{"language":"sage"},"language_info":{"name":"python"}}}`, []string{"sage: x"}},
		{"wrapper kernel.ipynb", `{"cells":[{"source":"x"}],` +
			`"metadata":{"kernelspec":{"language":"python"},"language_info":{"name":"scala"}}}`, []string{"scala: x"}},
		{"unpacked.python", `{"version":"NotebookV1","language":"python","commands":[{"command":"x"}]}`,
			[]string{"python: x"}},
		{"colon magics.Rmd", "```{rust}\n// :help\n```\n```{python}\n# :param x\n```",
			[]string{"rust: :help", "python: # :param x"}},
		{"site.zpln", `{"paragraphs":[{"text":"%warehouse x","config":{"editorMode":"ace/mode/sql"}},` +
			`{"text":"%own.x y"},{"text":"%sparkMahout z"},{"text":"ls","config":{"editorMode":"ace/mode/sh"}}]}`,
			[]string{"sql: %warehouse x", "own: %own.x y", "scala: %sparkMahout z", "shell: ls"}},
		{"TemplateForWorkspace.json", `{"resources":[{"name":"[concat(parameters('w'), '/n')]",` +
			`"properties":{"cells":[{"source":"x"}]}}]}`, []string{"python: x"}},
		{"quoted markdown.py", "#%% [md]\n'''\n# Title\n'''", []string{"markdown: # Title"}},
		{"percent.scala", "// %%\nval x = 1", []string{"scala: val x = 1"}},
		{"regions.Rmd", "a\n\n\nb\n<!-- #raw -->\n```{r}\n<!-- #endraw -->",
			[]string{"markdown: a", "markdown: b", "raw: ```{r}"}},
		{"empty.Rmd", "", nil},
	} {
		r, err := readText("/"+tc.name, tc.text)
		if err != nil || len(r.Notebooks) != 1 || !slices.Equal(formatCells(r.Notebooks[0]), tc.want) {
			t.Errorf("readText(%s): error = %v, result:\n%s\nwant cells %q", tc.name, err, formatResult(r), tc.want)
		}
	}
}

func TestRMarkdownAuthorSetsEditor(t *testing.T) {
	for author, want := range map[string]string{
		" Ann": "Ann", " [Ann, Bo]": "Ann, Bo", "\n- name: Ann\n  email: a@b\n- Bo": "Ann, Bo", "": "",
	} {
		nb := must(readText("/a.Rmd", "---\nauthor:"+author+"\n---\nText")).Notebooks[0]
		if got := nb.Cells[1].Editor; got != want {
			t.Errorf("Editor for author %q = %q, want %q", author, got, want)
		}
	}
}

func TestBase64PayloadsAreReplacedByHashes(t *testing.T) {
	long, wrapped := strings.Repeat("A", minPayloadBytes), strings.Repeat(strings.Repeat("B", 76)+"\n", 4)+"BB=="
	for _, tc := range []struct{ lang, payload, tail string }{
		{notebook.Markdown, long, ")"}, {notebook.Markdown, wrapped, `"/>`}, {notebook.Markdown, long, "\nIt's prose"},
	} {
		got := normalizeCellText([]byte("base64,"+tc.payload+tc.tail), tc.lang)
		if !strings.HasPrefix(got, elidedMarker) || got[len(elidedMarker)+8:] != tc.tail {
			t.Errorf("normalizeCellText = %q, want elidedMarker, a hash and the suffix %q", got, tc.tail)
		}
	}
	for text, lang := range map[string]string{"base64," + long[1:]: notebook.Markdown, "base64," + long: notebook.Python} {
		if got := normalizeCellText([]byte(text), lang); got != text {
			t.Errorf("normalized %s text = %q, want it unchanged", lang, got)
		}
	}
	imageA, imageB := []byte("base64,"+long+"A"), []byte("base64,"+long+"B")
	if textA := normalizeCellText(imageA, notebook.Markdown); textA == normalizeCellText(imageB, notebook.Markdown) {
		t.Errorf("normalizeCellText = %q for both imageA and imageB, expected different hashes", textA)
	}
}

func TestNonNotebookFilesAreSkipped(t *testing.T) {
	for name, text := range map[string]string{
		"/plain.py": "s = '''\n# %%\n# COMMAND ----------\n'''\n# %%time\n", "/empty.sql": "", "/block.r": "{\n x \n}",
		"/schema.json": `{"properties":{"cells":{"type":"array"}}}`, "/slides.json": `{"cells":[{"desc":"x"}]}`,
		"/story.json": `{"name":"x","paragraphs":["Once"]}`, "/tsconfig.json": `{"a":1, // comment` + "\n}",
		"/list.json": "[1]",
		"/arm.json":  `{"resources":[{"name":"x","properties":{}}]}`, "/cli.json": `{"commands":[]}`,
		"/empty.json":        "",
		"/Dockerfile.python": "FROM python", "/can.dbc": `VERSION ""`, "/page.html": "<html></html>",
		"/app.zip": buildZip("readme.txt", "x", "main.py", "x", "Dockerfile.python", "x"),
	} {
		r, err := readText(name, text)
		expected := Result{CodeFile: lookupScriptLang(getExtension(name)) != ""}
		if name == "/app.zip" {
			expected.ArchivedCodeFiles = 1
		}
		if err != nil || !reflect.DeepEqual(r, expected) {
			t.Errorf("Read(%s) = %+v, %v; expected %+v", name, r, err, expected)
		}
	}
}

func TestMalformedFileErrorsIncludeCause(t *testing.T) {
	const page = `<meta name="databricks-html-version">`
	for _, tc := range [][3]string{
		{"/a.ipynb", "", "empty"},
		{"/note.json", "\n", "empty"},
		{"/a.dbc", "", "empty"},
		{"/a.ipynb", "<html>", "not a JSON object"},
		{"/a.ipynb", `{"nbformat":3}`, "without a list of cells"},
		{"/a.ipynb", `{"cells":[{"source":"x`, "truncated"},
		{"/a.json", `{"properties":{"cells":[{"cell_type":"code"`, "truncated"},
		{"/a.ipynb", "{\"cells\":[{\"outputs\":[\n1],\n\"source\":\"x\",}]}", "line 3"},
		{"/a.ipynb", "{\"cells\":[\n<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> b\n]}", "conflict markers"},
		{"/a.ipynb", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
		{"/a.html", page, "truncated"},
		{"/a.html", page + "__DATABRICKS_NOTEBOOK_MODEL = 'JTdC*'", "decode __DATABRICKS_NOTEBOOK_MODEL"},
		{"/a.dbc", buildZip("a.python", "{}")[:40], "truncated archive"},
		{"/a.parquet", "PAR1 and no more", "truncated Parquet"},
	} {
		if _, err := readText(tc[0], tc[1]); err == nil || !strings.Contains(err.Error(), tc[2]) {
			t.Errorf("readText(%s, %q) error = %v, want an error containing %q", tc[0], tc[1], err, tc[2])
		}
	}
}

func TestServerResponsesAreParsedOrRejected(t *testing.T) {
	openSample := func(name string) *bytes.Reader {
		return bytes.NewReader(must(os.ReadFile(filepath.Join(samplesDirectory, name))))
	}
	note := must(ReadZeppelinNote(openSample("zeppelin/2A94M5J1Z/note.json")))
	if note.Path != "/Tutorials/Bank" || !note.Modified.Equal(time.Date(2016, 9, 28, 12, 59, 0, 0, time.UTC)) {
		t.Errorf("note Path = %s, Modified = %v; want /Tutorials/Bank and 2016-09-28 12:59 UTC", note.Path, note.Modified)
	}
	nb := must(ReadSynapseNotebook(openSample("synapse/notebook/load_customers.json")))
	if nb.Path != "/crm/daily/load_customers" {
		t.Errorf("Synapse notebook Path = %s, want /crm/daily/load_customers", nb.Path)
	}
	job := must(ReadPipeline(openSample("synapse/pipeline/nightly.json")))
	if job.Name != "nightly" || len(job.Steps) != 4 {
		t.Errorf("pipeline = %+v, want name nightly and 4 steps", job)
	}
	for _, response := range []string{"", "null", "<html>", `{"error":{}}`, `{"name":`} {
		_, noteErr := ReadZeppelinNote(strings.NewReader(response))
		_, notebookErr := ReadSynapseNotebook(strings.NewReader(response))
		_, pipelineErr := ReadPipeline(strings.NewReader(response))
		if noteErr == nil || notebookErr == nil || pipelineErr == nil {
			t.Errorf("errors for response %q = %v, %v, %v; want all non-nil", response, noteErr, notebookErr, pipelineErr)
		}
	}
}

func TestArgumentWordsExcludesCredentials(t *testing.T) {
	for value, want := range map[string][]string{
		"py_load_v2": {"py_load_v2"}, `["a/b", "Notebook 1"]`: {"a/b", "Notebook 1"},
		"LoadCustomerOrders":         {"LoadCustomerOrders"},
		"/Users/ann@example.com/etl": {"/Users/ann@example.com/etl"},
		"ann@example.com":            nil, "https://h/x": nil, "user:pass@host": nil, "a=b;c=d": nil,
		"@item()": nil, "42": nil, `{"pin": "abc"}`: nil,
		"dapi0a1b2c3d4e5f6a7b": nil, "AKIAABCDEFGHIJKLMNOP": nil, "xKfQzPwLmRtYvBnD": nil, "Bearer abc": nil,
	} {
		if got := ExtractArgumentWords("child", value); !slices.Equal(got, want) {
			t.Errorf("ExtractArgumentWords(child, %q) = %q, want %q", value, got, want)
		}
	}
	if got := ExtractArgumentWords("dbPassword", "sunshine"); got != nil {
		t.Errorf("ExtractArgumentWords for dbPassword = %q, want nil", got)
	}
}
