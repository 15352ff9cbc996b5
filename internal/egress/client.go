// Package egress is the server's one outgoing HTTP client. It keeps hosts that
// data chose away from private addresses, and credentials within their origin.
package egress

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"time"
)

const userAgent = "Emerald"

// Options configures a Client.
type Options struct {
	// AllowPrivate lists the networks, addresses and host names that a host
	// from data or a redirect may reach although they are not public.
	AllowPrivate []string
	// Proxy chooses a request's proxy. Nil means HTTP_PROXY, HTTPS_PROXY and NO_PROXY.
	Proxy func(*http.Request) (*url.URL, error)
}

// Policy says how one request may travel.
type Policy struct {
	// FromData is set when run data or a model chose the host.
	FromData bool
	// NoRedirects returns a redirect as the response.
	NoRedirects bool
}

// Client sends requests. It is safe for concurrent use.
type Client struct {
	// Each has its own pool, so a guarded request never finds a connection
	// that was not checked.
	trusted, guarded *http.Client
	proxy            func(*http.Request) (*url.URL, error)
}

// New fails if an entry of AllowPrivate cannot be read.
func New(opts Options) (*Client, error) {
	r, err := newRule(opts.AllowPrivate)
	if err != nil {
		return nil, err
	}
	if opts.Proxy == nil {
		opts.Proxy = http.ProxyFromEnvironment
	}
	return &Client{
		trusted: newPool((&net.Dialer{Timeout: connectTimeout}).DialContext, opts.Proxy),
		guarded: newPool(r.dial, nil),
		proxy:   opts.Proxy,
	}, nil
}

func newPool(dial func(context.Context, string, string) (net.Conn, error), proxy func(*http.Request) (*url.URL, error)) *http.Client {
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:       proxy,
			DialContext: dial,
			// Go's default of 2 for a host would reconnect for most of a parallel loop's requests.
			MaxIdleConnsPerHost:    256,
			MaxIdleConns:           1024,
			IdleConnTimeout:        50 * time.Second, // under the 60 s at which many load balancers hang up
			TLSHandshakeTimeout:    connectTimeout,
			ExpectContinueTimeout:  time.Second,
			MaxResponseHeaderBytes: 1 << 20,
			ForceAttemptHTTP2:      true,
			HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		},
	}
}

// Close ends the idle connections.
func (c *Client) Close() {
	c.trusted.CloseIdleConnections()
	c.guarded.CloseIdleConnections()
}

// Do sends a request, whose headers it may change, and follows redirects. Only
// a GET, HEAD or OPTIONS is ever sent again by itself. Errors do not quote the
// URL, which may hold a secret.
func (c *Client) Do(request *http.Request, policy Policy) (*http.Response, error) {
	prepare(request.Header)
	guarded := policy.FromData
	for hops := 0; ; hops++ {
		response, err := c.send(request, guarded)
		if err != nil || policy.NoRedirects || !isRedirect(response) {
			return response, err
		}
		next, err := follow(request, response, hops)
		if err != nil {
			return nil, err
		}
		// Trust does not come back: another host could aim at any port of the first.
		guarded = guarded || canonicalHost(next.URL.Hostname()) != canonicalHost(request.URL.Hostname())
		request = next
	}
}

func prepare(header http.Header) {
	if _, set := header["User-Agent"]; !set {
		header.Set("User-Agent", userAgent)
	}
	// Go resends any request that has one of these when a kept connection
	// drops. It only looks for the canonical spelling.
	for canonical, hidden := range map[string]string{"Idempotency-Key": "idempotency-key", "X-Idempotency-Key": "x-idempotency-key"} {
		if values, set := header[canonical]; set {
			header[hidden] = values
			delete(header, canonical)
		}
	}
}

func (c *Client) send(request *http.Request, guarded bool) (*http.Response, error) {
	pool := c.trusted
	if guarded {
		pool = c.guarded
		via, err := c.proxy(request)
		if err != nil {
			if request.Body != nil {
				request.Body.Close()
			}
			return nil, err
		}
		if via != nil {
			request = request.WithContext(context.WithValue(request.Context(), proxyKey{}, via))
		}
	}
	response, err := pool.Do(request)
	if refused, ok := errors.AsType[*Refused](err); ok {
		return nil, refused
	}
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return nil, quoting.Err
	}
	return response, err
}
