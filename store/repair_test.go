package store

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"nbscout/notebook"
	"nbscout/store/internal/column"
	"nbscout/store/internal/segment"
)

// writeNumberedIndex returns a closed index of one segment. Every notebook has one unique cell and one shared cell.
func writeNumberedIndex(t *testing.T, notebookCount, textLength int) (dir string, m *model) {
	w, m := newTestWriter(t), newModel()
	for index := range notebookCount {
		text := fmt.Sprintf("orders %d %s", index, strings.Repeat("x", textLength+index%50))
		nb := newTestNotebook(fmt.Sprintf("prod:/etl/%04d", index), text, "import os")
		nb.URL, nb.Modified = fmt.Sprint("https://prod.example/#notebook/", index), time.Unix(1_700_000_000, 0)
		requireNoError(t, w.Put(nb, Origin{Item: nb.Path, Version: "1"}))
		m.notebooks[nb.Address()] = nb
	}
	w.SetState("prod", &SourceState{Skipped: []Skip{{Path: "/locked", Reason: "denied"}}})
	requireNoError(t, w.FinishSync(t.Context()))
	requireNoError(t, w.Close())
	return w.disk.dir, m
}

func loadTestManifest(t *testing.T, dir string) *manifest {
	m, err := readManifest(dir)
	requireNoError(t, err)
	return m
}

// convertToFormat1 removes the format 2 additions from the index in dir.
func convertToFormat1(t *testing.T, dir string) {
	m := loadTestManifest(t, dir)
	removeTrailer := func(entry *fileEntry) {
		entry.Size, entry.Pages = int64(entry.Pages)*column.PageSize, 0
		requireNoError(t, os.Truncate(filepath.Join(dir, entry.File), entry.Size))
	}
	for index := range m.Segments {
		removeTrailer(&m.Segments[index].fileEntry)
	}
	for source, entry := range m.Sources {
		removeTrailer(&entry.fileEntry)
		m.Sources[source] = entry
	}
	payload := bytes.Replace(m.encode()[checksumLength:], fmt.Append(nil, "index ", Format), []byte("index 1"), 1)
	encoded := append([]byte(computeManifestChecksum(payload)), payload...)
	requireNoError(t, os.WriteFile(filepath.Join(dir, manifestName), encoded, 0o600))
	requireNoError(t, os.Remove(filepath.Join(dir, backupName)))
}

func readTestFile(t *testing.T, dir, name string) []byte {
	data, err := os.ReadFile(filepath.Join(dir, name))
	requireNoError(t, err)
	return data
}

// zeroPages returns a copy of the index in dir, in which the given pages of the named file are zeros.
func zeroPages(t *testing.T, dir, name string, pages ...int) string {
	dir = copyIndex(t, dir)
	data := readTestFile(t, dir, name)
	for _, page := range pages {
		clear(column.SlicePage(data, page))
	}
	requireNoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	return dir
}

func repairIndex(t *testing.T, dir string) RepairReport {
	t.Helper()
	report, err := RepairIndex(t.Context(), dir, nil, FixtureIndexes...)
	requireNoError(t, err)
	return report
}

func loadTestState(t *testing.T, dir string) *SourceState {
	state, err := openTestSnapshot(t, dir).ReadState("prod")
	requireNoError(t, err)
	return state
}

func TestRepairRestoresAnyZeroedPage(t *testing.T) {
	t.Parallel()
	dir, m := writeNumberedIndex(t, 100, 100)
	manifest, expectedState := loadTestManifest(t, dir), loadTestState(t, dir)
	for _, name := range []string{manifest.Segments[0].File, manifest.Sources["prod"].File, manifestName, backupName} {
		data := readTestFile(t, dir, name)
		for page := range column.CountBlocks(len(data)) {
			if len(bytes.Trim(column.SlicePage(data, page), "\x00")) == 0 {
				continue
			}
			corruptDir := zeroPages(t, dir, name, page)
			corruptData := readTestFile(t, corruptDir, name)
			report := repairIndex(t, corruptDir)
			if len(report.CorruptFiles) != 1 || report.NeedsSync() || report.KeptCount != len(m.notebooks) {
				t.Fatalf("page %d of %s: report = %+v, expected 1 corrupt file and no data loss", page, name, report)
			}
			checkContents(t, openTestSnapshot(t, corruptDir), m)
			if !reflect.DeepEqual(loadTestState(t, corruptDir), expectedState) {
				t.Fatalf("page %d of %s: repaired state = %.200v, expected %.200v", page, name, loadTestState(t, corruptDir),
					expectedState)
			}
			if !bytes.Equal(readTestFile(t, report.QuarantineDirectory, name), corruptData) {
				t.Fatalf("page %d: %s in %s differs from corruptData (%d bytes), expected identical bytes", page, name,
					report.QuarantineDirectory, len(corruptData))
			}
		}
	}
}

