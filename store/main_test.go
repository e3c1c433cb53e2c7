package store_test

import (
	"testing"

	"nbscout/store"
	"nbscout/store/clones"
	"nbscout/store/xref"
)

func TestMain(m *testing.M) {
	store.FixtureIndexes = []store.DerivedIndex{clones.Index{}, xref.Index{}}
	m.Run()
}
