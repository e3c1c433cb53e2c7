package local

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"nbscout/notebook"
)

// maxLinkHops limits the symbolic links resolved per path, so that a link cycle terminates. Linux has the same limit.
const maxLinkHops = 40

// ResolveLinks returns the path that results from resolving each symbolic link in sourcePath, if it is inside the
// source. Intermediate paths are included because an excluded directory can itself link to an external directory.
func (s *Source) ResolveLinks(sourcePath string) (targets []string) {
	root, err := resolveRealPath(s.root)
	if err != nil || s.singleItem != "" {
		return nil
	}
	addTarget := func(file string) {
		if notebook.IsBelow(file, root) {
			targets = append(targets, path.Join("/", strings.TrimPrefix(file, root)))
		}
	}
	file := filepath.Join(root, strings.TrimPrefix(s.resolveFilePath(sourcePath), s.root))
	for range maxLinkHops {
		next, found := replaceFirstLink(file)
		if !found {
			break
		}
		file = next
		addTarget(filepath.Clean(file))
	}
	return targets
}

// replaceFirstLink replaces the first component of the absolute path file that is a symbolic link with its target.
// The result is not cleaned, because ".." after a link refers to the parent of the link's target.
func replaceFirstLink(file string) (replaced string, found bool) {
	directory := "/"
	for rest := file; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		target, err := os.Readlink(filepath.Join(directory, name))
		switch {
		case err != nil:
			directory = filepath.Join(directory, name)
		case filepath.IsAbs(target):
			return target + "/" + rest, true
		default:
			return directory + "/" + target + "/" + rest, true
		}
	}
	return "", false
}

// isLinkedDirectory reports whether a component of the source path directory is a symbolic link.
func (s *Source) isLinkedDirectory(directory string) bool {
	// List never reports a link as a directory, so only an unlisted directory (a --folder value) requires system calls.
	if linked, ok := s.linkedDirectories.Load(directory); ok {
		return linked.(bool)
	}
	return len(s.ResolveLinks(directory)) > 0
}
