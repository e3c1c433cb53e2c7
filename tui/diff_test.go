package tui

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"nbscout/notebook"
	"nbscout/store"
)

// newJobNotebook returns a notebook with enough shared code for its variants to form one family.
func newJobNotebook(address, mode string, extraCells ...string) *notebook.Notebook {
	return newNotebook(address, append([]string{
		"%md # Nightly orders",
		"orders = spark.read.table('raw.orders').filter('amount > 0').dropDuplicates(['order_id', 'updated_at'])",
		"totals = orders.groupBy('region', 'store', 'day')" +
			".agg(sum('amount').alias('total'), count('*').alias('orders'))",
		"totals.write.mode('" + mode + "').saveAsTable('sales.daily')",
	}, extraCells...)...)
}

// markNotebook searches for the notebook at address and marks it.
func (d *driver) markNotebook(address string) {
	d.t.Helper()
	source, path, _ := strings.Cut(address, ":")
	d.runOnLoop(func() { d.app.base.nav.returnToSearch("source:" + source + " path:" + path) })
	d.pressKeys("tab")
}

func (d *driver) expectCursorOn(text string) {
	d.t.Helper()
	for row := range strings.Lines(d.renderText()) {
		if strings.HasPrefix(row, "▌") && strings.Contains(row, text) {
			return
		}
	}
	d.t.Fatalf("frame has no matching cursor row, want one that contains %q:\n%s", text, d.renderText())
}

func newDiffDriver(t *testing.T, left, right *notebook.Notebook, others ...*notebook.Notebook) *driver {
	d := newDriver(t, append(others, left, right)...)
	d.markNotebook(left.Address().String())
	d.markNotebook(right.Address().String())
	d.pressKeys("ctrl+d")
	return d
}

func TestDiffScreenComparesTwoMarkedNotebooks(t *testing.T) {
	d := newDiffDriver(t, newJobNotebook("prod:/job", "append"),
		newJobNotebook("dev:/job", "overwrite", "display(totals)"))
	d.expectText("1 changed, 1 added, 3 same", "prod:/job", "dev:/job", "3 unchanged cells", "change 1/2")
	d.expectNoText("raw.orders", "│")
	d.expectCursorOn("- totals.write.mode('append')")
	d.pressKeys("n")
	d.expectCursorOn("cell 5 python · added")
	d.pressKeys("n")
	d.expectText("Wrapped around")
	d.resize(160, 45)
	d.expectCursorOn("│ 1 + totals.write.mode('overwrite')")
	d.pressKeys("g", "enter")
	d.expectText("raw.orders")
	d.pressKeys("z")
	d.expectNoText("raw.orders")
	d.pressKeys("S")
	d.expectText("1 removed", "- totals.write.mode('overwrite')")
	d.pressKeys("G", "o")
	d.expectText("dev:/job", "display(totals)", "raw.orders")
}

func TestDiffScreenKeepsAnchorCellAcrossPairs(t *testing.T) {
	other := newJobNotebook("c:/job", "ignore")
	other.Cells[0].Text += " for the west"
	d := newDiffDriver(t, newJobNotebook("a:/job", "append"), newJobNotebook("b:/job", "overwrite"), other)
	d.pressKeys("down", "]")
	d.expectText("c:/job", "copy 2/2", "for the west", "change 2/2")
	d.expectCursorOn("mode('append')")
	d.pressKeys("[", "w")
	d.expectText("1 copy has the change")
}

func TestDiffScreenDefaultsToNearestRelative(t *testing.T) {
	d := newDriver(t, newJobNotebook("a:/job", "append"), newJobNotebook("b:/job", "overwrite"),
		newNotebook("a:/alone", "print('lonely')"))
	d.typeText("overwrite")
	d.sendMessage(parseKey("ctrl+d"))
	d.pressKeys("Z") // this key is queued until the diff has loaded
	d.expectText("- b:/job", "+ a:/job", "raw.orders")
	d.runOnLoop(func() { d.app.base.nav.returnToSearch("lonely") })
	d.pressKeys("ctrl+d")
	d.expectText("no copy to compare it with")
}

func TestDiffScreenAppliesIgnoreOptions(t *testing.T) {
	d := newDiffDriver(t, newNotebook("a:/job", "%md old", "x=1", "# built 1\ny"),
		newNotebook("b:/job", "%md new", "x = 1", "# built 2\ny"))
	d.pressKeys("i", "m")
	d.expectText("ignoring Markdown", "2 changed")
	d.pressKeys("i", "w", "i", "/")
	d.typeText("^# built")
	d.pressKeys("enter")
	d.expectText("no differences", "/^# built/")
}

func TestDiffScreenReloadsAfterSync(t *testing.T) {
	d := newDiffDriver(t, newJobNotebook("prod:/job", "append"), newJobNotebook("dev:/job", "overwrite"))
	d.pressKeys("g", "enter")
	d.commitNotebooks(newNotebook("dev:/unrelated", "x"))
	d.expectText("raw.orders")
	d.commitNotebooks(newJobNotebook("dev:/job", "append"))
	d.expectText("no differences")
}

