package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

const formType = "application/x-www-form-urlencoded"

// contentTypes gives the default for each way of writing a body.
var contentTypes = map[string]string{
	"": "application/json", "json": "application/json", "form": formType,
	"xml": "application/xml", "text": "text/plain; charset=utf-8",
}

// smallBody is the size up to which a body leaves in one write with the headers.
const smallBody = 64 << 10

func isTemplated(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "<<")
}

func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// encodeForm writes an object as a query or a form, in its own order.
func encodeForm(object value.Value) string {
	var pairs []string
	for name, member := range object.Members() {
		values := []value.Value{member}
		if member.Kind() == value.KindArray {
			values = member.List()
		}
		for _, v := range values {
			if v.Kind() != value.KindNull {
				pairs = append(pairs, escape(name)+"="+escape(v.Text()))
			}
		}
	}
	return strings.Join(pairs, "&")
}

func withQuery(address string, query value.Value) string {
	address = strings.TrimSpace(address)
	encoded := encodeForm(query)
	if encoded == "" {
		return address
	}
	address, _, _ = strings.Cut(address, "#")
	switch {
	case !strings.Contains(address, "?"):
		address += "?"
	case !strings.HasSuffix(address, "?") && !strings.HasSuffix(address, "&"):
		address += "&"
	}
	return address + encoded
}

// untidy matches an escape, or what a URL may not hold after its host.
var untidy = regexp.MustCompile(`%[\da-fA-F]{2}|[^\w.~:/?#\[\]@!$&'()*+,;=-]`)

// parseURL first encodes what people type plainly, such as spaces. Go would
// otherwise encode the whole path anew, and turn a value's %2F into a slash.
func parseURL(address string) (*url.URL, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(address), "://")
	if !strings.EqualFold(scheme, "http") && !strings.EqualFold(scheme, "https") {
		return nil, errors.New("must start with http:// or https://")
	}
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end] + untidy.ReplaceAllStringFunc(rest[end:], func(match string) string {
			if len(match) > 1 && match[0] == '%' {
				return match
			}
			return escape(match)
		})
	}
	parsed, err := url.Parse(scheme + "://" + rest)
	if err != nil || parsed.Hostname() == "" {
		// Go's message quotes a piece of the URL, which may be a piece of a secret.
		return nil, errors.New("has no valid host and port")
	}
	return parsed, nil
}

func newRequest(ctx context.Context, address string, config httpConfig, files catalog.Files, watch watchdog) (*http.Request, error) {
	target, err := parseURL(address)
	if err != nil {
		return nil, fmt.Errorf("url: %w", err)
	}
	request := &http.Request{Method: config.Method, URL: target, Header: make(http.Header, len(config.Headers)+2)}
	for name, text := range config.Headers {
		if name = strings.TrimSpace(name); !httpguts.ValidHeaderFieldName(name) {
			return nil, fmt.Errorf("headers: %s is not a header's name", value.String(name))
		}
		if !httpguts.ValidHeaderFieldValue(text) {
			return nil, fmt.Errorf("headers: %s cannot hold a line break or a control character", name)
		}
		if request.Header.Values(name) != nil {
			return nil, fmt.Errorf("headers: %s is set twice", http.CanonicalHeaderKey(name))
		}
		request.Header.Set(name, text)
	}
	request.Host = request.Header.Get("Host")
	if err := attach(request, config.Body, files, watch); err != nil {
		return nil, fmt.Errorf("body: %w", err)
	}
	return request.WithContext(ctx), nil
}

func attach(request *http.Request, body catalog.Body, files catalog.Files, watch watchdog) (err error) {
	if body.Value.Kind() == value.KindNull || body.Value.JSON() == `""` {
		return nil
	}
	contentType := request.Header.Get("Content-Type")
	if file, ok := body.Value.File(); ok {
		request.Header.Set("Content-Type", cmp.Or(contentType, file.Type, "application/octet-stream"))
		request.GetBody = func() (io.ReadCloser, error) {
			content, _, err := files.Open(file)
			return watch.reader(content), err
		}
		content, size, err := files.Open(file)
		if err != nil {
			return err
		}
		if size == 0 { // which Go would take for an unknown length
			request.GetBody = nil
			return content.Close()
		}
		request.Body, request.ContentLength = watch.reader(content), size
		return nil
	}
	text, declared := body.Value.Text(), strings.ToLower(contentType)
	switch structured := body.Value.Kind() >= value.KindArray; {
	case body.Value.Kind() == value.KindObject && strings.HasPrefix(declared, formType):
		text = encodeForm(body.Value)
	case structured && (strings.HasPrefix(declared, formType) || strings.HasPrefix(declared, "multipart/")):
		return fmt.Errorf("%s cannot be sent as %s", body.Value.Kind(), contentType)
	}
	request.Header.Set("Content-Type", cmp.Or(contentType, contentTypes[body.Format]))
	if text == "" {
		return nil
	}
	request.ContentLength = int64(len(text))
	request.GetBody = func() (io.ReadCloser, error) {
		content := io.NopCloser(strings.NewReader(text))
		if len(text) > smallBody {
			content = watch.reader(content)
		}
		return content, nil
	}
	request.Body, err = request.GetBody()
	return err
}
