package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"nbscout/store/internal/bitset"
)

// Format is the version of the data that cannot be derived: the manifest, notebook records and
// source states. A change to any of them requires a new version number, and a reader for the previous format.
//
// Format 2 adds the manifest backup, parity trailers (package column), optional fields in records (package segment)
// and fields in states. A file of format 1 is also valid in format 2.
const Format = 2

const (
	segmentKind  = "segment"
	manifestName = "manifest"
	// backupName is a copy of the manifest, for RepairIndex. It is written first, so it is never the older of the two.
	backupName            = "manifest.backup"
	firstFormatWithBackup = 2
)

// A manifest lists the files of the index. It and its backup are the only files that are replaced:
//
//	CHECKSUM nbscout index FORMAT \n JSON
//
// CHECKSUM is the XXH3 hash, in 16 hex digits, of all the bytes after it. This header is the same in every format, so
// that a corrupt version number is not mistaken for a newer format.
type manifest struct {
	// Generation counts the commits that changed the input of the derived files.
	Generation uint64                  `json:"edition"`
	LastID     ID                      `json:"last_id"`
	LastFile   int64                   `json:"last_file"`
	Segments   []segmentEntry          `json:"segments"`
	Sources    map[string]sourceEntry  `json:"sources"`
	Derived    map[string]derivedEntry `json:"derived"`

	checksum string // the manifest's checksum, or "" if the index does not exist
	format   int    // the format version that was last read or written
}

const checksumLength = 16

type fileEntry struct {
	File    string `json:"file,omitempty"`
	Size    int64  `json:"size,omitempty"`
	Columns int    `json:"columns,omitempty"`
	Pages   int    `json:"pages,omitempty"` // the page count before the parity trailer, or 0 without a trailer
}

type segmentEntry struct {
	fileEntry
	DataSize  int       `json:"weight"`              // the size in bytes of the distinct texts and the records
	Dead      []byte    `json:"dead,omitempty"`      // a bitset of its superseded and deleted notebooks
	Gone      []byte    `json:"gone,omitempty"`      // a bitset of the notebooks that their source no longer lists
	DeadSince time.Time `json:"dead_since,omitzero"` // the time when the first bit of Dead was set
}

type sourceEntry struct {
	fileEntry           // the source's state file, if any
	Synced    time.Time `json:"synced,omitzero"`
	Mounts    []string  `json:"mounts,omitempty"`
	Vanished  int       `json:"vanished,omitempty"` // the length of SourceState.Vanished
	Notebooks int       `json:"notebooks"`
	Cells     int       `json:"cells"`
	Gone      int       `json:"gone"`
}

type derivedEntry struct {
	fileEntry
	Version    int    `json:"version"`
	Generation uint64 `json:"edition"`

	Base         fileEntry `json:"base,omitzero"` // the full file, if this entry is a patch
	PatchedSince time.Time `json:"patched_since,omitzero"`
}

func newManifest() *manifest {
	return &manifest{Sources: map[string]sourceEntry{}, Derived: map[string]derivedEntry{}}
}

// readManifest returns an empty manifest if dir contains no index.
func readManifest(dir string) (*manifest, error) {
	path := filepath.Join(dir, manifestName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		// A writer publishes an empty manifest before its first segment, so read the manifest again if a segment
		// exists.
		if len(listFilesOfKind(dir, segmentKind)) == 0 {
			return newManifest(), nil
		}
		if data, err = os.ReadFile(path); errors.Is(err, fs.ErrNotExist) {
			return nil, &CorruptionError{File: path, Problem: "it is missing"}
		}
	}
	if err != nil {
		return nil, err
	}
	return decodeManifest(path, data)
}

func readBackup(dir string) (*manifest, error) {
	path := filepath.Join(dir, backupName)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return decodeManifest(path, data)
}

func decodeManifest(path string, data []byte) (*manifest, error) {
	if len(data) < checksumLength || string(data[:checksumLength]) != computeManifestChecksum(data[checksumLength:]) {
		return nil, &CorruptionError{File: path, Problem: "it fails its checksum"}
	}
	header, body, _ := bytes.Cut(data[checksumLength:], []byte("\n"))
	var format int
	_, err := fmt.Sscanf(string(header), " nbscout index %d", &format)
	if format > Format {
		return nil, fmt.Errorf("%s has format %d, expected at most %d: %w", path, format, Format, ErrNewer)
	}
	m := newManifest()
	if err == nil {
		err = json.Unmarshal(body, m)
	}
	if err != nil {
		return nil, &CorruptionError{File: path, Problem: err.Error()}
	}
	m.checksum, m.format = string(data[:checksumLength]), format
	return m, nil
}

func computeManifestChecksum(payload []byte) string { return fmt.Sprintf("%016x", xxh3.Hash(payload)) }

func (m *manifest) encode() []byte {
	body, _ := json.Marshal(m) // Marshal cannot fail for the field types of manifest
	payload := fmt.Appendf(nil, " nbscout index %d\n%s\n", Format, body)
	m.checksum, m.format = computeManifestChecksum(payload), Format
	return append([]byte(m.checksum), payload...)
}

func (m *manifest) clone() *manifest {
	c := *m
	c.Segments, c.Sources, c.Derived = slices.Clone(m.Segments), maps.Clone(m.Sources), maps.Clone(m.Derived)
	return &c
}

// listFiles returns every file that m references.
func (m *manifest) listFiles() []fileEntry {
	var files []fileEntry
	for _, entry := range m.Segments {
		files = append(files, entry.fileEntry)
	}
	for _, entry := range m.Sources {
		files = append(files, entry.fileEntry)
	}
	for _, entry := range m.Derived {
		files = append(files, entry.fileEntry, entry.Base)
	}
	return slices.DeleteFunc(files, func(f fileEntry) bool { return f.File == "" })
}

// listFilesOfKind returns the names of the index files in dir with the extension kind, oldest first.
func listFilesOfKind(dir, kind string) []string {
	entries, _ := os.ReadDir(dir) // an unreadable directory is treated as empty
	var names []string
	for _, entry := range entries {
		if _, fileKind, ok := parseFileName(entry.Name()); ok && fileKind == kind {
			names = append(names, entry.Name())
		}
	}
	return names
}

// encodeFlags serializes flags for the manifest. It returns nil if no bit is set.
func encodeFlags(flags bitset.Set) []byte {
	if flags.Count() == 0 {
		return nil
	}
	return flags.AppendBytes(nil)
}
