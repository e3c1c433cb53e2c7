package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zip"

	"nbscout/notebook"
)

func isZip(head []byte) bool { return hasPrefix(head, "PK\x03\x04") || hasPrefix(head, "PK\x05\x06") }

// An archiveReader reads a DBC or ZIP archive and its nested archives under shared limits. Nothing is written to disk.
// The zip package returns an error for an entry that exceeds its declared size, so the declared sizes suffice to reject
// an archive before decompression.
type archiveReader struct {
	result            Result
	usedPaths         pathSet
	uncompressedBytes uint64
	entryCount        int
	retainedBytes     int
	limitErr          error // set when a limit on the whole archive is exceeded
}

func readArchive(in *input, r io.ReaderAt) (Result, error) {
	u := archiveReader{usedPaths: pathSet{}}
	err := u.readEntries(in, r, 1)
	if u.limitErr != nil {
		return Result{}, fmt.Errorf("%w; if the archive is trusted, extract it and add the directory", err)
	}
	if err != nil {
		return Result{}, err
	}
	return u.result, nil
}

func (u *archiveReader) readEntries(archive *input, r io.ReaderAt, depth int) error {
	z, err := zip.NewReader(r, archive.size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return fmt.Errorf("corrupt or truncated archive: %w", err)
	}
	byName := make(map[string]*zip.File, len(z.File))
	var candidates []*zip.File
	for _, f := range z.File {
		name := cleanEntryName(f)
		byName[name] = f
		if isCandidateEntry(name) && !f.FileInfo().IsDir() {
			candidates = append(candidates, f)
			u.uncompressedBytes += min(f.UncompressedSize64, MaxArchiveBytes+1)
		}
	}
	u.entryCount += len(candidates)
	if u.entryCount > MaxArchiveEntries {
		u.limitErr = newCountLimitError("files in the archive", MaxArchiveEntries)
	} else if u.uncompressedBytes > MaxArchiveBytes {
		u.limitErr = newSizeLimitError("the uncompressed archive", MaxArchiveBytes)
	}
	for i := 0; i < len(candidates) && u.limitErr == nil; i++ {
		in := newEntryInput(archive, candidates[i], byName)
		if err := u.readEntry(in, candidates[i], depth); err != nil {
			u.result.Problems = append(u.result.Problems, Problem{Path: in.path, Reason: err.Error()})
		}
	}
	return u.limitErr
}

// cleanEntryName returns the name of f as a clean absolute path, so that no entry gets a path outside its archive.
// Invalid UTF-8 is quoted, as in the path of a file on disk.
func cleanEntryName(f *zip.File) string {
	components := strings.Split(strings.ReplaceAll(f.Name, `\`, "/"), "/")
	for i, component := range components {
		components[i] = notebook.QuoteInvalidName(component)
	}
	return path.Join("/", strings.Join(components, "/"))
}

func isCandidateEntry(name string) bool {
	for _, ignoredDirectory := range [...]string{"/__MACOSX/", "/.git/", "/.ipynb_checkpoints/"} {
		if strings.Contains(name, ignoredDirectory) {
			return false
		}
	}
	return IsCandidate(name) && getExtension(name) != ".parquet"
}

func newEntryInput(archive *input, f *zip.File, byName map[string]*zip.File) *input {
	name := cleanEntryName(f)
	in := &input{
		path:     archive.path + name,
		name:     name,
		size:     int64(f.UncompressedSize64),
		inDBC:    getExtension(archive.name) != ".zip",
		encoding: archive.encoding,
	}
	ext := getExtension(name)
	if ext == ".python" || lookupScriptLang(ext) != "" {
		in.path = notebook.TrimExt(in.path)
	}
	in.openSibling = func(base string) (io.ReadCloser, error) {
		const maxSiblingBytes = 1 << 20
		f := byName[path.Join(path.Dir(name), base)]
		if f != nil && f.UncompressedSize64 <= maxSiblingBytes {
			return f.Open()
		}
		return nil, fs.ErrNotExist
	}
	return in
}

func (u *archiveReader) readEntry(in *input, f *zip.File, depth int) error {
	const encrypted = 1
	if f.Flags&encrypted != 0 {
		return errors.New("encrypted ZIP entry: extract the archive and add the directory")
	}
	if notebook.LookupFileType(in.name).Archive {
		r, err := f.Open()
		if err != nil {
			return err
		}
		defer r.Close()
		return u.readNestedArchive(in, r, depth)
	}
	result, err := readEncodedFile(in, f.Open)
	if err != nil {
		return err
	}
	u.addEntryResult(result, strings.TrimPrefix(getExtension(in.name), "."))
	return nil
}

func (u *archiveReader) readNestedArchive(in *input, r io.Reader, depth int) error {
	if depth == MaxArchiveDepth {
		return newCountLimitError("levels of archive nesting", MaxArchiveDepth)
	}
	if in.size > MaxNestedArchiveBytes {
		return newSizeLimitError("a nested archive", MaxNestedArchiveBytes)
	}
	data := make([]byte, in.size)
	if _, err := io.ReadFull(r, data); err != nil || !isZip(data) {
		return err
	}
	return u.readEntries(in, bytes.NewReader(data), depth+1)
}

func (u *archiveReader) addEntryResult(entry Result, ext string) {
	for _, nb := range entry.Notebooks {
		unique := u.usedPaths.reserveUniquePath(nb.Path, cmp.Or(nb.ID, ext))
		for i := range entry.Problems {
			if entry.Problems[i].Path == nb.Path {
				entry.Problems[i].Path = unique
			}
		}
		nb.Path = unique
		u.retainedBytes += estimateRetainedBytes(nb)
	}
	if u.retainedBytes > MaxArchiveTextBytes {
		u.limitErr = newSizeLimitError("the cell text in the archive", MaxArchiveTextBytes)
	}
	u.result.Notebooks = append(u.result.Notebooks, entry.Notebooks...)
	if entry.CodeFile {
		u.result.ArchivedCodeFiles++
	}
	u.result.Jobs = append(u.result.Jobs, entry.Jobs...)
	u.result.Problems = append(u.result.Problems, entry.Problems...)
}

// A pathSet assigns unique paths to the notebooks of one file. It maps a path to its reservation count.
type pathSet map[string]int

// reserveUniquePath reserves and returns the first unused path among p, p~id, p~2, p~3 and so on.
func (s pathSet) reserveUniquePath(p, id string) string {
	unique := p
	if s[p] > 0 && id != "" {
		unique = p + "~" + strings.ReplaceAll(id, "/", "_")
	}
	for s[unique] > 0 {
		s[p]++
		unique = p + "~" + strconv.Itoa(s[p])
	}
	s[unique] = 1
	return unique
}
