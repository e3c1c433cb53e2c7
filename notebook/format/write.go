package format

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/zip"

	"nbscout/notebook"
)

// ErrUndecoded is returned by Write for a notebook with undecoded bytes, since an ipynb file must be valid UTF-8.
var ErrUndecoded = errors.New("the ipynb format cannot store undecoded bytes")

// Write writes nb as a Jupyter notebook ("ipynb") or as Databricks source ("source").
// lost lists, as noun phrases, the content that the original may have had and the output omits. In the source format,
// undecoded bytes are written with their original values.
func Write(w io.Writer, nb *notebook.Notebook, format string) (lost []string, err error) {
	lost = []string{"outputs"}
	addLostIfAny := func(description string, predicate func(notebook.Cell) bool) {
		if slices.ContainsFunc(nb.Cells, predicate) {
			lost = append(lost, description)
		}
	}
	addLostIfAny("embedded images", func(c notebook.Cell) bool {
		return c.Lang == notebook.Markdown &&
			(strings.Contains(c.Text, elidedMarker) || strings.Contains(c.Text, "attachment:"))
	})
	addLostIfAny("editors' names", func(c notebook.Cell) bool { return c.Editor != "" })
	switch format {
	case "ipynb":
		if nb.HasUndecoded() {
			return nil, ErrUndecoded
		}
		if len(nb.Params) > 0 && nb.Platform != notebook.Databricks {
			lost = append(lost, "parameter defaults")
		}
		return lost, writeJSON(w, buildJupyterDocument(nb))
	case "source":
		addLostIfAny("run times", func(c notebook.Cell) bool { return !c.Ran.IsZero() })
		addLostIfAny("the type of raw cells", func(c notebook.Cell) bool { return c.Lang == rawLang })
		addLostIfAny("parameter tags", func(c notebook.Cell) bool { return c.Parameters })
		if len(nb.Params) > 0 {
			lost = append(lost, "widget defaults")
		}
		return lost, writeSource(w, nb)
	}
	return nil, fmt.Errorf("unknown format %q: expected ipynb or source", format)
}

// WriteDBC writes a Databricks archive with an entry for each notebook's Path.
func WriteDBC(w io.Writer, notebooks []*notebook.Notebook) error {
	z := zip.NewWriter(w)
	for _, nb := range notebooks {
		entry, err := z.Create(strings.TrimPrefix(nb.Path, "/") + "." + cmp.Or(nb.Lang, notebook.Python))
		if err != nil {
			return err
		}
		if err := writeJSON(entry, buildModelDocument(nb)); err != nil {
			return err
		}
	}
	return z.Close()
}

type object = map[string]any

func writeJSON(w io.Writer, document object) error {
	e := json.NewEncoder(w)
	e.SetEscapeHTML(false)
	e.SetIndent("", " ")
	return e.Encode(document)
}

// parseNumericID returns id as an integer, or 0, the Databricks value for a missing id, if it is not numeric.
func parseNumericID(id string) int64 {
	if n, err := strconv.ParseInt(id, 10, 64); err == nil {
		return n
	}
	return 0
}

func convertTimeToMillis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

// getCellPosition returns the position of nb.Cells[i], or i+1 if the notebook's format stores no positions.
func getCellPosition(nb *notebook.Notebook, i int) float64 {
	if nb.Cells[0].Position == 0 && nb.Cells[len(nb.Cells)-1].Position == 0 {
		return float64(i + 1)
	}
	return nb.Cells[i].Position
}

func buildModelDocument(nb *notebook.Notebook) object {
	commands := make([]object, len(nb.Cells))
	for i, c := range nb.Cells {
		commands[i] = object{
			"subtype":          "command",
			"origId":           parseNumericID(c.ID),
			"position":         getCellPosition(nb, i),
			"command":          formatDatabricksText(c, nb.Lang),
			"commandTitle":     c.Title,
			"showCommandTitle": c.Title != "",
			"submitTime":       convertTimeToMillis(c.Ran),
			"latestUser":       c.Editor,
		}
	}
	return object{
		"version": modelVersion, "name": cmp.Or(nb.Name, path.Base(nb.Path)), "language": nb.Lang,
		"origId": parseNumericID(nb.ID), "commands": commands, "inputWidgets": buildWidgets(nb),
	}
}

func buildWidgets(nb *notebook.Notebook) object {
	all := object{}
	for _, p := range nb.Params {
		info := object{"name": p.Name, "widgetType": "text", "defaultValue": p.Default}
		all[p.Name] = object{"currentValue": p.Default, "widgetInfo": info}
	}
	return all
}

// addLangMagic returns c.Text with a magic that selects c.Lang in a notebook whose default language is lang. percent is
// "%" for Databricks and "%%" for Jupyter. A magic of another platform is replaced.
func addLangMagic(c notebook.Cell, lang, percent string) string {
	magic, rest := notebook.SplitMagic(c.Text)
	name := c.Lang
	switch c.Lang {
	case notebook.Markdown, rawLang:
		name = "md"
	case notebook.Shell:
		name = "sh"
	case notebook.Run, notebook.Pip, notebook.FS, "":
		return c.Text
	}
	lower := strings.ToLower(magic)
	selectsLang := lookupMagicLang(lower) == c.Lang
	bare, ok := strings.CutPrefix(lower, percent)
	interpreter, _, _ := strings.Cut(strings.TrimLeft(lower, "%"), "(")
	switch {
	case lower == "%skip", selectsLang && ok && (bare == name || bare == "py" || bare == "md-sandbox"):
		return c.Text
	case magic == "":
		rest = c.Text
	case selectsLang || isLangInterpreter(lower, c.Lang) && lookupMagicLang("%"+name) != "":
		rest = strings.TrimLeft(rest, " \n")
	case (isDatabricksDefaultLang(c.Lang) || c.Lang == notebook.Shell) && lookupInterpreterLang(interpreter) == c.Lang:
		// A Zeppelin prefix such as %jdbc(prod) identifies the connection, so preserve it as a comment.
		rest = getCommentPrefix(c.Lang) + " " + magic + "\n" + strings.TrimLeft(rest, " \n")
	default:
		return c.Text
	}
	if c.Lang == lang {
		return rest
	}
	return strings.TrimSuffix(percent+name+"\n"+rest, "\n")
}

