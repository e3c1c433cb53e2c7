package crawl

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

var errTimeout = errors.New("timeout")

func TestFailedListingLeavesSubtreeUnchanged(t *testing.T) {
	r := newSyncFixture(t)
	r.putFile("/a/deep/x", "", "x")
	r.putFile("/a/deleted", "", "deleted")
	r.putFile("/ab/y", "", "y")
	r.putFile("/z", "", "z")
	r.runSync(Options{})
	r.removePath("/a/deleted")
	r.runSync(Options{})
	r.removePath("/ab")

	r.errs["/a"] = errTimeout
	r.expectSyncSummary("1 listed = 0 indexed + 1 unchanged + 0 excluded + 0 skipped; 1 gone, " +
		"1 folder could not be listed INCOMPLETE")
	r.errs["/a"] = ErrDenied
	r.expectSyncSummary("1 listed = 0 indexed + 1 unchanged + 0 excluded + 0 skipped; " +
		"1 folder could not be listed INCOMPLETE")
	r.expectSyncSummary("1 listed = 0 indexed + 1 unchanged + 0 excluded + 0 skipped; 1 folder could not be listed")
	r.runSync(Options{Prune: true})
	r.expectIndex("/a/deep/x=x", "/z=z", "gone:/a/deleted=deleted")
}

func TestRootFailureIsAlwaysIncomplete(t *testing.T) {
	for _, failing := range []string{"/", "connect"} {
		r := newSyncFixture(t)
		r.putFile("/a", "", "a")
		r.runSync(Options{})
		synced := r.readState().Synced
		r.errs[failing] = ErrNotFound
		for range 2 {
			r.expectSyncSummary("0 listed = 0 indexed + 0 unchanged + 0 excluded + 0 skipped; " +
				"1 folder could not be listed INCOMPLETE")
		}
		r.runSync(Options{Prune: true})
		r.expectIndex("/a=a")
		if !r.readState().Synced.Equal(synced) {
			t.Errorf("failure at %q: SourceState.Synced = %v, want %v", failing, r.readState().Synced, synced)
		}
	}
}

func TestBulkDisappearanceStaysVisibleUntilPrune(t *testing.T) {
	for _, tc := range []struct {
		stay, vanish int
		held         bool
	}{{0, 1, true}, {1, 20, false}, {1, 21, true}, {21, 21, false}, {21, 22, true}} {
		r := newSyncFixture(t)
		r.addFiles("/stay", tc.stay)
		r.addFiles("/vanish", tc.vanish)
		r.runSync(Options{})
		r.removePath("/vanish")
		r.runSync(Options{})
		report := r.runSync(Options{})
		_, gone := r.readIndex()
		named := strings.Contains(strings.Join(report.Warnings, ""), "sync --prune s")
		if report.Incomplete != tc.held || named != tc.held || (len(gone) == 0) != tc.held {
			t.Errorf("case %+v: Incomplete = %v, Warnings = %q, gone count = %d; "+
				"want Incomplete, a --prune hint and no gone notebooks each to be %v",
				tc, report.Incomplete, report.Warnings, len(gone), tc.held)
		}
		report = r.runSync(Options{Prune: true})
		if visible, gone := r.readIndex(); report.Incomplete || len(visible) != tc.stay || len(gone) != 0 {
			t.Errorf("case %+v after Prune: Incomplete = %v, visible count = %d, gone count = %d; want false, %d and 0",
				tc, report.Incomplete, len(visible), len(gone), tc.stay)
		}
	}
}

func TestBulkMoveIsNotBulkDisappearance(t *testing.T) {
	r := newSyncFixture(t)
	r.addFiles("/old", 30)
	r.runSync(Options{})
	for i := range r.files {
		r.files[i].path = strings.Replace(r.files[i].path, "old", "new", 1)
	}
	r.expectSyncSummary("30 listed = 30 indexed (30 moved) + 0 unchanged + 0 excluded + 0 skipped")
}

