package httpclient

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/oauth2"

	"nbscout/crawl"
)

const testToken = "dapi-test-token"

// startServer starts a loopback server and returns its client and request counter. The handler's n is the 1-based
// request number.
func startServer(
	t *testing.T, opts Options, handler func(w http.ResponseWriter, r *http.Request, n int),
) (*Client, *atomic.Int32) {
	t.Helper()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler(w, r, int(requests.Add(1)))
	}))
	t.Cleanup(server.Close)
	opts.BaseURL = server.URL
	return newTestClient(t, opts), &requests
}

func newTestClient(t *testing.T, opts Options) *Client {
	t.Helper()
	opts.Backoff, opts.Rate = time.Microsecond, 1e6
	if opts.Tokens == nil {
		opts.Tokens = oauth2.StaticTokenSource(&oauth2.Token{AccessToken: testToken})
	}
	c, err := New(opts)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func newStatusHandler(code int, body string) func(http.ResponseWriter) {
	return func(w http.ResponseWriter) {
		w.WriteHeader(code)
		fmt.Fprint(w, body)
	}
}

func TestRetryPolicyByFailureType(t *testing.T) {
	matchBody := func(word string) func(*StatusError) bool {
		return func(e *StatusError) bool { return strings.Contains(string(e.Body), word) }
	}
	hooks := Options{Transient: matchBody("timed out"), Throttled: matchBody("slow down"), Permanent: matchBody("too big")}
	truncateBody := func(w http.ResponseWriter) {
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, "{")
	}
	for name, tc := range map[string]struct {
		respond   func(http.ResponseWriter)
		requests  int32
		uncertain bool
	}{
		"429":              {newStatusHandler(429, ""), throttledAttemptsFactor * DefaultAttempts, false},
		"throttled as 500": {newStatusHandler(500, "slow down"), throttledAttemptsFactor * DefaultAttempts, false},
		"503":              {newStatusHandler(503, ""), DefaultAttempts, true},
		"transient 400":    {newStatusHandler(400, "timed out"), DefaultAttempts, true},
		"dropped":          {func(http.ResponseWriter) { panic(http.ErrAbortHandler) }, DefaultAttempts, true},
		"truncated body":   {truncateBody, DefaultAttempts, true},
		"HTML body":        {newStatusHandler(200, "<html>"), DefaultAttempts, true},
		"final 500":        {newStatusHandler(500, "too big"), 1, false},
		"400":              {newStatusHandler(400, ""), 1, false},
		"401":              {newStatusHandler(401, ""), 1, false},
		"404":              {newStatusHandler(404, ""), 1, false},
	} {
		t.Run(name, func(t *testing.T) {
			c, requests := startServer(t, hooks, func(w http.ResponseWriter, _ *http.Request, _ int) { tc.respond(w) })
			for once, want := range map[bool]int32{false: tc.requests, true: 1} {
				requests.Store(0)
				err := c.DoJSON(t.Context(), Request{Method: http.MethodPost, Path: "/", JSON: 1, Once: once}, new(any))
				if err == nil || requests.Load() != want || errors.Is(err, ErrUncertain) != tc.uncertain {
					t.Errorf("Once = %v: request count = %d, error = %v; want %d and an error with ErrUncertain = %v", once,
						requests.Load(), err, want, tc.uncertain)
				}
			}
		})
	}
}

func TestRetryResendsRequestBody(t *testing.T) {
	c, _ := startServer(t, Options{}, func(w http.ResponseWriter, r *http.Request, n int) {
		if n < 3 {
			w.WriteHeader(http.StatusBadGateway)
		}
		_, _ = io.Copy(w, r.Body)
	})
	var echo string
	err := c.DoJSON(t.Context(), Request{Method: http.MethodPost, Path: "/", JSON: "hello"}, &echo)
	if err != nil || echo != "hello" {
		t.Errorf("DoJSON response = %q, error = %v; want hello and nil", echo, err)
	}
}

