package service

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"nbscout/notebook"
	"nbscout/notebook/diff"
	"nbscout/store"
)

const fixLine = "rows = rows.dropDuplicates()"

// generateCell returns lineCount lines whose identifiers all start with name.
func generateCell(name string, lineCount int) string {
	lines := make([]string, lineCount)
	for i := range lines {
		lines[i] = fmt.Sprintf("%[1]s_%[2]d = %[1]s_step(%[1]s_in_%[2]d)", name, i)
	}
	return strings.Join(lines, "\n")
}

// indexCells returns a snapshot of the source s, with a Python notebook at each path and with state, if it is not nil.
func indexCells(t *testing.T, cellsByPath map[string][]string, state *store.SourceState) *Snapshot {
	t.Helper()
	svc := newService(t)
	requireNoError(t, svc.sources.WithWriter(t.Context(), nil, func(w *store.Writer) error {
		for notebookPath, cells := range cellsByPath {
			nb := &notebook.Notebook{Source: "s", Path: notebookPath, Name: notebookPath[1:], Lang: notebook.Python}
			for _, text := range cells {
				nb.Cells = append(nb.Cells, notebook.Cell{Lang: notebook.Python, Text: text})
			}
			requireNoError(t, w.Put(nb, store.Origin{}))
		}
		if state != nil {
			w.SetState("s", state)
		}
		return w.FinishSync(t.Context())
	}))
	snap, err := svc.OpenSnapshot()
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, snap.Close()) })
	return snap
}

// newClonesFixture indexes a family of four, of which /fixed and /extra have fixLine, and a family of two.
func newClonesFixture(t *testing.T) *Snapshot {
	read, clean, write := generateCell("read", 20), generateCell("clean", 20), generateCell("write", 4)
	return indexCells(t, map[string][]string{
		"/fixed":   {read, clean + "\n" + fixLine, write},
		"/extra":   {read, clean + "\n" + fixLine, write, "notify(done)"},
		"/unfixed": {read, clean, write},
		"/short":   {read, clean},
		"/plot":    {generateCell("plot", 20)},
		"/chart":   {generateCell("plot", 20), generateCell("draw", 3)},
	}, nil)
}

func newAddress(notebookPath string) notebook.Address {
	return notebook.Address{Source: "s", Path: notebookPath}
}

func TestListFamiliesCountsMembersThatLackFix(t *testing.T) {
	fix, err := ParseFix(" rows =  ROWS.dropDuplicates() ")
	requireNoError(t, err)
	request := FamiliesRequest{Options: DefaultCloneOptions(), Fix: fix}
	clones := newClonesFixture(t).Clones()
	list, err := clones.ListFamilies(t.Context(), request)
	requireNoError(t, err)
	if len(list.Families) != 2 || list.Families[0].FixCount != (FixCount{Have: 2, Lack: 2}) {
		t.Fatalf("Families = %+v, want 2 families, the first with FixCount {Have:2 Lack:2}", list.Families)
	}
	var got []string
	for row := range list.ListRows() {
		for _, member := range row.Members {
			got = append(got, member.Path)
		}
	}
	slices.Sort(got)
	if want := []string{"/short", "/unfixed"}; !slices.Equal(got, want) {
		t.Errorf("ListRows member paths = %v, want %v", got, want)
	}

	request.Filter = fix
	list, err = clones.ListFamilies(t.Context(), request)
	requireNoError(t, err)
	if len(list.Families) != 1 || list.MemberCount != 4 {
		t.Errorf("with Filter: len(Families) = %d, MemberCount = %d; want 1 and 4", len(list.Families), list.MemberCount)
	}
}

func TestExtractFixOmitsMetadataFilters(t *testing.T) {
	if fix := ExtractFix(mustParseQuery(t, "merge folder:/etl orders")); fix == nil || fix.Text != "merge orders" {
		t.Errorf(`ExtractFix = %+v, want Text "merge orders"`, fix)
	}
	if fix := ExtractFix(mustParseQuery(t, "folder:/etl")); fix != nil {
		t.Errorf("ExtractFix = %+v for a query with only a filter, want nil", fix)
	}
}

func TestLoadDriftLocatesFixAndMarksRelatives(t *testing.T) {
	fix, err := ParseFix(fixLine)
	requireNoError(t, err)
	clones := newClonesFixture(t).Clones()
	request := RelativesRequest{Options: DefaultCloneOptions(), Fix: fix}
	drift, err := clones.LoadDrift(t.Context(), newAddress("/unfixed"), request)
	requireNoError(t, err)
	if drift.FixSlot != ConvertCellToSlot(2) || !drift.BaseLacksFix() ||
		drift.FamilyFixCount != (FixCount{Have: 2, Lack: 2}) {
		t.Errorf("FixSlot = %d, BaseLacksFix = %v, FamilyFixCount = %+v; want 3, true and {Have:2 Lack:2}",
			drift.FixSlot, drift.BaseLacksFix(), drift.FamilyFixCount)
	}
	want := map[string]string{
		"/fixed": "[same same same changed same same same]",
		"/extra": "[same same same changed same same added]",
		"/short": "[same same same same same removed same]",
	}
	for _, relative := range drift.Relatives {
		marks, err := clones.ComputeDriftMarks(t.Context(), drift, []ID{relative.ID})
		requireNoError(t, err)
		var ops []diff.Op
		for _, mark := range marks[0] {
			ops = append(ops, mark.Op)
		}
		if got := fmt.Sprintf("%v", ops); got != want[relative.Path] {
			t.Errorf("drift marks of %s = %s, want %s", relative.Path, got, want[relative.Path])
		}
	}
}

// formatGroups formats each group of report as its status and its sorted paths.
func formatGroups(report *CellVersionReport) string {
	var groups []string
	for _, group := range report.Groups {
		var paths []string
		for _, version := range group.Versions {
			paths = append(paths, version.Path)
		}
		slices.Sort(paths)
		label := [...]string{"has", "lacks", "other", "no cell"}[group.Status]
		groups = append(groups, fmt.Sprintf("%s%v", label, paths))
	}
	return strings.Join(groups, " ")
}

func TestFindCellVersionsGroupsByText(t *testing.T) {
	snap := newClonesFixture(t)
	_, base, err := snap.Notebooks().ReadCurrentVersion(newAddress("/fixed"))
	requireNoError(t, err)
	for number, want := range map[int]string{
		2: "has[/extra /fixed] lacks[/short /unfixed]",
		3: "has[/extra /fixed /unfixed] no cell[/short]",
	} {
		report, err := snap.Clones().FindCellVersions(t.Context(), base, number, nil)
		requireNoError(t, err)
		if got := formatGroups(report); got != want {
			t.Errorf("FindCellVersions(cell %d) groups = %s, want %s", number, got, want)
		}
	}
}

func TestFindChangeVersionsGroupsByStatus(t *testing.T) {
	snap := newClonesFixture(t)
	addresses := [2]notebook.Address{newAddress("/unfixed"), newAddress("/fixed")}
	result, err := snap.Diffs().CompareNotebooks(addresses, diff.Options{})
	requireNoError(t, err)
	report, err := snap.Clones().FindChangeVersions(t.Context(), result.Diff, result.Changes[0], result.Sides[1:])
	requireNoError(t, err)
	if got, want := formatGroups(report), "has[/extra /fixed] lacks[/short /unfixed]"; got != want {
		t.Errorf("FindChangeVersions groups = %s, want %s", got, want)
	}
}
