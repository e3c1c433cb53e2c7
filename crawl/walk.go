package crawl

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"nbscout/notebook"
	"nbscout/notebook/format"
	"nbscout/store"
)

// maxDepth stops the traversal of a source with infinitely nested folders. Real sources nest about 12 levels.
const maxDepth = 100

// enqueueListing schedules the listing of f. The caller holds p.mu.
func (p *sourceSync) enqueueListing(f *folder) {
	p.visited[f.path] = true
	p.pendingListings++
	p.listPool.addTask(func() {
		entries, err := p.listFolder(f.path)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.pendingListings--
		switch {
		case p.ctx.Err() != nil:
		case err != nil && f.parent == nil:
			p.recordSkip(f.path, err, rootFolder)
		case err != nil:
			p.recordSkip(f.path, err, subfolder)
			p.planner.recordListing(f, listing{hasExcluded: true})
		default:
			p.report.Folders++
			p.planner.recordListing(f, p.classifyEntries(f, entries))
		}
	})
}

func (p *sourceSync) listFolder(path string) ([]Entry, error) {
	if strings.Count(path, "/") > maxDepth {
		return nil, fmt.Errorf("%w: the directory depth exceeds the limit of %d", ErrTooLarge, maxDepth)
	}
	entries, err := p.requester.retryAfterReauth(path, func() ([]Entry, error) { return p.Source.List(p.ctx, path) })
	// The order determines which item gets a colliding address, so it must be independent of the server's order.
	entries = slices.SortedFunc(slices.Values(entries), func(a, b Entry) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(len(a.ID), len(b.ID)), strings.Compare(a.ID, b.ID),
			cmp.Compare(a.Kind, b.Kind))
	})
	isDuplicate := func(a, b Entry) bool { return a.Path == b.Path && a.ID == b.ID && a.Kind == b.Kind }
	return slices.CompactFunc(entries, isDuplicate), err
}

// classifyEntries counts the entries of f and enqueues its subfolders. The result lists the items to fetch.
func (p *sourceSync) classifyEntries(f *folder, entries []Entry) listing {
	var l listing
	var items []*item
	for _, e := range entries {
		switch {
		case e.Kind == Trash:
			l.hasTrash = true
		case !p.includesPath(e.Path) || !p.includesLinkTargets(e, e.Path):
			l.hasExcluded = true
			p.countExcludedEntry(e.Kind)
		case e.Kind == CodeFile:
			p.report.CodeFiles++
		case e.Kind == Item:
			name := strings.TrimPrefix(strings.TrimPrefix(e.Path, f.path), "/")
			items = append(items, &item{Entry: e, nameHasSlash: strings.Contains(name, "/")})
		case !notebook.IsBelow(e.Path, f.path) || p.visited[e.Path]:
			l.hasExcluded = true
			const reason = `lists a folder that belongs elsewhere; if its name holds a "/", rename it`
			p.recordSkip(e.Path, fmt.Errorf("%w: %s %s", ErrMalformed, f.path, reason), subfolder)
		default:
			l.folderCount++
			p.enqueueListing(&folder{path: e.Path, parent: f, pendingListings: 1})
		}
	}
	p.assignAddresses(items)
	l.itemCount = len(items)
	p.foundCount += len(items)
	p.report.Listed += len(items)
	for _, it := range items {
		if source, ok := p.Source.(PermissionSource); ok && p.Permissions {
			p.foundCount++
			p.permissionPool.addTask(func() { p.readPermissions(source, it) })
		}
		if it.Version == "" || it.NeedsRefresh && p.dueForRefresh[it.address] || !p.keepUnchangedItem(it, it.Version) {
			l.pendingItems = append(l.pendingItems, it)
		}
	}
	return l
}

// includesPath reports whether path is in scope, and records the excludes that match it.
func (p *sourceSync) includesPath(path string) bool {
	included := p.scope.isBelowRoot(path)
	for _, e := range p.scope.excludes {
		if e.matchesPath(path) {
			p.matchedExcludes[e.text], included = true, false
		}
	}
	return included
}

func (p *sourceSync) countExcludedEntry(kind Kind) {
	switch kind {
	case Folder:
		p.report.ExcludedFolders++
	case Item:
		p.report.Listed++
		p.report.Excluded++
	}
}

// assignAddresses assigns each item its previous address, so that references stay valid, or else an unused address.
func (p *sourceSync) assignAddresses(items []*item) {
	for _, it := range items {
		address := p.indexed.findPreviousAddress(it.Entry)
		if address != "" && p.itemByAddress[address] == nil {
			it.address, p.itemByAddress[address] = address, it
		}
	}
	for _, it := range items {
		if it.address == "" {
			it.address = findFreeAddress(it.Path, it.ID, func(address string) bool { return p.itemByAddress[address] != nil })
			p.itemByAddress[it.address] = it
		}
	}
}

// findFreeAddress returns the first of path, path~id, path~2, path~3 and so on that is not in use.
func findFreeAddress(path, id string, taken func(string) bool) string {
	address := path
	if taken(address) && id != "" {
		address = path + "~" + id
	}
	for n := 2; taken(address); n++ {
		address = path + "~" + strconv.Itoa(n)
	}
	return address
}

// addScopeToVersion returns the version stored for an item with an ItemSummary, whose excluded parts depend on the
// scope.
func (p *sourceSync) addScopeToVersion(version string) string {
	return version + "|" + p.scope.fingerprint
}

// keepUnchangedItem returns true and counts the item if the index contains all of its notebooks at version.
func (p *sourceSync) keepUnchangedItem(it *item, version string) bool {
	if p.opts.Full {
		return false
	}
	note := p.notes[it.address]
	switch {
	case note.Version != p.addScopeToVersion(version) || note.ID != it.ID:
		note = store.ItemSummary{Version: version, Notebooks: 1}
	// the current reader may parse content that the earlier version rejected
	case note.ReaderVersion != format.ReaderVersion:
		return false
	}
	records := p.indexed.findRecordsAtVersion(it, note.Version)
	if len(records) != note.Notebooks {
		return false
	}
	for _, r := range records {
		r.seen, p.itemByAddress[r.Path] = true, it
		if !r.Gone {
			p.report.Unchanged++
			continue
		}
		p.writer.SetGone(r.Address, false)
		p.report.Indexed++
		p.report.Returned++
	}
	p.recordItemCounts(it, note)
	return true
}
