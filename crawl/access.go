package crawl

import (
	"fmt"

	"nbscout/notebook"
)

// readPermissions sets it.readers. On error it.readers stays nil, which means unknown.
func (p *sourceSync) readPermissions(source PermissionSource, it *item) {
	readers, err := p.requester.sendRequest(func() ([]string, error) { return source.ListReaders(p.ctx, it.Entry) })
	p.mu.Lock()
	defer p.mu.Unlock()
	p.doneCount++
	switch {
	case err == nil:
		it.readers = append([]string{}, readers...) // it.readers is non-nil even if readers is empty
	case isPermanent(err):
		p.report.UnknownReaders++
	case p.ctx.Err() == nil:
		p.report.UnknownReaders++
		p.report.Incomplete = true
	}
}

func (p *sourceSync) listGroups(source GroupSource) {
	groups, err := p.requester.sendRequest(func() (map[string][]string, error) { return source.ListGroups(p.ctx) })
	p.mu.Lock()
	defer p.mu.Unlock()
	p.groups = groups
	p.warnOptionalFailure("Groups could not be listed, so readable-by: "+
		"is unknown for anyone whom a notebook is not shared with by name", err)
}

func (p *sourceSync) listJobs(source JobSource) {
	jobs, err := p.requester.sendRequest(func() ([]notebook.Job, error) { return source.ListJobs(p.ctx) })
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil {
		p.jobs = jobs
	} else {
		p.jobsError = err.Error()
	}
	p.warnOptionalFailure("Jobs could not be listed, so deps may miss the jobs that run a notebook", err)
}

// warnOptionalFailure adds a warning if an optional listing failed. Many users cannot list jobs or groups, so a
// permanent error makes the sync incomplete only with Options.Strict.
func (p *sourceSync) warnOptionalFailure(consequence string, err error) {
	if err != nil && p.ctx.Err() == nil {
		p.addPersistentWarning(fmt.Sprintf("%s: %v", consequence, err))
		p.report.Incomplete = p.report.Incomplete || !isPermanent(err) || p.opts.Strict
	}
}
