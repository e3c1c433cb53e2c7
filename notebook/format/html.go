package format

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/url"

	"golang.org/x/text/transform"
)

// readHTML reads a Databricks HTML export. Its cells are in a script variable, not in the markup: a JSON literal until
// 2017, and since then a quoted base64 string of percent-encoded JSON.
func readHTML(in *input, s *readBuffers) (Result, error) {
	if in.size > MaxFileBytes {
		return Result{}, newSizeLimitError("the file", MaxFileBytes)
	}
	if err := discardThrough(s.text, "__DATABRICKS_NOTEBOOK_MODEL = "); errors.Is(err, io.EOF) {
		return Result{}, errors.New("invalid Databricks HTML export: __DATABRICKS_NOTEBOOK_MODEL is missing; " +
			"the file may be truncated")
	} else if err != nil {
		return Result{}, err
	}
	model := s.text
	first, _ := s.text.Peek(1)
	if string(first) == "'" {
		_, _ = s.text.Discard(1) // cannot fail: the byte was peeked
		decoded := base64.NewDecoder(base64.StdEncoding, &quotedReader{r: s.text})
		model = bufio.NewReader(transform.NewReader(decoded, percentDecoder{}))
	}
	result, err := readJSON(in, s, model)
	if err != nil {
		return Result{}, fmt.Errorf("decode __DATABRICKS_NOTEBOOK_MODEL: %w", err)
	}
	for _, nb := range result.Notebooks {
		nb.Format = "html"
	}
	return result, nil
}

func discardThrough(r *bufio.Reader, marker string) error {
	for {
		window, err := r.Peek(r.Size())
		i := bytes.Index(window, []byte(marker))
		if i >= 0 {
			_, err = r.Discard(i + len(marker))
			return err
		}
		if err != nil {
			return err
		}
		if _, err := r.Discard(len(window) - len(marker)); err != nil {
			return err
		}
	}
}

// A quotedReader reads from r and returns io.EOF at the next single quote.
type quotedReader struct {
	r      io.Reader
	closed bool
}

func (q *quotedReader) Read(p []byte) (int, error) {
	if q.closed {
		return 0, io.EOF
	}
	n, err := q.r.Read(p)
	i := bytes.IndexByte(p[:n], '\'')
	if i >= 0 {
		q.closed = true
		return i, io.EOF
	}
	return n, err
}

// hexValue maps a hex digit to its value plus one. Calling hex.Decode for every escape took 10% of the read time.
var hexValue = [256]byte{
	'0': 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
	'A': 11, 12, 13, 14, 15, 16,
	'a': 11, 12, 13, 14, 15, 16,
}

// A percentDecoder is a streaming url.PathUnescape. The encoded model includes outputs, so it can be very large.
type percentDecoder struct{ transform.NopResetter }

func (percentDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for ; read < len(src); written, read = written+1, read+1 {
		switch {
		case written == len(dst):
			return written, read, transform.ErrShortDst
		case src[read] != '%':
			dst[written] = src[read]
		case read+2 >= len(src) && atEOF:
			return written, read, errTruncated
		case read+2 >= len(src):
			return written, read, transform.ErrShortSrc
		default:
			high, low := hexValue[src[read+1]], hexValue[src[read+2]]
			if high == 0 || low == 0 {
				return written, read, url.EscapeError(src[read : read+3])
			}
			dst[written], read = (high-1)<<4|(low-1), read+2
		}
	}
	return written, read, nil
}
