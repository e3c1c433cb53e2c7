package run

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"uuid"

	"github.com/gofrs/flock"

	"nbscout/analysis/secrets"
)

// The log is a directory with two files for each run:
//
//	ID.jsonl  one Row per line, initially one per task. An update appends the row, and the last version is current;
//	          when the run finishes, the file is atomically replaced with one line per task
//	ID.lock   locked by the process that executes the run, and removed when it finishes
//
// A row's status is set to "running" before its task is submitted. After a kill, a "pending" task has therefore not
// started, and a "running" task may have. Readers test the lock to detect whether the writer process is alive.
const (
	rowsExt = ".jsonl"
	lockExt = ".lock"
)

// ErrNoSuchRun is returned if the log contains no run with the requested id.
var ErrNoSuchRun = errors.New("no such run")

// A Row is the log's record of one task.
type Row struct {
	RunID      string    `json:"pipeline_run_id"`
	Name       string    `json:"pipeline_name"`
	Index      int       `json:"child_index"` // the 0-based task index
	Path       string    `json:"notebook_path"`
	Status     Status    `json:"status"`
	Started    time.Time `json:"started_at,omitzero"`
	Finished   time.Time `json:"finished_at,omitzero"`
	DurationMS *int64    `json:"duration_ms,omitzero"`
	ExitValue  string    `json:"exit_value,omitzero"`
	ErrorClass string    `json:"error_class,omitzero"`
	Error      string    `json:"error_message,omitzero"`
	Source     string    `json:"source"`
	RemoteID   string    `json:"remote_id,omitzero"`
	URL        string    `json:"url,omitzero"`
}

// Duration returns the task's elapsed time, or zero if it is unknown.
func (r Row) Duration() time.Duration {
	if r.DurationMS == nil {
		return 0
	}
	return time.Duration(*r.DurationMS) * time.Millisecond
}

// An entry is a Row with the fields that AttachToRun requires.
type entry struct {
	Row
	Created time.Time `json:"created_at"`
	Timeout float64   `json:"timeout_seconds,omitzero"`
	HasArgs bool      `json:"has_args,omitzero"`
	Memo    string    `json:"memo,omitzero"`
}

// A Log is the directory of run log files.
type Log struct {
	Dir string
	// LoadMasker returns the masker for secret values in the log. If it is nil, only scanner findings are masked.
	LoadMasker func(context.Context) (*secrets.Masker, error)
}

// newRunID returns a short id that sorts by time: its last component starts with the fractional second of now.
func newRunID(now time.Time) string {
	return fmt.Sprintf("%s-%02x%s", now.UTC().Format("20060102-150405"), int64(now.Nanosecond())*256/1e9,
		uuid.NewV4().String()[:4])
}

func (l Log) isRunActive(id string) bool {
	lock := flock.New(filepath.Join(l.Dir, id+lockExt), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	isUnlocked, err := lock.TryRLock()
	return err == nil && !isUnlocked
}

func (l Log) readEntries(id string, isActive bool) ([]entry, error) {
	file := filepath.Join(l.Dir, id+rowsExt)
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var entries []entry
	// Bytes after the last newline belong to an append that is in progress or was interrupted.
	for n, line := range slices.Collect(bytes.Lines(text[:bytes.LastIndexByte(text, '\n')+1])) {
		var e entry
		if err := json.Unmarshal(line, &e); err != nil || e.RunID != id || e.Index < 0 || e.Index > len(entries) {
			return nil, fmt.Errorf("run log %s is corrupt at line %d; delete the file to discard that run", file, n+1)
		}
		switch {
		case !isActive && e.Status == Pending:
			e.Status, e.ErrorClass, e.Error = Skipped, classKilled, "nbscout stopped before this was started"
		case !isActive && e.Status == Running:
			e.Status, e.ErrorClass, e.Error = Unknown, classKilled, "nbscout stopped while this was running"
		}
		if e.Index == len(entries) {
			entries = append(entries, e)
		}
		entries[e.Index] = e
	}
	if entries == nil {
		return nil, fmt.Errorf("run log %s has 0 rows; delete the file to discard that run", file)
	}
	return entries, nil
}

// ListIDs returns the id of every run, newest first.
func (l Log) ListIDs() ([]string, error) {
	files, err := os.ReadDir(l.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var ids []string
	for _, file := range slices.Backward(files) {
		if id, ok := strings.CutSuffix(file.Name(), rowsExt); ok && !strings.HasPrefix(id, ".") {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// ReadRows returns the rows of the run with exactly this id, in order.
func (l Log) ReadRows(id string) ([]Row, error) {
	entries, err := l.readEntries(id, l.isRunActive(id))
	return extractRows(entries), err
}

func extractRows(entries []entry) []Row {
	rows := make([]Row, len(entries))
	for i, e := range entries {
		rows[i] = e.Row
	}
	return rows
}

// minPartialIDLength prevents a short remote run id from accidentally matching part of a local run id.
const minPartialIDLength = 6

// FindRun returns the rows of the run that ref identifies: a run id, a unique prefix or suffix of a run id, or the
// remote id of a task (the latest run, if several match).
func (l Log) FindRun(ref string) ([]Row, error) {
	ids, err := l.ListIDs()
	if err != nil {
		return nil, err
	}
	if slices.Contains(ids, ref) {
		return l.ReadRows(ref)
	}
	var partial []string
	for _, id := range ids {
		rows, _ := l.ReadRows(id) // skip a corrupt log file, so that other runs can still match
		if ref != "" && slices.ContainsFunc(rows, func(r Row) bool { return r.RemoteID == ref }) {
			return rows, nil
		}
		if len(ref) >= minPartialIDLength && (strings.HasPrefix(id, ref) || strings.HasSuffix(id, ref)) {
			partial = append(partial, id)
		}
	}
	switch len(partial) {
	case 0:
		return nil, fmt.Errorf("%w: %q; list run ids with: nbscout runs", ErrNoSuchRun, ref)
	case 1:
		return l.ReadRows(partial[0])
	}
	return nil, fmt.Errorf("run id %q is ambiguous: it matches %d runs; list run ids with: nbscout runs", ref,
		len(partial))
}

// EraseOutput erases the exit values and errors of source's runs, which may contain notebook text. The rows are
// retained.
func (l Log) EraseOutput(ctx context.Context, source string) error {
	ids, err := l.ListIDs()
	for _, id := range ids {
		rows, _ := l.ReadRows(id)
		if len(rows) > 0 && rows[0].Source == source && !l.isRunActive(id) {
			err = errors.Join(err, l.rewriteRows(ctx, id, func(r *Row) { r.ExitValue, r.Error = "", "" }))
		}
	}
	return err
}

// rewriteRows applies change to each row of a run that is not active.
func (l Log) rewriteRows(ctx context.Context, id string, change func(*Row)) error {
	j, err := l.lockJournal(ctx, id)
	if err != nil {
		return err
	}
	defer j.close()
	if j.entries, err = l.readEntries(id, false); err != nil {
		return err
	}
	for i := range j.entries {
		change(&j.entries[i].Row)
	}
	return j.saveEntries()
}
