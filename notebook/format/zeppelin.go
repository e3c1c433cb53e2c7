package format

import (
	"cmp"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"nbscout/notebook"
)

// ReadZeppelinNote reads a note object from a server response. The result's Path includes the note's folders.
func ReadZeppelinNote(r io.Reader) (*notebook.Notebook, error) {
	nb, err := readObject(r, readZeppelin)
	return finishServerNotebook(nb, err, `invalid Zeppelin note: the "paragraphs" array is missing`)
}

// finishServerNotebook validates nb, which was read from a server response, and derives its Path from Folder and Name.
// If nb is nil, it returns notFound as an error.
func finishServerNotebook(nb *notebook.Notebook, err error, notFound string) (*notebook.Notebook, error) {
	if err != nil {
		return nil, err
	}
	if nb == nil {
		return nil, errors.New(notFound)
	}
	nb.Path = path.Join("/", nb.Folder, nb.Name)
	if err := checkLimits(nb); err != nil {
		return nil, err
	}
	return nb, nil
}

func readZeppelin(in *input, d *decoder) *notebook.Notebook {
	nb := in.newNotebook(notebook.Zeppelin, "zeppelin")
	var name, notePath, group string
	var editorLangs []string
	isZeppelin := in.mustBeJSON() || in.name == ""
	for key := range d.iterateFields {
		switch string(key) {
		case "id":
			nb.ID = d.readString()
		case "name":
			name = d.readString()
		case "path":
			notePath = d.readString()
		case "defaultInterpreterGroup":
			group = d.readString()
		case "angularObjects", "noteParams":
			isZeppelin = true
		case "noteForms":
			readForms(nb, d)
		case "paragraphs":
			for range d.iterateElements {
				p := readParagraph(nb, d)
				isZeppelin = isZeppelin || p.isZeppelin
				addCell(nb, p.Cell)
				if len(editorLangs) < len(nb.Cells) {
					editorLangs = append(editorLangs, p.editorLang)
				}
			}
		}
	}
	if !isZeppelin && group == "" || name == "" && nb.ID == "" && len(nb.Cells) == 0 {
		return nil
	}
	setNoteName(nb, name, notePath)
	resolveParagraphLangs(nb, lookupInterpreterLang(group), editorLangs)
	if len(nb.Params) <= MaxParams { // paragraphs often contain duplicate form fields
		slices.SortStableFunc(nb.Params, func(a, b notebook.Param) int { return cmp.Compare(a.Name, b.Name) })
		nb.Params = slices.CompactFunc(nb.Params, func(a, b notebook.Param) bool { return a.Name == b.Name })
	}
	return nb
}

// resolveParagraphLangs sets the language of each paragraph without a prefix to groupLang, else its editor mode, else
// Scala.
func resolveParagraphLangs(nb *notebook.Notebook, groupLang string, editorLangs []string) {
	nb.Lang = cmp.Or(groupLang, notebook.Scala)
	for i := range nb.Cells {
		c := &nb.Cells[i]
		if c.Lang == "" {
			c.Lang = cmp.Or(groupLang, editorLangs[i], nb.Lang)
			c.Text = normalizeCellText([]byte(c.Text), c.Lang)
		}
	}
}

// setNoteName sets nb.Folder and nb.Name. The folders are in name up to Zeppelin 0.8, and in notePath in later
// versions.
func setNoteName(nb *notebook.Notebook, name, notePath string) {
	if strings.HasSuffix(notePath, ".zpln") {
		notePath = path.Join(path.Dir(notePath), name)
	}
	full := path.Join("/", cmp.Or(notePath, name, strings.TrimSuffix(nb.Name, "_"+nb.ID)))
	nb.Folder, nb.Name = strings.Trim(path.Dir(full), "/"), cmp.Or(strings.Trim(path.Base(full), "/"), nb.ID)
}

