package service

import (
	"strings"
	"testing"

	"nbscout/service/sources"
)

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error = %v, want an error containing %q", err, want)
	}
}

func newService(t *testing.T) *Service {
	svc, err := Open(t.TempDir())
	requireNoError(t, err)
	return svc
}

func mustAdd(t *testing.T, svc *Service, request sources.AddRequest) {
	t.Helper()
	reports, err := svc.sources.AddSource(t.Context(), request)
	requireNoError(t, err)
	requireNoError(t, reports[0].Err)
}
