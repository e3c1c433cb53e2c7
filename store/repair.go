package store

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"nbscout/notebook"
	"nbscout/store/internal/bitset"
	"nbscout/store/internal/column"
	"nbscout/store/internal/segment"
)

// A RepairReport lists the corruption that RepairIndex found and the data that it could not recover.
type RepairReport struct {
	CheckReport
	KeptCount int // the notebook count after the repair, including gone notebooks
	// LostCount counts the notebooks whose text was unreadable. LostAddresses lists their addresses, except where every
	// copy of the address is unreadable too. The next sync fetches those that still exist in their source.
	LostCount     int
	LostAddresses []notebook.Address
	// PartialAddresses lists the recovered notebooks whose cells are intact, but whose links, parameters and flags were
	// lost.
	PartialAddresses []notebook.Address
	LostStates       []string // the sources whose skips, permissions and jobs were lost
	// IsManifestRebuilt is set if neither copy of the manifest was usable. Which notebooks were deleted or gone
	// is then unknown, and so is whether an entire segment is missing.
	IsManifestRebuilt   bool
	QuarantineDirectory string // the directory that contains the corrupt files, or "" if no file is corrupt
}

// NeedsSync reports whether the repair lost any data.
func (r *RepairReport) NeedsSync() bool {
	return r.LostCount+len(r.PartialAddresses)+len(r.LostStates) > 0 || r.IsManifestRebuilt
}

// A repairer contains the state of one call to RepairIndex.
type repairer struct {
	*disk
	report    RepairReport
	manifest  *manifest
	latestIDs map[notebook.Address]ID // the newest salvaged version at each address
}

// RepairIndex rebuilds the corrupt files of the index in dir from their verifiable content, moves the originals to the
// quarantine directory, and rebuilds derivedIndexes. It waits for the writer lock as OpenWriter does.
func RepairIndex(
	ctx context.Context, dir string, onWait func(holder string), derivedIndexes ...DerivedIndex,
) (RepairReport, error) {
	d, err := lockDisk(ctx, dir, onWait)
	if err != nil {
		return RepairReport{}, err
	}
	defer d.lock.Close()
	r := &repairer{disk: d, latestIDs: map[notebook.Address]ID{}}
	if err := r.loadManifest(ctx); err != nil {
		return r.report, err
	}
	m := r.manifest
	d.lastFileNumber = m.LastFile
	countBefore := m.countNotebooks()
	if len(r.report.CorruptFiles) > 0 {
		// Salvage reads copies in memory, so no file is mapped.
		findMappedFile := func(uintptr) string { return "" }
		err := column.RecoverCorruption(findMappedFile, func() error { return r.rebuildCorruptFiles(ctx) })
		if err != nil {
			return r.report, err
		}
	}
	r.report.KeptCount = m.countNotebooks()
	r.report.LostCount = max(countBefore-r.report.KeptCount, len(r.report.LostAddresses))
	w := &Writer{disk: d, derivedIndexes: derivedIndexes, batch: newBatch(), lastID: m.LastID, manifest: m}
	return r.report, errors.Join(d.deleteUnreferencedFiles(m), w.FinishSync(ctx))
}

// loadManifest sets r.manifest from the manifest file, else from its backup, else by reconstruction. It checks the
// files of a manifest that it could read.
func (r *repairer) loadManifest(ctx context.Context) (err error) {
	r.manifest, err = readManifest(r.dir)
	corruption, isCorrupt := errors.AsType[*CorruptionError](err)
	if isCorrupt {
		r.manifest, err = readBackup(r.dir)
		if errors.As(err, new(*CorruptionError)) || errors.Is(err, fs.ErrNotExist) {
			r.manifest, r.report.IsManifestRebuilt = r.reconstructManifest(), true
			r.report.CheckReport = CheckReport{Files: 1, CorruptFiles: []*CorruptionError{corruption}}
			return nil
		}
	}
	if err != nil {
		return err
	}
	r.report.CheckReport, err = checkFiles(ctx, r.dir, r.manifest)
	if isCorrupt {
		r.report.CorruptFiles = append(r.report.CorruptFiles, corruption)
	}
	return err
}

func (m *manifest) countNotebooks() (n int) {
	for _, source := range m.Sources {
		n += source.Notebooks + source.Gone
	}
	return n
}

// reconstructManifest returns a manifest of every segment in the directory, to replace a lost manifest. State files are
// omitted: a state file may belong to an incomplete commit, and the next sync recreates them.
func (d *disk) reconstructManifest() *manifest {
	m := newManifest()
	for _, name := range listFilesOfKind(d.dir, segmentKind) {
		m.Segments = append(m.Segments, segmentEntry{File: name})
		m.LastFile, _, _ = parseFileName(name)
	}
	return m
}

