package query

import (
	"path"

	"nbscout/notebook"
)

// SplitExtension splits the term's value before a notebook file extension. If the value has no such extension,
// extension is "".
func (t *Term) SplitExtension() (stem, extension string) {
	stem = notebook.TrimExt(t.Value)
	return stem, t.Value[len(stem):]
}

// MatchFileName reports whether the term, whose value ends in an extension, matches a notebook's file name.
// A notebook whose path has no extension is matched as it would be named in an export.
func (t *Term) MatchFileName(name, notebookPath, lang string) bool {
	stem := notebook.TrimExt(notebookPath)
	if stem != notebookPath {
		return t.Pattern.Match(path.Base(notebookPath)) || t.Pattern.Match(name+notebookPath[len(stem):])
	}
	_, extension := t.SplitExtension()
	return notebook.CanExportAs(lang, extension) && t.Pattern.Match(name+extension)
}
