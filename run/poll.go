package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// pollUntilDone polls the run until it ends, times out, is interrupted or cannot be reached, and returns its last
// state. The timeout counts from since.
func (t *taskExecution) pollUntilDone(ctx context.Context, since time.Time) State {
	var deadline <-chan time.Time
	timeout := time.Duration(t.Timeout * float64(time.Second))
	if timeout > 0 {
		deadline = time.After(time.Until(since.Add(timeout)))
	}
	for failureCount := 0; ; {
		state, err := t.pollState(ctx)
		switch {
		case err == nil && state.Outcome != "":
			return state
		case err == nil:
			failureCount = 0
		case ctx.Err() == nil:
			failureCount++
			if failureCount == maxPollFailures {
				return State{Outcome: Unknown, ErrorClass: classDetached, Error: err.Error()}
			}
			t.emitEvent(Event{Kind: Warning, Message: err.Error() + "; trying again"})
		}
		select {
		case <-time.After(t.getPollInterval()):
		case <-deadline:
			return t.cancelRemoteRun(ctx,
				State{Outcome: TimedOut, ErrorClass: classTimeout, Error: fmt.Sprintf("still running after %v", timeout)})
		case <-ctx.Done():
			cause := context.Cause(ctx)
			if errors.Is(cause, ErrDetach) {
				return State{Outcome: Unknown, ErrorClass: classDetached, Error: cause.Error()}
			}
			return t.cancelRemoteRun(ctx, State{Outcome: Cancelled, ErrorClass: classInterrupted, Error: "interrupted"})
		}
	}
}

func (t *taskExecution) getPollInterval() time.Duration { return cmp.Or(t.Poll, DefaultPoll) }

func (t *taskExecution) getRemoteHandle() Handle { return Handle{ID: t.RemoteID, Memo: t.Memo} }

// cancelRemoteRun requests cancellation and polls until the run ends. It returns requested if the run was cancelled,
// the platform's state if it ended first, and an Unknown state if cancellation was not confirmed.
func (t *taskExecution) cancelRemoteRun(ctx context.Context, requested State) State {
	timeout := cmp.Or(t.cancelTimeout, defaultCancelTimeout)
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer stop()
	t.emitEvent(Event{Kind: Cancelling, Message: requested.Error})
	// Cancel fails if the run has just ended, so poll before reporting cancelErr
	cancelErr := t.Runner.Cancel(ctx, t.getRemoteHandle())
	for failureCount := 0; ; {
		state, err := t.pollState(ctx)
		if err != nil {
			failureCount++
		}
		switch {
		case state.Outcome == Cancelled || state.Outcome == TimedOut:
			requested.Name, requested.Ended = state.Name, state.Ended
			return requested
		case state.Outcome != "":
			return state
		case ctx.Err() != nil && cancelErr == nil:
			cancelErr = fmt.Errorf("the run was still active after the timeout of %v", timeout)
		case failureCount == maxPollFailures:
			cancelErr = cmp.Or(cancelErr, err)
		}
		if cancelErr != nil {
			return State{
				Outcome: Unknown, ErrorClass: classUnconfirmed,
				Error: requested.Error + ", and the cancellation was not confirmed: " + cancelErr.Error(),
			}
		}
		time.Sleep(min(t.getPollInterval(), time.Second))
	}
}

// pollState requests the run's state, and emits an event for each field that has changed.
func (t *taskExecution) pollState(ctx context.Context) (State, error) {
	state, err := t.Runner.Poll(ctx, t.getRemoteHandle())
	if err != nil {
		state = State{}
	}
	hasNewURL := state.URL != "" && state.URL != t.URL
	if hasNewURL {
		t.URL = state.URL
		_ = t.journal.updateEntry(t.entry) // recordOutcome retries the write and returns its error
	}
	switch {
	case !t.hasPolled:
		t.emitEvent(Event{Kind: Started, RemoteID: t.RemoteID, URL: t.URL})
	case hasNewURL:
		t.emitEvent(Event{Kind: Linked, RemoteID: t.RemoteID, URL: t.URL})
	}
	t.hasPolled = true
	if state.Cluster != "" && state.Cluster != t.reportedState.Cluster {
		t.reportedState.Cluster = state.Cluster
		t.emitEvent(Event{Kind: OnCluster, Cluster: state.Cluster})
	}
	if err == nil && (state.Name != t.reportedState.Name || state.Detail != t.reportedState.Detail) {
		t.reportedState.Name, t.reportedState.Detail = state.Name, state.Detail
		t.emitEvent(Event{Kind: Changed, State: state.Name, Message: state.Detail})
	}
	t.reportedState.LogFolder = cmp.Or(state.LogFolder, t.reportedState.LogFolder)
	return state, err
}
