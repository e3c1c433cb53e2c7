package crawl

import "slices"

// A workspace allows about as many exports per second as listings, and has four or five notebooks per folder, so one
// export per notebook takes several times as long as the listing. A folder archive costs one request, but it may be
// requested only when the whole subtree is known to contain nothing excluded, and it fails if it is too large.
//
// So a fully listed subtree stays pending while its parent could still be fetched as one archive. When the parent
// exceeds the archive capacity or contains an excluded path, it is split: each pending subtree is dispatched, as an
// archive or split recursively. Listing is depth-first, so this happens throughout the traversal, and few fetches
// remain when it ends.

// minSavingPerOverflow is the number of requests that an archive over the estimated capacity must save, per multiple of
// that capacity, to be attempted. The estimate is imprecise, and a failed attempt costs one request.
const minSavingPerOverflow = 16

// A planner decides which items are fetched individually and which in a folder archive. The caller serializes calls.
type planner struct {
	enqueueItem      func(*item)
	enqueueArchive   func(*folder) // the callback is nil unless the source is an ArchiveSource
	estimateCapacity func(folder string) int
}

// A folder is a node of the traversal tree. Its counts and flags cover its listed descendants.
type folder struct {
	path   string
	parent *folder

	pendingListings int // the count of unlisted folders in the subtree, including this folder
	itemCount       int
	hasExcluded     bool // a descendant is excluded, or could not be checked because it is unlisted
	hasTrash        bool
	archiveFailed   bool // an archive of this folder or a descendant failed
	isSplit         bool

	pendingItems   []*item   // the direct child items that are not yet dispatched
	pendingFolders []*folder // the fully listed subfolders that are not yet dispatched
}

// A listing summarizes the direct children of one folder.
type listing struct {
	folderCount, itemCount int
	pendingItems           []*item // the items to fetch
	hasExcluded, hasTrash  bool
}

// recordListing adds l to f and its ancestors, and dispatches the fetches that no longer depend on other listings.
func (pl *planner) recordListing(f *folder, l listing) {
	f.pendingItems = l.pendingItems
	if pl.enqueueArchive == nil {
		pl.dispatchParts(f)
		return
	}
	for ; f != nil; f = f.parent {
		f.pendingListings += l.folderCount - 1
		f.itemCount += l.itemCount
		f.hasExcluded = f.hasExcluded || l.hasExcluded
		f.hasTrash = f.hasTrash || l.hasTrash
		switch {
		case f.pendingListings == 0 && f.parent == nil:
			pl.dispatchFolder(f)
		case f.pendingListings == 0:
			f.parent.pendingFolders = append(f.parent.pendingFolders, f)
		case f.isSplit || f.hasExcluded || f.hasTrash || f.archiveFailed || f.itemCount > pl.estimateCapacity(f.path):
			pl.splitFolder(f)
		}
	}
}

// splitFolder dispatches the subfolders of f. Its direct items stay pending if an archive may be cheaper for them.
func (pl *planner) splitFolder(f *folder) {
	f.isSplit = true
	pl.dispatchSubfolders(f)
	if !pl.isArchiveCheaper(f, len(f.pendingItems), len(f.pendingItems)) {
		f.pendingItems = slices.DeleteFunc(f.pendingItems, func(it *item) bool {
			if !it.nameHasSlash {
				pl.enqueueItem(it)
			}
			return !it.nameHasSlash
		})
	}
}

// dispatchFolder enqueues the pending fetches of f, which is fully listed.
func (pl *planner) dispatchFolder(f *folder) {
	if pl.shouldUseArchive(f) {
		pl.enqueueArchive(f)
	} else {
		pl.dispatchParts(f)
	}
}

// dispatchParts enqueues the pending subfolders and items of f separately.
func (pl *planner) dispatchParts(f *folder) {
	pl.dispatchSubfolders(f)
	for _, it := range f.pendingItems {
		pl.enqueueItem(it)
	}
	f.pendingItems = nil
}

func (pl *planner) dispatchSubfolders(f *folder) {
	for _, sub := range f.pendingFolders {
		pl.dispatchFolder(sub)
	}
	f.pendingFolders = nil
}

// recordArchiveFailure dispatches the parts of f, and marks its ancestors so that they are not fetched as archives.
func (pl *planner) recordArchiveFailure(f *folder) {
	for ancestor := f; ancestor != nil; ancestor = ancestor.parent {
		ancestor.archiveFailed = true
	}
	pl.dispatchParts(f)
}

func (pl *planner) shouldUseArchive(f *folder) bool {
	if !f.hasExcluded && slices.ContainsFunc(f.pendingItems, func(it *item) bool { return it.nameHasSlash }) {
		return true // a name with "/" can only be fetched in an archive
	}
	pendingCount, partCount := len(f.pendingItems), len(f.pendingItems)
	for _, sub := range f.pendingFolders {
		n := len(sub.appendPendingItems(nil))
		if n > 0 {
			pendingCount += n
			partCount++
		}
	}
	return pl.isArchiveCheaper(f, pendingCount, partCount)
}

// isArchiveCheaper reports whether one archive of f is likely to cost less than partCount separate fetches, which
// together contain pendingCount items.
func (pl *planner) isArchiveCheaper(f *folder, pendingCount, partCount int) bool {
	if f.hasExcluded || f.hasTrash || f.archiveFailed || partCount < 2 || 2*pendingCount <= f.itemCount {
		return false
	}
	capacity := pl.estimateCapacity(f.path)
	return f.itemCount <= capacity || f.itemCount*minSavingPerOverflow <= partCount*capacity
}

// appendPendingItems appends the undispatched items in and below f to items.
func (f *folder) appendPendingItems(items []*item) []*item {
	items = append(items, f.pendingItems...)
	for _, sub := range f.pendingFolders {
		items = sub.appendPendingItems(items)
	}
	return items
}