func TestKnownPermanentSkipsKeepSyncComplete(t *testing.T) {
	for _, tc := range []struct {
		err              error
		known, refetched bool
	}{
		{errTimeout, false, true}, {ErrDenied, true, true}, {ErrNotFound, true, true},
		{ErrTooLarge, true, false}, {ErrMalformed, true, false},
	} {
		r := newSyncFixture(t)
		r.putFile("/a", "", "good")
		r.runSync(Options{})
		r.putFile("/a", "", "bad")
		r.errs["/a"] = tc.err
		r.expectSyncSummary("1 listed = 0 indexed + 0 unchanged + 0 excluded + 1 skipped INCOMPLETE")
		report := r.runSync(Options{})
		if report.Incomplete == tc.known || report.Skips[0].Known != tc.known || (len(r.fetched) > 0) != tc.refetched {
			t.Errorf("fetch error %q: second report = %+v, fetched = %q; want Known = %v, Incomplete = %v, refetched = %v",
				tc.err, report, r.fetched, tc.known, !tc.known, tc.refetched)
		}
		skipped := r.readState().Skipped
		if !r.runSync(Options{Strict: true}).Incomplete || len(skipped) != 1 || skipped[0].Reason != tc.err.Error() {
			t.Errorf("fetch error %q: Skipped = %+v, want 1 skip with Reason %[1]q, and Incomplete with Strict",
				tc.err, skipped)
		}
		r.expectIndex("/a=good")
		clear(r.errs)
		r.putFile("/a", "", "fixed")
		r.expectSyncSummary("1 listed = 1 indexed (1 changed) + 0 unchanged + 0 excluded + 0 skipped")
		if state := r.readState(); len(state.Skipped)+len(state.Items) != 0 {
			t.Errorf("after error %q is resolved: Skipped = %+v, Items = %+v; want both empty", tc.err, state.Skipped,
				state.Items)
		}
	}
}

func TestExpiredSignInIsNotRecordedAsDenial(t *testing.T) {
	r := newSyncFixture(t)
	r.addFiles("/x", 5)
	r.onFetch = func(path string) { r.errs[path], r.errs["connect"] = ErrDenied, ErrSignIn }
	if report := r.runSync(Options{}); !errors.Is(report.Err, ErrSignIn) || len(r.readState().Skipped) != 0 {
		t.Errorf("report.Err = %v, Skipped = %+v; want ErrSignIn and no skips", report.Err, r.readState().Skipped)
	}
}

func TestOutageSkipsRemainingRequests(t *testing.T) {
	r := newSyncFixture(t)
	r.target.Parallel = 1
	r.addFiles("/x", 100)
	r.onFetch = func(path string) { r.errs[path], r.errs["connect"] = errTimeout, errTimeout }
	r.expectSyncSummary("100 listed = 0 indexed + 0 unchanged + 0 excluded + 100 skipped INCOMPLETE")
	if len(r.fetched) != maxConsecutiveFailures {
		t.Errorf("fetch count during an outage = %d, want %d", len(r.fetched), maxConsecutiveFailures)
	}
}

func TestPanicSkipsOnlyItsItem(t *testing.T) {
	r := newSyncFixture(t)
	r.putFile("/a", "", "a")
	r.files = append(r.files, file{path: "/odd", content: func() Content { panic("index out of range") }})
	report := r.expectSyncSummary("2 listed = 1 indexed + 0 unchanged + 0 excluded + 1 skipped INCOMPLETE")
	if got := fmt.Sprint(report.Skips); !strings.Contains(got, "index out of range") {
		t.Errorf("report.Skips = %s, want substring %q", got, "index out of range")
	}
}

func TestListingStopsAtMaxDepth(t *testing.T) {
	r := newSyncFixture(t)
	r.putFile(strings.Repeat("/d", 2*maxDepth), "", "deep")
	r.expectSyncSummary("0 listed = 0 indexed + 0 unchanged + 0 excluded + 0 skipped; " +
		"1 folder could not be listed INCOMPLETE")
}
