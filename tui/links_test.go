package tui

import (
	"testing"

	"nbscout/notebook"
	"nbscout/store"
)

// newLinkedDriver opens the app on three notebooks that share a %run and a table.
func newLinkedDriver(t *testing.T) *driver {
	return newDriver(t,
		newNotebook("prod:/lib/common", "db = 'sales'\ndef save(df, name):\n  df.write.saveAsTable(f'{db}.{name}')"),
		newNotebook("prod:/etl/load", "%run ../lib/common", "dbutils.widgets.text('day', 'monday')",
			"save(spark.read.json('/mnt/raw/orders'), 'orders')", "%run ./lost"),
		newNotebook("prod:/reports/weekly", "%sql\nSELECT * FROM sales.orders JOIN crm.customers"),
	)
}

func TestCatalogueFiltersAssetsAndOpensUsers(t *testing.T) {
	d := newLinkedDriver(t)
	d.pressKeys("ctrl+t")
	d.expectText("crm.customers", "sales.orders", "/mnt/raw/orders", "1 %run not followed")
	d.pressKeys("shift+tab", "shift+tab")
	d.expectText("direct storage", "/mnt/raw/orders")
	d.expectNoText("crm.customers")
	d.pressKeys("shift+tab")
	d.typeText("SALES ord")
	d.expectText("1 of 4", "Cells that write it 1", "cell 3 via save", "prod:/reports/weekly")
	d.commitNotebooks(newNotebook("prod:/reports/daily", "spark.table('sales.orders')"))
	d.expectText("Cells that read it 2")
	d.pressKeys("enter", "enter")
	d.expectText("prod:/etl/load", "┏━ 3 python")
	d.pressKeys("esc", "esc")
	d.typeText("zz")
	d.expectText("No name matches the filter")
}

func TestLinksScreenListsReferencesAndJobs(t *testing.T) {
	d := newLinkedDriver(t)
	steps := []notebook.Step{{Kind: notebook.NotebookByPath, Target: "/etl/load"}}
	job := notebook.Job{Platform: notebook.Databricks, Name: "Nightly", Steps: steps}
	d.commitState(t, &store.SourceState{Jobs: []notebook.Job{job}})
	d.resize(160, 30)
	d.typeText("monday")
	d.pressKeys("ctrl+l")
	d.expectText("Links  prod:/etl/load", "day = monday", "sales.orders", "/mnt/raw/orders")
	d.expectText("prod:/lib/common", "not found", "prod:job/Nightly")
	d.pressKeys("down", "u")
	d.expectText("Users  sales.orders", "prod:/reports/weekly")
	d.pressKeys("esc", "G", "enter")
	d.expectText("A job has no cells")
}

func TestFollowCallOpensCalleeAndEscReturns(t *testing.T) {
	d := newLinkedDriver(t)
	d.typeText("lib/common lang:run")
	d.pressKeys("enter")
	d.expectText("> follow %run")
	d.pressKeys(">")
	d.expectText("prod:/lib/common", "def save")
	d.pressKeys(">")
	d.expectText("No call was found")
	d.pressKeys("esc")
	d.expectText("prod:/etl/load", "┏━ 1 run")
	d.pressKeys("]", ">")
	d.expectText("Follow", "./lost  %run in cell 4, not found")
	d.pressKeys("down", "enter")
	d.expectText("./lost is not in the index")
}
