package databricks

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"nbscout/crawl"
	"nbscout/crawl/httpclient"
	"nbscout/notebook"
)

// maxListedObjects limits the JSON objects in a listing, because a decoded object can be far larger than its JSON.
const maxListedObjects = 200_000

type workspaceObject struct {
	Type        string `json:"object_type"`
	Path        string `json:"path"`
	ID          int64  `json:"object_id"`
	Language    string `json:"language"`
	Created     int64  `json:"created_at"`
	Modified    int64  `json:"modified_at"`
	Interactive struct {
		Time int64 `json:"time_millis"`
	} `json:"modified_at_interactive"`
}

// CleanPath removes the optional /Workspace prefix from a workspace path or glob.
func CleanPath(p string) string {
	if !notebook.IsBelow(p, "/Workspace") {
		return p
	}
	return "/" + strings.TrimLeft(strings.TrimPrefix(p, "/Workspace"), "/")
}

// A top-level folder can itself be named Workspace, for example if a tool added the prefix twice. So a path that starts
// with that name is requested with the prefix, and a listed path is stripped of the prefix only if the result is still
// inside the listed folder.

func toRequestPath(p string) string {
	if notebook.IsBelow(p, "/Workspace") {
		return "/Workspace" + p
	}
	return p
}

func normalizeListedPath(folder, p string) string {
	clean := CleanPath(p)
	if notebook.IsBelow(p, folder) && (clean == folder || !notebook.IsBelow(clean, folder)) {
		return p
	}
	return clean
}

// List returns the notebooks, folders and code files in folder. Other objects, such as dashboards, are omitted.
func (s *Source) List(ctx context.Context, folder string) ([]crawl.Entry, error) {
	var objects []workspaceObject
	req := httpclient.Request{
		Path: "/api/2.0/workspace/list", Query: url.Values{"path": {toRequestPath(folder)}},
		Endpoint: listEndpoint, MaxReply: maxReplyBytes,
	}
	err := s.sendRequest(ctx, req, func(listing *httpclient.Reply) error {
		if bytes.Count(listing.Body, []byte("{")) > maxListedObjects {
			return fmt.Errorf("%w: the listing contains more than %d objects", crawl.ErrTooLarge, maxListedObjects)
		}
		var reply *struct {
			Objects        []workspaceObject
			Error, Message json.RawMessage
		}
		if err := decodeReply(listing, &reply); err != nil {
			return err
		}
		// the response is a gateway error, not an empty listing
		if reply == nil || reply.Error != nil || reply.Message != nil {
			message := listing.AsStatusError().ExtractMessage()
			return httpclient.MarkErrorRetryable(errors.New("the list response contains an API error: " + message))
		}
		objects = reply.Objects
		return nil
	})
	if err != nil {
		return nil, explainNotFound(err)
	}
	var entries []crawl.Entry
	for _, o := range objects {
		e := crawl.Entry{Path: normalizeListedPath(folder, o.Path)}
		switch {
		case o.Type == "NOTEBOOK":
			o.fillEntry(&e)
		case o.Type == "DIRECTORY" && isTrash(e.Path):
			e.Kind = crawl.Trash
		case o.Type == "DIRECTORY" || o.Type == "REPO":
			e.Kind = crawl.Folder
		case isCode(e.Path):
			e.Kind = crawl.CodeFile
		default:
			continue
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// fillEntry sets the notebook fields of e. Without a timestamp, Version stays empty, so every sync fetches it.
func (o workspaceObject) fillEntry(e *crawl.Entry) {
	e.Lang, e.NeedsRefresh = strings.ToLower(o.Language), true
	if o.ID != 0 {
		e.ID = strconv.FormatInt(o.ID, 10)
	}
	modified := max(o.Modified, o.Interactive.Time)
	if modified > 0 {
		e.Modified = time.UnixMilli(modified).UTC()
		e.Version = fmt.Sprintf("%d %d %d %s", o.Created, o.Modified, o.Interactive.Time, e.Lang)
	}
}

func isTrash(p string) bool { return p == "/Trash" || p == "/Users/"+notebook.FindOwner(p)+"/Trash" }

func isCode(p string) bool { return notebook.LookupFileType(p).Code }

// explainNotFound adds the possible causes of HTTP 404, which the workspace does not distinguish.
func explainNotFound(err error) error {
	if errors.Is(err, crawl.ErrNotFound) {
		return fmt.Errorf(`%w: the path does not exist, read permission is denied, `+
			`or its name contains "/" (rename it)`, crawl.ErrNotFound)
	}
	return err
}
