package trigger

import (
	"net/http"
	"strings"

	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/value"
)

const shortestInText = 8

var credentialHeaders = []string{"Authorization", "Proxy-Authorization", "X-Api-Key", "X-Auth-Token", "X-Emerald-Webhook-Token", "Cookie"}

// Credentials finds the callers' credentials in data that has the shape of a webhook's output.
func Credentials(output value.Value) []string {
	header := http.Header{}
	for name, v := range output.Get("headers").Members() {
		for _, text := range v.Elements() {
			header.Add(name, text.Text())
		}
		if v.Kind() == value.KindString {
			header.Add(name, v.Text())
		}
	}
	return credentialsIn(header)
}

// credentialsIn finds what a caller sent to identify itself, to be masked like secrets.
func credentialsIn(header http.Header) (found []string) {
	for _, name := range credentialHeaders {
		for _, text := range header[name] {
			// Callers choose these values, and one such as "test" must not blot out ordinary data.
			if _, credentials, _ := strings.Cut(text, " "); strings.HasSuffix(name, "Authorization") && len(credentials) >= shortestInText {
				text = credentials
			}
			if len(text) >= shortestInText {
				found = append(found, text)
			} else if text != "" {
				found = append(found, secrets.Whole(text))
			}
			if name == "Cookie" {
				found = append(found, longCookies(text)...)
			}
		}
	}
	return found
}

// longCookies leaves out values such as "dark", whose masking would blot out ordinary data.
func longCookies(header string) (values []string) {
	const shortestCredential = 16
	cookies, _ := http.ParseCookie(header) // if it is malformed, the whole header is still masked
	for _, cookie := range cookies {
		if len(cookie.Value) >= shortestCredential {
			values = append(values, cookie.Value)
		}
	}
	return values
}