// rebuildCorruptFiles publishes the manifest with new files that replace the corrupt files.
func (r *repairer) rebuildCorruptFiles(ctx context.Context) error {
	m := r.manifest
	for _, corruption := range r.report.CorruptFiles {
		if err := r.quarantineAndReport(filepath.Base(corruption.File)); err != nil {
			return err
		}
	}
	entries := m.Segments
	m.Segments = nil
	// Iterate newest first: a reconstructed manifest has no Dead flags, so the latest version of a notebook must be
	// read before those that it supersedes.
	for _, entry := range slices.Backward(entries) {
		if r.report.IsManifestRebuilt || r.report.isCorrupt(entry.fileEntry) {
			var err error
			entry, err = r.salvageSegment(entry)
			if err != nil {
				return err
			}
		}
		if entry.File != "" {
			m.Segments = append(m.Segments, entry)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	slices.SortFunc(r.report.LostAddresses, notebook.Address.Compare)
	slices.SortFunc(r.report.PartialAddresses, notebook.Address.Compare)
	oldSources := maps.Clone(m.Sources)
	for source, entry := range m.Sources {
		if r.report.isCorrupt(entry.fileEntry) {
			entry.fileEntry = fileEntry{}
			m.Sources[source] = entry
		}
	}
	maps.DeleteFunc(m.Derived, func(_ string, entry derivedEntry) bool {
		return r.report.isCorrupt(entry.fileEntry) || r.report.isCorrupt(entry.Base)
	})
	m.Generation++
	if err := r.recountNotebooks(m, r.latestIDs); err != nil {
		return err
	}
	if err := r.repairStates(oldSources); err != nil {
		return err
	}
	return r.publishManifest(m)
}

func (r *repairer) quarantineAndReport(name string) error {
	exists, err := r.quarantineFile(name)
	if exists {
		r.report.QuarantineDirectory = r.joinPath(quarantineName)
	}
	return err
}

// salvageSegment writes a new segment of the live notebooks in entry whose text passes verification. It returns the
// zero segmentEntry if there are none.
func (r *repairer) salvageSegment(entry segmentEntry) (segmentEntry, error) {
	file, err := column.CarveFile(r.joinPath(entry.File))
	if err != nil {
		return segmentEntry{}, err
	}
	salvager := segment.NewSalvager(file)
	count := salvager.CountNotebooks()
	dead, gone := bitset.New(count), bitset.New(count)
	dead.UnionBytes(entry.Dead)
	gone.UnionBytes(entry.Gone)
	var records []segment.PendingRecord
	isIntact := count > 0
	for n := range count {
		rec := salvager.ReadRecord(n)
		hasTexts := rec != nil && salvager.FillTexts(rec)
		isIntact = isIntact && hasTexts && !rec.IsPartial
		if rec == nil || dead.Has(n) {
			continue
		}
		address := rec.CloneAddress()
		r.manifest.LastID = max(r.manifest.LastID, rec.ID)
		switch {
		case r.latestIDs[address] >= rec.ID:
		case !hasTexts:
			r.report.LostAddresses = append(r.report.LostAddresses, address)
		default:
			records = append(records, segment.PendingRecord{Record: &rec.Record, IsGone: gone.Has(n)})
			r.latestIDs[address] = rec.ID
			if rec.IsPartial {
				r.report.PartialAddresses = append(r.report.PartialAddresses, address)
			}
		}
	}
	if r.report.IsManifestRebuilt && !isIntact { // with no manifest, the file could not be checked beforehand
		err = r.quarantineAndReport(entry.File)
	}
	if err != nil || len(records) == 0 {
		return segmentEntry{}, err
	}
	return r.writeSegment(records, file.RecoverCorruption)
}

// recountNotebooks sets the Dead flag of each notebook that has a later version in latestIDs, and updates the counts
// in m.
func (d *disk) recountNotebooks(m *manifest, latestIDs map[notebook.Address]ID) error {
	s, err := openSnapshot(d.dir, m)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.runWithPanicRecovery(func() error {
		for doc := range s.segments.IterateDocs("") {
			if latestIDs[doc.Segment.Address(doc.Index)] > doc.ID() {
				doc.Segment.Dead.Add(doc.Index)
			}
		}
		m.copyFlags(s)
		m.countSources(s, nil)
		return nil
	})
}