// listNotebooksByPage maps each page of the segment file at path to the indexes of the notebooks with bytes in it:
// byText for cell text, and byRecord for records.
func listNotebooksByPage(t *testing.T, path string) (byText, byRecord map[int][]int) {
	file, err := column.CarveFile(path)
	requireNoError(t, err)
	seg := segment.New(file.Set, nil, nil)
	byText, byRecord = map[int][]int{}, map[int][]int{}
	addNotebook := func(byPage map[int][]int, n int, part []byte) {
		for page := file.FindPage(part); page <= file.FindPage(part[len(part)-1:]); page++ {
			byPage[page] = append(byPage[page], n)
		}
	}
	for n := range seg.NotebookCount {
		addNotebook(byRecord, n, seg.Records.Bytes(n))
		for cell := range seg.Row(n).CellCount() {
			lo, hi := seg.TextOffsets.ReadOffsetRange(int(seg.CellTexts(seg.Row(n).FirstCell() + cell).Text))
			piece, _ := slices.BinarySearch(seg.ChunkStarts, lo+1)
			addNotebook(byText, n, seg.Chunks[piece-1].Raw[lo-seg.ChunkStarts[piece-1]:][:hi-lo])
		}
	}
	return byText, byRecord
}

// checkSalvage corrupts each of pages separately with overwrite. Only notebooks with text in that page may be lost,
// and only records in that page may lose their metadata.
func checkSalvage(t *testing.T, path string, m *model, pages []int, overwrite func(page []byte)) {
	byText, byRecord := listNotebooksByPage(t, path)
	original, expected := readTestFile(t, path, ""), m.listSortedNotebooks()
	corruptPath := filepath.Join(t.TempDir(), "corrupt")
	for _, page := range pages {
		data := bytes.Clone(original)
		overwrite(column.SlicePage(data, page))
		requireNoError(t, os.WriteFile(corruptPath, data, 0o600))
		file, err := column.CarveFile(corruptPath)
		requireNoError(t, err)
		s := segment.NewSalvager(file)
		if s.CountNotebooks() != len(expected) {
			t.Fatalf("page %d: CountNotebooks() = %d, expected %d", page, s.CountNotebooks(), len(expected))
		}
		for n, nb := range expected {
			rec := s.ReadRecord(n)
			var isValid bool
			switch {
			case rec == nil || rec.CloneAddress() != nb.Address():
			case !s.FillTexts(rec):
				isValid = slices.Contains(byText[page], n)
			case rec.IsPartial:
				isValid = slices.Contains(byRecord[page], n) && reflect.DeepEqual(rec.Notebook.Cells, nb.Cells)
			default:
				isValid = reflect.DeepEqual(&rec.Notebook, nb)
			}
			if !isValid {
				t.Fatalf("corrupt page %d: ReadRecord(%d) = %.200v, expected %.200v except for fields in that page", page,
					n, rec, nb)
			}
		}
	}
}

func TestSalvageWithoutParityLosesOnlyTheCorruptPage(t *testing.T) {
	t.Parallel()
	dir, m := writeNumberedIndex(t, 1200, 20) // each offset column occupies two pages
	convertToFormat1(t, dir)
	entry := loadTestManifest(t, dir).Segments[0]
	pages := make([]int, entry.Size/column.PageSize)
	for page := range pages {
		pages[page] = page
	}
	random := rand.NewChaCha8([32]byte{})
	checkSalvage(t, filepath.Join(dir, entry.File), m, pages, func(page []byte) { clear(page) })
	checkSalvage(t, filepath.Join(dir, entry.File), m, pages, func(page []byte) { _, _ = random.Read(page) })
}

