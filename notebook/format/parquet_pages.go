package format

import (
	"bufio"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	layout "github.com/parquet-go/parquet-go/format"
)

// checkPages validates the page headers of one column chunk. The Parquet library allocates the sizes that they declare
// and no checksum covers them, so one corrupt byte could allocate gigabytes.
func checkPages(p part, column *layout.ColumnMetaData, rowCount int64) error {
	start := column.DataPageOffset
	if column.DictionaryPageOffset != 0 {
		start = column.DictionaryPageOffset
	}
	end := min(start+column.TotalCompressedSize, p.size)
	r := bufio.NewReaderSize(nil, 512)
	for start < end {
		rest := io.NewSectionReader(p.data, start, end-start)
		r.Reset(rest)
		var page layout.PageHeader
		if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(r)).Decode(&page); err != nil {
			return fmt.Errorf("corrupt Parquet: %v", err) //nolint:errorlint // a wrapped io.EOF would end the scan
		}
		bytesRead, _ := rest.Seek(0, io.SeekCurrent) // Seek to the current offset cannot fail
		compressedBytes, uncompressedBytes := int64(page.CompressedPageSize), int64(page.UncompressedPageSize)
		start += bytesRead - int64(r.Buffered()) + compressedBytes
		valueCount := int64(max(page.DataPageHeader.V.NumValues, page.DataPageHeaderV2.V.NumValues))
		dictionarySize := int64(page.DictionaryPageHeader.V.NumValues)
		if compressedBytes < 0 || start > end || valueCount > rowCount || dictionarySize > uncompressedBytes {
			return fmt.Errorf("corrupt Parquet: page header (%d bytes, %d values) exceeds the column chunk bounds",
				compressedBytes, valueCount)
		}
		if uncompressedBytes > max(MaxCompressedPageBytes, maxCompressionRatio*compressedBytes) {
			subject := fmt.Sprintf("a Parquet page with a compression ratio above %d", maxCompressionRatio)
			return newSizeLimitError(subject, MaxCompressedPageBytes)
		}
	}
	return nil
}
