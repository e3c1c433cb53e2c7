package format

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"nbscout/notebook"
)

// This file implements the Jupytext conventions that percent scripts and R Markdown share.

// cutFrontMatter splits off the YAML between two lines of prefix+"---" at the start of text.
func cutFrontMatter(text []byte, prefix string) (yaml, rest []byte) {
	first, body := cutLine(bytes.TrimLeft(text, "\n"))
	if strings.TrimSpace(string(first)) != prefix+"---" {
		return nil, text
	}
	if yaml, _, rest, ok := cutAtLine(body, prefix+"---", isEmpty); ok {
		return yaml, rest
	}
	return nil, text
}

// addFrontMatter adds yaml to nb as a raw cell, without the "jupyter" key, which contains notebook metadata.
func addFrontMatter(nb *notebook.Notebook, yaml []byte) {
	var content []byte
	inMetadata := false
	for line := range bytes.Lines(yaml) {
		inMetadata = hasPrefix(line, "jupyter:") || inMetadata && line[0] <= ' '
		if !inMetadata {
			content = append(content, line...)
		}
	}
	if len(bytes.TrimSpace(content)) > 0 {
		addCell(nb, notebook.Cell{Lang: rawLang, Text: "---\n" + string(content) + "---"})
	}
}

// Cell options are key=value pairs or a JSON object.
var (
	getTextOptionRegexp = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(language|magic_args|active)(?:=|": ?)["']([^"']*)["']`)
	})
	getParametersTagRegexp = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\btags\W+[^\])]*["']parameters["']`)
	})
	getDisabledOptionRegexp = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\beval\s*=\s*(F|FALSE)\b|"frozen": ?true`)
	})
)

type cellOptions struct {
	language, magicArgs  string
	parameters, disabled bool
	raw                  bool
}

func parseOptions(text string) (o cellOptions) {
	if text == "" {
		return o
	}
	o.parameters, o.disabled = getParametersTagRegexp().MatchString(text), getDisabledOptionRegexp().MatchString(text)
	for _, m := range getTextOptionRegexp().FindAllStringSubmatch(text, -1) {
		switch m[1] {
		case "language":
			o.language = m[2]
		case "magic_args":
			o.magicArgs = m[2]
		case "active":
			o.raw = m[2] == ""
		}
	}
	return o
}

// buildCell returns a code cell for body, restoring the cell magic whose arguments Jupytext stored as an option.
func (o cellOptions) buildCell(lang string, body []byte) notebook.Cell {
	if o.raw {
		return notebook.Cell{Lang: rawLang, Text: normalizeCellText(body, rawLang)}
	}
	if o.magicArgs != "" && o.language != "" {
		body = append([]byte("%%"+o.language+" "+o.magicArgs+"\n"), body...)
	}
	c := notebook.Cell{Lang: lang, Parameters: o.parameters, Disabled: o.disabled}
	setCode(&c, body)
	return c
}

var getCommentedMagicRegexp = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([ \t]*)(?:#|//|--) (?:%{1,2}[A-Za-z]|![A-Za-z./~$]|\?{1,2}[A-Za-z][\w.]*$|(:[a-z]))`)
})

// uncommentMagics restores the magics and shell escapes that are commented out to keep the file valid code.
// Magics that start with a colon are restored only if lang is Rust.
func (s *readBuffers) uncommentMagics(body []byte, lang string) []byte {
	out := s.cell[:0]
	for line := range bytes.Lines(body) {
		comment, rest, _ := bytes.Cut(bytes.TrimLeft(line, " \t"), []byte(" "))
		if len(comment) <= 2 {
			m := getCommentedMagicRegexp().FindSubmatch(bytes.TrimRight(line, "\n"))
			if m != nil && (m[2] == nil || lang == "rust") {
				out, line = append(out, m[1]...), rest
			}
		}
		out = append(out, line...)
	}
	s.cell = out
	return out
}
