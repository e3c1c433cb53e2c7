package store

import (
	"errors"
	"strings"
	"testing"

	"nbscout/store/internal/column"
	"nbscout/store/internal/segment"
)

func readOutOfRange(values []int) int { return values[1] }

func TestReadReturnsPanicAsInternalError(t *testing.T) {
	t.Parallel()
	s, _ := buildTestIndex(t, newTestNotebook("p:/a", "x"))
	var missing *segment.Segment
	for _, testCase := range []struct {
		read          func() error
		cause, origin string
	}{
		{func() error { readOutOfRange(nil); return nil }, "out of range", "readOutOfRange (errors_test.go:12)"},
		{func() error { return errors.New(missing.Path) }, "nil pointer", "errors_test.go"},
		{func() error { panic("injected panic") }, "injected panic", "errors_test.go"},
		{func() error { column.TryRead(func() { readOutOfRange(nil) }); return nil }, "range", "readOutOfRange"},
	} {
		err := s.runWithPanicRecovery(testCase.read)
		internal, ok := errors.AsType[*InternalError](err)
		if !ok || !strings.Contains(internal.Cause, testCase.cause) ||
			!strings.Contains(internal.Origin, testCase.origin) {
			t.Errorf("runGuarded() = %v, expected an InternalError with cause %q and origin %q", err, testCase.cause,
				testCase.origin)
		}
	}
}

func TestCorruptionPropagatesThroughAnalysis(t *testing.T) {
	t.Parallel()
	expected := &column.CorruptionError{File: "1.segment", Problem: "checksum mismatch"}
	err := column.RecoverCorruption(func(uintptr) string { return "" }, func() error {
		RecoverAnalysis(func() { panic(expected) })
		return nil
	})
	if !errors.Is(err, expected) {
		t.Errorf("error after a panic in RecoverAnalysis = %v, expected %v", err, expected)
	}
}
