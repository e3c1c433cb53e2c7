package httpclient

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v7"
)

const (
	// MaxRetryAfter is the longest Retry-After delay that the client honours. A longer one fails the request.
	MaxRetryAfter = 5 * time.Minute
	// throttledAttemptsFactor multiplies Options.Attempts. HTTP 429 is not a server failure, so it gets more retries.
	throttledAttemptsFactor = 4
	// maxBackoffFactor multiplies Options.Backoff to give the maximum retry delay.
	maxBackoffFactor = 40
)

// MarkErrorRetryable marks an error returned by Do's read callback as transient, so that the request is retried.
func MarkErrorRetryable(err error) error { return retryError{err} }

type retryError struct{ error }

func (e retryError) Unwrap() error { return e.error }

// retryState tracks the failed attempts of one request and decides whether to retry it.
type retryState struct {
	client  *Client
	req     Request
	limiter *limiter
	backoff backoff.ExponentialBackOff

	failures, throttles int
	renewed             bool
	mayHaveExecuted     bool
}

func (c *Client) newRetryState(req Request) *retryState {
	return &retryState{client: c, req: req, limiter: c.getLimiter(req.Endpoint), backoff: backoff.ExponentialBackOff{
		InitialInterval: c.opts.Backoff, MaxInterval: maxBackoffFactor * c.opts.Backoff, Multiplier: 2,
		RandomizationFactor: 0.5,
	}}
}

// recordFailure records the error of an attempt, and returns the delay before the next attempt and whether to retry.
func (t *retryState) recordFailure(err error, token string) (delay time.Duration, retry bool) {
	if statusErr, ok := errors.AsType[*StatusError](err); ok {
		retry = t.recordStatusError(statusErr, token) && statusErr.RetryAfter <= MaxRetryAfter
		delay = statusErr.RetryAfter
	} else if networkErr, ok := errors.AsType[*NetworkError](err); ok {
		t.mayHaveExecuted = t.mayHaveExecuted || !networkErr.unsent
		retry = !networkErr.permanent && t.consumeAttempt()
	} else if _, ok := errors.AsType[retryError](err); ok {
		t.mayHaveExecuted = true
		retry = t.consumeAttempt()
	}
	return max(delay, t.backoff.NextBackOff()), retry && !t.req.Once
}

func (t *retryState) recordStatusError(e *StatusError, token string) (retry bool) {
	opts := &t.client.opts
	matches := func(hook func(*StatusError) bool) bool { return hook != nil && hook(e) }
	switch {
	case matches(opts.Permanent):
		return false
	case e.Status == http.StatusTooManyRequests || matches(opts.Throttled):
		if e.RetryAfter <= MaxRetryAfter {
			t.limiter.decreaseRate(e.RetryAfter)
		}
		t.throttles++
		return t.throttles < throttledAttemptsFactor*opts.Attempts
	case e.Status == http.StatusUnauthorized || matches(opts.TokenExpired):
		renewer, ok := opts.Tokens.(Renewer)
		if !ok || t.renewed {
			return false
		}
		renewer.Expire(token)
		t.renewed = true
		return true
	case e.Status >= 500 || e.Status == http.StatusRequestTimeout || matches(opts.Transient):
		t.mayHaveExecuted = true
		return t.consumeAttempt()
	}
	return false
}

func (t *retryState) consumeAttempt() (retry bool) {
	t.failures++
	return t.failures < cmp.Or(t.req.Attempts, t.client.opts.Attempts)
}

func (t *retryState) wrapFinalError(err error) error {
	if t.mayHaveExecuted && t.req.Method != "" && t.req.Method != http.MethodGet {
		return fmt.Errorf("%w (%w)", err, ErrUncertain)
	}
	return err
}
