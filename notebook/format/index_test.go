package format

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"nbscout/notebook"
)

func writeRows[T any](file string, rows ...T) string {
	must(0, os.MkdirAll(filepath.Dir(file), 0o700))
	f := must(CreateParquet[T](file, true))
	defer f.Discard()
	must(0, errors.Join(f.Write(rows...), f.Commit()))
	return file
}

func collectNotebooks(r Result) (notebooks []*notebook.Notebook) {
	for nb, err := range r.Stream {
		notebooks = append(notebooks, must(nb, err))
	}
	slices.SortFunc(notebooks, func(a, b *notebook.Notebook) int { return strings.Compare(a.Path, b.Path) })
	return notebooks
}

// loadSampleRows returns the sample notebooks as index rows, and the notebooks expected from reading those rows.
func loadSampleRows(tb testing.TB, source string) (rows []IndexRow, notebooks []*notebook.Notebook) {
	for _, file := range listCandidateFiles(tb, samplesDirectory) {
		for _, nb := range must(ReadFile(file, strings.TrimPrefix(file, samplesDirectory))).Notebooks {
			nb.Source = source
			for i := range nb.Cells {
				rows = append(rows, NewIndexRow(nb, i))
			}
			for i, row := range rows[len(rows)-len(nb.Cells):] {
				nb.Cells[i].Position = row.CPos
			}
			nb.Source, nb.Format, nb.Folder, nb.Params = "", "parquet", "", nil
			notebooks = append(notebooks, nb)
		}
	}
	return rows, notebooks
}

func TestShuffledIndexRoundTripsWithAnyBudget(t *testing.T) {
	rows, want := loadSampleRows(t, "prod")
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	dir := t.TempDir()
	var parts []part
	for chunk := range slices.Chunk(rows, 20) {
		parts = append(parts, part{file: writeRows(fmt.Sprintf("%s/part-%d.snappy.parquet", dir, len(parts)), chunk...)})
	}
	must(0, os.WriteFile(dir+"/_SUCCESS", nil, 0o600))
	if !IsParquetDirectory(dir) || IsParquetDirectory(samplesDirectory) {
		t.Errorf("IsParquetDirectory = %v for Spark output and %v for the samples, want true and false",
			IsParquetDirectory(dir), IsParquetDirectory(samplesDirectory))
	}
	for _, r := range []Result{
		must(ReadFile(dir, "")), must(readIndex(parts, "", 3000)), must(readIndex(parts, "/", 1)),
	} {
		if got := collectNotebooks(r); !reflect.DeepEqual(got, want) {
			t.Errorf("notebooks:\n%s\nwant:\n%s", formatResult(Result{Notebooks: got}), formatResult(Result{Notebooks: want}))
		}
	}
}

func TestSourcesOfOneExportDoNotCollide(t *testing.T) {
	prod, want := loadSampleRows(t, "prod")
	dev, _ := loadSampleRows(t, "dev")
	got := collectNotebooks(must(ReadFile(writeRows(t.TempDir()+"/x.parquet", append(prod, dev...)...), "/x.parquet")))
	if len(got) != 2*len(want) || got[0].Path != "/x.parquet/dev"+want[0].Path ||
		got[len(want)].Path != "/x.parquet/prod"+want[0].Path {
		t.Errorf("notebooks:\n%s\nwant every sample below both /dev and /prod", formatResult(Result{Notebooks: got}))
	}
}

// A foreignRow is a Notebook Discovery row as another job might write it: reordered, nullable and with extra columns.
type foreignRow struct {
	Tags     []string `parquet:"tags,list"`
	Text     *string  `parquet:"cText"`
	Position float32  `parquet:"cPos"`
	Name     string   `parquet:"NBNAME"`
	Folder   string   `parquet:"nbFolder"`
	ID       int32    `parquet:"nbOrigId"`
	URL      string   `parquet:"nbUrl"`
}

func TestReadAcceptsNotebookDiscoveryIndex(t *testing.T) {
	dir := t.TempDir()
	a := foreignRow{[]string{"x", "y"}, new("%fs ls\r\n"), 2.5, "load", "/Users/ann/", 1, "https://a/#notebook/1"}
	first, other := a, a
	first.Text, first.Position = nil, 1
	other.ID, other.URL = 2, "javascript:alert(1)"
	writeRows(dir+"/nbLang=scala/data_0.parquet", a, other, first, a)
	if !IsParquetDirectory(dir) {
		t.Error("IsParquetDirectory = false for a partitioned index, want true")
	}
	got := collectNotebooks(must(ReadFile(dir, "")))
	if len(got) != 2 || got[0].URL != "" || got[1].Path != "/Users/ann/load~1" || got[1].URL != a.URL ||
		!slices.Equal(formatCells(got[1]), []string{"scala: ", "fs: %fs ls"}) {
		t.Errorf("notebooks:\n%s\nwant one without a URL, and /Users/ann/load~1 with URL %s and 2 cells",
			formatResult(Result{Notebooks: got}), a.URL)
	}
	for directory, want := range map[string]string{"_temporary": "not finished", "_delta_log": "Delta table"} {
		must(0, os.Mkdir(filepath.Join(dir, directory), 0o700))
		if _, err := ReadFile(dir, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error with directory %s = %v, want %q", directory, err, want)
		}
		must(0, os.Remove(filepath.Join(dir, directory)))
	}
}

