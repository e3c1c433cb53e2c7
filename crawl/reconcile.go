package crawl

import (
	"fmt"
	"slices"

	"nbscout/notebook"
	"nbscout/store"
)

// Lost access and an empty mount point are indistinguishable from deletion. So when more than half of a source and
// more than bulkDisappearanceThreshold notebooks disappear in one sync, they stay visible until the user prunes them.
const bulkDisappearanceThreshold = 20

// A reconciler handles the stored notebooks that a finished listing did not contain.
// Its caller holds the mutex of the sourceSync.
type reconciler struct {
	writer        *store.Writer
	indexed       *indexedState
	report        *Report
	prune         bool
	roots         []string
	unlisted      folderSet         // folders whose listing failed
	addressByID   map[string]string // the item address of each ID that this sync read
	arrivalCounts map[uint64]int    // the counts of new notebooks without an ID, keyed by hashCells
}

func (p *sourceSync) newReconciler() *reconciler {
	arrivalCounts := map[uint64]int{}
	for _, hash := range p.arrived {
		arrivalCounts[hash]++
	}
	return &reconciler{
		writer: p.writer, indexed: p.indexed, report: &p.report, prune: p.opts.Prune, roots: p.scope.roots,
		unlisted: collectUnlistedFolders(p.skips), addressByID: p.addressByID, arrivalCounts: arrivalCounts,
	}
}

// reconcileMissingNotebooks deletes the missing notebooks that moved. It marks the others gone, or erases them if
// c.prune is set, except after a bulk disappearance.
func (c *reconciler) reconcileMissingNotebooks() {
	vanished, gone, visibleCount := c.findMissingRecords()
	vanished, gone = slices.DeleteFunc(vanished, c.deleteIfMoved), slices.DeleteFunc(gone, c.deleteIfMoved)
	switch {
	case c.isBulkDisappearance(vanished, visibleCount):
		for _, r := range vanished {
			r.reportedVanished = true
		}
		c.report.Vanished, c.report.Incomplete = len(vanished), true
		c.report.Warnings = append(c.report.Warnings, fmt.Sprintf(
			"%d of %d notebooks vanished at once, so they stay searchable. Check the source and your access to it; "+
				"if they really were deleted, run: nbscout sync --prune %s", len(vanished), visibleCount, c.report.Source))
	case c.prune:
		for _, r := range slices.Concat(vanished, gone) {
			c.writer.Delete(r.Address)
			r.reportedVanished = false
			c.report.Erased++
		}
	default:
		for _, r := range vanished {
			c.writer.SetGone(r.Address, true)
			r.reportedVanished = false
			c.report.Gone++
		}
	}
}

// findMissingRecords returns the missing records that were visible and those already gone, and the count of all visible
// ones.
func (c *reconciler) findMissingRecords() (vanished, gone []*record, visibleCount int) {
	for _, r := range c.indexed.records {
		if !r.Gone {
			visibleCount++
		}
		switch {
		case r.seen || c.unlisted.containsPath(r.origin.Item) && !c.hasMovedByID(r):
		case r.Gone:
			gone = append(gone, r)
		default:
			vanished = append(vanished, r)
		}
	}
	return vanished, gone, visibleCount
}

// isBulkDisappearance reports whether vanished must stay visible because the cause may be revoked access.
func (c *reconciler) isBulkDisappearance(vanished []*record, visibleCount int) bool {
	count := len(vanished)
	listedNothing := c.report.Listed == c.report.Excluded
	isBulk := count > 0 && listedNothing || count > bulkDisappearanceThreshold && 2*count > visibleCount
	if !c.prune {
		return isBulk
	}
	// Erasure is irreversible, so the disappearance of a whole root is also a bulk disappearance until a sync reports it.
	reported := count == c.indexed.state.Format1VanishedCount ||
		!slices.ContainsFunc(vanished, func(r *record) bool { return !r.reportedVanished })
	return !reported && (isBulk || c.hasVanishedRoot(vanished))
}

// hasVanishedRoot reports whether vanished contains every notebook that was visible below one of c.roots.
func (c *reconciler) hasVanishedRoot(vanished []*record) bool {
	return slices.ContainsFunc(c.roots, func(root string) bool {
		lostCount := countVisibleRecords(vanished, root)
		return lostCount > 0 && lostCount == countVisibleRecords(c.indexed.records, root)
	})
}

func countVisibleRecords(records []*record, root string) (count int) {
	for _, r := range records {
		if !r.Gone && notebook.IsBelow(r.Path, root) {
			count++
		}
	}
	return count
}

// hasMovedByID reports whether this sync found the item of r at another address.
func (c *reconciler) hasMovedByID(r *record) bool {
	address, listed := c.addressByID[r.origin.ID]
	return listed && address != r.origin.Item
}

// deleteIfMoved deletes r and returns true if its notebook now exists at another address.
// A notebook without an ID has moved if a new notebook has the same cells.
func (c *reconciler) deleteIfMoved(r *record) bool {
	if r.origin.ID == "" && len(c.arrivalCounts) > 0 {
		nb, err := c.indexed.snap.ReadNotebook(r.ID)
		if err != nil {
			return false // the move cannot be verified, so r is kept as gone
		}
		hash := hashCells(nb)
		if c.arrivalCounts[hash] == 0 {
			return false
		}
		c.arrivalCounts[hash]--
		if c.report.New > 0 { // otherwise an interrupted sync indexed the new notebook
			c.report.New--
			c.report.Moved++
		}
	} else if !c.hasMovedByID(r) {
		return false
	}
	c.writer.Delete(r.Address)
	r.reportedVanished = false
	return true
}
