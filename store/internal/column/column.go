// Package column is the file format of the index: immutable files of named, checksummed byte arrays that are read
// through a memory mapping. It also restores and salvages corrupt files.
package column

import (
	"encoding/binary"
	"sync/atomic"
	"unsafe"

	"github.com/zeebo/xxh3"

	"nbscout/store/internal/bitset"
)

// A Column is a named byte array that is read without copying. It is stored as one bbolt value:
//
//	length [8]  header checksum [4]  name length [1]  name  a checksum [4] for each 4 kB block  data  padding
//
// Integers are little-endian. The header checksum covers the name and the length, and seeds the block checksums. The
// header includes the name so that a repair can locate columns without bbolt.
// Each block is verified on its first read, so a search verifies only the blocks that it accesses.
// Reads panic with a *CorruptionError, which RecoverCorruption converts to an error.
type Column struct {
	file       string
	name       string
	Raw        []byte // the unverified data; Slice and Bytes verify it
	checksums  []byte
	seed       uint64
	verified   bitset.Set // the verified blocks; nil for an in-memory column
	isVerified atomic.Bool
}

const (
	// BlockSize is the number of bytes that one checksum covers.
	BlockSize  = 4096
	headerSize = 13
	// minValueSize is the value size at or above which bbolt stores a bucket in separate pages. The root B+tree then fits
	// in one leaf and has no branch pages, in which one flipped bit can make bbolt loop forever.
	minValueSize = PageSize/4 + 1
)

var le = binary.LittleEndian

func computeSeed(name string, length uint64) uint64 { return xxh3.HashStringSeed(name, length) }

func computeBlockChecksum(data []byte, seed uint64, block int) uint32 {
	lo := block * BlockSize
	return uint32(xxh3.Hash(data[lo:min(lo+BlockSize, len(data))]) + seed + uint64(block))
}

// CountBlocks returns the number of checksummed blocks in length bytes.
func CountBlocks(length int) int { return (length + BlockSize - 1) / BlockSize }

// EncodeColumn returns the stored form of the column name, whose data is the concatenation of parts.
func EncodeColumn[T string | []byte](name string, parts ...T) []byte {
	length := 0
	for _, part := range parts {
		length += len(part)
	}
	checksumOffset := headerSize + len(name)
	dataOffset := checksumOffset + 4*CountBlocks(length)
	value := make([]byte, dataOffset, max(dataOffset+length, minValueSize))
	for _, part := range parts {
		value = append(value, part...)
	}
	seed := putHeader(value, name, length)
	for block := range CountBlocks(length) {
		le.PutUint32(value[checksumOffset+4*block:], computeBlockChecksum(value[dataOffset:], seed, block))
	}
	return value[:cap(value)]
}

// putHeader writes the header for name and length to the start of value, and returns the block checksums' seed.
func putHeader(value []byte, name string, length int) (seed uint64) {
	seed = computeSeed(name, uint64(length))
	le.PutUint64(value, uint64(length))
	le.PutUint32(value[8:], uint32(seed))
	value[12] = byte(copy(value[headerSize:], name))
	return seed
}

// decodeColumn returns the column at the start of value, or nil if the header is invalid. If value is truncated, the
// column is truncated too and isComplete is false.
func decodeColumn(file string, value []byte) (c *Column, isComplete bool) {
	if len(value) < headerSize || len(value) < headerSize+int(value[12]) {
		return nil, false
	}
	length, checksumOffset := le.Uint64(value), headerSize+int(value[12])
	c = &Column{file: file, name: string(value[headerSize:checksumOffset])}
	c.seed = computeSeed(c.name, length)
	if le.Uint32(value[8:]) != uint32(c.seed) || length > 1<<40 {
		return nil, false
	}
	dataOffset := checksumOffset + 4*CountBlocks(int(length))
	if dataOffset > len(value) {
		return nil, false
	}
	c.checksums, c.Raw = value[checksumOffset:dataOffset], value[dataOffset:min(dataOffset+int(length), len(value))]
	c.verified = bitset.New(CountBlocks(int(length)))
	return c, len(c.Raw) == int(length)
}

