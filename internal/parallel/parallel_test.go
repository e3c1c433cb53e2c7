package parallel

import (
	"context"
	"errors"
	"iter"
	"slices"
	"testing"
)

func TestForVisitsEachIndexOnce(t *testing.T) {
	for _, count := range []int{0, 1, 1000} {
		visits := make([]int, count)
		err := For(t.Context(), count, func(index int) error {
			visits[index]++
			return nil
		})
		if err != nil || !slices.Equal(visits, slices.Repeat([]int{1}, count)) {
			t.Errorf("For(count=%d): visits = %v, error = %v; expected 1 visit per index and nil", count, visits, err)
		}
	}
}

func TestForReturnsError(t *testing.T) {
	want := errors.New("injected callback error")
	if got := For(t.Context(), 1000, func(int) error { return want }); !errors.Is(got, want) {
		t.Errorf("For returned error %v, expected %v", got, want)
	}
}

func TestRunWorkersStopsWhenContextIsDone(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	visitCount := 0
	err := RunWorkers(ctx, 1000, 1, func(indexes iter.Seq[int]) error {
		for range indexes {
			visitCount++
			cancel()
		}
		return nil
	})
	if !errors.Is(err, context.Canceled) || visitCount != 1 {
		t.Errorf("RunWorkers: visitCount = %d, error = %v; expected 1 and context.Canceled", visitCount, err)
	}
}
