// Package home locates the data directory, and reads and writes the config and the query history.
package home

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"
)

// Variable is the environment variable that names the default home directory.
const Variable = "NBSCOUT_HOME"

// A Home is a config file and a data directory. It has no cache, so each read reflects other processes' writes.
type Home struct {
	Dir        string // the directory of the index, the query history and the run logs
	ConfigFile string
}

// Open returns the home in dir, or the default home if dir is empty.
// It does not write to disk: a missing home is treated as empty, and a read-only home can be searched.
func Open(dir string) (*Home, error) {
	h := &Home{
		Dir: filepath.Join(xdg.DataHome, "nbscout"), ConfigFile: filepath.Join(xdg.ConfigHome, "nbscout", "config.toml"),
	}
	dir = cmp.Or(dir, os.Getenv(Variable))
	if dir != "" {
		dir, err := ExpandPath(dir)
		if err != nil {
			return nil, err
		}
		h = &Home{Dir: dir, ConfigFile: filepath.Join(dir, "config.toml")}
	}
	if _, err := h.ReadSources(); err != nil {
		return nil, err
	}
	return h, nil
}

// ExpandPath expands a leading "~" and makes file absolute, since the shell does not expand --home=~/x or TUI input.
func ExpandPath(file string) (string, error) {
	if file == "~" || strings.HasPrefix(file, "~/") {
		user, err := os.UserHomeDir()
		return filepath.Join(user, file[1:]), err
	}
	return filepath.Abs(file)
}

// IndexDir returns the index directory.
func (h *Home) IndexDir() string { return filepath.Join(h.Dir, "index") }

// CreateDirectories creates the home's directories with mode 0700. Call it before writing in them.
func (h *Home) CreateDirectories() error {
	for _, dir := range []string{h.Dir, filepath.Dir(h.ConfigFile)} {
		err := os.MkdirAll(dir, 0o700)
		// A non-empty directory, as with --home ~, keeps its mode. The files created in it are still private.
		if entries, readErr := os.ReadDir(dir); readErr == nil && len(entries) == 0 {
			err = os.Chmod(dir, 0o700)
		}
		if err != nil {
			return h.WrapWriteError(err)
		}
	}
	return nil
}

// WrapWriteError wraps err, an error from writing to the home directory, with instructions for choosing another.
func (h *Home) WrapWriteError(err error) error {
	return fmt.Errorf("%w\nThe home directory %s is read-only. Select a writable one with --home or %s", err, h.Dir,
		Variable)
}

// DescribeWarning returns a warning if the home is on NFS, and otherwise "".
func (h *Home) DescribeWarning() string {
	if !isOnNFS(h.Dir) {
		return ""
	}
	return fmt.Sprintf("The index in %s is on NFS, where searches are slower and a sync from another host can "+
		"break a search here. Set %s to a directory on a local disk.", h.Dir, Variable)
}
