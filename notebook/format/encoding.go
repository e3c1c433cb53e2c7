package format

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReaderVersion must be incremented when a reader accepts more input, or reads faulty input differently.
// The next sync then rereads the items that an earlier version skipped or read with a problem.
const ReaderVersion = 1

// An Encoding is the character encoding of the files that are not valid UTF-8. Files that are valid UTF-8, or have
// a byte-order mark, never use it. With the zero Encoding, invalid bytes are escaped by notebook.EscapeInvalidUTF8.
type Encoding struct {
	name  string
	codec encoding.Encoding
}

// ParseEncoding looks up a label of the WHATWG Encoding Standard. The name "" or "utf-8" gives the zero Encoding.
func ParseEncoding(name string) (Encoding, error) {
	if name == "" {
		return Encoding{}, nil
	}
	codec, err := htmlindex.Get(name)
	if err != nil {
		return Encoding{}, fmt.Errorf("unknown encoding %q: expected a name such as windows-1252, shift_jis or gbk", name)
	}
	canonicalName, err := htmlindex.Name(codec)
	switch canonicalName {
	case "utf-8":
		return Encoding{}, nil
	case "utf-16le", "utf-16be", "iso-2022-jp", "replacement": // such files can be valid UTF-8 too
		return Encoding{}, fmt.Errorf("encoding %q is not ASCII-compatible: convert the files to UTF-8 "+
			"(UTF-16 with a byte-order mark needs no --encoding)", name)
	}
	return Encoding{canonicalName, codec}, err
}

// String returns the canonical name, which is empty for the zero Encoding.
func (e Encoding) String() string { return e.name }

// DescribeUndecodedBytes returns why a notebook read with encodingName, which may be empty, has undecoded bytes.
func DescribeUndecodedBytes(encodingName string) string {
	if encodingName == "" {
		return "not valid UTF-8"
	}
	return "not valid UTF-8 or " + encodingName
}

// readEncodedFile is readDocument, with in.encoding applied if the document is not valid UTF-8. It may call open 3
// times.
func readEncodedFile(in *input, open func() (io.ReadCloser, error)) (Result, error) {
	raw, err := open()
	if err != nil {
		return Result{}, err
	}
	defer raw.Close()
	result, readErr := readDocument(in, raw)
	if len(result.Notebooks) > 0 {
		// The checksum of an archive entry is compared only at its end.
		if _, err := io.Copy(io.Discard, raw); err != nil {
			return Result{}, err
		}
	}
	// In a multi-byte encoding, a trail byte that equals a backslash can cause a syntax error first.
	if in.encoding.codec == nil || !in.notUTF8 && (readErr == nil || errors.Is(readErr, ErrTooLarge)) {
		return result, readErr
	}
	var decoded [2]io.Reader // one reader for isLossless and one for readDocument
	for i := range decoded {
		raw, err := open()
		if err != nil {
			return Result{}, err
		}
		defer raw.Close()
		decoded[i] = transform.NewReader(raw, unicode.BOMOverride(in.encoding.codec.NewDecoder()))
	}
	if !isLossless(decoded[0]) {
		return result, readErr
	}
	return readDocument(in, decoded[1])
}

// isLossless reports whether decoded ends without U+FFFD, which a decoder writes for every byte that it rejects.
func isLossless(decoded io.Reader) bool {
	for runes := bufio.NewReader(decoded); ; {
		r, _, err := runes.ReadRune()
		if err != nil || r == utf8.RuneError {
			return errors.Is(err, io.EOF)
		}
	}
}
