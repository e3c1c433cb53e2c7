// Package format reads notebooks and pipelines from files, selecting the reader by content, and writes notebooks. Cell
// outputs and current widget values are discarded while streaming. The text of a reader's error is stored in the index
// and printed as the "reason" field of JSON output, so it must stay stable.
package format

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"nbscout/notebook"
)

// A Result is the parsed content of one file. The zero Result means that the file is not a notebook.
type Result struct {
	Notebooks []*notebook.Notebook
	// Stream is set instead of Notebooks for a Parquet index, which may not fit in memory. It reads lazily during
	// iteration, and stops after the first error.
	Stream   iter.Seq2[*notebook.Notebook, error]
	Jobs     []notebook.Job
	Problems []Problem
	CodeFile bool // the file is Python, Scala, SQL or R code but not a notebook

	ArchivedCodeFiles int // the count of archive entries that are plain code
}

// A Problem is a non-fatal error in part of a file, such as one corrupt archive entry.
type Problem struct {
	Path    string
	Reason  string
	Indexed bool // the notebook was read despite the error
}

// IsCandidate reports whether name has the extension of a file that can contain notebooks or a pipeline.
func IsCandidate(name string) bool { return notebook.LookupFileType(name).Readable }

// Read parses the size bytes of r as the file whose notebook path is path; notebooks in an archive get paths below it.
// An error means that the file is a notebook or an archive, but is malformed or exceeds a limit. Result.Stream reads
// from r after Read returns.
func Read(path string, r io.ReaderAt, size int64) (Result, error) {
	return Encoding{}.Read(path, r, size)
}

// Read is the package-level Read, but decodes files that are not valid UTF-8 with e.
func (e Encoding) Read(path string, r io.ReaderAt, size int64) (Result, error) {
	return readInput(&input{path: path, name: path, size: size, encoding: e}, r, part{data: r, size: size})
}

// ReadFile is Read for a file on disk, whose directory and sibling files may supply the notebook's name, or for a
// directory of Parquet parts. If path is empty, the notebooks of an index keep their stored paths.
func ReadFile(file, path string) (Result, error) { return Encoding{}.ReadFile(file, path) }

// ReadFile is the package-level ReadFile, but decodes files that are not valid UTF-8 with e.
func (e Encoding) ReadFile(file, path string) (Result, error) {
	f, size, err := openRegularFile(file)
	if errors.Is(err, errIsDirectory) {
		return readParquetDirectory(file, path)
	}
	if err != nil {
		return Result{}, err
	}
	defer f.Close()
	in := &input{path: path, name: filepath.ToSlash(file), size: size, encoding: e}
	in.openSibling = func(name string) (io.ReadCloser, error) {
		f, _, err := openRegularFile(filepath.Join(filepath.Dir(file), name))
		return f, err
	}
	return readInput(in, f, part{file: file, fromDirectoryScan: path != "" && path != file})
}

var errIsDirectory = errors.New("a directory")

// openRegularFile opens file and returns its size. It rejects pipes and devices, which could block indefinitely.
func openRegularFile(file string) (*os.File, int64, error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, 0, err
	}
	if info.IsDir() {
		return nil, 0, fmt.Errorf("%s is %w", file, errIsDirectory)
	}
	if !info.Mode().IsRegular() {
		return nil, 0, errors.New("the input is a pipe or a device, not a regular file; save its content to a file")
	}
	f, err := os.Open(file)
	return f, info.Size(), err
}

// An input describes the file or archive entry that is being read.
type input struct {
	path        string // the Path of the resulting notebook
	name        string // the file path, for its extension, base name and directory
	size        int64
	openSibling func(name string) (io.ReadCloser, error) // opens a file in the same directory; may be nil
	// inDBC is set for an entry of a DBC archive. Other .python files, such as Dockerfile.python, are not notebooks.
	inDBC bool

	encoding Encoding
	notUTF8  bool // escapeInvalidBytes has escaped at least one byte
}

func getExtension(name string) string { return strings.ToLower(path.Ext(name)) }

