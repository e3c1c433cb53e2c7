package query

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"

	"nbscout/notebook"
	"nbscout/store/match"
)

// FilterInfo describes a filter, for help and completion.
type FilterInfo struct {
	Name   string
	Help   string
	Values []string // the allowed values, if they are a fixed list
}

// Filters lists every filter name that is recognized before a colon.
var Filters = []FilterInfo{
	{Name: string(Lang), Help: "the cell's language: lang:sql,py"},
	{Name: string(Folder), Help: "below a folder or glob: folder:/Users/ann"},
	{Name: string(Source), Help: "in these sources: source:prod,dev"},
	{Name: string(Table), Help: "uses a table: table:sales.orders"},
	{Name: string(Reads), Help: "reads a table or path"},
	{Name: string(Writes), Help: "writes a table or path"},
	{Name: string(Storage), Help: "uses a storage path: storage:abfss"},
	{Name: string(Calls), Help: "runs a notebook: calls:setup"},
	{Name: string(Path), Help: "part of the notebook's path"},
	{Name: string(Name), Help: "part of the notebook's name"},
	{Name: string(Title), Help: "part of the cell's title"},
	{Name: string(User), Help: "the home folder's owner or the last editor"},
	{Name: string(NotebookLang), Help: "the notebook's default language"},
	{Name: string(Modified), Help: "last changed: 30d, 2024, 2024-01..2024-03"},
	{Name: string(Ran), Help: "last run: 30d, 2024, ..2023"},
	{Name: string(After), Help: "changed or run since: after:2024-06-01"},
	{Name: string(Before), Help: "neither changed nor run since: before:2024"},
	{Name: string(Word), Help: "a whole word: word:orders"},
	{Name: string(Glob), Help: "wildcards: glob:sales_*_daily"},
	{Name: string(Regexp), Help: `a regular expression: re:"from\s+\w+"`},
	{Name: string(Case), Help: "match case", Values: []string{"yes", "no"}},
	{Name: string(Scope), Help: "let terms sit in different cells", Values: []string{"notebook", "cell"}},
	{Name: string(In), Help: "terms count only in code, or in comments", Values: []string{"code", "comment"}},
	{Name: string(Is), Help: "has clones, or is gone from its source", Values: []string{"clone", "gone"}},
	{Name: string(Has), Help: "holds a hard-coded secret", Values: []string{"secret"}},
	{Name: string(ReadableBy), Help: "a user or group may read it"},
}

func findFilterIndex(name string) int {
	return slices.IndexFunc(Filters, func(f FilterInfo) bool { return f.Name == name })
}

func isFilter(name string) bool { return findFilterIndex(name) >= 0 }

// parseEnumValue returns value in lower case, or an error if it is not one of the allowed values of field.
func parseEnumValue(field Field, value string) (string, error) {
	values := Filters[findFilterIndex(string(field))].Values
	value = strings.ToLower(value)
	if !slices.Contains(values, value) {
		return "", fmt.Errorf("%s: invalid value %q, expected %s; quote the whole term to search for it as text",
			field, value, strings.Join(values, " or "))
	}
	return value, nil
}

// compileValue validates t.Value, and sets the Pattern, Values or date range that t.Field requires.
func (t *Term) compileValue(matchCase bool, now time.Time) (err error) {
	if t.Value == "" {
		return errors.New("the quoted value is empty")
	}
	switch t.Field {
	case Text, Word, Path, Name, Title, User:
		t.Pattern = match.CompileLiteral(t.Value, match.Options{MatchCase: matchCase, Word: t.Field == Word})
	case Regexp:
		t.Pattern, err = match.CompileRegexp(t.Value, matchCase)
	case Glob:
		t.Pattern, err = match.CompileRegexp(convertGlobToRegexp(t.Value, `[^\s\pZ\v\x85]*`, `.`+combiningSuffix), matchCase)
	case Folder:
		t.Pattern, err = match.CompileRegexp(buildFolderRegexp(t.Value), matchCase)
	case Lang, NotebookLang, Source:
		err = t.compileList()
	case Ran, Modified, After, Before:
		err = t.compileDates(now)
	case Is, Has:
		t.Value, err = parseEnumValue(t.Field, t.Value)
	}
	if syntaxErr, ok := errors.AsType[*syntax.Error](err); ok {
		return fmt.Errorf("invalid pattern: %s", syntaxErr.Code)
	}
	return err
}

func (t *Term) compileList() error {
	aliases := map[string]string{"py": notebook.Python, "md": notebook.Markdown, "sh": notebook.Shell}
	for value := range strings.SplitSeq(notebook.FoldName(t.Value), ",") {
		if lang, ok := aliases[value]; ok && t.Field != Source {
			value = lang
		}
		if value != "" {
			t.Values = append(t.Values, value)
		}
	}
	if len(t.Values) == 0 {
		return fmt.Errorf("%s: value %q contains no name; use a comma-separated list", t.Field, t.Value)
	}
	return nil
}

// combiningSuffix matches the rest of a decomposed character: accents, Hangul vowels and finals, and voicing marks.
const combiningSuffix = `[\x{300}-\x{344}\x{1161}-\x{11c2}\x{3099}\x{309a}]*`

// convertGlobToRegexp converts glob to a regular expression, with star and question as the expressions for * and ?.
func convertGlobToRegexp(glob, star, question string) string {
	replacer := strings.NewReplacer(`\\`, `\\`, `\*`, star, `\?`, question, `"`, `["']`, `'`, `["']`)
	return replacer.Replace(regexp.QuoteMeta(glob))
}

// buildFolderRegexp returns an expression that matches the directory folder and its descendants, written with a
// trailing slash.
func buildFolderRegexp(folder string) string {
	expr := "/"
	if strings.HasPrefix(folder, "/") {
		expr = `\A/`
	}
	if notebook.IsBelow(folder, "/Workspace") { // the prefix is optional: the web UI adds it, and a local path may have it
		expr, folder = `\A/(?:Workspace/)?`, strings.TrimPrefix(folder, "/Workspace")
	}
	for part := range strings.SplitSeq(folder, "/") {
		switch part {
		case "":
		case "**":
			expr += `(?:[^/]*/)*`
		default:
			expr += convertGlobToRegexp(part, `[^/]*`, `[^/]`+combiningSuffix) + "/"
		}
	}
	return expr
}
