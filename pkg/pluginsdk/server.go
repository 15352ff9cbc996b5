package pluginsdk

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/emerald-flow/emerald/internal/pluginwire"
	"github.com/emerald-flow/emerald/pkg/pluginapi"
)

// maxErrorText keeps an error within a gRPC trailer. Emerald shows far less.
const maxErrorText = 1 << 20

// server translates between the wire and a Plugin.
type server struct {
	plugin    pluginapi.Plugin
	connected func()
	running   sync.Map // for each call, a channel that closes on its return, to its context
}

// A handler returns what the response holds as JSON, or nil for nothing.
type handler func(ctx context.Context, request *pluginwire.Message) (any, error)

func (s *server) service() *grpc.ServiceDesc {
	return &grpc.ServiceDesc{
		ServiceName: pluginwire.Service,
		Methods: []grpc.MethodDesc{
			unary(pluginwire.Describe, s.describe),
			unary(pluginwire.ValidateConfig, s.validateConfig),
			unary(pluginwire.ExecuteAction, s.tracked(s.executeAction)),
			unary(pluginwire.ToolDefinition, s.tracked(s.toolDefinition)),
			unary(pluginwire.ExecuteTool, s.tracked(s.executeTool)),
			unary(pluginwire.AwaitCancelled, s.awaitCancelled),
		},
		Streams: []grpc.StreamDesc{{
			StreamName: pluginwire.TriggerRuntime, ServerStreams: true, ClientStreams: true,
			Handler: func(_ any, stream grpc.ServerStream) error { return serveTriggers(s.plugin, stream) },
		}, {
			StreamName: pluginwire.HostCalls, ServerStreams: true, ClientStreams: true, Handler: served.Load().serve,
		}},
	}
}

func unary(name string, handle handler) grpc.MethodDesc {
	return grpc.MethodDesc{
		MethodName: name,
		Handler: func(_ any, ctx context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
			var request, response pluginwire.Message
			if err := decode(&request); err != nil {
				return nil, err
			}
			err := guard(func() error {
				result, err := handle(ctx, &request)
				if err == nil && result != nil {
					response[0], err = pluginwire.Encode(result)
				}
				return err
			})
			return &response, err
		},
	}
}

// guard runs the author's code. Its errors all get one status, so that one from
// a gRPC service that the plugin calls is not taken for a fault of the connection.
func guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = failure(pluginwire.Panicked, fmt.Sprintf("panic: %v\n\n%s", cause, debug.Stack()))
		}
	}()
	if err := work(); err != nil {
		return failure(codes.Unknown, err.Error())
	}
	return nil
}

func failure(code codes.Code, text string) error {
	return status.Error(code, text[:min(len(text), maxErrorText)])
}

func (s *server) describe(ctx context.Context, _ *pluginwire.Message) (any, error) {
	s.connected()
	return s.plugin.Describe(ctx)
}

func (s *server) validateConfig(ctx context.Context, request *pluginwire.Message) (any, error) {
	return nil, s.plugin.ValidateConfig(ctx, string(request[0]), request[1])
}

func (s *server) executeAction(ctx context.Context, request *pluginwire.Message) (any, error) {
	input, err := pluginwire.DecodeInput(request[2])
	if err != nil {
		return nil, err
	}
	return s.plugin.ExecuteAction(ctx, string(request[0]), request[1], input)
}

func (s *server) toolDefinition(ctx context.Context, request *pluginwire.Message) (any, error) {
	var meta pluginapi.ToolNodeMetadata
	if err := json.Unmarshal(request[1], &meta); err != nil {
		return nil, fmt.Errorf("read the tool's metadata: %w", err)
	}
	return s.plugin.ToolDefinition(ctx, string(request[0]), meta, request[2])
}

func (s *server) executeTool(ctx context.Context, request *pluginwire.Message) (any, error) {
	input, err := pluginwire.DecodeInput(request[3])
	if err != nil {
		return nil, err
	}
	return s.plugin.ExecuteTool(ctx, string(request[0]), request[1], request[2], input)
}

// tracked lets awaitCancelled see a handler's calls.
func (s *server) tracked(handle handler) handler {
	return func(ctx context.Context, request *pluginwire.Message) (any, error) {
		returned := make(chan struct{})
		s.running.Store(returned, ctx)
		defer close(returned)
		defer s.running.Delete(returned)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		return handle(context.WithValue(ctx, ticketKey{}, request[pluginwire.Ticket]), request)
	}
}

// awaitCancelled tells the host that the process need not be ended.
func (s *server) awaitCancelled(ctx context.Context, _ *pluginwire.Message) (any, error) {
	for returned, call := range s.running.Range {
		if call.(context.Context).Err() == nil {
			continue
		}
		select {
		case <-returned.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, nil
}
