package sources

import (
	"testing"

	"nbscout/home"
)

func checkNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newManager(t *testing.T) *Manager {
	h, err := home.Open(t.TempDir())
	checkNoError(t, err)
	return NewManager(h)
}
