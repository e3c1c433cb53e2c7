package format

import (
	"cmp"
	"slices"
	"strings"

	"nbscout/notebook"
)

// modelVersion identifies the JSON format of Databricks DBC archives and HTML exports.
const modelVersion = "NotebookV1"

func readModel(in *input, d *decoder) *notebook.Notebook {
	nb := in.newNotebook(notebook.Databricks, "dbc")
	var version, lang string
	for key := range d.iterateFields {
		switch string(key) {
		case "version":
			version = d.readString()
		case "name":
			nb.Name = cmp.Or(d.readString(), nb.Name)
		case "language":
			lang = normalizeLang(d.readString())
		case "origId":
			nb.ID = readDatabricksID(d)
		case "inputWidgets":
			readWidgets(nb, d)
		case "commands":
			for range d.iterateElements {
				readCommand(nb, d)
			}
		}
	}
	if version != modelVersion {
		return nil
	}
	slices.SortStableFunc(nb.Cells, func(a, b notebook.Cell) int { return cmp.Compare(a.Position, b.Position) })
	applyDefaultLang(nb, lang)
	return nb
}

func readCommand(nb *notebook.Notebook, d *decoder) {
	var c notebook.Cell
	var subtype string
	for key := range d.iterateFields {
		switch string(key) {
		case "command":
			setCode(&c, d.readCellSource())
		case "subtype":
			subtype = d.readString()
		case "position":
			c.Position = d.readNumber()
		case "commandTitle":
			c.Title = strings.TrimSpace(d.readString())
		case "origId":
			c.ID = readDatabricksID(d)
		case "submitTime":
			c.Ran = d.readEpochMillis()
		case "latestUser":
			user := d.readString()
			if user != "a user" {
				c.Editor = user
			}
		}
	}
	// Other subtypes are artifacts of %run and chart queries, which the editor does not show.
	if subtype == "command" || subtype == "" {
		addCell(nb, c)
	}
}

// readDatabricksID reads an id, or "" for 0, which generated archives write for a missing id.
func readDatabricksID(d *decoder) string {
	id := d.readScalar()
	if id != "0" {
		return id
	}
	return ""
}

// readWidgets adds each widget's default value to nb.Params. It never stores the current value.
func readWidgets(nb *notebook.Notebook, d *decoder) {
	for name := range d.iterateFields {
		param := notebook.Param{Name: string(name)}
		for key := range d.iterateFields {
			if string(key) == "widgetInfo" || string(key) == "typedWidgetInfo" {
				param.Default = cmp.Or(param.Default, d.readKey("defaultValue", d.readScalar))
			}
		}
		addParam(nb, param)
	}
}
