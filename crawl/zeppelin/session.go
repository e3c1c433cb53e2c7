package zeppelin

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"nbscout/crawl"
	"nbscout/crawl/httpclient"
)

// A session logs in on an authentication challenge, and again when its cookie expires. A server may require no
// authentication, a Shiro form login that sets a cookie, basic authentication at a gateway (HDInsight), or both.
type session struct {
	client       *httpclient.Client
	user         string
	alwaysLogIn  bool // if true, login precedes any challenge, because Shiro may list fewer notes for anonymous users
	readPassword func(context.Context) (string, error)

	mu           sync.Mutex
	password     string
	useBasicAuth bool
	cookie       string
	loginCount   int
	loginErr     error // the cached login error, because retrying an incorrect password can lock the account
}

// callAPI sends req, logging in if required. A challenged request was not executed, so even a submit is safe to resend.
func (s *session) callAPI(ctx context.Context, req httpclient.Request, read func(*httpclient.Reply) error) error {
	var challenge error
	for attempt, logins := 0, 0; ; attempt++ {
		var err error
		req.Header, logins, err = s.getAuthHeader(ctx, challenge, logins)
		if err != nil {
			return err
		}
		challenge = s.client.Do(ctx, req, read)
		if err = httpclient.ClassifyError(challenge); !errors.Is(err, crawl.ErrSignIn) {
			return err
		}
		if attempt == 1 {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.loginErr = s.newLoginError(challenge)
			return s.loginErr
		}
	}
}

// getAuthHeader returns the authentication headers and the login count. After a challenge it logs in, unless another
// request has already done so: seenLogins is the login count when the challenged request was sent.
func (s *session) getAuthHeader(ctx context.Context, challenge error, seenLogins int) (http.Header, int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loginErr != nil {
		return nil, 0, s.loginErr
	}
	if challenge != nil && seenLogins == s.loginCount || s.alwaysLogIn && s.loginCount == 0 {
		s.useBasicAuth = s.useBasicAuth || httpclient.GetStatusCode(challenge) == http.StatusUnauthorized
		if err := s.logIn(ctx, challenge); err != nil {
			if errors.Is(err, crawl.ErrSignIn) {
				s.loginErr = err
			}
			return nil, 0, err
		}
		s.loginCount++
	}
	return s.buildHeader(), s.loginCount, nil
}

func (s *session) buildHeader() http.Header {
	header := http.Header{}
	if s.useBasicAuth {
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(s.user+":"+s.password)))
	}
	if s.cookie != "" {
		header.Set("Cookie", s.cookie)
	}
	return header
}

func (s *session) logIn(ctx context.Context, challenge error) error {
	if err := s.getPassword(ctx, challenge); err != nil {
		return fmt.Errorf("%w for %s: %w", crawl.ErrSignIn, s.client.BaseURL(), err)
	}
	s.cookie = ""
	err := s.postLogin(ctx)
	if httpclient.GetStatusCode(err) == http.StatusUnauthorized && !s.useBasicAuth {
		s.useBasicAuth = true
		err = s.postLogin(ctx)
	}
	status := httpclient.GetStatusCode(err)
	switch {
	case err == nil:
		return nil
	case s.useBasicAuth && status != 0 && status != http.StatusUnauthorized:
		return nil // the gateway accepted the credentials; the next request shows whether Shiro is also required
	case status == 0 || status >= 500 || status == http.StatusTooManyRequests:
		return fmt.Errorf("log in: %w", err)
	}
	return s.newLoginError(err)
}

func (s *session) getPassword(ctx context.Context, challenge error) (err error) {
	if s.password != "" {
		return nil
	}
	if s.user == "" || s.readPassword == nil {
		return fmt.Errorf("the server requires a login (%w); pass a user name with --user or %s", challenge, UserVariable)
	}
	base, _ := url.Parse(s.client.BaseURL()) // httpclient.New has already validated the URL
	if err := httpclient.CheckSecureTransport(base); err != nil {
		return err
	}
	s.password, err = s.readPassword(ctx)
	return err
}

func (s *session) postLogin(ctx context.Context) error {
	return s.client.Do(ctx, httpclient.Request{
		Method: http.MethodPost, Path: "/api/login", Header: s.buildHeader(),
		Form: url.Values{"userName": {s.user}, "password": {s.password}}, Secret: s.password,
	}, func(r *httpclient.Reply) error {
		// Shiro replaces the session during login, so a cookie may be set several times. The last value applies.
		jar := map[string]string{}
		for _, line := range r.Header.Values("Set-Cookie") {
			if cookie, err := http.ParseSetCookie(line); err == nil && cookie.MaxAge >= 0 {
				jar[cookie.Name] = cookie.Name + "=" + cookie.Value
			}
		}
		s.cookie = strings.Join(slices.Sorted(maps.Values(jar)), "; ")
		return nil
	})
}

func (s *session) newLoginError(err error) error {
	return fmt.Errorf("%w: %s rejected the login of %q (%w); check the user name and the password, "+
		"or omit the user if the server has no login",
		crawl.ErrSignIn, s.client.BaseURL(), s.user, err)
}
