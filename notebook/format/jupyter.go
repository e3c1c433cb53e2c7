package format

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/go-faster/jx"

	"nbscout/notebook"
)

const (
	databricksNotebookKey = "application/vnd.databricks.v1+notebook"
	databricksCellKey     = "application/vnd.databricks.v1+cell"
)

// A jupyterReader reads nbformat 2 to 4. The "properties" object of a Synapse notebook has the same schema.
type jupyterReader struct {
	*decoder
	nb       *notebook.Notebook
	version  float64
	hasCells bool

	// Candidates for the default language, in order of precedence.
	databricksLang, infoLang, kernelLang, kernelName, cellLang string
}

func readJupyter(in *input, d *decoder) *notebook.Notebook {
	j := jupyterReader{decoder: d, nb: in.newNotebook(notebook.Jupyter, "ipynb")}
	j.readAllFields()
	if j.version == 2 && d.err == nil {
		// The version follows the cells, and version 2 stores lines without newlines, so parse again.
		d.json.ResetBytes(d.data)
		d.bareLines, j.nb.Cells = true, nil
		j.readAllFields()
	}
	if j.version == 0 && !in.mustBeJSON() {
		return nil
	}
	in.applyFabricIdentity(j.nb)
	return j.finishNotebook()
}

func (j *jupyterReader) readAllFields() {
	for key := range j.iterateFields {
		j.readField(key)
	}
}

func (j *jupyterReader) readField(key []byte) {
	switch string(key) {
	case "nbformat":
		j.version = j.readNumber()
	case "metadata":
		j.readMetadata()
	case "worksheets":
		for range j.iterateElements {
			j.readKey("cells", j.readCells)
		}
	case "cells":
		j.hasCells = j.readCells()
	}
}

func (j *jupyterReader) finishNotebook() *notebook.Notebook {
	// A wrapper kernel reports the language of its base kernel, or Python as its implementation language.
	lang := normalizeLang(j.kernelLang)
	if lang != "" && lang != notebook.Python && !strings.HasPrefix(j.kernelName, "synapse_") {
		j.infoLang = lang
	}
	defaultLang := cmp.Or(j.databricksLang, j.infoLang, j.kernelLang, j.cellLang, lookupKernelLang(j.kernelName))
	applyDefaultLang(j.nb, normalizeLang(defaultLang))
	return j.nb
}

// lookupKernelLang returns the language of a well-known kernel name, or "". Other kernels are named after their
// environment.
func lookupKernelLang(name string) string {
	lang := normalizeLang(name)
	switch lang {
	case notebook.Scala, notebook.SQL, notebook.R, notebook.Shell, "csharp":
		return lang
	}
	return ""
}

func (j *jupyterReader) readMetadata() {
	var name string
	for key := range j.iterateFields {
		switch string(key) {
		case "language_info":
			j.infoLang = j.readKey("name", j.readString)
		case "language":
			j.cellLang = j.readString()
		case "jupytext":
			j.cellLang = cmp.Or(j.readKey("main_language", j.readString), j.cellLang)
		case "kernelspec", "kernel_info":
			j.readKernel()
		case "microsoft", "dependencies", "trident":
			j.setPlatform(notebook.Fabric)
		case "name":
			name = j.readString()
		case "notebookId":
			j.nb.ID, j.nb.Platform = readDatabricksID(j.decoder), notebook.Databricks
		case databricksNotebookKey:
			j.readDatabricksMetadata()
		}
	}
	// Outside Databricks, metadata.name is an obsolete field that is not updated on a rename.
	if j.nb.Platform == notebook.Databricks && j.databricksLang == "" {
		j.nb.Name = cmp.Or(name, j.nb.Name)
	}
}

func (j *jupyterReader) readKernel() {
	for key := range j.iterateFields {
		switch string(key) {
		case "language":
			j.kernelLang = j.readString()
		case "name":
			j.kernelName = j.readString()
			if strings.HasPrefix(j.kernelName, "synapse_") {
				j.setPlatform(notebook.Synapse)
			}
		}
	}
}

