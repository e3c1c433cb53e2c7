package databricks

import (
	"path"
	"sync"
)

// Listings contain no sizes, so sizes are estimated from exports. Outputs dominate the size and are unevenly
// distributed: in 5,662 public notebooks, one project had 89% of the bytes. A workspace-wide mean is therefore
// inaccurate. Each folder has its own mean, with the parent's mean as the prior, updated by exports below it.

const (
	// maxArchiveCapacity limits the notebook count per archive, so that progress updates are frequent and few fetches
	// remain after listing.
	maxArchiveCapacity = 300
	// defaultNotebookBytes is the assumed export size of a notebook before any sample is recorded.
	defaultNotebookBytes = 32 << 10
	// priorWeight is the weight of the parent folder's mean, in notebooks.
	priorWeight = 8
)

// A sizeEstimator estimates the export size of a notebook, per folder.
type sizeEstimator struct {
	mu      sync.Mutex
	samples map[string]sizeSample
}

type sizeSample struct{ notebooks, bytes int }

// addSample records an export of notebooks in or below folder.
func (e *sizeEstimator) addSample(folder string, notebooks, bytes int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.samples == nil {
		e.samples = map[string]sizeSample{}
	}
	for ; ; folder = path.Dir(folder) {
		total := e.samples[folder]
		e.samples[folder] = sizeSample{total.notebooks + notebooks, total.bytes + bytes}
		if len(folder) <= 1 {
			return
		}
	}
}

func (e *sizeEstimator) estimateCapacity(folder string) int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return min(maxArchiveCapacity, maxExportBytes/max(e.estimateNotebookBytes(folder), 1))
}

func (e *sizeEstimator) estimateNotebookBytes(folder string) int {
	prior := defaultNotebookBytes
	if len(folder) > 1 {
		prior = e.estimateNotebookBytes(path.Dir(folder))
	}
	total := e.samples[folder]
	return (total.bytes + priorWeight*prior) / (total.notebooks + priorWeight)
}
