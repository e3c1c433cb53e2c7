// Package local reads notebooks from a directory, a Git checkout or a single file.
package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"

	"nbscout/crawl"
	"nbscout/notebook"
	"nbscout/notebook/format"
)

// A Source is a file or directory on disk. It caches Git metadata, so it is valid for one sync only.
//
// Its entries have no ID: inode numbers are reused, so a deletion could be misdetected as a move.
type Source struct {
	Encoding format.Encoding // the encoding of files that are not valid UTF-8

	location   string
	root       string // the directory that source paths are relative to
	singleItem string // the base name of location, if IsSingleItem(location)
	skipGit    bool   // if true, Git is not run, because the caller uses no versions or dates

	linkedDirectories sync.Map // path of a listed directory -> whether a component of it is a symbolic link

	checkouts sync.Map // directory -> *checkout, nil outside Git
	rawPaths  sync.Map // escaped source path -> file path, for paths with invalid UTF-8
}

// The engine detects optional interfaces at run time, so check them at compile time.
var _ crawl.LinkSource = (*Source)(nil)

// linkVersion is the Version of a symbolic link to a directory outside the source.
const linkVersion = "link"

// New returns the source at an absolute location, which need not exist yet.
func New(location string) *Source {
	s := &Source{location: location, root: location}
	if IsSingleItem(location) {
		s.root, s.singleItem = filepath.Dir(location), filepath.Base(location)
	}
	return s
}

// IsSingleItem reports whether location is read as a single item: a file, or a directory of Parquet part files.
func IsSingleItem(location string) bool {
	info, err := os.Stat(location)
	return err == nil && (!info.IsDir() || format.IsParquetDirectory(location))
}

// Connect checks that the location exists. A local source has an empty identity.
func (s *Source) Connect(context.Context) (string, error) {
	if _, err := os.Stat(s.location); err != nil {
		return "", fmt.Errorf("%w; if the directory is on a separate file system, check that it is mounted", err)
	}
	return "", nil
}

// List returns the subdirectories of folder, and the files whose names are notebook candidates.
func (s *Source) List(ctx context.Context, folder string) ([]crawl.Entry, error) {
	dir := s.resolveFilePath(folder)
	children, err := s.readChildren(dir)
	if err != nil {
		return nil, classifyError(err)
	}
	// Fabric stores a notebook's name and ID in a .platform sidecar file.
	var sidecar string
	if slices.ContainsFunc(children, func(child fs.DirEntry) bool { return child.Name() == ".platform" }) {
		sidecar, _, _ = computeFileVersion(filepath.Join(dir, ".platform"))
	}
	inLink := s.isLinkedDirectory(folder)
	var entries []crawl.Entry
	for _, child := range children {
		entry, ok := s.buildEntry(ctx, filepath.Join(dir, child.Name()), child)
		if !ok {
			continue
		}
		if entry.Version != "" && entry.Version != linkVersion {
			entry.Version += sidecar + s.Encoding.String()
		}
		entry.Path, entry.Linked = s.joinSourcePath(folder, child.Name()), inLink || child.Type()&fs.ModeSymlink != 0
		if entry.Kind == crawl.Folder {
			s.linkedDirectories.Store(entry.Path, inLink)
		}
		entries = append(entries, entry)
	}
	return entries, ctx.Err()
}

func (s *Source) readChildren(dir string) ([]fs.DirEntry, error) {
	switch {
	case s.singleItem == "":
		return os.ReadDir(dir)
	case dir != s.root: // siblings of the single item are outside the source
		return nil, fs.ErrNotExist
	}
	info, err := os.Stat(s.location)
	if err != nil {
		return nil, err
	}
	return []fs.DirEntry{fs.FileInfoToDirEntry(info)}, nil
}

// buildEntry returns the kind and version of child, or false if it is ignored.
func (s *Source) buildEntry(ctx context.Context, file string, child fs.DirEntry) (crawl.Entry, bool) {
	name := child.Name()
	isLink := child.Type()&fs.ModeSymlink != 0
	switch {
	case s.singleItem == "" &&
		(name == ".git" || name == ".ipynb_checkpoints" || name == "_temporary" || strings.HasPrefix(name, "._")):
		return crawl.Entry{}, false
	case child.IsDir():
		return buildDirectoryEntry(file), true
	case isLink && s.isExternalDirectoryLink(file):
		return crawl.Entry{Version: linkVersion}, true // Fetch reports why it is not followed
	case s.singleItem == "" && !format.IsCandidate(name):
		return crawl.Entry{}, false
	}
	version, regular, err := computeFileVersion(file)
	if err != nil {
		// An entry without a version is fetched, which reports the error. Dangling links and link loops are ignored.
		return crawl.Entry{}, !isLink || errors.Is(err, fs.ErrPermission)
	}
	if s.skipGit {
		return crawl.Entry{Version: version}, regular
	}
	// A commit changes a file's modification time in the index without changing its stat data.
	return crawl.Entry{Version: version + s.findCheckout(filepath.Dir(file)).getBlobPrefix(ctx, file)}, regular
}

