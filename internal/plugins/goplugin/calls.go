package goplugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/pluginwire"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/pluginapi"
)

const (
	methodPrefix = "/" + pluginwire.Service + "/"
	// exitTime is how long a broken connection may come before the news of an exit.
	exitTime = 2 * time.Second
	// returnTime is how long a call may go on after its context has ended.
	returnTime = 2 * time.Second
)

var _ interface {
	driver.Validator
	driver.TriggerSource
	driver.Describer
} = (*instance)(nil)

var unary = &grpc.StreamDesc{}

func (i *instance) Validate(ctx context.Context, node string, config value.Value) error {
	_, err := i.call(ctx, methodPrefix+pluginwire.ValidateConfig, request(node, config))
	return err
}

func (i *instance) Execute(ctx context.Context, node string, call *catalog.Call) (value.Value, error) {
	return i.callFor(ctx, call, pluginwire.ExecuteAction, request(node, call.Config.Value(), call.Input))
}

func (i *instance) CallTool(ctx context.Context, node string, call *catalog.Call, args value.Value) (value.Value, error) {
	return i.callFor(ctx, call, pluginwire.ExecuteTool, request(node, call.Config.Value(), args, call.Input))
}

func (i *instance) DefineTool(ctx context.Context, node, label string, call *catalog.Call) (catalog.ToolDefinition, error) {
	meta, err := value.Of(pluginapi.ToolNodeMetadata{NodeID: call.Identity().Node, Label: label})
	if err != nil {
		return catalog.ToolDefinition{}, err
	}
	definition, err := i.call(ctx, methodPrefix+pluginwire.ToolDefinition, request(node, meta, call.Config.Value()))
	if err != nil {
		return catalog.ToolDefinition{}, err
	}
	function := definition.Get("function")
	tool := catalog.ToolDefinition{
		Name: function.Get("name").Text(), Description: function.Get("description").Text(), Parameters: function.Get("parameters"),
	}
	if tool.Name == "" {
		return tool, catalog.Permanent(errors.New("the plugin's ToolDefinition gave no Function.Name"))
	}
	if tool.Parameters.Kind() != value.KindObject {
		tool.Parameters = value.MustParse(`{"type":"object","properties":{}}`)
	}
	return tool, nil
}

// Stuck cannot learn whether a call into the original SDK has returned. It
// takes a timeout there for a hang, and trusts a cancellation.
func (i *instance) Stuck(timedOut bool) bool {
	ctx, cancel := context.WithTimeout(context.Background(), returnTime)
	defer cancel()
	err := i.conn.Invoke(ctx, methodPrefix+pluginwire.AwaitCancelled, new(pluginwire.Message), new(pluginwire.Message))
	if status.Code(err) == codes.Unimplemented {
		return timedOut
	}
	return err != nil
}

// request sends an absent value as an empty object.
func request(node string, values ...value.Value) *pluginwire.Message {
	message := pluginwire.Message{[]byte(node)}
	for at, v := range values {
		if v.IsZero() {
			v = value.EmptyObject
		}
		message[at+1] = []byte(v.JSON())
	}
	return &message
}

// call is gRPC's Invoke taken apart, to know whether the request has left.
func (i *instance) call(ctx context.Context, method string, request *pluginwire.Message) (value.Value, error) {
	stream, err := i.conn.NewStream(ctx, unary, method)
	if err != nil {
		return value.Value{}, fmt.Errorf("%w: %w", driver.ErrNotSent, i.explain(ctx, err))
	}
	var response pluginwire.Message
	if err = stream.SendMsg(request); err == nil || errors.Is(err, io.EOF) {
		err = stream.RecvMsg(&response)
	}
	if err != nil {
		return value.Value{}, i.explain(ctx, err)
	}
	return parse(response[0])
}

func parse(text []byte) (value.Value, error) {
	if len(text) == 0 {
		return value.Value{}, nil
	}
	v, err := value.Parse(text)
	if err != nil {
		return v, catalog.Permanent(fmt.Errorf("the plugin's answer is %w", err))
	}
	return v, nil
}

// explain turns a gRPC error into the plugin's own words, or into why it has none.
func (i *instance) explain(ctx context.Context, err error) error {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) <= 0 {
		<-ctx.Done() // the plugin's timer can beat ours
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	failure := status.Convert(err)
	message := i.log.Clip(failure.Message())
	switch code := failure.Code(); {
	case code == codes.Unavailable || code == codes.Canceled:
		select {
		case <-i.Done():
			return i.Err()
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(exitTime):
			return errors.New(message)
		}
	case code == pluginwire.Panicked && strings.HasPrefix(message, "panic: "):
		return errors.New(message)
	case code == codes.ResourceExhausted && strings.HasPrefix(message, "grpc: received message larger than max"):
		return catalog.Permanent(fmt.Errorf("the config and input are too large for the plugin (%s); rebuild it with the current SDK", message))
	case code == codes.Unimplemented:
		return catalog.Permanent(fmt.Errorf("the plugin does not support this call: %s", message))
	}
	return driver.Refusal(message)
}
