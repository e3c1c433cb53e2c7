package tui

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"nbscout/service"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

const (
	// indexPollInterval is the interval between checks for an index commit by this or another process.
	indexPollInterval = time.Second
	// loadingIndicatorDelay is the duration after which a load is marked slow. A shorter delay causes flicker.
	loadingIndicatorDelay = 200 * time.Millisecond
)

// A callbackMsg is a function that a worker sends to be called on the event loop.
type callbackMsg func()

// A workerDoneMsg is the last message of a worker. It causes no redraw.
type workerDoneMsg struct{}

// A pollIndexMsg triggers loader.reopenIfStale.
type pollIndexMsg struct{}

func scheduleIndexPoll() tea.Cmd {
	return tea.Tick(indexPollInterval, func(time.Time) tea.Msg { return pollIndexMsg{} })
}

// A snapshotLease keeps a snapshot open until the loads that started on it have returned.
type snapshotLease struct {
	service  *service.Service
	snapshot *service.Snapshot
	loads    sync.WaitGroup
}

// A loader owns the current snapshot and the worker goroutines. Only post may be called off the event loop.
type loader struct {
	service        *service.Service // the service whose index reopenIfStale opens; may be replaced
	lease          *snapshotLease
	indicatorDelay time.Duration
	send           func(tea.Msg)
	onError        func(error)
	onNewSnapshot  func()

	ctx         context.Context // the workers' context, which close cancels
	cancel      context.CancelFunc
	workers     sync.WaitGroup
	workerCount int // the number of workers whose workerDoneMsg has not arrived

	isReopening, isReopenQueued bool
}

func newLoader(ctx context.Context, svc *service.Service, onError func(error), onNewSnapshot func()) (*loader, error) {
	snap, err := svc.OpenSnapshot()
	if err != nil {
		return nil, err
	}
	l := &loader{
		service: svc, lease: &snapshotLease{service: svc, snapshot: snap},
		indicatorDelay: loadingIndicatorDelay, onError: onError, onNewSnapshot: onNewSnapshot,
	}
	l.ctx, l.cancel = context.WithCancel(ctx)
	return l, nil
}

// close cancels the workers, waits for them because they may be reading the snapshot, and then closes the snapshot.
func (l *loader) close() {
	l.cancel()
	l.workers.Wait()
	l.lease.snapshot.Close()
}

// snapshot returns the current snapshot, for fast calls on the event loop. It may be closed after the next message.
func (l *loader) snapshot() *service.Snapshot { return l.lease.snapshot }

// postCallback schedules callback on the event loop. It must be called from a worker.
func (l *loader) postCallback(callback func()) { l.send(callbackMsg(callback)) }

// startWorker calls work in a goroutine, with a context that close cancels. To read the index, use load.
func (l *loader) startWorker(work func(ctx context.Context)) {
	l.workerCount++
	l.workers.Go(func() {
		defer func() {
			value := recover()
			if value != nil {
				stack := debug.Stack()
				// Bubble Tea restores the terminal only for a panic on the event loop.
				l.postCallback(func() { panic(fmt.Sprintf("%v\n\n%s", value, stack)) })
			}
			l.send(workerDoneMsg{})
		}()
		work(l.ctx)
	})
}

// A task is the state of one kind of load on a screen. Starting a load cancels the task's previous one and discards
// its result. The zero value is idle.
type task struct {
	running bool
	slow    bool  // whether the load has been running for longer than loader.indicatorDelay
	err     error // the error of the last load

	cancelContext context.CancelFunc
}

func (t *task) cancel() {
	if t.cancelContext != nil {
		t.cancelContext()
	}
	*t = task{}
}

// renderPlaceholder draws a placeholder for the result of t: t.err if it is set, or else activity if t.slow is true, or
// else no rows.
func (t *task) renderPlaceholder(theme *render.Theme, activity string, width int) []render.Line {
	switch {
	case t.err != nil:
		return widget.RenderNotice(theme.Error, t.err.Error(), width)
	case t.slow:
		return widget.RenderNotice(theme.Muted, activity+"…", width)
	}
	return nil
}

// startLoad calls work in a worker with the current snapshot, which stays open until it returns, and then onDone on the
// event loop. Work must not access the screen: copy its inputs first. If it fails, onDone is not called, and the
// error is shown and stored in t.err.
func (l *loader) startLoad[T any](t *task, work func(context.Context, *service.Snapshot) (T, error), onDone func(T)) {
	t.cancel()
	ctx, cancel := context.WithCancel(l.ctx)
	*t = task{running: true, cancelContext: cancel}
	lease := l.lease
	lease.loads.Add(1)
	markSlow := func() { t.slow = t.slow || ctx.Err() == nil }
	l.startWorker(func(context.Context) {
		defer lease.loads.Done()
		timer := time.AfterFunc(l.indicatorDelay, func() { l.postCallback(markSlow) })
		defer timer.Stop()
		value, err := work(ctx, lease.snapshot)
		l.postCallback(func() {
			if ctx.Err() != nil {
				return
			}
			t.cancel()
			if err != nil {
				t.err = err
				l.onError(err)
				return
			}
			onDone(value)
		})
	})
}

// reopenIfStale replaces the snapshot if the index has a later commit, or if l.service has changed.
func (l *loader) reopenIfStale() {
	if l.isReopening {
		l.isReopenQueued = true
		return
	}
	l.isReopening = true
	oldLease, svc := l.lease, l.service
	l.startWorker(func(ctx context.Context) {
		var snap *service.Snapshot
		var err error
		if oldLease.service != svc || oldLease.snapshot.IsStale() {
			snap, err = svc.OpenSnapshot()
		}
		replaced := make(chan struct{})
		l.postCallback(func() {
			l.finishReopen(svc, snap, err)
			close(replaced)
		})
		if snap == nil {
			return
		}
		select {
		case <-replaced:
			oldLease.loads.Wait()
			oldLease.snapshot.Close()
		case <-ctx.Done():
		}
	})
}

// finishReopen makes snap the current snapshot, unless it is nil.
func (l *loader) finishReopen(svc *service.Service, snap *service.Snapshot, err error) {
	if err != nil {
		l.onError(err)
	} else if snap != nil {
		l.lease = &snapshotLease{service: svc, snapshot: snap}
		l.onNewSnapshot()
	}
	l.isReopening = false
	if l.isReopenQueued {
		l.isReopenQueued = false
		l.reopenIfStale()
	}
}
