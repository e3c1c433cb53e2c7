package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"nbscout/store/internal/column"
	"nbscout/store/internal/segment"
)

const lockName = "lock"

// A disk provides write access to the index directory while the writer lock is held.
type disk struct {
	dir            string
	lock           *flock.Flock
	lastFileNumber int64
	// faultHook, if not nil, lets tests inject an error or a crash before each step that modifies the directory.
	faultHook func(step, file string) error
}

// lockDisk acquires the writer lock of dir. If another process holds it, lockDisk calls onWait, if not nil, with a
// description of that process, and blocks until the lock is free or ctx is done.
func lockDisk(ctx context.Context, dir string, onWait func(holder string)) (*disk, error) {
	// Check the format before creating any file, so that an index of a newer format is not modified.
	if _, err := readManifest(dir); errors.Is(err, ErrNewer) {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	d := &disk{dir: dir, lock: flock.New(filepath.Join(dir, lockName), flock.SetPermissions(0o600))}
	locked, err := d.lock.TryLock()
	if err == nil && !locked {
		if onWait != nil {
			onWait(d.readLockHolder())
		}
		_, err = d.lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("acquire the writer lock of index %s: %w", dir, err)
	}
	host, _ := os.Hostname()
	holder := fmt.Sprintf("process %d on %s, since %s", os.Getpid(), host, time.Now().Format(time.DateTime))
	// The error is ignored: holder is informational, and `remove` must work on a full disk.
	_ = os.WriteFile(d.joinPath(lockName), []byte(holder), 0o600)
	return d, nil
}

func (d *disk) readLockHolder() string {
	holder, _ := os.ReadFile(d.joinPath(lockName))
	if len(holder) > 0 {
		return string(holder)
	}
	return "another process"
}

func (d *disk) joinPath(name string) string { return filepath.Join(d.dir, name) }

func (d *disk) injectFault(step, file string) error {
	if d.faultHook == nil {
		return nil
	}
	return d.faultHook(step, file)
}

// newFileName returns a unique file name with the extension kind. Its number is a strictly increasing timestamp, so
// names of one kind sort by creation time.
func (d *disk) newFileName(kind string) string {
	d.lastFileNumber = max(d.lastFileNumber+1, time.Now().UnixMicro())
	return fmt.Sprintf("%013x.%s", d.lastFileNumber, kind)
}

// parseFileName is the inverse of newFileName.
func parseFileName(name string) (number int64, kind string, ok bool) {
	digits, kind, _ := strings.Cut(name, ".")
	number, err := strconv.ParseInt(digits, 16, 64)
	return number, kind, err == nil && len(digits) == 13
}

// publishManifest atomically replaces the manifest with m. The files that m references must already be durable.
func (d *disk) publishManifest(m *manifest) error {
	m.LastFile = d.lastFileNumber
	encoded := m.encode()
	for _, step := range []struct {
		name string
		do   func() error
	}{
		{"sync directory", d.syncDirectory},
		{"rename", func() error { return d.replaceFile(backupName, encoded) }},
		{"rename", func() error { return d.replaceFile(manifestName, encoded) }},
		{"sync directory", d.syncDirectory},
	} {
		err := d.injectFault(step.name, manifestName)
		if err == nil {
			err = step.do()
		}
		if err != nil {
			return fmt.Errorf("write %s: %w", d.joinPath(manifestName), err)
		}
	}
	return nil
}

// replaceFile atomically sets the content of the named file.
func (d *disk) replaceFile(name string, data []byte) error {
	return renameio.WriteFile(d.joinPath(name), data, 0o600, renameio.WithTempDir(filepath.Dir(d.joinPath(name))))
}

// isBackupOutdated reports whether the backup differs from m, as after a crash in publishManifest.
func (d *disk) isBackupOutdated(m *manifest) bool {
	backup, err := readBackup(d.dir)
	if err != nil {
		return m.format >= firstFormatWithBackup
	}
	return backup.checksum != m.checksum
}

func (d *disk) syncDirectory() error {
	directory, err := os.Open(d.dir)
	if err != nil {
		return err
	}
	defer directory.Close()
	return directory.Sync()
}

// deleteUnreferencedFiles deletes the index files that m does not reference: superseded files and temporary files from
// a crash. A reader that has such a file open can use it until it closes the file.
func (d *disk) deleteUnreferencedFiles(m *manifest) error {
	entries, err := os.ReadDir(d.dir)
	if err != nil {
		return err
	}
	referenced := map[string]bool{}
	for _, entry := range m.listFiles() {
		referenced[entry.File] = true
	}
	for _, entry := range entries {
		name := entry.Name()
		_, _, isColumnFile := parseFileName(name)
		isTempManifest := strings.HasPrefix(name, "."+manifestName)
		if referenced[name] || !isColumnFile && !isTempManifest {
			continue
		}
		if err := d.injectFault("delete", name); err != nil {
			return err
		}
		if err := os.Remove(d.joinPath(name)); err != nil {
			return err
		}
	}
	return nil
}

// openColumns opens the file in dir that entry describes.
func openColumns(dir string, entry fileEntry) (*column.Set, error) {
	return column.Open(filepath.Join(dir, entry.File), entry.Size, entry.Columns)
}

// writeColumns writes the named file, with a parity trailer unless it is a derived file. deleteUnreferencedFiles
// deletes the file unless the manifest references it.
func (d *disk) writeColumns(name string, fill func(*column.Writer) error) (fileEntry, error) {
	_, kind, _ := parseFileName(name)
	info, err := column.WriteFile(d.joinPath(name), column.WriteOptions{
		WithParity:  kind == segmentKind || kind == stateKind,
		MappingSize: 2 * maxSegmentSize,
		BeforeStep:  func(step string) error { return d.injectFault(step, name) },
	}, fill)
	if err != nil {
		if pathError, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathError.Err
		}
		return fileEntry{}, fmt.Errorf("write %s: %w", d.joinPath(name), err)
	}
	return fileEntry{File: name, Size: info.Size, Columns: info.ColumnCount, Pages: info.PageCount}, nil
}

// writeSegment writes a segment that contains records, and reorders that slice. recoverPanic converts a panic to an
// error; the caller must run under it too.
func (d *disk) writeSegment(
	records []segment.PendingRecord, recoverPanic func(func() error) error,
) (segmentEntry, error) {
	builder := segment.NewBuilder(records)
	file, err := d.writeColumns(d.newFileName(segmentKind), func(w *column.Writer) error {
		return builder.Write(w, recoverPanic)
	})
	return segmentEntry{fileEntry: file, DataSize: builder.ComputeDataSize(), Gone: encodeFlags(builder.Gone)}, err
}
