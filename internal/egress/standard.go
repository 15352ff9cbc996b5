package egress

import "net/http"

// Standard returns the client in the shape that SDKs take, for addresses that
// the operator wrote. Redirects follow the same rules as in Do.
func (c *Client) Standard() *http.Client { return &http.Client{Transport: standard{c}} }

type standard struct{ client *Client }

func (s standard) RoundTrip(request *http.Request) (*http.Response, error) {
	return s.client.Do(request.Clone(request.Context()), Policy{})
}
