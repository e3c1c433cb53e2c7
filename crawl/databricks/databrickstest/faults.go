package databrickstest

import (
	"io"
	"net/http"
)

// A Reply is a canned HTTP response.
type Reply struct {
	Status     int
	Body       string
	RetryAfter string
	Location   string
	Drop       bool // if true, the connection is closed before the body is complete
}

// Common error responses.
var (
	Throttled = Reply{Status: 429, Body: `{"error_code":"REQUEST_LIMIT_EXCEEDED","message":"Too many requests."}`}
	Denied    = Reply{
		Status: 403, Body: `{"error_code":"PERMISSION_DENIED","message":"ann does not have View permissions on 7."}`,
	}
	NotFound    = Reply{Status: 404, Body: `{"error_code":"RESOURCE_DOES_NOT_EXIST","message":"Path doesn't exist."}`}
	Unavailable = Reply{
		Status: 503, Body: `{"error_code":"TEMPORARILY_UNAVAILABLE","message":"No webapps are available."}`,
	}
)

// ListTooLargeReplies returns every known response to an export that exceeds the size limit.
func ListTooLargeReplies() []Reply {
	return []Reply{
		{Status: 400, Body: `{"error_code":"MAX_NOTEBOOK_SIZE_EXCEEDED","message":"The notebook is too large."}`},
		{
			Status: 400,
			Body:   `{"error_code":"BAD_REQUEST","message":"Refused.","details":[{"reason":"MAX_READ_SIZE_EXCEEDED"}]}`,
		},
		{Status: 400, Body: `{"error_code":"BAD_REQUEST","message":"Size exceeds 10485760 bytes"}`},
		{Status: 400, Body: `{"error_code":"BAD_REQUEST","message":"Notebook size exceeded limit: 10485761 > 10485760"}`},
		{
			Status: 400, Body: `{"error_code":"BAD_REQUEST",` +
				`"message":"File size imported is (10485761 bytes), exceeded max size (10485760 bytes)"}`,
		},
		{Status: 500, Body: `content size (10485761) exceeded the the limit 10485760`},
		{Status: 200, Body: `{"error_code":"MAX_NOTEBOOK_SIZE_EXCEEDED"}`},
	}
}

// ListBadTokenReplies returns every known response to an unauthenticated request.
func ListBadTokenReplies() []Reply {
	return []Reply{
		{Status: 403, Body: `{"error_code":403,"message":"Invalid access token."}`},
		{Status: 403, Body: `<html><body><pre>Invalid access token.</pre></body></html>`},
		{Status: 403, Body: `{"error_code":"403","message":"JWT has expired"}`},
		{Status: 400, Body: `io.jsonwebtoken.ExpiredJwtException: JWT expired`},
		{Status: 401, Body: `{"error_code":401,"message":"Token is expired"}`},
		{Status: 403},
		{
			Status: 403, Body: `{"error_code":403,` +
				`"message":"Source IP address: 192.0.2.1 is blocked by Databricks IP ACL for workspace: 1"}`,
		},
		{Status: 302, Location: "/login.html?error=private-link-validation-error"},
	}
}

// ListTransientReplies returns the responses that indicate a transient failure.
func ListTransientReplies() []Reply {
	return []Reply{
		Throttled, Unavailable,
		{Status: 429, Body: `{"error_code":"RESOURCE_EXHAUSTED","message":"Slow down."}`, RetryAfter: "0"},
		{Status: 500, Body: `{"detail":"REQUEST_LIMIT_EXCEEDED: too many requests","status":"500"}`},
		{Status: 500, Body: `INTERNAL_ERROR: something went wrong`},
		{Status: 502, Body: `<html><body><pre>Bad gateway</pre></body></html>`},
		{Status: 504},
		{Status: 400, Body: `{"error_code":"BAD_REQUEST","message":"Timed out after 60 seconds"}`},
		{Status: 400, Body: `{"error_code":"UNKNOWN","message":"context deadline exceeded"}`},
		{Status: 400, Body: `{"error_code":400,"message":"Error handling request"}`},
		{Status: 200, Body: `<html><body>The service is being updated.</body></html>`},
		{Status: 200, Body: `{"objects":[`, Drop: true},
	}
}

// Write writes the reply's status, headers and body to rw.
func (reply Reply) Write(rw http.ResponseWriter) {
	for name, value := range map[string]string{"Retry-After": reply.RetryAfter, "Location": reply.Location} {
		if value != "" {
			rw.Header().Set(name, value)
		}
	}
	if reply.Drop {
		rw.Header().Set("Content-Length", "100000")
	}
	rw.WriteHeader(reply.Status)
	_, _ = io.WriteString(rw, reply.Body) // the client may have disconnected
}

type fault struct {
	endpoint, path string
	reply          Reply
	remainingCount int
}

// Always is the count argument that keeps an injected fault active until Reset.
const Always = -1

// InjectFault responds to the next count requests to endpoint with reply. A non-empty path restricts it to that object.
func (w *Workspace) InjectFault(endpoint, path string, reply Reply, count int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.faults = append(w.faults, &fault{endpoint, path, reply, count})
}

// SetFailureRate sets Options.FailureRate.
func (w *Workspace) SetFailureRate(failureRate float64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.opts.FailureRate = failureRate
}

func (w *Workspace) consumeFault(endpoint, path string) (Reply, bool) {
	for _, f := range w.faults {
		if f.remainingCount != 0 && f.endpoint == endpoint && (f.path == "" || f.path == path) {
			f.remainingCount--
			return f.reply, true
		}
	}
	return Reply{}, false
}
