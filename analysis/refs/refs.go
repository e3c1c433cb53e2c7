// Package refs extracts the tables, storage paths and notebooks that notebooks reference.
//
// A name is rarely a literal at its use site. It is built from a constant in an earlier cell, a widget or a
// %run notebook, and then passed to a helper function, so the analysis has two stages.
// ExtractFacts parses each distinct cell once and reduces it to a list of steps:
//
//	db = "sales"                       assign  db, "sales"
//	df = spark.table(f"{db}.orders")   access  table, read, db + ".orders"
//
// ResolveReferences then interprets a notebook's steps in order, evaluating only strings and lists of strings.
// An unknown part of a name becomes a placeholder, formatted as ${label}. The notebook being resolved is the root,
// and a notebook that it includes with %run is a callee.
//
// The parsers are error-tolerant and partial. They never reject a cell, and skip syntax that cannot produce a name.
package refs

import (
	"strings"

	"nbscout/analysis/ascii"
	"nbscout/notebook"
)

// A Kind is the type of object that a Mention references.
type Kind uint8

// The values of Kind. Every value except Table denotes storage.
const (
	Table   Kind = iota + 1
	Path         // a storage path or mount
	Client       // a storage SDK's client, such as BlobServiceClient
	Setting      // a setting that gives Spark direct access, such as fs.azure.account.key
)

func (k Kind) String() string {
	return [...]string{"", "table", "path", "client", "setting"}[k]
}

// An Access is the operation that code performs on a table or path.
type Access uint8

// The values of Access. CREATE, ALTER and DROP statements are classified as Write.
const (
	Unknown Access = iota
	Read
	Write
)

func (a Access) String() string { return [...]string{"unknown", "read", "write"}[a] }

// A Mention is one reference to a table or to storage.
type Mention struct {
	Cell    int // the 1-based cell number
	Kind    Kind
	Access  Access
	Name    string // the referenced name, with secrets masked and each unknown part formatted as ${label}
	Dynamic bool   // Name contains a placeholder
	Via     string // the helper function, or "%run TARGET", through which the cell performs the access
}

// IsUnresolved reports whether m.Name consists only of placeholders and separators.
func (m Mention) IsUnresolved() bool { return m.Dynamic && !hasLiteral(m.Name) }

// IsDirect reports whether m accesses storage without the metastore. Paths under /Volumes are governed by the
// metastore.
func (m Mention) IsDirect() bool {
	name := TrimDBFSPrefix(m.Name)
	return m.Kind != Table && !ascii.HasPrefixFold(name, "/Volumes/") && !strings.EqualFold(name, "/Volumes")
}

// A CallKind is the mechanism by which one notebook runs another.
type CallKind uint8

// The values of CallKind.
const (
	Include CallKind = iota // %run, which shares the caller's variables
	Child                   // dbutils.notebook.run and its equivalents in Synapse and Fabric
	Note                    // Zeppelin's z.runNote, whose target is a note ID
)

func (k CallKind) String() string { return [...]string{"%run", "notebook.run", "runNote"}[k] }

// A Call is a statement that runs another notebook. A Directory resolves its Target.
type Call struct {
	Cell    int // the 1-based cell number
	Kind    CallKind
	Target  string // the source text, with known variables substituted
	Dynamic bool
}

// Facts is the step list of one cell, with variables unresolved. It is immutable, and shares memory with the cell's
// text.
type Facts []step

// ExtractFacts parses text, a cell in the language lang, into steps.
func ExtractFacts(lang, text string) Facts {
	magic, rest := findMagicAfterComments(text)
	switch {
	case lang == notebook.Markdown: // # starts a heading, not a comment
	case magic == "%run" && lang != notebook.Python: // the Python lexer recognizes %run on any line
		return parseRun(rest)
	// The newline distinguishes the %sql cell magic from IPython's line magic.
	case magic == "%%sql", magic == "%sql" && strings.HasPrefix(rest, "%sql\n"):
		return parseSQL(rest)
	}
	if d, ok := lookupDialect(lang); ok {
		return parseCode(d, text)
	}
	switch lang {
	case notebook.SQL:
		return parseSQL(text)
	case notebook.Run:
		return parseRun(text)
	case notebook.FS:
		_, command := notebook.SplitMagic(text)
		return parseFS(command)
	case notebook.Shell, notebook.Pip:
		return parseShell(text)
	}
	return nil
}
