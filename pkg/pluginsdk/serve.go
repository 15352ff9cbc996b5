// Package pluginsdk turns a pluginapi.Plugin into a program that Emerald can start.
package pluginsdk

import (
	"math"
	"os"
	"runtime"
	"sync"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/emerald-flow/emerald/internal/pluginwire"
	"github.com/emerald-flow/emerald/pkg/pluginapi"
)

// Serve answers Emerald's calls, and returns when Emerald stops the plugin.
// Call it from main. A panic in a call fails that call alone. What the program
// writes to stdout and stderr goes to Emerald's log.
func Serve(plugin pluginapi.Plugin) {
	// go-plugin diverts os.Stdout and os.Stderr into gRPC, which loses the last
	// words of a process that exits. They are put back on the first call.
	stdout, stderr := os.Stdout, os.Stderr
	served.Store(&uplink{opened: make(chan struct{}), closed: make(chan struct{})})
	s := &server{plugin: plugin, connected: sync.OnceFunc(func() { os.Stdout, os.Stderr = stdout, stderr })}
	goplugin.Serve(&goplugin.ServeConfig{
		HandshakeConfig: pluginwire.Handshake,
		Plugins:         pluginwire.Plugins(s.service()),
		Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Warn, Output: stderr}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options,
				grpc.ForceServerCodecV2(pluginwire.Codec),
				grpc.MaxRecvMsgSize(math.MaxInt32),
				grpc.StaticStreamWindowSize(pluginwire.StreamWindow),
				grpc.StaticConnWindowSize(pluginwire.ConnectionWindow),
				// Workers keep their grown stacks. When all are busy, a call gets a new goroutine.
				grpc.NumStreamWorkers(uint32(32+runtime.GOMAXPROCS(0))),
			)...)
		},
	})
}
