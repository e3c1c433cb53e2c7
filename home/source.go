package home

import (
	"fmt"
	"strings"
	"unicode"
)

// A Kind is the platform of a source.
type Kind string

// The kinds of source.
const (
	Local      Kind = "local"
	Databricks Kind = "databricks"
	Zeppelin   Kind = "zeppelin"
	Synapse    Kind = "synapse"
	Demo       Kind = "demo"
)

// A Source is an entry of the config. It never contains a credential.
type Source struct {
	Name     string `toml:"name"`
	Kind     Kind   `toml:"kind"`
	Location string `toml:"location"`           // a path, a profile or a URL
	Identity string `toml:"identity,omitempty"` // the workspace that Location resolved to when it was added

	Folders     []string `toml:"folders,omitempty"` // the workspace folders to index; empty selects all
	Exclude     []string `toml:"exclude,omitempty"`
	Mounts      []string `toml:"mounts,omitempty"`   // the workspace paths at which the checkout is deployed
	Encoding    string   `toml:"encoding,omitempty"` // the character encoding of files that are not valid UTF-8
	Permissions bool     `toml:"permissions,omitempty"`
	Parallel    int      `toml:"parallel,omitempty"`
	Rate        float64  `toml:"rate,omitempty"`

	User            string   `toml:"user,omitempty"`             // the Zeppelin user name
	PasswordCommand []string `toml:"password_command,omitempty"` // the command that prints the Zeppelin password
}

// Spec returns the source in the syntax of the "add" command's argument.
func (s Source) Spec() string {
	if s.Kind == Local {
		return s.Location
	}
	return string(s.Kind) + ":" + s.Location
}

// nonLeadingNameChars are the characters that are valid in a source name except as its first character.
const nonLeadingNameChars = ".-+@"

func isNameRune(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || strings.ContainsRune("_"+nonLeadingNameChars, r)
}

// CheckName checks that name is usable in an address, in a source: list, and as an argument without quotes.
func CheckName(name string) error {
	if name == "" || strings.IndexByte(nonLeadingNameChars, name[0]) >= 0 ||
		strings.ContainsFunc(name, func(r rune) bool { return !isNameRune(r) }) {
		return fmt.Errorf("invalid source name %q: expected only letters, digits and _ . - + @, "+
			"starting with a letter, a digit or _", name)
	}
	return nil
}

// SanitizeName returns text as a valid source name, or "" if it has no usable character.
func SanitizeName(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return !isNameRune(r) })
	return strings.TrimLeft(strings.Join(words, "-"), nonLeadingNameChars)
}
