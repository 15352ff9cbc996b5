package mcpclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/emerald-flow/emerald/internal/value"
)

// exchange records one request as it was on the wire. The SDK decodes results
// into maps and float64, which loses digits and the order of keys, so the text
// is taken from beneath it.
type exchange struct {
	mu       sync.Mutex
	sent     bool // the server may have acted on it
	response *jsonrpc.Response
	id       jsonrpc.ID
	conn     *recordingConn
	// For Streamable HTTP: the last body, as far as the SDK has read it.
	body     []byte
	events   bool
	tooLarge bool
}

type exchangeKey struct{}

func withExchange(ctx context.Context) (context.Context, *exchange) {
	x := new(exchange)
	return context.WithValue(ctx, exchangeKey{}, x), x
}

func exchangeOf(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

// update does nothing for a request that is not recorded.
func (x *exchange) update(change func()) {
	if x != nil {
		x.mu.Lock()
		defer x.mu.Unlock()
		change()
	}
}

var (
	errTooLarge   = fmt.Errorf("the server's answer is larger than %d MB", maxMessage>>20)
	errNoResponse = errors.New("the server sent no response")
)

// finish returns the server's response, if there was one, and whether the request left.
func (x *exchange) finish() (response *jsonrpc.Response, sent bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.conn != nil {
		x.conn.waiting.Delete(x.id)
	}
	if x.tooLarge {
		return &jsonrpc.Response{Error: errTooLarge}, true
	}
	messages := [][]byte{x.body}
	if x.events {
		messages = eventData(x.body)
	}
	for _, text := range slices.Backward(messages) {
		message, _ := jsonrpc.DecodeMessage(text)
		if response, ok := message.(*jsonrpc.Response); ok {
			return response, x.sent
		}
	}
	return x.response, x.sent
}

func resultOf(response *jsonrpc.Response) (value.Value, error) {
	if response == nil {
		return value.Value{}, errNoResponse
	}
	if response.Error != nil {
		return value.Value{}, response.Error
	}
	result, err := value.Parse(response.Result)
	if err != nil {
		return result, fmt.Errorf("the server's answer is %w", err)
	}
	return result, nil
}

// eventData returns the data of each server-sent event.
func eventData(stream []byte) [][]byte {
	var events [][]byte
	var data []byte
	for line := range bytes.Lines(stream) {
		if rest, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			data = append(data, rest...)
		} else if len(bytes.TrimSpace(line)) == 0 && data != nil {
			events, data = append(events, data), nil
		}
	}
	return append(events, data)
}

// recordingTransport fills exchanges where responses share one stream. It cannot
// wrap Streamable HTTP, whose connection has private methods that the SDK needs.
type recordingTransport struct{ mcp.Transport }

func (t recordingTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	return &recordingConn{Connection: conn}, err
}

type recordingConn struct {
	mcp.Connection
	waiting sync.Map // request id to exchange
}

func (c *recordingConn) Write(ctx context.Context, message jsonrpc.Message) error {
	x := exchangeOf(ctx)
	request, ok := message.(*jsonrpc.Request)
	if x == nil || !ok || !request.IsCall() {
		return c.Connection.Write(ctx, message)
	}
	x.update(func() { x.sent, x.response, x.id, x.conn = true, nil, request.ID, c })
	c.waiting.Store(request.ID, x)
	err := c.Connection.Write(ctx, message)
	if errors.Is(err, errClosed) {
		x.update(func() { x.sent = false })
	}
	return err
}

func (c *recordingConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if response, ok := message.(*jsonrpc.Response); ok {
		if waiting, ok := c.waiting.LoadAndDelete(response.ID); ok {
			x := waiting.(*exchange)
			x.update(func() { x.response = response })
		}
	}
	return message, err
}
