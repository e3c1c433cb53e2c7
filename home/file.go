package home

import (
	"os"
	"path/filepath"

	"nbscout/notebook"
)

// FindFile returns the path of the file that the notebook at address was read from. ok is false for a notebook on a
// server or inside an archive.
func (h *Home) FindFile(address notebook.Address) (file string, ok bool) {
	picked, err := h.SelectSources(address.Source)
	if err != nil || picked[0].Kind != Local {
		return "", false
	}
	root := picked[0].Location
	if !IsDir(root) {
		root = filepath.Dir(root)
	}
	file = filepath.Join(root, filepath.Clean("/"+address.Path))
	info, err := os.Stat(file)
	return file, err == nil && info.Mode().IsRegular() && notebook.IsBelow(file, picked[0].Location)
}

// IsDir reports whether file is a directory, or a symbolic link to a directory.
func IsDir(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.IsDir()
}
