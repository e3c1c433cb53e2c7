package format

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zip"
)

// A paddedFile is a virtual file of size bytes: head, repetitions of filler, then tail. Its content is not allocated.
type paddedFile struct {
	head, filler, tail string
	size               int64
}

func (p paddedFile) ReadAt(b []byte, offset int64) (n int, err error) {
	tailOffset := p.size - int64(len(p.tail))
	for n < len(b) && offset < p.size {
		var rest string
		switch {
		case offset < int64(len(p.head)):
			rest = p.head[offset:]
		case offset < tailOffset:
			rest = p.filler[(offset-int64(len(p.head)))%int64(len(p.filler)):]
			rest = rest[:min(int64(len(rest)), tailOffset-offset)]
		default:
			rest = p.tail[offset-tailOffset:]
		}
		copied := copy(b[n:], rest)
		n, offset = n+copied, offset+int64(copied)
	}
	if n < len(b) {
		err = io.EOF
	}
	return n, err
}

func readPaddedFile(name, head, tail string, size int64) (Result, error) {
	return Read(name, paddedFile{head, strings.Repeat("x", 1<<16), tail, size}, size)
}

const outputHead, outputTail = `{"cells":[{"outputs":["`, `"],"source":"kept"}]}`

// largeOutputs maps each kind of output to its repeating unit, which starts and ends inside a JSON string.
var largeOutputs = map[string]string{
	"image": "iVBORw0K", "html": `<td class=\"x\">`, "log": "step 1\\n\",\n      \"",
	"plot": "\"," + strings.Repeat("\n1,", 100) + `{"x":1},"`,
}

func readLargeOutput(kind string, size int) (Result, error) {
	unit := largeOutputs[kind]
	size = len(outputHead) + size/len(unit)*len(unit) + len(outputTail)
	file := paddedFile{outputHead, strings.Repeat(unit, 1<<16/len(unit)), outputTail, int64(size)}
	return Read("/a.ipynb", file, file.size)
}

func measureAllocatedBytes(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestOutputsAreNotBuffered(t *testing.T) {
	for kind := range largeOutputs {
		var r Result
		allocatedBytes := measureAllocatedBytes(func() { r = must(readLargeOutput(kind, 16<<20)) })
		if allocatedBytes > 1<<19 || r.Notebooks[0].Cells[0].Text != "kept" {
			t.Errorf("16 MiB of %s output: allocated bytes = %d, result:\n%s\nwant at most 512 KiB and text \"kept\"", kind,
				allocatedBytes, formatResult(r))
		}
	}
}

// buildZipWithDeclaredSize returns an archive of empty entries that each declare an uncompressed size of size bytes.
func buildZipWithDeclaredSize(entries int, ext string, size uint64) string {
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	for i := range entries {
		must(z.CreateRaw(&zip.FileHeader{Name: strconv.Itoa(i) + ext, UncompressedSize64: size}))
	}
	must(0, z.Close())
	return b.String()
}

func TestInputOverLimitsIsRejected(t *testing.T) {
	const header = "# Databricks notebook source\n"
	expectLimitError := func(want string) func(Result, error) {
		return func(_ Result, err error) {
			t.Helper()
			if !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), want) {
				t.Errorf("error = %v, want ErrTooLarge containing %q", err, want)
			}
		}
	}
	expectLimitError("file exceeds 1024 MiB")(readPaddedFile("/a.ipynb", outputHead, outputTail, MaxFileBytes+1))
	expectLimitError("file exceeds 1024 MiB")(readPaddedFile("/a.html", "databricks-html-version", "", MaxFileBytes+1))
	expectLimitError("exceeds 64 MiB")(readPaddedFile("/a.ipynb", `{"cells":[{"source":"`, `"}]}`, MaxNotebookBytes+1<<20))
	expectLimitError("exceeds 64 MiB")(readPaddedFile("/a.py", header, "", MaxNotebookBytes+1))
	expectLimitError("cell 1 exceeds 16 MiB")(readPaddedFile("/a.py", header, "", MaxCellBytes+100))
	expectLimitError("100000 cells")(readText("/a.ipynb", `{"cells":[{}`+strings.Repeat(",{}", MaxCells)+"]}"))
	forms := `"a":1` + strings.Repeat(`,"a":1`, MaxParams)
	expectLimitError("10000 widgets")(readText("/a.zpln", `{"paragraphs":[{}],"noteForms":{`+forms+"}}"))
	step := `{"type":"TridentNotebook","typeProperties":{"notebookId":"a"}},`
	steps := strings.Repeat(step, MaxSteps+1)
	expectLimitError("10000 activities")(readText("/a.json", `{"properties":{"activities":[`+steps+"{}]}}"))
	arguments := strings.Repeat(`"a":"b,c,d,e,f,g,h,i,j,k",`, MaxArguments/10)
	pipeline := `{"properties":{"activities":[{"typeProperties":{"parameters":{` + arguments + `"a":"b"}}}]}}`
	expectLimitError("words in the arguments")(readText("/a.json", pipeline))
	gaps := make([]IndexRow, MaxIndexRows/MaxCells+1)
	for i := range gaps {
		gaps[i] = IndexRow{NbOrigID: int64(i), CNumber: MaxCells}
	}
	expectLimitError("cells in the index")(ReadFile(writeRows(t.TempDir()+"/gaps.parquet", gaps...), ""))
	expectLimitError("nesting")(readText("/a.ipynb", `{"cells":[{"outputs":`+strings.Repeat("[", MaxNesting)))
	expectLimitError("uncompressed archive")(readText("/a.dbc", buildZipWithDeclaredSize(3, ".python", MaxArchiveBytes/2)))
	nested := buildZipWithDeclaredSize(1, ".python", 1<<63)
	expectLimitError("uncompressed archive")(readText("/a.zip", buildZip("in.dbc", nested)))
	expectLimitError("files in the archive")(readText("/a.zip", buildZipWithDeclaredSize(MaxArchiveEntries+1, ".r", 0)))

	u := archiveReader{usedPaths: pathSet{}, retainedBytes: MaxArchiveTextBytes}
	full := buildZip("a.py", header+"x")
	err := u.readEntries(&input{size: int64(len(full))}, strings.NewReader(full), 1)
	expectLimitError("cell text in the archive")(Result{}, err)

	for want, archive := range map[string]string{
		"nested archive exceeds": buildZipWithDeclaredSize(1, ".zip", MaxNestedArchiveBytes+1),
		"archive nesting":        buildZip("2.zip", buildZip("3.zip", buildZip("4.zip", buildZip("a.py", header)))),
	} {
		if r := must(readText("/1.zip", archive)); len(r.Notebooks) != 0 || !strings.Contains(formatResult(r), want) {
			t.Errorf("result:\n%s\nwant no notebooks and a problem containing %q", formatResult(r), want)
		}
	}
}

func TestLargeNonNotebookFilesAreSkipped(t *testing.T) {
	for name, head := range map[string]string{"/dump.sql": "INSERT", "/data.json": `{"rows":"`, "/page.html": "<html>"} {
		if r, err := readPaddedFile(name, head, "", 1<<40); err != nil || len(r.Notebooks) > 0 {
			t.Errorf("Read(%s) = %+v, %v; want no notebooks and no error", name, r, err)
		}
	}
}
