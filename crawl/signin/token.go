package signin

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v7"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"nbscout/crawl"
	"nbscout/crawl/httpclient"
)

const (
	// renewalMargin exceeds the 30 seconds before expiry in which Databricks already rejects a token.
	renewalMargin = 2 * time.Minute
	// expiryWindow is Databricks' 30-second rejection interval plus an allowance for clock skew.
	expiryWindow = 45 * time.Second
	// defaultTokenLifetime applies to a token without an expiry time.
	defaultTokenLifetime = 10 * time.Minute
	// errorCacheDuration is how long a sign-in error is cached, so that concurrent requests do not repeat the sign-in.
	errorCacheDuration = 2 * time.Second
	// fetchTimeout limits one sign-in, including its retries.
	fetchTimeout     = 2 * time.Minute
	exchangeAttempts = 4
)

func newStaticTokenSource(subject, token string) (oauth2.TokenSource, error) {
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, fmt.Errorf("%w: the token of %s contains whitespace or a non-ASCII or control character; "+
			"paste it again without other text", crawl.ErrSignIn, subject)
	}
	return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}), nil
}

// A transientError is a failure to reach a token endpoint. It does not imply that the credentials are invalid.
type transientError struct{ error }

// A refreshingTokenSource caches a token until shortly before it expires. Unlike oauth2.ReuseTokenSource, it supports
// invalidating a rejected token, and it keeps returning a valid token while renewal fails.
type refreshingTokenSource struct {
	ctx             context.Context
	subject, remedy string
	fetch           func(context.Context) (*oauth2.Token, error)

	mu            sync.Mutex
	token         *oauth2.Token
	rejectedToken string
	err           error
	renewAt       time.Time
}

// Token implements oauth2.TokenSource.
func (r *refreshingTokenSource) Token() (*oauth2.Token, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Round(0) strips the monotonic clock reading, which does not advance during system suspend.
	if time.Now().Round(0).After(r.renewAt) {
		r.renewToken()
	}
	return r.token, r.err
}

func (r *refreshingTokenSource) renewToken() {
	ctx, cancel := context.WithTimeout(r.ctx, fetchTimeout)
	defer cancel()
	token, err := r.fetch(ctx)
	// A CLI returns its cached token until expiry, even if the workspace already rejects it.
	if err == nil && token.AccessToken == r.rejectedToken && !token.Expiry.IsZero() &&
		time.Until(token.Expiry) < expiryWindow {
		if err = httpclient.Sleep(ctx, time.Until(token.Expiry)); err == nil {
			token, err = r.fetch(ctx)
		}
	}
	switch {
	case err == nil:
		if token.Expiry.IsZero() {
			token.Expiry = time.Now().Add(defaultTokenLifetime)
		}
		r.token, r.err = token, nil
	case !r.token.Valid():
		r.token, r.err, r.renewAt = nil, r.wrapFetchError(err), time.Now().Add(errorCacheDuration)
		return
	}
	// A CLI may return the same nearly expired token, so the next renewal is always delayed.
	remaining := time.Until(r.token.Expiry)
	r.renewAt = time.Now().Add(max(remaining-renewalMargin, remaining/10))
}

func (r *refreshingTokenSource) wrapFetchError(err error) error {
	if r.ctx.Err() != nil {
		return r.ctx.Err()
	}
	if _, ok := errors.AsType[transientError](err); ok {
		return fmt.Errorf("get a token for %s: %w", r.subject, err)
	}
	return fmt.Errorf("%w for %s: %w; %s", crawl.ErrSignIn, r.subject, err, r.remedy)
}

// Expire implements httpclient.Renewer.
func (r *refreshingTokenSource) Expire(accessToken string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.token != nil && r.token.AccessToken == accessToken {
		r.token, r.rejectedToken, r.renewAt = nil, accessToken, time.Time{}
	}
}

// exchangeClientCredentials obtains a token with the OAuth client credentials grant.
func exchangeClientCredentials(ctx context.Context, client clientcredentials.Config) (*oauth2.Token, error) {
	httpClient, err := httpclient.NewHTTPClient()
	if err != nil {
		return nil, err
	}
	defer httpClient.CloseIdleConnections()
	ctx = context.WithValue(ctx, oauth2.HTTPClient, httpClient)
	escaped := url.QueryEscape(client.ClientSecret)
	basic := base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(client.ClientID) + ":" + escaped))
	sanitize := func(text string) string {
		return httpclient.TruncateToLine(httpclient.RedactSecrets(text, client.ClientSecret, escaped, basic))
	}
	token, err := backoff.Retry(ctx, func() (*oauth2.Token, error) {
		token, err := client.Token(ctx)
		if err == nil {
			return token, nil
		}
		retrieveErr, ok := errors.AsType[*oauth2.RetrieveError](err)
		if !ok {
			return nil, transientError{errors.New(sanitize(err.Error()))}
		}
		// The response body is omitted, because a server may echo the request in it.
		code := cmp.Or(retrieveErr.ErrorCode, retrieveErr.Response.Status)
		err = fmt.Errorf("the token endpoint returned %s", sanitize(code+" "+retrieveErr.ErrorDescription))
		status := retrieveErr.Response.StatusCode
		if status == http.StatusTooManyRequests || status >= 500 {
			return nil, transientError{err}
		}
		return nil, backoff.Permanent(err)
	}, backoff.WithMaxTries(exchangeAttempts))
	return token, backoff.LastError(err)
}
