package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"
	"time"

	"golang.org/x/net/proxy"
)

const connectTimeout = 30 * time.Second

// proxyKey holds, in a guarded request's context, the proxy to dial through.
type proxyKey struct{}

// dial connects only to addresses that pass the rule. It judges the address
// that is really used, so a name that resolves differently each time gains nothing.
func (r rule) dial(ctx context.Context, network, target string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	host, port, err := net.SplitHostPort(target)
	if err != nil {
		return nil, err
	}
	if via, ok := ctx.Value(proxyKey{}).(*url.URL); ok {
		return r.dialThrough(ctx, via, host, port)
	}
	dialer := net.Dialer{Control: func(_, resolved string, _ syscall.RawConn) error {
		address, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		return r.check(host, address.Addr())
	}}
	return dialer.DialContext(ctx, network, target)
}

// dialThrough gives the proxy an address and not a name, which it might
// resolve to another.
func (r rule) dialThrough(ctx context.Context, via *url.URL, host, port string) (net.Conn, error) {
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for _, address := range addresses {
		if err = r.check(host, address); err != nil {
			continue
		}
		var conn net.Conn
		if conn, err = tunnel(ctx, via, net.JoinHostPort(address.Unmap().String(), port)); err == nil {
			return conn, nil
		}
	}
	return nil, err
}

func tunnel(ctx context.Context, via *url.URL, target string) (net.Conn, error) {
	var dialer proxy.ContextDialer = &net.Dialer{}
	switch via.Scheme {
	case "socks5", "socks5h":
		socks, err := proxy.FromURL(via, proxy.Direct)
		if err != nil {
			return nil, err
		}
		return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", target)
	case "https":
		dialer = &tls.Dialer{}
	}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(via.Hostname(), portOf(via)))
	if err != nil {
		return nil, fmt.Errorf("connect to the proxy: %w", err)
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	defer stop()
	if err := requestTunnel(conn, via.User, target); err != nil {
		conn.Close()
		return nil, fmt.Errorf("open a tunnel through the proxy: %w", err)
	}
	return conn, nil
}

func requestTunnel(conn net.Conn, user *url.Userinfo, target string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// The buffer takes nothing of the tunnel's, since the client speaks first in it.
	response, err := http.ReadResponse(bufio.NewReader(conn), request) //nolint:bodyclose // the body is the tunnel
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("it answered %s", response.Status)
	}
	return err
}
