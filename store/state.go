package store

import (
	"encoding/json"
	"time"

	"nbscout/notebook"
	"nbscout/store/internal/column"
)

const stateKind = "state"

// SourceState is the metadata of a source that changes independently of its notebooks. If it is lost, the next sync
// rebuilds it. Its file has two columns: "source", the name, and "state", this struct as JSON.
type SourceState struct {
	Synced     time.Time `json:"synced,omitzero"`      // the time when the last sync completed
	Incomplete bool      `json:"incomplete,omitempty"` // the last sync was partial, was interrupted or is running
	Warnings   []string  `json:"warnings,omitempty"`   // the last sync's warnings, or its error
	Skipped    []Skip    `json:"skipped,omitempty"`    // the skipped items, sorted by path
	CodeFiles  int       `json:"code_files,omitempty"` // the number of plain code files that were ignored
	// Vanished contains the sorted paths of the notebooks in a bulk disappearance, which remain searchable.
	Vanished []string `json:"vanished,omitempty"`
	// Format1VanishedCount replaces Vanished in a state of format 1, which recorded only a count.
	Format1VanishedCount int `json:"-"`
	// JobsError is the error from listing the jobs in the last sync, or empty.
	JobsError string `json:"jobs_error,omitempty"`

	Readers map[string][]string `json:"readers,omitempty"` // maps a path to its users and groups; absent if unknown
	Groups  map[string][]string `json:"groups,omitempty"`  // the direct members of each group, where known
	Jobs    []notebook.Job      `json:"jobs,omitempty"`
	Mounts  []string            `json:"mounts,omitempty"`

	Items map[string]ItemSummary `json:"items,omitempty"` // the item summaries, keyed by Origin.Item
	// AddedHashes maps the path of each notebook that an incomplete sync added to its hash.
	AddedHashes map[string]uint64 `json:"arrived,omitempty"`
}

// A Skip is a notebook or directory that a sync could not read, or could read only in part.
type Skip struct {
	Path        string `json:"path"`
	Reason      string `json:"reason"`
	Folder      bool   `json:"folder,omitempty"`
	IsTransient bool   `json:"passing,omitempty"` // the error is transient, so a retry may succeed
	Indexed     bool   `json:"indexed,omitempty"` // the notebook is indexed despite the problem

	Undecoded bool `json:"undecoded,omitempty"` // the notebook has bytes that are invalid in its encoding; implies Indexed
}

// An ItemSummary summarizes the content of a fetched item, unless that was exactly one valid notebook. It lets a sync
// skip the item while it is unchanged.
type ItemSummary struct {
	ID              string         `json:"id,omitempty"`
	Version         string         `json:"version"`
	Notebooks       int            `json:"notebooks,omitempty"`
	ExcludedCount   int            `json:"excluded,omitempty"`
	ExcludePatterns []string       `json:"excludes,omitempty"` // the patterns that excluded those notebooks
	CodeFile        bool           `json:"code_file,omitempty"`
	Jobs            []notebook.Job `json:"jobs,omitempty"`
	Problems        []Skip         `json:"problems,omitempty"`

	ReaderVersion int `json:"reader_version,omitempty"` // the format.ReaderVersion that read the item

	ArchivedCodeFiles int `json:"archived_code_files,omitempty"` // the number of plain code files in an archive
}

// CountCodeFiles returns the number of plain code files that the item is or contains.
func (n ItemSummary) CountCodeFiles() int {
	if n.CodeFile {
		return 1
	}
	return n.ArchivedCodeFiles
}

// ReadState returns a source's state, which is empty before its first sync.
func (s *Snapshot) ReadState(source string) (*SourceState, error) {
	return s.readValue(func() (*SourceState, error) {
		set := s.files[s.manifest.Sources[source].File]
		if set == nil {
			return &SourceState{}, nil
		}
		return decodeState(set)
	})
}

func decodeState(set *column.Set) (*SourceState, error) {
	state := &SourceState{}
	if err := json.Unmarshal(set.Column("state").Bytes(), state); err != nil {
		return nil, &CorruptionError{File: set.Path, Problem: err.Error()}
	}
	state.migrateFormat1()
	return state, nil
}

// A pendingState is an uncommitted SourceState. It is encoded eagerly, so the caller may keep modifying the original.
type pendingState struct {
	encoded       []byte
	synced        time.Time
	mounts        []string
	vanishedCount int
}

func encodeState(state *SourceState) pendingState {
	encoded, _ := json.Marshal(state) // Marshal cannot fail for the field types of SourceState
	return pendingState{
		encoded: encoded, synced: state.Synced, mounts: append([]string(nil), state.Mounts...),
		vanishedCount: len(state.Vanished),
	}
}

func (d *disk) writeState(source string, state pendingState) (sourceEntry, error) {
	file, err := d.writeColumns(d.newFileName(stateKind), func(w *column.Writer) error {
		return w.PutColumns(map[string][]byte{"source": []byte(source), "state": state.encoded})
	})
	return sourceEntry{fileEntry: file, Synced: state.synced, Mounts: state.mounts, Vanished: state.vanishedCount}, err
}
