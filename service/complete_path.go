package service

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nbscout/home"
	"nbscout/notebook"
)

// CompletePath extends a file system path to the longest common prefix of the directory entries that start with it.
func CompletePath(prefix string) string {
	parent, namePrefix := filepath.Split(prefix)
	directory, _ := home.ExpandPath(parent)
	entries, _ := os.ReadDir(directory) // an unreadable directory has no completions
	var names []string
	for _, entry := range entries {
		name := entry.Name() // not normalized, since the file system may distinguish equivalent names
		_, hasPrefix := notebook.CutEquivalentPrefix(name, namePrefix)
		if !hasPrefix || namePrefix == "" && name[0] == '.' {
			continue
		}
		if home.IsDir(filepath.Join(directory, name)) {
			name += "/"
		}
		names = append(names, name)
	}
	if len(names) == 0 {
		return prefix
	}
	first, last := slices.Min(names), slices.Max(names)
	length := 0
	for length < len(first) && first[length] == last[length] {
		length++
	}
	common := strings.ToValidUTF8(first[:length], "")
	if _, ok := notebook.CutEquivalentPrefix(common, namePrefix); !ok { // the names differ in normalization form
		return prefix
	}
	return parent + common
}
