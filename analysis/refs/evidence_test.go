package refs

import "testing"

func TestClassifyMatchReturnsEvidenceLevel(t *testing.T) {
	for _, test := range []struct {
		rate            func(name, requested string) Evidence
		name, requested string
		expected        Evidence
	}{
		{ClassifyTableMatch, "orders", "sales.orders", NameEvidence},
		{ClassifyTableMatch, "t", "sales.t", NameEvidence},
		{ClassifyTableMatch, "ord${x}", "sales.orders", NameEvidence},
		{ClassifyTableMatch, "${x}s", "orders", NoEvidence},
		{ClassifyTableMatch, "sales.${t}", "sales.orders", ParentEvidence},
		{ClassifyTableMatch, "sales.${t}", "orders", NoEvidence},
		{ClassifyTableMatch, "${db}.${t}", "sales.orders", NoEvidence},
		{ClassifyTableMatch, "crm.${t}", "sales.orders", Incompatible},
		{ClassifyPathMatch, "/mnt/raw/orders.${format}", "orders.parquet", NameEvidence},
		{ClassifyPathMatch, "/mnt/raw/orders_${day}.csv", "orders_2024.csv", NameEvidence},
		{ClassifyPathMatch, "/mnt/raw/${t}.parquet", "orders.parquet", NoEvidence},
		{ClassifyPathMatch, "/mnt/raw/${t}.csv", "orders.parquet", Incompatible},
		{ClassifyPathMatch, "${base}/orders", "/mnt/raw/orders", NameEvidence},
		{ClassifyPathMatch, "${base}/raw/orders", "/mnt/raw", ParentEvidence},
		{ClassifyPathMatch, "${base}/customers", "/mnt/raw/orders", NoEvidence},
		{ClassifyPathMatch, "/mnt/raw/${t}", "/mnt/raw/orders", ParentEvidence},
		{ClassifyPathMatch, "/mnt/${t}", "/mnt/raw/orders", NoEvidence},
		{ClassifyPathMatch, "/mnt/gold/${t}", "/mnt/raw/orders", Incompatible},
	} {
		actual := test.rate(test.name, test.requested)
		if actual != test.expected {
			t.Errorf("Evidence(name=%q, requested=%q) = %d, expected %d", test.name, test.requested, actual, test.expected)
		}
	}
}
