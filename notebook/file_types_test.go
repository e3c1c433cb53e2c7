package notebook

import (
	"slices"
	"strings"
	"testing"
)

func TestFileTypePropertiesSelectExpectedExtensions(t *testing.T) {
	const readable = ".py .scala .sql .r .python .rmd .ipynb .html .json .zpln .dbc .zip .htm .parquet"
	extensions := append(strings.Fields(readable), ".txt", ".")
	for expected, hasProperty := range map[string]func(name string) bool{
		readable:                    func(name string) bool { return LookupFileType(name).Readable },
		".py .scala .sql .r":        func(name string) bool { return LookupFileType(name).Script },
		".py .scala .sql .r .ipynb": func(name string) bool { return LookupFileType(name).Code },
		".dbc .zip":                 func(name string) bool { return LookupFileType(name).Archive },
		".py .scala .sql .r .python .rmd .ipynb .html .json .zpln": func(name string) bool {
			return TrimExt(name) == "/a.py/b"
		},
	} {
		for _, extension := range extensions {
			name := "/a.py/b" + strings.ToUpper(extension)
			if hasProperty(name) != slices.Contains(strings.Fields(expected), extension) {
				t.Errorf("hasProperty(%q) = %v, want true only for the extensions %s", name, hasProperty(name), expected)
			}
		}
	}
}

func TestCanExportAsRequiresExtensionLanguage(t *testing.T) {
	for extension, expected := range map[string][]string{
		".py": {Python}, ".python": {Python}, ".scala": {Scala}, ".SQL": {SQL}, ".r": {R}, ".Rmd": {R},
		".ipynb": {Python, Scala, SQL, R},
	} {
		for _, lang := range []string{Python, Scala, SQL, R} {
			if actual := CanExportAs(lang, extension); actual != slices.Contains(expected, lang) {
				t.Errorf("CanExportAs(%q, %q) = %v, expected true only for %q", lang, extension, actual, expected)
			}
		}
	}
}