func TestSalvageToleratesCorruptChecksumPagesInMultiPieceText(t *testing.T) {
	t.Parallel()
	dir, m := writeNumberedIndex(t, 90, 100_000)
	convertToFormat1(t, dir)
	path := filepath.Join(dir, loadTestManifest(t, dir).Segments[0].File)
	var pages []int
	for name, page := range column.ReadFirstPages(path) {
		if strings.HasPrefix(name, "text") {
			pages = append(pages, page, page+1)
		}
	}
	if len(pages) != 6 {
		t.Fatalf("pages = %v, expected 6: two each for text.at and two text chunks", pages)
	}
	checkSalvage(t, path, m, pages, func(page []byte) { clear(page) })
}

func TestRepairRecordsItsLossesAndEraseDeletesTheQuarantine(t *testing.T) {
	t.Parallel()
	dir, m := writeNumberedIndex(t, 300, 100)
	convertToFormat1(t, dir)
	name := loadTestManifest(t, dir).Segments[0].File
	columnPages := column.ReadFirstPages(filepath.Join(dir, name))
	textPage := columnPages["text/0"] + 2
	byText, _ := listNotebooksByPage(t, filepath.Join(dir, name))
	var expectedLost []notebook.Address
	for _, n := range byText[textPage] {
		expectedLost = append(expectedLost, m.listSortedNotebooks()[n].Address())
	}
	dir = zeroPages(t, dir, name, textPage, columnPages["records"])
	report := repairIndex(t, dir)
	if !slices.Equal(report.LostAddresses, expectedLost) || report.LostCount != len(expectedLost) ||
		len(report.PartialAddresses) == 0 {
		t.Fatalf("report = %+v, expected LostAddresses = %v and non-empty PartialAddresses", report, expectedLost)
	}
	state := loadTestState(t, dir)
	if !state.Incomplete || len(state.Skipped) != 1+len(report.LostAddresses)+len(report.PartialAddresses) {
		t.Errorf("state = %+v, expected Incomplete and a Skip for each lost or partial notebook", state)
	}
	info, err := os.Stat(report.QuarantineDirectory)
	if err != nil || info.Mode().Perm() != 0o700 {
		t.Fatalf("Stat(QuarantineDirectory) = %v, err = %v; expected mode 0700", info, err)
	}
	w := openTestWriter(t, dir)
	requireNoError(t, w.FinishSync(t.Context()))
	readTestFile(t, report.QuarantineDirectory, name) // FinishSync does not delete the quarantined file
	requireNoError(t, w.EraseSupersededText(t.Context()))
	if _, err := os.Stat(report.QuarantineDirectory); !os.IsNotExist(err) {
		t.Errorf("Stat(quarantine directory) after EraseSuperseded: err = %v, expected ErrNotExist", err)
	}
}

func TestRepairUsesManifestBackupOrReportsRebuild(t *testing.T) {
	t.Parallel()
	dir, m := writeNumberedIndex(t, 20, 10)
	deleted, gone := m.listSortedNotebooks()[0].Address(), m.listSortedNotebooks()[1].Address()
	w := openTestWriter(t, dir)
	w.Delete(deleted)
	w.SetGone(gone, true)
	requireNoError(t, w.Commit(t.Context()))
	requireNoError(t, w.Close())
	delete(m.notebooks, deleted)
	m.gone[gone] = true

	dir = zeroPages(t, dir, manifestName, 0)
	noBackupDir := zeroPages(t, dir, backupName, 0)
	report := repairIndex(t, dir)
	checkContents(t, openTestSnapshot(t, dir), m)
	if report.NeedsSync() {
		t.Errorf("with a backup: report = %+v, expected NeedsSync to be false", report)
	}
	report = repairIndex(t, noBackupDir)
	if !report.IsManifestRebuilt || report.KeptCount != 20 || !loadTestState(t, noBackupDir).Incomplete {
		t.Errorf("without a backup: report = %+v, expected IsManifestRebuilt, KeptCount = 20 and state.Incomplete", report)
	}
}

func TestRepairMarksALostStateIncomplete(t *testing.T) {
	t.Parallel()
	dir, m := writeNumberedIndex(t, 3, 10)
	requireNoError(t, os.Remove(filepath.Join(dir, loadTestManifest(t, dir).Sources["prod"].File)))
	report := repairIndex(t, dir)
	checkContents(t, openTestSnapshot(t, dir), m)
	if !slices.Equal(report.LostStates, []string{"prod"}) || !loadTestState(t, dir).Incomplete {
		t.Errorf("report.LostStates = %v, state.Incomplete = %t; expected [prod] and true", report.LostStates,
			loadTestState(t, dir).Incomplete)
	}
}
