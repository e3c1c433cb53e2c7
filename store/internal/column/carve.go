package column

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// valueOffset is the offset of a bucket's only value in its page: after the page header, one element and the key.
const valueOffset = 16 + 16 + len("v")

// A CarvedFile is an in-memory copy of a corrupt file, with the columns that a scan for headers located in it.
type CarvedFile struct {
	*Set
	data           []byte
	corruptHeaders map[int]bool // the indexes of the pages in which RestoreHeader wrote a column header
}

// ReadPages returns the content of the file at path, with zeros for each page whose read fails with EIO. It returns nil
// if the file does not exist.
func ReadPages(path string) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	data := make([]byte, info.Size())
	for offset := 0; offset < len(data); offset += PageSize {
		_, err := file.ReadAt(SlicePage(data, offset/PageSize), int64(offset))
		if err != nil && !errors.Is(err, unix.EIO) {
			return nil, err
		}
	}
	return data, nil
}

// CarveFile reads the file at path, restores pages from parity where possible, and locates the columns by scanning for
// their headers, without bbolt.
func CarveFile(path string) (*CarvedFile, error) {
	data, err := ReadPages(path)
	if err != nil {
		return nil, err
	}
	restorePages(data)
	set := &Set{Path: path, Columns: map[string]*Column{}}
	for offset := valueOffset; offset < len(data); offset += PageSize {
		c, _ := decodeColumn(path, data[offset:])
		if c != nil {
			set.Columns[c.name] = c
			offset += len(c.Raw) / PageSize * PageSize
		}
	}
	return &CarvedFile{Set: set, data: data, corruptHeaders: map[int]bool{}}, nil
}

// TryRead calls read, and reports whether it returned without a *CorruptionError panic. Any other panic propagates.
func TryRead(read func()) (isValid bool) {
	defer func() {
		cause := recover()
		if _, ok := cause.(*CorruptionError); !ok && cause != nil {
			panic(cause)
		}
	}()
	read()
	return true
}

// ReadFirstPages maps each column name in the file at path to the index of its first page. The result is partial if
// bbolt's metadata pages are corrupt.
func ReadFirstPages(path string) map[string]int {
	const maxNameLength = 255
	set, pages := &Set{Path: path}, map[string]int{}
	defer set.Close()
	_ = recoverBoltPanic(path, func() error { // on error, columns with a corrupt header are not restored
		if err := set.mapFile(); err != nil {
			return err
		}
		return set.tx.ForEach(func(name []byte, bucket *bbolt.Bucket) error {
			if len(name) <= maxNameLength {
				pages[string(name)] = int(bucket.Root())
			}
			return nil
		})
	})
	return pages
}

// RestoreHeader rewrites the header of the named column if it is corrupt. page is the column's first page,
// as ReadFirstPages returns it. computeLength derives the column's length, and may panic on corruption.
func (f *CarvedFile) RestoreHeader(name string, page int, computeLength func() int) {
	if f.Columns[name] != nil || page <= 0 || page >= len(f.data)/PageSize {
		return
	}
	length := 0
	if !TryRead(func() { length = computeLength() }) {
		return
	}
	value := f.data[page*PageSize+valueOffset:]
	putHeader(value, name, length)
	c, _ := decodeColumn(f.Path, value)
	if c != nil {
		f.Columns[name], f.corruptHeaders[page] = c, true
	}
}

// IsRangeIntact reports whether bytes [lo, hi) of c are uncorrupted. A block spans two pages, and its checksum may be
// in a third. A checksum mismatch is therefore tolerated if one of those pages is detected as overwritten and the range
// does not overlap it.
func (f *CarvedFile) IsRangeIntact(c *Column, lo, hi int) bool {
	if TryRead(func() { c.Slice(lo, hi) }) {
		return true
	}
	for block := lo / BlockSize; block*BlockSize < hi; block++ {
		data := c.Raw[block*BlockSize : min((block+1)*BlockSize, c.Len())]
		pages := []int{f.FindPage(c.checksums[4*block:]), f.FindPage(data), f.FindPage(data[len(data)-1:])}
		isOverwritten := func(page int) bool { return f.isOverwritten(c, page) }
		if !isBlockValid(c, block) && !slices.ContainsFunc(pages, isOverwritten) {
			return false
		}
	}
	for page := f.FindPage(c.Raw[lo:]); page <= f.FindPage(c.Raw[hi-1:]); page++ {
		if f.isOverwritten(c, page) {
			return false
		}
	}
	return true
}

func isBlockValid(c *Column, block int) bool { return TryRead(func() { c.verifyBlock(block) }) }

// FindPage returns the index of the page in which part, a slice of f.data, starts.
func (f *CarvedFile) FindPage(part []byte) int {
	return int(getAddress(part)-getAddress(f.data)) / PageSize
}

// isOverwritten reports whether page is blank, or both blocks of c that overlap it mismatch readable checksums.
func (f *CarvedFile) isOverwritten(c *Column, page int) bool {
	if f.isBlank(page) {
		return true
	}
	block := page - f.FindPage(c.Raw) // the block that starts in page
	isCorrupt := func(block int) bool {
		checksumPage := f.FindPage(c.checksums[4*block:])
		return !f.isBlank(checksumPage) && !isBlockValid(c, block)
	}
	return block > 0 && block < CountBlocks(c.Len()) && isCorrupt(block-1) && isCorrupt(block)
}

// isBlank reports whether page is all zeros or had a corrupt column header.
func (f *CarvedFile) isBlank(page int) bool {
	return f.corruptHeaders[page] || strings.Trim(UnsafeString(SlicePage(f.data, page)), "\x00") == ""
}
