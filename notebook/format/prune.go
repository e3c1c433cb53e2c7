package format

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
)

// A pruner removes cell outputs from JSON before it is decoded. Outputs (images, tables and logs) are most of a
// notebook file and are never stored. A JSON decoder that skips them still validates every byte, and rejects the NaN
// that Python writes there. The pruner copies the document without them, and skips strings with a vectorised search for
// the closing quote. The result is small enough to decode in memory:
//
//	{"cells": [{"source": "x", "outputs": [{"data": …}]}]}   becomes   {"cells":[{"source":"x","outputs":""}]}
//
// Line breaks are copied, or counted where they are dropped, so that an error can report its line number. Synapse
// stores a cell's submission time only in its outputs, so the replacement string contains that time.
type pruner struct {
	out          []byte
	openBrackets []byte // the stack of unclosed brackets
	schema       schema

	inString bool
	escaped  bool // the last chunk ended inside a string, on a backslash that escapes the next byte
	done     bool

	dropDepth int // len(openBrackets) at the key whose value is being dropped; 0 while copying
	dropped   droppedValue
	gaps      []lineGap
}

// A droppedValue is the scan state of the value that is being dropped.
type droppedValue struct {
	lineCount    int
	lastString   [64]byte // a prefix of the most recent string
	lastLen      int
	hasStatement bool // the value contains Synapse's statement metadata
	expectsTime  bool
	submitted    string
}

// A lineGap is the number of line breaks that were dropped before an offset in the pruned JSON.
type lineGap struct{ offset, lines int }

// findLineNumber returns the 1-based line number of pruned[offset] in the original JSON.
func findLineNumber(pruned []byte, gaps []lineGap, offset int) int {
	line := 1 + bytes.Count(pruned[:offset], []byte("\n"))
	for _, g := range gaps {
		if g.offset <= offset {
			line += g.lines
		}
	}
	return line
}

// A schema is the format of a JSON document, detected from the keys of its arrays. A higher value takes precedence.
type schema int

const (
	unknownSchema schema = iota
	templateSchema
	pipelineSchema
	synapseSchema
	zeppelinSchema
	modelSchema
	jupyterSchema
)

var errTruncated = errors.New("unexpected end of JSON: the file is truncated, or a quote or bracket is missing")

// pruneOutputs reads the first JSON object of r and ignores trailing bytes, since some exporters pad with NUL bytes.
func (p *pruner) pruneOutputs(r *bufio.Reader) error {
	for total := 0; !p.done; {
		if _, err := r.Peek(1); errors.Is(err, io.EOF) {
			return errTruncated
		} else if err != nil {
			return err
		}
		chunk, _ := r.Peek(r.Buffered())
		if cap(p.out)-len(p.out) < len(chunk) { // growth by append would allocate 5 times the final size
			p.out = slices.Grow(p.out, max(len(p.out), len(chunk)))
		}
		if err := p.scanChunk(chunk); err != nil {
			return err
		}
		n, _ := r.Discard(len(chunk))
		total += n
		if total > MaxFileBytes {
			return newSizeLimitError("the file", MaxFileBytes)
		}
		if len(p.out) > MaxNotebookBytes {
			return newSizeLimitError("the notebook excluding outputs", MaxNotebookBytes)
		}
	}
	return nil
}

func (p *pruner) scanChunk(b []byte) error {
	for i := 0; i < len(b); {
		if p.inString {
			i += p.scanString(b[i:])
			continue
		}
		if p.dropDepth > 0 {
			i += p.skipUntilStructural(b[i:])
		} else {
			i += p.copyUntilStructural(b[i:])
		}
		if i == len(b) {
			break
		}
		c := b[i]
		i++
		if p.dropDepth == len(p.openBrackets) && p.dropDepth > 0 && (c == ',' || c == '}') {
			p.finishDroppedValue()
		}
		if p.dropDepth == 0 {
			p.out = append(p.out, c)
		}
		switch c {
		case '"':
			p.inString, p.dropped.lastLen = true, 0
		case ':':
			p.handleKey()
		case '{', '[':
			if c == '[' && len(p.openBrackets) <= 2 {
				p.schema = max(p.schema, p.detectSchema())
			}
			p.openBrackets = append(p.openBrackets, c)
			if len(p.openBrackets) > MaxNesting {
				return newCountLimitError("levels of JSON nesting", MaxNesting)
			}
		case '}', ']':
			p.done = len(p.openBrackets) <= 1
			if p.done {
				return nil
			}
			p.openBrackets = p.openBrackets[:len(p.openBrackets)-1]
		}
	}
	return nil
}

// isStructural is the set of bytes that can change the pruner's state outside a string.
var isStructural = [256]bool{'"': true, ':': true, ',': true, '{': true, '}': true, '[': true, ']': true}

