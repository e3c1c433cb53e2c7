// Package query is the query language that the TUI and every command share.
package query

import (
	"slices"
	"strings"
	"time"

	"nbscout/store/match"
)

// A Query is a conjunction of clauses. It is immutable once parsed. The zero Query matches every non-empty cell.
type Query struct {
	Text          string // the original input
	Clauses       []Clause
	MatchCase     bool
	NotebookScope bool // terms may match in different cells
	ExcludedZones Zone // the zones in which matches are ignored
	Tokens        []Token
}

// A Clause is a disjunction of terms.
type Clause []Term

// A Term is a word, phrase, pattern or filter.
type Term struct {
	Field Field
	Value string // the value without quotes
	Not   bool

	Start, End int // the term's byte range in Query.Text, including a leading "-"

	Pattern  *match.Pattern // the compiled Value if Field is Text, Word, Glob, Regexp, Folder, Path, Name, Title or User
	Values   []string       // the lower-case values if Field is Lang, NotebookLang or Source
	From, To time.Time      // the date range: From is inclusive, To is exclusive, and zero is unbounded
}

// A Field is the attribute that a term matches. Its value is the filter name before the colon.
type Field string

// The values of Field.
const (
	Text         Field = ""
	Word         Field = "word"
	Glob         Field = "glob"
	Regexp       Field = "re"
	Lang         Field = "lang"
	NotebookLang Field = "nblang"
	Folder       Field = "folder"
	Path         Field = "path"
	Name         Field = "name"
	Title        Field = "title"
	User         Field = "user"
	Source       Field = "source"
	Ran          Field = "ran"
	Modified     Field = "modified"
	After        Field = "after"
	Before       Field = "before"
	Is           Field = "is"
	ReadableBy   Field = "readable-by"
	Table        Field = "table"
	Reads        Field = "reads"
	Writes       Field = "writes"
	Storage      Field = "storage"
	Calls        Field = "calls"
	Has          Field = "has"

	// These are query-level settings, and never appear in a Term.
	Case  Field = "case"
	Scope Field = "scope"
	In    Field = "in"
)

// IsText reports whether the field searches a cell's text and title.
func (f Field) IsText() bool { return f == Text || f == Word || f == Glob || f == Regexp }

// IsReference reports whether the field matches the tables, paths, calls or secrets found in a cell.
func (f Field) IsReference() bool {
	return f == Table || f == Reads || f == Writes || f == Storage || f == Calls || f == Has
}

// A Zone is a set of the kinds of text in a cell.
type Zone uint8

// The values of Zone.
const (
	Code Zone = 1 << iota
	Comment
	Prose // Markdown cells and titles

	allZones = Code | Comment | Prose
)

// A Token is a byte range of Query.Text, for syntax highlighting.
type Token struct {
	Start, End int // the byte offsets in Query.Text
	Kind       TokenKind
}

// A TokenKind is the syntactic category of a Token.
type TokenKind int

// The values of TokenKind.
const (
	TokenTerm TokenKind = iota
	TokenPhrase
	TokenOperator // the operator "-" or "|"
	TokenFilter   // a filter's name and its colon
	TokenValue
	TokenInvalid // a malformed term, which is excluded from the query
)

// HasTerm reports whether any term satisfies predicate.
func (q *Query) HasTerm(predicate func(Term) bool) bool {
	return slices.ContainsFunc(q.Clauses, func(c Clause) bool { return slices.ContainsFunc(c, predicate) })
}

// IncludesGone reports whether the query selects gone notebooks, which are excluded by default.
func (q *Query) IncludesGone() bool {
	return q.HasTerm(func(t Term) bool { return t.Field == Is && t.Value == "gone" && !t.Not })
}

// UsesOptionalMetadata reports whether the query filters on dates or permissions, which a notebook may lack.
func (q *Query) UsesOptionalMetadata() bool {
	return q.HasTerm(func(t Term) bool {
		return slices.Contains([]Field{Ran, Modified, After, Before, ReadableBy}, t.Field)
	})
}

// HasOnlyNegatedText reports whether the query has text terms and negates them all.
func (q *Query) HasOnlyNegatedText() bool {
	return q.HasTerm(func(t Term) bool { return t.Field.IsText() }) && !q.HasTerm(Term.IsPositiveText)
}

// IsPositiveText reports whether t is a text term that is not negated.
func (t Term) IsPositiveText() bool { return t.Field.IsText() && !t.Not }

// String returns the query in canonical form, which parses to the same query.
func (q *Query) String() string {
	var parts []string
	for _, clause := range q.Clauses {
		parts = append(parts, clause.String())
	}
	if q.MatchCase {
		parts = append(parts, "case:yes")
	}
	if q.NotebookScope {
		parts = append(parts, "scope:notebook")
	}
	switch q.ExcludedZones {
	case Code | Prose:
		parts = append(parts, "in:comment")
	case Comment | Prose:
		parts = append(parts, "in:code")
	case Code:
		parts = append(parts, "-in:code")
	case Comment:
		parts = append(parts, "-in:comment")
	case Code | Comment:
		parts = append(parts, "-in:code -in:comment")
	}
	return strings.Join(parts, " ")
}

func (c Clause) String() string {
	parts := make([]string, len(c))
	for i, t := range c {
		parts[i] = t.String()
	}
	return strings.Join(parts, " | ")
}

func (t Term) String() string {
	s := FormatFilter(string(t.Field), t.Value)
	if t.Field == Text {
		s = t.Value
		name, _, found := strings.Cut(s, ":")
		if needsQuotes(s) || s == "|" || s[0] == '-' || found && isFilter(name) {
			s = QuotePhrase(s)
		}
	}
	if t.Not {
		return "-" + s
	}
	return s
}
