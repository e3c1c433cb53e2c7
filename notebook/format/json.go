package format

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/go-faster/jx"
)

// findJSONStart returns the offset of the opening brace at the start of head, or -1. It skips a leading block comment,
// since some projects add a licence header to every file.
func findJSONStart(head []byte) int {
	rest := bytes.TrimLeft(head, whitespace)
	if hasPrefix(rest, "/*") {
		_, rest, _ = bytes.Cut(rest, []byte("*/"))
		rest = bytes.TrimLeft(rest, whitespace)
	}
	if !hasPrefix(rest, "{") {
		return -1
	}
	return len(head) - len(rest)
}

// mustBeJSON reports whether in.name alone identifies a JSON notebook, so that any other content is an error.
func (in *input) mustBeJSON() bool {
	ext := getExtension(in.name)
	if ext == ".ipynb" || ext == ".zpln" || ext == ".python" && in.inDBC {
		return true
	}
	return strings.EqualFold(path.Base(in.name), "note.json")
}

// readJSON detects the format of the JSON object at the start of r, and parses it.
func readJSON(in *input, s *readBuffers, r *bufio.Reader) (Result, error) {
	if in.size > MaxFileBytes && in.mustBeJSON() {
		return Result{}, newSizeLimitError("the file", MaxFileBytes)
	}
	d, detectedSchema, err := newDecoder(in, s, r)
	var result Result
	if err == nil {
		switch detectedSchema {
		case jupyterSchema:
			result = newSingleResult(readJupyter(in, d))
		case modelSchema:
			result = newSingleResult(readModel(in, d))
		case zeppelinSchema:
			result = newSingleResult(readZeppelin(in, d))
			if len(result.Notebooks) > 0 {
				result.Notebooks[0].Modified = time.Time{} // a file's time is its commit time or mtime
			}
		case synapseSchema, pipelineSchema:
			result = readArtifact(in, d)
		case templateSchema:
			result = readTemplate(in, d)
		}
		err = d.describeError()
	}
	isGenericJSON := !in.mustBeJSON() && getExtension(in.name) == ".json"
	switch {
	case err != nil && (!isGenericJSON || hasNotebookKeys(d.data) || errors.Is(d.err, ErrTooLarge)):
		return Result{}, err
	case err != nil:
		return Result{}, nil //nolint:nilerr // malformed JSON that is not a notebook is ignored
	case in.mustBeJSON() && len(result.Notebooks) == 0 && getExtension(in.name) != ".json":
		return Result{}, errors.New("JSON without a list of cells or paragraphs")
	}
	return result, nil
}

// hasNotebookKeys reports whether data, which failed to decode, contains a key specific to notebooks or pipelines.
func hasNotebookKeys(data []byte) bool {
	for _, key := range [...]string{
		`"cell_type":`, `"nbformat":`, `{"paragraphs":[`, "\n\"paragraphs\":[", `"activities":[`, modelVersion,
	} {
		if bytes.Contains(data, []byte(key)) {
			return true
		}
	}
	return false
}

// readObject decodes the JSON object in r by calling read.
func readObject[T any](r io.Reader, read func(*input, *decoder) T) (T, error) {
	s := acquireBuffers(r)
	defer s.release()
	in := &input{}
	d, _, err := newDecoder(in, s, s.text)
	if err != nil {
		var zero T
		return zero, err
	}
	value := read(in, d)
	return value, d.describeError()
}

// A decoder parses pruned JSON leniently: a value of an unexpected type decodes as the zero value, and an unread value
// is skipped. After a syntax error every value decodes as zero.
type decoder struct {
	json    *jx.Decoder
	data    []byte
	gaps    []lineGap
	buffers *readBuffers
	unread  bool // the current value has not been consumed
	err     error

	bareLines     bool // the elements of a source array have no trailing newline
	argumentCount int  // the number of words stored from the arguments of pipeline steps
}

func newDecoder(in *input, s *readBuffers, r *bufio.Reader) (*decoder, schema, error) {
	p := pruner{out: s.document[:0]}
	err := p.pruneOutputs(r)
	s.document = p.out
	d := &decoder{data: escapeLoneSurrogates(in.escapeInvalidBytes(p.out)), gaps: p.gaps, buffers: s}
	d.json = jx.DecodeBytes(d.data)
	if errors.Is(err, errTruncated) && bytes.Contains(d.data, []byte(conflictMarker)) {
		err = errConflict
	}
	return d, p.schema, err
}

const conflictMarker = "\n<<<<<<<"

var errConflict = errors.New("invalid JSON: the file contains Git conflict markers")

