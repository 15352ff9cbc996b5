package egress

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

// The rule is a pure function here: nothing in this test connects.
func TestAddressRule(t *testing.T) {
	r, err := newRule([]string{" 10.1.0.0/16", "192.168.0.7", "Intranet.Example.", ""})
	if err != nil {
		t.Fatal(err)
	}
	for allowed, addresses := range map[bool]string{
		true: "93.184.216.34 2606:4700::1 64:ff9b::5db8:d822 172.32.0.1 10.1.2.3 ::ffff:10.1.2.3 192.168.0.7",
		false: "127.0.0.1 127.9.9.9 ::1 0.0.0.0 0.1.2.3 :: 10.2.0.1 172.16.0.1 192.168.0.8 169.254.1.1 100.64.0.1 224.0.0.1 " +
			"255.255.255.255 fe80::1%eth0 fd00::1 fec0::1%eth0 ff02::1 ::ffff:127.0.0.1 ::7f00:1 64:ff9b::7f00:1 2002:7f00:1:: 2001::1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if err := r.check("host.example", netip.MustParseAddr(address)); (err == nil) != allowed {
				t.Errorf("%s: %v", address, err)
			}
		}
	}
	if private := netip.MustParseAddr("10.9.9.9"); r.check("intranet.example", private) != nil || r.check("a.intranet.example", private) == nil {
		t.Error("an allowed name must match exactly")
	}
	for _, entry := range []string{"10.0.0.0/33", "10.0.0", "http://host", "host:80"} {
		if _, err := New(Options{AllowPrivate: []string{entry}}); err == nil {
			t.Errorf("%s was accepted", entry)
		}
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func newClient(t *testing.T, opts Options) *Client {
	client, err := New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func call(t *testing.T, client *Client, method, address string, policy Policy) (string, error) {
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader("body"))
	if err != nil {
		t.Fatal(err)
	}
	request.Header = http.Header{"Authorization": {"a"}, "X-Api-Key": {"k"}, "Content-Type": {"t"}, "Idempotency-Key": {"i"}}
	response, err := client.Do(request, policy)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

// echo redirects if the query says where to, and otherwise describes the request.
func echo(w http.ResponseWriter, r *http.Request) {
	if to := r.URL.Query().Get("to"); to != "" {
		status := http.StatusFound
		_, _ = fmt.Sscan(r.URL.Query().Get("status"), &status)
		http.Redirect(w, r, to, status)
		return
	}
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s|%s", r.Method, body, r.Header.Get("Content-Type")+r.Header.Get("Authorization")+r.Header.Get("X-Api-Key")+r.Referer())
}

func isRefused(err error) bool {
	_, ok := errors.AsType[*Refused](err)
	return ok
}

func TestAHostFromDataCannotReachLoopback(t *testing.T) {
	address, client := serve(t, echo), newClient(t, Options{})
	byName := strings.Replace(address, "127.0.0.1", "localhost", 1)
	for _, target := range []string{address, byName} {
		if _, err := call(t, client, "GET", target, Policy{}); err != nil {
			t.Fatalf("the author's own address: %v", err)
		}
		// That connection is still open.
		if _, err := call(t, client, "GET", target, Policy{FromData: true}); !isRefused(err) {
			t.Errorf("%s from data: %v", target, err)
		}
	}
	if _, err := call(t, client, "GET", address+"?to="+byName, Policy{}); !isRefused(err) {
		t.Errorf("a redirect to another name: %v", err)
	}
	for _, allowed := range []string{"127.0.0.0/8", "localhost"} {
		if _, err := call(t, newClient(t, Options{AllowPrivate: []string{allowed}}), "GET", byName, Policy{FromData: true}); err != nil {
			t.Errorf("allowing %s: %v", allowed, err)
		}
	}
	back := address + "?to=" + url.QueryEscape(byName+"?to="+address)
	if _, err := call(t, newClient(t, Options{AllowPrivate: []string{"localhost"}}), "GET", back, Policy{}); !isRefused(err) {
		t.Errorf("a redirect back from another name: %v", err)
	}
}

func TestAProxyIsGivenOnlyCheckedAddresses(t *testing.T) {
	target := strings.Replace(serve(t, echo), "127.0.0.1", "localhost", 1)
	asked := make(chan string, 4)
	via, _ := url.Parse(serve(t, func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Method + " " + r.URL.Hostname() + " " + r.Header.Get("Proxy-Authorization")
		if r.Method != http.MethodConnect {
			return
		}
		// The mock plays the far end of the tunnel too.
		conn, stream, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
		if inner, err := http.ReadRequest(stream.Reader); err == nil {
			_, _ = io.Copy(io.Discard, inner.Body)
			fmt.Fprint(conn, "HTTP/1.0 200 OK\r\n\r\nhttp://"+inner.Host)
		}
	}))
	via.User = url.UserPassword("u", "p")
	strict := newClient(t, Options{Proxy: http.ProxyURL(via)})
	if _, err := call(t, strict, "GET", target, Policy{FromData: true}); !isRefused(err) || len(asked) > 0 {
		t.Fatalf("got %v, and the proxy had %d requests", err, len(asked))
	}
	if _, err := call(t, strict, "GET", target, Policy{}); err != nil || <-asked != "GET localhost Basic dTpw" {
		t.Fatalf("the author's own address: %v", err)
	}
	lax := newClient(t, Options{Proxy: http.ProxyURL(via), AllowPrivate: []string{"127.0.0.1"}})
	if got, err := call(t, lax, "GET", target, Policy{FromData: true}); got != target || <-asked != "CONNECT 127.0.0.1 Basic dTpw" {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestRedirects(t *testing.T) {
	first, second, client := serve(t, echo), serve(t, echo), newClient(t, Options{})
	for _, c := range [][3]string{
		{"POST", "?to=/", "GET |ak"},
		{"POST", "?to=/&status=307", "POST body|tak"},
		{"DELETE", "?to=/&status=301", "DELETE body|tak"},
		{"PUT", "?to=/&status=303", "GET |ak"},
		{"POST", "?status=308&to=" + second, "POST body|t"},
		{"POST", "?to=" + url.QueryEscape(second+"?to="+first), "GET |"},
	} {
		if got, err := call(t, client, c[0], first+c[1], Policy{}); got != c[2] {
			t.Errorf("%s %s: %q, %v", c[0], c[1], got, err)
		}
	}
	loop := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) })
	for _, address := range []string{loop, first + "?to=mailto:a"} {
		if _, err := call(t, client, "GET", address, Policy{}); !isRefused(err) {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestAPostIsNotResentWhenAKeptConnectionDrops(t *testing.T) {
	var posts atomic.Int32
	address := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && r.Header.Get("Idempotency-Key") == "i" && posts.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
	})
	client := newClient(t, Options{})
	if _, err := call(t, client, "GET", address, Policy{}); err != nil {
		t.Fatal(err)
	}
	if _, err := call(t, client, "POST", address+"/?key=hidden", Policy{}); err == nil || posts.Load() != 1 || strings.Contains(err.Error(), "hidden") {
		t.Fatalf("%d posts, %v", posts.Load(), err)
	}
}
