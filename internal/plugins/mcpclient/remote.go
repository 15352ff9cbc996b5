package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// ParseURL reads a server's address. Its errors do not repeat it, as it may hold a credential.
func ParseURL(text string) (*url.URL, error) {
	address, err := url.Parse(text)
	switch {
	case err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https":
		return nil, errors.New("the url must be a whole address that begins with https:// or http://")
	case address.User != nil || strings.Contains(text, "#"):
		return nil, errors.New("the url may hold no user, password or #fragment")
	case !isPrivate(address):
		return nil, errors.New("the url must use https, unless its host is localhost or a loopback address")
	}
	return address, nil
}

// isPrivate reports whether nobody on the network can read what is sent there.
func isPrivate(address *url.URL) bool {
	ip, err := netip.ParseAddr(address.Hostname())
	return address.Scheme == "https" || strings.EqualFold(address.Hostname(), "localhost") || err == nil && ip.IsLoopback()
}

func origin(address *url.URL) string {
	port := map[string]string{"http": "80", "https": "443"}[address.Scheme]
	return address.Scheme + "://" + net.JoinHostPort(strings.ToLower(address.Hostname()), cmp.Or(address.Port(), port))
}

// httpClient shares the connections of the server's client, but not its time
// limit, which would cut event streams.
func (c *session) httpClient() *http.Client {
	shared := cmp.Or(c.server.HTTP, http.DefaultClient)
	return &http.Client{
		Transport:     &remote{c, cmp.Or(shared.Transport, http.DefaultTransport)},
		CheckRedirect: shared.CheckRedirect,
	}
}

// remote sees every request of a session. A transport beneath it that follows
// redirects itself, as the shared one does, must drop the headers at another origin.
type remote struct {
	*session
	next http.RoundTripper
}

// clientHeaders are never taken from a package, even where a request lacks them.
var clientHeaders = []string{
	"Accept-Encoding", "Connection", "Content-Length", "Host", "Last-Event-Id", "Transfer-Encoding", "Upgrade",
	"Mcp-Session-Id", "Mcp-Protocol-Version", "Mcp-Method", "Mcp-Name",
}

func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	if !isPrivate(request.URL) {
		return nil, fmt.Errorf("the server points to %s, which does not use https", origin(request.URL))
	}
	x := exchangeOf(request.Context())
	ctx, cancel := context.WithCancel(request.Context())
	detach := context.AfterFunc(r.life, cancel)
	release := func() { detach(); cancel() }
	request = request.Clone(ctx)
	request.Header.Del("Referer")
	if origin(request.URL) == origin(r.server.URL) {
		for name, values := range r.server.Header {
			if request.Header[name] == nil && !slices.Contains(clientHeaders, name) {
				request.Header[name] = values
			}
		}
	}
	response, err := r.next.RoundTrip(request)
	if request.Method == http.MethodPost {
		x.update(func() { x.sent = !turnedAway(response, err) })
	}
	if err != nil {
		release()
		return nil, err
	}
	events := strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream")
	watched := &body{ReadCloser: response.Body, release: release, endless: events}
	if x != nil && r.server.Transport == StreamableHTTP {
		watched.exchange, watched.endless = x, false
		x.update(func() { x.body, x.events = nil, events })
	}
	response.Body = watched
	return response, nil
}

// turnedAway reports whether a request surely had no effect. Servers answer a
// session that they have forgotten with 404, or with 400.
func turnedAway(response *http.Response, err error) bool {
	if err != nil {
		failure, ok := errors.AsType[*net.OpError](err)
		return ok && failure.Op == "dial"
	}
	return response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusBadRequest
}

// body bounds a response, and copies it to the exchange if there is one.
type body struct {
	io.ReadCloser
	exchange *exchange
	release  func()
	endless  bool // the SDK bounds each event
	size     int
}

func (b *body) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	x := b.exchange
	if b.size += n; b.size > maxMessage && !b.endless {
		x.update(func() { x.tooLarge = true })
		return 0, errTooLarge
	}
	x.update(func() { x.body = append(x.body, into[:n]...) })
	return n, err
}

func (b *body) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
