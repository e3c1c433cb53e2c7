package format

import (
	"bytes"

	"nbscout/notebook"
)

// The markers of a Databricks source file. Each follows the language's comment prefix and a space.
const (
	sourceHeader    = "Databricks notebook source"
	sourceSeparator = "COMMAND ----------"
	sourceTitle     = "DBTITLE "
	sourceMagic     = "MAGIC"
)

// readSource parses text, the content after the header of a Databricks source file.
func readSource(nb *notebook.Notebook, s *readBuffers, text []byte) {
	comment := getCommentPrefix(nb.Lang) + " "
	separator, title, magic := comment+sourceSeparator, comment+sourceTitle, comment+sourceMagic
	text = skipEnvironment(text, comment)
	for more := true; more && hasCellCapacity(nb); {
		var body []byte
		body, _, text, more = cutAtLine(text, separator, isEmpty)
		c := notebook.Cell{Lang: nb.Lang}
		first, rest := cutLine(trimBlankLines(body))
		if hasPrefix(first, title) {
			_, name, _ := bytes.Cut(first, []byte(","))
			c.Title, body = string(bytes.TrimSpace(name)), rest
		}
		setCode(&c, s.uncommentLines(body, magic))
		addCell(nb, c)
	}
}

// skipEnvironment removes the leading block that declares the serverless environment, which is not cell text.
func skipEnvironment(text []byte, comment string) []byte {
	if hasPrefix(text, comment+"/// script") {
		block, _, rest, ok := cutAtLine(text, comment+"///", isEmpty)
		if ok && !bytes.Contains(block, []byte(sourceSeparator)) {
			return rest
		}
	}
	return text
}
