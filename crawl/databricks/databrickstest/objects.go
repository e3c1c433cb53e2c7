package databrickstest

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"nbscout/notebook"
	"nbscout/notebook/format"
)

const (
	firstID   = 1 << 53           // the IDs exceed the exact integer range of float64
	firstTime = 1_700_000_000_000 // the initial Unix time in milliseconds
)

type object struct {
	path, kind string
	id         int64
	parent     *object
	children   []*object

	modified     int64
	lang         string
	stored       *prebuiltExports
	nameHasSlash bool // the name contains "/", so the path cannot be resolved
	readers      []string
}

// A Notebook is the input to PutNotebook.
type Notebook struct {
	*notebook.Notebook          // Path is required; a Name that contains "/" must be its suffix
	Output             []byte   // the cell output, which is included in the DBC export
	Readers            []string // the users (with "@") and groups with access; nil denies the permissions request
	OmitFromArchive    bool     // if true, folder archives omit the notebook
}

// NewNotebook returns a Python notebook at path with one cell per element of texts.
func NewNotebook(path string, texts ...string) Notebook {
	nb := &notebook.Notebook{Path: path, Lang: notebook.Python}
	for _, text := range texts {
		nb.Cells = append(nb.Cells, notebook.Cell{Lang: notebook.Python, Text: text})
	}
	return Notebook{Notebook: nb}
}

// PutNotebook creates a notebook and its parent folders, or updates the notebook at nb.Path. It returns the notebook's
// ID.
func (w *Workspace) PutNotebook(nb Notebook) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	folder, nameHasSlash := path.Dir(nb.Path), strings.Contains(nb.Name, "/")
	if nameHasSlash {
		folder = path.Clean("/" + strings.TrimSuffix(nb.Path, nb.Name))
	}
	o := w.getOrCreateObject(folder, nb.Path, "NOTEBOOK")
	w.clock++
	o.modified, o.lang = firstTime+w.clock*1000, strings.ToUpper(nb.Lang)
	o.nameHasSlash, o.readers = nameHasSlash, nb.Readers
	id := o.id
	if w.opts.MismatchedIDs {
		id -= firstID
	}
	o.stored = buildExports(nb, id)
	return strconv.FormatInt(o.id, 10)
}

// AddEntry creates a non-notebook object of type kind, such as DIRECTORY, REPO, FILE or DASHBOARD.
func (w *Workspace) AddEntry(p, kind string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.getOrCreateObject(path.Dir(p), p, kind)
}

func (w *Workspace) getOrCreateObject(folder, p, kind string) *object {
	o := w.objects[p]
	if o != nil {
		return o
	}
	w.clock++
	o = &object{path: p, kind: kind, id: firstID + w.clock}
	w.attachObject(folder, o)
	return o
}

func (w *Workspace) attachObject(folder string, o *object) {
	o.parent = w.getOrCreateObject(path.Dir(folder), folder, "DIRECTORY")
	o.parent.children = append(o.parent.children, o)
	w.objects[o.path], w.byID[o.id] = o, o
}

// DeleteObject removes the object at p and its descendants.
func (w *Workspace) DeleteObject(p string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.detachObject(w.objects[p])
}

func (w *Workspace) detachObject(o *object) {
	for len(o.children) > 0 {
		w.detachObject(o.children[0])
	}
	o.parent.children = slices.DeleteFunc(o.parent.children, func(child *object) bool { return child == o })
	delete(w.objects, o.path)
	delete(w.byID, o.id)
}

// MoveObject changes a notebook's path and keeps its ID and modification time.
func (w *Workspace) MoveObject(from, to string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	o := w.objects[from]
	w.detachObject(o)
	o.path = to
	w.attachObject(path.Dir(to), o)
}

// ReadDirectory returns the notebooks in the files below dir, with workspace-style paths. For a format that stores
// outputs, Output is the whole file, which has about the same compressed size.
func ReadDirectory(dir string) ([]Notebook, error) {
	var notebooks []Notebook
	taken := map[string]bool{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !format.IsCandidate(name) {
			return err
		}
		file := filepath.Join(dir, name)
		result, _ := format.ReadFile(file, "/"+name) // unparsable files are omitted
		for _, nb := range result.Notebooks {
			_, statErr := os.Stat(filepath.Join(dir, notebook.TrimExt(nb.Path)))
			trimmed := notebook.TrimExt(nb.Path)
			if statErr != nil && !taken[trimmed] {
				nb.Path = trimmed
			}
			nb.Name, taken[nb.Path] = "", true
			notebooks = append(notebooks, Notebook{Notebook: nb, Readers: []string{"admins"}})
		}
		if len(result.Notebooks) == 1 && result.Notebooks[0].Format != "source" {
			notebooks[len(notebooks)-1].Output, err = os.ReadFile(file)
		}
		return err
	})
	return notebooks, err
}

// findObject returns the object at the request's path, or writes HTTP 404 and returns nil. The caller holds w.mu.
func (w *Workspace) findObject(rw http.ResponseWriter, r *http.Request) *object {
	p := path.Clean(r.URL.Query().Get("path"))
	if notebook.IsBelow(p, "/Workspace") {
		p = path.Clean("/" + strings.TrimPrefix(p, "/Workspace"))
	}
	o := w.objects[p]
	if o == nil || o.nameHasSlash {
		Reply{
			Status: 404, Body: fmt.Sprintf(`{"error_code":"RESOURCE_DOES_NOT_EXIST","message":%q}`,
				"Path ("+p+") doesn't exist."),
		}.Write(rw)
		return nil
	}
	return o
}

func (o *object) isFolder() bool { return o.kind == "DIRECTORY" || o.kind == "REPO" }

func (w *Workspace) buildObjectJSON(o *object) map[string]any {
	fields := map[string]any{"object_type": o.kind, "path": o.path, "object_id": o.id}
	if w.opts.WorkspacePrefix {
		fields["path"] = "/Workspace" + o.path
	}
	if o.kind == "NOTEBOOK" {
		fields["language"] = o.lang
		if !w.opts.OmitTimestamps {
			fields["created_at"], fields["modified_at"] = firstTime, o.modified
		}
	}
	return fields
}

func (w *Workspace) handleGetStatus(rw http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	o := w.findObject(rw, r)
	if o != nil {
		WriteJSON(rw, w.buildObjectJSON(o))
	}
}

func (w *Workspace) handleList(rw http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	o := w.findObject(rw, r)
	if o == nil {
		return
	}
	listed := slices.Clone(o.children)
	if !o.isFolder() {
		listed = []*object{o}
	}
	w.random.Shuffle(len(listed), func(i, j int) { listed[i], listed[j] = listed[j], listed[i] })
	reply := map[string][]any{}
	for _, o := range listed {
		reply["objects"] = append(reply["objects"], w.buildObjectJSON(o))
	}
	WriteJSON(rw, reply)
}