// buildDirectoryEntry returns a Folder entry, or one Item entry if dir contains Spark's Parquet part files.
func buildDirectoryEntry(dir string) crawl.Entry {
	if !format.IsParquetDirectory(dir) {
		return crawl.Entry{Kind: crawl.Folder}
	}
	h := xxh3.New()
	// Fetch reports read errors.
	_ = fs.WalkDir(os.DirFS(dir), ".", func(part string, _ fs.DirEntry, _ error) error {
		version, _, _ := computeFileVersion(filepath.Join(dir, part))
		_, err := h.WriteString(part + version)
		return err
	})
	return crawl.Entry{Version: strconv.FormatUint(h.Sum64(), 36)}
}

// isExternalDirectoryLink reports whether link targets a directory that is neither inside the source nor its ancestor.
// Other directory links are loops, or aliases of directories that are already listed.
func (s *Source) isExternalDirectoryLink(link string) bool {
	if info, err := os.Stat(link); err != nil || !info.IsDir() {
		return false
	}
	return !ContainsPath(s.root, link) && !ContainsPath(link, s.root)
}

// ContainsPath reports whether file is directory or its descendant, after resolving symbolic links. Both must exist.
func ContainsPath(directory, file string) bool {
	directory, directoryErr := resolveRealPath(directory)
	file, fileErr := resolveRealPath(file)
	return directoryErr == nil && fileErr == nil && notebook.IsBelow(file, directory)
}

func resolveRealPath(file string) (string, error) {
	file, err := filepath.Abs(file)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(file)
}

// computeFileVersion encodes the size, mtime and ctime of file. The ctime is needed because cp -p and rsync preserve
// the mtime.
func computeFileVersion(file string) (version string, regular bool, err error) {
	var st unix.Stat_t
	if err := unix.Stat(file, &st); err != nil {
		return "", false, err
	}
	for _, n := range [...]int64{st.Size, st.Mtim.Nano(), st.Ctim.Nano() - st.Mtim.Nano()} {
		version += strconv.FormatInt(n, 36) + " "
	}
	return version, st.Mode&unix.S_IFMT == unix.S_IFREG, nil
}

// Fetch reads and parses the file at item.Path.
func (s *Source) Fetch(ctx context.Context, item crawl.Entry) (crawl.Content, error) {
	file := s.resolveFilePath(item.Path)
	if item.Version == linkVersion {
		reason := "a link to a folder outside the source is not followed; add that folder as a source of its own"
		return crawl.Content{Problems: []format.Problem{{Path: item.Path, Reason: reason}}}, nil
	}
	notebookPath := item.Path
	if s.singleItem != "" && format.IsParquet(file) {
		notebookPath = "" // a Parquet index keeps the paths of its original workspace
	}
	result, err := s.Encoding.ReadFile(file, notebookPath)
	if err != nil {
		return crawl.Content{}, classifyError(err)
	}
	content := crawl.Content{
		Notebooks: result.Notebooks, Stream: result.Stream, Jobs: result.Jobs, Problems: result.Problems,
		CodeFile: result.CodeFile, ArchivedCodeFiles: result.ArchivedCodeFiles,
	}
	s.setModifiedTimes(ctx, file, content.Notebooks)
	return content, ctx.Err() // after cancellation, the commit times are missing
}

// setModifiedTimes sets Modified of notebooks to file's last commit time, or to its mtime if it is untracked or
// modified.
func (s *Source) setModifiedTimes(ctx context.Context, file string, notebooks []*notebook.Notebook) {
	if len(notebooks) == 0 || s.skipGit {
		return
	}
	modified := s.findCheckout(filepath.Dir(file)).findCommitTime(ctx, file)
	if info, err := os.Stat(file); err == nil && modified.IsZero() {
		modified = info.ModTime().Truncate(time.Second)
	}
	for _, nb := range notebooks {
		nb.Modified = modified
	}
}

// classifyError wraps err in a crawl sentinel error if it is permanent.
func classifyError(err error) error {
	var errno unix.Errno
	switch {
	case errors.Is(err, fs.ErrPermission):
		return &classifiedError{crawl.ErrDenied, err}
	case errors.Is(err, fs.ErrNotExist):
		return &classifiedError{crawl.ErrNotFound, err}
	case errors.Is(err, format.ErrTooLarge):
		return &classifiedError{crawl.ErrTooLarge, err}
	case errors.As(err, &errno), errors.Is(err, context.Canceled):
		return err
	}
	return &classifiedError{crawl.ErrMalformed, err}
}

// A classifiedError matches sentinel in errors.Is, but its message is only that of cause.
type classifiedError struct{ sentinel, cause error }

func (f *classifiedError) Error() string   { return f.cause.Error() }
func (f *classifiedError) Unwrap() []error { return []error{f.sentinel, f.cause} }

// joinSourcePath returns the source path of name in folder. Invalid UTF-8 bytes in name are escaped as \xNN.
func (s *Source) joinSourcePath(folder, name string) string {
	_, inRaw := s.rawPaths.Load(folder)
	if !inRaw && utf8.ValidString(name) {
		return path.Join(folder, name)
	}
	p := path.Join(folder, notebook.QuoteInvalidName(name))
	s.rawPaths.Store(p, filepath.Join(s.resolveFilePath(folder), name))
	return p
}

func (s *Source) resolveFilePath(p string) string {
	if raw, ok := s.rawPaths.Load(p); ok {
		return raw.(string)
	}
	return filepath.Join(s.root, path.Clean("/"+p))
}
