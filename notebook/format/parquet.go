package format

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/google/renameio/v2"
	"github.com/parquet-go/parquet-go"
	"github.com/zeebo/xxh3"
)

// A ParquetFile streams rows, described by T's parquet tags, to a file that only its owner can read.
// The file is not visible under its name until Commit.
type ParquetFile[T any] struct {
	name      string
	overwrite bool
	pending   *renameio.PendingFile
	writer    *parquet.GenericWriter[T]
	flushed   int64 // the size in bytes of the flushed row groups
}

// CreateParquet creates a pending Parquet file. Unless overwrite is set, it fails with fs.ErrExist if name exists. The
// caller must call Discard, which is a no-op after Commit.
func CreateParquet[T any](name string, overwrite bool) (*ParquetFile[T], error) {
	if err := checkTarget(name, overwrite); err != nil {
		return nil, err
	}
	pending, err := renameio.NewPendingFile(name,
		renameio.WithTempDir(filepath.Dir(name)), renameio.WithStaticPermissions(0o600))
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // omit the temporary file's name from the error
	}
	if err != nil {
		return nil, fmt.Errorf("create %s: %w", name, err)
	}
	writer := parquet.NewGenericWriter[T](pending,
		parquet.SkipPageBounds("cText"), parquet.SkipPageStatistics("cText"),
		// These options match Spark's defaults, so that every Spark version can read the file.
		parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1),
		parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain))
	return &ParquetFile[T]{name, overwrite, pending, writer, 0}, nil
}

func checkTarget(name string, overwrite bool) error {
	info, err := os.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("output path %s is not a regular file: specify a new file, such as out.parquet", name)
	case !overwrite:
		return fmt.Errorf("create %s: %w; pass --overwrite to replace it", name, fs.ErrExist)
	}
	return nil
}

// hiddenAtKey is the metadata key for a hash of the file's location. An index that is exported into one of its own
// source directories would be read by the next sync and duplicate every notebook, so a file at the hashed location is
// skipped. A copy at another location is read normally.
const hiddenAtKey = "nbscout.hiddenAt"

func hashFileLocation(file string) string {
	dir, _ := filepath.Abs(filepath.Dir(file)) // if these calls fail, opening the file fails too
	dir, _ = filepath.EvalSymlinks(dir)
	return strconv.FormatUint(xxh3.HashString(filepath.Join(dir, filepath.Base(file))), 16)
}

// ExcludeFromDirectoryScan excludes the file from scans of its directory. It can still be added as a source by its file
// name.
func (f *ParquetFile[T]) ExcludeFromDirectoryScan() {
	f.writer.SetKeyValueMetadata(hiddenAtKey, hashFileLocation(f.name))
}

// Write appends rows, and flushes the row group when it exceeds 16 MiB.
func (f *ParquetFile[T]) Write(rows ...T) error {
	const groupBytes = 16 << 20 // a row group is buffered in memory until it is flushed
	_, err := f.writer.Write(rows)
	if err == nil && f.writer.Size()-f.flushed > groupBytes {
		err = f.writer.Flush()
		f.flushed = f.writer.Size()
	}
	return err
}

// Commit writes the footer and atomically renames the temporary file to its final name.
func (f *ParquetFile[T]) Commit() error {
	if err := f.writer.Close(); err != nil {
		return err
	}
	if err := checkTarget(f.name, f.overwrite); err != nil {
		return err
	}
	return f.pending.CloseAtomicallyReplace()
}

// Discard removes the temporary file, unless Commit succeeded.
func (f *ParquetFile[T]) Discard() { _ = f.pending.Cleanup() }