func newFolderDiffDriver(t *testing.T) *driver {
	var all []*notebook.Notebook
	for i := range 3 {
		for _, env := range []string{"prod", "dev"} {
			all = append(all, newNotebook(fmt.Sprintf("%s:/etl/load/t%d", env, i),
				fmt.Sprintf("read('%s.table%d')", env, i)))
		}
	}
	d := newDriver(t, append(all, newNotebook("prod:/etl/lib/util", "pass"), newNotebook("dev:/etl/lib/util", "pass"),
		newNotebook("dev:/etl/new", "fresh()"),
		newJobNotebook("prod:/etl/job", "append"), newJobNotebook("dev:/etl/job v2", "overwrite"))...)
	d.markNotebook("prod:/etl/job")
	d.markNotebook("dev:/etl/new")
	d.pressKeys("ctrl+o", "D")
	d.expectText("prod:/etl  and  dev:/etl", "prod:/  and  dev:/")
	d.pressKeys("enter")
	return d
}

func TestFolderDiffScreenNavigatesPairsAndEdits(t *testing.T) {
	d := newFolderDiffDriver(t)
	d.expectText("4 changed, 1 added, 1 same", "edit 1 in 3 notebooks  prod → dev", "▸ lib/", "▾ load/", "only edit 1",
		"was job")
	d.expectNoText("util")
	d.pressKeys("n")
	d.expectCursorOn("job v2")
	d.pressKeys("enter")
	d.expectText("mode('overwrite')", "pair 1/5")
	d.pressKeys("]")
	d.expectText("read('dev.table0')")
	d.pressKeys("[", "[")
	d.expectText("no such notebook", "+ fresh()")
	d.pressKeys("esc", "down", "right")
	d.expectText("= util")
	d.pressKeys("v")
	d.expectNoText("lib/")
	d.pressKeys("g", "down", "enter")
	d.expectText("read('prod.table0')", "pair 1/3")
}

// commitSourceState replaces the sync state of source, and reloads the snapshot.
func (d *driver) commitSourceState(source string, state *store.SourceState) {
	d.t.Helper()
	err := d.app.loader.service.SourceManager().WithWriter(d.t.Context(), nil, func(w *store.Writer) error {
		w.SetState(source, state)
		return w.FinishSync(d.t.Context())
	})
	if err != nil {
		d.t.Fatal(err)
	}
	d.runOnLoop(d.app.loader.reopenIfStale)
}

func TestFolderDiffScreenCountsUncomparedCodeFiles(t *testing.T) {
	d := newFolderDiffDriver(t)
	d.expectNoText("not compared")
	d.commitSourceState("dev", &store.SourceState{CodeFiles: 2})
	d.expectText("Up to 2 plain code files in dev:/etl not compared")
}

func TestDiffScreenRefusesLossyNotebook(t *testing.T) {
	const releasedReason = "not valid UTF-8: indexed with \uFFFD for the bad bytes"
	d := newDiffDriver(t, newNotebook("a:/job", "K\uFFFDln"), newNotebook("b:/job", "K\uFFFDln"))
	d.expectText("no differences")
	skip := store.Skip{Path: "/job", Reason: releasedReason, Indexed: true}
	d.commitSourceState("a", &store.SourceState{Skipped: []store.Skip{skip}})
	d.expectText("a:/job is not valid UTF-8")
	d.expectNoText("no differences")
}

func TestFolderDiffScreenReportsMissingFolder(t *testing.T) {
	d := newDriver(t, newNotebook("prod:/etl/job", "x"))
	d.pressKeys("ctrl+o", "D")
	d.pressKeys("ctrl+u")
	d.typeText("prod:/etl")
	d.pressKeys("enter", "ctrl+u")
	d.typeText("prod:/nowhere")
	d.pressKeys("enter")
	d.expectText("prod:/nowhere: no such folder")
}

func TestDiffScreenKeepsCursorInViewportUnderRandomInput(t *testing.T) {
	keys := strings.Fields("n N ] [ z Z v S g G down down up left right pgdown pgup enter enter")
	r := rand.New(rand.NewPCG(1, 2))
	d := newFolderDiffDriver(t)
	depth := d.app.stack.depth()
	for range 1500 {
		extraDepth := d.app.stack.depth() - depth
		switch {
		case extraDepth > 1 || extraDepth == 1 && r.IntN(20) == 0:
			d.pressKeys("esc")
		case r.IntN(10) == 0:
			d.resize(r.IntN(170), r.IntN(30))
		default:
			d.pressKeys(keys[r.IntN(len(keys))])
		}
		s, ok := d.app.stack.top().(*diffScreen)
		if ok && len(s.rows) > 0 && (s.cursor < s.pager.Top || s.cursor >= s.pager.Top+s.pager.Height) {
			t.Fatalf("cursor = %d, want a row in the viewport [%d, %d)",
				s.cursor, s.pager.Top, s.pager.Top+s.pager.Height)
		}
	}
}
