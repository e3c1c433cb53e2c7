package format

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"nbscout/notebook"
)

// FuzzRead passes its input to every reader except Parquet's. Each notebook must satisfy the model's invariants, be
// identical when read from an archive, and round-trip through both writers.
func FuzzRead(f *testing.F) {
	for _, file := range listCandidateFiles(f, samplesDirectory) {
		f.Add(filepath.Ext(file), must(os.ReadFile(file)))
	}
	f.Fuzz(func(t *testing.T, ext string, data []byte) {
		if !IsCandidate(ext) || bytes.HasPrefix(data, []byte(parquetMagic)) {
			return
		}
		name := "/a" + getExtension(ext)
		r, _ := readText(name, string(data))
		for _, nb := range r.Notebooks {
			checkModel(t, nb)
			for _, format := range []string{"ipynb", "source"} {
				if roundTripped := writeAndRead(t, nb, format); len(nb.Cells) > 0 && len(roundTripped.Cells) != len(nb.Cells) {
					t.Errorf("cell count after a %s round trip = %d, want %d", format, len(roundTripped.Cells), len(nb.Cells))
				}
			}
		}
		if len(r.Notebooks) == 1 && !isZip(data) && isCandidateEntry(name) && name != "/a.zip" && name != "/a.dbc" {
			zipped := must(readText("/all.zip", buildZip(name, string(data))))
			if len(zipped.Notebooks) != 1 || !reflect.DeepEqual(zipped.Notebooks[0].Cells, r.Notebooks[0].Cells) {
				t.Errorf("result from an archive:\n%s\nwant the cells of:\n%s", formatResult(zipped), formatResult(r))
			}
		}
		if nb, err := ReadZeppelinNote(bytes.NewReader(data)); err == nil {
			checkModel(t, nb)
		}
		if nb, err := ReadSynapseNotebook(bytes.NewReader(data)); err == nil {
			checkModel(t, nb)
		}
	})
}

func FuzzIndex(f *testing.F) {
	rows, _ := loadSampleRows(f, "prod")
	f.Add(must(os.ReadFile(writeRows(f.TempDir()+"/x.parquet", rows[:6]...))))
	f.Fuzz(func(t *testing.T, data []byte) {
		r, _ := readIndex([]part{{data: bytes.NewReader(data), size: int64(len(data))}}, "", 1000)
		if r.Stream != nil {
			for _, nb := range collectNotebooks(r) {
				checkModel(t, nb)
			}
		}
	})
}

func checkModel(t *testing.T, nb *notebook.Notebook) {
	t.Helper()
	allText := nb.Path + " " + nb.Name + " " + nb.Folder + fmt.Sprint(nb.Params, nb.Cells)
	if !strings.HasPrefix(nb.Path, "/") || nb.Lang == "" || !utf8.ValidString(allText) {
		t.Errorf("notebook = %+v, want an absolute Path, a non-empty Lang and valid UTF-8", nb)
	}
	for _, c := range nb.Cells {
		if c.Lang == "" || strings.Contains(c.Text, "\r") || c.Text != string(trimBlankLines([]byte(c.Text))) {
			t.Errorf("cell = %#v, want a non-empty Lang and normalized Text", c)
		}
	}
}
