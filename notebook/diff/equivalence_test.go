package diff

import (
	"testing"

	"nbscout/notebook"
)

func TestCompareFoldersPairsCanonicallyEquivalentPaths(t *testing.T) {
	createEntry := func(path, text string) Entry {
		return Entry{Path: path, Load: func() (*notebook.Notebook, error) {
			return &notebook.Notebook{Cells: []notebook.Cell{{Lang: notebook.Python, Text: text}}}, nil
		}}
	}
	left := []Entry{createEntry("José/a.py", "x = 1"), createEntry("データ", "y = 2")}
	right := []Entry{createEntry("Jose\u0301/a.py", "print(3)"), createEntry("テ\u3099ータ.py", "y = 2")}
	result, err := CompareFolders(t.Context(), left, right, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if counts := result.CountByOp(); len(result.Pairs) != 2 || counts[Changed] != 1 || counts[Same] != 1 {
		t.Errorf("Pairs = %+v, want one with Op Changed and one with Op Same", result.Pairs)
	}
}
