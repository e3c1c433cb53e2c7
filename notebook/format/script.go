package format

import (
	"bytes"
	"io"

	"nbscout/notebook"
)

// A header is the first line of a Databricks or Fabric source file.
type header struct {
	format   string // the notebook format; empty if the file has no header
	platform string
	comment  string
	end      int // the offset of the next line
}

// findHeader parses the header of text, skipping leading blank lines and a Git conflict marker.
func findHeader(text []byte) header {
	rest := bytes.TrimLeft(text, whitespace)
	if hasPrefix(rest, conflictMarker[1:]) {
		_, rest = cutLine(rest)
	}
	line, rest := cutLine(rest)
	for _, comment := range [...]string{"#", "//", "--"} {
		if !hasPrefix(line, comment) {
			continue
		}
		line, end := line[len(comment):], len(text)-len(rest)
		switch {
		case hasPrefix(line, " "+sourceHeader):
			return header{"source", notebook.Databricks, comment, end}
		case hasPrefix(line, " Fabric notebook source"), hasPrefix(line, " Synapse Analytics notebook source"):
			return header{"fabric", notebook.Fabric, comment, end}
		}
	}
	return header{}
}

// detectLang derives the language from h.comment, and uses ext to distinguish R from Python.
func (h header) detectLang(ext string) string {
	switch {
	case h.comment == "//":
		return notebook.Scala
	case h.comment == "--":
		return notebook.SQL
	case ext == ".r":
		return notebook.R
	}
	return notebook.Python
}

// readScript reads the plain-text formats. If isNotebook is false, the file may be plain code.
func readScript(in *input, s *readBuffers, isNotebook bool) (Result, error) {
	if in.size > MaxNotebookBytes {
		if isNotebook {
			return Result{}, newSizeLimitError("the notebook", MaxNotebookBytes)
		}
		return Result{CodeFile: true}, nil
	}
	buf := bytes.NewBuffer(s.document[:0])
	buf.Grow(int(in.size) + bytes.MinRead)
	if _, err := io.Copy(buf, s.text); err != nil {
		return Result{}, err
	}
	s.document = buf.Bytes()
	text := normalizeNewlines(in.escapeInvalidBytes(s.document))

	ext := getExtension(in.name)
	h := findHeader(text)
	nb := in.newNotebook(h.platform, h.format)
	nb.Lang = h.detectLang(ext)
	switch {
	case h.format == "source":
		readSource(nb, s, text[h.end:])
	case h.format == "fabric":
		readFabric(nb, s, text[h.end:])
		in.applyFabricIdentity(nb)
	case ext == ".rmd":
		readRMarkdown(nb, s, text)
	default:
		nb.Lang = lookupScriptLang(ext)
		if !readPercent(nb, s, text) {
			return Result{CodeFile: true}, nil
		}
	}
	return newSingleResult(nb), nil
}

// uncommentLines copies text into the cell buffer, without prefix and one space on the lines that have it.
func (s *readBuffers) uncommentLines(text []byte, prefix string) []byte {
	out := s.cell[:0]
	for line := range bytes.Lines(text) {
		if hasPrefix(line, prefix) {
			rest := line[len(prefix):]
			switch {
			case len(rest) == 0 || rest[0] == '\n':
				line = rest
			case rest[0] == ' ':
				line = rest[1:]
			}
		}
		out = append(out, line...)
	}
	s.cell = out
	return out
}

// cutAtLine splits text around the first line that starts with prefix and for which accept returns true. accept
// receives the rest of the line, without trailing white space.
func cutAtLine(text []byte, prefix string, accept func(rest []byte) bool) (before, line, after []byte, found bool) {
	for from := 0; ; {
		i := bytes.Index(text[from:], []byte(prefix))
		if i < 0 {
			return text, nil, nil, false
		}
		start := from + i
		line, after = cutLine(text[start+len(prefix):])
		line = bytes.TrimRight(line, whitespace)
		if (start == 0 || text[start-1] == '\n') && accept(line) {
			return text[:start], line, after, true
		}
		from = len(text) - len(after)
	}
}

func isEmpty(b []byte) bool { return len(b) == 0 }
