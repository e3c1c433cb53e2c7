package column

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRestorePagesCorrectsOnePagePerGroup(t *testing.T) {
	t.Parallel()
	const pageCount = 2*pagesPerParityGroup + 5
	random := rand.NewChaCha8([32]byte{})
	expected := make([]byte, pageCount*PageSize)
	_, _ = random.Read(expected)
	trailer, err := computeTrailer(bytes.NewReader(expected), pageCount)
	if err != nil {
		t.Fatalf("computeTrailer error = %v, expected nil", err)
	}
	runLength := countParityGroups(pageCount) * PageSize
	for offset := 0; offset+runLength <= len(expected); offset += 7 * PageSize {
		data := slices.Concat(expected, trailer)
		_, _ = random.Read(data[offset : offset+runLength])
		restorePages(data)
		if !bytes.Equal(data[:len(expected)], expected) {
			t.Fatalf("restorePages with %d corrupt bytes at offset %d: data = %.32x, expected %.32x", runLength,
				offset, data[offset:], expected[offset:])
		}
	}
}
