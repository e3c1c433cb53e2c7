// Package databrickstest is a fake Databricks workspace on loopback for tests and benchmarks. Options simulate the
// latency, rate limits, size limit and error responses of the real service.
package databrickstest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/time/rate"
)

// Token is the only token that a workspace accepts.
const Token = "dapi-fake-0123456789abcdef"

// Options configure a workspace. The zero value has no latency, rate limits or injected faults.
type Options struct {
	ID      string             // the workspace ID; "1" if empty
	Latency time.Duration      // the delay added to every response
	Rates   map[string]float64 // the requests per second, keyed by endpoint name (see ListRequests)

	SizeLimit int   // the maximum export size in bytes; 10 MiB if zero
	TooLarge  Reply // the response to an oversize export; a default response if unset
	BadToken  Reply // the response to an invalid token; a default response if unset

	FailureRate float64 // probability of a random transient failure per request
	Seed        uint64

	// These fields simulate known or possible differences between workspaces.
	Base64          bool // direct_download is ignored
	OmitTimestamps  bool // listings omit modified_at
	WorkspacePrefix bool // listed paths start with /Workspace
	MismatchedIDs   bool // IDs in archives differ from those in listings
	RelativeEntries bool // archive entry names are relative to the exported folder
}

// A Workspace is the fake server. Its methods are safe for concurrent use.
type Workspace struct {
	URL string // the base URL, which Start sets

	opts     Options
	mux      *http.ServeMux
	limiters map[string]*rate.Limiter

	mu       sync.Mutex
	objects  map[string]*object // the objects, keyed by path
	byID     map[int64]*object
	clock    int64 // counter for IDs and modification times
	revoked  bool
	random   *rand.Rand
	faults   []*fault
	requests map[string][]string
	counts   map[string]int
	groups   map[string][]string
	jobs     []Job
}

// New returns an empty workspace, to be served by the caller.
func New(opts Options) *Workspace {
	opts.ID = cmp.Or(opts.ID, "1")
	opts.SizeLimit = cmp.Or(opts.SizeLimit, 10<<20)
	opts.TooLarge = cmp.Or(opts.TooLarge, ListTooLargeReplies()[0])
	opts.BadToken = cmp.Or(opts.BadToken, ListBadTokenReplies()[0])
	w := &Workspace{
		opts: opts, mux: http.NewServeMux(), limiters: map[string]*rate.Limiter{},
		random:  rand.New(rand.NewPCG(opts.Seed, 0)),
		objects: map[string]*object{"/": {path: "/", kind: "DIRECTORY"}}, byID: map[int64]*object{},
		requests: map[string][]string{}, counts: map[string]int{},
	}
	for endpoint, perSecond := range opts.Rates {
		w.limiters[endpoint] = rate.NewLimiter(rate.Limit(perSecond), max(int(perSecond/5), 1))
	}
	w.Handle("GET /api/2.0/workspace/list", w.handleList)
	w.Handle("GET /api/2.0/workspace/get-status", w.handleGetStatus)
	w.Handle("GET /api/2.0/workspace/export", w.handleExport)
	w.Handle("GET /api/2.0/permissions/notebooks/{id}", w.getPermissions)
	w.Handle("GET /api/2.0/preview/scim/v2/{kind}", w.handleSCIM)
	w.Handle("GET /api/2.2/jobs/list", w.listJobs)
	w.Handle("GET /api/2.2/jobs/get", w.getJob)
	return w
}

// Start serves an empty workspace on loopback until the test ends.
func Start(tb testing.TB, opts Options) *Workspace {
	w := New(opts)
	server := httptest.NewServer(w)
	tb.Cleanup(server.Close)
	w.URL = server.URL
	return w
}

// FormatProfile returns a .databrickscfg section for the workspace.
func (w *Workspace) FormatProfile(name string) string {
	return fmt.Sprintf("[%s]\nhost = %s\ntoken = %s\n", name, w.URL, Token)
}

// UseProfiles makes text the only Databricks configuration for the rest of the test.
func UseProfiles(tb testing.TB, text string) {
	file := filepath.Join(tb.TempDir(), "databrickscfg")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "DATABRICKS_") {
			tb.Setenv(name, "")
		}
	}
	tb.Setenv("DATABRICKS_CONFIG_FILE", file)
}

// Handle registers a handler that runs after authentication, latency and fault injection.
func (w *Workspace) Handle(pattern string, handler http.HandlerFunc) { w.mux.Handle(pattern, handler) }

// SetTokenRevoked sets whether the workspace rejects Token.
func (w *Workspace) SetTokenRevoked(revoked bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.revoked = revoked
}

// ListRequests returns the path parameter of each request to an endpoint since Reset. Endpoints are named by the end of
// their URL: "list", "export", "get-status", "permissions", "Me", "Groups", "Users", "jobs/list",
// "jobs/runs/get" and so on.
func (w *Workspace) ListRequests(endpoint string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return append([]string(nil), w.requests[endpoint]...)
}

// RequestCounts returns the number of requests to each endpoint since Reset, and of "throttled" and "oversize" replies.
func (w *Workspace) RequestCounts() map[string]int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.counts)
}

// Reset clears the recorded requests and the injected faults.
func (w *Workspace) Reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.requests)
	clear(w.counts)
	w.faults = nil
}

func (w *Workspace) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	reply, rejected := w.checkRequest(r)
	select {
	case <-time.After(w.opts.Latency):
	case <-r.Context().Done():
		return
	}
	rw.Header().Set("X-Databricks-Org-Id", w.opts.ID)
	if rejected {
		reply.Write(rw)
		return
	}
	w.mux.ServeHTTP(rw, r)
}

// checkRequest records r, and returns an error response if authentication, rate limiting or a fault rejects it.
func (w *Workspace) checkRequest(r *http.Request) (reply Reply, rejected bool) {
	endpoint, path := parseEndpoint(r.URL.Path), r.URL.Query().Get("path")
	w.mu.Lock()
	defer w.mu.Unlock()
	w.requests[endpoint] = append(w.requests[endpoint], path)
	w.counts[endpoint]++
	limiter := w.limiters[endpoint]
	switch {
	case w.revoked || r.Header.Get("Authorization") != "Bearer "+Token:
		return w.opts.BadToken, true
	case limiter != nil && !limiter.Allow():
		w.counts["throttled"]++
		return Throttled, true
	case w.random.Float64() < w.opts.FailureRate:
		replies := ListTransientReplies()
		return replies[w.random.IntN(len(replies))], true
	}
	return w.consumeFault(endpoint, path)
}

func parseEndpoint(path string) string {
	if strings.Contains(path, "/permissions/") {
		return "permissions"
	}
	jobs := strings.Index(path, "/jobs/")
	if jobs >= 0 {
		return path[jobs+1:]
	}
	return path[strings.LastIndexByte(path, '/')+1:]
}

// WriteJSON sends value as a 200 reply.
func WriteJSON(rw http.ResponseWriter, value any) {
	rw.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(rw).Encode(value) // the client may have disconnected
}
