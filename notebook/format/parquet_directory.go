package format

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// IsParquet reports whether file has the Parquet magic number or is a directory of Parquet parts.
func IsParquet(file string) bool {
	f, _, err := openRegularFile(file)
	if err != nil {
		return errors.Is(err, errIsDirectory) && IsParquetDirectory(file)
	}
	defer f.Close()
	var magic [len(parquetMagic)]byte
	_, err = io.ReadFull(f, magic[:])
	return err == nil && string(magic[:]) == parquetMagic
}

// IsParquetDirectory reports whether dir is one table in Spark's layout: part files, or a KEY=VALUE subdirectory for
// each partition of an index column. ReadFile reads such a directory as one index.
func IsParquetDirectory(dir string) bool {
	entries, _ := os.ReadDir(dir) // the caller reports the error when it lists dir
	found := false
	for _, e := range entries {
		if isSparkMetadata(e.Name()) {
			continue
		}
		column, _, isPartition := strings.Cut(e.Name(), "=")
		isPart := strings.HasPrefix(e.Name(), "part-") && getExtension(e.Name()) == ".parquet"
		if e.IsDir() && isPartition && new(IndexRow).findColumnField(column).IsValid() || !e.IsDir() && isPart {
			found = true
		} else if e.IsDir() || IsCandidate(e.Name()) {
			return false
		}
	}
	return found
}

// isSparkMetadata reports whether name is a Spark metadata file: _SUCCESS, a checksum or a commit marker.
func isSparkMetadata(name string) bool { return name[0] == '_' || name[0] == '.' }

func readParquetDirectory(dir, prefix string) (Result, error) {
	var parts []part
	var layoutErr error
	commits := commitLog{started: map[string]bool{}, committed: map[string]bool{}, removed: map[string]bool{}}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		file := filepath.Join(dir, name)
		switch {
		case err != nil || name == ".":
			return err
		case name == "_delta_log":
			layoutErr = errors.New("a Delta table is unsupported, since its Parquet files may contain deleted rows: " +
				"export the table with df.write.parquet and add the output directory")
		case name == "_temporary":
			layoutErr = errors.New("incomplete Parquet index: _temporary exists, so the Spark write job has not finished")
		case e.IsDir():
		case isSparkMetadata(e.Name()):
			if err := commits.readMarker(file); err != nil {
				layoutErr = fmt.Errorf("%s: %w", name, err)
			}
		case getExtension(name) == ".parquet":
			parts = append(parts, part{file: file, partition: strings.Split(path.Dir(name), "/")})
		}
		if e.IsDir() && isSparkMetadata(e.Name()) {
			return fs.SkipDir
		}
		return nil
	})
	if err != nil || len(parts) == 0 {
		return Result{}, err
	}
	if layoutErr != nil && !errors.Is(parts[0].scanRows(func(*IndexRow) bool { return false }), errNoIndex) {
		return Result{}, layoutErr
	}
	return readIndex(slices.DeleteFunc(parts, commits.isStalePart), prefix, indexBudgetBytes)
}

// A commitLog is the state recorded in Databricks' commit markers. Databricks retains the parts of failed and
// overwritten runs for two days, and reading them would mix stale cells with current ones.
type commitLog struct {
	started, committed map[string]bool // sets of transaction IDs; the ID follows "-tid-" in a part's name
	removed            map[string]bool // the set of removed file names
}

func (l commitLog) readMarker(marker string) error {
	const maxMarkerBytes = 16 << 20
	dir, name := filepath.Split(marker)
	if id, ok := strings.CutPrefix(name, "_started_"); ok {
		l.started[id] = true
	}
	id, ok := strings.CutPrefix(name, "_committed_")
	if !ok || strings.HasPrefix(id, "vacuum") { // a vacuum marker is ignored, since vacuum deletes the files from disk
		return nil
	}
	f, _, err := openRegularFile(marker)
	if err != nil {
		return err
	}
	defer f.Close()
	var commit struct{ Removed []string }
	if err := json.NewDecoder(io.LimitReader(f, maxMarkerBytes)).Decode(&commit); err != nil {
		return fmt.Errorf("corrupt or incomplete commit marker: %w", err)
	}
	l.committed[id] = true
	for _, name := range commit.Removed {
		l.removed[filepath.Join(dir, name)] = true
	}
	return nil
}

func (l commitLog) isStalePart(p part) bool {
	_, rest, _ := strings.Cut(filepath.Base(p.file), "-tid-")
	id, _, _ := strings.Cut(rest, "-")
	return l.removed[p.file] || l.started[id] && !l.committed[id]
}
