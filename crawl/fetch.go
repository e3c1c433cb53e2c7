package crawl

import (
	"slices"

	"nbscout/notebook/format"
)

// fetchItem reads one item and stores it.
func (p *sourceSync) fetchItem(it *item) {
	content, err := p.requester.retryAfterReauth(it.address, func() (Content, error) {
		return p.Source.Fetch(p.ctx, it.Entry)
	})
	switch {
	case err == nil:
		p.storeItem(it, content)
	case p.ctx.Err() != nil:
	case isContentError(err): // the error is stored as a problem, so only a changed item is refetched
		p.storeItem(it, Content{Problems: []format.Problem{{Path: it.Path, Reason: err.Error()}}})
	default:
		p.mu.Lock()
		defer p.mu.Unlock()
		p.recordSkip(it.address, err, unreadItem)
		p.retainStoredNotebooks(it, it.address)
		p.doneCount++
	}
}

// fetchFolder fetches the pending items of f as one archive, and enqueues those missing from it individually.
func (p *sourceSync) fetchFolder(source ArchiveSource, f *folder) {
	p.mu.Lock()
	if !p.planner.shouldUseArchive(f) { // the size estimate has changed since f was enqueued
		p.planner.dispatchParts(f)
		p.mu.Unlock()
		return
	}
	items := f.appendPendingItems(nil)
	p.mu.Unlock()

	entries := make([]Entry, len(items))
	for i, it := range items {
		entries[i] = it.Entry
	}
	_, err := p.requester.sendRequest(func() (struct{}, error) {
		return struct{}{}, source.FetchFolder(p.ctx, f.path, entries, func(i int, content Content) {
			p.storeItem(items[i], content)
			items[i] = nil
		})
	})
	if err != nil && !slices.Contains(items, nil) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.planner.recordArchiveFailure(f)
		return
	}
	for _, it := range items {
		if it != nil {
			p.planner.enqueueItem(it)
		}
	}
}
