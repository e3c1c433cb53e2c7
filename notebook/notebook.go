// Package notebook defines the data model of a notebook, independent of platform and file format.
package notebook

import (
	"strings"
	"time"
)

// Language names with special handling. Cell.Lang may be any other lower-case name.
const (
	Python   = "python"
	Scala    = "scala"
	SQL      = "sql"
	R        = "r"
	Markdown = "markdown"
	Shell    = "shell"
	FS       = "fs"
	Run      = "run"
	Pip      = "pip"
)

// Platform names. Platforms differ in their cell URLs and in how notebooks call each other.
const (
	Databricks = "databricks"
	Zeppelin   = "zeppelin"
	Synapse    = "synapse"
	Fabric     = "fabric"
	Jupyter    = "jupyter"
)

// A Notebook is the code and Markdown of one notebook, without outputs. Its strings are valid UTF-8 but untrusted:
// sanitize them before writing them to a terminal. Zero values mean unknown.
type Notebook struct {
	Source   string // the source name; empty for a file read directly from disk
	Path     string // the absolute path within the source
	Name     string
	Folder   string // the folder on its platform, where the file records one (Synapse, Zeppelin)
	Lang     string // the default language of its cells
	Platform string
	Format   string // the input format, such as "source", "dbc" or "ipynb"
	ID       string // the notebook ID that the platform assigned
	URL      string
	Modified time.Time
	Params   []Param
	Cells    []Cell // the cells in display order, including empty cells; cell numbers are 1-based
}

// A Cell is one command or paragraph.
type Cell struct {
	Lang       string
	Title      string
	Text       string // the source text, with its magic line and LF line endings, without outer blank lines
	ID         string // the id used in the platform's cell URLs
	Position   float64
	Ran        time.Time // the time of the last submission
	Editor     string    // the user who last modified the cell
	Parameters bool      // the cell is tagged as the parameters cell, whose assignments a caller overrides
	Disabled   bool      // the cell is frozen or skipped, so it does not run
}

// A Param is a widget or form field. Only its default value is stored, since current values can contain user data.
type Param struct {
	Name    string
	Default string
}

// Address returns the source and path that identify nb in the index.
func (nb *Notebook) Address() Address { return Address{Source: nb.Source, Path: nb.Path} }

// BuildCellURL returns the browser URL of c, or nb.URL if the cell has no known URL.
func (nb *Notebook) BuildCellURL(c *Cell) string {
	switch {
	case nb.URL == "" || c.ID == "":
		return nb.URL
	case nb.Platform == Databricks && strings.Trim(c.ID, "0123456789") == "":
		return nb.URL + "/command/" + c.ID
	case nb.Platform == Zeppelin:
		return nb.URL + "?paragraph=" + c.ID
	}
	return nb.URL
}

// An Address names a notebook as SOURCE:PATH.
type Address struct {
	Source string
	Path   string
}

// ParseAddress splits SOURCE:/PATH. It reports false for anything else, such as a URL or a file name.
func ParseAddress(s string) (Address, bool) {
	source, rest, _ := strings.Cut(s, ":")
	if source == "" || strings.Contains(source, "/") || !strings.HasPrefix(rest, "/") || strings.HasPrefix(rest, "//") {
		return Address{}, false
	}
	return Address{Source: source, Path: rest}, true
}

func (a Address) String() string {
	if a.Source == "" {
		return a.Path
	}
	return a.Source + ":" + a.Path
}

// Compare orders addresses by source, then by path.
func (a Address) Compare(b Address) int {
	c := strings.Compare(a.Source, b.Source)
	if c != 0 {
		return c
	}
	return strings.Compare(a.Path, b.Path)
}

// FindOwner returns the user whose home or Repos folder contains the notebook path p, or "" if p is in neither.
func FindOwner(p string) string {
	for _, homeRoot := range [...]string{"/Users/", "/Repos/"} {
		if rest, ok := strings.CutPrefix(p, homeRoot); ok {
			if owner, _, ok := strings.Cut(rest, "/"); ok {
				return owner
			}
		}
	}
	return ""
}

// IsBelow reports whether p equals folder or is a descendant of it, comparing whole path components.
func IsBelow(p, folder string) bool {
	rest, ok := strings.CutPrefix(p, strings.TrimSuffix(folder, "/"))
	return ok && (rest == "" || rest[0] == '/')
}
