package column

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"
	"unsafe"

	"go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// Every file listed in the manifest is a write-once bbolt database. It has one bucket per column, with the column's
// name, whose key "v" maps to the encoded column (see column.go).

// PageSize is the page size of an index file in bytes, independent of the operating system's page size.
const PageSize = 4096

var valueKey = []byte("v")

// A Set is the columns of one file, or of a derived file that was built in memory.
type Set struct {
	Path    string
	Columns map[string]*Column
	db      *bbolt.DB
	tx      *bbolt.Tx
	Base    *Set // the derived file that this set patches, or nil
}

// NewSetInMemory returns a Set of columns that has no backing file.
func NewSetInMemory(columns map[string][]byte) *Set {
	set := &Set{Columns: map[string]*Column{}}
	for name, data := range columns {
		set.Columns[name] = NewInMemory(name, data)
	}
	return set
}

// Open maps the file at path, which must have size bytes and columnCount columns. The caller must close the Set.
func Open(path string, size int64, columnCount int) (*Set, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Size() != size {
		problem := fmt.Sprintf("it has %d bytes, not %d", info.Size(), size)
		return nil, &CorruptionError{File: path, Problem: problem}
	}
	set := &Set{Path: path, Columns: map[string]*Column{}}
	err = recoverBoltPanic(path, set.openColumns)
	if err == nil && len(set.Columns) != columnCount { // a corrupt meta page makes bbolt use an earlier transaction
		err = fmt.Errorf("found %d columns, expected %d", len(set.Columns), columnCount)
	}
	if err != nil {
		set.Close()
		return nil, wrapCorruption(path, err)
	}
	return set, nil
}

// mapFile maps the file and begins set.tx. It closes the file descriptor: bbolt reads only through the mapping,
// which stays valid after the descriptor is closed and the file is unlinked.
func (set *Set) mapFile() error {
	file, err := os.Open(set.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	set.db, err = bbolt.Open(set.Path, 0, &bbolt.Options{
		ReadOnly: true, Timeout: time.Second,
		OpenFile: func(string, int, fs.FileMode) (*os.File, error) { return file, nil },
	})
	if err == nil {
		set.tx, err = set.db.Begin(false)
	}
	return err
}

func (set *Set) openColumns() error {
	if err := set.mapFile(); err != nil {
		return err
	}
	return set.tx.ForEach(func(name []byte, bucket *bbolt.Bucket) error {
		c, isComplete := decodeColumn(set.Path, bucket.Get(valueKey))
		if !isComplete || c.name != UnsafeString(name) {
			return fmt.Errorf("column %q has an invalid header", name)
		}
		adviseKernel(c.Raw, unix.MADV_NORMAL) // bbolt disables read-ahead, which slows a cold-cache scan
		set.Columns[c.name] = c
		return nil
	})
}

// wrapCorruption converts err to a *CorruptionError for path, unless it is one already or is a system call error.
func wrapCorruption(path string, err error) error {
	_, isCorruption := errors.AsType[*CorruptionError](err)
	_, isSystemError := errors.AsType[unix.Errno](err)
	if isCorruption || isSystemError {
		return err
	}
	return &CorruptionError{File: path, Problem: err.Error()}
}

// adviseKernel calls madvise with advice on the mapped range data, from its first page boundary. It skips a range too
// small to justify the system call.
func adviseKernel(data []byte, advice int) {
	const minAdviceSize = 256 << 10
	if len(data) >= minAdviceSize {
		pageSize := uintptr(os.Getpagesize())
		_ = unix.Madvise(data[-getAddress(data)%pageSize:], advice) // madvise is only a hint, so its error is ignored
	}
}

func getAddress(data []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(data))) }

// ReleasePages drops the file's pages from the resident set, so that a scan of a large index does not inflate RSS. The
// pages remain in the page cache.
func (set *Set) ReleasePages() {
	if set.db != nil {
		for _, c := range set.Columns {
			adviseKernel(c.Raw, unix.MADV_DONTNEED)
		}
	}
}

// ContainsAddress reports whether the file is mapped at the address.
func (set *Set) ContainsAddress(address uintptr) bool {
	for _, c := range set.Columns {
		if getAddress(c.checksums) <= address && address < getAddress(c.Raw)+uintptr(len(c.Raw)) {
			return true
		}
	}
	return false
}

// RecoverCorruption calls the package-level RecoverCorruption for an f that reads only this file.
func (set *Set) RecoverCorruption(f func() error) error {
	return RecoverCorruption(func(address uintptr) string {
		if set.ContainsAddress(address) {
			return set.Path
		}
		return ""
	}, f)
}

// Column returns the column with the given name. It panics with a *CorruptionError if there is none.
func (set *Set) Column(name string) *Column {
	c := set.Columns[name]
	if c == nil {
		panic(&CorruptionError{File: set.Path, Problem: "column " + name + " is missing"})
	}
	return c
}

// Table returns the table in the columns name and name+".at". It panics if either is missing.
func (set *Set) Table(name string) Table {
	return Table{Offsets: set.Column(name + ".at"), Data: set.Column(name)}
}

// Close unmaps the file, which invalidates every slice and string read from it.
func (set *Set) Close() {
	if set.tx != nil {
		_ = set.tx.Rollback() // the transaction is read-only, so no data can be lost
	}
	if set.db != nil {
		_ = set.db.Close() // unmaps the file, then reports that mapFile has closed the descriptor
	}
}

// GetFullSet returns set.Base if set is a patch, and otherwise set.
func (set *Set) GetFullSet() *Set { return cmp.Or(set.Base, set) }
