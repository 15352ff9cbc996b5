package egress

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const mostRedirects = 10

// harmless headers may go to another origin. Any other may be a credential.
var harmless = []string{"Accept", "Accept-Encoding", "Accept-Language", "Content-Encoding", "Content-Type", "Range", "User-Agent"}

func isRedirect(response *http.Response) bool {
	switch response.StatusCode {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return response.Header.Get("Location") != ""
	}
	return false
}

// follow closes a redirect, and makes the request that it asks for.
func follow(request *http.Request, response *http.Response, hops int) (*http.Request, error) {
	// Reading a short body saves the connection. If that fails, the pool drops it.
	if response.ContentLength > 0 {
		_, _ = io.CopyN(io.Discard, response.Body, 4096)
	}
	response.Body.Close()
	if hops == mostRedirects {
		return nil, &Refused{fmt.Sprintf("stopped after %d redirects, which is the limit", mostRedirects)}
	}
	target, err := response.Location()
	if err != nil || target.Scheme != "http" && target.Scheme != "https" {
		return nil, &Refused{"the server redirected to something that is not an http or https URL"}
	}
	next := request.Clone(request.Context())
	next.URL = target
	if !sameOrigin(request.URL, target) {
		next.Host = ""
		maps.DeleteFunc(next.Header, func(name string, _ []string) bool { return !slices.Contains(harmless, name) })
	} else if target.User == nil {
		target.User = request.URL.User
	}
	if next.Host == request.URL.Host {
		next.Host = "" // not the author's own Host header
	}
	switch {
	case becomesGet(request.Method, response.StatusCode):
		next.Method, next.Body, next.GetBody, next.ContentLength = http.MethodGet, nil, nil, 0
		maps.DeleteFunc(next.Header, func(name string, _ []string) bool { return strings.HasPrefix(name, "Content-") })
	case request.GetBody != nil:
		next.Body, err = request.GetBody()
	case request.Body != nil && request.Body != http.NoBody:
		err = &Refused{"the server redirected a request whose body cannot be sent twice"}
	}
	return next, err
}

// becomesGet is the browsers' rule. Go's own would turn a moved DELETE into a
// GET, which then succeeds without deleting.
func becomesGet(method string, status int) bool {
	return status == http.StatusSeeOther && method != http.MethodHead || status <= http.StatusFound && method == http.MethodPost
}

// sameOrigin also holds for the step from http to https on the usual ports.
func sameOrigin(from, to *url.URL) bool {
	a, b := from.Scheme+":"+portOf(from), to.Scheme+":"+portOf(to)
	return canonicalHost(from.Hostname()) == canonicalHost(to.Hostname()) && (a == b || a == "http:80" && b == "https:443")
}

func portOf(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Port()
	case u.Scheme == "https":
		return "443"
	}
	return "80"
}
