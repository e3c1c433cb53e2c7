// Package httpclient is the HTTP client for all platforms. It implements retries, rate limits and response size limits,
// and sends credentials only to the origin of the base URL.
package httpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/sync/semaphore"

	"nbscout/crawl"
)

// The defaults for Options.
const (
	DefaultRate         = 15       // the requests per second per endpoint
	DefaultMaxReply     = 64 << 20 // the response size limit, several times Databricks' export limit
	DefaultStallTimeout = time.Minute
	DefaultAttempts     = 6
	DefaultBackoff      = 250 * time.Millisecond
)

// Options configure a Client. Only BaseURL is required.
type Options struct {
	BaseURL string             // the server URL, which may include a path prefix
	Tokens  oauth2.TokenSource // Token is called before every request, so it should cache its result
	Header  http.Header        // the headers sent with every request

	Rate  float64            // requests per second for each endpoint not in Rates
	Rates map[string]float64 // the requests per second, keyed by Request.Endpoint

	Parallel     int           // maximum concurrent requests
	MaxReply     int64         // the response size limit in bytes, after decompression
	Budget       *Budget       // nil selects the process-wide budget
	StallTimeout time.Duration // maximum time without receiving data
	Attempts     int           // the maximum attempts per request; the limit is higher when throttled
	Backoff      time.Duration // initial retry delay, doubled after each attempt

	// Transient reports whether an error is retryable although its status is not 408, 429 or 5xx.
	Transient func(*StatusError) bool
	// Permanent reports whether an error must not be retried, regardless of its status.
	Permanent func(*StatusError) bool
	// Throttled reports whether an error indicates rate limiting although its status is not 429.
	Throttled func(*StatusError) bool
	// TokenExpired reports whether an error indicates an expired token although its status is not 401. The request is
	// then retried once if Tokens implements Renewer.
	TokenExpired func(*StatusError) bool
}

// A Renewer is a token source whose cached token can be invalidated.
type Renewer interface {
	// Expire makes the next Token call fetch a new token, unless accessToken was already replaced.
	Expire(accessToken string)
}

// A Request is one API call. It is retried after a transient failure unless Once is set.
type Request struct {
	Method   string // the HTTP method; GET if empty
	Path     string // an escaped path relative to the base URL, or an absolute same-origin URL such as a next-page link
	Query    url.Values
	Header   http.Header
	JSON     any        // the request body to encode as JSON, if not nil
	Form     url.Values // the request body to encode as a form, if not nil
	Secret   string     // a password in the body; it requires HTTPS and is redacted from errors
	Endpoint string     // the key that selects the rate limiter
	MaxReply int64      // overrides Options.MaxReply
	Attempts int        // overrides Options.Attempts, except when throttled
	Once     bool       // the request is not idempotent, so it is never retried
}

// A Reply is a response with status 2xx or 304.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte

	secrets []string
}

// A Client sends requests to one host. It is safe for concurrent use, and never follows a redirect.
type Client struct {
	opts         Options
	base         *url.URL
	http         *http.Client
	slots        *semaphore.Weighted
	hasResponded atomic.Bool // at least one response was received from the host

	mu       sync.Mutex
	limiters map[string]*limiter
}

// New returns a client for opts.BaseURL. It makes no request.
func New(opts Options) (*Client, error) {
	base, err := ParseBaseURL(opts.BaseURL)
	if err != nil {
		return nil, err
	}
	if opts.Tokens != nil {
		if err := CheckSecureTransport(base); err != nil {
			return nil, err
		}
	}
	httpClient, err := NewHTTPClient()
	if err != nil {
		return nil, err
	}
	opts.Rate = cmp.Or(opts.Rate, DefaultRate)
	opts.MaxReply = cmp.Or(opts.MaxReply, DefaultMaxReply)
	opts.Budget = cmp.Or(opts.Budget, sharedBudget())
	opts.StallTimeout = cmp.Or(opts.StallTimeout, DefaultStallTimeout)
	opts.Attempts = cmp.Or(opts.Attempts, DefaultAttempts)
	opts.Backoff = cmp.Or(opts.Backoff, DefaultBackoff)
	slots := semaphore.NewWeighted(int64(cmp.Or(opts.Parallel, crawl.DefaultParallel)))
	return &Client{opts: opts, base: base, http: httpClient, slots: slots, limiters: map[string]*limiter{}}, nil
}

// BaseURL returns the base URL without a trailing slash.
func (c *Client) BaseURL() string { return c.base.String() }

// Do sends req and passes the response to read, which may be nil. The body counts against the memory budget until read
// returns, so read must not retain it or send another request. If read returns an error wrapped by MarkRetryable, the
// request is retried. An HTTP error status is returned as a *StatusError.
func (c *Client) Do(ctx context.Context, req Request, read func(*Reply) error) error {
	retries := c.newRetryState(req)
	for {
		if err := retries.limiter.waitForToken(ctx); err != nil {
			return retries.wrapFinalError(err)
		}
		token, err := c.getAccessToken()
		if err != nil {
			return retries.wrapFinalError(err)
		}
		// Acquire the slot after the rate limiter, so that a throttled endpoint does not block the others.
		if err := c.slots.Acquire(ctx, 1); err != nil {
			return retries.wrapFinalError(err)
		}
		releaseSlot := sync.OnceFunc(func() { c.slots.Release(1) })
		err = c.sendAttempt(ctx, req, token, releaseSlot, read)
		releaseSlot()
		if err == nil {
			retries.limiter.increaseRate()
			return nil
		}
		delay, retry := retries.recordFailure(err, token)
		if ctx.Err() != nil {
			return retries.wrapFinalError(ctx.Err())
		}
		if !retry {
			return retries.wrapFinalError(err)
		}
		if err := Sleep(ctx, delay); err != nil {
			return retries.wrapFinalError(err)
		}
	}
}

// DoJSON sends req and decodes the response into out, which may be nil.
func (c *Client) DoJSON(ctx context.Context, req Request, out any) error {
	return c.Do(ctx, req, func(r *Reply) error {
		if out == nil {
			return nil
		}
		return r.Decode(out)
	})
}

// Decode parses the body as JSON. A syntax error, as from a gateway's HTML page, is retryable.
func (r *Reply) Decode(out any) error {
	err := json.Unmarshal(r.Body, out)
	if _, isSyntaxError := errors.AsType[*json.SyntaxError](err); isSyntaxError {
		return MarkErrorRetryable(fmt.Errorf("%w (%d bytes of %q)", ErrNotJSON, len(r.Body), r.Header.Get("Content-Type")))
	}
	if err != nil {
		return fmt.Errorf("decode the JSON response: %w", err)
	}
	return nil
}

func (c *Client) getAccessToken() (string, error) {
	if c.opts.Tokens == nil {
		return "", nil
	}
	token, err := c.opts.Tokens.Token()
	if err != nil {
		return "", err
	}
	return token.AccessToken, nil
}

func (c *Client) getLimiter(endpoint string) *limiter {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.limiters[endpoint] == nil {
		c.limiters[endpoint] = newLimiter(cmp.Or(c.opts.Rates[endpoint], c.opts.Rate))
	}
	return c.limiters[endpoint]
}

// Sleep waits for d, or until ctx is done.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
