package crawl

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// signInCheckTTL is how long the result of a sign-in check is cached. Identity endpoints have a low rate limit.
	signInCheckTTL = 2 * time.Second
	// After maxConsecutiveFailures transient failures, the connection is checked. If that fails too, the remaining
	// requests fail immediately instead of each exhausting its retries.
	maxConsecutiveFailures = 12
)

// A requester makes the calls to one source. It distinguishes a denied item from an expired sign-in, and a failing
// item from an outage. It is safe for concurrent use.
type requester struct {
	ctx      context.Context
	stop     context.CancelCauseFunc // stops the sync of the source
	source   Source
	identity string        // the expected identity, from Target.Identity
	indexed  *indexedState // the initial index state; only its skips are read, and they are immutable

	denied       atomic.Bool  // at least one request failed with ErrDenied
	failureCount atomic.Int32 // consecutive transient failures
	outage       atomic.Pointer[error]

	mu        sync.Mutex
	checkedAt time.Time // the time at which checkSignIn last called connectSource
	checkErr  error
}

// isPermanent reports whether a retry would return the same error.
func isPermanent(err error) bool {
	return errors.Is(err, ErrDenied) || errors.Is(err, ErrNotFound) || isContentError(err)
}

// isContentError reports whether err persists until the item itself changes.
func isContentError(err error) bool {
	return errors.Is(err, ErrTooLarge) || errors.Is(err, ErrMalformed)
}

// connectSource signs in and verifies the source's identity. It stops the sync on ErrSignIn or an identity mismatch.
func (r *requester) connectSource() error {
	identity, err := r.source.Connect(r.ctx)
	if err == nil && r.identity != "" && identity != r.identity {
		err = fmt.Errorf("%w (was %s, is now %s)", ErrIdentityChanged, r.identity, identity)
	}
	if errors.Is(err, ErrSignIn) || errors.Is(err, ErrIdentityChanged) {
		r.stop(err)
	}
	return err
}

// checkSignIn calls connectSource, unless the last result is newer than maxAge.
// Its error wraps no sentinel, so it is always classified as transient.
func (r *requester) checkSignIn(maxAge time.Duration) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.checkedAt) >= maxAge {
		r.checkErr = nil
		if err := r.connectSource(); err != nil {
			r.checkErr = errors.New("reconnect to the source: " + err.Error())
		}
		r.checkedAt = time.Now()
	}
	return r.checkErr
}

// confirmDenials checks the sign-in again before any denial is recorded as permanent.
func (r *requester) confirmDenials() error {
	if r.ctx.Err() == nil && r.denied.Load() {
		return r.checkSignIn(0)
	}
	return nil
}

// callWithRecover converts a panic in call, such as a parser's on malformed input, to an error.
func callWithRecover(call func() error) (err error) {
	defer func() {
		cause := recover()
		if cause != nil {
			err = fmt.Errorf("%w: recovered from a panic while reading the item: %v", ErrMalformed, cause)
		}
	}()
	return call()
}

// sendRequest makes one call to the source, and updates the denial and outage state from its error.
func (r *requester) sendRequest[T any](call func() (T, error)) (value T, err error) {
	outage := r.outage.Load()
	if outage != nil {
		return value, *outage
	}
	err = callWithRecover(func() (err error) {
		value, err = call()
		return err
	})
	switch {
	case errors.Is(err, ErrSignIn):
		r.stop(err)
	case errors.Is(err, ErrDenied):
		r.denied.Store(true)
	case err == nil || isPermanent(err):
		r.failureCount.Store(0)
	case r.ctx.Err() == nil && r.failureCount.Add(1)%maxConsecutiveFailures == 0:
		if err := r.checkSignIn(signInCheckTTL); err != nil {
			r.outage.Store(&err)
		}
	}
	return value, err
}

// retryAfterReauth wraps sendRequest for the entry at path. An invalid token and a private notebook both cause
// ErrDenied, so a new denial is accepted only if it recurs after a successful sign-in.
func (r *requester) retryAfterReauth[T any](path string, call func() (T, error)) (T, error) {
	value, err := r.sendRequest(call)
	if !errors.Is(err, ErrDenied) || r.indexed.hasPermanentSkip(path) {
		return value, err
	}
	if err := r.checkSignIn(signInCheckTTL); err != nil {
		return value, err
	}
	return r.sendRequest(call)
}
