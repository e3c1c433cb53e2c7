package column

import (
	"io/fs"
	"maps"
	"os"
	"slices"

	"go.etcd.io/bbolt"
)

// A Writer adds columns to a new file.
type Writer struct {
	db          *bbolt.DB
	beforeStep  func(step string) error
	columnCount int
}

// WriteOptions configure WriteFile.
type WriteOptions struct {
	WithParity bool // append the parity trailer
	// MappingSize should exceed the file's size: each time that bbolt remaps the file, it copies all pending writes.
	MappingSize int
	// BeforeStep is called with "create", "write" or "sync", and its error aborts the write. It must not be nil.
	BeforeStep func(step string) error
}

// FileInfo describes a written file.
type FileInfo struct {
	Size        int64
	ColumnCount int
	PageCount   int // the number of pages before the parity trailer, or 0 if there is no trailer
}

// WriteFile creates a durable file at path, with the columns that fill writes.
func WriteFile(path string, options WriteOptions, fill func(*Writer) error) (FileInfo, error) {
	if err := options.BeforeStep("create"); err != nil {
		return FileInfo{}, err
	}
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{
		NoSync: true, NoGrowSync: true, PageSize: PageSize, InitialMmapSize: options.MappingSize,
		OpenFile: func(path string, flag int, mode fs.FileMode) (*os.File, error) {
			return os.OpenFile(path, flag|os.O_EXCL, mode)
		},
	})
	if err != nil {
		return FileInfo{}, err
	}
	defer db.Close()
	w := &Writer{db: db, beforeStep: options.BeforeStep}
	if err := fill(w); err != nil {
		return FileInfo{}, err
	}
	return w.finishFile(path, options.WithParity)
}

// Put stores the encoded column value under name. Each column uses a separate transaction, because bbolt keeps a copy
// in memory until the commit.
func (w *Writer) Put(name string, value []byte) error {
	if err := w.beforeStep("write"); err != nil {
		return err
	}
	w.columnCount++
	return w.db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucket([]byte(name))
		if err != nil {
			return err
		}
		return bucket.Put(valueKey, value)
	})
}

// PutColumns encodes and stores columns in order of name.
func (w *Writer) PutColumns(columns map[string][]byte) error {
	for _, name := range slices.Sorted(maps.Keys(columns)) {
		if err := w.Put(name, EncodeColumn(name, columns[name])); err != nil {
			return err
		}
	}
	return nil
}

// finishFile appends the parity trailer if withParity is set, and syncs the file.
func (w *Writer) finishFile(path string, withParity bool) (FileInfo, error) {
	stat, err := os.Stat(path)
	if err != nil {
		return FileInfo{}, err
	}
	info := FileInfo{Size: stat.Size(), ColumnCount: w.columnCount}
	if withParity {
		info.PageCount = int(info.Size / PageSize)
		info.Size += int64(computeTrailerSize(info.PageCount))
		if err := appendTrailer(path, info.PageCount); err != nil {
			return FileInfo{}, err
		}
	}
	if err := w.beforeStep("sync"); err != nil {
		return FileInfo{}, err
	}
	return info, w.db.Sync()
}