type paragraph struct {
	notebook.Cell        // Lang is empty unless the text has an interpreter prefix
	editorLang    string // the editor's syntax mode, which is often the default, Scala
	isZeppelin    bool   // the paragraph has a Zeppelin-specific field
}

func readParagraph(nb *notebook.Notebook, d *decoder) paragraph {
	var p paragraph
	var source []byte
	var started, finished time.Time
	for key := range d.iterateFields {
		switch string(key) {
		case "text":
			source = d.readCellSource()
		case "title":
			p.Title = strings.TrimSpace(d.readString())
		case "id":
			p.ID = d.readString()
		case "user":
			user := d.readString()
			if user != "anonymous" {
				p.Editor = user
			}
		case "dateStarted":
			started = parseTime(d.readString())
		case "dateFinished":
			finished = parseTime(d.readString())
		case "dateCreated", "dateUpdated":
			t := parseTime(d.readString())
			if t.After(nb.Modified) {
				nb.Modified = t
			}
			p.isZeppelin = true
		case "config":
			p.readConfig(d)
		case "settings":
			for key := range d.iterateFields {
				if string(key) == "forms" {
					readForms(nb, d)
				}
			}
		}
	}
	p.Ran = cmp.Or(started, finished)
	prefix, _ := cutLeadingMagic(source)
	if prefix != "" {
		p.Lang, p.isZeppelin = resolvePrefixLang(prefix[1:], p.editorLang), true
	}
	p.Text = normalizeCellText(source, p.Lang)
	return p
}

func (p *paragraph) readConfig(d *decoder) {
	for key := range d.iterateFields {
		switch string(key) {
		case "editorMode":
			p.editorLang, p.isZeppelin = normalizeLang(strings.TrimPrefix(d.readString(), "ace/mode/")), true
			if p.editorLang == "undefined" || p.editorLang == "text" {
				p.editorLang = ""
			}
		case "enabled":
			p.Disabled = d.readScalar() == "false"
		}
	}
}

// readForms adds the default values of dynamic forms to nb.Params. User input, stored in "params", is not read.
func readForms(nb *notebook.Notebook, d *decoder) {
	for name := range d.iterateFields {
		addParam(nb, notebook.Param{Name: string(name), Default: d.readKey("defaultValue", d.readScalar)})
	}
}

// resolvePrefixLang returns the language of an interpreter prefix. For a custom interpreter it falls back to editorLang
// and then to the interpreter group.
func resolvePrefixLang(prefix, editorLang string) string {
	group, _, _ := strings.Cut(prefix, ".")
	if editorLang == notebook.Scala {
		editorLang = ""
	}
	return cmp.Or(lookupInterpreterLang(prefix), editorLang, group)
}

// lookupInterpreterLang returns the language of a name such as "livy2.pyspark", or "". It tests the last component
// first, since the first is user-defined.
func lookupInterpreterLang(name string) string {
	parts := strings.Split(strings.ToLower(name), ".")
	for _, part := range slices.Backward(parts) {
		part = strings.TrimRight(part, "0123456789_-")
		switch part {
		case "md", "markdown":
			return notebook.Markdown
		case "python", "ipython", "pyspark", "ipyspark", "pyflink", "ipyflink":
			return notebook.Python
		case "hive", "jdbc", "phoenix", "presto", "trino", "impala", "athena",
			"bigquery", "cassandra", "postgres", "splicemachine":
			return notebook.SQL
		case "spark", "flink", "livy", "dep", "scala":
			return notebook.Scala
		case "r", "ir", "sparkr", "shiny", "knitr":
			return notebook.R
		case "sh", "shell", "bash":
			return notebook.Shell
		case "angular", "ng":
			return "html"
		case "conf", "hbase", "pig", "kotlin", "java", "groovy":
			return part
		}
		if strings.HasSuffix(part, "sql") {
			return notebook.SQL
		}
	}
	if strings.HasPrefix(parts[0], "spark") || strings.HasPrefix(parts[0], "flink") {
		return notebook.Scala
	}
	return ""
}
