package store

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"nbscout/store/internal/column"
	"nbscout/store/internal/segment"
)

// buildCorruptionFixture writes an index of two segments, with superseded and gone notebooks and a state.
func buildCorruptionFixture(t testing.TB) (dir string, m *model) {
	c, m, w := generator{rand.New(rand.NewPCG(7, 7))}, newModel(), newTestWriter(t)
	for _, count := range []int{150, 15} {
		requireNoError(t, w.FinishSync(t.Context()))
		for range count {
			nb := c.generateNotebook()
			requireNoError(t, w.Put(nb, Origin{}))
			m.notebooks[nb.Address()] = nb
		}
		w.SetState("prod", &SourceState{Skipped: []Skip{{Path: "/x", Reason: "why"}}})
		requireNoError(t, w.Commit(t.Context()))
	}
	requireNoError(t, w.Close())
	return w.disk.dir, m
}

// collectResults opens the index in dir, and formats the hits of several queries and a source state.
func collectResults(t testing.TB, dir string) (string, error) {
	s, err := Open(dir, FixtureIndexes...)
	if err != nil {
		return "", err
	}
	defer s.Close()
	return collectSnapshotResults(t, s)
}

func collectSnapshotResults(t testing.TB, s *Snapshot) (string, error) {
	var results []any
	for _, text := range []string{
		"e", "orders -lang:sql", `re:\d{4} folder:etl ran:2023`,
		"売上 user:ann scope:notebook", "is:clone | table:orders",
	} {
		r, err := s.Search(t.Context(), parseTestQuery(t, text))
		if err != nil {
			return "", err
		}
		for hit, err := range r.IterateHits() {
			if err != nil {
				return "", err
			}
			results = append(results, hit)
		}
	}
	state, err := s.ReadState("prod")
	return fmt.Sprint(results, state), err
}

func TestRepairRebuildsAMissingColumn(t *testing.T) {
	t.Parallel()
	w := newTestWriter(t)
	requireNoError(t, w.Put(newTestNotebook("p:/a", "merge into"), Origin{}))
	requireNoError(t, w.FinishSync(t.Context()))
	requireNoError(t, w.runTransaction(func(s *Snapshot, m *manifest) (_ bool, err error) {
		columns := map[string][]byte{}
		for name, c := range s.segments[0].Columns {
			columns[name] = c.Bytes()
		}
		delete(columns, "inText.sieves")
		putColumns := func(file *column.Writer) error { return file.PutColumns(columns) }
		m.Segments[0].fileEntry, err = w.disk.writeColumns(w.disk.newFileName(segmentKind), putColumns)
		return true, err
	}))
	requireNoError(t, w.Close())
	report, err := RepairIndex(t.Context(), w.disk.dir, nil, FixtureIndexes...)
	requireNoError(t, err)
	got := searchAndFormat(t, openTestSnapshot(t, w.disk.dir), "merge")
	if len(report.CorruptFiles) != 1 || got != "p:/a#1" {
		t.Errorf("after RepairIndex: hits = %q, report = %+v; want hits p:/a#1 and 1 corrupt file", got, report)
	}
}

