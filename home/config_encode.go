package home

import (
	"reflect"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// sourceHeader matches the header of a source's table, with the comment lines directly above it.
var sourceHeader = regexp.MustCompile(`(?m)^((?:[ \t]*#.*\n)*)[ \t]*\[\[\s*source\s*\]\]`)

// encodeConfig returns a config file for sources that preserves the user's edits in previous: the text before the first
// source, unchanged sources verbatim, and the comments of changed sources.
func encodeConfig(previous string, sources []Source) ([]byte, error) {
	previous = strings.ReplaceAll(strings.TrimPrefix(previous, "\ufeff"), "\r\n", "\n")
	tables := map[string]sourceTable{}
	headers := sourceHeader.FindAllStringSubmatchIndex(previous, -1)
	for i := len(headers) - 1; i >= 0; i-- {
		start, commentsEnd := headers[i][0], headers[i][3]
		table := sourceTable{leadingComments: previous[start:commentsEnd], body: previous[commentsEnd:]}
		var parsed config
		if toml.Unmarshal([]byte(table.body), &parsed) == nil && parsed.Sources[0].validateAndNormalize() == nil {
			table.source = parsed.Sources[0]
			tables[table.source.Name] = table
		}
		previous = previous[:start]
	}
	preamble, err := encodePreamble(previous)
	if err != nil {
		return nil, err
	}
	parts := []string{preamble}
	for _, source := range sources {
		text, err := tables[source.Name].encodeSource(source)
		if err != nil {
			return nil, err
		}
		parts = append(parts, text)
	}
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	return []byte(strings.Join(parts, "\n\n") + "\n"), nil
}

// encodePreamble returns the text before the first source, re-encoded unless its only setting is the current version.
func encodePreamble(previous string) (string, error) {
	var parsed config
	if toml.Unmarshal([]byte(previous), &parsed) == nil && reflect.DeepEqual(parsed, config{Version: configVersion}) {
		return previous, nil
	}
	encoded, err := toml.Marshal(config{Version: configVersion})
	return extractComments(previous) + string(encoded), err
}

// A sourceTable is the TOML table of one source in the config file.
type sourceTable struct {
	source                Source
	leadingComments, body string
}

// encodeSource returns the table's text, with its settings replaced if they differ from source.
func (t sourceTable) encodeSource(source Source) (string, error) {
	if reflect.DeepEqual(t.source, source) {
		return t.leadingComments + t.body, nil
	}
	encoded, err := toml.Marshal(struct {
		Sources []Source `toml:"source"`
	}{[]Source{source}})
	return t.leadingComments + string(encoded) + extractComments(t.body), err
}

// extractComments returns the comments of a TOML document, one per line.
func extractComments(text string) string {
	var comments strings.Builder
	var visit func(node *unstable.Node)
	visit = func(node *unstable.Node) {
		for ; node.Valid(); node = node.Next() {
			if node.Kind == unstable.Comment {
				comments.WriteString(string(node.Data) + "\n")
			}
			visit(node.Child())
		}
	}
	parser := unstable.Parser{KeepComments: true}
	parser.Reset([]byte(text))
	for parser.NextExpression() {
		visit(parser.Expression())
	}
	return comments.String()
}
