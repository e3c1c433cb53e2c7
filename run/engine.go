package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"
)

const (
	// DefaultTimeout is the default timeout of a notebook task. A job or spec defines its own timeout.
	DefaultTimeout = 1800 * time.Second
	// DefaultPoll is the interval between two status requests.
	DefaultPoll = 5 * time.Second
	// submitGracePeriod is how long an interrupt waits for the submit response, whose run id is needed to cancel.
	submitGracePeriod = 20 * time.Second
	// defaultCancelTimeout is the maximum time to wait for the platform to confirm a cancellation.
	defaultCancelTimeout = 2 * time.Minute
	// maxPollFailures is the number of consecutive failed polls, each including HTTP retries, after which the connection
	// is considered lost.
	maxPollFailures = 3
)

// The error classes that nbscout assigns. All others come from a platform.
const (
	classRefused     = "SubmitRefused"
	classReplyLost   = "ReplyLost"
	classDetached    = "ConnectionLost"
	classUnconfirmed = "CancelUnconfirmed"
	classTimeout     = "Timeout"
	classInterrupted = "Interrupted"
	classKilled      = "Killed"
)

// ErrDetach leaves the remote run active if it is the cause of the cancelled context. Any other cause cancels the run.
var ErrDetach = errors.New("detached from the remote run")

// An Engine runs tasks in order on one Runner.
type Engine struct {
	Runner    Runner
	Log       Log
	Poll      time.Duration // the poll interval; zero selects DefaultPoll
	KeepGoing bool          // continue after a task that is known to have failed
	Events    func(Event)   // the event callback, called on the engine's goroutine; may be nil

	cancelTimeout time.Duration // overrides defaultCancelTimeout in tests
}

// RunBatch executes batch, which must have passed CheckTasks, and returns its rows. A failed task is not an error.
// A failed log write is returned as an error, and the remaining tasks are skipped.
func (e *Engine) RunBatch(ctx context.Context, batch Batch) ([]Row, error) {
	j, err := e.createJournal(ctx, batch)
	if err != nil {
		return nil, err
	}
	defer j.close()
	if err := j.saveEntries(); err != nil {
		return nil, err
	}
	skipReason := "" // once set, the remaining tasks are skipped
	for i, task := range batch.Tasks {
		t := &taskExecution{Engine: e, journal: j, entry: &j.entries[i], argumentValues: task.listArgumentValues()}
		if skipReason == "" && ctx.Err() != nil {
			skipReason = "the run was interrupted"
		}
		if skipReason != "" {
			t.Status, t.Error = Skipped, skipReason
			t.emitEvent(Event{Kind: Finished, Status: Skipped, Error: skipReason})
			continue
		}
		err = t.runTask(ctx, task)
		switch {
		case err != nil:
			skipReason = "the log could not be written"
		case ctx.Err() != nil:
		case t.Status == Unknown: // the task may still be running, so the next task could overlap it
			skipReason = "the outcome of " + t.Path + " is unknown"
		case t.Status != OK && !e.KeepGoing:
			skipReason = t.Path + " did not succeed"
		}
	}
	return extractRows(j.entries), cmp.Or(j.saveEntries(), err)
}

func (e *Engine) createJournal(ctx context.Context, batch Batch) (*journal, error) {
	if len(batch.Tasks) == 0 {
		return nil, errors.New("the batch has 0 tasks, expected at least 1")
	}
	now := time.Now()
	id, name := newRunID(now), path.Base(batch.Tasks[0].Path)
	otherCount := len(batch.Tasks) - 1
	if otherCount > 0 {
		name += fmt.Sprintf(" and %d more", otherCount)
	}
	j, err := e.Log.lockJournal(ctx, id)
	if err != nil {
		return nil, err
	}
	masker, _ := e.Log.loadMasker(ctx) // a corrupt index must not abort the run; task output is then not logged
	for i, task := range batch.Tasks {
		j.entries = append(j.entries, entry{
			RunID: id, Name: cmp.Or(batch.Name, name), Index: i, Path: task.Path, Status: Pending, Source: batch.Source,
			Created: now, Timeout: task.Timeout.Seconds(), HasArgs: len(task.listArgumentValues()) > 0,
		})
		j.entries[i].Row = j.entries[i].MaskSecrets(masker)
	}
	return j, nil
}

// AttachToRun polls the unfinished task of the logged run id, and returns the run's rows. It does not submit the later
// tasks, since the log does not store their arguments. The timeout restarts, because otherwise attaching after the
// original deadline would cancel the run.
func (e *Engine) AttachToRun(ctx context.Context, id string) ([]Row, error) {
	j, err := e.Log.lockJournal(ctx, id)
	if err != nil {
		return nil, err
	}
	defer j.close()
	if j.entries, err = e.Log.readEntries(id, false); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(j.entries, func(e entry) bool { return e.Status == Unknown && e.RemoteID != "" })
	if i < 0 {
		return extractRows(j.entries), nil
	}
	t := &taskExecution{Engine: e, journal: j, entry: &j.entries[i]}
	t.hasUnknownArguments = t.HasArgs
	t.Status, t.ErrorClass, t.Error = Running, "", ""
	if err := j.saveEntries(); err != nil {
		return nil, err
	}
	err = t.recordOutcome(t.pollUntilDone(ctx, time.Now()))
	return extractRows(j.entries), cmp.Or(j.saveEntries(), err)
}

// ImportRemoteRun adds the externally started run remoteID to the log, for use with AttachToRun.
func (e *Engine) ImportRemoteRun(ctx context.Context, source, remoteID string) (id string, err error) {
	if _, err := e.Runner.Poll(ctx, Handle{ID: remoteID}); err != nil {
		return "", fmt.Errorf("import remote run %s: %w", remoteID, err)
	}
	j, err := e.createJournal(ctx, Batch{Source: source, Tasks: []Task{{Path: "run " + remoteID}}})
	if err != nil {
		return "", err
	}
	defer j.close()
	adopted := &j.entries[0]
	adopted.Status, adopted.RemoteID, adopted.HasArgs = Running, remoteID, true
	return adopted.RunID, j.saveEntries()
}