func TestCorruptionIsDetectedAndRepairKeepsIntactNotebooks(t *testing.T) {
	t.Parallel()
	validDir, m := buildCorruptionFixture(t)
	want, err := collectResults(t, validDir)
	requireNoError(t, err)
	r := rand.New(rand.NewPCG(1, 2))
	corruptors := map[string]func(data []byte) []byte{
		"truncated": func(data []byte) []byte { return data[:r.IntN(len(data))] },
		"zeroed": func(data []byte) []byte {
			offset := r.IntN(len(data)) &^ (column.PageSize - 1)
			clear(data[offset:min(offset+column.PageSize, len(data))])
			return data
		},
		"flipped": func(data []byte) []byte {
			data[r.IntN(len(data))] ^= 1 << r.IntN(8)
			return data
		},
		"flipped in a page header": func(data []byte) []byte {
			data[r.IntN(len(data))&^(column.PageSize-1)+r.IntN(64)] ^= 1 << r.IntN(8)
			return data
		},
		"deleted": func([]byte) []byte { return nil },
	}
	manifest, err := readManifest(validDir)
	requireNoError(t, err)
	for _, file := range append(manifest.listFiles(), fileEntry{File: manifestName}) {
		for _, name := range []string{"truncated", "zeroed", "flipped", "flipped in a page header", "deleted"} {
			trialCount := 1
			if file == manifest.Segments[0].fileEntry && name != "deleted" {
				trialCount = 4
			}
			for range trialCount {
				dir := copyIndex(t, validDir)
				path := filepath.Join(dir, file.File)
				data, err := os.ReadFile(path)
				requireNoError(t, err)
				requireNoError(t, os.Remove(path))
				data = corruptors[name](data)
				if data != nil {
					requireNoError(t, os.WriteFile(path, data, 0o600))
				}
				got, err := collectResults(t, dir)
				corruption, ok := errors.AsType[*CorruptionError](err)
				if err != nil && (!ok || corruption.File != path) || err == nil && got != want {
					t.Fatalf("file %s, corruption %s: err = %v, want unchanged results or a CorruptionError for this file", file.File,
						name, err)
				}
				isLossless := !strings.HasSuffix(file.File, segmentKind)
				checkRepair(t, dir, m, err != nil, isLossless)
			}
		}
	}
}

func checkRepair(t *testing.T, dir string, m *model, isDetected, isLossless bool) {
	t.Helper()
	report, err := RepairIndex(t.Context(), dir, nil, FixtureIndexes...)
	requireNoError(t, err)
	isUnreported := isDetected && len(report.CorruptFiles) == 0
	if isUnreported || isLossless && report.LostCount > 0 || report.KeptCount+report.LostCount != len(m.notebooks) {
		t.Fatalf("RepairIndex report = %+v, want KeptCount + LostCount = %d (corruption detected: %t, lossless: %t)",
			report, len(m.notebooks), isDetected, isLossless)
	}
	s := openTestSnapshot(t, dir)
	recovered := newModel()
	infos, err := s.ListNotebooks("")
	requireNoError(t, err)
	for _, info := range infos {
		recovered.notebooks[info.Address] = m.notebooks[info.Address]
		if slices.Contains(report.PartialAddresses, info.Address) {
			t.Fatalf("report.PartialAddresses contains %v, want no notebook with partial metadata", info.Address)
		}
	}
	checkContents(t, s, recovered)
	checkQuery(t, s, recovered, "orders | 売上")
	checkConsistency(t, dir)
}

func TestRepairLosesOnlyCorruptNotebooks(t *testing.T) {
	t.Parallel()
	repeatWord := func(word string) string { return strings.Repeat(word+" ", column.BlockSize) }
	_, w := buildTestIndex(t,
		newTestNotebook("p:/a", repeatWord("alpha")),
		newTestNotebook("p:/b", repeatWord("beta")),
		newTestNotebook("p:/c", repeatWord("gamma")))
	requireNoError(t, w.Close())
	path := w.disk.joinPath(w.manifest.Segments[0].File)
	data, err := os.ReadFile(path)
	requireNoError(t, err)
	data[bytes.Index(data, []byte("beta beta"))+2*column.BlockSize] ^= 1
	clear(data[:2*column.PageSize]) // zeroes bbolt's meta pages; parity cannot restore two corrupt pages in one group
	requireNoError(t, os.WriteFile(path, data, 0o600))
	report, err := RepairIndex(t.Context(), w.disk.dir, nil, FixtureIndexes...)
	requireNoError(t, err)
	got := searchAndFormat(t, openTestSnapshot(t, w.disk.dir), "a")
	if got != "p:/a#1 p:/c#1" || fmt.Sprint(report.LostAddresses) != "[p:/b]" {
		t.Errorf("after RepairIndex: hits = %q, LostAddresses = %v; want p:/a#1 p:/c#1 and [p:/b]", got, report.LostAddresses)
	}
}

