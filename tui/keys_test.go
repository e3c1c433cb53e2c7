package tui

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"

	"nbscout/service/demo"
	"nbscout/tui/render"
	"nbscout/tui/widget"
)

var updateManual = flag.Bool("update", false, "rewrite the key tables in docs/tui.md")

// generateKeyReference formats every key table as Markdown. The motion keys are listed once, not per screen.
func generateKeyReference() string {
	var b strings.Builder
	motion := append(widget.NewMotionBindings(nil), widget.NewPaneBindings(nil)...)
	writeTable := func(heading string, keys []widget.Binding) {
		section := buildKeySection(heading, keys, widget.Binding.ListKeys)
		if len(section.entries) > 0 {
			fmt.Fprintf(&b, "\n### %s\n\n| Key | Does |\n|---|---|\n", heading)
		}
		for _, entry := range section.entries {
			row := "`" + strings.ReplaceAll(entry[0], ", ", "` `") + "`\x00" + entry[1]
			fmt.Fprintf(&b, "| %s |\n", strings.NewReplacer("|", `\|`, "\x00", " | ").Replace(row))
		}
	}
	var actionKeys []widget.Binding
	for _, act := range new(app).listActions() {
		actionKeys = append(actionKeys, widget.Binding{Keys: act.keys, Help: act.help})
	}
	writeTable("Everywhere", new(app).listGlobalBindings())
	writeTable("Actions", actionKeys)
	writeTable("Moving", motion)
	writeTable("Editing", new(widget.Input).ListBindings())
	rankScreen := func(s screen) int {
		return -slices.Index([]string{"Filters", "Notebook", "Search"}, s.name())
	}
	for _, s := range slices.SortedFunc(slices.Values(listScreens()), func(x, y screen) int {
		return cmp.Or(rankScreen(x)-rankScreen(y), cmp.Compare(x.name(), y.name()))
	}) {
		writeTable(s.name(), slices.DeleteFunc(s.listBindings(), func(b widget.Binding) bool {
			return slices.ContainsFunc(motion, func(m widget.Binding) bool {
				return m.Keys == b.Keys && m.Help == b.Help
			})
		}))
	}
	return b.String()
}

func TestManual(t *testing.T) {
	const page, marker = "../docs/tui.md", "<!-- The rest is written by: go test ./tui -run TestManual -update -->\n"
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(text), marker)
	want := prose + marker + generateKeyReference()
	if *updateManual {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(text) != want {
		t.Error("the key tables in docs/tui.md differ from the bindings; run: go test ./tui -run TestManual -update")
	}
}

func TestSharedKeysHaveNoConflicts(t *testing.T) {
	shared := slices.Concat(widget.NewMotionBindings(nil), widget.NewPaneBindings(nil), new(app).listGlobalBindings())
	for _, act := range new(app).listActions() {
		shared = append(shared, widget.Binding{Keys: act.keys, Help: act.help})
	}
	helpByKey := map[string]string{}
	for _, b := range shared {
		for _, key := range b.ListKeys() {
			if helpByKey[key] != "" || slices.Contains([]string{"ctrl+b", "ctrl+h", "ctrl+i", "ctrl+m"}, key) {
				conflict := cmp.Or(helpByKey[key], "reserved by the terminal")
				t.Errorf("key %s is bound to %q and conflicts with %q, want no conflict", key, b.Help, conflict)
			}
			helpByKey[key] = b.Help
		}
	}
}

// TestRandomKeysKeepFrameWithinWindow sends a seeded random sequence of keys and resizes, to an app on the demo index.
func TestRandomKeysKeepFrameWithinWindow(t *testing.T) {
	for _, name := range []string{"VISUAL", "EDITOR", "DISPLAY", "WAYLAND_DISPLAY"} {
		t.Setenv(name, "")
	}
	t.Setenv("SSH_TTY", "no browser")
	svc, err := demo.InstallDemo(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	d := newHomeDriver(t, svc, Options{Suggestions: demo.Queries})
	random := rand.New(rand.NewPCG(1, 1))
	sizes := []int{0, 1, 2, 3, 5, 12, 20, 24, 45, 80, 80, 100, 160}
	for step := range 1500 {
		switch random.IntN(40) {
		case 0, 1, 2:
			d.resize(sizes[random.IntN(len(sizes))], sizes[random.IntN(len(sizes)-4)])
		case 3:
			d.runOnLoop(func() {
				d.app.status.prompt = nil
				d.app.base.nav.returnToSearch([]string{"", "orders", "e", "zzz", "%run", "lang:md"}[random.IntN(6)])
			})
		default:
			name := d.pickRandomKey(random)
			d.sendMessage(parseKey(name))
			if random.IntN(4) > 0 { // otherwise the next key arrives before the workers finish
				d.runOnLoop(func() {})
			}
		}
		width, height := d.app.stack.width, d.app.stack.height
		if len(d.app.frame) != height || slices.ContainsFunc(d.app.frame, func(row render.Line) bool {
			return row.Width() > width || strings.ContainsFunc(row.PlainText(), unicode.IsControl)
		}) {
			t.Fatalf("step %d: screen %q has %d rows, want %d rows of width <= %d without control characters:\n%s",
				step, d.app.stack.top().name(), len(d.app.frame), height, width, d.renderText())
		}
	}
}

// pickRandomKey returns a bound key. The top screen's bindings have twice the weight of the others.
func (d *driver) pickRandomKey(random *rand.Rand) string {
	own := d.app.stack.top().listBindings()
	global := []widget.Binding{{Keys: "esc"}, {Keys: "enter"}, {Keys: "ctrl+o f1 backspace"}}
	table := slices.Concat(own, own, d.app.keys.actions.listBindings(), global)
	for {
		names := table[random.IntN(len(table))].ListKeys()
		if len(names) > 0 {
			return names[random.IntN(len(names))]
		}
	}
}
