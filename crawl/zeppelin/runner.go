package zeppelin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"nbscout/crawl"
	"nbscout/crawl/httpclient"
	"nbscout/notebook/format"
	"nbscout/run"
)

// A Zeppelin run has no ID or state. Only paragraphs have a status, which stays FINISHED from an earlier run until this
// run reaches them. So Submit stores a fingerprint of every runnable paragraph in the handle, and Poll uses a
// paragraph's status only after its fingerprint has changed or it was observed running. Since 0.9 the server reports
// whether the note is running. Before 0.9, the interval between two paragraphs is indistinguishable from termination.

const (
	// defaultIdleTimeout is how long a server before 0.9 may be idle, with paragraphs pending, before the run is
	// considered terminated.
	defaultIdleTimeout = 30 * time.Second
	// timestampResolution is the server's clock resolution. Two runs within it would have equal fingerprints.
	timestampResolution = time.Second
	startPollInterval   = 250 * time.Millisecond
	// memoPrefix distinguishes a handle with no runnable paragraphs from one that Submit did not create.
	memoPrefix = "stamps:"
)

// A Runner runs whole notes. It implements run.Runner.
type Runner struct {
	source       *Source
	notes        []crawl.Entry
	legacyServer bool // true before Zeppelin 0.9, which has no run parameters and may block the submit request
	idleTimeout  time.Duration

	endedAt   map[string]time.Time // the end time of the last run, keyed by note ID
	sawActive map[string]bool      // the set of paragraph IDs observed active in the current run
	idleSince time.Time
	cancelled bool
}

// NewRunner returns a runner for the server. Zeppelin supports no compute options.
func (s *Source) NewRunner(ctx context.Context, compute run.Compute) (_ run.Runner, err error) {
	options := compute.ListOptions()
	if options != nil {
		return nil, run.NewUnsupportedOptionError("Zeppelin", options[0])
	}
	r := &Runner{source: s, idleTimeout: defaultIdleTimeout, endedAt: map[string]time.Time{}, sawActive: map[string]bool{}}
	r.legacyServer, err = s.isLegacyServer(ctx)
	if err != nil {
		return nil, err
	}
	r.notes, err = s.List(ctx, "/")
	return r, err
}

// DescribeTarget implements run.Runner.
func (r *Runner) DescribeTarget() string {
	return r.source.client.BaseURL() + ", on each note's interpreters"
}

// Check implements run.Runner.
func (r *Runner) Check(ctx context.Context, task *run.Task) (err error) {
	if !task.IsNotebook() {
		return run.NewUnsupportedOptionError("Zeppelin", "--job or --spec")
	}
	if r.legacyServer && len(task.Args) > 0 {
		return errors.New("run arguments require Zeppelin 0.9 or later")
	}
	var ids []string
	for _, note := range r.notes {
		if note.Path == task.Path || note.Path+"~"+note.ID == task.Path {
			ids = append(ids, note.ID)
		}
	}
	switch {
	case len(ids) == 0:
		return errors.New("no such note on the server, or read permission is denied")
	case len(ids) == 1:
		task.ID = ids[0]
	case !slices.Contains(ids, task.ID):
		return fmt.Errorf("the path matches %d notes; append ~ID to it, where ID is one of %s", len(ids),
			strings.Join(ids, ", "))
	}
	if _, err = r.fetchIdleJob(ctx, task.ID); err != nil {
		return err
	}
	return r.source.inspectNote(ctx, task)
}

// inspectNote sets task.Current to the server's copy of the note. It rejects an argument for a note form, $${name}: the
// server passes run parameters to paragraph forms only, and a note form would keep its last value.
func (s *Source) inspectNote(ctx context.Context, task *run.Task) error {
	var raw json.RawMessage
	if err := s.getJSON(ctx, buildNotePath(task.ID), &raw); err != nil {
		return err
	}
	task.Current, _ = format.ReadZeppelinNote(bytes.NewReader(raw)) // an unparsable note may still run
	var note struct{ NoteForms map[string]json.RawMessage }
	_ = json.Unmarshal(raw, &note) // an unparsable note has no note forms to check
	for _, name := range slices.Sorted(maps.Keys(task.Args)) {
		if note.NoteForms[name] != nil {
			return fmt.Errorf("%s is a note form, which a run cannot set; set it at %s, or make it a paragraph form",
				name, s.buildNoteURL(task.ID))
		}
	}
	return nil
}

func (s *Source) isLegacyServer(ctx context.Context) (bool, error) {
	var body json.RawMessage
	if err := s.getJSON(ctx, "/api/version", &body); err != nil {
		return false, fmt.Errorf("get the server version: %w", err)
	}
	var about struct{ Version string }
	var major, minor int
	if json.Unmarshal(body, &about) != nil { // Zeppelin 0.7 returns a JSON string
		return true, nil //nolint:nilerr // the decoding error identifies 0.7
	}
	_, _ = fmt.Sscanf(about.Version, "%d.%d", &major, &minor) // an unparsable version is treated as legacy
	return major == 0 && minor < 9, nil
}

// Submit implements run.Runner. It is never retried, since the server accepts no idempotency token.
func (r *Runner) Submit(ctx context.Context, task run.Task, _ string) (run.Handle, error) {
	if err := httpclient.Sleep(ctx, time.Until(r.endedAt[task.ID].Add(timestampResolution))); err != nil {
		return run.Handle{}, err
	}
	paragraphs, err := r.source.fetchParagraphs(ctx, task.ID)
	if err != nil {
		return run.Handle{}, err
	}
	before, err := r.fetchIdleJob(ctx, task.ID)
	if err != nil {
		return run.Handle{}, err
	}
	fingerprints := url.Values{}
	for _, p := range paragraphs {
		if p.isRunnable(r.legacyServer) {
			fingerprints.Set(p.ID, before.findParagraph(p.ID).computeFingerprint())
		}
	}
	clear(r.sawActive)
	r.idleSince, r.cancelled = time.Time{}, false
	err = r.startRun(ctx, task)
	if errors.Is(err, httpclient.ErrUncertain) {
		err = run.NewLostReplyError(err)
	}
	return run.Handle{ID: task.ID, Memo: memoPrefix + fingerprints.Encode()}, err
}

