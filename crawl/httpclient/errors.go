package httpclient

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"nbscout/crawl"
)

const (
	maxErrorBody     = 64 << 10
	maxMessageLength = 400 // the maximum character count of a server message quoted in an error
)

var (
	// ErrUncertain is wrapped when a non-GET request failed and the server may have executed it.
	ErrUncertain = errors.New("the request may have been executed")
	// ErrNotJSON is wrapped when the body of a successful response is not valid JSON.
	ErrNotJSON = errors.New("the response is not JSON")
)

// A StatusError is a response with a status other than 2xx or 304. The request's credentials are redacted from it.
type StatusError struct {
	Status     int
	Body       []byte // the response body, truncated to maxErrorBody
	Location   string // the Location header of a redirect
	RetryAfter time.Duration
}

func newStatusError(resp *http.Response, body io.Reader, secrets []string) *StatusError {
	text, _ := io.ReadAll(io.LimitReader(body, maxErrorBody)) // the status is reported even if the read fails
	return &StatusError{
		Status:     resp.StatusCode,
		Body:       []byte(RedactSecrets(string(text), secrets...)),
		Location:   RedactSecrets(resp.Header.Get("Location"), secrets...),
		RetryAfter: parseRetryAfter(resp.Header.Get("Retry-After")),
	}
}

// AsStatusError converts r to an error, for servers that report errors with a 2xx status.
func (r *Reply) AsStatusError() *StatusError {
	return newStatusError(&http.Response{StatusCode: r.Status, Header: r.Header}, bytes.NewReader(r.Body), r.secrets)
}

func parseRetryAfter(value string) time.Duration {
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}

func (e *StatusError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Status, http.StatusText(e.Status)))
	message := e.ExtractMessage()
	if message != "" {
		text += ": " + message
	}
	if e.RetryAfter > MaxRetryAfter {
		text += fmt.Sprintf(" (try again in %v)", e.RetryAfter.Round(time.Second))
	}
	return text
}

// ExtractMessage returns the server's error message on one line, or "" if the body is empty or HTML.
func (e *StatusError) ExtractMessage() string {
	if e.Location != "" {
		target, _, _ := strings.Cut(e.Location, "?")
		return TruncateToLine("redirected to " + target)
	}
	var body struct {
		Message *string
		Error   struct{ Message string }
	}
	_ = json.Unmarshal(e.Body, &body) // on a type mismatch, the other fields are still decoded
	text := strings.TrimSpace(string(e.Body))
	switch {
	case body.Error.Message != "":
		return TruncateToLine(body.Error.Message)
	case body.Message != nil:
		return TruncateToLine(*body.Message)
	case strings.HasPrefix(text, "<"):
		return ""
	default:
		return TruncateToLine(text)
	}
}

// GetStatusCode returns the status of the StatusError in err's chain, or 0 if there is none.
func GetStatusCode(err error) int {
	if e, ok := errors.AsType[*StatusError](err); ok {
		return e.Status
	}
	return 0
}

// ClassifyError wraps err in the crawl sentinel error that corresponds to its HTTP status. A redirect maps to
// ErrSignIn, because the APIs redirect only to their login page.
func ClassifyError(err error) error {
	status := GetStatusCode(err)
	switch {
	case status == http.StatusUnauthorized || status/100 == 3:
		return fmt.Errorf("%w: %w", crawl.ErrSignIn, err)
	case status == http.StatusForbidden:
		return fmt.Errorf("%w: %w", crawl.ErrDenied, err)
	case status == http.StatusNotFound:
		return fmt.Errorf("%w: %w", crawl.ErrNotFound, err)
	}
	return err
}

// A NetworkError reports that no complete response was received.
type NetworkError struct {
	text      string
	unsent    bool // the request did not reach the server
	permanent bool // a retry would fail in the same way
}

func (e *NetworkError) Error() string { return e.text }

func (c *Client) newNetworkError(ctx context.Context, err error, secrets []string) *NetworkError {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	cause := context.Cause(ctx)
	if cause != nil {
		err = cause
	}
	e := &NetworkError{
		text: fmt.Sprintf("no response from %s: %s", c.base.Host, TruncateToLine(RedactSecrets(err.Error(), secrets...))),
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		// If the host has never responded, an incorrect URL or a stopped server is more likely than a restart.
		e.unsent, e.permanent = true, !c.hasResponded.Load()
		e.text += "; check the address, your VPN and HTTPS_PROXY"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		e.unsent, e.permanent = true, true
		e.text += "; if your organisation has its own certificate authority, set " + CAFileVariable + " to its PEM file"
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		e.unsent, e.permanent = true, true
		e.text += "; start the address with http://"
	}
	return e
}

// RedactSecrets replaces each occurrence of secrets in text with "[redacted]".
func RedactSecrets(text string, secrets ...string) string {
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return text
}

// TruncateToLine collapses the whitespace in text and truncates it to maxMessageLength characters.
func TruncateToLine(text string) string {
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > maxMessageLength {
		return string(line[:maxMessageLength]) + "…"
	}
	return string(line)
}
