package crawl

import (
	"slices"

	"nbscout/notebook"
	"nbscout/store"
)

// preservePredecessors renames the stored notebooks that nb would overwrite although it is not a later version of them.
func (p *sourceSync) preservePredecessors(nb *notebook.Notebook, origin store.Origin, moved bool) {
	// A file has no ID, and a Synapse notebook's ID is its name. So a notebook that appears at the path or ID of a
	// missing notebook may be a different notebook.
	if origin.ID == "" || nb.Platform == notebook.Synapse {
		for _, old := range append(slices.Clone(p.indexed.byID[origin.ID]), p.indexed.byPath[nb.Path]) {
			if old != nil && old.isMissing() && old.origin.ID == origin.ID {
				p.renamePredecessor(old, nb, "")
			}
		}
	}
	// A new ID at an existing path is usually a redeployment. On Zeppelin it is a different note, for example after a
	// cluster rebuild.
	old := p.indexed.byPath[nb.Path]
	if old != nil && old.origin.ID != origin.ID &&
		(old.isMissing() || old.origin.ID != "" && (moved || nb.Platform == notebook.Zeppelin)) {
		p.renamePredecessor(old, nb, old.origin.ID)
	}
}

// renamePredecessor moves old to PATH~id, or PATH~2 if id is empty, because successor replaces it and old may be the
// last copy.
func (p *sourceSync) renamePredecessor(old *record, successor *notebook.Notebook, id string) {
	nb, err := p.indexed.snap.ReadNotebook(old.ID)
	if err != nil || hashCells(nb) == hashCells(successor) {
		return // old is unreadable or identical to successor
	}
	nb.Path = findFreeAddress(nb.Path, id, func(address string) bool {
		return p.itemByAddress[address] != nil || p.indexed.byPath[address] != nil
	})
	if old.Path != successor.Path {
		p.writer.Delete(old.Address)
	}
	delete(p.indexed.byPath, old.Path)
	old.Path, old.origin.Item, old.origin.ID = nb.Path, nb.Path, id
	p.indexed.byPath[nb.Path] = old
	p.stopOnWriteError(p.writer.Put(nb, old.origin))
	p.writer.SetGone(old.Address, old.Gone)
}