func TestTruncatingAnOpenFileReturnsCorruptionError(t *testing.T) {
	t.Parallel()
	dir, _ := buildCorruptionFixture(t)
	s := openTestSnapshot(t, dir)
	requireNoError(t, os.Truncate(s.segments[0].Path, 2*column.PageSize))
	_, err := collectSnapshotResults(t, s)
	if corruption, ok := errors.AsType[*CorruptionError](err); !ok || corruption.File != s.segments[0].Path {
		t.Errorf("search after truncation: err = %v, want a CorruptionError for %s", err, s.segments[0].Path)
	}
}

// FuzzSegmentFile overwrites part of a segment file. Searches must return unchanged results or a CorruptionError.
func FuzzSegmentFile(f *testing.F) {
	validDir, _ := buildCorruptionFixture(f)
	want, err := collectResults(f, validDir)
	requireNoError(f, err)
	m, err := readManifest(validDir)
	requireNoError(f, err)
	path := filepath.Join(validDir, m.Segments[1].File)
	original, err := os.ReadFile(path)
	requireNoError(f, err)
	for page := range uint8(6) {
		f.Add(page, uint16(8+page), []byte{1, 0, 0xff})
	}
	f.Fuzz(func(t *testing.T, page uint8, offset uint16, patch []byte) {
		data := bytes.Clone(original)
		copy(data[(int(page)*column.PageSize+int(offset)%column.PageSize)%len(data):], patch)
		requireNoError(t, os.WriteFile(path, data, 0o600))
		got, err := collectResults(t, validDir)
		if _, ok := errors.AsType[*CorruptionError](err); err != nil && !ok || err == nil && got != want {
			t.Fatalf("collectResults: err = %v, want unchanged results or a CorruptionError", err)
		}
		_, err = column.CarveFile(path)
		requireNoError(t, err)
	})
}

// FuzzSegmentColumns bypasses the checksums, to check that no input makes a decoder hang or allocate without bound.
func FuzzSegmentColumns(f *testing.F) {
	dir, _ := buildCorruptionFixture(f)
	validSnapshot := openTestSnapshot(f, dir)
	for _, name := range []string{
		"records", "records.at", "rows", "cells", "traits", "lists", "lists.at",
		"holders", "grams", "text.at", "words.at",
	} {
		f.Add(name, uint16(3), []byte{0xff, 0xff, 0xff, 0x7f})
	}
	f.Fuzz(func(t *testing.T, name string, offset uint16, patch []byte) {
		columns := map[string][]byte{}
		for name, c := range validSnapshot.segments[1].Columns {
			columns[name] = bytes.Clone(c.Bytes())
		}
		data := columns[name]
		if len(data) > 0 {
			copy(data[int(offset)%len(data):], patch)
		}
		s, err := openSnapshot(dir, newManifest(), FixtureIndexes...)
		requireNoError(t, err)
		err = s.runWithPanicRecovery(func() error {
			s.segments = append(s.segments, segment.New(column.NewSetInMemory(columns), nil, nil))
			_, err := collectSnapshotResults(t, s)
			return err
		})
		// Invalid content with valid checksums can only come from a bug in the writer.
		if err != nil && !errors.As(err, new(*CorruptionError)) && !errors.As(err, new(*InternalError)) {
			t.Fatalf("err = %v, want nil, a CorruptionError or an InternalError", err)
		}
	})
}

func TestManifestRoundTrip(t *testing.T) {
	t.Parallel()
	dir, _ := buildCorruptionFixture(t)
	m, err := readManifest(dir)
	requireNoError(t, err)
	data := m.encode()
	if decoded, err := decodeManifest("m", data); err != nil || !reflect.DeepEqual(decoded, m) {
		t.Errorf("decodeManifest() = %+v, err = %v; want %+v and no error", decoded, err, m)
	}
	for bit := range 8 * len(data) {
		data[bit/8] ^= 1 << (bit % 8)
		if _, err := decodeManifest("m", data); !errors.As(err, new(*CorruptionError)) {
			t.Fatalf("decodeManifest with bit %d flipped: err = %v, want a CorruptionError", bit, err)
		}
		data[bit/8] ^= 1 << (bit % 8)
	}
}
