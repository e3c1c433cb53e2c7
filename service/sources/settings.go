package sources

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"nbscout/crawl"
	"nbscout/crawl/databricks"
	"nbscout/crawl/local"
	"nbscout/home"
	"nbscout/notebook"
)

// applySettings copies the settings that req specifies to s, and validates the result.
func applySettings(s *home.Source, req AddRequest) error {
	if req.Folders != nil {
		s.Folders = normalizeList(req.Folders, func(folder string) string {
			return path.Join("/", trimRootPrefix(s, folder))
		})
		if slices.Contains(s.Folders, "/") {
			s.Folders = nil
		}
	}
	if req.Exclude != nil {
		s.Exclude = normalizeList(req.Exclude, func(glob string) string { return trimRootPrefix(s, glob) })
	}
	if req.Mounts != nil {
		s.Mounts = normalizeList(req.Mounts, func(prefix string) string { return path.Join("/", prefix) })
	}
	if req.Encoding != nil {
		s.Encoding = req.Encoding.String()
	}
	if req.Permissions != nil {
		s.Permissions = *req.Permissions
	}
	s.User, s.Parallel, s.Rate = cmp.Or(req.User, s.User), cmp.Or(req.Parallel, s.Parallel), cmp.Or(req.Rate, s.Rate)
	switch {
	case req.User != "" && s.Kind != home.Zeppelin:
		return fmt.Errorf("--user requires a Zeppelin source, but the source kind is %s", s.Kind)
	case s.Encoding != "" && s.Kind != home.Local:
		return fmt.Errorf("--encoding requires a local source; a %s source always returns UTF-8", s.Kind)
	case len(s.Mounts) > 0 && s.Kind != home.Local:
		return fmt.Errorf("--mount requires a local source; a %s source already has workspace paths", s.Kind)
	case len(s.Folders) > 0 && s.Kind == home.Local && local.IsSingleItem(s.Location):
		return fmt.Errorf("--folder does not apply to %s, which is read as a single unit; use --exclude", s.Location)
	}
	return errors.Join(home.CheckName(s.Name), crawl.CheckScope(s.Folders, s.Exclude))
}

// normalizeList applies normalize to each of items, and removes empty and duplicate results.
func normalizeList(items []string, normalize func(string) string) []string {
	var kept []string
	for _, item := range items {
		normalized := normalize(item)
		if item != "" && !slices.Contains(kept, normalized) {
			kept = append(kept, normalized)
		}
	}
	return kept
}

// trimRootPrefix removes the source's root from the start of p: /Workspace, or the directory on disk.
func trimRootPrefix(s *home.Source, p string) string {
	root := strings.TrimSuffix(s.Location, "/")
	isBelowRoot := notebook.IsBelow(norm.NFC.String(p), norm.NFC.String(root))
	switch {
	case s.Kind == home.Databricks:
		return databricks.CleanPath(p)
	case s.Kind == home.Local && isBelowRoot && !home.IsDir(filepath.Join(root, p)):
		return "/" + strings.Join(strings.Split(p, "/")[strings.Count(root, "/")+1:], "/")
	}
	return p
}
