package hostio

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"

	"github.com/emerald-flow/emerald/internal/value"
)

const maxSockets = 64

type socketCall struct {
	ID       int      `json:"id"`
	Hostname string   `json:"hostname"`
	Port     int      `json:"port"`
	TLS      bool     `json:"tls"`
	CACerts  []string `json:"caCerts"` // in PEM, trusted besides the system's
	Size     int      `json:"size"`
	Data     []byte   `json:"data"`
}

func (o *IO) socket(ctx context.Context, operation string, s socketCall) (value.Value, error) {
	if operation == "connect" {
		return o.connect(ctx, s)
	}
	o.mu.Lock()
	conn := o.sockets[s.ID]
	if operation == "close" || operation == "secure" {
		delete(o.sockets, s.ID)
	}
	o.mu.Unlock()
	if conn == nil {
		return value.Value{}, errors.New("the connection is closed")
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	switch operation {
	case "secure":
		return o.secure(ctx, conn, s)
	case "write":
		n, err := conn.Write(s.Data)
		return value.Int(n), err
	case "read":
		data := make([]byte, min(max(s.Size, 0), 1<<20))
		n, err := conn.Read(data)
		if n > 0 || err == nil {
			return value.Of(data[:n])
		} else if errors.Is(err, io.EOF) {
			return value.Null, nil
		}
		return value.Value{}, err
	default:
		return value.Null, conn.Close()
	}
}

func (o *IO) connect(ctx context.Context, s socketCall) (value.Value, error) {
	if err := o.Access.Need(Network...); err != nil {
		return value.Value{}, err
	}
	if o.Access.Confined {
		return value.Value{}, Denied("untrusted code may use fetch, but not TCP")
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(s.Hostname, strconv.Itoa(s.Port)))
	if err != nil {
		return value.Value{}, err
	}
	if s.TLS {
		return o.secure(ctx, conn, s)
	}
	return o.keep(conn)
}

func (o *IO) secure(ctx context.Context, conn net.Conn, s socketCall) (value.Value, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		return value.Value{}, errors.Join(err, conn.Close())
	}
	for _, certificate := range s.CACerts {
		if !roots.AppendCertsFromPEM([]byte(certificate)) {
			return value.Value{}, errors.Join(errors.New("an entry of caCerts is not a certificate in PEM"), conn.Close())
		}
	}
	secured := tls.Client(conn, &tls.Config{ServerName: s.Hostname, RootCAs: roots})
	if err := secured.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return value.Value{}, err
	}
	return o.keep(secured)
}

func (o *IO) keep(conn net.Conn) (value.Value, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.sockets) >= maxSockets {
		_ = conn.Close()
		return value.Value{}, fmt.Errorf("%d connections are open, which is the limit", maxSockets)
	}
	if o.sockets == nil {
		o.sockets = map[int]net.Conn{}
	}
	o.lastSocket++
	o.sockets[o.lastSocket] = conn
	return value.Int(o.lastSocket), nil
}

// Close ends the open connections.
func (o *IO) Close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, conn := range o.sockets {
		_ = conn.Close()
	}
	o.sockets = nil
}
