package local

// A new clone gives every file the same mtime, so modification times come from the history: one "git ls-tree" maps
// each file to its blob at HEAD, and one "git log" finds the commits that introduced those blobs.
//
// A checkout is untrusted, and its .git/config can specify programs to execute. So no command here makes Git read the
// work tree: "git status", for example, runs clean filters and the fsmonitor hook. Files are hashed in process.

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"nbscout/notebook/format"
)

const (
	// gitTimeout limits one Git command. A file whose commit is not found before the timeout uses its mtime.
	gitTimeout = 2 * time.Minute
	// maxCRLFSize is the size limit of a file that is read into memory to compare it with CRLF converted to LF.
	maxCRLFSize = 16 << 20
)

// A checkout is the part of a Git work tree at and below dir. A nil *checkout contains no files.
type checkout struct {
	dir      string
	pathspec string // the name of a single file in dir, or "." for all files

	treeOnce, logOnce sync.Once
	blobs             map[string]string    // file path -> blob ID at HEAD
	dates             map[string]time.Time // file path -> time of the commit that introduced the blob
}

// findCheckout returns the checkout that contains the directory dir, or nil.
func (s *Source) findCheckout(dir string) *checkout {
	if c, ok := s.checkouts.Load(dir); ok {
		return c.(*checkout)
	}
	var c *checkout
	switch {
	case hasGitEntry(dir), dir == s.root && isInWorkTree(dir):
		c = &checkout{dir: dir, pathspec: cmp.Or(s.singleItem, ".")}
	case len(dir) > len(s.root):
		c = s.findCheckout(filepath.Dir(dir))
	}
	shared, _ := s.checkouts.LoadOrStore(dir, c)
	return shared.(*checkout)
}

func hasGitEntry(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

func isInWorkTree(dir string) bool {
	dir, err := filepath.EvalSymlinks(dir)
	for err == nil && dir != "/" && !hasGitEntry(dir) {
		dir = filepath.Dir(dir)
	}
	return err == nil && hasGitEntry(dir)
}

// getBlobPrefix returns the first 8 characters of file's blob ID at HEAD, or "" if it is untracked.
func (c *checkout) getBlobPrefix(ctx context.Context, file string) string {
	if c == nil {
		return ""
	}
	c.treeOnce.Do(func() { c.readTree(ctx) })
	id := c.blobs[file]
	return id[:min(len(id), 8)]
}

// findCommitTime returns the time of file's last commit, or zero if it is untracked or modified.
func (c *checkout) findCommitTime(ctx context.Context, file string) time.Time {
	if c.getBlobPrefix(ctx, file) == "" || !matchesBlob(file, c.blobs[file]) {
		return time.Time{}
	}
	c.logOnce.Do(func() { c.readLog(ctx) })
	return c.dates[file]
}

func (c *checkout) readTree(ctx context.Context) {
	c.blobs = map[string]string{}
	for record := range c.runGit(ctx, "ls-tree", "-r", "-z", "HEAD", "--", c.pathspec) { // "MODE TYPE ID\tPATH"
		fields, name, _ := strings.Cut(record, "\t")
		if format.IsCandidate(name) {
			c.blobs[filepath.Join(c.dir, name)] = fields[strings.LastIndexByte(fields, ' ')+1:]
		}
	}
}

// readLog scans the history, newest first, until every file in c.blobs has a commit time.
func (c *checkout) readLog(ctx context.Context) {
	c.dates = map[string]time.Time{}
	pending := maps.Clone(c.blobs)
	var date time.Time
	var blob string // blob ID of the path in the next record
	args := []string{
		"log", "-z", "--format=%ct", "--raw", "-c", "--root", "--relative", "--no-abbrev", "--no-renames",
		"--no-follow", "--no-show-signature", "--no-ext-diff", "--no-textconv", "--no-color", "--encoding=UTF-8",
		"HEAD", "--", c.pathspec,
	}
	for record := range c.runGit(ctx, args...) {
		if blob != "" {
			file := filepath.Join(c.dir, record)
			if pending[file] == blob {
				c.dates[file] = date
				delete(pending, file)
			}
			blob = ""
			if len(pending) == 0 {
				return
			}
			continue
		}
		fields := strings.Fields(record)
		if len(fields) >= 5 {
			// The record is ":MODE MODE ID ID STATUS". A merge has one more MODE and ID per additional parent.
			blob = fields[len(fields)-2]
		} else if seconds, err := strconv.ParseInt(record, 10, 64); err == nil {
			date = time.Unix(seconds, 0)
		}
	}
}

// runGit yields the NUL-terminated records of a Git command's stdout. If Git is missing or fails, the sequence ends
// early.
func (c *checkout) runGit(ctx context.Context, args ...string) iter.Seq[string] {
	return func(yield func(string) bool) {
		ctx, cancel := context.WithTimeout(ctx, gitTimeout)
		defer cancel()
		options := []string{
			"--no-pager", "--literal-pathspecs", "-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null",
		}
		cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
		cmd.Dir = c.dir
		// In a Git hook, GIT_DIR refers to another repository. An empty GIT_ALLOW_PROTOCOL prevents a partial clone
		// from fetching in every Git version.
		cmd.Env = append(slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") }),
			"GIT_ALLOW_PROTOCOL=", "GIT_NO_LAZY_FETCH=1", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_FLUSH=0")
		pipe, err := cmd.StdoutPipe()
		if err != nil || cmd.Start() != nil {
			return
		}
		for r := bufio.NewReader(pipe); ; {
			if record, err := r.ReadString(0); err != nil || !yield(record[:len(record)-1]) {
				break
			}
		}
		cancel()
		_ = cmd.Wait()
	}
}

// matchesBlob reports whether file has the blob ID id, either unchanged or with CRLF converted to LF (core.autocrlf).
func matchesBlob(file, id string) bool {
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return false
	}
	if hasBlobID(f, info.Size(), id) {
		return true
	}
	if info.Size() > maxCRLFSize {
		return false
	}
	data, err := os.ReadFile(file)
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return err == nil && hasBlobID(bytes.NewReader(data), int64(len(data)), id)
}

func hasBlobID(r io.Reader, size int64, id string) bool {
	h := sha1.New()
	if len(id) == 2*sha256.Size {
		h = sha256.New()
	}
	fmt.Fprintf(h, "blob %d\x00", size)
	_, err := io.Copy(h, r)
	return err == nil && hex.EncodeToString(h.Sum(nil)) == id
}