// isLangInterpreter reports whether the last component of a Zeppelin prefix, such as %livy2.pyspark, is a name of lang.
func isLangInterpreter(prefix, lang string) bool {
	return normalizeLang(prefix[strings.LastIndexAny(prefix, "%.")+1:]) == lang
}

// isDatabricksDefaultLang reports whether lang can be the default language of a Databricks notebook.
func isDatabricksDefaultLang(lang string) bool {
	return lang == notebook.Python || lang == notebook.Scala || lang == notebook.SQL || lang == notebook.R
}

func formatDatabricksText(c notebook.Cell, lang string) string {
	text := addLangMagic(c, lang, "%")
	if c.Disabled && !strings.HasPrefix(strings.TrimSpace(text), "%skip") {
		return "%skip\n" + text
	}
	return text
}

// restoreBytes replaces the escapes in text with the undecoded bytes that they encode.
func restoreBytes(text string) string {
	return notebook.ReplaceUndecodedBytes(text, func(value byte) string { return string([]byte{value}) })
}

func writeSource(w io.Writer, nb *notebook.Notebook) error {
	lang := nb.Lang
	if !isDatabricksDefaultLang(lang) {
		lang = notebook.Python
	}
	comment := getCommentPrefix(lang) + " "
	b := bufio.NewWriter(w)
	fmt.Fprintf(b, "%s%s\n", comment, sourceHeader)
	for i, c := range nb.Cells {
		if i > 0 {
			fmt.Fprintf(b, "\n%s%s\n\n", comment, sourceSeparator)
		}
		if c.Title != "" {
			title := strings.NewReplacer("\n", " ", "\r", " ").Replace(restoreBytes(c.Title))
			fmt.Fprintf(b, "%s%s1,%s\n", comment, sourceTitle, title)
		}
		text := restoreBytes(formatDatabricksText(c, lang))
		// The MAGIC prefix also escapes text that would be parsed as a source marker.
		prefixed := strings.HasPrefix(strings.TrimSpace(text), "%")
		for _, marker := range [...]string{sourceSeparator, sourceTitle, sourceMagic, "/// script"} {
			prefixed = prefixed || strings.Contains(text, comment+marker)
		}
		for line := range strings.SplitSeq(text, "\n") {
			switch {
			case !prefixed:
				fmt.Fprintln(b, line)
			case line == "":
				fmt.Fprintln(b, comment+sourceMagic)
			default:
				fmt.Fprintln(b, comment+sourceMagic, line)
			}
		}
	}
	return b.Flush()
}

func buildJupyterDocument(nb *notebook.Notebook) object {
	cells := make([]object, len(nb.Cells))
	for i, c := range nb.Cells {
		cells[i] = buildJupyterCell(nb, c)
	}
	metadata := object{"language_info": object{"name": nb.Lang}}
	if nb.Platform == notebook.Databricks {
		metadata[databricksNotebookKey] = object{"notebookName": nb.Name, "language": nb.Lang, "widgets": buildWidgets(nb)}
	}
	return object{"nbformat": 4, "nbformat_minor": 4, "metadata": metadata, "cells": cells}
}

func buildJupyterCell(nb *notebook.Notebook, c notebook.Cell) object {
	cell := object{"cell_type": c.Lang, "metadata": buildJupyterCellMetadata(nb, c)}
	text := c.Text
	magic, rest := notebook.SplitMagic(text)
	if c.Lang == notebook.Markdown && lookupMagicLang(strings.ToLower(magic)) == c.Lang && magic != "%md-sandbox" {
		text = string(trimBlankLines([]byte(strings.TrimLeft(rest, " "))))
	} else if c.Lang != notebook.Markdown && c.Lang != rawLang {
		cell["cell_type"], cell["outputs"], cell["execution_count"] = "code", []any{}, nil
		// Text that is already valid in an ipynb file of its own platform is unchanged.
		if nb.Platform == notebook.Zeppelin || magic == "" && nb.Platform != notebook.Databricks {
			text = addLangMagic(c, nb.Lang, "%%")
		} else if magic == "" {
			text = addLangMagic(c, nb.Lang, "%")
		}
	}
	cell["source"] = slices.AppendSeq([]string{}, strings.Lines(text))
	return cell
}

func buildJupyterCellMetadata(nb *notebook.Notebook, c notebook.Cell) object {
	metadata := object{}
	if nb.Platform == notebook.Databricks {
		metadata[databricksCellKey] = object{"title": c.Title, "showTitle": c.Title != ""}
	} else if c.Title != "" {
		metadata["title"] = c.Title
	}
	if c.Parameters {
		metadata["tags"] = []string{"parameters"}
	}
	if c.Disabled {
		metadata["run_control"] = object{"frozen": true}
	}
	if !c.Ran.IsZero() {
		metadata["execution"] = object{"iopub.execute_input": c.Ran.UTC().Format(time.RFC3339Nano)}
	}
	return metadata
}
