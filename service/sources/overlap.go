package sources

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"nbscout/crawl"
	"nbscout/home"
	"nbscout/notebook"
)

// checkOverlap returns an error if s shares notebooks with a source in known, since each would be indexed twice and
// reported as its own clone.
func checkOverlap(known []home.Source, s home.Source) error {
	for _, other := range known {
		if other.Name == s.Name || other.Kind != s.Kind || other.Identity != s.Identity {
			continue
		}
		if isCoveredBy(s, other) || isCoveredBy(other, s) {
			return fmt.Errorf("%s overlaps the source %s, so some notebooks would be indexed twice.\n"+
				"Separate them with --folder or --exclude, run 'nbscout remove %s' first, "+
				"or change that source with: nbscout add %s --name %s",
				s.Spec(), other.Name, other.Name, crawl.QuoteShellWord(other.Spec()), other.Name)
		}
	}
	return nil
}

// isCoveredBy reports whether other syncs one of the folders of s. Both are in the same workspace, or both on disk.
func isCoveredBy(s home.Source, other home.Source) bool {
	otherRoot := findRootDirectory(other)
	return slices.ContainsFunc(listRoots(s), func(root string) bool {
		root = path.Join(findRootDirectory(s), root)
		if !notebook.IsBelow(root, otherRoot) {
			return false
		}
		root = path.Join("/", root[len(otherRoot):])
		return slices.ContainsFunc(listRoots(other), func(folder string) bool { return notebook.IsBelow(root, folder) }) &&
			crawl.CheckScope([]string{root}, other.Exclude) == nil
	})
}

func listRoots(s home.Source) []string {
	if len(s.Folders) == 0 {
		return []string{"/"}
	}
	return s.Folders
}

// findRootDirectory returns "/" for a server, and for a local source its location with symbolic links resolved.
func findRootDirectory(s home.Source) string {
	if s.Kind != home.Local {
		return "/"
	}
	resolved, _ := filepath.EvalSymlinks(s.Location)
	return cmp.Or(resolved, s.Location)
}