// A synctest bubble has a fake clock, so the measured durations are exact.
func TestThrottlingDelaysOnlyItsEndpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, err := New(Options{BaseURL: "http://127.0.0.1", Rate: 100})
		if err != nil {
			t.Fatal(err)
		}
		var throttled atomic.Bool
		c.http.Transport = transportFunc(func(*http.Request) (*http.Response, error) {
			if !throttled.Swap(true) {
				header := http.Header{"Retry-After": {"30"}}
				return &http.Response{StatusCode: http.StatusTooManyRequests, Header: header, Body: http.NoBody}, nil
			}
			return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
		})
		measureRequest := func(endpoint string) time.Duration {
			start := time.Now()
			if err := c.Do(t.Context(), Request{Path: "/", Endpoint: endpoint}, nil); err != nil {
				t.Error(err)
			}
			return time.Since(start)
		}
		var first sync.WaitGroup
		first.Go(func() { measureRequest("export") })
		synctest.Wait()
		if other, same := measureRequest("list"), measureRequest("export"); other != 0 || same < 30*time.Second {
			t.Errorf("delays = %v (other endpoint) and %v (throttled), want 0 and at least 30s", other, same)
		}
		first.Wait()
		bucket := c.getLimiter("export").tokenBucket
		if bucket.Limit() > 75 {
			t.Errorf("rate after HTTP 429 = %v, want at most 75", bucket.Limit())
		}
		for range 100 {
			measureRequest("export")
		}
		if bucket.Limit() != 100 {
			t.Errorf("rate after 100 successes = %v, want 100", bucket.Limit())
		}
	})
}

func TestRetryAfterIsParsedAndBounded(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"2": 2 * time.Second, "0.5": time.Second / 2, "-1": 0, "soon": 0, "NaN": 0, "Mon, 02 Jan 2006 15:04:05 GMT": 0,
	} {
		if got := parseRetryAfter(text); got != want {
			t.Errorf("parseRetryAfter(%q) = %v, want %v", text, got, want)
		}
	}
	c, requests := startServer(t, Options{}, func(w http.ResponseWriter, _ *http.Request, _ int) {
		w.Header().Set("Retry-After", time.Now().Add(24*time.Hour).UTC().Format(http.TimeFormat))
		w.WriteHeader(http.StatusTooManyRequests)
	})
	err := c.Do(t.Context(), Request{Path: "/"}, nil)
	if requests.Load() != 1 || !strings.Contains(fmt.Sprint(err), "try again in") {
		t.Errorf("Retry-After of 24h: request count = %d, error = %v; want 1 and substring %q", requests.Load(),
			err, "try again in")
	}
}

func TestStallTimeoutResetsOnEachRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for gap, stalls := range map[time.Duration]bool{
			DefaultStallTimeout - time.Second: false, DefaultStallTimeout + time.Second: true,
		} {
			c := newTestClient(t, Options{BaseURL: "http://127.0.0.1", Attempts: 1})
			c.http.Transport = transportFunc(func(r *http.Request) (*http.Response, error) {
				body, server := io.Pipe()
				go func() {
					for i := 0; i < 5 && Sleep(r.Context(), gap) == nil; i++ {
						fmt.Fprint(server, "x")
					}
					server.CloseWithError(r.Context().Err())
				}()
				return &http.Response{StatusCode: http.StatusOK, ContentLength: -1, Body: body}, nil
			})
			if err := c.Do(t.Context(), Request{Path: "/"}, nil); strings.Contains(fmt.Sprint(err), "no progress") != stalls {
				t.Errorf("read interval %v: error = %v, want timeout = %v", gap, err, stalls)
			}
		}
	})
}

func TestMaxReplyRejectsLargerBodies(t *testing.T) {
	const limit = 1 << 20
	for _, encoding := range []string{"length", "chunked", "gzip"} {
		for _, size := range []int{0, readChunkSize, readChunkSize + 1, limit, limit + 1} {
			want, budget := bytes.Repeat([]byte("x"), size), NewBudget(limit/2)
			c, requests := startServer(t, Options{MaxReply: limit, Budget: budget},
				func(w http.ResponseWriter, _ *http.Request, _ int) {
					var out io.Writer = w
					switch encoding {
					case "length":
						w.Header().Set("Content-Length", fmt.Sprint(size))
					case "gzip":
						w.Header().Set("Content-Encoding", "gzip")
						zip := gzip.NewWriter(w)
						defer zip.Close()
						out = zip
					}
					_, _ = out.Write(want)
				})
			same := false
			err := c.Do(t.Context(), Request{Path: "/"}, func(r *Reply) error {
				same = bytes.Equal(r.Body, want)
				return nil
			})
			over := size > limit
			if errors.Is(err, crawl.ErrTooLarge) != over || same == over || requests.Load() != 1 {
				t.Errorf("encoding %q, size %d: body equal = %v, request count = %d, error = %v; "+
					"want %v, 1 and ErrTooLarge = %v", encoding, size, same, requests.Load(), err, !over, over)
			}
			if !budget.available.TryAcquire(budget.size) {
				t.Errorf("encoding %q, size %d: TryAcquire(budget.size) = false, want true after Do returns", encoding, size)
			}
		}
	}
}

