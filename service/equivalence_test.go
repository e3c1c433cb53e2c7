package service

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"nbscout/home"
	"nbscout/notebook"
	"nbscout/store"
	"nbscout/store/query"
)

// createIndexedHome returns a home with a notebook at each path of the source prod, in the given language.
func createIndexedHome(t *testing.T, langByPath map[string]string) (*Service, *Snapshot) {
	t.Helper()
	h := newService(t)
	requireNoError(t, h.sources.WithWriter(t.Context(), nil, func(w *store.Writer) error {
		for p, lang := range langByPath {
			requireNoError(t, w.Put(&notebook.Notebook{
				Source: "prod", Path: p, Name: notebook.TrimExt(filepath.Base(p)), Lang: lang, ID: "id" + p,
				Cells: []notebook.Cell{{Lang: lang, Text: "merge into orders"}},
			}, store.Origin{}))
		}
		return w.FinishSync(t.Context())
	}))
	snap, err := h.OpenSnapshot()
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, snap.Close()) })
	return h, snap
}

func TestAddressesResolveInAnyNormalizationForm(t *testing.T) {
	const decomposed = "/Jose\u0301/テ\u3099ータ"
	h, snap := createIndexedHome(t, map[string]string{decomposed: "", "/한글.py": "", "/é": "", "/e\u0301": ""})
	expectResolvedAddresses(t, h, "prod:/José/データ", "prod:"+decomposed)
	expectResolvedAddresses(t, h, "データ", "prod:"+decomposed)
	expectResolvedAddresses(t, h, "\u1112\u1161\u11ab글", "prod:/한글.py")
	expectResolvedAddresses(t, h, "prod:/e\u0301", "prod:/e\u0301")
	expectResolvedAddresses(t, h, "é") // the suffix matches several notebooks, so resolution fails

	listed, id, err := snap.findListedPath(home.Source{Name: "prod"}, "/José/データ")
	if err != nil || listed != decomposed || id != "id"+decomposed {
		t.Errorf("findListedPath = %+q, %+q, %v; expected the path %+q and its ID", listed, id, err, decomposed)
	}
	_, entries, err := snap.Diffs().listFolderEntries("prod:/José")
	if err != nil || len(entries) != 1 || entries[0].Path != "テ\u3099ータ" {
		t.Errorf("listFolderEntries returned %v, %v; expected one entry with its stored path", entries, err)
	}
}

func TestCompletePathReturnsStoredForm(t *testing.T) {
	directory := t.TempDir()
	requireNoError(t, os.Mkdir(filepath.Join(directory, "re\u0301sume\u0301"), 0o700))
	actual, expected := CompletePath(directory+"/ré"), directory+"/re\u0301sume\u0301/"
	if actual != expected {
		t.Errorf("CompletePath = %+q, expected %+q", actual, expected)
	}
}

func TestNameWithExtensionFindsNotebook(t *testing.T) {
	h, snap := createIndexedHome(t, map[string]string{
		"/git/load.py": "python", "/git/load.sql": "sql", "/git/load.ipynb": "python",
		"/etl/load": "python", "/sql/load": "sql", "/load.py/other": "python",
	})
	expectResolvedAddresses(t, h, "etl/load.py", "prod:/etl/load")
	expectResolvedAddresses(t, h, "prod:/sql/load.sql", "prod:/sql/load")
	expectResolvedAddresses(t, h, "sql/load.py")

	listPaths := func(infos []store.Info) (paths []string) {
		for _, info := range infos {
			paths = append(paths, info.Path)
		}
		return slices.Sorted(slices.Values(paths))
	}
	for name, expected := range map[string][]string{
		"load.py":    {"/etl/load", "/git/load.py"},
		"OAD.SQL":    {"/git/load.sql", "/sql/load"},
		"load.ipynb": {"/etl/load", "/git/load.ipynb", "/sql/load"},
		"load.scala": nil,
		"py":         nil,
	} {
		filter, err := query.Parse("name:"+name, time.Now())
		requireNoError(t, err)
		filtered, _, err := snap.Notebooks().ListMatchingNotebooks(t.Context(), filter)
		requireNoError(t, err)
		term, err := query.Parse(name, time.Now())
		requireNoError(t, err)
		named, err := snap.index.FindByName(t.Context(), term, 10)
		requireNoError(t, err)
		if !slices.Equal(listPaths(filtered), expected) || !slices.Equal(listPaths(named), expected) {
			t.Errorf("name %q: paths from the name: filter = %v, from FindByName = %v; expected %v for both",
				name, listPaths(filtered), listPaths(named), expected)
		}
	}
}

func TestSuggestQueriesNormalizesPastedCharacters(t *testing.T) {
	_, snap := createIndexedHome(t, map[string]string{"/load": "sql"})
	q, err := query.Parse("“merge into” ｏｒｄ\u200bers", time.Now())
	requireNoError(t, err)
	actual, err := snap.Search().SuggestQueries(t.Context(), q, time.Now())
	requireNoError(t, err)
	expected := []QuerySuggestion{{Query: `"merge into" orders`, Cells: 1}}
	if !slices.Equal(actual, expected) {
		t.Errorf("SuggestQueries = %v, expected %v", actual, expected)
	}
}
