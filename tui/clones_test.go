package tui

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"nbscout/notebook"
	"nbscout/service"
)

// generateCell returns lineCount lines whose identifiers all start with name, so that cells with different names are
// dissimilar.
func generateCell(name string, lineCount int) string {
	lines := make([]string, lineCount)
	for i := range lines {
		lines[i] = fmt.Sprintf("%s_%d = %s_step(%s_in_%d)", name, i, name, name, i)
	}
	return strings.Join(lines, "\n")
}

// newClonesDriver indexes a family of five notebooks, of which two contain a fix, a family of two notebooks, and a
// notebook that is related only by name.
func newClonesDriver(t *testing.T) *driver {
	read, clean, write := generateCell("read", 20), generateCell("clean", 20), generateCell("write", 4)
	fixed := clean + "\nrows = rows.dropDuplicates()"
	return newDriver(t,
		newNotebook("prod:/etl/load", read, fixed, write),
		newNotebook("prod:/etl/load_eu", read, fixed, write, "notify(done)"),
		newNotebook("prod:/Users/ann@example.com/load", read, clean, write), newNotebook("dev:/old", read, clean),
		newNotebook("dev:/other", read, clean+"\nrows = rows.distinct()", write),
		newNotebook("dev:/x/load", "%sql "+generateCell("query", 9)),
		newNotebook("dev:/report", generateCell("plot", 20), generateCell("draw", 3)),
		newNotebook("prod:/report", generateCell("plot", 20)))
}

// expectRow fails the test unless one screen row contains parts, in order.
func (d *driver) expectRow(parts ...string) {
	d.t.Helper()
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	if !regexp.MustCompile(strings.Join(parts, ".*")).MatchString(d.renderText()) {
		d.t.Fatalf("frame has no matching row, want a row that contains %q in order:\n%s", parts, d.renderText())
	}
}

func TestFamilyScreenUsesSearchQueryAsFix(t *testing.T) {
	d := newClonesDriver(t)
	d.typeText("dropDuplicates folder:/etl")
	d.pressKeys("ctrl+f")
	d.expectText("2 copies have it, 3 do not: dropDuplicates ", "5 copies · 1 other relative",
		"cell 2: 2 same, 3 changed", "- rows = rows.dropDuplicates()")
	d.expectRow("● prod:/etl/load ", "base ···")
	d.expectRow("● prod:/etl/load_eu", " ···+")
	d.expectRow("✗ prod:/Users/ann@example.com/load", " ann ", " ·~·")
	d.expectRow("✗ dev:/old", " ·~-")

	d.pressKeys("enter")
	d.expectText("Diff", "copy 1/5", "dev:/other")
	d.pressKeys("]")
	d.expectText("copy 2/5", "prod:/Users/ann@example.com/load")
}

func TestFamilyScreenSelectsCellOfTypedFix(t *testing.T) {
	d := newClonesDriver(t)
	d.typeText("name:old")
	d.pressKeys("ctrl+f")
	d.expectText("~ changed")
	d.expectNoText("✗")
	d.pressKeys("/")
	d.typeText("rows =  ROWS.distinct()")
	d.pressKeys("enter")
	d.expectText("1 copy has it, 4 do not", "cell 2:")
	d.expectRow("● dev:/other")
}

func TestCellVersionsScreenGroupsByText(t *testing.T) {
	d := newClonesDriver(t)
	d.typeText("dropDuplicates")
	d.pressKeys("ctrl+o", "c")
	d.expectText("2 copies have this version, 3 do not", "this version · 2", "version 2 · 1", "version 3 · 2")
	d.expectNoText("dev:/x/load") // this notebook is related only by name, and lacks the cell
	d.expectText("▌✗ dev:/other", "rows.distinct()")
	d.pressKeys("n", "A")
	d.expectText("▌✗ ✓ prod:/Users/ann", "Marked 2 notebooks")
}

func TestCellVersionsScreenGroupsByChangeStatus(t *testing.T) {
	d := newClonesDriver(t)
	d.typeText("path:/Users")
	d.pressKeys("tab", "ctrl+u")
	d.typeText("dropDuplicates")
	d.pressKeys("ctrl+d", "w")
	d.expectText("2 copies have the change, 3 do not", " + rows = rows.dropDuplicates()", "with the change · 2")
	d.expectRow("● prod:/etl/load_eu")
	d.expectRow("✗ dev:/old")
}

func TestCellVersionsScreenScrollsToChange(t *testing.T) {
	long := strings.Repeat("step(one), ", 9)
	d := newDriver(t, newNotebook("p:/a", generateCell("x", 40)+"\n"+long+"early"),
		newNotebook("p:/b", strings.ReplaceAll(generateCell("x", 40), "x_in_1", "y")+"\n"+long+"late"))
	d.typeText("early")
	d.pressKeys("ctrl+d", "N", "w")
	d.expectRow(" - …", "early")
	d.expectRow(" + …", "late")
	d.expectText("x_39 = ") // the pane has scrolled past the cell's other changes
}

