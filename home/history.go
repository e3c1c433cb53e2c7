package home

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	historyName = "history.json"
	maxHistory  = 500
)

func (h *Home) getHistoryFile() string { return filepath.Join(h.Dir, historyName) }

// ReadHistory returns the previous queries, oldest first, or nil if the history file cannot be read.
func (h *Home) ReadHistory() []string {
	var queries []string
	if data, err := os.ReadFile(h.getHistoryFile()); err != nil || json.Unmarshal(data, &queries) != nil {
		return nil
	}
	return queries
}

// WriteHistory replaces the history with the most recent of queries.
func (h *Home) WriteHistory(queries []string) error {
	data, err := json.Marshal(queries[max(0, len(queries)-maxHistory):])
	if err == nil {
		err = h.CreateDirectories()
	}
	if err != nil {
		return err
	}
	return writePrivateFile(h.getHistoryFile(), data)
}

// EraseHistory deletes the history file, and the temporary files of interrupted writes.
func (h *Home) EraseHistory() error {
	entries, err := os.ReadDir(h.Dir)
	for _, entry := range entries {
		name := entry.Name()
		if name == historyName || strings.HasPrefix(name, "."+historyName) {
			if removeErr := os.Remove(filepath.Join(h.Dir, name)); !errors.Is(removeErr, fs.ErrNotExist) {
				err = errors.Join(err, removeErr)
			}
		}
	}
	return err
}