// NewInMemory returns a column of data that has no file and no checksums.
func NewInMemory(name string, data []byte) *Column {
	c := &Column{name: name, Raw: data}
	c.isVerified.Store(true)
	return c
}

// ReportCorruption panics with a *CorruptionError that names the column and problem.
func (c *Column) ReportCorruption(problem string) {
	panic(&CorruptionError{File: c.file, Problem: "column " + c.name + " " + problem})
}

// Len returns the length in bytes.
func (c *Column) Len() int { return len(c.Raw) }

// Slice verifies and returns bytes [lo, hi). They alias the mapping, and are invalid once the snapshot is closed.
func (c *Column) Slice(lo, hi int) []byte {
	if lo < 0 || lo > hi || hi > len(c.Raw) {
		c.ReportCorruption("is shorter than its users expect")
	}
	if !c.isVerified.Load() {
		for block := lo / BlockSize; block*BlockSize < hi; block++ {
			if !c.verified.Has(block) {
				c.verifyBlock(block)
			}
		}
	}
	return c.Raw[lo:hi:hi]
}

func (c *Column) verifyBlock(block int) {
	if computeBlockChecksum(c.Raw, c.seed, block) != le.Uint32(c.checksums[4*block:]) {
		c.ReportCorruption("fails its checksum")
	}
	c.verified.AddAtomic(block)
}

// Bytes verifies and returns the whole column, with the same lifetime as a result of Slice.
func (c *Column) Bytes() []byte {
	data := c.Slice(0, len(c.Raw))
	if !c.isVerified.Load() {
		c.isVerified.Store(true)
	}
	return data
}

// Uint32 returns element i of a column of uint32 values.
func (c *Column) Uint32(i int) int { return int(le.Uint32(c.Slice(4*i, 4*i+4))) }

// Uint64 returns element i of a column of uint64 values.
func (c *Column) Uint64(i int) uint64 { return le.Uint64(c.Slice(8*i, 8*i+8)) }

// ReadOffsetRange returns elements i and i+1 of a column of uint32 offsets.
func (c *Column) ReadOffsetRange(i int) (lo, hi int) {
	pair := c.Slice(4*i, 4*i+8)
	return int(le.Uint32(pair)), int(le.Uint32(pair[4:]))
}

// UnsafeString returns a string that aliases b. If b is mapped, the string is invalid once the snapshot is closed.
func UnsafeString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// A Table is a list of byte strings: a column of their bytes, and a column of n+1 offsets into it.
type Table struct{ Offsets, Data *Column }

// Len returns the number of entries.
func (t Table) Len() int { return t.Offsets.Len()/4 - 1 }

// Bytes returns entry i without copying it.
func (t Table) Bytes(i int) []byte { return t.Data.Slice(t.Offsets.ReadOffsetRange(i)) }

// String returns entry i as a string that aliases the column.
func (t Table) String(i int) string { return UnsafeString(t.Bytes(i)) }

// A TableBuilder builds a Table: append to Data, then call EndEntry.
type TableBuilder struct{ Offsets, Data []byte }

// EndEntry ends an entry at the current length of Data.
func (b *TableBuilder) EndEntry() {
	if b.Offsets == nil {
		b.Offsets = make([]byte, 4)
	}
	b.Offsets = le.AppendUint32(b.Offsets, uint32(len(b.Data)))
}

// Add appends s to Data and ends the entry.
func (b *TableBuilder) Add(s string) {
	b.Data = append(b.Data, s...)
	b.EndEntry()
}

// Entry returns entry i, for which EndEntry must have been called.
func (b *TableBuilder) Entry(i int) []byte {
	return b.Data[le.Uint32(b.Offsets[4*i:]):le.Uint32(b.Offsets[4*i+4:])]
}

// AddColumns adds the table to columns under the keys name and name+".at", which Set.Table reads.
func (b *TableBuilder) AddColumns(columns map[string][]byte, name string) {
	columns[name], columns[name+".at"] = b.Data, b.Offsets
	if b.Offsets == nil {
		columns[name+".at"] = make([]byte, 4)
	}
}
