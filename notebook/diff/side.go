package diff

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/zeebo/xxh3"

	"nbscout/notebook"
)

// A Side is a notebook preprocessed for alignment. To align one notebook with many, call PrepareSide for it once. It is
// safe for concurrent use.
type Side struct {
	nb    *notebook.Notebook
	opts  Options
	cells []*cell // the normalized cells, excluding empty and ignored cells
}

// A cell is the normalized form of a notebook.Cell.
type cell struct {
	*notebook.Cell
	number    int
	title     string
	body      string // the text without its language magic and outer blank lines
	firstLine int    // the line number in the cell text at which body starts
	isSandbox bool
	key       uint64 // hash of the normalized title and body

	featuresOnce sync.Once
	features     []uint32
}

// PrepareSide normalizes the cells of nb for comparison. nb must not be modified while the Side is in use.
func PrepareSide(nb *notebook.Notebook, opts Options) *Side {
	s := &Side{nb: nb, opts: opts, cells: make([]*cell, 0, len(nb.Cells))}
	cells := make([]cell, len(nb.Cells))
	for i := range nb.Cells {
		c := &cells[i]
		c.Cell, c.number = &nb.Cells[i], i+1
		c.extractBody()
		if (c.body != "" || c.title != "") && (!opts.IgnoreMarkdown || !isMarkdown(c)) {
			s.cells = append(s.cells, c)
		}
	}
	if opts.unsupported.markdownBoundaries {
		s.cells = mergeMarkdownCells(s.cells)
	}
	var text []byte
	s.cells = slices.DeleteFunc(s.cells, func(c *cell) bool {
		text = c.appendNormalizedText(text[:0], opts)
		c.key = xxh3.Hash(text)
		return len(text) == 0
	})
	return s
}

// findCell returns the cell with that number, or nil if it is empty or ignored.
func (s *Side) findCell(number int) *cell {
	i, ok := slices.BinarySearchFunc(s.cells, number, func(c *cell, n int) int { return cmp.Compare(c.number, n) })
	if !ok {
		return nil
	}
	return s.cells[i]
}

// CellKey returns the hash of the normalized title and text of the cell with that number, or 0 if it is empty or
// ignored.
func (s *Side) CellKey(number int) uint64 {
	c := s.findCell(number)
	if c != nil {
		return c.key
	}
	return 0
}

// CellText returns a cell's text without its language magic.
func (s *Side) CellText(number int) string {
	c := s.findCell(number)
	if c != nil {
		return c.body
	}
	return ""
}

func (c *cell) extractBody() {
	c.title = strings.TrimSpace(c.Title)
	body := c.Text
	magic, rest := notebook.SplitMagic(body)
	if isLanguageMagic(magic, c.Lang) {
		body, c.isSandbox = strings.TrimLeft(rest, " \t"), magic == "%md-sandbox"
	}
	blank := len(body) - len(strings.TrimLeftFunc(body, unicode.IsSpace))
	body = body[strings.LastIndexByte(body[:blank], '\n')+1:]
	c.firstLine = 1 + strings.Count(c.Text[:len(c.Text)-len(body)], "\n")
	c.body = trimEnd(body)
}

// isLanguageMagic reports whether magic only selects the language lang. Other magics, such as %run, %%time and
// %jdbc(prod), affect the cell's behaviour and are compared.
func isLanguageMagic(magic, lang string) bool {
	name := strings.ToLower(strings.TrimLeft(magic, "%"))
	switch lang {
	case notebook.Markdown:
		return name == "md" || name == "md-sandbox" || name == "markdown"
	case notebook.Python:
		return name == "python" || name == "py" || name == "pyspark" || name == "spark.pyspark"
	case notebook.Scala:
		return name == "scala" || name == "spark"
	case notebook.SQL:
		return name == "sql" || name == "spark.sql"
	case notebook.R:
		return name == "r" || name == "sparkr" || name == "spark.r"
	case notebook.Shell:
		return name == "sh" || name == "bash"
	case notebook.Run, notebook.Pip, notebook.FS, "":
		return false
	}
	return name == lang
}

// appendNormalizedText appends the compared title and lines of c to text. The first line's indentation is omitted,
// because it varies between export formats.
func (c *cell) appendNormalizedText(text []byte, opts Options) []byte {
	titleKey := opts.normalizeTitle(c.title)
	if titleKey != "" {
		text = append(append(text, titleKey...), 0)
	}
	first := true
	for line := range strings.Lines(c.body) {
		key, isCompared := opts.normalizeLine(trimEnd(line))
		if !isCompared || first && key == "" {
			continue
		}
		if first {
			key, first = trimStart(key), false
		}
		text = append(append(text, key...), '\n')
	}
	// An ignored last line may leave blank ones at the end.
	for len(text) > 0 && text[len(text)-1] == '\n' {
		text = text[:len(text)-1]
	}
	return text
}

// normalizeLine returns the comparison key of line, and false if the options ignore the line.
func (o Options) normalizeLine(line string) (key string, isCompared bool) {
	if slices.ContainsFunc(o.IgnoreLines, func(re *regexp.Regexp) bool { return re.MatchString(line) }) {
		return "", false
	}
	if o.IgnoreSpace {
		key = strings.Join(strings.Fields(line), "")
		return key, key != ""
	}
	return line, true
}

// normalizeTitle returns the comparison key of title.
func (o Options) normalizeTitle(title string) string {
	if o.unsupported.titles {
		return ""
	}
	key, _ := o.normalizeLine(title)
	return key
}

func trimStart(s string) string { return strings.TrimLeftFunc(s, unicode.IsSpace) }
func trimEnd(s string) string   { return strings.TrimRightFunc(s, unicode.IsSpace) }

// describeMetadataChanges returns a description of each difference in the language and flags of a and b.
func describeMetadataChanges(left, right *Side, a, b *cell) []string {
	if a == nil || b == nil {
		return nil
	}
	var list []string
	if a.Lang != b.Lang && a.Lang != "" && b.Lang != "" {
		list = append(list, "language "+a.Lang+" → "+b.Lang)
	}
	if left.nb.Format != right.nb.Format {
		return list // the flags are not compared, since some formats do not store them
	}
	flags := [...]struct {
		name          string
		before, after bool
	}{
		{"disabled", a.Disabled, b.Disabled},
		{"the parameters cell", a.Parameters, b.Parameters},
		{"%md-sandbox", a.isSandbox, b.isSandbox},
	}
	for _, flag := range flags {
		if flag.after && !flag.before {
			list = append(list, "now "+flag.name)
		} else if flag.before && !flag.after {
			list = append(list, "no longer "+flag.name)
		}
	}
	return list
}

// loadFeatures computes the features of c on first use. Most cells have an exact match and never need them.
func (c *cell) loadFeatures() []uint32 {
	c.featuresOnce.Do(func() { c.features = extractFeatures(c.title, c.body) })
	return c.features
}
