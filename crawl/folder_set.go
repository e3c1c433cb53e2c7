package crawl

import "strings"

// A folderSet is a set of folder paths without a trailing slash, so the root is "".
type folderSet map[string]bool

// collectUnlistedFolders returns the folders in skips, whose listing failed.
func collectUnlistedFolders(skips []skip) folderSet {
	set := folderSet{}
	for _, s := range skips {
		if s.Folder {
			set[strings.TrimSuffix(s.Path, "/")] = true
		}
	}
	return set
}

// containsPath reports whether path is one of the folders or a descendant of one.
func (set folderSet) containsPath(path string) bool {
	for len(set) > 0 && !set[path] {
		parent, _, ok := strings.CutLast(path, "/")
		if !ok {
			return false
		}
		path = parent
	}
	return len(set) > 0
}
