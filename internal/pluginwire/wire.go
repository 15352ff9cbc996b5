// Package pluginwire is the protocol between the plugin host and the SDK: a
// go-plugin handshake and one gRPC service. docs/plugins.md lists its messages.
package pluginwire

import (
	"context"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
)

// Handshake is what host and plugin must agree on before any call.
var Handshake = plugin.HandshakeConfig{ProtocolVersion: 1, MagicCookieKey: "EMERALD_PLUGIN", MagicCookieValue: "emerald-plugin"}

// Service is the gRPC service's name.
const Service = "pluginrpc.EmeraldPlugin"

// The service's methods, each with its request and its response.
const (
	Describe       = "Describe"       // → info
	ValidateConfig = "ValidateConfig" // node id, config →
	ExecuteAction  = "ExecuteAction"  // node id, config, input → output
	ToolDefinition = "ToolDefinition" // node id, metadata, config → definition
	ExecuteTool    = "ExecuteTool"    // node id, config, args, input → result
	TriggerRuntime = "TriggerRuntime" // a stream of snapshots → a stream of events

	// AwaitCancelled answers once each call that has been cancelled or has timed
	// out has returned. The original SDK lacks it.
	AwaitCancelled = "AwaitCancelled"

	// HostCalls is a stream that the host opens, and on which the plugin asks: id,
	// method, params, bytes, ticket → id, error, result, bytes. The original SDK lacks it.
	HostCalls = "HostCalls"
)

// Ticket is the place, in ExecuteAction, ExecuteTool and a host call, of what names the running call.
const Ticket = 4

// DataDirVariable names the folder that a plugin may keep files in.
const DataDirVariable = "EMERALD_PLUGIN_DATA"

// Panicked is the status of a call that the SDK recovered from a panic.
const Panicked = codes.Internal

// Fixed flow-control windows spare each call the pings that size them.
const (
	StreamWindow     = 128 << 10
	ConnectionWindow = 16 << 20
)

// Plugins returns the set that go-plugin serves or dials. The host passes nil.
func Plugins(service *grpc.ServiceDesc) plugin.PluginSet {
	return plugin.PluginSet{"emerald": &adapter{service: service}}
}

type adapter struct {
	plugin.NetRPCUnsupportedPlugin
	service *grpc.ServiceDesc
}

func (a *adapter) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	server.RegisterService(a.service, nil)
	return nil
}

func (*adapter) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}
