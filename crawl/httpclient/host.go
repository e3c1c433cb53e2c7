package httpclient

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"
)

// CAFileVariable is the environment variable that specifies a PEM file of additional trusted certificate authorities.
const CAFileVariable = "NBSCOUT_CA_FILE"

const (
	// maxIdleConnections exceeds any practical --parallel value, so that HTTP/1.1 connections are reused.
	maxIdleConnections = 64
	// pingTimeout detects an HTTP/2 connection that a VPN or firewall dropped silently. Without pings, every retry
	// would reuse that connection until the TCP timeout, about 15 minutes later.
	pingTimeout = 15 * time.Second
	// streamBufferSize is the HTTP/2 receive buffer of a response that is waiting for the memory budget.
	streamBufferSize = 1 << 20
)

// ParseBaseURL parses a server URL. The scheme defaults to https; the query and fragment are dropped. Errors never
// quote address, which may contain a password.
func ParseBaseURL(address string) (*url.URL, error) {
	address = strings.TrimSpace(address)
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("the server URL must have the form https://HOST")
	case u.User != nil:
		return nil, errors.New("the server URL must not contain a user name or password")
	}
	return &url.URL{Scheme: u.Scheme, Host: normalizeHost(u), Path: strings.TrimRight(u.Path, "/")}, nil
}

func normalizeHost(u *url.URL) string {
	defaultPort := ":443"
	if u.Scheme == "http" {
		defaultPort = ":80"
	}
	return strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}

// IsSameOrigin reports whether a and b have the same scheme, host and port.
func IsSameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && normalizeHost(a) == normalizeHost(b)
}

// IsLoopback reports whether the host of u is localhost or a loopback address.
func IsLoopback(u *url.URL) bool {
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || ip.IsLoopback()
}

// CheckSecureTransport returns an error unless u uses HTTPS or a loopback host.
func CheckSecureTransport(u *url.URL) error {
	if u.Scheme == "https" || IsLoopback(u) {
		return nil
	}
	return fmt.Errorf("credentials are not sent to %s over plain HTTP: use https://, or an SSH tunnel to localhost",
		u.Host)
}

// NewHTTPClient returns a net/http client that honours HTTPS_PROXY, NO_PROXY and CAFileVariable, and follows no
// redirect.
func NewHTTPClient() (*http.Client, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = maxIdleConnections
	transport.HTTP2 = &http.HTTP2Config{
		SendPingTimeout: pingTimeout, PingTimeout: pingTimeout, MaxReceiveBufferPerStream: streamBufferSize,
	}
	file := os.Getenv(CAFileVariable)
	if file != "" {
		roots, err := loadCertPool(file)
		if err != nil {
			return nil, fmt.Errorf("load %s: %w", CAFileVariable, err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	rejectRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: transport, CheckRedirect: rejectRedirect}, nil
}

func loadCertPool(file string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s contains no PEM certificate", file)
	}
	return roots, nil
}

// resolveURL returns the absolute URL of req. It rejects a URL whose origin differs from the base URL's.
func (c *Client) resolveURL(req Request) (*url.URL, error) {
	address := req.Path
	if strings.HasPrefix(address, "/") {
		address = c.base.String() + address
	}
	u, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("the server returned a malformed URL")
	}
	if !IsSameOrigin(u, c.base) {
		return nil, fmt.Errorf("rejected a cross-origin link from %s to %s://%s", c.base, u.Scheme, u.Host)
	}
	if req.Query != nil {
		u.RawQuery = req.Query.Encode()
	}
	return u, nil
}
