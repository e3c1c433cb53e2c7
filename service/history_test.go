package service

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAddHistoryDeduplicatesFiltersAndTruncates(t *testing.T) {
	h := newService(t)
	token := "dapi" + strings.Repeat("0f3a9c71", 2) + "5e8b24d6a1c07f93"
	quotedToken := `"t = \"` + token + `\""`
	oversized := strings.Repeat("x", maxHistoryQueryBytes+1)
	for _, query := range []string{"orders", " ", "lang:sql", "orders ", token, quotedToken, oversized} {
		requireNoError(t, h.AddHistory(query))
	}
	got := h.ListHistory()
	if !slices.Equal(got, []string{"lang:sql", "orders"}) {
		t.Errorf(`ListHistory() = %q, want ["lang:sql" "orders"]`, got)
	}
	fullHistory := "[" + strings.Repeat(`"old",`, 500) + `"last"]`
	requireNoError(t, os.WriteFile(filepath.Join(h.home.Dir, "history.json"), []byte(fullHistory), 0o600))
	requireNoError(t, h.AddHistory("new"))
	got = h.ListHistory()
	if len(got) != 500 || got[499] != "new" {
		t.Errorf(`history length = %d, want 500 with "new" as the last entry`, len(got))
	}
}
