package format

import (
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func TestOnlyLibraryPanicsAreReportedAsCorruption(t *testing.T) {
	for expected, call := range map[string]func() error{
		"corrupt Parquet": func() error { parquet.SchemaOf(1); return nil },
		"internal error in nbscout/notebook/format": func() error { panic("bad state") },
	} {
		if err := callWithRecovery(call); err == nil || !strings.HasPrefix(err.Error(), expected) {
			t.Errorf("callWithRecovery error = %v, want prefix %q", err, expected)
		}
	}
}