func (r *Runner) startRun(ctx context.Context, task run.Task) error {
	req := httpclient.Request{Method: http.MethodPost, Path: buildJobPath(task.ID), Once: true}
	if !r.legacyServer {
		req.Query = url.Values{"blocking": {"false"}}
		if len(task.Args) > 0 {
			req.JSON = map[string]any{"params": task.Args}
		}
		return r.source.callAPI(ctx, req, nil)
	}
	// On Zeppelin 0.8 the request blocks until the run ends. An active paragraph confirms the start, and the run continues
	// independently of the request.
	result := make(chan error, 1)
	go func() { result <- r.source.callAPI(context.WithoutCancel(ctx), req, nil) }()
	for {
		select {
		case err := <-result:
			// A paragraph has no interpreter. The preceding paragraphs have run, or on 0.7 are still running.
			if httpclient.GetStatusCode(err) == http.StatusPreconditionFailed {
				return nil
			}
			return err
		case <-ctx.Done():
			return fmt.Errorf("%w (%w)", ctx.Err(), httpclient.ErrUncertain)
		case <-time.After(startPollInterval):
			if current, err := r.source.fetchJob(ctx, task.ID); err == nil && current.isActive() {
				return nil
			}
		}
	}
}

// Poll implements run.Runner.
func (r *Runner) Poll(ctx context.Context, h run.Handle) (run.State, error) {
	memo, hasPrefix := strings.CutPrefix(h.Memo, memoPrefix)
	fingerprints, err := url.ParseQuery(memo)
	if !hasPrefix || err != nil {
		return run.State{}, errors.New("cannot poll a Zeppelin run that nbscout did not start: Zeppelin assigns no run ID")
	}
	current, err := r.source.fetchJob(ctx, h.ID)
	if err != nil {
		return run.State{}, err
	}
	finished, stopped := r.computeProgress(current, fingerprints)
	detail := fmt.Sprintf("%d of %d paragraphs finished", finished, len(fingerprints))
	state := run.State{Name: "RUNNING", Detail: detail, URL: r.source.buildNoteURL(h.ID)}
	if current.isActive() || r.idleSince.IsZero() {
		r.idleSince = time.Now()
	}
	switch {
	case current.isActive() && r.cancelled: // a cancel request between paragraphs has no effect, so repeat it
		_ = r.Cancel(ctx, h) // on error, the next poll retries the cancel request
	case current.isActive():
	case stopped.Status == "ERROR":
		state.Name, state.Outcome, state.ErrorClass = stopped.Status, run.Failed, stopped.Status
		state.Error = r.source.fetchFailureMessage(ctx, h.ID, stopped.ID)
	case stopped.Status == "ABORT":
		state.Name, state.Outcome, state.ErrorClass = "ABORT", run.Cancelled, "ABORT"
	case finished == len(fingerprints):
		state.Name, state.Outcome = "FINISHED", run.OK
	case r.legacyServer && time.Since(r.idleSince) < r.idleTimeout:
	case r.cancelled:
		state.Name, state.Outcome, state.ErrorClass = "ABORT", run.Cancelled, "ABORT"
	default:
		state.Name, state.Outcome, state.ErrorClass = "STOPPED", run.Failed, "NotRun"
		state.Error = "nothing is running, but only " + state.Detail
		// A paragraph without an interpreter fails before it starts, so a repeated failure does not change its
		// fingerprint.
		isFailed := func(p paragraphStatus) bool { return p.Status == "ERROR" && fingerprints.Has(p.ID) }
		i := slices.IndexFunc(current.Paragraphs, isFailed)
		if i >= 0 {
			state.Error += "; " + r.source.fetchFailureMessage(ctx, h.ID, current.Paragraphs[i].ID)
		}
	}
	if state.Outcome != "" {
		r.endedAt[h.ID] = time.Now()
	}
	return state, nil
}

// computeProgress counts the paragraphs that this run finished, and returns the first that failed or was aborted.
func (r *Runner) computeProgress(current job, fingerprints url.Values) (finished int, stopped paragraphStatus) {
	for _, p := range current.Paragraphs {
		r.sawActive[p.ID] = r.sawActive[p.ID] || p.isActive()
		inThisRun := fingerprints.Has(p.ID) && (r.sawActive[p.ID] || p.computeFingerprint() != fingerprints.Get(p.ID))
		switch {
		case inThisRun && p.Status == "FINISHED":
			finished++
		case inThisRun && stopped.ID == "" && (p.Status == "ERROR" || p.Status == "ABORT"):
			stopped = p
		}
	}
	return finished, stopped
}

// Cancel implements run.Runner.
func (r *Runner) Cancel(ctx context.Context, h run.Handle) error {
	err := r.source.callAPI(ctx, httpclient.Request{Method: http.MethodDelete, Path: buildJobPath(h.ID)}, nil)
	r.cancelled = r.cancelled || err == nil
	return err
}

func (r *Runner) fetchIdleJob(ctx context.Context, id string) (job, error) {
	current, err := r.source.fetchJob(ctx, id)
	if err == nil && current.isActive() {
		err = errors.New("the note is already running; wait for completion, or cancel it at " + r.source.buildNoteURL(id))
	}
	return current, err
}
