package service

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"nbscout/crawl/local"
	"nbscout/notebook"
	"nbscout/notebook/format"
)

// maxPipedBytes limits a side that is read from a pipe, since it is buffered in memory with its cell outputs.
const maxPipedBytes = 512 << 20

// stdinRef is the operand that selects standard input.
const stdinRef = "-"

// readDiskSide reads a file, a pipe or a directory. A pipe has no extension to infer its language from, so it takes
// the base name of otherRef.
func readDiskSide(ctx context.Context, file, otherRef string, encoding format.Encoding) (*DiffSide, error) {
	side := &DiffSide{Label: file}
	name := "/" + filepath.Base(file)
	var result format.Result
	info, err := os.Stat(file)
	switch {
	case file != stdinRef && err != nil:
		return nil, err
	case file == os.DevNull || file != stdinRef && info.Mode().IsRegular() && info.Size() == 0:
		side.notebook, side.IsAbsent = &notebook.Notebook{}, true
		return side, nil
	case file == stdinRef || info.Mode()&fs.ModeNamedPipe != 0:
		name = "/" + filepath.Base(otherRef)
		result, err = readPipe(file, name, encoding)
	case info.IsDir():
		side.entries, side.CodeFiles.Count, err = local.ListDiffEntries(ctx, file, encoding)
		return side, err
	default:
		result, err = encoding.ReadFile(file, name)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", file, err)
	}
	if result.Stream != nil {
		return nil, fmt.Errorf("%s is an index export; add it as a source with 'nbscout add', then diff by address", file)
	}
	side.entries = local.ListResultEntries(result, name+"/")
	if len(side.entries) == 0 {
		return nil, fmt.Errorf("%s is not a notebook in a supported format; use diff(1) for other files", file)
	}
	if len(side.entries) == 1 {
		side.notebook, err = side.entries[0].Load()
	}
	side.CodeFiles.Count = result.ArchivedCodeFiles
	side.isArchive = side.notebook == nil || side.notebook.Path != name
	return side, err
}

func readPipe(file, name string, encoding format.Encoding) (format.Result, error) {
	f := os.Stdin
	if file != stdinRef {
		var err error
		f, err = os.Open(file)
		if err != nil {
			return format.Result{}, err
		}
		defer f.Close()
	}
	content, err := io.ReadAll(io.LimitReader(f, maxPipedBytes+1))
	if err != nil {
		return format.Result{}, err
	}
	if len(content) > maxPipedBytes {
		return format.Result{}, fmt.Errorf("the piped input exceeds the limit of %d MiB; save it to a file",
			maxPipedBytes>>20)
	}
	return encoding.Read(name, bytes.NewReader(content), int64(len(content)))
}