func TestBudgetLimitsConcurrentReplies(t *testing.T) {
	const size = 400 << 10
	budget := NewBudget(5 * size / 2)
	var buffered, peak atomic.Int32
	var group sync.WaitGroup
	for i := range 3 {
		c, _ := startServer(t, Options{Budget: budget, MaxReply: 2 * size},
			func(w http.ResponseWriter, _ *http.Request, _ int) {
				if i > 0 {
					w.Header().Set("Content-Length", fmt.Sprint(size))
				}
				_, _ = w.Write(make([]byte, size))
			})
		for range 8 {
			group.Go(func() {
				err := c.Do(t.Context(), Request{Path: "/"}, func(*Reply) error {
					peak.Store(max(peak.Load(), buffered.Add(1)))
					time.Sleep(time.Millisecond)
					buffered.Add(-1)
					return nil
				})
				if err != nil {
					t.Error(err)
				}
			})
		}
	}
	group.Wait()
	if peak.Load() > 2 {
		t.Errorf("peak buffered response count = %d, want at most 2", peak.Load())
	}
}

func TestTokenIsNotSentCrossOrigin(t *testing.T) {
	other, otherRequests := startServer(t, Options{}, func(http.ResponseWriter, *http.Request, int) {})
	c, _ := startServer(t, Options{}, func(w http.ResponseWriter, r *http.Request, _ int) {
		http.Redirect(w, r, other.BaseURL()+"/login?state=x", http.StatusFound)
	})
	err := ClassifyError(c.Do(t.Context(), Request{Path: "/"}, nil))
	if !errors.Is(err, crawl.ErrSignIn) || !strings.HasSuffix(err.Error(), "/login") {
		t.Errorf("redirect: error = %v, want ErrSignIn with suffix %q", err, "/login")
	}
	for _, link := range []string{
		other.BaseURL() + "/next", "@" + other.base.Host, strings.Replace(c.BaseURL(), "http", "https", 1),
	} {
		if err := c.Do(t.Context(), Request{Path: link}, nil); err == nil || GetStatusCode(err) != 0 {
			t.Errorf("Do(Path: %q) error = %v, want a non-nil error with status code 0", link, err)
		}
	}
	if otherRequests.Load() != 0 {
		t.Errorf("the other origin received %d requests, want 0", otherRequests.Load())
	}
}

func TestCredentialsRequireHTTPS(t *testing.T) {
	for host, private := range map[string]bool{
		"http://localhost:1": true, "http://[::1]": true, "a.invalid": true, "http://a.invalid": false,
		"http://localhost.invalid": false,
	} {
		if _, err := New(Options{BaseURL: host, Tokens: oauth2.StaticTokenSource(nil)}); (err == nil) != private {
			t.Errorf("New(BaseURL: %q) error = %v, want success = %v", host, err, private)
		}
	}
	c, _ := New(Options{BaseURL: "http://a.invalid"})
	c.http.Transport = transportFunc(func(r *http.Request) (*http.Response, error) {
		t.Errorf("the transport received %s %s with credentials over plain HTTP, want no request", r.Method, r.URL)
		return nil, io.EOF
	})
	for _, req := range []Request{
		{Secret: "pw"}, {Header: http.Header{"Cookie": {"a=b"}}}, {Header: http.Header{"Authorization": {"Basic eA=="}}},
	} {
		req.Path = "/"
		if err := c.Do(t.Context(), req, nil); !strings.Contains(fmt.Sprint(err), "plain HTTP") {
			t.Errorf("Do(%+v) error = %v, want substring %q", req, err, "plain HTTP")
		}
	}
}

