package run

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// argumentStart matches the white space and NAME= that begin the next argument of a line.
var argumentStart = regexp.MustCompile(`\s+["']?[^\s="']+=`)

// ParseArgumentLine reads NAME=VALUE pairs that are separated by white space, as typed into one text field.
//
// A quote at the start of a value or pair is closed by the next identical quote that ends a word. Other quotes and all
// backslashes are literal, so JSON and Windows paths need no escaping. An unquoted value may contain spaces only in the
// last pair, since "where=a and b=1" could be one pair or two.
func ParseArgumentLine(line string) (map[string]string, error) {
	var pairs []string
	for line = strings.TrimSpace(line); line != ""; line = strings.TrimSpace(line) {
		pair, rest, err := cutArgument(line)
		if err != nil {
			return nil, fmt.Errorf("argument %d %w", len(pairs)+1, err)
		}
		pairs, line = append(pairs, pair), rest
	}
	return ParseArgs(pairs)
}

// cutArgument returns the first pair of line without its quotes, and the text after it.
// An error never includes the value, which may be a secret.
func cutArgument(line string) (pair, rest string, err error) {
	open := strings.IndexAny(line, `"'`)
	if open == 0 || open > 0 && open == strings.IndexByte(line, '=')+1 {
		quote := line[open : open+1]
		closing := regexp.MustCompile(quote + `(\s|$)`).FindStringIndex(line[open+1:])
		if closing == nil {
			return "", "", fmt.Errorf("has no closing quote %s", quote)
		}
		return line[:open] + line[open+1:][:closing[0]], line[open+1:][closing[1]:], nil
	}
	next := argumentStart.FindStringIndex(line)
	if next == nil {
		return line, "", nil
	}
	pair, rest = line[:next[0]], line[next[0]:]
	if strings.ContainsFunc(pair, unicode.IsSpace) {
		return "", "", errors.New(`contains unquoted whitespace and is not the last argument: quote it as NAME="A B"`)
	}
	return pair, rest, nil
}
