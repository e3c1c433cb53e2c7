package clones

import "testing"

func TestNotebookNamesIgnoreFixedFileNames(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"/note.json", "/notebook-content.py", "/notebook-content.ipynb"} {
		load := newNotebookNames("load", "/a"+file)
		matchesOtherName := load.hasCommonName(newNotebookNames("report", "/b"+file))
		if matchesOtherName || !load.hasCommonName(newNotebookNames("load", "/c/load.py")) {
			t.Errorf("newNotebookNames for file %s = %q, want only the stored name", file, load)
		}
	}
}