func TestErrorsRedactSecrets(t *testing.T) {
	c, _ := startServer(t, Options{}, func(w http.ResponseWriter, r *http.Request, _ int) {
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"message": "bad %s %s %s"}`, r.Header.Get("Authorization"), r.Header.Get("Cookie"), body)
	})
	err := c.Do(t.Context(), Request{
		Method: http.MethodPost, Path: "/", Header: http.Header{"Cookie": {"id=session"}},
		Form: url.Values{"p": {"a b&c"}}, Secret: "a b&c",
	}, nil)
	if want := "HTTP 400 Bad Request: bad Bearer [redacted] id=[redacted] p=[redacted]"; fmt.Sprint(err) != want {
		t.Errorf("Do error = %v, want %q", err, want)
	}
	if _, err := ParseBaseURL("https://ann:hunter2@a.invalid"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("ParseBaseURL error = %v, want a non-nil error without substring %q", err, "hunter2")
	}
}

type countingTokenSource struct{ expired int }

func (c *countingTokenSource) Expire(string) { c.expired++ }
func (c *countingTokenSource) Token() (*oauth2.Token, error) {
	return &oauth2.Token{AccessToken: fmt.Sprint("token-", c.expired)}, nil
}

func TestRejectedTokenIsRenewedOnce(t *testing.T) {
	for validHeader, succeeds := range map[string]bool{"Bearer token-1": true, "Bearer token-2": false} {
		c, requests := startServer(t, Options{Tokens: &countingTokenSource{}},
			func(w http.ResponseWriter, r *http.Request, _ int) {
				if r.Header.Get("Authorization") != validHeader {
					w.WriteHeader(http.StatusUnauthorized)
				}
			})
		if err := c.Do(t.Context(), Request{Path: "/"}, nil); (err == nil) != succeeds || requests.Load() != 2 {
			t.Errorf("valid header %q: request count = %d, error = %v; want 2 and success = %v", validHeader, requests.Load(),
				err, succeeds)
		}
	}
}

func TestCAFileAddsTrustedAuthority(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	call := func() error {
		return newTestClient(t, Options{BaseURL: server.URL}).Do(t.Context(), Request{Path: "/"}, nil)
	}
	t.Setenv(CAFileVariable, "")
	if err := call(); !strings.Contains(fmt.Sprint(err), CAFileVariable) {
		t.Errorf("untrusted certificate: error = %v, want substring %q", err, CAFileVariable)
	}
	file := filepath.Join(t.TempDir(), "ca.pem")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile(file, certificate, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv(CAFileVariable, file)
	if err := call(); err != nil {
		t.Error(err)
	}
}

// net/http reads the proxy variables once per process, so this checks that Transport.Proxy is set and then overrides
// it.
func TestClientUsesProxy(t *testing.T) {
	var requestedURL string
	proxy, _ := startServer(t, Options{}, func(_ http.ResponseWriter, r *http.Request, _ int) {
		requestedURL = r.URL.String()
	})
	c, _ := New(Options{BaseURL: "http://zeppelin.invalid/base/"})
	transport := c.http.Transport.(*http.Transport)
	if transport.Proxy == nil {
		t.Fatal("Transport.Proxy = nil, want a function that reads the proxy variables")
	}
	transport.Proxy = http.ProxyURL(proxy.base)
	err := c.Do(t.Context(), Request{Path: "/a%2Fb", Query: url.Values{"p": {"&"}}}, nil)
	if err != nil || requestedURL != "http://zeppelin.invalid/base/a%2Fb?p=%26" {
		t.Errorf("proxied URL = %q, error = %v; want http://zeppelin.invalid/base/a%%2Fb?p=%%26 and nil", requestedURL, err)
	}
}

func TestCancellationInterruptsRetryDelay(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c, _ := startServer(t, Options{}, func(w http.ResponseWriter, _ *http.Request, _ int) {
		w.Header().Set("Retry-After", "200")
		w.WriteHeader(http.StatusTooManyRequests)
		time.AfterFunc(10*time.Millisecond, cancel)
	})
	if err := c.Do(ctx, Request{Path: "/"}, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("Do error = %v, want context.Canceled", err)
	}
}