// newNotebook returns an empty notebook whose name is derived from in.name.
func (in *input) newNotebook(platform, format string) *notebook.Notebook {
	name := strings.ToValidUTF8(notebook.TrimExt(path.Base(in.name)), replacement)
	return &notebook.Notebook{Path: in.path, Name: name, Platform: platform, Format: format}
}

// readInput dispatches on the magic number of r. asPart describes the same file as a Parquet part, since an index is
// read again after readInput returns.
func readInput(in *input, r io.ReaderAt, asPart part) (Result, error) {
	var magic [4]byte
	if _, err := r.ReadAt(magic[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return Result{}, err
	}
	if isZip(magic[:]) {
		return readArchive(in, r)
	}
	if string(magic[:]) == parquetMagic {
		return readIndex([]part{asPart}, in.path, indexBudgetBytes)
	}
	return readEncodedFile(in, func() (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(r, 0, in.size)), nil
	})
}

// A readBuffers contains the pooled buffers of one read. A reader's result must not alias them.
type readBuffers struct {
	raw, text *bufio.Reader
	document  []byte // a script, or JSON without its outputs
	cell      []byte
}

const (
	readBufferBytes = 64 << 10
	maxPooledBytes  = 8 << 20
)

var bufferPool = sync.Pool{New: func() any {
	return &readBuffers{raw: bufio.NewReaderSize(nil, readBufferBytes), text: bufio.NewReaderSize(nil, readBufferBytes)}
}}

// acquireBuffers returns pooled buffers whose text reader yields r as UTF-8 without a byte-order mark.
func acquireBuffers(r io.Reader) *readBuffers {
	s := bufferPool.Get().(*readBuffers)
	s.raw.Reset(r)
	s.text.Reset(transform.NewReader(s.raw, unicode.BOMOverride(transform.Nop)))
	return s
}

func (s *readBuffers) release() {
	s.raw.Reset(nil)
	s.text.Reset(nil)
	if cap(s.document) <= maxPooledBytes && cap(s.cell) <= maxPooledBytes {
		bufferPool.Put(s)
	}
}

// readDocument reads any format except an archive or a Parquet index.
func readDocument(in *input, r io.Reader) (Result, error) {
	s := acquireBuffers(r)
	defer s.release()
	result, err := dispatchByContent(in, s)
	if err != nil {
		return Result{}, err
	}
	for _, nb := range result.Notebooks {
		if err := checkLimits(nb); err != nil {
			return Result{}, err
		}
	}
	return result, nil
}

func dispatchByContent(in *input, s *readBuffers) (Result, error) {
	const headBytes = 4096
	head, err := s.text.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return Result{}, err
	}
	ext := getExtension(in.name)
	start := findJSONStart(head)
	hasModelKeys := func() bool {
		return bytes.Contains(head, []byte(modelVersion)) || bytes.Contains(head, []byte(`"commands"`))
	}
	switch {
	case bytes.HasPrefix(head, []byte("version https://git-lfs.")):
		return Result{}, errors.New("the file is a Git LFS pointer; run git lfs pull to download its content")
	case findHeader(head).format != "" || ext == ".rmd":
		return readScript(in, s, true)
	case start >= 0 && (lookupScriptLang(ext) == "" || hasModelKeys()):
		_, _ = s.text.Discard(start) // cannot fail: the bytes were peeked
		return readJSON(in, s, s.text)
	case lookupScriptLang(ext) != "":
		return readScript(in, s, false)
	case bytes.Contains(head, []byte("databricks-html-version")):
		return readHTML(in, s)
	case (in.mustBeJSON() || ext == ".dbc") && len(bytes.TrimSpace(head)) == 0:
		return Result{}, errors.New("the file is empty")
	case (in.mustBeJSON() || ext == ".json") && hasPrefix(head, conflictMarker[1:]):
		return Result{}, errConflict
	case in.mustBeJSON():
		return Result{}, errors.New("invalid notebook: the content is not a JSON object")
	}
	return Result{}, nil
}

func newSingleResult(nb *notebook.Notebook) Result {
	if nb == nil {
		return Result{}
	}
	return Result{Notebooks: []*notebook.Notebook{nb}}
}