// copyUntilStructural copies b, without indentation, up to the next structural byte. It returns the number of bytes
// consumed.
func (p *pruner) copyUntilStructural(b []byte) int {
	for i, c := range b {
		if c == ' ' {
			continue
		}
		if isStructural[c] {
			return i
		}
		if c != '\t' && c != '\r' {
			p.out = append(p.out, c)
		}
		if c == 'N' || c == 'y' {
			p.replaceNonFinite()
		}
	}
	return len(b)
}

// replaceNonFinite replaces a trailing NaN or Infinity in p.out with null. These are invalid JSON, but Python writes
// them and Jupyter accepts them.
func (p *pruner) replaceNonFinite() {
	for _, word := range [...]string{"NaN", "-Infinity", "Infinity"} {
		if bytes.HasSuffix(p.out, []byte(word)) {
			p.out = append(p.out[:len(p.out)-len(word)], "null"...)
		}
	}
}

// skipUntilStructural consumes b up to the next structural byte that affects a dropped value, and returns its offset.
func (p *pruner) skipUntilStructural(b []byte) int {
	inner, lines, i := len(p.openBrackets) > p.dropDepth, 0, 0
	for ; i < len(b) && (!isStructural[b[i]] || inner && b[i] == ','); i++ {
		if b[i] == '\n' {
			lines++
		}
	}
	p.dropped.lineCount += lines
	return i
}

func (p *pruner) finishDroppedValue() {
	p.out = append(append(append(p.out, '"'), p.dropped.submitted...), '"')
	if p.dropped.lineCount > 0 {
		p.gaps = append(p.gaps, lineGap{len(p.out), p.dropped.lineCount})
	}
	p.dropDepth = 0
}

// scanString consumes b up to and including the quote that closes the current string.
func (p *pruner) scanString(b []byte) int {
	from := 0
	if p.escaped {
		from, p.escaped = 1, false
	}
	for p.inString && from < len(b) {
		rest := b[from:]
		quote := bytes.IndexByte(rest, '"')
		if quote < 0 {
			from, p.escaped = len(b), endsInEscape(rest)
			break
		}
		from, p.inString = from+quote+1, endsInEscape(rest[:quote])
	}
	if p.dropDepth == 0 {
		p.out = append(p.out, b[:from]...)
	} else {
		p.dropped.recordString(b[:from], !p.inString)
	}
	return from
}

func endsInEscape(b []byte) bool {
	odd := false
	for i := len(b) - 1; i >= 0 && b[i] == '\\'; i-- {
		odd = !odd
	}
	return odd
}

func (d *droppedValue) recordString(b []byte, closed bool) {
	d.lastLen += copy(d.lastString[d.lastLen:], b)
	if d.expectsTime && closed {
		stamp := string(bytes.TrimSuffix(d.lastString[:d.lastLen], []byte(`"`)))
		if !parseTime(stamp).IsZero() {
			d.submitted = stamp
		}
		d.expectsTime = false
	}
}

func (d *droppedValue) handleKey() {
	key := d.lastString[:d.lastLen]
	d.hasStatement = d.hasStatement || bytes.HasSuffix(key, []byte(`.statement-meta+json"`))
	isTimeKey := string(key) == `queued_time"` || string(key) == `execution_start_time"`
	d.expectsTime = d.hasStatement && d.submitted == "" && isTimeKey
}

func (p *pruner) handleKey() {
	if p.dropDepth > 0 {
		p.dropped.handleKey()
		return
	}
	switch string(findLastKey(p.out)) {
	case "outputs", "results", "result", "attachments", "error", "errorSummary", "errorMessage":
		// Drop these keys only in a cell, which is an array element, since a widget may also be named "result".
		n := len(p.openBrackets)
		if n < 2 || p.openBrackets[n-2] != '[' {
			return
		}
	case "application/vnd.jupyter.widget-state+json", "synapse_widget":
	default:
		return
	}
	p.dropDepth, p.dropped = len(p.openBrackets), droppedValue{}
}

// detectSchema returns the schema implied by the key of the most recently opened array.
func (p *pruner) detectSchema() schema {
	top := len(p.openBrackets) == 1
	key := string(findLastKey(p.out[:len(p.out)-1]))
	switch {
	case p.dropDepth > 0:
	case top && (key == "cells" || key == "worksheets"):
		return jupyterSchema
	case top && key == "commands":
		return modelSchema
	case top && key == "paragraphs":
		return zeppelinSchema
	case top && key == "resources":
		return templateSchema
	case !top && key == "cells":
		return synapseSchema
	case !top && key == "activities":
		return pipelineSchema
	}
	return unknownSchema
}

// findLastKey returns the key of pruned JSON that ends in `"key":`.
func findLastKey(b []byte) []byte {
	for n := len(b); n > 0 && b[n-1] == '\n'; n-- {
		b = b[:n-1]
	}
	b, ok := bytes.CutSuffix(b, []byte(`":`))
	if !ok {
		return nil
	}
	open := bytes.LastIndexByte(b, '"')
	if open < 1 || b[open-1] == '\\' {
		return nil
	}
	return b[open+1:]
}
