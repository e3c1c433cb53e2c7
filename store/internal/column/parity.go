package column

import (
	"bytes"
	"crypto/subtle"
	"io"
	"os"
	"sort"

	"github.com/zeebo/xxh3"
)

// Since format 2, a segment or state file has a parity trailer after bbolt's last page:
//
//	a parity page [4096] for each group  a checksum [4] for each page
//
// Page i is in group i mod the group count, and a parity page is the XOR of its group. So any one corrupt page of
// a group can be restored, regardless of its content, and adjacent pages are in different groups. Only CheckIndex and
// RepairIndex read the trailer.

const (
	pagesPerParityGroup = 128
	pageChecksumSize    = 4
)

func countParityGroups(pageCount int) int {
	return (pageCount + pagesPerParityGroup - 1) / pagesPerParityGroup
}

func computeTrailerSize(pageCount int) int {
	return countParityGroups(pageCount)*PageSize + pageCount*pageChecksumSize
}

func computePageChecksum(page []byte) uint32 { return uint32(xxh3.Hash(page)) }

// SlicePage returns the page of data with the given index. The last page may be shorter than PageSize.
func SlicePage(data []byte, index int) []byte {
	return data[index*PageSize : min((index+1)*PageSize, len(data))]
}

// computeTrailer reads pageCount pages from r and returns their parity trailer.
func computeTrailer(r io.Reader, pageCount int) ([]byte, error) {
	const pagesPerRead = 64
	groupCount := countParityGroups(pageCount)
	trailer := make([]byte, groupCount*PageSize, computeTrailerSize(pageCount))
	buffer := make([]byte, min(pageCount, pagesPerRead)*PageSize)
	for index := range pageCount {
		if index%pagesPerRead == 0 {
			if _, err := io.ReadFull(r, buffer[:min(pageCount-index, pagesPerRead)*PageSize]); err != nil {
				return nil, err
			}
		}
		page, parity := SlicePage(buffer, index%pagesPerRead), SlicePage(trailer, index%groupCount)
		subtle.XORBytes(parity, parity, page)
		trailer = le.AppendUint32(trailer, computePageChecksum(page))
	}
	return trailer, nil
}

// appendTrailer appends the parity trailer to the file at path, which has pageCount pages.
func appendTrailer(path string, pageCount int) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	trailer, err := computeTrailer(file, pageCount)
	if err == nil {
		_, err = file.Write(trailer)
	}
	return err
}

// VerifyTrailer returns a *CorruptionError unless the file at path is pageCount pages followed by their trailer.
func VerifyTrailer(path string, pageCount int) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	expected, err := computeTrailer(file, pageCount)
	if err != nil {
		return &CorruptionError{File: path, Problem: unreadableProblem}
	}
	stored, err := io.ReadAll(file)
	if err != nil || !bytes.Equal(stored, expected) {
		return &CorruptionError{File: path, Problem: "a page fails its checksum"}
	}
	return nil
}

// restorePages corrects in place each page of data, a whole file, that is the only corrupt page in its group.
// A page is replaced only by content that matches its checksum, so data without a valid trailer is unchanged.
func restorePages(data []byte) {
	computeFileSize := func(pageCount int) int { return pageCount*PageSize + computeTrailerSize(pageCount) }
	pageCount := sort.Search(len(data)/PageSize, func(count int) bool { return computeFileSize(count) >= len(data) })
	if computeFileSize(pageCount) != len(data) {
		return
	}
	groupCount := countParityGroups(pageCount)
	stored := data[pageCount*PageSize:]
	actual, _ := computeTrailer(bytes.NewReader(data), pageCount) // cannot fail: data contains pageCount pages
	candidate := make([]byte, PageSize)
	for index := range pageCount {
		offset := groupCount*PageSize + index*pageChecksumSize
		expected := le.Uint32(stored[offset:])
		if le.Uint32(actual[offset:]) == expected {
			continue
		}
		subtle.XORBytes(candidate, SlicePage(stored, index%groupCount), SlicePage(actual, index%groupCount))
		subtle.XORBytes(candidate, candidate, SlicePage(data, index))
		if computePageChecksum(candidate) == expected {
			copy(SlicePage(data, index), candidate)
		}
	}
}
