package xref

import (
	"testing"

	"nbscout/store/internal/storetest"
)

func TestAssetNameDoesNotDependOnNotebookOrder(t *testing.T) {
	t.Parallel()
	for _, names := range [][2]string{{"Orders", "orders"}, {"orders", "Orders"}} {
		snap, _ := buildIndex(t,
			newDatabricksNotebook("s:/a", "spark.table('"+names[0]+"')"),
			newDatabricksNotebook("s:/b", "spark.table('"+names[1]+"')"))
		assets, err := NewReader(snap).ListAssets(t.Context(), UsesOptions{})
		storetest.Must(t, err)
		if len(assets) != 1 || assets[0].Name != "Orders" {
			t.Errorf("ListAssets for names %q = %+v, want one asset named Orders", names, assets)
		}
	}
}
