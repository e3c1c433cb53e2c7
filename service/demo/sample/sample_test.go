package sample

import (
	"strings"
	"testing"
	"time"

	"nbscout/simhash"
)

func TestNotebooksHaveLanguageCellsAndDate(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	all, err := parseAllNotebooks(now)
	if err != nil || len(all) < 55 {
		t.Fatalf("parseAllNotebooks returned %d notebooks and error %v, want at least 55 and nil", len(all), err)
	}
	for address, nb := range all {
		if nb.Lang == "" || len(nb.Cells) == 0 || !nb.Modified.Before(now) {
			t.Errorf("%s: Lang = %q, len(Cells) = %d, Modified = %v; want a language, at least 1 cell and a time before %v",
				address, nb.Lang, len(nb.Cells), nb.Modified, now)
		}
		for i, c := range nb.Cells {
			if strings.Contains(c.Text, "{{") {
				t.Errorf(`%s cell %d: Text = %q, want no "{{" placeholder`, address, i+1, c.Text)
			}
		}
	}
}

func TestCopiesAreClones(t *testing.T) {
	all, err := parseAllNotebooks(time.Now())
	if err != nil {
		t.Fatal(err)
	}
	for original, size := range map[string]int{
		"prod:/Shared/etl/orders_daily": 7, "prod:/Shared/reports/weekly_revenue": 4, "prod:/Shared/ingest/ingest_orders": 4,
		"prod:/Shared/web/sessionize": 4, "prod:/Shared/ml/train_churn": 3, "prod:/Shared/experiments/ab_test_template": 3,
	} {
		centre, near := simhash.ComputeShingles(all[original], simhash.Defaults.NGram), 0
		for address, nb := range all {
			distance := simhash.ComputeDistance(centre, simhash.ComputeShingles(nb, simhash.Defaults.NGram))
			if distance <= simhash.Defaults.Distance {
				near++
			} else if distance < 0.6 {
				t.Logf("distance from %s to %s = %.2f, above the clone threshold", original, address, distance)
			}
		}
		if near != size {
			t.Errorf("family size of %s = %d, want %d", original, near, size)
		}
	}
}