// setPlatform sets the platform of an ipynb file. It can override Synapse, since Fabric's metadata is a superset of
// Synapse's.
func (j *jupyterReader) setPlatform(platform string) {
	if j.nb.Format == "ipynb" && (j.nb.Platform == notebook.Jupyter || j.nb.Platform == notebook.Synapse) {
		j.nb.Platform = platform
	}
}

func (j *jupyterReader) readDatabricksMetadata() {
	j.nb.Platform = notebook.Databricks
	for key := range j.iterateFields {
		switch string(key) {
		case "notebookName":
			j.nb.Name = cmp.Or(j.readString(), j.nb.Name)
		case "language":
			j.databricksLang = j.readString()
		case "notebookOrigID":
			j.nb.ID = readDatabricksID(j.decoder)
		case "widgets":
			readWidgets(j.nb, j.decoder)
		}
	}
}

func (j *jupyterReader) readCells() (found bool) {
	found = j.peekType() == jx.Array
	for range j.iterateElements {
		j.readCell()
	}
	return found
}

func (j *jupyterReader) readCell() {
	var c notebook.Cell
	var source []byte
	var kind string
	level := 1
	for key := range j.iterateFields {
		switch string(key) {
		case "cell_type":
			kind = j.readString()
		case "source", "input":
			source = j.readCellSource()
		case "id":
			c.ID = cmp.Or(j.readString(), c.ID)
		case "level":
			level = int(min(max(j.readNumber(), 1), 6))
		case "language":
			c.Lang = normalizeLang(j.readString())
			j.cellLang = cmp.Or(j.cellLang, c.Lang)
		case "metadata":
			j.readCellMetadata(&c)
		case "outputs":
			c.Ran = cmp.Or(parseTime(j.readString()), c.Ran)
		}
	}
	switch kind {
	case "code", "":
		setCode(&c, source)
	case "heading":
		setMarkdown(&c, append([]byte(strings.Repeat("#", level)+" "), source...))
	case "markdown", "html":
		setMarkdown(&c, source)
	default:
		c.Lang, c.Text = rawLang, normalizeCellText(source, rawLang)
	}
	addCell(j.nb, c)
}

func setMarkdown(c *notebook.Cell, source []byte) {
	// Databricks strips "%md" from Markdown cells, even when it is the prefix of "%md-sandbox".
	rest, ok := bytes.CutPrefix(bytes.TrimLeft(source, whitespace), []byte("-sandbox"))
	if ok && (len(rest) == 0 || rest[0] <= ' ') {
		source = append([]byte("%md-sandbox"), rest...)
	}
	c.Lang, c.Text = notebook.Markdown, normalizeCellText(source, notebook.Markdown)
}

func (j *jupyterReader) readCellMetadata(c *notebook.Cell) {
	for key := range j.iterateFields {
		switch string(key) {
		case "tags":
			for range j.iterateElements {
				c.Parameters = j.readString() == "parameters" || c.Parameters
			}
		case "title":
			c.Title = cmp.Or(c.Title, strings.TrimSpace(j.readString()))
		case "microsoft":
			c.Lang = cmp.Or(normalizeLang(j.readKey("language", j.readString)), c.Lang)
		case "run_control":
			c.Disabled = j.readKey("frozen", j.readBool)
		case "execution":
			c.Ran = cmp.Or(parseTime(j.readKey("iopub.execute_input", j.readString)), c.Ran)
		case "ExecuteTime":
			c.Ran = cmp.Or(parseTime(j.readKey("start_time", j.readString)), c.Ran)
		case "executionInfo": // the execution metadata that Colab writes
			c.Ran = cmp.Or(j.readKey("timestamp", j.readEpochMillis), c.Ran)
		case databricksCellKey:
			j.readDatabricksCell(c)
		}
	}
}

func (j *jupyterReader) readDatabricksCell(c *notebook.Cell) {
	j.setPlatform(notebook.Databricks)
	for key := range j.iterateFields {
		switch string(key) {
		case "title":
			c.Title = strings.TrimSpace(j.readString())
		case "nuid":
			c.ID = cmp.Or(c.ID, j.readString())
		case "submitTime":
			c.Ran = cmp.Or(j.readEpochMillis(), c.Ran)
		}
	}
}
