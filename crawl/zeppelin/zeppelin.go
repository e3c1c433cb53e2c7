// Package zeppelin reads and runs the notes of an Apache Zeppelin server, 0.7 to 0.12.
package zeppelin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"nbscout/crawl"
	"nbscout/crawl/httpclient"
	"nbscout/notebook"
	"nbscout/notebook/format"
	"nbscout/store"
)

// The environment variables that contain the credentials.
const (
	UserVariable     = "NBSCOUT_ZEPPELIN_USER"
	PasswordVariable = "NBSCOUT_ZEPPELIN_PASSWORD"
)

const (
	// MaxNoteBytes limits the response size of one note, including its outputs.
	MaxNoteBytes = 96 << 20
	// These limits are low because every sync fetches every note from a server with interactive users.
	defaultRate     = 50
	defaultParallel = 6
)

// Config contains a server's URL, credentials and client settings.
type Config struct {
	URL string
	// User, if set, forces a login. Otherwise UserVariable is used when the server sends a challenge.
	User     string
	Password func(context.Context) (string, error) // Password is called at most once, and only if a login is required
	Rate     float64                               // requests per second; zero for the default
	Parallel int                                   // concurrent requests; zero for the default
	Backoff  time.Duration                         // initial retry delay; zero for the default
}

// A Source is one server. It is a crawl.Source, FlatSource and PermissionSource.
type Source struct {
	session
}

// The engine detects optional interfaces at run time, so check them at compile time.
var (
	_ crawl.FlatSource       = (*Source)(nil)
	_ crawl.PermissionSource = (*Source)(nil)
	_ crawl.PooledSource     = (*Source)(nil)
)

// ParseURL returns the server's base URL for address, which may be the URL of a UI page or of the API.
func ParseURL(address string) (string, error) {
	base, err := httpclient.ParseBaseURL(address)
	if err != nil {
		return "", err
	}
	for _, page := range []string{"/api", "/classic", "/next"} {
		base.Path = strings.TrimSuffix(base.Path, page)
	}
	if base.Path == "" && strings.HasSuffix(base.Hostname(), ".azurehdinsight.net") {
		base.Path = "/zeppelin"
	}
	return base.String(), nil
}

// New returns the source for a server. It makes no request.
func New(config Config) (*Source, error) {
	base, err := ParseURL(config.URL)
	if err != nil {
		return nil, err
	}
	client, err := httpclient.New(httpclient.Options{
		BaseURL: base, Rate: cmp.Or(config.Rate, defaultRate), Parallel: cmp.Or(config.Parallel, defaultParallel),
		MaxReply: MaxNoteBytes, Backoff: config.Backoff,
	})
	if err != nil {
		return nil, err
	}
	return &Source{session{
		client: client, user: cmp.Or(config.User, os.Getenv(UserVariable)), alwaysLogIn: config.User != "",
		readPassword: config.Password,
	}}, nil
}

// MarkFlat implements crawl.FlatSource: a note's folders are only part of its name.
func (s *Source) MarkFlat() {}

// Connect implements crawl.Source. The identity is the base URL, so a rebuilt cluster is the same source.
func (s *Source) Connect(ctx context.Context) (string, error) {
	_, err := s.List(ctx, "/")
	switch {
	case errors.Is(err, crawl.ErrDenied):
		return "", fmt.Errorf("%w: %s denies %s permission to list notes; check the user name (--user) and its roles",
			crawl.ErrSignIn, s.client.BaseURL(), cmp.Or(s.user, "anonymous users"))
	case errors.Is(err, crawl.ErrNotFound) || errors.Is(err, httpclient.ErrNotJSON):
		return "", fmt.Errorf("no Zeppelin API at %s/api (%w); pass the base URL of the server, "+
			"which on HDInsight ends in /zeppelin", s.client.BaseURL(), err)
	case err != nil:
		return "", err
	}
	return s.client.BaseURL(), nil
}

// List implements crawl.Source. Entries have no version, because the server's listing contains no timestamps.
func (s *Source) List(ctx context.Context, _ string) ([]crawl.Entry, error) {
	var notes []struct {
		ID   string `json:"id"`
		Name string `json:"name"` // the note path in Zeppelin 0.8 and earlier
		Path string `json:"path"` // the note path in Zeppelin 0.9 and later
	}
	if err := s.getJSON(ctx, "/api/notebook", &notes); err != nil {
		return nil, fmt.Errorf("list notes: %w", err)
	}
	var entries []crawl.Entry
	for _, note := range notes {
		notePath := path.Join("/", cmp.Or(note.Path, note.Name))
		if notePath == "/" {
			notePath = path.Join("/", note.ID)
		}
		if note.ID != "" && !notebook.IsBelow(notePath, "/~Trash") {
			entries = append(entries, crawl.Entry{Path: notePath, ID: note.ID})
		}
	}
	return entries, nil
}

// Fetch implements crawl.Source.
func (s *Source) Fetch(ctx context.Context, item crawl.Entry) (crawl.Content, error) {
	var note json.RawMessage
	if err := s.getJSON(ctx, buildNotePath(item.ID), &note); err != nil {
		return crawl.Content{}, err
	}
	nb, err := format.ReadZeppelinNote(bytes.NewReader(note))
	if err != nil {
		return crawl.Content{}, fmt.Errorf("%w: %w", crawl.ErrMalformed, err)
	}
	nb.Path, nb.ID, nb.URL = item.Path, item.ID, s.buildNoteURL(item.ID)
	return crawl.Content{Notebooks: []*notebook.Notebook{nb}}, nil
}

// ListReaders implements crawl.PermissionSource.
func (s *Source) ListReaders(ctx context.Context, item crawl.Entry) ([]string, error) {
	var roles map[string][]string
	if err := s.getJSON(ctx, buildNotePath(item.ID)+"/permissions", &roles); err != nil {
		return nil, err
	}
	if _, ok := roles["readers"]; !ok {
		return nil, errors.New("the permissions response has no \"readers\" field")
	}
	var readers []string
	for _, role := range []string{"owners", "writers", "runners", "readers"} {
		names, known := roles[role] // the runners role was added in Zeppelin 0.8
		if known && len(names) == 0 {
			names = []string{store.Everyone} // an empty role includes all users, and every role can read
		}
		readers = append(readers, names...)
	}
	slices.Sort(readers)
	return slices.Compact(readers), nil
}

func (s *Source) buildNoteURL(id string) string {
	return s.client.BaseURL() + "/#/notebook/" + url.PathEscape(id)
}

func buildNotePath(id string) string { return "/api/notebook/" + url.PathEscape(id) }

// getJSON requests apiPath and decodes the "body" field of the response into out.
func (s *Source) getJSON(ctx context.Context, apiPath string, out any) error {
	return s.callAPI(ctx, httpclient.Request{Method: http.MethodGet, Path: apiPath}, func(r *httpclient.Reply) error {
		reply := struct {
			Status string `json:"status"`
			Body   any    `json:"body"`
		}{Body: out}
		if err := r.Decode(&reply); err != nil {
			return err
		}
		if reply.Status != "OK" {
			return fmt.Errorf("the response status is %q, expected OK", httpclient.TruncateToLine(reply.Status))
		}
		return nil
	})
}
