package pluginwire

import (
	"context"
	"encoding/json"
)

// Host makes one of the HostCalls. The SDK's is the server, and the test harness has its own.
type Host func(ctx context.Context, method string, params json.RawMessage, data []byte) (result json.RawMessage, answer []byte, err error)

type hostKey struct{}

// WithHost has the calls that are made with a context go to a host.
func WithHost(ctx context.Context, host Host) context.Context {
	return context.WithValue(ctx, hostKey{}, host)
}

// HostOf is nil if the context has none.
func HostOf(ctx context.Context) Host {
	host, _ := ctx.Value(hostKey{}).(Host)
	return host
}
