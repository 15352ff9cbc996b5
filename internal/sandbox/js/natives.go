package js

import (
	"context"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"math/big"
	"net/url"
	"regexp"
	"strings"

	"github.com/dop251/goja"

	"github.com/emerald-flow/emerald/internal/value"
)

// addNatives gives the platform's scripts what is slow or impossible in JavaScript.
func (e *engine) addNatives() error {
	vm := e.vm
	return e.host.Set("native", map[string]any{
		"call": func(method, params string) (string, error) {
			return e.callParent(context.Background(), method, params)
		},
		"start": e.startCall, "setTimer": e.setTimer, "clearTimer": e.clearTimer,
		"busy":     func() bool { return len(e.timers)+e.pending > 0 },
		"exit":     func(code int) { e.halt(nil, fmt.Errorf("it called Deno.exit(%d)", code)) },
		"parse":    e.parseExactly,
		"parseURL": parseURL,
		"encode":   func(text string) goja.ArrayBuffer { return vm.NewArrayBuffer([]byte(text)) },
		"decode":   func(data []byte) string { return strings.ToValidUTF8(string(data), "\uFFFD") },
		"toBase64": base64.StdEncoding.EncodeToString,
		"fromBase64": func(text string) (goja.ArrayBuffer, error) {
			data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
			return vm.NewArrayBuffer(data), err
		},
		"randomize": func(data []byte) { rand.Read(data) },
		"digest": func(algorithm string, data []byte) (goja.ArrayBuffer, error) {
			sum, err := digest(algorithm, data)
			return vm.NewArrayBuffer(sum), err
		},
	})
}

func digest(algorithm string, data []byte) ([]byte, error) {
	start := map[string]func() hash.Hash{"SHA-1": sha1.New, "SHA-256": sha256.New, "SHA-384": sha512.New384, "SHA-512": sha512.New}[algorithm]
	if start == nil {
		return nil, fmt.Errorf("there is no digest %q", algorithm)
	}
	h := start()
	h.Write(data)
	return h.Sum(nil), nil
}

// parseExactly is JSON.parse, but for integers beyond 2^53, which become BigInts.
func (e *engine) parseExactly(text string) goja.Value {
	const mostSafeDigits = 15
	digits := 0
	for i := 0; i < len(text) && digits <= mostSafeDigits; i++ {
		if digits++; text[i] < '0' || text[i] > '9' {
			digits = 0
		}
	}
	if digits <= mostSafeDigits {
		return goja.Undefined() // JSON.parse will do
	}
	return e.fromValue(value.Trusted(text))
}

func (e *engine) fromValue(v value.Value) goja.Value {
	switch v.Kind() {
	case value.KindObject:
		object := e.vm.NewObject()
		for name, member := range v.Members() {
			// Unlike Set, this takes __proto__ for a name like any other. A new object refuses nothing.
			_ = object.DefineDataProperty(name, e.fromValue(member), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE)
		}
		return object
	case value.KindArray:
		var elements []any
		for _, element := range v.Elements() {
			elements = append(elements, e.fromValue(element))
		}
		return e.vm.NewArray(elements...)
	case value.KindNumber:
		if whole, ok := new(big.Int).SetString(v.JSON(), 10); ok && whole.BitLen() > 53 {
			return e.vm.ToValue(whole)
		}
		number, _ := v.Float64()
		return e.vm.ToValue(number)
	case value.KindString:
		return e.vm.ToValue(v.Text())
	case value.KindBool:
		return e.vm.ToValue(v.IsTrue())
	default:
		return goja.Null()
	}
}

var queryEscapes = strings.NewReplacer(" ", "%20", `"`, "%22", "<", "%3C", ">", "%3E")

var (
	pathInURL   = regexp.MustCompile(`(?s)^((?:[a-zA-Z][a-zA-Z0-9+.-]*:)?//[^/?#]*|[a-zA-Z][a-zA-Z0-9+.-]*:[^/].*)?([^?#]*)(.*)`)
	looseInPath = regexp.MustCompile(`%[0-9a-fA-F]{2}|[^\w.~!$&'()*+,;=:@/\[\]-]`)
	lineBreaks  = strings.NewReplacer("\t", "", "\r", "", "\n", "")
)

// escapePath finishes the escaping of a URL's path. Left to it, package url would
// refuse a lone %, and at any space or letter beyond ASCII turn %2F into a slash.
func escapePath(text string) string {
	parts := pathInURL.FindStringSubmatch(lineBreaks.Replace(strings.TrimSpace(text)))
	return parts[1] + looseInPath.ReplaceAllStringFunc(parts[2], func(found string) string {
		if len(found) == len("%2F") && found[0] == '%' {
			return found
		}
		return url.PathEscape(found)
	}) + parts[3]
}

// parseURL gives the parts of an absolute URL, as the class URL names them.
func parseURL(text, base string) (map[string]string, error) {
	from, baseErr := url.Parse(escapePath(base))
	reference, err := url.Parse(escapePath(text))
	if err = errors.Join(baseErr, err); err != nil {
		return nil, err
	}
	u := from.ResolveReference(reference)
	usualPort, web := map[string]string{"http": "80", "https": "443", "ws": "80", "wss": "443"}[u.Scheme]
	if u.Scheme == "" || web && u.Host == "" {
		return nil, errors.New("not absolute")
	}
	password, _ := u.User.Password()
	parts := map[string]string{
		"protocol": u.Scheme + ":", "username": url.PathEscape(u.User.Username()), "password": url.PathEscape(password),
		"hostname": strings.ToLower(strings.TrimSuffix(u.Host, ":"+u.Port())), "port": u.Port(),
		"pathname": u.Opaque + u.EscapedPath(), "query": queryEscapes.Replace(u.RawQuery), "fragment": u.EscapedFragment(),
	}
	if u.Port() == usualPort {
		parts["port"] = ""
	}
	if web && u.Path == "" {
		parts["pathname"] = "/"
	}
	return parts, nil
}
