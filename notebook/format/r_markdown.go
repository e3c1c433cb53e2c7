package format

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"nbscout/notebook"
)

var (
	getChunkHeaderRegexp = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*\{([A-Za-z][\w+#.-]*)[ ,]*(.*)\}\s*$`)
	})
	// Jupytext delimits a Markdown or raw cell with HTML comments where blank lines would be ambiguous.
	getRegionMarkerRegexp = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^<!--\s*#(end)?(region|markdown|md|raw)\b.*-->\s*$`)
	})
)

// readRMarkdown adds a cell to nb for each code chunk and for the Markdown between chunks. Two blank lines end a
// Markdown cell, unless indented code follows.
func readRMarkdown(nb *notebook.Notebook, s *readBuffers, text []byte) {
	nb.Platform, nb.Format = notebook.Jupyter, "rmarkdown"
	front, text := cutFrontMatter(text, "")
	addFrontMatter(nb, front)
	var markdown []byte
	markdownLang, inRegion := notebook.Markdown, false
	flush := func() {
		text := normalizeCellText(markdown, markdownLang)
		if text != "" {
			addCell(nb, notebook.Cell{Lang: markdownLang, Text: text})
		}
		markdown, markdownLang = markdown[:0], notebook.Markdown
	}
	for len(text) > 0 && hasCellCapacity(nb) {
		line, rest := cutLine(text)
		indent, fence, info := splitFence(line)
		if !inRegion && len(line) > 0 && line[0] > ' ' && bytes.HasSuffix(markdown, []byte("\n\n\n")) {
			flush()
		}
		switch {
		case hasPrefix(line, "<!--") && getRegionMarkerRegexp().Match(line):
			flush()
			m := getRegionMarkerRegexp().FindSubmatch(line)
			inRegion = len(m[1]) == 0
			if inRegion && string(m[2]) == rawLang {
				markdownLang = rawLang
			}
		case fence == 0 || inRegion:
			markdown = append(append(markdown, line...), '\n')
		default:
			var body []byte
			body, rest = cutFencedBlock(rest, fence)
			m := getChunkHeaderRegexp().FindSubmatch(info)
			if m != nil {
				flush()
				addCell(nb, parseChunk(s, string(m[1]), string(m[2]), removeIndent(body, indent)))
			} else {
				markdown = append(markdown, text[:len(text)-len(rest)]...)
			}
		}
		text = rest
	}
	flush()
	readFrontMatter(nb, front)
}

// splitFence parses line as a code fence. fence is the number of backticks, or 0 if line is not a fence.
func splitFence(line []byte) (indent []byte, fence int, info []byte) {
	trimmed := bytes.TrimLeft(line, " \t")
	info = bytes.TrimLeft(trimmed, "`")
	fence = len(trimmed) - len(info)
	if fence < 3 || bytes.Contains(info, []byte("```")) {
		return nil, 0, nil
	}
	return line[:len(line)-len(trimmed)], fence, info
}

// cutFencedBlock splits text around the first closing fence of at least openingLength backticks.
func cutFencedBlock(text []byte, openingLength int) (body, rest []byte) {
	end := 0
	for line := range bytes.Lines(text) {
		_, fence, info := splitFence(line)
		if fence >= openingLength && len(bytes.TrimSpace(info)) == 0 {
			return text[:end], text[end+len(line):]
		}
		end += len(line)
	}
	return text, nil
}

func removeIndent(body, indent []byte) []byte {
	out := make([]byte, 0, len(body))
	for line := range bytes.Lines(body) {
		out = append(out, bytes.TrimPrefix(line, indent)...)
	}
	return out
}

// parseChunk builds a cell from a code chunk. The chunk label, a first option without "=", becomes the title.
func parseChunk(s *readBuffers, engine, optionText string, body []byte) notebook.Cell {
	options := parseOptions(optionText)
	options.language = engine
	if normalizeLang(engine) != notebook.R {
		body = s.uncommentMagics(body, normalizeLang(engine))
	}
	c := options.buildCell(normalizeLang(engine), body)
	label, _, _ := strings.Cut(optionText, ",")
	if !strings.Contains(label, "=") {
		c.Title = strings.Trim(label, ` "'`)
	}
	return c
}

// readFrontMatter sets the language, name, editors and parameters of nb from front. It tolerates invalid YAML, which is
// common.
func readFrontMatter(nb *notebook.Notebook, front []byte) {
	const maxFrontBytes = 64 << 10 // the YAML library takes quadratic time in the keys of a map
	var header struct {
		Title          string
		Author, Params yaml.Node
		Jupyter        struct{ Kernelspec struct{ Language string } }
	}
	if len(front) <= maxFrontBytes {
		_ = yaml.Unmarshal(front, &header) // fields of another type are left empty, and the rest are set
	}
	nb.Lang = notebook.R
	isROrPython := func(c notebook.Cell) bool { return c.Lang == notebook.R || c.Lang == notebook.Python }
	cellIndex := slices.IndexFunc(nb.Cells, isROrPython)
	if cellIndex >= 0 {
		nb.Lang = nb.Cells[cellIndex].Lang
	}
	nb.Lang = cmp.Or(normalizeLang(header.Jupyter.Kernelspec.Language), nb.Lang)
	nb.Name = cmp.Or(strings.ToValidUTF8(header.Title, replacement), nb.Name)
	author := joinAuthorNames(&header.Author)
	for i := range nb.Cells {
		nb.Cells[i].Editor = author
	}
	for pair := range slices.Chunk(header.Params.Content, 2) {
		if header.Params.Kind == yaml.MappingNode {
			addParam(nb, notebook.Param{Name: pair[0].Value, Default: getYAMLValue(pair[1], "value")})
		}
	}
}

// getYAMLValue returns the value under key if n is a mapping, and the scalar value of n otherwise.
func getYAMLValue(n *yaml.Node, key string) string {
	for pair := range slices.Chunk(n.Content, 2) {
		if n.Kind == yaml.MappingNode && pair[0].Value == key {
			return pair[1].Value
		}
	}
	return n.Value
}

// joinAuthorNames returns the comma-separated names in author, which is one author or a sequence of them.
func joinAuthorNames(author *yaml.Node) string {
	const maxAuthorsBytes = 1000 // the result is stored in every cell
	authors := []*yaml.Node{author}
	if author.Kind == yaml.SequenceNode {
		authors = author.Content
	}
	var names []string
	for _, a := range authors {
		name := getYAMLValue(a, "name")
		if name != "" {
			names = append(names, name)
		}
	}
	all := strings.Join(names, ", ")
	return strings.ToValidUTF8(all[:min(len(all), maxAuthorsBytes)], replacement)
}
