package format

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"testing"
)

// listCorpusFiles returns the files below $NBSCOUT_CORPUS, or else the samples.
func listCorpusFiles(b *testing.B) []string {
	return listCandidateFiles(b, cmp.Or(os.Getenv("NBSCOUT_CORPUS"), samplesDirectory))
}

// BenchmarkRead times each reader, and all together, on one goroutine.
func BenchmarkRead(b *testing.B) {
	byReader := map[string][]string{}
	for _, file := range listCorpusFiles(b) {
		readerName := "other"
		if r, _ := ReadFile(file, "/x"); len(r.Notebooks) > 0 {
			readerName = r.Notebooks[0].Format
		} else if len(r.Jobs) > 0 {
			readerName = "pipeline"
		}
		byReader[readerName], byReader["all"] = append(byReader[readerName], file), append(byReader["all"], file)
	}
	for _, readerName := range slices.Sorted(maps.Keys(byReader)) {
		b.Run(readerName, func(b *testing.B) {
			var size int64
			for _, file := range byReader[readerName] {
				size += must(os.Stat(file)).Size()
			}
			b.SetBytes(size)
			b.ReportAllocs()
			for b.Loop() {
				for _, file := range byReader[readerName] {
					_, _ = ReadFile(file, "/x") // a corpus may contain malformed files
				}
			}
		})
	}
}

// BenchmarkParquet writes the corpus as an index and reads it back. Throughput is in bytes of cell text.
func BenchmarkParquet(b *testing.B) {
	var rows []IndexRow
	var size int64
	for _, file := range listCorpusFiles(b) {
		r, _ := ReadFile(file, file)
		for _, nb := range r.Notebooks {
			for i, c := range nb.Cells {
				rows, size = append(rows, NewIndexRow(nb, i)), size+int64(len(c.Text))
			}
		}
	}
	file := writeRows(b.TempDir()+"/index.parquet", rows...)
	b.Run("write", func(b *testing.B) {
		b.SetBytes(size)
		for b.Loop() {
			writeRows(file, rows...)
		}
	})
	b.Run("read", func(b *testing.B) {
		b.SetBytes(size)
		for b.Loop() {
			collectNotebooks(must(ReadFile(file, "")))
		}
	})
}

// BenchmarkLargeOutput reads a notebook with 200 MiB of each kind of output.
func BenchmarkLargeOutput(b *testing.B) {
	for _, kind := range slices.Sorted(maps.Keys(largeOutputs)) {
		b.Run(kind, func(b *testing.B) {
			const size = 200 << 20
			b.SetBytes(size)
			for b.Loop() {
				must(readLargeOutput(kind, size))
			}
		})
	}
}
