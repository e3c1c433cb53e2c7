package demo

import (
	"testing"
	"time"

	"nbscout/service"
	"nbscout/service/sources"
	"nbscout/store/query"
)

func TestEverySuggestedQueryHasHits(t *testing.T) {
	h, err := InstallDemo(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	snap, err := h.OpenSnapshot()
	if err != nil {
		t.Fatal(err)
	}
	defer snap.Close()
	for _, suggestion := range Queries {
		q, err := query.Parse(suggestion.Query, time.Now())
		if err != nil {
			t.Fatal(err)
		}
		result, err := snap.Search().FindAllHits(t.Context(), q)
		if err != nil || result.Cells == 0 {
			t.Errorf("FindAll(%q) returned no hits, error = %v; want at least 1 hit and nil", suggestion.Query, err)
		}
	}
}

func TestInstallRefusesHomeWithOtherSources(t *testing.T) {
	h, err := service.Open(t.TempDir())
	if err == nil {
		_, err = h.SourceManager().AddSource(t.Context(), sources.AddRequest{Spec: t.TempDir()})
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, err := InstallDemo(t.Context(), h.Directory()); err == nil {
		t.Error("InstallDemo in a home with other sources returned nil, want an error")
	}
}
