package format

import (
	"bytes"
	"cmp"
	"strings"

	"nbscout/notebook"
)

// rawLang is the language of Jupyter's raw cells, which are neither run nor rendered.
const rawLang = "raw"

// normalizeLang converts a kernel's or engine's language name to the canonical name.
func normalizeLang(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	switch name {
	case "py", "python2", "python3", "ipython", "ipython3", "pyspark", "pyspark3", "synapse_pyspark":
		return notebook.Python
	case "spark", "synapse_spark", "scala211", "scala212", "scala213":
		return notebook.Scala
	case "sparksql", "tsql", "t-sql", "sqldatawarehouse":
		return notebook.SQL
	case "ir", "sparkr", "synapse_sparkr":
		return notebook.R
	case "md":
		return notebook.Markdown
	case "sh", "bash", "zsh":
		return notebook.Shell
	case "c#", "synapse_sparkdotnet":
		return "csharp"
	case "c++11", "c++14", "c++17", "c++20", "c++23":
		return "c++"
	case "f#":
		return "fsharp"
	case "wolfram language":
		return "wolfram"
	case "js":
		return "javascript"
	}
	return name
}

// lookupScriptLang returns the language of a source file with this extension, or "".
func lookupScriptLang(ext string) string {
	fileType := notebook.LookupFileType(ext)
	if fileType.Script {
		return fileType.Lang
	}
	return ""
}

func getCommentPrefix(lang string) string {
	switch lang {
	case notebook.Scala:
		return "//"
	case notebook.SQL:
		return "--"
	}
	return "#"
}

// cutLeadingMagic returns the leading magic of source in lower case, and the remainder.
func cutLeadingMagic(source []byte) (magic string, rest []byte) {
	const longestMagic = 64
	source = bytes.TrimLeft(source, whitespace)
	if !hasPrefix(source, "%") {
		return "", source
	}
	magic, _ = notebook.SplitMagic(string(source[:min(len(source), longestMagic)]))
	magic, _, _ = strings.Cut(magic, "(")
	return strings.ToLower(magic), source[len(magic):]
}

// lookupMagicLang returns the language that a Databricks, IPython or Synapse magic selects. It returns "" for a magic
// that selects none, such as %time.
func lookupMagicLang(magic string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(magic, "%"), "-") // removes the suffix of a magic such as %md-sandbox
	lang := normalizeLang(name)
	switch lang {
	case notebook.Python, notebook.SQL, notebook.R, notebook.Markdown,
		notebook.Shell, notebook.FS, notebook.Run, notebook.Pip:
		return lang
	case "conda":
		return notebook.Pip
	case "configure":
		return "json"
	case notebook.Scala, "csharp", "kql", "html", "javascript", "latex", "svg", "perl", "ruby", "julia":
		if magic != "%spark" { // sparkmagic's line magic manages sessions
			return lang
		}
	}
	return ""
}

// setCode sets c.Text from source, which it overwrites, and c.Lang from the magic in source, if any.
func setCode(c *notebook.Cell, source []byte) {
	magic, rest := cutLeadingMagic(source)
	if magic == "%skip" {
		c.Disabled = true
		magic, _ = cutLeadingMagic(rest)
	}
	if magic != "" {
		c.Lang = cmp.Or(lookupMagicLang(magic), c.Lang)
	}
	c.Text = normalizeCellText(source, c.Lang)
}

// applyDefaultLang sets nb.Lang, and the language of each cell that has none. In JSON, lang may follow the cells.
func applyDefaultLang(nb *notebook.Notebook, lang string) {
	nb.Lang = cmp.Or(lang, notebook.Python)
	for i := range nb.Cells {
		nb.Cells[i].Lang = cmp.Or(nb.Cells[i].Lang, nb.Lang)
	}
}
