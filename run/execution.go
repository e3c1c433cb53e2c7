package run

import (
	"context"
	"errors"
	"slices"
	"time"
	"uuid"

	"github.com/charmbracelet/x/ansi"

	"nbscout/analysis/secrets"
	"nbscout/notebook"
)

// A taskExecution is the state of one task while the engine runs it.
type taskExecution struct {
	*Engine
	*entry
	journal             *journal
	argumentValues      []string // the values to redact from the log
	hasUnknownArguments bool     // true after AttachToRun, since the log stores no arguments
	reportedState       State    // the state that events have reported so far
	hasPolled           bool

	masker    *secrets.Masker // the secret masker; nil until the task finishes
	maskerErr error
}

func (t *taskExecution) runTask(ctx context.Context, task Task) error {
	t.Status, t.Started = Running, time.Now().Truncate(time.Millisecond)
	if err := t.journal.updateEntry(t.entry); err != nil {
		t.Status, t.Started = Skipped, time.Time{}
		return err
	}
	t.emitEvent(Event{Kind: Submitting})
	submitting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(submitGracePeriod, cancel) })
	handle, err := t.Runner.Submit(submitting, task, uuid.NewV4().String())
	stop()
	cancel()
	t.RemoteID, t.Memo = handle.ID, handle.Memo
	_, isReplyLost := errors.AsType[lostReplyError](err)
	switch {
	case isReplyLost:
		return t.recordOutcome(State{Outcome: Unknown, ErrorClass: classReplyLost, Error: err.Error()})
	case err != nil:
		t.RemoteID, t.Memo = "", ""
		return t.recordOutcome(State{Outcome: Failed, ErrorClass: classRefused, Error: err.Error()})
	}
	_ = t.journal.updateEntry(t.entry) // the run must be polled regardless; recordOutcome retries the write
	return t.recordOutcome(t.pollUntilDone(ctx, t.Started))
}

func (t *taskExecution) recordOutcome(end State) error {
	t.Status, end.Error = end.Outcome, ansi.Strip(end.Error) // IPython colours its tracebacks
	if end.Outcome != Unknown {
		t.Finished = time.Now().Truncate(time.Millisecond)
		if end.Ended.After(t.Started) && end.Ended.Before(t.Finished) { // the run may have ended before AttachToRun
			t.Finished = end.Ended
		}
		if !t.Started.IsZero() {
			t.DurationMS = new(t.Finished.Sub(t.Started).Milliseconds())
		}
	}
	// A sync may have found more secrets while the task ran. The outcome is logged even after an interrupt.
	t.masker, t.maskerErr = t.Log.loadMasker(context.Background())
	t.ExitValue, t.Error = t.redactForLog(end.ExitValue), t.redactForLog(end.Error)
	t.ErrorClass, t.URL = t.redactText(end.ErrorClass), t.masker.MaskText(notebook.Address{}, t.URL)
	err := t.journal.updateEntry(t.entry)
	t.emitEvent(Event{
		Kind: Finished, Status: t.Status, State: end.Name, DurationMS: t.DurationMS, RemoteID: t.RemoteID, URL: t.URL,
		LogFolder: t.reportedState.LogFolder,
		ExitValue: truncateMiddle(t.maskSecrets(end.ExitValue), MaxShown), ErrorClass: t.ErrorClass,
		Error: truncateMiddle(t.maskSecrets(end.Error), MaxShown),
	})
	return err
}

func (t *taskExecution) redactForLog(text string) string {
	if t.hasUnknownArguments && text != "" {
		return "[not logged after an attach: it could repeat an argument]"
	}
	if t.maskerErr != nil && text != "" {
		return "[not logged: the index could not be read, so its secrets could not be masked]"
	}
	return t.redactText(text)
}

func (t *taskExecution) maskSecrets(text string) string {
	return t.masker.MaskText(t.getAddress(), text)
}

// redactText masks secrets before arguments, since redacting a substring of a secret would prevent the masker from
// matching the remainder.
func (t *taskExecution) redactText(text string) string {
	values := slices.Clone(t.argumentValues)
	for _, value := range t.argumentValues {
		values = append(values, t.maskSecrets(value))
	}
	return truncateMiddle(redactArguments(t.maskSecrets(text), values), MaxLogged)
}

func (t *taskExecution) emitEvent(event Event) {
	event.Time = time.Now().Truncate(time.Millisecond)
	event.RunID, event.Index, event.Source, event.Path = t.RunID, t.Index, t.Source, t.Path
	event.Message = truncateMiddle(t.maskSecrets(event.Message), MaxLogged)
	if t.Events != nil {
		t.Events(event)
	}
}
