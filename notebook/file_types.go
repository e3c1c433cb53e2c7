package notebook

import (
	"path"
	"strings"
)

// A FileType describes the files that have one extension. An unsupported extension has the zero FileType.
type FileType struct {
	Lang     string // the default language of a notebook exported with this extension; empty if any is possible
	Script   bool   // the file is source code in Lang, either a notebook or plain code
	Code     bool   // the file is a script or an ipynb file, and is counted as a code file in a workspace
	Archive  bool   // the file is a ZIP archive
	Readable bool   // the file can contain notebooks or a pipeline

	trimmed bool // TrimExt removes the extension
}

// LookupFileType returns the FileType for the extension of name, ignoring case. It is the only list of extensions.
func LookupFileType(name string) FileType {
	switch strings.ToLower(path.Ext(name)) {
	case ".py":
		return newScriptType(Python)
	case ".scala":
		return newScriptType(Scala)
	case ".sql":
		return newScriptType(SQL)
	case ".r":
		return newScriptType(R)
	case ".python":
		return FileType{Readable: true, trimmed: true, Lang: Python}
	case ".rmd":
		return FileType{Readable: true, trimmed: true, Lang: R}
	case ".ipynb":
		return FileType{Readable: true, trimmed: true, Code: true}
	case ".html", ".json", ".zpln":
		return FileType{Readable: true, trimmed: true}
	case ".dbc", ".zip":
		return FileType{Readable: true, Archive: true}
	case ".htm", ".parquet":
		return FileType{Readable: true}
	}
	return FileType{}
}

func newScriptType(lang string) FileType {
	return FileType{Readable: true, trimmed: true, Lang: lang, Script: true, Code: true}
}

// TrimExt returns p without the extension of a notebook file, so that a notebook has the same name in every format.
func TrimExt(p string) string {
	if !LookupFileType(p).trimmed {
		return p
	}
	return p[:len(p)-len(path.Ext(p))]
}

// CanExportAs reports whether a workspace notebook with default language lang, whose path has no extension,
// can be exported to a file with the given extension. The extension is one that TrimExt removes.
func CanExportAs(lang, extension string) bool {
	requiredLang := LookupFileType(extension).Lang
	return requiredLang == "" || requiredLang == lang
}
