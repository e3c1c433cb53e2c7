package store

import (
	"os"
	"path/filepath"

	"nbscout/store/internal/column"
)

// quarantineName is the subdirectory of the index that stores the corrupt files that RepairIndex replaced.
// Those files contain notebook text, so EraseSuperseded deletes the subdirectory.
const quarantineName = "quarantine"

// quarantineFile copies the named file into the quarantine directory, and reports whether the file exists.
// The original file is kept until a manifest without it is published, so an interrupted repair can be run again.
func (d *disk) quarantineFile(name string) (exists bool, err error) {
	data, err := column.ReadPages(d.joinPath(name))
	if err != nil || data == nil {
		return false, err
	}
	if err := os.MkdirAll(d.joinPath(quarantineName), 0o700); err != nil {
		return false, err
	}
	return true, d.replaceFile(filepath.Join(quarantineName, name), data)
}

func (d *disk) eraseQuarantine() error { return os.RemoveAll(d.joinPath(quarantineName)) }
