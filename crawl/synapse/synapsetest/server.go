// Package synapsetest is a fake Synapse development endpoint on loopback.
package synapsetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"
)

// Token is the only token that the fake accepts.
const Token = "synapse-test-token"

// Workspace is the Azure resource ID of the fake workspace.
const Workspace = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Synapse/workspaces/w"

// Options configure the fake server.
type Options struct {
	PageSize  int                 // the artifact count per page; 2 if zero
	NextLink  string              // if set, this URL replaces every nextLink
	OmitCells bool                // listings omit the cells
	Pipelines map[string][]string // pipeline name -> notebook names
	// LoseSubmitReply starts the run but closes the connection without a response.
	LoseSubmitReply bool
	// InjectStatus returns an HTTP error status for a request, or 0 to handle it normally.
	InjectStatus func(*http.Request) int
}

// A Notebook is a published notebook and the scripted result of its runs.
type Notebook struct {
	Name, Folder string
	Cells        []string
	Properties   map[string]any // if set, these properties are served instead of Folder and Cells
	States       []string       // the run state for each poll; the last state repeats, and no states means success
	ExitValue    string
	Error        string
}

// A Submit is one request to run a notebook.
type Submit struct {
	Notebook   string
	SparkPool  string
	Parameters map[string]struct {
		Type  string
		Value any
	}
}

// A Server is a running fake workspace. Its methods are safe for concurrent use.
type Server struct {
	URL string

	opts      Options
	mu        sync.Mutex
	notebooks []Notebook
	runs      map[string]*Notebook
	submits   []Submit
}

// Start serves the notebooks until the test ends.
func Start(t interface{ Cleanup(func()) }, opts Options, notebooks ...Notebook) *Server {
	s := &Server{opts: opts, notebooks: notebooks, runs: map[string]*Notebook{}}
	api := http.NewServeMux()
	api.HandleFunc("GET /notebooks", func(w http.ResponseWriter, r *http.Request) {
		s.writePage(w, r, s.listNotebookResources(!opts.OmitCells))
	})
	api.HandleFunc("GET /notebooksSummary", func(w http.ResponseWriter, r *http.Request) {
		s.writePage(w, r, s.listNotebookResources(false))
	})
	api.HandleFunc("GET /pipelines", func(w http.ResponseWriter, r *http.Request) {
		s.writePage(w, r, s.listPipelineResources())
	})
	api.HandleFunc("GET /notebooks/{name}", s.handleGetNotebook)
	api.HandleFunc("PUT /notebooks/runs/{id}", s.handleSubmit)
	api.HandleFunc("GET /notebooks/runs/{id}", s.handlePoll)
	api.HandleFunc("POST /notebooks/runs/{id}/cancel", s.handleCancel)
	server := httptest.NewServer(s.wrapWithChecks(api))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// SetNotebooks replaces all the notebooks.
func (s *Server) SetNotebooks(notebooks ...Notebook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notebooks = notebooks
}

// Submissions returns the runs started so far.
func (s *Server) Submissions() []Submit {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.submits)
}

type object = map[string]any

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func writeError(w http.ResponseWriter, status int) {
	writeJSON(w, status, object{
		"error": object{"code": strings.ReplaceAll(http.StatusText(status), " ", ""), "message": "The fake refuses."},
	})
}

func (s *Server) wrapWithChecks(api http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		version, injectedStatus := "2020-12-01", 0
		if strings.HasPrefix(r.URL.Path, "/notebooks/runs/") {
			version = "2022-03-01-preview"
		}
		if s.opts.InjectStatus != nil {
			injectedStatus = s.opts.InjectStatus(r)
		}
		switch {
		case r.Header.Get("Authorization") != "Bearer "+Token:
			writeError(w, http.StatusUnauthorized)
		case r.URL.Query().Get("api-version") != version:
			writeError(w, http.StatusBadRequest)
		case injectedStatus != 0:
			writeError(w, injectedStatus)
		default:
			api.ServeHTTP(w, r)
		}
	})
}

