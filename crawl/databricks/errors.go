package databricks

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"nbscout/crawl"
	"nbscout/crawl/httpclient"
)

// bodyContainsAny reports whether the error body contains one of phrases. Databricks reports the same cause under
// several statuses, as JSON, text or HTML, so causes are identified by substring. Not-found and permission errors never
// match, because they quote a path, which can contain any text.
func bodyContainsAny(e *httpclient.StatusError, phrases ...string) bool {
	body := strings.ToLower(string(e.Body))
	if e.Status == http.StatusNotFound || strings.Contains(body, `"permission_denied"`) {
		return false
	}
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(body, phrase) })
}

func isTooLarge(e *httpclient.StatusError) bool {
	return bodyContainsAny(e, "max_notebook_size_exceeded", "max_read_size_exceeded",
		"size exceeds", "size exceeded", "exceeded max size", "exceeded the the limit", "exceeded the limit 10485760")
}

func isThrottled(e *httpclient.StatusError) bool {
	return !isTooLarge(e) && bodyContainsAny(e, "request_limit_exceeded", "resource_exhausted")
}

func isTransient(e *httpclient.StatusError) bool {
	return bodyContainsAny(e, "timed out after", "deadline exceeded", "error handling request")
}

func isTokenExpired(e *httpclient.StatusError) bool {
	return e.Status < 500 &&
		bodyContainsAny(e, "invalid access token", "jwt has expired", "expiredjwtexception", "token is expired")
}

// isBadRequest reports whether err is an HTTP 400 caused by the request itself, so that a retry cannot succeed.
func isBadRequest(err error) bool {
	e, isStatusError := errors.AsType[*httpclient.StatusError](err)
	return isStatusError && e.Status == http.StatusBadRequest && !isTransient(e) && !isThrottled(e) && !isTokenExpired(e)
}

// extractBodyError returns an error if the body of an HTTP 200 response has an error_code.
func extractBodyError(reply *httpclient.Reply) error {
	var body struct {
		Code json.RawMessage `json:"error_code"`
	}
	if json.Unmarshal(reply.Body, &body) == nil && body.Code != nil {
		return reply.AsStatusError()
	}
	return nil
}

func decodeReply(reply *httpclient.Reply, out any) error {
	if err := extractBodyError(reply); err != nil || out == nil {
		return err
	}
	return reply.Decode(out)
}

func (s *Source) classifyError(err error) error {
	e, isStatusError := errors.AsType[*httpclient.StatusError](err)
	switch {
	case !isStatusError:
		return err
	case isTooLarge(e):
		return fmt.Errorf("%w: %w", crawl.ErrTooLarge, err)
	case strings.Contains(e.Location, "private-link"):
		return fmt.Errorf("%w: %s: the workspace uses Private Link and rejects this network; "+
			"connect through the network or VPN that it allows",
			crawl.ErrSignIn, s.profile)
	case e.Status == http.StatusForbidden && bodyContainsAny(e, "blocked by databricks ip acl"):
		return fmt.Errorf("%w: %s: %w; connect through a network or VPN that the workspace allows",
			crawl.ErrSignIn, s.profile, err)
	case isTokenExpired(e) || e.Status == http.StatusUnauthorized || e.Status/100 == 3:
		return s.newSignInError(err)
	case isTransient(e) || isThrottled(e):
		return err
	}
	return httpclient.ClassifyError(err)
}

// newSignInError wraps only the StatusError of err, dropping its previous sentinel.
func (s *Source) newSignInError(err error) error {
	if e, ok := errors.AsType[*httpclient.StatusError](err); ok {
		err = e
	}
	return fmt.Errorf("%w: %s: %w; %s", crawl.ErrSignIn, s.profile, err, s.profile.FormatSignInHint())
}
