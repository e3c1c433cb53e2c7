package service

import (
	"nbscout/notebook"
)

// A CodeFileCount is the number of plain code files below a directory.
type CodeFileCount struct {
	Count        int
	IsUpperBound bool // Count includes files whose directory was not recorded
}

// countCodeFiles counts the plain code files that the last sync skipped below directory. A sync records no path for
// those in a Databricks workspace, and only the archive's path for those in an archive.
func (d Diffs) countCodeFiles(directory notebook.Address) (CodeFileCount, error) {
	state, err := d.snapshot.index.ReadState(directory.Source)
	if err != nil {
		return CodeFileCount{}, err
	}
	if directory.Path == "/" {
		return CodeFileCount{Count: state.CodeFiles}, nil
	}
	directoryPath := notebook.Normalize(directory.Path)
	insideCount, outsideCount := 0, 0
	for itemPath, note := range state.Items {
		itemPath = notebook.Normalize(itemPath)
		if itemPath == directoryPath || notebook.IsBelow(itemPath, directoryPath) {
			insideCount += note.CountCodeFiles()
		} else if !notebook.IsBelow(directoryPath, itemPath) {
			outsideCount += note.CountCodeFiles()
		}
	}
	count := max(state.CodeFiles-outsideCount, insideCount)
	return CodeFileCount{Count: count, IsUpperBound: count > insideCount}, nil
}
