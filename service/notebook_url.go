package service

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

func isLink(ref string) bool {
	return strings.HasPrefix(ref, "https://") || strings.HasPrefix(ref, "http://")
}

// resolveURL returns the notebook in infos that the browser URL ref identifies.
func (n Notebooks) resolveURL(infos []Info, ref string) ([]Info, error) {
	requested := parseNotebookURL(ref)
	var matches []Info
	for _, info := range infos {
		if requested.id == "" && requested.path != info.Path {
			continue
		}
		nb, err := n.ReadHeader(info.ID)
		if err != nil {
			return nil, err
		}
		stored := parseNotebookURL(nb.URL)
		if stored.isSameWorkspace(requested) && (requested.id == "" || stored.id == requested.id) {
			matches = append(matches, info)
		}
	}
	if len(matches) == 0 {
		return nil, fmt.Errorf("%s: %w in the index. If it is new, run 'nbscout sync'; "+
			"'nbscout status' lists the sources", ref, ErrNoNotebook)
	}
	return requireUniqueMatch(ref, matches)
}

// A notebookURL contains the components that identify a notebook in any of its URLs.
type notebookURL struct {
	host, workspace string
	id, path        string // at most one of id and path is set
}

// isSameWorkspace reports whether the hosts are equal, and the workspace IDs too if both URLs have one.
func (u notebookURL) isSameWorkspace(other notebookURL) bool {
	if u.host != other.host {
		return false
	}
	return u.workspace == "" || other.workspace == "" || strings.EqualFold(u.workspace, other.workspace)
}

// parseNotebookURL parses …/#notebook/ID/command/N, …/editor/notebooks/ID?o=W and …/#workspace/PATH from Databricks,
// …/#/notebook/ID?paragraph=P from Zeppelin, and …/notebooks/NAME?workspace=W from Synapse.
func parseNotebookURL(text string) notebookURL {
	u, err := url.Parse(text)
	if err != nil {
		return notebookURL{}
	}
	params := u.Query()
	parsed := notebookURL{
		host:      strings.ToLower(u.Host),
		workspace: cmp.Or(params.Get("w"), params.Get("o"), params.Get("workspace")),
	}
	if workspacePath, ok := strings.CutPrefix(u.Fragment, "workspace/"); ok {
		parsed.path = "/" + strings.TrimPrefix(workspacePath, "Workspace/")
		return parsed
	}
	fragment, _, _ := strings.Cut(u.Fragment, "?")
	for _, route := range []string{fragment, u.Path} {
		parts := strings.Split(route, "/")
		i := slices.IndexFunc(parts, func(part string) bool { return part == "notebook" || part == "notebooks" })
		if i >= 0 && i+1 < len(parts) {
			parsed.id = parts[i+1]
			break
		}
	}
	return parsed
}
