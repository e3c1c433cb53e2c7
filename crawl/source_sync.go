package crawl

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"nbscout/notebook"
	"nbscout/store"
)

// A sourceSync is the sync of one source. Listing, fetching and reading permissions run concurrently in separate worker
// pools, because each has its own rate limit. walk.go lists folders and compares them with the index, plan.go batches
// the fetches, and fetch.go and item_writer.go store the results. When all pools are idle, reconcile.go handles missing
// notebooks and state.go saves the source state.
type sourceSync struct {
	Target
	opts   Options
	writer *store.Writer
	scope  *scope

	ctx                                 context.Context
	stop                                context.CancelCauseFunc
	listPool, fetchPool, permissionPool *workerPool
	requester                           *requester

	// mu guards the fields below. It is not held during a request or a notebook write.
	mu                 sync.Mutex
	indexed            *indexedState
	planner            planner
	dueForRefresh      map[string]bool
	visited            map[string]bool   // the set of visited folder paths
	itemByAddress      map[string]*item  // the item that owns each address
	addressByID        map[string]string // the item address of each ID that was read
	matchedExcludes    map[string]bool   // patterns that matched at least one path
	notes              map[string]store.ItemSummary
	arrived            map[string]uint64
	skips              []skip
	persistentWarnings []string
	jobs               []notebook.Job
	jobsError          string
	groups             map[string][]string
	dirty              bool // true if the notes or arrived map changed since the last checkpoint
	pendingListings    int  // the count of folders enqueued but not yet listed
	foundCount         int
	doneCount          int
	finished           bool
	report             Report
}

// An item is a listed entry that may contain notebooks.
type item struct {
	Entry
	address      string // the entry's Path, with the suffix ~ID after a collision
	nameHasSlash bool   // true if the item's name contains "/"
	readers      []string
}

func newSourceSync(w *store.Writer, snap *store.Snapshot, target Target, opts Options) (*sourceSync, error) {
	s, err := newScope(target.Folders, target.Exclude)
	if err != nil {
		return nil, err
	}
	l, err := readIndexedState(snap, target.Name)
	if err != nil {
		return nil, err
	}
	p := &sourceSync{
		Target: target, opts: opts, writer: w, scope: s, indexed: l, dueForRefresh: l.selectRefreshItems(time.Now()),
		dirty: true, visited: map[string]bool{}, itemByAddress: make(map[string]*item, len(l.records)),
		addressByID: map[string]string{}, matchedExcludes: map[string]bool{},
		notes: map[string]store.ItemSummary{}, arrived: map[string]uint64{},
		report: Report{Source: target.Name},
	}
	maps.Copy(p.notes, l.state.Items)
	maps.Copy(p.arrived, l.state.AddedHashes)
	for _, job := range l.state.Jobs {
		if job.Path == "" { // jobs from the API are retained in case the job listing fails
			p.jobs = append(p.jobs, job)
		}
	}
	p.planner.enqueueItem = func(it *item) { p.fetchPool.addTask(func() { p.fetchItem(it) }) }
	if source, ok := target.Source.(ArchiveSource); ok {
		p.planner.estimateCapacity = source.EstimateArchiveCapacity
		p.planner.enqueueArchive = func(f *folder) { p.fetchPool.addTask(func() { p.fetchFolder(source, f) }) }
	}
	return p, nil
}

func (p *sourceSync) syncSource(ctx context.Context) {
	startTime := time.Now()
	p.ctx, p.stop = context.WithCancelCause(ctx)
	defer p.stop(nil)
	p.requester = &requester{ctx: p.ctx, stop: p.stop, source: p.Source, identity: p.Identity, indexed: p.indexed}
	var running sync.WaitGroup
	newPool := func() *workerPool {
		return &workerPool{ctx: p.ctx, running: &running, availableWorkers: cmp.Or(max(p.Parallel, 0), DefaultParallel)}
	}
	p.listPool, p.fetchPool, p.permissionPool = newPool(), newPool(), newPool()

	p.enqueueInitialTasks(p.requester.connectSource())
	running.Wait()
	signInErr := p.requester.confirmDenials()

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() == nil {
		p.newReconciler().reconcileMissingNotebooks()
	}
	p.report.Err = context.Cause(p.ctx)
	if p.report.Err == nil {
		p.saveFinalState(signInErr)
	} else {
		p.saveStoppedState(ctx.Err() != nil)
	}
	p.report.Incomplete = p.report.Incomplete || p.report.Err != nil
	p.report.Elapsed = time.Since(startTime)
	p.finished = true
}

// enqueueInitialTasks enqueues the root, job and group listings, or records a skip of "/" if connectErr is not nil.
func (p *sourceSync) enqueueInitialTasks(connectErr error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if connectErr != nil {
		p.recordSkip("/", connectErr, rootFolder)
		return
	}
	roots := p.scope.roots
	if _, flat := p.Source.(FlatSource); flat {
		roots = []string{"/"}
	}
	for _, root := range roots {
		if root == "/" || p.includesPath(root) {
			p.enqueueListing(&folder{path: root, pendingListings: 1})
		}
	}
	if source, ok := p.Source.(JobSource); ok {
		p.fetchPool.addTask(func() { p.listJobs(source) })
	}
	if source, ok := p.Source.(GroupSource); ok && p.Permissions {
		p.permissionPool.addTask(func() { p.listGroups(source) })
	}
}

// stopOnWriteError stops the sync of this source if err, from an index write, is not nil.
func (p *sourceSync) stopOnWriteError(err error) {
	if err != nil {
		p.stop(fmt.Errorf("write the index: %w", err))
	}
}

// addPersistentWarning records a condition that the user may be unable to fix, such as a missing admin permission. It
// is always stored for status, but a complete sync reports it only when it is new.
func (p *sourceSync) addPersistentWarning(warning string) {
	p.persistentWarnings = append(p.persistentWarnings, warning)
}

func (p *sourceSync) getProgress() Progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Progress{
		Source: p.Name, Folders: p.report.Folders, Found: p.foundCount, Done: p.doneCount,
		Listing: !p.finished && (p.pendingListings > 0 || p.report.Folders == 0), Finished: p.finished,
		Incomplete: p.finished && p.report.Incomplete,
	}
}
