package egress

import "net/http"

// Standard returns the client in the shape that SDKs take, for addresses that
// the operator wrote. SDKs put keys in headers of their own, so a redirect is
// followed only within its origin.
func (c *Client) Standard() *http.Client {
	const maxRedirects = 10
	return &http.Client{Transport: standard{c}, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if first := via[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(via) > maxRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}}
}

type standard struct{ client *Client }

func (s standard) RoundTrip(request *http.Request) (*http.Response, error) {
	return s.client.Do(request.Clone(request.Context()), Policy{NoRedirects: true})
}
