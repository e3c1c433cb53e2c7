package tui

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"nbscout/service"
	"nbscout/tui/render"
)

// expectUses fails the test unless the rows after title are exactly the rows of uses, with uses.Possible under its own
// heading, and the frame shows uses.Coverage.
func (d *driver) expectUses(title string, uses service.UsesResult) {
	d.t.Helper()
	d.expectText(title)
	_, text, _ := strings.Cut(d.renderText(), title)
	certainText, possibleText, _ := strings.Cut(text, fmt.Sprint("Possible ", len(uses.Possible)))
	rowPattern := regexp.MustCompile(`  (prod:/\S+) +(?:\S+ ){0,2} ?(cell \d+)`)
	for sectionText, sectionUses := range map[string][]service.Use{
		certainText: uses.Certain, possibleText: uses.Possible,
	} {
		var got, want []string
		for _, match := range rowPattern.FindAllStringSubmatch(sectionText, -1) {
			got = append(got, match[1]+" "+match[2])
		}
		for _, use := range sectionUses {
			want = append(want, fmt.Sprint(use.Notebook.String(), " cell ", use.Cell))
			d.expectText(use.Name)
		}
		if !slices.Equal(got, want) {
			d.t.Errorf("screen rows = %q, want %q:\n%s", got, want, d.renderText())
		}
	}
	for _, item := range render.DescribeCoverage(uses.Coverage, service.QuoteShellWord) {
		d.expectText(item.Summary)
	}
}

func TestEveryRouteToUsersShowsTheServiceAnswer(t *testing.T) {
	for _, size := range [][2]int{{80, 24}, {160, 45}} {
		d := newDriver(t,
			newNotebook("prod:/exact", "spark.table('sales.orders') # start"),
			newNotebook("prod:/qualified", "spark.table('hive_metastore.sales.orders')"),
			newNotebook("prod:/unqualified", "df.write.saveAsTable('orders')"),
			newNotebook("prod:/text", "print('orders')"),
		)
		d.resize(size[0], size[1])
		uses, err := d.app.loader.snapshot().References().FindUses(t.Context(), service.UsesRequest{Name: "sales.orders"})
		if err != nil {
			t.Fatal(err)
		}
		if len(uses.Certain) != 2 || len(uses.Possible) != 1 || uses.Coverage.TextMatches != 1 {
			t.Fatalf("FindUses = %+v, want 2 certain uses, 1 possible use and 1 text match", uses)
		}

		d.typeText("start")
		d.pressKeys("ctrl+l", "u")
		d.expectUses("Users  sales.orders", uses)
		d.pressKeys("N")
		d.expectText("1 more notebook with the name in the text  (nbscout search -l word:orders)")
		d.pressKeys("ctrl+t", "end", "down", "down")
		d.expectUses("─ sales.orders", uses)
		d.pressKeys("enter")
		d.expectUses("Users  sales.orders", uses)
	}
}

func TestUsersOfMaskedPathAreListedAndMasked(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	key := fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64())
	d := newDriver(t,
		newNotebook("prod:/config", "api_key = '"+key+"'"),
		newNotebook("prod:/load", "%run ./config", "spark.read.json(f'/mnt/{api_key}/raw')"),
	)
	for _, keyName := range []string{"ctrl+t", "enter"} {
		d.pressKeys(keyName)
		d.expectText("********/raw", "Cells that read it 1", "prod:/load")
		d.expectNoText(key)
	}
}
