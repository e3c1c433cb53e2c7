package run

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// A journal is the log file of one run, locked for writing.
type journal struct {
	file           string
	lock           *flock.Flock
	entries        []entry
	hasPartialLine bool // an append failed, and may have left a partial line
}

func (l Log) lockJournal(ctx context.Context, id string) (*journal, error) {
	if err := os.MkdirAll(l.Dir, 0o700); err != nil {
		return nil, err
	}
	j := &journal{file: filepath.Join(l.Dir, id+rowsExt), lock: flock.New(filepath.Join(l.Dir, id+lockExt))}
	// Retry for one second: a reader holds the lock briefly, whereas another writer holds it for its entire run.
	wait, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, err := j.lock.TryLockContext(wait, 10*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("run %s is locked by another nbscout process; show its status with: nbscout runs %[1]s", id)
	}
	return j, err
}

// updateEntry makes a change to one entry durable.
func (j *journal) updateEntry(e *entry) error {
	if !j.hasPartialLine {
		j.hasPartialLine = j.appendEntry(e) != nil
		if !j.hasPartialLine {
			return nil
		}
	}
	return j.saveEntries()
}

func (j *journal) appendEntry(e *entry) error {
	file, err := os.OpenFile(j.file, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(e), file.Sync(), file.Close())
}

// saveEntries atomically replaces the file with one line per entry.
func (j *journal) saveEntries() error {
	var text bytes.Buffer
	for _, e := range j.entries {
		if err := json.NewEncoder(&text).Encode(e); err != nil {
			return err
		}
	}
	if err := renameio.WriteFile(j.file, text.Bytes(), 0o600, renameio.WithTempDir(filepath.Dir(j.file))); err != nil {
		return fmt.Errorf("write run log: %w", err)
	}
	dir, err := os.Open(filepath.Dir(j.file))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

func (j *journal) close() {
	_ = os.Remove(j.lock.Path()) // a stale lock file is harmless
	_ = j.lock.Close()
}
