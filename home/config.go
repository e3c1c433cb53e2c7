package home

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/pelletier/go-toml/v2"

	"nbscout/notebook/format"
)

// configVersion is incremented when an older nbscout would misread the file.
const configVersion = 1

type config struct {
	Version int      `toml:"version"`
	Sources []Source `toml:"source,omitempty"`
}

// ReadSources reads the config, and returns its sources in the order they were added.
func (h *Home) ReadSources() ([]Source, error) {
	data, err := os.ReadFile(h.ConfigFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	// Decode the version first, because the rest of a newer file may not match the config struct.
	var head struct{ Version int }
	_ = toml.Unmarshal(data, &head) // the strict decoder below reports syntax errors
	if head.Version > configVersion {
		return nil, fmt.Errorf("%s was written by a newer nbscout (config version %d, expected at most %d). "+
			"Upgrade nbscout, or select another home directory with --home", h.ConfigFile, head.Version, configVersion)
	}
	// An unknown key is an error, since a misspelt "exclude" would index the excluded notebooks.
	var c config
	err = toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&c)
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := at.Position()
		_, unknown := errors.AsType[*toml.StrictMissingError](err)
		if unknown {
			err = errors.New("unknown setting " + strings.Join(at.Key(), "."))
		}
		return nil, fmt.Errorf("parse %s, line %d: %w. Edit the file to correct the error", h.ConfigFile, line, err)
	}
	for i := 0; i < len(c.Sources) && err == nil; i++ {
		err = c.Sources[i].validateAndNormalize()
		if FindSource(c.Sources, c.Sources[i].Name) != i {
			err = fmt.Errorf("duplicate source name %s", c.Sources[i].Name)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("validate %s: %w. Edit the file to correct the error", h.ConfigFile, err)
	}
	return c.Sources, nil
}

// validateAndNormalize checks an entry that the user may have edited, and expands its location.
func (s *Source) validateAndNormalize() (err error) {
	switch {
	case s.Parallel < 0 || !(s.Rate >= 0):
		return fmt.Errorf("source %s: parallel (%d) and rate (%v) must be positive", s.Name, s.Parallel, s.Rate)
	case s.Kind != Local:
	case filepath.IsAbs(s.Location) || strings.HasPrefix(s.Location, "~/"):
		s.Location, err = ExpandPath(s.Location)
	default: // a relative path resolves differently under cron, where every notebook would be marked gone
		return fmt.Errorf("source %s: location %q must start with / or ~/", s.Name, s.Location)
	}
	_, encodingErr := format.ParseEncoding(s.Encoding)
	return cmp.Or(err, encodingErr, CheckName(s.Name))
}

// SaveSources replaces the config file. The caller must hold the writer lock.
func (h *Home) SaveSources(sources []Source) error {
	previous, err := os.ReadFile(h.ConfigFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	data, err := encodeConfig(string(previous), sources)
	if err != nil {
		return err
	}
	return writePrivateFile(h.ConfigFile, data)
}

// writePrivateFile replaces file atomically, with mode 0600. If file is a symbolic link, it replaces the target.
func writePrivateFile(file string, data []byte) error {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	return renameio.WriteFile(file, data, 0o600, renameio.WithTempDir(filepath.Dir(file)),
		renameio.WithStaticPermissions(0o600))
}