func TestCellVersionsScreenIncludesUnrelatedNotebooks(t *testing.T) {
	d := newDriver(t, newNotebook("p:/a", generateCell("a", 9), "mount()", "x", "y"),
		newNotebook("p:/b", "v", "w", generateCell("b", 9), "mount()"))
	d.typeText("mount")
	d.pressKeys("ctrl+o", "c")
	d.expectText("both copies have this version")
	d.pressKeys("down", "o")
	d.expectText("p:/b", "mount()")
}

func TestFamiliesScreenSortsFiltersAndChangesDistance(t *testing.T) {
	d := newClonesDriver(t)
	d.pressKeys("ctrl+o", "F")
	d.expectText("2 families of 7 notebooks", "within 0.25")
	d.expectRow("▌     5 ")
	d.pressKeys("s")
	d.expectRow("▌     2 ", "report") // the family with the larger drift
	d.pressKeys("-", "-", "-")
	d.expectText("1 family of 5 notebooks", "within 0.10")
	d.pressKeys("-")
	d.expectText("1 family of 2 notebooks", "within 0.05")
	d.pressKeys("-")
	d.expectText("No two notebooks are within this distance")
	d.pressKeys("+", "+", "+", "+", "+", "/")
	d.typeText("dropDuplicates")
	d.pressKeys("enter")
	d.expectText("1 family of 5 notebooks with dropDuplicates", "lack it")
	d.expectRow("▌     5 ", "  3 ")
	d.pressKeys("/", "ctrl+u")
	d.typeText("nowhere")
	d.pressKeys("enter")
	d.expectText("no hit in any family")
}

func TestFamilyScreenReloadsAfterSync(t *testing.T) {
	d := newClonesDriver(t)
	d.typeText("dropDuplicates")
	d.pressKeys("ctrl+f")
	d.expectRow("▌✗ dev:/other")
	d.commitNotebooks(newNotebook("dev:/other", generateCell("read", 20),
		generateCell("clean", 20)+"\nrows = rows.dropDuplicates()", generateCell("write", 4)))
	d.expectText("3 copies have it, 2 do not")
	d.expectRow("▌● dev:/other", " ···")
}

func TestDriftMapHidesUnchangedCellsOfLongNotebook(t *testing.T) {
	var cells []string
	for i := range 200 {
		cells = append(cells, generateCell(fmt.Sprint("c", i), 3))
	}
	notebooks := []*notebook.Notebook{newNotebook("p:/base", cells...)}
	for i := range 3 * firstMarkBatchSize {
		notebooks = append(notebooks, newNotebook(fmt.Sprintf("p:/copy%03d", i), cells...))
	}
	notebooks[len(notebooks)-1].Cells[149].Text += "\nodd = 1"
	d := newDriver(t, notebooks...)
	d.typeText("name:base")
	d.pressKeys("ctrl+f", "G", "n")
	d.expectText("cell 150: 192 same, 1 changed", "199 unchanged cells hidden", "+ odd = 1")
	d.pressKeys("f")
	d.expectRow("p:/copy191", "base")
	d.expectText("cell 150: 1 same, 192 changed")
}

func TestFamilyScreenReportsNoRelatives(t *testing.T) {
	d := newDriver(t, newNotebook("p:/alone", generateCell("a", 9)))
	d.pressKeys("ctrl+f")
	d.expectText("No other notebook resembles this one")
	d.pressKeys("enter", "w", "n", "F")
	d.expectText("No two notebooks are within this distance")
}

// BenchmarkCloneScreens measures the time from a key press until all of its loads are rendered.
func BenchmarkCloneScreens(b *testing.B) {
	dir := os.Getenv("NBSCOUT_BENCH_HOME")
	if dir == "" {
		b.Skip("NBSCOUT_BENCH_HOME is unset; set it to an nbscout home directory")
	}
	h, err := service.Open(dir)
	if err != nil {
		b.Fatal(err)
	}
	d := newHomeDriver(b, h, Options{})
	d.pressKeys("ctrl+o")
	for _, screen := range [...][2]string{{"families", "F"}, {"largest-family", "enter"}, {"who-has", "w"}} {
		d.pressKeys(screen[1])
		b.Run(screen[0], func(b *testing.B) {
			for b.Loop() {
				d.pressKeys("esc")
				if screen[1] == "F" {
					d.pressKeys("ctrl+o")
				}
				d.pressKeys(screen[1])
			}
		})
	}
}