// describeError returns d.err, with a syntax error reworded by encoding/json, whose messages are clearer.
func (d *decoder) describeError() error {
	if d.err == nil || errors.Is(d.err, ErrTooLarge) {
		return d.err
	}
	if bytes.Contains(d.data, []byte(conflictMarker)) {
		return errConflict
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(d.data, new(struct{}))); ok {
		return fmt.Errorf("invalid JSON on line %d: %w", findLineNumber(d.data, d.gaps, int(max(syntax.Offset-1, 0))), syntax)
	}
	return fmt.Errorf("invalid JSON: %w", d.err)
}

func (d *decoder) peekType() jx.Type {
	if d.err != nil {
		return jx.Invalid
	}
	return d.json.Next()
}

// expectType reports whether the current value has the expected type, and skips it otherwise.
func (d *decoder) expectType(expected jx.Type) bool {
	d.unread = false
	if d.peekType() == expected {
		return true
	}
	if d.err == nil {
		d.err = d.json.Skip()
	}
	return false
}

func (d *decoder) skipUnread() {
	if d.unread && d.err == nil {
		d.err = d.json.Skip()
	}
	d.unread = false
}

// iterateFields yields the keys of an object. The caller must not break out of the loop.
func (d *decoder) iterateFields(yield func(key []byte) bool) {
	if !d.expectType(jx.Object) {
		return
	}
	it, err := d.json.ObjIter()
	for d.err = err; d.err == nil && it.Next(); d.skipUnread() {
		d.unread = true
		yield(it.Key())
	}
	if d.err == nil {
		d.err = it.Err()
	}
}

// iterateElements yields once per element of an array. The caller must not break out of the loop.
func (d *decoder) iterateElements(yield func() bool) {
	if !d.expectType(jx.Array) {
		return
	}
	it, err := d.json.ArrIter()
	for d.err = err; d.err == nil && it.Next(); d.skipUnread() {
		d.unread = true
		yield()
	}
	if d.err == nil {
		d.err = it.Err()
	}
}

// readKey returns the result of calling read on the value of the object key name.
func (d *decoder) readKey[T any](name string, read func() T) (value T) {
	for key := range d.iterateFields {
		if string(key) == name {
			value = read()
		}
	}
	return value
}

func (d *decoder) readString() (s string) {
	if d.expectType(jx.String) {
		s, d.err = d.json.Str()
	}
	return s
}

func (d *decoder) readBool() (b bool) {
	if d.expectType(jx.Bool) {
		b, d.err = d.json.Bool()
	}
	return b
}

func (d *decoder) readNumber() (f float64) {
	if d.expectType(jx.Number) {
		f, d.err = d.json.Float64()
	}
	return f
}

// readScalar returns a string, or the literal text of a number or boolean, since ids exceed the precision of a float64.
func (d *decoder) readScalar() string {
	kind := d.peekType()
	if kind != jx.Number && kind != jx.Bool {
		return d.readString()
	}
	var text jx.Raw
	text, d.err = d.json.Raw()
	d.unread = false
	return string(bytes.TrimSpace(text))
}

// readCellSource returns a cell's text, stored as one string or as an array of lines. The result is valid until the
// next call.
func (d *decoder) readCellSource() []byte {
	text := d.buffers.cell[:0]
	if d.peekType() != jx.Array {
		text = d.appendString(text)
	} else {
		for range d.iterateElements {
			text = d.appendString(text)
			if d.bareLines {
				text = append(text, '\n')
			}
		}
	}
	d.buffers.cell = text
	return text
}

func (d *decoder) appendString(b []byte) []byte {
	if d.expectType(jx.String) {
		b, d.err = d.json.StrAppend(b)
	}
	return b
}

// readEpochMillis reads a Unix time in milliseconds, which old Databricks exports write as a float.
func (d *decoder) readEpochMillis() time.Time { return convertMillisToTime(d.readNumber()) }

// convertMillisToTime returns the zero time if ms is 0, which means unknown, or is out of range.
func convertMillisToTime(ms float64) time.Time {
	const year9999 = 253370764800000
	if ms < 1 || ms > year9999 {
		return time.Time{}
	}
	return time.UnixMilli(int64(ms)).UTC()
}

// parseTime parses the timestamp layouts of Jupyter, Synapse and all Zeppelin versions. The default zone is UTC.
func parseTime(s string) time.Time {
	if s == "" {
		return time.Time{}
	}
	s = strings.ReplaceAll(s, "\u202f", " ") // recent Java versions write a narrow no-break space before AM and PM
	for _, layout := range [...]string{
		time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateTime, time.DateTime + "Z07:00",
		"Jan 2, 2006 3:04:05 PM", "Jan 2, 2006, 3:04:05 PM", "Jan 2, 2006 15:04:05",
	} {
		if t, err := time.Parse(layout, s); err == nil {
			return convertMillisToTime(float64(t.UnixMilli()))
		}
	}
	return time.Time{}
}
