// Package zeppelintest is a fake Zeppelin server on loopback, for versions 0.7 to 0.12.
package zeppelintest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
)

// Options configure the fake server.
type Options struct {
	Version        string // the Zeppelin version; "0.12.0" if empty
	Prefix         string // the URL path prefix, such as "/zeppelin" on HDInsight
	Shiro, Basic   bool   // the required authentication methods
	User, Password string
	// LoseSubmitReply starts the run but closes the connection without a response.
	LoseSubmitReply bool
}

// A Note is one note. In a run, a paragraph that contains "raise" fails, one that contains "forever" never terminates,
// and one that starts with %unbound has no interpreter.
type Note struct {
	ID, Path   string
	Paragraphs []string
	Readers    []string        // the users with read permission; an empty list means all users
	JSON       json.RawMessage // if set, the response body for the note
	Status     int             // if set, the HTTP status of every request for the note
}

// A Server is a running fake Zeppelin server. Its methods are safe for concurrent use.
type Server struct {
	URL string // the base URL, including Options.Prefix

	opts Options
	http *httptest.Server

	mu      sync.Mutex
	notes   []Note
	session string
	logins  int
	jobs    map[string]*job
	submits []Submit
	clock   int
}

// Start serves the notes until the test ends.
func Start(t interface{ Cleanup(func()) }, opts Options, notes ...Note) *Server {
	opts.Version = cmp.Or(opts.Version, "0.12.0")
	s := &Server{opts: opts, notes: notes, jobs: map[string]*job{}}
	api := http.NewServeMux()
	api.HandleFunc("GET /api/version", s.handleVersion)
	api.HandleFunc("POST /api/login", s.handleLogin)
	api.HandleFunc("GET /api/notebook", s.handleList)
	api.HandleFunc("GET /api/notebook/{id}", s.newNoteHandler(s.handleGetNote))
	api.HandleFunc("GET /api/notebook/{id}/{permissions}", s.newNoteHandler(s.handlePermissions))
	api.HandleFunc("GET /api/notebook/job/{id}", s.newNoteHandler(s.handleJobStatus))
	api.HandleFunc("POST /api/notebook/job/{id}", s.newNoteHandler(s.handleSubmit))
	api.HandleFunc("DELETE /api/notebook/job/{id}", s.newNoteHandler(s.handleStop))
	s.http = httptest.NewServer(http.StripPrefix(opts.Prefix, s.requireAuth(api)))
	s.URL = s.http.URL + opts.Prefix
	t.Cleanup(s.Close)
	return s
}

// Close shuts the server down, as when its cluster is deleted.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// SetNotes replaces all the notes.
func (s *Server) SetNotes(notes ...Note) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notes = notes
}

// ExpireSession invalidates the current session cookie.
func (s *Server) ExpireSession() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.session = ""
}

// LoginCount returns the number of Shiro login attempts.
func (s *Server) LoginCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logins
}

func (s *Server) hasVersion(versions ...string) bool {
	return slices.ContainsFunc(versions, func(version string) bool {
		return strings.HasPrefix(s.opts.Version, version+".")
	})
}

func (s *Server) requireAuth(api http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		user, password, _ := r.BasicAuth()
		cookie, err := r.Cookie("JSESSIONID")
		isPublic := r.URL.Path == "/api/login" || r.URL.Path == "/api/version"
		switch {
		case s.opts.Basic && (user != s.opts.User || password != s.opts.Password):
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
		case s.opts.Shiro && !isPublic && (err != nil || s.session == "" || cookie.Value != s.session):
			http.Redirect(w, r, s.opts.Prefix+"/api/login", http.StatusFound)
		default:
			api.ServeHTTP(w, r)
		}
	})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	name := strings.ToUpper(strings.ReplaceAll(http.StatusText(status), " ", "_"))
	_ = json.NewEncoder(w).Encode(map[string]any{"status": name, "message": "", "body": body})
}

func (s *Server) handleVersion(w http.ResponseWriter, _ *http.Request) {
	if s.hasVersion("0.7") {
		writeJSON(w, http.StatusOK, s.opts.Version)
		return
	}
	writeJSON(w, http.StatusOK, map[string]string{"version": s.opts.Version})
}

func (s *Server) handleLogin(w http.ResponseWriter, r *http.Request) {
	s.logins++
	if !s.opts.Shiro || r.PostFormValue("userName") != s.opts.User || r.PostFormValue("password") != s.opts.Password {
		writeJSON(w, http.StatusForbidden, "")
		return
	}
	s.session = rand.Text()
	http.SetCookie(w, &http.Cookie{Name: "JSESSIONID", Value: "replaced"})
	http.SetCookie(w, &http.Cookie{Name: "JSESSIONID", Value: "deleteMe", MaxAge: -1})
	http.SetCookie(w, &http.Cookie{Name: "JSESSIONID", Value: s.session})
	writeJSON(w, http.StatusOK, map[string]string{"principal": s.opts.User})
}

func (s *Server) handleList(w http.ResponseWriter, _ *http.Request) {
	listing := []map[string]string{}
	for _, note := range s.notes {
		if s.hasVersion("0.7", "0.8") {
			listing = append(listing, map[string]string{"id": note.ID, "name": note.Path[1:]})
		} else {
			listing = append(listing, map[string]string{"id": note.ID, "path": note.Path})
		}
	}
	writeJSON(w, http.StatusOK, listing)
}

func (s *Server) newNoteHandler(serve func(http.ResponseWriter, *http.Request, Note)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		i := slices.IndexFunc(s.notes, func(n Note) bool { return n.ID == r.PathValue("id") })
		switch {
		case i < 0:
			writeJSON(w, http.StatusNotFound, nil)
		case s.notes[i].Status != 0:
			writeJSON(w, s.notes[i].Status, nil)
		default:
			serve(w, r, s.notes[i])
		}
	}
}

func formatParagraphID(i int) string { return fmt.Sprintf("paragraph_1700000000000_%d", i+1) }

func (s *Server) handleGetNote(w http.ResponseWriter, _ *http.Request, note Note) {
	if note.JSON != nil {
		writeJSON(w, http.StatusOK, note.JSON)
		return
	}
	paragraphs := []any{}
	for i, text := range note.Paragraphs {
		output := "private output"
		if strings.Contains(text, "raise") {
			output = "ValueError: raised"
		}
		paragraphs = append(paragraphs, map[string]any{
			"id": formatParagraphID(i), "text": text, "user": "ann", "dateUpdated": "Feb 10, 2024 1:53:02 AM",
			"config":  map[string]any{},
			"results": map[string]any{"msg": []any{map[string]string{"type": "TEXT", "data": output}}},
		})
	}
	body := map[string]any{"id": note.ID, "name": note.Path[1:], "paragraphs": paragraphs}
	if !s.hasVersion("0.7", "0.8") {
		body["name"], body["path"], body["defaultInterpreterGroup"] = path.Base(note.Path), note.Path, "spark"
	}
	writeJSON(w, http.StatusOK, body)
}

func (s *Server) handlePermissions(w http.ResponseWriter, _ *http.Request, note Note) {
	roles := map[string][]string{
		"owners": {"admin"}, "writers": {"admin"}, "runners": {"admin"}, "readers": append([]string{}, note.Readers...),
	}
	if s.hasVersion("0.7") {
		delete(roles, "runners")
	}
	writeJSON(w, http.StatusOK, roles)
}
