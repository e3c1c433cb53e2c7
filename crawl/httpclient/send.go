package httpclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"nbscout/crawl"
)

// sendAttempt sends req once. It calls releaseSlot before read, which may be slow and must not block other requests.
func (c *Client) sendAttempt(
	ctx context.Context, req Request, token string, releaseSlot func(), read func(*Reply) error,
) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	httpReq, err := c.buildRequest(ctx, req, token)
	if err != nil {
		return err
	}
	secrets := collectSecrets(httpReq.Header, req.Secret)
	if len(secrets) > 0 {
		if err := CheckSecureTransport(httpReq.URL); err != nil {
			return err
		}
	}
	stall := time.AfterFunc(c.opts.StallTimeout, func() {
		cancel(fmt.Errorf("stall timeout: no progress for %v", c.opts.StallTimeout))
	})
	defer stall.Stop()
	resp, err := c.http.Do(httpReq)
	if err != nil {
		return c.newNetworkError(ctx, err, secrets)
	}
	defer resp.Body.Close()
	c.hasResponded.Store(true)

	body := &timeoutReader{body: resp.Body, timer: stall, timeout: c.opts.StallTimeout}
	if resp.StatusCode/100 != 2 && resp.StatusCode != http.StatusNotModified {
		return newStatusError(resp, body, secrets)
	}
	data, release, err := c.opts.Budget.readBody(ctx, body, resp.ContentLength, cmp.Or(req.MaxReply, c.opts.MaxReply))
	defer release()
	releaseSlot()
	switch {
	case errors.Is(err, crawl.ErrTooLarge):
		return err
	case err != nil:
		return c.newNetworkError(ctx, err, secrets)
	case read == nil:
		return nil
	}
	return read(&Reply{Status: resp.StatusCode, Header: resp.Header, Body: data, secrets: secrets})
}

func (c *Client) buildRequest(ctx context.Context, req Request, token string) (*http.Request, error) {
	u, err := c.resolveURL(req)
	if err != nil {
		return nil, err
	}
	header := http.Header{"User-Agent": {"nbscout"}}
	var body []byte
	switch {
	case req.JSON != nil:
		header.Set("Content-Type", "application/json")
		if body, err = json.Marshal(req.JSON); err != nil {
			return nil, err
		}
	case req.Form != nil:
		header.Set("Content-Type", "application/x-www-form-urlencoded")
		body = []byte(req.Form.Encode())
	}
	maps.Copy(header, c.opts.Header)
	maps.Copy(header, req.Header)
	if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	out, err := http.NewRequestWithContext(ctx, cmp.Or(req.Method, http.MethodGet), u.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	out.Header = header
	return out, nil
}

// collectSecrets returns the credentials in header and password, which must be redacted from errors.
func collectSecrets(header http.Header, password string) []string {
	var secrets []string
	if _, credential, ok := strings.Cut(header.Get("Authorization"), " "); ok {
		secrets = append(secrets, credential)
	}
	cookies, _ := http.ParseCookie(header.Get("Cookie"))
	for _, cookie := range cookies {
		secrets = append(secrets, cookie.Value)
	}
	if password != "" {
		secrets = append(secrets, password, url.QueryEscape(password))
	}
	return secrets
}

// A timeoutReader runs the stall timer only during Read, not while its caller waits for the memory budget.
type timeoutReader struct {
	body    io.Reader
	timer   *time.Timer
	timeout time.Duration
}

func (r *timeoutReader) Read(p []byte) (int, error) {
	r.timer.Reset(r.timeout)
	defer r.timer.Stop()
	return r.body.Read(p)
}