func TestOnlyCommittedPartsAreRead(t *testing.T) {
	dir := t.TempDir()
	for id, text := range []string{"overwritten", "current", "failed"} {
		writeRows(fmt.Sprintf("%s/part-0-tid-%d-c000.parquet", dir, id), IndexRow{NbName: "a", CText: text})
		must(0, os.WriteFile(fmt.Sprintf("%s/_started_%d", dir, id), nil, 0o600))
	}
	must(0, os.WriteFile(dir+"/_committed_0", []byte(`{"added":["part-0-tid-0-c000.parquet"],"removed":[]}`), 0o600))
	const overwriteMarker = `{"added":["part-0-tid-1-c000.parquet"],"removed":["part-0-tid-0-c000.parquet"]}`
	must(0, os.WriteFile(dir+"/_committed_1", []byte(overwriteMarker), 0o600))
	if got := formatCells(collectNotebooks(must(ReadFile(dir, "")))[0]); !slices.Equal(got, []string{"python: current"}) {
		t.Errorf("cells = %q, want only the current cell", got)
	}
	must(0, os.WriteFile(dir+"/_committed_2", []byte(`{"add`), 0o600))
	if _, err := ReadFile(dir, ""); err == nil || !strings.Contains(err.Error(), "_committed_2") {
		t.Errorf("error for a truncated marker = %v, want an error containing _committed_2", err)
	}
}

func TestCorruptPageSizesHaveBoundedAllocation(t *testing.T) {
	type row struct {
		NbName, CText string
		CPos          float64
	}
	original := must(os.ReadFile(writeRows(t.TempDir()+"/x.parquet", row{"a", "x", 1})))
	for offset := len(parquetMagic); offset < 120; offset++ {
		corrupted := slices.Clone(original)
		copy(corrupted[offset:], "\xfe\xff\xff\xff\x07") // a varint that decodes to about one billion
		allocatedBytes := measureAllocatedBytes(func() { _, _ = readText("/x.parquet", string(corrupted)) })
		if allocatedBytes > 16<<20 {
			t.Fatalf("corruption at offset %d allocated %d MiB, want at most 16", offset, allocatedBytes>>20)
		}
	}
}

func TestIndexHandlesOtherSchemasLimitsAndReplacement(t *testing.T) {
	file := t.TempDir() + "/x.parquet"
	if r := must(ReadFile(writeRows(file, SimilarityRow{NbURL: "u"}), "")); r.Stream != nil {
		t.Errorf("ReadFile(%q).Stream is non-nil for the SimilarityRow schema, expected nil", file)
	}
	writeRows(file, IndexRow{NbName: "huge", CNumber: MaxCells + 1}, IndexRow{NbName: "gaps", CNumber: 3, CText: "x"})
	r := must(ReadFile(file, ""))
	got, want := collectNotebooks(r), []string{"python: ", "python: ", "python: x"}
	if len(r.Problems) != 1 || len(got) != 1 || !slices.Equal(formatCells(got[0]), want) {
		t.Errorf("Problems = %+v, notebooks:\n%s\nwant one problem and one notebook with cells %q", r.Problems,
			formatResult(Result{Notebooks: got}), want)
	}
	writeRows(file, IndexRow{NbName: "new"})
	var last error
	for _, err := range r.Stream {
		last = err
	}
	if !errors.Is(last, errIndexChanged) {
		t.Errorf("error for a replaced index = %v, want %v", last, errIndexChanged)
	}
}

func TestParquetFileIsOwnerOnlyAndAtomic(t *testing.T) {
	dir := t.TempDir()
	file := writeRows(dir+"/x.parquet", IndexRow{})
	if mode := must(os.Stat(file)).Mode(); mode != 0o600 {
		t.Errorf("file mode = %v, want 0600", mode)
	}
	if _, err := CreateParquet[IndexRow](file, false); !errors.Is(err, fs.ErrExist) {
		t.Errorf("CreateParquet error for an existing file = %v, want fs.ErrExist", err)
	}
	if _, err := CreateParquet[IndexRow](dir, true); err == nil {
		t.Errorf("CreateParquet(%q) error = nil for a directory, expected non-nil", dir)
	}
	pendingFile := must(CreateParquet[IndexRow](dir+"/y.parquet", false))
	writeRows(dir+"/y.parquet", IndexRow{})
	if err := pendingFile.Commit(); !errors.Is(err, fs.ErrExist) {
		t.Errorf("Commit error for a concurrently created file = %v, want fs.ErrExist", err)
	}
	pendingFile.Discard()
	if len(must(os.ReadDir(dir))) != 2 {
		t.Errorf("directory entries after Discard = %v, want only x.parquet and y.parquet", must(os.ReadDir(dir)))
	}
}

func TestSchemasStartWithNotebookDiscoveryColumns(t *testing.T) {
	var columns []string
	for _, f := range parquet.SchemaOf(IndexRow{}).Fields()[:11] {
		columns = append(columns, fmt.Sprint(f.Name(), ":", f.Type().Kind()))
	}
	want := "nbLang:BYTE_ARRAY nbName:BYTE_ARRAY nbFolder:BYTE_ARRAY nbOrigId:INT64 nbUrl:BYTE_ARRAY " +
		"cPos:DOUBLE cOrigId:INT64 cDateTime:INT64 cText:BYTE_ARRAY cLang:BYTE_ARRAY cUrl:BYTE_ARRAY"
	if got := strings.Join(columns, " "); got != want {
		t.Errorf("index columns = %s, want %s", got, want)
	}
	want = "[[nbUrl] [similar list element JaccardDistance] [similar list element nbUrl]]"
	if got := fmt.Sprint(parquet.SchemaOf(SimilarityRow{}).Columns()[:3]); got != want {
		t.Errorf("similarity columns = %s, want %s", got, want)
	}
}