func (s *Server) writePage(w http.ResponseWriter, r *http.Request, items []object) {
	start, _ := strconv.Atoi(r.URL.Query().Get("skip"))
	end := min(start+cmp.Or(s.opts.PageSize, 2), len(items))
	page := object{"value": append([]object{}, items[min(start, end):end]...)}
	if end < len(items) {
		page["nextLink"] = cmp.Or(s.opts.NextLink, fmt.Sprintf("%s%s?api-version=2020-12-01&skip=%d", s.URL, r.URL.Path, end))
	}
	writeJSON(w, http.StatusOK, page)
}

func (s *Server) listNotebookResources(withCells bool) (items []object) {
	for _, nb := range s.notebooks {
		items = append(items, nb.buildResource(withCells))
	}
	return items
}

func (nb Notebook) buildResource(withCells bool) object {
	properties := object{"nbformat": 4, "metadata": object{"language_info": object{"name": "python"}}}
	if nb.Folder != "" {
		properties["folder"] = object{"name": nb.Folder}
	}
	if withCells {
		cells := []object{}
		for _, text := range nb.Cells {
			cells = append(cells, object{
				"cell_type": "code", "source": strings.SplitAfter(text, "\n"), "outputs": []object{{"text": "private output"}},
			})
		}
		properties["cells"] = cells
	}
	if nb.Properties != nil {
		properties = nb.Properties
	}
	etag := fmt.Sprintf("%x", xxh3.HashString(fmt.Sprintf("%q %q %v", nb.Folder, nb.Cells, nb.Properties)))
	return object{"id": Workspace + "/notebooks/" + nb.Name, "name": nb.Name, "etag": etag, "properties": properties}
}

func (s *Server) listPipelineResources() (items []object) {
	for _, name := range slices.Sorted(maps.Keys(s.opts.Pipelines)) {
		activities := []object{}
		for _, target := range s.opts.Pipelines[name] {
			activities = append(activities, object{
				"name": target, "type": "SynapseNotebook", "typeProperties": object{"notebook": object{"referenceName": target}},
			})
		}
		items = append(items, object{
			"id": Workspace + "/pipelines/" + name, "name": name, "properties": object{"activities": activities},
		})
	}
	return items
}

func (s *Server) findNotebook(w http.ResponseWriter, name string) (Notebook, bool) {
	for _, nb := range s.notebooks {
		if nb.Name == name {
			return nb, true
		}
	}
	writeError(w, http.StatusNotFound)
	return Notebook{}, false
}

func (s *Server) handleGetNotebook(w http.ResponseWriter, r *http.Request) {
	if nb, ok := s.findNotebook(w, r.PathValue("name")); ok {
		writeJSON(w, http.StatusOK, nb.buildResource(true))
	}
}

func (s *Server) handleSubmit(w http.ResponseWriter, r *http.Request) {
	var submit Submit
	if json.NewDecoder(r.Body).Decode(&submit) != nil || submit.SparkPool == "" {
		writeError(w, http.StatusBadRequest)
		return
	}
	nb, ok := s.findNotebook(w, submit.Notebook)
	if !ok {
		return
	}
	if len(nb.States) == 0 {
		nb.States = []string{"Starting", "InProgress", "Succeeded"}
	}
	s.submits, s.runs[r.PathValue("id")] = append(s.submits, submit), &nb
	if s.opts.LoseSubmitReply {
		panic(http.ErrAbortHandler)
	}
	writeJSON(w, http.StatusAccepted, object{"result": object{"runId": r.PathValue("id"), "runStatus": "Starting"}})
}

func (s *Server) handlePoll(w http.ResponseWriter, r *http.Request) {
	run := s.runs[r.PathValue("id")]
	if run == nil {
		writeError(w, http.StatusNotFound)
		return
	}
	result := object{"runId": r.PathValue("id"), "runStatus": run.States[0]}
	if len(run.States) > 1 {
		run.States = run.States[1:]
	} else {
		result["exitValue"] = run.ExitValue
		if run.Error != "" {
			result["error"] = object{"ename": "ValueError", "evalue": run.Error, "traceback": []string{}}
		}
	}
	writeJSON(w, http.StatusOK, object{"result": result})
}

func (s *Server) handleCancel(w http.ResponseWriter, r *http.Request) {
	run := s.runs[r.PathValue("id")]
	if run == nil {
		writeError(w, http.StatusNotFound)
		return
	}
	run.States = []string{"Cancelling", "Cancelled"}
	writeJSON(w, http.StatusOK, object{})
}
